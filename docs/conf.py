"""How Sphinx builds the site."""

from trueerror import __version__

project = html_title = "trueerror"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
html_theme = "furo"
html_show_copyright = False
myst_enable_extensions = ["colon_fence"]
myst_heading_anchors = 3
# Smart quotes would turn --flags into dashes.
smartquotes = False
autodoc_typehints = "none"
# scikit-learn adds this method to Folds, with links into its own manual.
autodoc_default_options = {"exclude-members": "set_split_request"}

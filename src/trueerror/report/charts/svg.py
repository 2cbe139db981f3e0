"""A plot as SVG that can sit inside a page: real text, the page's colours, and no style or address of its own."""

from __future__ import annotations

import hashlib
import io
import re
from xml.etree import ElementTree

from matplotlib import style
from matplotlib.figure import Figure

from trueerror.quiet import ignored_warnings
from trueerror.report.charts.draw import plot
from trueerror.report.charts.settings import SETTINGS_LOCK
from trueerror.report.charts.shapes import Plot
from trueerror.report.charts.style import PALETTE

# In inches. At these sizes the text is legible when the narrow one fills a phone, or the wide one a page.
NARROW, WIDE = (4.5, 3.5), (9.4, 3.0)

_SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "trueerror",
    "font.size": 9.5,
    "path.simplify_threshold": 0.25,
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color"), PALETTE["soft"]),
}
# The browser sets the text, so a glyph that matplotlib's fonts lack is no loss.
_OF_FONTS = "Glyph .* missing|Matplotlib currently does not support"
_VARIABLES = {value: f"var(--te-{name})" for name, value in PALETTE.items()}


def as_svg(chart: Plot, inches: tuple[float, float], description: str) -> str:
    """The user's own matplotlib settings are set aside, so that a result gives the same page everywhere."""
    text = io.StringIO()
    with SETTINGS_LOCK, ignored_warnings(_OF_FONTS), style.context(["default", _SETTINGS]):
        figure = Figure(inches, layout="constrained")
        plot(chart, figure.subplots())
        figure.savefig(text, format="svg", transparent=True, metadata={"Date": None})
    root = ElementTree.fromstring(text.getvalue())
    # Another chart in the same page or notebook must not answer to this one's ids.
    _tidy(root, "te" + hashlib.sha256(text.getvalue().encode()).hexdigest()[:6])
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    return ElementTree.tostring(root, encoding="unicode")


def _tidy(element: ElementTree.Element, prefix: str) -> None:
    element.tag, element.tail = element.tag.rpartition("}")[2], None
    if element.tag != "text":
        element.text = None
    element.attrib = {
        name: _attribute(name, value, prefix)
        for name, value in ((key.rpartition("}")[2], value) for key, value in element.attrib.items())
        if not (name == "id" and element.tag == "g")
    }
    for child in list(element):
        _tidy(child, prefix)
        if child.tag in ("metadata", "style") or (child.tag in ("g", "defs") and not len(child)):
            element.remove(child)


def _attribute(name: str, value: str, prefix: str) -> str:
    if name == "id":
        return prefix + value
    if name in ("href", "clip-path"):
        return value.replace("#", f"#{prefix}")
    if name == "style":
        value = re.sub(r"font-family:[^;]*;? ?", "", value)
        return re.sub(r"#[0-9a-f]{6}", lambda colour: _VARIABLES.get(colour[0], colour[0]), value)
    return " ".join(re.sub(r"\d+\.\d{2,}", lambda number: f"{float(number[0]):.1f}", value).split())

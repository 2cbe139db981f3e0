"""Results as text and files. Sees results only, so a saved result renders again."""

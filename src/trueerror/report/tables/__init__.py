"""A result as titled tables of text, which each format then lays out in its own way."""

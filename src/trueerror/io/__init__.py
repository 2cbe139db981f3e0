"""Tables and columns, and how they are read and written."""

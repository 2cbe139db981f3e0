"""Items that are already marked."""

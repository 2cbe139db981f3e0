"""Where a model fails: the search of a table's other columns for slices with a higher loss."""

"""What each metric is: statistics per row, a formula over their sums, and an interval rule."""

"""The forms in which users hold labels and scores."""

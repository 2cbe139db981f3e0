"""Scores at a few sites: the typical site's, and the range to expect at a new one."""

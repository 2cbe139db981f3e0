"""Votes between pairs of models, and the leaderboard that they give."""

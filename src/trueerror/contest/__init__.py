"""A contest with a public leaderboard and a hidden test set."""

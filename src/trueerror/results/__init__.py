"""What every function returns, and its saved form."""

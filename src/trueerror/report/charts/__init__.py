"""What each result shows, as plain shapes, and how matplotlib draws them."""

"""Whether a model is worth acting on, and what it gives at a chosen point."""

"""Splits and folds that keep groups together and respect time."""

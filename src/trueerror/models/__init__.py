"""From a table to one chosen model: splits, folds, fits, tuning and diagnosis."""

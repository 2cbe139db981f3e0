"""The search for slices with a higher loss than the other rows, corrected for having searched."""

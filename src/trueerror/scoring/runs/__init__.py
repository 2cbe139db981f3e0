"""A method's mean over runs: training seeds, samplings of a language model, or human readers."""

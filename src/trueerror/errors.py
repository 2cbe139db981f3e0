"""Bad input."""


class InputError(ValueError):
    """Input that cannot give a right answer. The message names the problem and the next step."""

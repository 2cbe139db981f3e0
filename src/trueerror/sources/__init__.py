"""From files as tools lay them out to the arguments of ``evaluate`` and ``compare``."""

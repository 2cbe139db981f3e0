"""Something about the data or the scores that the user should know."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    """``code`` is stable; ``message`` gives the evidence and what to do.

    ``metrics`` names those that it is about, and is empty where it bears on them all.

    >>> import trueerror as te
    >>> [(found.code, found.severity) for found in te.evaluate([1, 0] * 12, [1, 0] * 12).findings]
    [('few-rows', 'warning')]
    """

    code: str
    severity: Literal["note", "warning"]
    message: str
    metrics: tuple[str, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return f"{self.severity} {self.code}: {self.message}"

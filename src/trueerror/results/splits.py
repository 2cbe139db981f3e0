"""The results of splitting data, and of checking a split for leaks."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from trueerror.results.base import Result

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The findings that make a test score wrong, rather than only doubtful.
LEAKS = (
    "shared-rows",
    "shared-groups",
    "repeated-ids",
    "time-overlap",
    "target-leak",
    "already-fitted",
    "split-changed",
)


@dataclass(frozen=True, slots=True)
class Part:
    """One side of a split: the rows of each class or the target's mean, and its first and last time."""

    name: str
    rows: int
    groups: int | None = None
    classes: dict[str, int] = field(default_factory=dict)
    mean: float | None = None
    first: str | None = None
    last: str | None = None
    # Where the command wrote it, and the hash of that file.
    file: str | None = None
    sha256: str | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class SplitCheck(Result):
    """What the parts of a split hold, and in ``findings`` what leaks between them."""

    kind: ClassVar[str] = "split_check"

    parts: tuple[Part, ...]

    @property
    def passed(self) -> bool:
        """Whether no leak was found."""
        return not any(f.code in LEAKS and f.severity == "warning" for f in self.findings)


@dataclass(frozen=True, kw_only=True, repr=False)
class Split(SplitCheck):
    """``train``, ``validation`` and ``test`` are row positions, in rising order."""

    kind: ClassVar[str] = "split"

    # Of each row's part, target, group and time.
    fingerprint: str
    # A character for each row: 0 train, 1 validation, 2 test, 3 left out.
    assignment: str

    @cached_property
    def train(self) -> NDArray[Any]:
        return self._rows("0")

    @cached_property
    def validation(self) -> NDArray[Any]:
        return self._rows("1")

    @cached_property
    def test(self) -> NDArray[Any]:
        return self._rows("2")

    def _rows(self, mark: str) -> NDArray[Any]:
        import numpy as np

        return np.flatnonzero(np.frombuffer(self.assignment.encode(), np.uint8) == ord(mark))

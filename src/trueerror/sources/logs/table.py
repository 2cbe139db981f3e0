"""What is left of logs once their items are columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.sources.logs.pairing import GradedTask


@dataclass(frozen=True)
class Omissions:
    """What the logs should have held, and the columns do not."""

    # How many items there are in all, how many lack a mark from some model, and how many from each.
    items: int = 0
    incomplete: int = 0
    by_model: Mapping[str, int] = field(default_factory=dict)
    # The data arguments with those items too. The models that are named get the benefit of the doubt.
    with_every_item: Callable[[Sequence[str]], dict[str, Any]] | None = None
    # A clause for each task or run that is lacking as a whole, and what is wrong with each damaged log.
    lost: tuple[str, ...] = ()
    damaged: tuple[str, ...] = ()


class Logs(Table):
    def __init__(
        self,
        rows: int,
        metric: str,
        findings: Sequence[Finding],
        *,
        omissions: Omissions,
        other_names: Mapping[str, str],
        tasks: Sequence[GradedTask],
    ) -> None:
        super().__init__((), rows, [].__getitem__, "the logs", findings)
        self.metrics = (metric,)
        self.omissions, self.other_names, self.tasks = omissions, other_names, tasks


def model_named(name: str, other_names: Mapping[str, str]) -> str:
    """A model also answers to its log's path or its folder, with or without a slash at the end."""
    return other_names.get(name) or other_names.get(str(Path(name)), name)

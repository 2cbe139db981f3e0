"""What every result has and does."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from trueerror.errors import listed
from trueerror.results.finding import Finding
from trueerror.results.plain import plain
from trueerror.results.records import DataInfo, Difference, Estimate, MetricInfo
from trueerror.version import __version__

if TYPE_CHECKING:
    import polars as pl

# Raised only when a saved result can no longer be read as it is; adding a field does not raise it.
FORMAT = 1

Line = TypeVar("Line", Estimate, Difference)


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """Prints as its report. ``summary`` is the verdict in words, and ``metrics`` starts with the main one."""

    kind: ClassVar[str]

    summary: str
    estimates: tuple[Estimate, ...] = ()
    baselines: tuple[Estimate, ...] = ()
    differences: tuple[Difference, ...] = ()
    findings: tuple[Finding, ...] = ()
    metrics: tuple[MetricInfo, ...] = ()
    data: DataInfo | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    version: str = __version__

    def __str__(self) -> str:
        from trueerror.report.formats import as_text

        return as_text(self)

    def __repr__(self) -> str:
        return str(self)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, the same that ``--json`` prints."""
        return {"format": FORMAT, "kind": self.kind, **plain(self)}

    def to_frame(self) -> pl.DataFrame:
        """The estimates as a polars table, one row each. ``.to_pandas()`` converts it."""
        from trueerror.report.formats import as_frame

        return as_frame(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the result, whole or not at all, in the format that the extension names."""
        from trueerror.report.formats import save

        save(self, path)

    def _metric(self, asked: Any) -> MetricInfo:
        """The metric that a name, an alias or a function stands for. None is the main one."""
        if asked is None:
            return self.metrics[0]
        name = _spelling(getattr(asked, "__name__", asked))
        spellings = [(info, [_spelling(x) for x in (info.name, *info.aliases)]) for info in self.metrics]
        exact = [info for info, names in spellings if name in names or name.removesuffix("_score") in names]
        # The options may be left off where that leaves no doubt.
        matches = exact[:1] or [
            info for info, names in spellings if name in (x.partition(":")[0] for x in names)
        ]
        if len(matches) != 1:
            known = listed((info.name for info in self.metrics), 20)
            raise KeyError(
                f"This result has no single metric {asked!r}. It has {known}; name others in metrics=."
            )
        return matches[0]

    def _lines(self, lines: Iterable[Line], metric: Any, slice: Any, class_: Any) -> list[Line]:
        """The lines about one metric, slice and class. A slice is a mapping, or the value of its one column."""
        name, label = self._metric(metric).name, None if class_ is None else str(class_)
        found = [
            line for line in lines if line.metric == name and line.class_ == label and _is(line.slice, slice)
        ]
        if not found:
            raise KeyError(f"This result has no {name} for slice={slice!r} and class_={class_!r}.")
        return found


def _spelling(name: object) -> str:
    text = re.sub(r"\s*([:=,])\s*|\.0+(?=,|$)", r"\1", str(name).strip("<> ").lower())
    return re.sub(r"[\s-]+(?!\d)", "_", text)


def _is(labels: dict[str, str] | None, asked: Any) -> bool:
    if labels is None or asked is None:
        return labels is asked
    if isinstance(asked, Mapping):
        return labels == {key: str(value) for key, value in asked.items()}
    return list(labels.values()) == [str(asked)]

"""What every result has and does."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from trueerror.errors import InputError
from trueerror.results.breakdown import RowSource
from trueerror.results.finding import Finding
from trueerror.results.plain import plain
from trueerror.results.records import DataInfo, Difference, Estimate, MetricInfo
from trueerror.typing import MetricLike
from trueerror.version import __version__
from trueerror.wording import listed

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

# Raised only when a saved result can no longer be read as it is; adding a field does not raise it.
FORMAT = 1

Kind = TypeVar("Kind", bound="Result")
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

    def _repr_html_(self) -> str:
        from trueerror.report.formats import as_notebook_view

        return as_notebook_view(self)

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw one of the page's charts, such as ``"roc"``.

        A kind that this result lacks raises an InputError that lists those it has.

        Args:
            kind: The chart's name. By default, the first on the page.
            ax: Where to draw. By default, on a new figure.

        >>> import trueerror as te
        >>> from matplotlib.figure import Figure
        >>> result = te.evaluate([0, 1, 1, 0] * 20, y_score=[0.1, 0.9, 0.4, 0.5] * 20)
        >>> result.plot("roc", ax=Figure().subplots()).get_ylabel()
        'Positives found (recall)'
        """
        from trueerror.report.formats import as_axes

        return as_axes(self, kind, ax)

    def to_flat_dict(self) -> dict[str, float]:
        """Each number under a name that MLflow accepts. Undefined and unbounded ones are left out.

        >>> import trueerror as te
        >>> list(te.evaluate([0, 1, 1, 0], [0, 1, 0, 0], metrics="recall").to_flat_dict())
        ['recall', 'recall_low', 'recall_high', 'baseline/recall']
        """
        from trueerror.report.formats import as_numbers

        return as_numbers(self)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, the same that ``--json`` prints.

        >>> import trueerror as te
        >>> te.evaluate([0, 1, 1, 0], [0, 1, 0, 0], metrics="recall").to_dict()["estimates"][0]["value"]
        0.5
        """
        return {"format": FORMAT, "kind": self.kind, **plain(self)}

    def to_frame(self) -> pl.DataFrame:
        """The estimates as a polars table, one row each. ``.to_pandas()`` converts it.

        >>> import trueerror as te
        >>> te.evaluate([0, 1, 1, 0], [0, 1, 0, 0], metrics="recall").to_frame().select("metric", "value").rows()
        [('recall', 0.5)]
        """
        from trueerror.report.formats import as_frame

        return as_frame(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the result, whole or not at all, as ``.html``, ``.json``, ``.md``, ``.csv``, ``.tex`` or ``.txt``.

        Args:
            path: Where to write. Its extension chooses the format.

        >>> import trueerror as te
        >>> te.evaluate([0, 1, 1, 0], [0, 1, 0, 0]).save("result.md")
        """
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
        own = [line for line in lines if line.metric == name]
        if found := [line for line in own if line.class_ == label and _is(line.slice, slice)]:
            return found
        slices = dict.fromkeys(", ".join(line.slice.values()) for line in own if line.slice)
        classes = dict.fromkeys(line.class_ for line in own if line.class_ is not None)
        raise KeyError(
            f"This result has no {name} for slice={slice!r} and class_={class_!r}. For that metric, its slices are "
            f"{listed(slices, 20) or 'none'}; its classes are {listed(classes, 20) or 'none'}."
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class WithRows(Result):
    """A result that knows its rows while it is fresh. No saved form of it holds them."""

    _rows: RowSource = field(default=RowSource(), compare=False, metadata={"saved": False})

    def to_rows(self, path: str | PathLike[str] | None = None) -> pl.DataFrame:
        """Each row's number from 1, id, truth, predictions and loss, the worst first, as a polars table.

        With two models, ``change`` marks what was fixed and what was broken, and the broken rows come first.

        Args:
            path: Also write them there, as ``.csv``, ``.parquet`` or ``.jsonl``. In a CSV file, text that a
                spreadsheet would run as a formula gets a quote before it.

        >>> import trueerror as te
        >>> te.evaluate([3.5, 1.0, 2.0], [3.0, 5.0, 2.0], ids=["a", "b", "c"], metrics="mae").to_rows().row(0)
        (2, 'b', 1.0, 5.0, 4.0)
        """
        from trueerror.report.formats import save_rows

        if self._rows.make is None:
            raise InputError(
                "This result holds no rows. Only a fresh one from evaluate, compare or find_slices does, since rows "
                "can be private. Score the predictions again."
            )
        rows = self._rows.make(self._rows.model)
        if path is not None:
            save_rows(rows, path)
        return rows


class ByMetric(Result):
    """A result about one model. ``result["f1"]`` is its score over all the rows, and looping gives the metrics."""

    def __getitem__(self, metric: MetricLike | None) -> Estimate:
        return self._lines(self.estimates, metric, None, None)[0]

    def __iter__(self) -> Iterator[str]:
        return (info.name for info in self.metrics if info.name in self)

    def __contains__(self, metric: Any) -> bool:
        try:
            self[metric]
        except KeyError:
            return False
        return True


def recast(result: Result, kind: type[Kind], **more: Any) -> Kind:
    """A result of a fuller kind, with the fields of this one."""
    return kind(**{own.name: getattr(result, own.name) for own in fields(result)} | more)


def _spelling(name: object) -> str:
    text = re.sub(r"\s*([:=,])\s*|\.0+(?=,|$)", r"\1", str(name).strip("<> ").lower())
    return re.sub(r"[\s-]+(?!\d)", "_", text)


def _is(labels: dict[str, str] | None, asked: Any) -> bool:
    if labels is None or asked is None:
        return labels is asked
    if isinstance(asked, Mapping):
        return labels == {key: str(value) for key, value in asked.items()}
    return list(labels.values()) == [str(asked)]

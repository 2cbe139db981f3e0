"""Quality against cost or latency."""

from __future__ import annotations

from collections.abc import Iterator

from trueerror.report.charts.shapes import Plot, Series
from trueerror.report.lookup import IndexedComparison
from trueerror.results.comparison import Comparison
from trueerror.results.digits import level_name
from trueerror.results.usage import thrift
from trueerror.results.verdicts import sentence

_MOST_NAMED = 16
# Amounts that span more than this factor go on a log scale.
_WIDE = 20


def charts(result: Comparison, compared: IndexedComparison) -> Iterator[Plot]:
    main = compared.main
    order = [name for name in compared.order if not compared.score(name, main).undefined_because]
    for info in (info for info in result.metrics if info.name in result.settings.get("usage", ())):
        if (found := thrift(result, order, info.name)) is None:
            continue
        kinds = (
            ("cheapest of those not shown to be worse", found.contenders[:1], 1),
            ("best, or not shown to be worse", found.contenders[1:], 0),
            ("worse than the best", [name for name in order if name not in found.contenders], None),
        )
        named, series = {*order[:_MOST_NAMED], found.contenders[0]}, []
        for words, names, colour in (kind for kind in kinds if kind[1]):
            x, y = [found.used[name].value for name in names], [compared.score(name, main) for name in names]
            limits = [e.low for e in y], [e.high for e in y]
            labels = [name if name in named else "" for name in names]
            series.append(Series(words, x, [e.value for e in y], *limits, "points", colour, labels))
        least, most = (pick(found.used[name].value for name in order) for pick in (min, max))
        is_wide = most > _WIDE * least > 0
        yield Plot(
            kind="usage",
            title=f"{sentence(main.title)} against {info.title}",
            caption=f"Further left is cheaper. Bars are {level_name(result.estimates[0].level)} intervals, and each "
            f"model is tested against the best, {found.best}, on the same items.",
            x_label=sentence(info.title),
            y_label=sentence(main.title),
            series=series,
            x_scale="log" if is_wide else "linear",
            x_span=None if is_wide else (0.0, 1.1 * most or 1.0),
            wide=True,
        )

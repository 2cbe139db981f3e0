"""Coverage of the intervals for risk models and raters, and how often their findings are false.

python -m benchmarks.coverage.calibration [DRAWS] [PART OF A METRIC'S NAME]
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy.special import softmax

import trueerror as te
from benchmarks.coverage.risk_models import DESIGNS, MODELS, RiskModel, stacked_draws
from benchmarks.scenarios import Design
from benchmarks.simulate import slack
from benchmarks.timing import exit_code, header, line


def _covered(lines: Sequence[Any], metric: str, truth: float) -> float:
    """In percent, of the draws in which the score is defined."""
    own = [x for x in lines if x.metric == metric and x.slice is not None and not x.undefined_because]
    return 100 * float(np.mean([x.low <= truth <= x.high for x in own]))


def figures(count: int, part: str) -> Iterator[tuple[str, str, str, float]]:
    """The metric, what was measured, in which scenario, and the percentage."""
    chosen = {metric: models for metric, models in MODELS.items() if part in metric}
    for model, name in product(dict.fromkeys(m for own in chosen.values() for m in own), DESIGNS):
        metrics, scenario = [metric for metric in chosen if model in chosen[metric]], f"{model}, {name}"
        sets = stacked_draws([model], *DESIGNS[name], count)
        for level in (0.95, 0.8):
            lines = te.evaluate(**sets, metrics=metrics, level=level).estimates
            yield from ((m, f"{level:.0%}", scenario, _covered(lines, m, model.truth(m))) for m in metrics)
        for worse in (False, True):
            a, b = model.rival(worse)
            gaps = te.compare(**stacked_draws([a, b], *DESIGNS[name], count), metrics=metrics).differences
            for metric in metrics:
                own = [gap for gap in gaps if gap.metric == metric and gap.slice is not None]
                truth = (a.truth(metric) - b.truth(metric)) * (1 if own[0].model == "a" else -1)
                yield metric, "gap", scenario, _covered(own, metric, truth)
                if not worse:
                    yield (
                        metric,
                        "wins",
                        scenario,
                        100 * float(np.mean([g.verdict != "undecided" for g in own])),
                    )


def coverage(count: int, part: str = "") -> Iterator[str]:
    found = defaultdict[str, dict[str, list[float]]](lambda: defaultdict(list))
    for metric, kind, scenario, figure in figures(count, part):
        found[metric][kind].append(figure)
        if (
            figure > 5 + slack(5, count)
            if kind == "wins"
            else kind != "80%" and figure < 93 - slack(93, count)
        ):
            yield f"{metric} ({kind}: {figure:.1f}), {scenario}"
    header("Metric", "Coverage, worst / mean", "At 80%", "Of a gap", "Most false wins")
    for metric, own in found.items():
        cells = (f"{min(own[kind]):.1f} / {np.mean(own[kind]):.1f}" for kind in ("95%", "80%", "gap"))
        line(f"`{metric}`", *cells, max(own["wins"]))


def _called_off(**arguments: Any) -> bool:
    return any(found.code == "miscalibrated" for found in te.evaluate(**arguments, metrics="brier").findings)


def false_findings(count: int) -> Iterator[str]:
    header("Calibrated model", "Called miscalibrated", "With 5 slices", "The same, if its slope is 0.6")
    rng = np.random.default_rng(0)

    def of_two(design: Design, centre: float, stretch: float) -> dict[str, Any]:
        truth, risk = RiskModel(centre, stretch=stretch).draw(design, rng)
        return design.pack(y_true=truth, y_score=risk)

    def of_ten(design: Design, sharpness: float, stretch: float) -> dict[str, Any]:
        odds = sharpness * rng.standard_normal((design.rows, 10))
        truth = (odds + rng.gumbel(size=odds.shape)).argmax(1)
        return {"y_true": truth, "y_score": softmax(stretch * odds, axis=1), "classes": list(range(10))}

    for name, draw, design, setting in (
        ("60 rows", of_two, Design(60), -1.0),
        ("500 rows", of_two, Design(500), -1.0),
        ("500 rows, 4% events", of_two, Design(500), -4.0),
        ("500 rows, 96% events", of_two, Design(500), 4.0),
        ("10,000 rows, 1% events", of_two, Design(10_000), -5.4),
        ("50 unequal groups", of_two, Design(1000, 50, 0.8), -1.0),
        ("15 groups", of_two, Design(450, 15), -2.0),
        ("ten classes, 300 rows", of_ten, Design(300), 2.0),
        ("the same, 95% right", of_ten, Design(300), 20.0),
    ):
        by = np.arange(design.labels().size) % 5
        rates = [
            100
            * float(np.mean([_called_off(**draw(design, setting, stretch), by=slices) for _ in range(draws)]))
            for stretch, slices, draws in ((1.0, None, count), (1.0, by, count), (1 / 0.6, None, count // 4))
        ]
        line(name, *rates)
        if max(rates[:2]) > 5:
            yield f"false findings of miscalibration: {name}"


def false_help(count: int) -> Iterator[str]:
    header("Decision curve", "Band covers, worst / mean", "Said to help at some threshold where it does not")
    rng = np.random.default_rng(0)
    models = {
        "no skill": RiskModel(-1.0, 0.0, noise=0.5),
        "overconfident": RiskModel(-1.0, stretch=1.3, noise=1.5),
    }
    for (kind, model), (name, (design, _)) in product(models.items(), list(DESIGNS.items())[:3]):
        draws = (model.draw(design, rng) for _ in range(count))
        results = (
            te.evaluate(**design.pack(y_true=y, y_score=p), metrics="net_benefit:threshold=0.2")
            for y, p in draws
        )
        curves, at = [result.decision_curves[0] for result in results], np.arange(1, 100) / 100
        low, high, helps = np.array(
            [[own[-99:] for own in (c.low, c.high, c.helps)] for c in curves]
        ).swapaxes(0, 1)
        told, real = model.population
        gains = real - (1 - real) * (at / (1 - at))[:, None]
        truth = (gains * (told >= at[:, None])).mean(1)
        covers = 100 * ((low <= truth) & (truth <= high)).mean(0)
        wrong = 100 * float((helps * (truth <= np.maximum(gains.mean(1), 0.0))).any(1).mean())
        line(f"{kind}, {name}", f"{covers.min():.1f} / {covers.mean():.1f}", wrong)
        if wrong > 5 + slack(5, count):
            yield f"false help: {kind}, {name}"


def everything(count: int) -> Iterator[str]:
    yield from (*coverage(count), *false_findings(count), *false_help(count // 2))


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 1000
    missed = list(coverage(draws, sys.argv[2]) if sys.argv[2:] else everything(draws))
    sys.exit(exit_code(missed))

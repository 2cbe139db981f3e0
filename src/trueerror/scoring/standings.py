"""From the differences between models to their ranks, and to a verdict in words."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from trueerror.errors import InputError
from trueerror.results.base import recast
from trueerror.results.comparison import Comparison
from trueerror.results.digits import counted, plural, rounded_up
from trueerror.results.evaluation import Scores, summary_of
from trueerror.results.finding import Finding
from trueerror.results.graded import more_marks, precision_of
from trueerror.results.records import Difference, Rank, judged
from trueerror.results.usage import thrift_sentence
from trueerror.results.verdicts import CHANCE, overall
from trueerror.scoring.runs.spread import what_would_help
from trueerror.scoring.sites.verdict import sites_verdict
from trueerror.stats.power import growth_for_gap
from trueerror.wording import aside, joined, listed, option, suggestion

# Past this many times the present size, a number of rows would only say that the gap is next to nothing.
_MOST_GROWTH = 1000


def pairs_of(models: Sequence[str], baseline: str | None) -> list[tuple[str, str]]:
    """Every pair as (model, versus): a later model against an earlier one, and all against the baseline."""
    if baseline is not None and baseline not in models:
        hint = suggestion(baseline, models)
        raise InputError(f"The baseline {baseline!r} is not among the models: {listed(models, 10)}.{hint}")
    ordered = sorted(models, key=lambda name: name != baseline)
    return [(later, earlier) for earlier, later in combinations(ordered, 2)]


def comparison(
    scores: Scores,
    models: tuple[str, ...],
    baseline: str | None = None,
    margin: float | None = None,
    twins: Sequence[Sequence[str]] = (),
) -> Comparison:
    """Complete the fields of a result that has its estimates and differences."""
    settings = {**scores.settings, "baseline": baseline, "margin": margin}
    race = recast(scores, Comparison, models=models, settings=settings)
    findings = (*map(_identical, twins), *race.findings, *corrected_away(race))
    return replace(race, summary=_summary(race, twins), ranks=tuple(ranks(race)), findings=findings)


def _identical(names: Sequence[str]) -> Finding:
    message = (
        f"{listed(names)} give identical predictions on every row. Check that they are different models."
    )
    return Finding("identical-predictions", "warning", message)


def _main_differences(race: Comparison) -> list[Difference]:
    return [
        judged(gap) for gap in race.differences if gap.metric == race.metrics[0].name and gap.class_ is None
    ]


def ranks(race: Comparison) -> Iterator[Rank]:
    """On the main metric, from 1 + the models that beat it to the last place less those that it beats."""
    wins, losses = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for gap in _main_differences(race):
        if gap.verdict in ("better", "worse"):
            winner, loser = (gap.model, gap.versus) if gap.verdict == "better" else (gap.versus, gap.model)
            wins[str(gap.slice), winner] += 1
            losses[str(gap.slice), loser] += 1
    for line in race.estimates:
        if line.metric == race.metrics[0].name and line.class_ is None and line.model is not None:
            key = str(line.slice), line.model
            yield Rank(line.model, line.slice, line.metric, 1 + losses[key], len(race.models) - wins[key])


def corrected_away(race: Comparison) -> Iterator[Finding]:
    """Say so where Holm's correction changes an answer."""
    undecided = (judged(gap) for gap in race.differences if gap.verdict == "undecided")
    lost = [gap for gap in undecided if gap.p_value < 1 - gap.level]
    if lost:
        gap, pairs = lost[0], math.comb(len(race.models), 2)
        title = next((info.title for info in race.metrics if info.name == gap.metric), gap.metric)
        where = (
            f" in {', '.join(gap.slice.values())}" if gap.slice else f" of {gap.class_}" if gap.class_ else ""
        )
        message = (
            f"{counted(len(lost), 'difference')} would be clear alone, but not after Holm's correction for testing "
            f"{pairs:,} pairs, such as {gap.model} against {gap.versus} on {title}{where} (p = "
            f"{gap.p_value:.2g}, adjusted {gap.p_adjusted:.2g}). Such a gap stays undecided; to settle it, compare "
            "just that pair on new rows."
        )
        yield Finding("multiple-comparisons", "note", message)


def best_first(race: Comparison) -> list[str]:
    """The models that have a main score, the best first."""
    main = race.metrics[0]
    scores = [e for e in overall(race.estimates) if e.metric == main.name and not math.isnan(e.value)]
    return [str(e.model) for e in sorted(scores, key=lambda e: -main.merit(e.value))]


def _summary(race: Comparison, twins: Sequence[Sequence[str]]) -> str:
    main, order = race.metrics[0], best_first(race)
    if len(race.models) == 1:
        return summary_of(race)
    if len(order) < 2:
        lacking = next(e for e in race.estimates if math.isnan(e.value))
        return (
            f"Cannot compare: {main.title} is undefined for {lacking.model}, as {lacking.undefined_because}."
        )
    if twins and len(twins[0]) == len(race.models):
        same = (
            f"{_names(race.models)} give identical predictions, so there is nothing to choose between them."
        )
        return f"{same} {_against_trivial(race)}".strip()
    if not main.has_direction:
        return f"Cannot tell which model is better, as it is not known whether a higher {main.title} is."
    gaps = {
        (g.model, g.versus): g for gap in _main_differences(race) if gap.slice is None for g in (gap, -gap)
    }
    if len(race.models) == 2:
        gap = judged(race.differences[0])
        gap = -gap if gap.verdict == "worse" else gap
        first = f"{pair_claim(gap)}: {main.judged_title} {gap}."
    else:
        first, gap = _of_many(race, order, gaps)
    lines = [" ".join(filter(None, [first, _against_named(race, gaps), _against_trivial(race)]))]
    if race.judges:
        marks = counted(sum(own.labelled for own in race.judges), "human mark")
        lines.append(f"The scores estimate what people would give: the judge was corrected by {marks}.")
    if race.sites:
        lines = [f"Over all the rows of these sites: {lines[0]}", sites_verdict(race, gap.model, gap.versus)]
    elif any(line.model in (gap.model, gap.versus) for line in race.runs):
        lines.append(what_would_help(race, gap, 1 - _alpha(race, gap)))
    elif gap.verdict == "undecided" and not any(
        gap.model in names and gap.versus in names for names in twins
    ):
        lines.append(_more_data(race, gap))
    lines.append(thrift_sentence(race, order))
    return "\n".join(filter(None, lines))


def pair_claim(gap: Difference) -> str:
    if gap.verdict == "undecided":
        return f"Cannot tell whether {gap.model} beats {gap.versus}"
    if gap.verdict == "equivalent":
        return f"{gap.model} and {gap.versus} are equivalent, within the margin"
    return f"{gap.model} {'beats' if gap.verdict == 'better' else 'loses to'} {gap.versus}"


def _names(models: Sequence[str]) -> str:
    return joined([*models[:3], f"{len(models) - 3} more"] if len(models) > 4 else models)


def _of_many(
    race: Comparison, order: Sequence[str], gaps: dict[tuple[str, str], Difference]
) -> tuple[str, Difference]:
    """Who leads, and the gap that matters most: to the best model that the leader does not beat."""
    top, title = order[0], race.metrics[0].judged_title
    rivals = [name for name in order[1:] if gaps[top, name].verdict != "better"]
    open_rivals = [name for name in rivals if gaps[top, name].verdict != "equivalent"]
    gap = gaps[top, (open_rivals or rivals or order[1:])[0]]
    lead = f"{title} {gap} against {gap.versus}"
    if not rivals:
        others = "both" if len(order) == 3 else f"all {len(order) - 1}"
        return f"{top} beats {others} other models: {lead}.", gap
    beaten = [name for name in order[1:] if name not in rivals]
    rest = f" It beats {_names(beaten)}." if beaten else ""
    if not open_rivals:
        return f"{top} is equivalent to {_names(rivals)}, within the margin: {lead}.{rest}", gap
    claim = f"{top} leads, but does not clearly beat {_names(open_rivals)}"
    return f"Cannot tell which model is best: {claim} ({lead}).{rest}", gap


def _against_named(race: Comparison, gaps: dict[tuple[str, str], Difference]) -> str:
    baseline = race.settings["baseline"]
    if baseline is None or len(race.models) == 2:
        return ""
    winners = [
        name for name in best_first(race) if name != baseline and gaps[name, baseline].verdict == "better"
    ]
    if not winners:
        return f"No model clearly beats the baseline, {baseline}."
    return f"The baseline, {baseline}, is beaten by {_names(winners)}."


def _against_trivial(race: Comparison) -> str:
    gaps = [gap for gap in race.versus_baseline if not gap.undefined_because]
    if not gaps:
        return ""
    trivial = CHANCE if gaps[0].versus == CHANCE else f"the trivial baseline ({gaps[0].versus})"
    behind, two = [gap.model for gap in gaps if gap.verdict != "better"], len(race.models) == 2
    if not behind and len(gaps) == len(race.models):
        return f"{'Both' if two else 'All'} beat {trivial}."
    if len(behind) == len(race.models):
        return f"{'Neither' if two else 'None'} clearly beats {trivial}."
    return f"Not clearly better than {trivial}: {_names(behind)}." if behind else ""


def _alpha(race: Comparison, gap: Difference) -> float:
    """The leader must pass the test at the level that the other pairs leave for it."""
    return (1 - gap.level) * (
        gap.p_value / gap.p_adjusted if 0 < gap.p_adjusted < 1 else 1 / math.comb(len(race.models), 2)
    )


def _more_data(race: Comparison, gap: Difference) -> str:
    if race.data is None or gap.method == "unpaired":
        return ""
    units, noun = (
        (race.data.rows, race.data.row_noun) if race.data.groups is None else (race.data.groups, "group")
    )
    if race.data.steps is not None:
        units, noun = race.data.steps, "time step"
    if gap.value == 0:
        return f"The two score the same here, so there is no gap to size more {plural(noun)} on."
    if gap.growth_needed is not None:
        return (
            f"The lead is steady, but so few {plural(noun)} cannot rule out rare outright failures; about "
            f"{rounded_up(units * gap.growth_needed):,} in all would. If no such failure can happen, set "
            f"{option('method')} to 't' for the textbook paired t test."
        )
    growth = growth_for_gap(gap.standard_error, gap.value, 1 - _alpha(race, gap), 0.8)
    if not 1 < growth < math.inf:
        return f"More {plural(noun)} are needed, and these are too few to say how many."
    if growth > _MOST_GROWTH:
        return f"A gap this small would take over {_MOST_GROWTH:,} times as many {plural(noun)} to show."
    size, groups = counted(rounded_up(units * growth), noun), race.data.groups
    if race.precisions:
        size = more_marks(precision_of(race.precisions, gap.model, gap.versus), growth, race.data.rows)
    elif race.data.steps is None:
        size += aside(race.data.groups_name)
    elif groups is not None and groups > 1:
        size = f"{rounded_up(groups * growth):,} series over {size}"
    return (
        f"Roughly {size} in all would show a gap of this size 8 times in 10, if the true gap is this large."
    )

"""What the header of an Inspect log declares."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from trueerror.sources.logs.run import MOST_LOST, Grade, Run, Total, as_texts, is_number, model_settings

Record = dict[str, Any]

# These change how a request is sent, and not its answer. Inspect's eval sets pass over the same ones.
_TRANSPORT = {
    *("max_retries", "timeout", "attempt_timeout", "stream_idle_timeout", "max_connections"),
    *("adaptive_connections", "batch", "cache", "cache_prompt", "extra_headers"),
}
# A mean of the marks goes by these names. Inspect's `grouped` calls it "all".
_MEANS = ("accuracy", "mean", "all")
_SPREADS = ("stderr", "bootstrap_stderr", "bootstrap_std", "std", "var")


def described(path: Path, header: Record) -> Run:
    """A run that has no samples yet."""
    about = header["eval"]
    model, task, started, batch = (str(about.get(key, "")) for key in ("model", "task", "created", "run_id"))
    # The plan's settings include the task's own, which differ from task to task for one and the same model.
    generation = {k: v for k, v in (about.get("model_generate_config") or {}).items() if k not in _TRANSPORT}
    declared = [about.get("metrics"), about.get("scorers"), (header.get("results") or {}).get("scores")]
    return Run(
        *(path, model or path.stem, task, started, path.stem, batch),
        finished=header.get("status") == "success",
        arguments=as_texts(about.get("task_args") or {}),
        settings=model_settings(about.get("model_args") or {}, generation),
        version=None if about.get("task_version") is None else str(about["task_version"]),
        cluster=next(_clusters(declared), None),
    )


def _clusters(declared: Any) -> Iterator[str]:
    """The field in ``stderr(cluster=...)``. Metrics come in lists and in dictionaries, at any depth."""
    if isinstance(declared, dict):
        options = declared.get("options") or declared.get("params")
        if "metrics" in declared and "name" in declared:
            yield from _clusters(declared["metrics"])
        elif isinstance(options, dict) and isinstance(options.get("cluster"), str):
            yield options["cluster"]
        else:
            yield from _clusters(list(declared.values()))
    elif isinstance(declared, list):
        for part in declared:
            yield from _clusters(part)


def planned_samples(header: Record, held: int) -> Iterator[tuple[str, int]]:
    """Every id and epoch of a run that stopped short, unless it was meant to stop early."""
    about, results = header["eval"], header.get("results") or {}
    is_whole = header.get("status") == "success" and (results.get("total_samples") or 0) <= held
    if is_whole or results.get("early_stopping"):
        return iter(())
    ids = (about.get("dataset") or {}).get("sample_ids") or ()
    epochs = range(1, 1 + ((about.get("config") or {}).get("epochs") or 1))
    return islice(((str(item), epoch) for item in ids for epoch in epochs), held + MOST_LOST)


def read_results(run: Run, header: Record) -> None:
    """Add the headline score, the reducer and the totals, once the run has its marks."""
    about, results = header["eval"], header.get("results") or {}
    declared = about.get("headline_metric") or {}
    headline = results.get("headline") or declared
    reducers = (about.get("config") or {}).get("epochs_reducer") or ["mean"]
    usual = "mean" if "mean" in reducers else str(reducers[0])
    run.reducer = str(headline.get("reducer") or usual)
    run.headline = _grade(run, headline.get("scorer"), headline.get("score"))
    for score in results.get("scores") or []:
        grade, metrics = _grade(run, score.get("scorer"), score.get("name")), score.get("metrics") or {}
        preferred = [declared.get("metric")] if run.headline in (grade, None) else []
        name = next((n for n in (*preferred, *_MEANS, *metrics) if n in metrics and n not in _SPREADS), None)
        if grade is not None and name is not None and is_number(value := metrics[name].get("value")):
            total = Total(value, "" if name in _MEANS else name, may_be_percentage=True)
            key = grade, str(score.get("reducer") or usual)
            # One score may have several entries, each with some of its metrics.
            if key not in run.totals or (run.totals[key].name and not total.name):
                run.totals[key] = total


def _grade(run: Run, scorer: str | None, score: str | None) -> Grade | None:
    """A scorer that gives dictionaries has a score for each key."""
    names = [f"{scorer}.{score}", score]
    if score is None:
        names = [scorer, *(grade.name for grade in run.marks if grade.name.startswith(f"{scorer}."))]
    elif scorer is None:
        names += [grade.name for grade in run.marks if grade.name.endswith(f".{score}")]
    return next((Grade(name) for name in names if name and Grade(name) in run.marks), None)

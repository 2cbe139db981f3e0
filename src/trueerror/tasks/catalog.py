"""Every task's metrics by name, and what ``metrics=`` asks for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from trueerror.errors import InputError
from trueerror.scoring.metric import Measure, Metric, Setting
from trueerror.scoring.task import Task
from trueerror.tasks.custom import OwnFunction, from_function
from trueerror.tasks.registry import TASKS, task_named
from trueerror.wording import listed, option, suggestion


class Named(NamedTuple):
    """A metric and its options, for each task that has one of this name."""

    by_task: Mapping[str, tuple[Metric, Mapping[str, Any]]]

    @property
    def metric(self) -> Metric:
        return next(iter(self.by_task.values()))[0]

    @property
    def options(self) -> Mapping[str, Any]:
        return next(iter(self.by_task.values()))[1]


Wanted = Named | OwnFunction


class _Index(NamedTuple):
    # By name and task. Metrics that share both differ in their options, and the plain one comes first.
    metrics: dict[str, dict[str, list[Metric]]]
    shorthands: dict[str, str]


@cache
def _index(*tasks: Task) -> _Index:
    index = _Index({}, {short: full for task in tasks for short, full in task.shorthands.items()})
    for task in tasks:
        for metric in task.metrics:
            for name in (metric.name, *metric.aliases):
                index.metrics.setdefault(name.lower(), {}).setdefault(task.name, []).append(metric)
    return index


def parse(metrics: Any) -> list[Wanted]:
    """What ``metrics=`` asks for: one name or function, or several. None asks for nothing in particular."""
    if metrics is None:
        return []
    several = isinstance(metrics, Iterable) and not isinstance(metrics, str | Mapping)
    wanted = [own for item in (metrics if several else [metrics]) for own in _wanted(item)]
    if not wanted:
        raise InputError(f"{option('metrics')} is empty. Name a metric, or leave it out for the usual ones.")
    return wanted


def _wanted(item: Any) -> list[Wanted]:
    if isinstance(item, Mapping):
        return [OwnFunction.described(name, about) for name, about in item.items()]
    return [OwnFunction.bare(item) if callable(item) else _named(item)]


def _named(text: Any) -> Named:
    if not isinstance(text, str):
        raise InputError(f"A metric is a name or a function, but {option('metrics')} holds {text!r}.")
    return _looked_up(text, *TASKS)


@lru_cache(maxsize=256)
def _looked_up(text: str, *tasks: Task) -> Named:
    (metrics, shorthands), (written, _, options) = _index(*tasks), text.partition(":")
    name = re.sub(r"[\s-]+", "_", written.strip().lower())
    if name in shorthands:
        return _named(f"{shorthands[name]},{options}")
    if depth := re.fullmatch(r"(.+[@^])(\d+)", name):
        name, options = f"{depth[1]}k", f"k={depth[2]},{options}"
    found = metrics.get(name) or metrics.get(name.removesuffix("_score"))
    if found is None:
        # A far guess would offer another metric in its place, as wer for ter.
        hint = suggestion(name, [*shorthands, *metrics], cutoff=0.82)
        names = dict.fromkeys(metric.name for task in TASKS for metric in task.metrics)
        hint = hint or f" The metrics are {', '.join(names)}."
        raise InputError(
            f"There is no metric named {listed([written])}.{hint} In Python, "
            "any function f(y_true, y_pred) is a metric too, such as those of sklearn.metrics."
        )
    items, by_task, errors = [item for item in re.split("[,:]", options) if item.strip()], {}, []
    written_options = {key.strip(): text.strip() for key, _, text in (item.partition("=") for item in items)}
    for task, namesakes in found.items():
        try:
            metric = _with_options(namesakes, list(written_options))
            by_task[task] = metric, {key: _option(metric, key, text) for key, text in written_options.items()}
        except InputError as error:
            errors.append(error)
    if not by_task:
        raise errors[0]
    return Named(by_task)


def title_of(name: str) -> str:
    """For a stored name, which may be that of a user's function."""
    try:
        return name if ":" in name or "@" in name else _named(name).metric.title
    except InputError:
        return name


def _with_options(namesakes: Sequence[Metric], keys: Sequence[str]) -> Metric:
    for metric in namesakes:
        if all(key in metric.options for key in keys):
            return metric
    name, known = namesakes[0].name, [key for metric in namesakes for key in metric.options]
    if unknown := [key for key in keys if key not in known]:
        takes = f"It takes {listed(known)}." if known else "It takes none."
        raise InputError(f"The metric {name!r} has no option {listed(unknown[:1])}. {takes}")
    raise InputError(
        f"The metric {name!r} takes only one of {listed(keys)} at a time. Ask for it once with each."
    )


def _option(metric: Metric, key: str, text: str) -> Any:
    try:
        return metric.options[key].parse(text)
    except ValueError:
        expected = metric.options[key].expected
        raise InputError(
            f"The option {key} of {metric.name!r} must be {expected}, not {listed([text])}."
        ) from None


def implied(wanted: Sequence[Wanted], costs: Any = None) -> tuple[str, ...]:
    """The tasks that have all the named metrics, or else that take costs."""
    kinds = {tuple(item.by_task): item.metric.name for item in wanted if isinstance(item, Named)}
    if not kinds:
        return () if costs is None else tuple(task.name for task in TASKS if "costs" in task.arguments)
    tasks = tuple(task for task in next(iter(kinds)) if all(task in own for own in kinds))
    if not tasks:
        raise InputError(f"The metrics {listed(kinds.values())} are for different tasks. Ask for one kind.")
    return tasks


def settle(wanted: Sequence[Wanted], setting: Setting) -> list[Measure]:
    """Each metric's rule for this data, once each and in the order asked."""
    measures: dict[str, Measure] = {}
    for item in wanted:
        if isinstance(item, Named):
            found = _measure(item, setting)
        else:
            found = from_function(item, setting).measure(setting)
            while found.name in measures:
                found = found._replace(name=f"{found.name}_", title=f"{found.title}_")
        measures[found.name] = found
    return list(measures.values())


def _measure(named: Named, setting: Setting) -> Measure:
    task = task_named(setting.dataset.schema.task)
    if task.name not in named.by_task:
        raise InputError(
            f"The metric {named.metric.name!r} scores {named.metric.needs}, but the task is "
            f"{setting.dataset.schema.task}. Choose {task.usual_metric}, or change {option('task')}."
        )
    metric, options = named.by_task[task.name]
    task.check_metric(metric, setting.dataset)
    measure = metric.measure(setting, options)
    return measure._replace(
        shorthands=tuple(name for name, full in task.shorthands.items() if full == measure.name)
    )

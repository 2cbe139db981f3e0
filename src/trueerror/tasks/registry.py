"""Every task. A new one is a folder beside this file, and a line here."""

from __future__ import annotations

from trueerror.errors import InputError
from trueerror.scoring.task import Task
from trueerror.tasks.classification.task import Classification
from trueerror.tasks.graded.task import Graded
from trueerror.tasks.multilabel.task import Multilabel
from trueerror.tasks.regression.task import Regression
from trueerror.tasks.retrieval.task import Retrieval
from trueerror.tasks.spans.task import Spans
from trueerror.tasks.text.task import Text
from trueerror.wording import listed, suggestion

CLASSIFICATION, REGRESSION, GRADED = Classification(), Regression(), Graded()

# Where several have a metric of one name, it is the first one's unless the input says otherwise.
TASKS: list[Task] = [
    CLASSIFICATION,
    REGRESSION,
    Text(),
    GRADED,
    # Lists of tags are spans, and any other lists are labels.
    Spans(),
    Multilabel(),
    Retrieval(),
]


def task_named(name: str) -> Task:
    """From ``task=``, or from a schema or a saved result."""
    for task in TASKS:
        if name in task.names:
            return task
    names = [own for task in TASKS for own in task.names]
    raise InputError(
        f"There is no task {name!r}.{suggestion(str(name), names)} The tasks are {listed(names, 10)}."
    )

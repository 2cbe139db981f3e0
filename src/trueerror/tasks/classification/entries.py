"""A team's entry must keep to the classes of its contest."""

from __future__ import annotations

from collections.abc import Sequence

from trueerror.data.class_names import first_cell, given_classes
from trueerror.data.roles import Model
from trueerror.errors import InputError
from trueerror.tasks.classification.classes import Classes
from trueerror.tasks.classification.score_columns import classes_by_name
from trueerror.wording import listed


def check_entry(entry: Model, names: Sequence[str]) -> None:
    classes, pred, scores = Classes(given_classes(list(names))), entry.pred, entry.scores
    # Fractions are left to the usual check, which says that they look like scores.
    if pred is not None and pred.kind != "fractional":
        for code, name in enumerate(pred.labels().names):
            if classes.find(name) is None:
                raise InputError(
                    f"{pred.title} holds {first_cell(pred, code)}, which is not one of the contest's classes: "
                    f"{listed(classes.held, 10)}."
                )
    if len(scores) > 1 and all(one.named for one in scores) and classes_by_name(scores, classes) is None:
        raise InputError(
            f"The score columns {listed(one.name for one in scores)} cannot be matched to the classes "
            f"{listed(names, 10)}. Give a column for each class, named after it, such as p_{names[0]}."
        )

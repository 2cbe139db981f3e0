"""Choose the positive class: from what the user said and from names, never from the scores' values."""

from __future__ import annotations

import re
from typing import Any

from trueerror.errors import InputError
from trueerror.io.column import Column, Confidence
from trueerror.io.labels import canonical, in_order, likeness
from trueerror.results.finding import Finding
from trueerror.tasks.classification.classes import Classes
from trueerror.wording import listed, option, suggestion

_OPPOSITE = {"0": "1", "1": "0", "-1": "1", "False": "True", "True": "False", "no": "yes", "yes": "no"}
_PROBABILITY = "(?:p|pr|probs?|probas?|probability|scores?|pred|logits?|class|conf|confidence)"


def pad_to_two(classes: Classes, pos_label: Any, scores: list[Column]) -> None:
    """A test set that shows one class still has two."""
    (only,) = classes.names()
    if pos_label is not None and classes.find(canonical(pos_label)) is None:
        opposite = _OPPOSITE.get(only, "")
        same = likeness(opposite) == likeness(canonical(pos_label))
        classes.add(opposite if same else canonical(pos_label))
    elif (opposite := _OPPOSITE.get(only) or _OPPOSITE.get(only.lower(), "")) != "":
        classes.add(opposite.upper() if only.isupper() else opposite.title() if only.istitle() else opposite)
    elif scores and pos_label is None and _class_named(scores[0], [only]) is None:
        raise InputError(
            f"The only class is {listed([only])}, so there is no telling which class {scores[0].mention} "
            f"scores. Name it with {option('pos_label')}."
        )
    else:
        classes.add(f"not {only}", f"not {only}")


def named_positive(classes: Classes, pos_label: Any) -> str:
    name = classes.find(canonical(pos_label))
    if name is None:
        names = classes.names()
        raise InputError(
            f"{option('pos_label')} is {pos_label!r}, which is not a class."
            f"{suggestion(str(pos_label), names)} The classes are {listed(names, 10)}."
        )
    return name


def choose_positive(classes: Classes, pos_label: Any, scores: list[Column], findings: list[Finding]) -> str:
    """The positive one of two classes. ``scores`` has the score column of each model that has just one."""
    names = classes.names()
    hints = [_class_named(column, names) for column in scores]
    usual = next((name for name in names if likeness(name) in ("1", "yes")), None)
    if pos_label is not None:
        positive = named_positive(classes, pos_label)
    elif len(set(hints)) == 1 and hints[0] is not None and hints[0] != usual:
        positive = hints[0]
        message = (
            f"took {listed([positive])} as the positive class, because {scores[0].mention} is named after "
            f"it. If it scores the other class, name that with {option('pos_label')}."
        )
        findings.append(Finding("positive-assumed", "warning" if usual else "note", message))
    else:
        positive = usual or _last(names)
        if not (usual and any(likeness(name) in ("0", "-1", "no") for name in names)):
            unsure = [column for column, hint in zip(scores, hints, strict=True) if hint != positive]
            findings.append(_assumed(positive, names, unsure))
    for column, hint in zip(scores, hints, strict=True):
        if hint not in (None, positive):
            message = (
                f"{column.mention} is named after class {listed([hint])}, but was read as the score of the "
                f"positive class, {listed([positive])}. If the name is right, its scores are upside down: "
                f"give the other class's column, or change {option('pos_label')}."
            )
            findings.append(Finding("score-names-other-class", "warning", message))
    return positive


def _last(names: list[str]) -> str:
    first, last = in_order(names)
    # Not the made-up opposite of the only class seen.
    return first if last == f"not {first}" else last


def _assumed(positive: str, names: list[str], scores: list[Column]) -> Finding:
    other = listed(name for name in names if name != positive)
    read_as = f", and {scores[0].mention} as its score" if scores else ""
    message = (
        f"took {listed([positive])} as the positive class{read_as}. "
        f"To take {other}, name it with {option('pos_label')}."
    )
    return Finding("positive-assumed", "warning" if scores else "note", message)


def _class_named(column: Column, names: list[str]) -> str | None:
    """The class in a name such as ``cat``, ``p_cat`` or ``cat_prob``; ``model_0`` names none."""
    # pandas calls the first column of any array 0.
    if not column.named or column.name == "0" or isinstance(column, Confidence):
        return None
    header = re.sub(r"[^\w-]+|_|(?<=\w)-", " ", column.name.casefold()).strip()
    for name in sorted(names, key=len, reverse=True):
        spellings = {re.sub(r"[^\w-]+|_|(?<=\w)-", " ", s.casefold()).strip() for s in (name, likeness(name))}
        words = "|".join(re.escape(spelling) for spelling in spellings if spelling)
        gap = " ?" if likeness(name).isdigit() else " "
        pattern = f"(?:(?:.* )?{_PROBABILITY}(?: y| of| is)?{gap})?(?:{words})|(?:{words}) {_PROBABILITY}"
        if words and re.fullmatch(pattern, header):
            return name
    return None

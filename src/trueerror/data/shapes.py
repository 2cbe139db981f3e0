"""A truth with several values in each row: one-hot classes, or masks, horizons and outputs to flatten."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.arguments import one_column, several_columns
from trueerror.data.blocks import Block, block_of
from trueerror.data.class_names import given_classes
from trueerror.data.request import Output, Request
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed, option


def in_single_values(
    request: Request, table: Table | None, findings: list[Finding], *, most_classes: float
) -> Request:
    """The request with one value in each row. A matrix wider than ``most_classes`` is not one-hot."""
    name = "y_true" if request.y_true is not None else "grades"
    given = next(iter(request.outputs.values())).grades if request.y_true is None else request.y_true
    first = block_of(given, name, table, written=request.classes is None)
    # The columns of a frame of grades are more often models than repeats.
    if first is None or (name == "grades" and first.headers):
        return request
    if first.like.is_excerpt:
        from trueerror.io.formats.parts import NeedsWholeError

        raise NeedsWholeError(f"{first.like.mention} has several values in each row")
    shaped = _Shaped(request, table, first, findings)
    if name == "y_true" and first.values.shape[-1] <= most_classes and shaped.is_one_hot():
        return shaped.from_one_hot()
    # Such as references beside one text, which other messages explain.
    if not first.headers and any(
        own.y_pred is not None and shaped.block(own.y_pred, "y_pred") is None
        for own in request.outputs.values()
    ):
        return request
    return shaped.flattened(first)


class _Shaped(NamedTuple):
    request: Request
    table: Table | None
    truth: Block
    findings: list[Finding]

    def block(self, value: Any, argument: str) -> Block | None:
        return block_of(value, argument, self.table, written=True)

    def is_one_hot(self) -> bool:
        if _hot_places(self.truth) is None:
            return False
        if self.truth.values.ndim == 2:
            return True
        # Masks may happen to have one pixel in each line.
        preds = (self.block(own.y_pred, "y_pred") for own in self.request.outputs.values())
        return all(p is None or p.shape != self.truth.shape or _hot_places(p) is not None for p in preds)

    def from_one_hot(self) -> Request:
        truth, request = self.truth, self.request
        labels = _labels(truth, request.classes)

        def classes_in(block: Block) -> Any:
            if (places := _hot_places(block)) is None:
                raise InputError(
                    f"{truth.like.title} is one-hot, but {block.like.mention} does not have a single 1 in each row. "
                    f"Scores for each class go in {option('y_score')}. If a row may have no label or several, set "
                    f"{option('task')} to 'multilabel'; to score numbers, to 'regression'."
                )
            return Block(
                labels[places] if places.min() >= 0 else np.array([*labels, None], object)[places], block.like
            )

        def output(key: str | None, own: Output) -> Output:
            pred = self.block(own.y_pred, _argument("y_pred", key))
            if pred is None or pred.shape != truth.shape:
                return own
            return replace(own, y_pred=_plain(classes_in(pred.in_order_of(truth))))

        message = (
            f"{truth.like.mention} has a single 1 in each row, so it was taken as one-hot, with the classes "
            f"{listed(labels.tolist())}. If a row could have several labels, set {option('task')} to 'multilabel'."
        )
        self.findings.append(Finding("one-hot", "note", message))
        request = replace(request, outputs={key: output(key, own) for key, own in request.outputs.items()})
        single = classes_in(truth)
        if single.values.ndim > 1:
            request = self._replace(request=request).flattened(single)
        else:
            request = replace(request, y_true=_plain(single))
        return replace(
            request,
            outputs={key: self._with_classes(key, own, labels) for key, own in request.outputs.items()},
        )

    def _with_classes(self, key: str | None, output: Output, labels: Array) -> Output:
        """Scores follow the truth's columns, of which some may have no rows."""
        if output.score_labels is not None:
            return output
        scores = several_columns(output.y_score, _argument("y_score", key), self.table)
        if len(scores) != len(labels) or (scores[0].named and self.truth.headers):
            return output
        if scores[0].named and not all(
            re.search(rf"(?<!\d){i}\D*$", own.name) for i, own in enumerate(scores)
        ):
            return output
        model = output.y_score if isinstance(output.y_score, str) else scores[0].model
        named = [
            replace(c, name=str(label), named=True, model=model)
            for c, label in zip(scores, labels, strict=True)
        ]
        return replace(output, y_score=named)

    def flattened(self, truth: Block) -> Request:
        request, items, where = self.request, truth.items(), truth.places()

        def flat(block: Block, values: Array) -> Column:
            column = as_column(values, block.like.name)
            return replace(block.like, values=column.values, where=where, matrix=None)

        def alike(value: Any, argument: str) -> Column | None:
            if value is None:
                return None
            block = self.block(value, argument)
            if block is None or not block.fits(truth):
                raise _other_shape(truth, block, argument)
            return flat(block, block.in_order_of(truth).values.reshape(-1))

        def scores(value: Any, argument: str) -> Any:
            block = self.block(value, argument)
            if block is None or block.fits(truth):
                return alike(value, argument)
            return _scores_by_value(truth, block)

        def output(key: str | None, own: Output) -> Output:
            if own.score_labels is not None and self.block(own.score_labels, "score_labels") is not None:
                raise InputError(
                    f"With a truth of shape {truth.shape}, {option('score_labels')} is one list of classes."
                )
            found = {
                kind: alike(getattr(own, kind), _argument(kind, key))
                for kind in ("y_pred", "grades", "confidence")
            }
            return replace(own, y_score=scores(own.y_score, _argument("y_score", key)), **found)

        def repeated(column: Column) -> Column:
            if len(column) == len(items):
                return column
            if len(column) != truth.rows:
                raise InputError(
                    f"{truth.like.title} has shape {truth.shape}, but {column.mention} has {len(column):,} rows. "
                    "Give it one value for each row, or the truth's shape."
                )
            return column.take(items)

        def beside(value: Any, argument: str, read: Callable[..., Any] = one_column) -> Any:
            """One value for each row, or for each of the truth's values."""
            block = None if value is None else self.block(value, argument)
            if block is not None and block.fits(truth) and (read is one_column or not block.headers):
                return alike(value, argument)
            found = read(value, argument, self.table)
            return (
                (list(map(repeated, found)) or None) if isinstance(found, list) else found and repeated(found)
            )

        groups = beside(request.groups, "groups", several_columns)
        # In a series, the values at one time go together, and groups would be taken for several series.
        by_row = not groups and request.others.get("time") is None
        outputs = {key: output(key, own) for key, own in request.outputs.items()}
        message = (
            f"{truth.like.mention} has several values in each of its {truth.rows:,} rows. All {len(items):,} were "
            f"scored together{', with each row as one independent group' * by_row}."
        )
        self.findings.append(Finding("flattened", "note", message))
        return replace(
            request,
            y_true=None if request.y_true is None else flat(truth, truth.values.reshape(-1)),
            outputs=outputs,
            ids=beside(request.ids, "ids"),
            groups=groups or (Column("row", items) if by_row else None),
            by=beside(request.by, "by", several_columns),
            sample_weight=beside(request.sample_weight, "sample_weight"),
            others={name: beside(value, name) for name, value in request.others.items()},
        )


def _argument(kind: str, model: str | None) -> str:
    return kind if model is None else f"{kind}[{model!r}]"


def _plain(block: Block) -> Any:
    """As a column, if it has one value in each row."""
    if block.values.ndim > 1:
        return block
    return replace(block.like, values=as_column(block.values, block.like.name).values, matrix=None)


def _hot_places(block: Block) -> Array | None:
    """The place of the single 1 along the last axis, if each has one and zeros elsewhere. -1 for a gap."""
    values = block.values
    if block.sizes is not None or values.dtype.kind not in "biuf":
        return None
    for part in (values[:8], values):
        sums = part.sum(-1)
        gaps = np.isnan(sums)
        if not (gaps | ((np.count_nonzero(part, axis=-1) == 1) & (sums == 1))).all():
            return None
    return None if gaps.all() else np.where(gaps, -1, values.argmax(-1))


def _labels(truth: Block, classes: Any) -> Array:
    """The class of each one-hot column: its name without a shared start such as ``label_``, or its place."""
    width, given = truth.shape[-1], given_classes(classes)
    shared = re.match(r"(?:.*[_.=: ])?", os.path.commonprefix(truth.headers))  # noqa: RUF071 - not paths
    names = [header[shared.end() if shared else 0 :] or header for header in truth.headers]
    if not given:
        return np.array(names, dtype=object) if names else np.arange(width or 0)
    if len(given) != width:
        raise InputError(
            f"{truth.like.title} is one-hot with {width:,} columns, but {option('classes')} lists {len(given):,}. "
            "List one for each column."
        )
    named = (own for own in (names, truth.headers) if set(own) == set(given))
    return np.array([given[name] for name in next(named, given)], dtype=object)


def _scores_by_value(truth: Block, scores: Block) -> Array:
    """A row for each value of the truth. The classes are on the last axis, or on the second as in PyTorch."""
    values = scores.values
    are_ragged = truth.sizes is not None and scores.sizes is not None
    if are_ragged and np.array_equal(np.asarray(truth.sizes), np.asarray(scores.sizes)) and values.ndim == 2:
        return values
    axes = [
        axis
        for axis in (values.ndim - 1, 1)
        if truth.sizes is scores.sizes is None
        and (*values.shape[:axis], *values.shape[axis + 1 :]) == truth.shape
    ]
    if not axes:
        raise _other_shape(truth, scores, scores.like.name, ", or one more axis for the classes")
    if len(axes) > 1:
        numbers = values.dtype.kind == "f"
        axes = [axis for axis in axes if numbers and np.allclose(values.sum(axis), 1, atol=0.01)]
    if len(axes) != 1:
        raise InputError(
            f"{scores.like.title} has shape {values.shape}, so its classes could be on the second axis or on the "
            "last. Apply a softmax along the one that holds them."
        )
    return np.moveaxis(values, axes[0], -1).reshape(-1, values.shape[axes[0]])


def _other_shape(truth: Block, other: Block | None, argument: str, besides: str = "") -> InputError:
    if (
        other is not None
        and truth.rows == other.rows
        and (truth.sizes is not None or other.sizes is not None)
    ):
        ours, theirs = (np.bincount(block.items(), minlength=truth.rows) for block in (truth, other))
        if (ours != theirs).any():
            row = int(np.argmax(ours != theirs))
            return InputError(
                f"{truth.like.title} has {ours[row]:,} values in {truth.like.where(row)}, but {other.like.mention} "
                f"has {theirs[row]:,}. Give one for each of the truth's."
            )
    found = (
        f"{argument} has one value in each row"
        if other is None
        else f"{other.like.mention} has {other.shape}"
    )
    advice = f" Scores for each class go in {option('y_score')}." * (
        argument.startswith("y_pred") and other is not None and other.values.ndim > truth.values.ndim
    )
    return InputError(
        f"{truth.like.title} has shape {truth.shape}, but {found}. Give it the same shape{besides}.{advice}"
    )

"""A call's tags as columns with a row for each sentence."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from trueerror.data.arguments import as_table, several_columns
from trueerror.data.class_names import given_classes
from trueerror.data.ignored import rows_to_ignore
from trueerror.data.ragged import (
    SEQUENCES,
    check_as_long,
    check_complete,
    column_named,
    given_column,
    holds_several,
    one_for_each,
    with_each_column,
)
from trueerror.data.request import Request
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.formats.conll import ConllTags, last_tags
from trueerror.io.location import Where
from trueerror.io.table import Table
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.tasks.spans.tags import TAG, Written, from_lists, read_tags
from trueerror.wording import listed, option

_SENTENCE_NAMES = "sentence_id sent_id sentence_idx sentence sent"
_SENTENCES_TRIED = 200


def _are_tags(cells: Sequence[Any]) -> bool:
    return all(isinstance(cell, str) for cell in cells) and (
        all(map(TAG.fullmatch, tags := set(cells))) and "O" in tags and any("-" in tag for tag in tags)
    )


def holds_tagged_sentences(truth: Any, table: Table | None) -> bool:
    if isinstance(truth, str) and table is not None and truth in table:
        truth = table.column(truth, lists=True)
    if isinstance(truth, ConllTags):
        return True
    if isinstance(truth, Column):
        truth = truth.values.head(_SENTENCES_TRIED).to_list() if truth.holds_lists else None
    if not isinstance(truth, list | tuple) or not truth or not isinstance(truth[0], SEQUENCES):
        return False
    start = [cell for cell in truth[:_SENTENCES_TRIED] if isinstance(cell, list | tuple)]
    return _are_tags(list(islice(chain.from_iterable(start), 100 * _SENTENCES_TRIED)))


def looks_like_tags(request: Request, truth: Column | None) -> list[Finding]:
    """For a column that was taken for classes."""
    if request.task or truth is None or not truth.is_text or not _are_tags(truth.labels().names):
        return []
    message = (
        f"{truth.mention} holds tags such as B- and I-, and each token was scored as a class, which flatters a "
        f"tagger. To score whole spans, set {option('task')} to 'spans', and name the sentences with "
        f"{option('groups')}."
    )
    return [Finding("looks-like-tags", "warning", message)]


def with_sentence_rows(request: Request, table: Table | None) -> Request:
    if any(output.y_score is not None for output in request.outputs.values()):
        raise InputError(f"{option('y_score')} is for classes. Give predicted tags as {option('y_pred')}.")
    truth, names = _source(request.y_true, "y_true", table), list(given_classes(request.classes))
    predicted = {
        name: _source(output.y_pred, "y_pred" if name is None else f"y_pred[{name!r}]", table)
        for name, output in request.outputs.items()
    }
    for column in predicted.values():
        if len(column) and len(truth) and holds_several(column) != holds_several(truth):
            raise InputError(
                f"{truth.title} and {column.mention} have different forms. Give both as a list of tags for each "
                "sentence, or both as a column with a tag for each token."
            )
    if holds_several(truth) or not len(truth):
        written = [from_lists(column) for column in (truth, *predicted.values())]
    else:
        request, written = _by_token(request, table, [truth, *predicted.values()])
    for other in written[1:]:
        _check_lengths(written[0], other)
    findings = []
    if request.ignore is not None:
        _, codes, distinct, lengths, *_ = written[0]
        marked, ignored = rows_to_ignore(
            Column("", np.fromiter(distinct, object, len(distinct))), request.ignore
        )
        findings = replace(ignored, rows=int(marked[codes].sum())).findings(codes.size)
        written = [own.without(marked[codes], lengths) for own in written]
    true_tags, *others = (read_tags(own, names) for own in written)
    outputs = {
        name: replace(request.outputs[name], y_pred=tags)
        for name, tags in zip(predicted, others, strict=True)
    }
    return replace(request, y_true=replace(true_tags, findings=tuple(findings)), outputs=outputs, ignore=None)


def _source(value: Any, argument: str, table: Table | None) -> Column:
    if isinstance(value, os.PathLike) or (isinstance(value, str) and table is None and os.path.isfile(value)):  # noqa: PTH113 - never raises
        if (tags := last_tags(as_table(value))) is None:
            raise InputError(
                f"{value} is not a CoNLL file. Give a table as data=, and name its column of tags."
            )
        return replace(tags, name=argument, named=False)
    return given_column(value, argument, table)


def _check_lengths(truth: Written, tags: Written) -> None:
    shared, ours, theirs = min(truth.blank.size, tags.blank.size), truth.column.title, tags.column.mention
    # A sentence with no prediction at all is missing, which is not a mismatch.
    differ = (truth.lengths[:shared] != tags.lengths[:shared]) & ~(truth.blank[:shared] | tags.blank[:shared])
    if truth.blank.size != tags.blank.size:
        first = (
            f" They first differ in length in {truth.where(int(differ.argmax()))}." if differ.any() else ""
        )
        raise InputError(
            f"{ours} has {counted(truth.blank.size, 'sentence')}, but {theirs} has {tags.blank.size:,}.{first} "
            "Give the same sentences in the same order."
        )
    if differ.any():
        row = int(differ.argmax())
        raise InputError(
            f"{ours} has {counted(truth.lengths[row], 'tag')} in {truth.where(row)}, but {theirs} has "
            f"{tags.lengths[row]:,}. Give one tag for each token. Look for padding, or a sentence cut short."
        )


def _by_token(request: Request, table: Table | None, columns: list[Column]) -> tuple[Request, list[Written]]:
    """A row for each token. Of several groups, the one that changes most often names the sentences."""
    truth, groups = columns[0], several_columns(request.groups, "groups", table)
    if isinstance(truth, ConllTags):
        for other in columns[1:]:
            _check_same_tokens(truth, other)
        groups = [*(groups or filter(None, [truth.documents])), truth.sentences]
        groups = list({column.name: column for column in groups}.values())
    groups = groups or list(filter(None, [column_named(table, _SENTENCE_NAMES)]))
    if not groups:
        raise InputError(
            f"{truth.title} has one tag in each row, so name each row's sentence with {option('groups')}. Or give a "
            "list of tags for each sentence."
        )
    check_complete(groups, truth, "sentence")
    changes = [np.r_[True, column.ids.codes[1:] != column.ids.codes[:-1]] for column in groups]
    finest = max(reversed(range(len(groups))), key=lambda i: np.count_nonzero(changes[i]))
    is_first = np.logical_or.reduce(changes)
    firsts, units, sentence = np.flatnonzero(is_first), np.cumsum(is_first) - 1, groups[finest]
    _check_together(groups, firsts, sentence)

    def where(row: int) -> str:
        return f"sentence {sentence.text()[int(firsts[row])]!s:.60}, from {sentence.where(int(firsts[row]))}"

    request = with_each_column(
        replace(request, groups=[column for column in groups if column is not sentence] or None),
        lambda value, name: [
            one_for_each(own, units, firsts, where) for own in several_columns(value, name, table)
        ],
    )
    ids = None if request.ids is None else several_columns(request.ids, "ids", table)[0]
    if ids is not None:
        check_as_long(ids, truth)
    lengths = np.diff(firsts, append=len(truth))
    tags = [_of_tokens(column, truth, lengths, where) for column in columns]
    return replace(request, ids=ids and ids.take(firsts)), tags


def _of_tokens(column: Column, truth: Column, lengths: Array, where: Where) -> Written:
    check_as_long(column, truth)
    cells = as_column(column.values, column.name)
    text = cells.text() if cells.is_text else cells.text().str.strip_suffix(".0")
    codes, distinct = Column(column.name, text).coded
    return Written(column, codes, distinct.to_list(), lengths, np.zeros(lengths.size, bool), where)


def _check_together(groups: list[Column], firsts: Array, sentence: Column) -> None:
    """A span cannot be read from tokens that lie apart."""
    keys = np.stack([column.ids.codes[firsts] for column in groups])
    order = np.lexsort(keys)
    if (again := order[1:][(np.diff(keys[:, order]) == 0).all(0)]).size:
        name = f"--groups DOCUMENT --groups {shlex.quote(sentence.name)}"
        raise InputError(
            f"{sentence.title} comes back to an earlier sentence with {sentence.cite(firsts[again.min()])}. Keep "
            "each sentence's tokens together and in order. If the numbers start again in each document, give both "
            f"columns: groups=[document, sentence] / {name}."
        )


def _check_same_tokens(truth: ConllTags, other: Column) -> None:
    if not isinstance(other, ConllTags) or other.tokens is truth.tokens:
        return
    shared = min(len(truth), len(other))
    differ = truth.sentences.values[:shared] != other.sentences.values[:shared]
    differ |= (truth.tokens.values[:shared] != other.tokens.values[:shared]).to_numpy()
    if differ.any() or len(truth) != len(other):
        row = int(differ.argmax()) if differ.any() else shared - 1
        ours, theirs = (
            f"{listed([c.tokens.values[row]])} of sentence {c.sentences.values[row]:,} in {c.where(row)}"
            for c in (truth, other)
        )
        fault = (
            f"{ours} stands against {theirs}"
            if differ.any()
            else f"only one goes on after {ours} and {theirs}"
        )
        raise InputError(
            f"The files do not hold the same sentences: {fault}. Give the same tokens in the same order."
        )

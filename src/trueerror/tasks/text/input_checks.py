"""Text that can be scored as it stands, but is probably not what the user meant to give."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from statistics import fmean

from trueerror.results.finding import Finding
from trueerror.tasks.text.corpus import Corpus
from trueerror.wording import listed

_SAMPLED = 200
# A list of strings, as Python, NumPy or JSON writes it.
_WRITTEN_LIST = re.compile(r"""(?s)[\[(]\s*['"].*['"],?\s*[\])]""")


def slips(corpus: Corpus) -> Iterator[Finding]:
    checks = (_tokens_as_references, _transposed, _written_lists, _leading_ids)
    return filter(None, (check(corpus) for check in checks))


def _tokens_as_references(corpus: Corpus) -> Finding | None:
    each, references = corpus.counts.mean(), corpus.references
    if each < 3 or any(" " in text for text in references):
        return None
    # Whole sentences of Chinese or Thai have no spaces either, but are as long as the predictions.
    predicted = max(fmean(map(len, texts)) for texts in corpus.predictions.values())
    are_short = predicted >= 3 * fmean(map(len, references))
    if not (are_short or (each >= 5 and all(map(str.isascii, references)))):
        return None
    message = (
        f"the items have {each:.0f} references each, all of one word. If those are the tokens of one "
        "reference, join them with spaces."
    )
    return Finding("references-misshapen", "warning", message)


def _likeness(one: str, other: str) -> float:
    ours, theirs = ({text[i : i + 3] for i in range(min(len(text), 1000))} for text in (one, other))
    return len(ours & theirs) / max(len(ours | theirs), 1)


def _transposed(corpus: Corpus) -> Finding | None:
    """With as many references as items, the counts cannot tell the two shapes apart."""
    size, references = corpus.counts.size, corpus.references
    if size < 2 or (corpus.counts != size).any():
        return None
    predicted = next(iter(corpus.predictions.values()))
    pairs = [(item, nth) for item in range(size) for nth in range(min(size, 5)) if nth != item]
    as_given = sum(_likeness(predicted[item], references[item * size + nth]) for item, nth in pairs)
    turned = sum(_likeness(predicted[item], references[nth * size + item]) for item, nth in pairs)
    if turned <= 1.5 * as_given:
        return None
    message = (
        f"the {size} lists of {size} references were taken as one list for each item, but fit the predictions "
        "better the other way round. If they are in sacrebleu's shape, give list(zip(*references))."
    )
    return Finding("references-misshapen", "warning", message)


def _are_written_lists(texts: Sequence[str]) -> bool:
    sample = [text.strip() for text in texts[:_SAMPLED] if text.strip()]
    return 2 * sum(bool(_WRITTEN_LIST.fullmatch(text)) for text in sample) > len(sample)


def _written_lists(corpus: Corpus) -> Finding | None:
    """Where both sides hold lists, writing one is the task."""
    columns = [("the references", corpus.references), *corpus.predictions.items()]
    found = [name for name, texts in columns if _are_written_lists(texts)]
    if len(found) in (0, len(columns)):
        return None
    message = (
        f"the texts of {', '.join(found[:5])} look like lists written out, as ['a', 'b'] is in a CSV file, and "
        "each was scored as one text, with its brackets and quotes. Save lists as JSON Lines or Parquet, or "
        "give each reference a column of its own."
    )
    return Finding("extras-in-text", "warning", message)


def _first_words(texts: Sequence[str]) -> list[str]:
    return [word for text in texts for word in text.split(maxsplit=1)[:1]]


def _leading_ids(corpus: Corpus) -> Finding | None:
    """As in a tab-separated file, or a speech recogniser's transcripts."""
    # The first line may be a header.
    sample = corpus.references[1:_SAMPLED]
    if len(sample) < 2 or not all(re.match(r"[^\s\d]*\d\S*\s+\S", text) for text in sample):
        return None
    ids = set(_first_words(corpus.references))
    if len(ids) < corpus.counts.size or any(set(_first_words(t)) != ids for t in corpus.predictions.values()):
        return None
    message = (
        f"every reference and prediction starts with what looks like an id, such as {listed(_first_words(sample[:1]))}"
        ". It was scored as part of the text, and not used to pair the items. Remove the ids, or give tables "
        "with a column of them."
    )
    return Finding("extras-in-text", "warning", message)

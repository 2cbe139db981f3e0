"""The labels that are listed in a cell of text."""

from __future__ import annotations

import ast
import json
import re
import unicodedata
from typing import Any

from trueerror.io.labels import PADDING

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_LIST = re.compile(
    r"(?s)\[(.*)\]|\{(.*)\}|\(\s*((?:['\"].*|[\d\s]+,[\d,\s]*)?)\)|(?:frozen)?set\((?:\{(.*)\})?\)"
)
# NumPy writes np.str_('a') for an item, and leaves the commas out of an array.
_ITEM = re.compile(
    rf"(?s)[\s,]*(?:(?:np\.str_\()?({_QUOTED})\)?|np\.\w+\(([^)]*)\)|([^\s,'\"\[\]{{}}][^,\[\]{{}}]*))[\s,]*"
)
_NUMBER = re.compile(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?")
_BITS = {"true": 1, "false": 0}


def tidy(label: str) -> str:
    """Labels stay text, since the codes 250 and 250.0 are two diagnoses."""
    return unicodedata.normalize("NFC", label.strip(PADDING))


def is_list(cell: str) -> bool:
    return _LIST.fullmatch(cell.strip(PADDING)) is not None


def listed_in(cell: str, *, scores: bool = False) -> list[Any]:
    """From a Python or JSON list, or from labels parted by | or ;. Raises ValueError for a broken list."""
    cell = cell.strip(PADDING)
    if (found := _LIST.fullmatch(cell)) is None:
        if cell.startswith(("['", '["', "{'", '{"')) or (cell.startswith("[") and "]" not in cell):
            raise ValueError(cell)
        return [part for part in re.split("[|;]", cell) if part.strip(PADDING)]
    inside, place, items = "".join(filter(None, found.groups())).strip(), 0, list[str]()
    while place < len(inside):
        if (item := _ITEM.match(inside, place)) is None:
            raise ValueError(cell)
        items += [_unquoted(item[1])] if item[1] else _bare(item[2] or item[3], scores)
        place = item.end()
    return items


def _unquoted(text: str) -> str:
    if "\\" not in text:
        return text[1:-1]
    try:
        return str(json.loads(text) if text[0] == '"' else ast.literal_eval(text))
    except SyntaxError as error:
        raise ValueError(text) from error


def _bare(text: str, scores: bool) -> list[Any]:
    """Marks and scores become numbers, and any other word is a label."""
    words = text.split()
    if not all(_NUMBER.fullmatch(word) or word.lower() in _BITS for word in words):
        # A mapping, or a list that NumPy cut short.
        if text.startswith(":") or "..." in words:
            raise ValueError(text)
        return [text]
    return [_BITS[word.lower()] if word.lower() in _BITS else _number(word, scores) for word in words]


def _number(word: str, scores: bool) -> Any:
    is_code = re.fullmatch(r"0\d.*", word) is not None or not 0 <= float(word) <= 1
    if scores or not is_code:
        return float(word)
    return int(word) if re.fullmatch(r"[1-9]\d{0,17}", word) else word

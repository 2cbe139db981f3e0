"""What is sent to others names a file, but not the folders that it lay in.

A saved result holds its findings only as text, so paths are found by their own look, whatever words surround them.
"""

from __future__ import annotations

import re
from dataclasses import replace

from trueerror.results.base import Result

# At the start of the text, or after a space, a quote or a bracket.
_START = r"""(?<![^\s'"(])"""
# Such as /, ~/, ../ or C:\.
_ROOT = r"(?:~|\.{1,2}|[A-Za-z]:)?[/\\]+"
_EXTENSION = r"\.(?:csv|tsv|txt|jsonl?|ndjson|parquet|xlsx|eval)\b"
# A folder's name may hold spaces, but does not run past a file or a closing quote, or up to another path.
_FOLDER = rf"""(?!\s)(?:(?!['"][\s,.]|{_EXTENSION}[\s,.)])[^/\\]){{1,255}}(?<![\s'"(])[/\\]+"""
_PLAIN_FOLDER = r"""[^\s/\\'"(]+[/\\]+"""
_DATA_FILE = rf"[^\s/\\]+{_EXTENSION}"
# Labels hold slashes too (km/h, org/model, /m/09x0r), so a path needs a further sign that it is one.
_FOLDERS = re.compile(
    rf"""
    # From a root, up to a name that has an extension or is cut short before it.
    {_START}{_ROOT}(?:{_FOLDER})+(?=[^/\\'"]*?\.(?:[A-Za-z]|\.\.))
    # With no root, up to the name of a data file.
    | {_START}(?:{_PLAIN_FOLDER})+(?={_DATA_FILE})
    # From a root, outside quotes, where a label never stands.
    | (?<=\s){_ROOT}(?:{_FOLDER})+
    """,
    re.VERBOSE,
)


def without_folders(result: Result) -> Result:
    findings = tuple(replace(found, message=_FOLDERS.sub("", found.message)) for found in result.findings)
    data = result.data
    if data is not None:
        # Files of one item on each line have no column names, and go by their paths.
        truth, groups, weights = (
            name and _file_name(name) for name in (data.truth_name, data.groups_name, data.weights_name)
        )
        data = replace(data, truth_name=truth, groups_name=groups, weights_name=weights)
    return replace(result, findings=findings, data=data)


def _file_name(name: str) -> str:
    return re.sub(f"^{_ROOT}(?:{_FOLDER})+", "", _FOLDERS.sub("", name))

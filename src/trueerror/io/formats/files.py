"""Find files, and get their bytes."""

from __future__ import annotations

import glob
import io
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.location import File
from trueerror.io.options import reading_option
from trueerror.wording import suggestion

STANDARD_INPUT = "-"
_PACKED = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh[1-9]1AY&SY", "lzma": rb"\xfd7zXZ\x00"}

# What Spark, Hadoop and Dask leave beside the parts of a table.
_BOOKKEEPING = re.compile(r"_(?:SUCCESS|temporary|(?:common_|spark_)?metadata|(?:started|committed)_.*)")
_PART_NAME = re.compile(r"part[-._]?[0-9].*|[0-9]+\.part")


class NoRowsError(InputError):
    """A file is empty, or has only its header. One part of a table may be."""


def expand(source: Any) -> list[str]:
    """The files that a path, a glob or a list of them stands for."""
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources or not all(isinstance(item, str | os.PathLike) for item in sources):
        raise InputError(f"Give a path, a glob or a list of them to read, not {source!r:.80}.")
    paths = [path for item in sources for path in _matches(os.fspath(item))]
    seen = set()
    for path in paths:
        if (real := os.path.realpath(path)) in seen:
            raise InputError(
                f"{display_name(path)} is given twice, so its rows would count twice. Give it once."
            )
        seen.add(real)
    return paths


def _matches(pattern: str) -> list[str]:
    if "\0" in pattern or "://" in pattern:
        raise InputError(f"{pattern!r:.200} is not a local file. Save a copy, and give its path.")
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 - keeps the spelling, and never raises
    if os.path.lexists(pattern) or not re.search(r"[*?\[]", pattern):
        return [pattern]
    # Brackets in a name, as in run[1]/*.csv, stand for themselves if anything is so named.
    found = _files(pattern.replace("[", "[[]")) or _files(pattern)
    if not found:
        raise InputError(f"No file matches {pattern!r}. Check the folder and the pattern.")
    return _in_order(found)


def _in_order(paths: list[str]) -> list[str]:
    """part-2 comes before part-10."""
    return sorted(paths, key=lambda path: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), path))


def _files(pattern: str) -> list[str]:
    found = glob.glob(pattern, recursive=True)  # noqa: PTH207
    return [
        path
        for path in found
        if Path(path).is_file()
        and not any(_BOOKKEEPING.fullmatch(name) and name not in pattern for name in Path(path).parts)
    ]


def part_files(paths: Sequence[str]) -> list[str]:
    """The paths, with each folder that Spark or Dask wrote replaced by its parts."""
    return [file for path in paths for file in (os.path.isdir(path) and _parts_in(path)) or [path]]  # noqa: PTH112


def _parts_in(folder: str) -> list[str]:
    def holds(name: str) -> bool:
        return os.path.lexists(Path(folder, name))

    if holds("_delta_log"):
        raise InputError(
            f"{folder} is a Delta table, whose files also hold deleted rows. Write its current rows as Parquet, "
            "or pass polars.read_delta() as data=."
        )
    if not holds("_SUCCESS") and _files(str(Path(glob.escape(folder), "_temporary", "**"))):
        raise InputError(
            f"{folder} has files in _temporary and no _SUCCESS, so the job that writes it has not finished. To "
            f"score the parts that are there, give '{Path(folder, 'part-*')}'."
        )
    files = _files(str(Path(glob.escape(folder), "**")))
    # Only folders such as site=north belong to the table. Any other may hold another table.
    own = [file for file in files if all("=" in name for name in Path(file).relative_to(folder).parts[:-1])]
    parts = [file for file in own if _PART_NAME.fullmatch(Path(file).name)]
    return _in_order(parts or own) if parts == own or holds("_SUCCESS") else []


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


def load(path: str) -> bytes:
    """A file's bytes, unpacked if it is compressed."""
    try:
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
    except FileNotFoundError:
        nearby = [other.name for other in Path(path).parent.glob("*")]
        raise InputError(f"There is no file {path!r}.{suggestion(Path(path).name, nearby[:2000])}") from None
    except IsADirectoryError:
        like = next((own for own in ("*.parquet", "*/*.parquet") if any(Path(path).glob(own))), "*.csv")
        raise InputError(
            f"{path} is a folder. Name a file in it, or a glob such as '{Path(path) / like}'."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {display_name(path)}: {error.strerror}.") from error
    packing = packed_by(data)
    return data if packing is None else _unpack(data, packing, display_name(path))


class _Metered(io.BytesIO):
    """Hands out its bytes in small steps, so that its position shows how many have been unpacked."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._step = max(len(data) // 1000, 16)

    def read(self, size: int | None = -1) -> bytes:
        return super().read(min(size, self._step) if size and size > 0 else size)


def _unpack(data: bytes, packing: str, name: str) -> bytes:
    import lzma
    import zlib

    packed, unpacked = _Metered(data), io.BytesIO()
    try:
        with import_module(packing).open(packed) as stream:
            while block := stream.read(1 << 22):
                unpacked.write(block)
                # These formats do not state their size reliably, but their start shows how tightly they are packed.
                if unpacked.tell() > limits.UNPACKED_BYTES // 8:
                    check_unpacked(unpacked.tell() * len(data) // packed.tell(), name)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise damaged(name, "compressed", error) from error
    return unpacked.getvalue()


def check_unpacked(size: int, name: str) -> None:
    if size > limits.UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {limits.UNPACKED_BYTES:,} bytes (about "
            f"{int(float(f'{size:.3g}')):,}). If it is really that large, save it as plain CSV or Parquet."
        )


def damaged(name: str, kind: str, error: BaseException) -> InputError:
    reason = str(error).strip().split("\n")[0][:200]
    return InputError(f"{name} is a damaged or unfinished {kind} file ({reason}). Save or copy it again.")


def decoded(data: bytes, encoding: str, file: File) -> str:
    """Without a byte-order mark."""
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except LookupError:
        raise InputError(
            f"{reading_option('encoding')} is {encoding!r}, which is not a known text encoding."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise not_text(file.name, encoding, f"line {file.number(line)} has bytes that are not") from error


def as_utf8(data: bytes, encoding: str, file: File | str) -> bytes:
    """Text in UTF-8, without a byte-order mark and with every line ending in a line feed."""
    if not (encoding.lower() in ("utf-8", "utf8") and data.isascii()):
        data = decoded(data, encoding, File(file) if isinstance(file, str) else file).encode(errors="replace")
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        return re.sub(rb"\r+\n|\r", b"\n", data)
    return data


def not_text(name: str, encoding: str, evidence: str) -> InputError:
    return InputError(
        f"{name} is not {encoding.upper()} text: {evidence}. Name its encoding, such as cp1252 or utf-16, "
        f"with {reading_option('encoding')}, or save it as UTF-8."
    )


def packed_by(data: bytes) -> str | None:
    """The module that unpacks a file which starts so, if it is packed."""
    return next((module for module, magic in _PACKED.items() if re.match(magic, data)), None)

"""Files that are written all together and whole, or not at all."""

from __future__ import annotations

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from trueerror.errors import InputError
from trueerror.io.paths import real_path, user_path

# A path and its new content. None removes the file.
File = tuple[Path, bytes | None]

_HIDDEN = ".trueerror-"
_SQLITE_HEADER = b"SQLite format 3\0"


@dataclass(frozen=True)
class _Change:
    """``old``, ``new`` and ``link`` are hidden names beside the target, since a rename cannot leave its disk."""

    target: Path
    content: bytes | None
    existed: bool
    old: Path
    new: Path
    link: Path


def write_all(files: Iterable[File], folder: Path | None = None) -> None:
    """Write every file or none of them. ``folder`` is made if need be.

    All the content is on the disk before any file is touched, so a full disk leaves what was there.
    """
    with ExitStack() as cleanup:
        if folder is not None:
            with _explained(folder):
                _make_folder(user_path(folder), cleanup)
        changes = [_staged(*file, cleanup) for file in _by_target(files)]
        with _explained(" and ".join(change.target.name for change in changes)):
            if len(changes) == 1:
                _put(changes[0].new, changes[0].target)
            elif changes:
                _switch(changes, cleanup)


def check_replaceable(path: Path) -> None:
    """Refuse a place that holds something other than an ordinary file, or that holds a database."""
    with _explained(path), suppress(FileNotFoundError):
        if not stat.S_ISREG(user_path(path).stat().st_mode):
            raise InputError(f"Cannot write {path}: it is a folder or a device. Choose another name.")
        with suppress(PermissionError), user_path(path).open("rb") as file:
            if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                raise InputError(
                    f"{path} is a ledger, a contest or another database, and would be overwritten. Choose another "
                    "name."
                )


@contextmanager
def _explained(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. No output file was changed; choose another place."
        ) from None


def _quietly(step: Callable[[], object]) -> None:
    with suppress(OSError):
        step()


def _make_folder(folder: Path, cleanup: ExitStack) -> None:
    for absent in [path for path in (*reversed(folder.parents), folder) if not path.exists()]:
        absent.mkdir(exist_ok=True)
        # This fails, as it should, once the folder has its files.
        cleanup.callback(_quietly, absent.rmdir)


def _by_target(files: Iterable[File]) -> list[tuple[Path, Path, bytes | None]]:
    """Each place once. Many disks ignore letter case, so names that differ only in it may not differ in content."""
    targets: dict[Path, tuple[Path, Path, bytes | None]] = {}
    written: dict[str, File] = {}
    for path, content in files:
        with _explained(path):
            target = _target(user_path(path), follow=content is not None)
        if content is None:
            targets.setdefault(target, (path, target, None))
            continue
        first, its_content = written.setdefault(str(target).casefold(), (path, content))
        if its_content != content:
            named = "" if path == first else f", {first}"
            raise InputError(
                f"{path} would replace another output of this call{named}. No output file was changed; choose "
                "another name."
            )
        targets[target] = path, target, content
    return list(targets.values())


def _target(path: Path, *, follow: bool) -> Path:
    """A user's link is written through. One that a killed ``_switch`` left is replaced."""
    if follow and not (path.is_symlink() and _HIDDEN in str(path.readlink())):
        return real_path(path)
    return real_path(path.parent) / path.name


def _staged(path: Path, target: Path, content: bytes | None, cleanup: ExitStack) -> _Change:
    check_replaceable(path)
    hidden = [target.parent / f"{_HIDDEN}{secrets.token_hex(6)}.{use}" for use in ("old", "partial", "link")]
    for name in hidden:
        cleanup.callback(_quietly, name.unlink)
    change = _Change(target, content, os.path.lexists(target), *hidden)
    if content is not None:
        with _explained(path), change.new.open("xb") as file:
            if target.is_file():
                shutil.copymode(target, change.new)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    return change


def _put(source: Path, target: Path) -> None:
    """The target becomes what the source is: a file, or absent."""
    if os.path.lexists(source):
        source.replace(target)
    else:
        target.unlink(missing_ok=True)


def _switch(changes: Sequence[_Change], cleanup: ExitStack) -> None:
    """Several renames are not one step, and a process can be killed between any two.

    So each target first becomes a link that leads, through ``hub/now``, to its old content. One rename then turns
    ``hub/now`` to the new content of them all, and last each link gives way to its file. On a disk without links,
    every old file leaves before a new one comes: a kill can then leave files missing, but never mixed.
    """
    hub = changes[0].new.with_suffix(".switch")
    cleanup.callback(shutil.rmtree, hub, ignore_errors=True)
    linked = os.name == "posix" and _prepare_links(changes, hub)
    try:
        for change in changes:
            if linked:
                change.link.replace(change.target)
            elif change.existed:
                change.target.replace(change.old)
        if linked:
            (hub / "next").replace(hub / "now")
        for change in changes:
            _put(change.new, change.target)
    except BaseException:
        _undo(changes, cleanup)
        raise


def _prepare_links(changes: Sequence[_Change], hub: Path) -> bool:
    def point(link: Path, to: Path) -> None:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(to, link.parent))

    try:
        point(hub / "now", hub / "old")
        point(hub / "next", hub / "new")
        for number, change in enumerate(changes):
            point(hub / "old" / str(number), change.old)
            point(hub / "new" / str(number), change.new)
            point(change.link, hub / "now" / str(number))
            if change.existed:
                os.link(change.target, change.old, follow_symlinks=False)
    except OSError:
        return False
    return True


def _undo(changes: Sequence[_Change], cleanup: ExitStack) -> None:
    try:
        for change in changes:
            if os.path.lexists(change.old) or not change.existed:
                _put(change.old, change.target)
    except OSError as error:
        cleanup.pop_all()
        kept = ", ".join(f"{c.target} as {c.old.name}" for c in changes if os.path.lexists(c.old))
        raise InputError(
            f"Cannot finish writing {change.target}, nor undo it: {error.strerror}. The output files may be a mix "
            f"of old and new, so write them again. Old files that are kept: {kept or 'none'}."
        ) from None

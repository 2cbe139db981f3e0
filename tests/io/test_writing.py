import errno
import itertools
import os
import shutil
from pathlib import Path

import pytest

from trueerror import InputError
from trueerror.io.writing import write_all

pytestmark = [
    pytest.mark.usefixtures("in_scratch_folder"),
    pytest.mark.skipif(os.name != "posix", reason="needs links"),
]

OLD = {
    "work/q/train": b"old train",
    "work/q/test": b"old test",
    "work/q/validation": b"old",
    "work/page": None,
}
NEW = {
    "work/q/train": b"new train",
    "work/q/test": b"new test",
    "work/q/validation": None,
    "work/page": b"new",
}


def write(files):
    write_all([(Path(name), content) for name, content in files.items()], Path("work/q"))


def held(root=Path()):
    return {name: (root / name).read_bytes() if (root / name).exists() else None for name in OLD}


def tidy():
    return not any(path.name.startswith(".") or path.is_symlink() for path in Path("work").rglob("*"))


def before_each_step(patch, action):
    for name in ("replace", "unlink", "fsync", "rmdir"):
        step = getattr(os, name)
        patch.setattr(os, name, lambda *a, step=step, name=name, **k: (action(name), step(*a, **k))[1])


def no_links(*_, **__):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.mark.parametrize("links", [True, False])
def test_a_kill_at_any_step_leaves_one_set(links, monkeypatch):
    """A copy of the folder before a step is what a kill at that step would leave."""
    write(OLD)
    copies = []
    with monkeypatch.context() as patch:
        if not links:
            patch.setattr(os, "link", no_links)
        before_each_step(
            patch, lambda _: copies.append(Path(shutil.copytree("work", f"{len(copies)}/work", True)).parent)
        )
        write(NEW)
    assert held() == NEW
    assert tidy()
    states = [held(copy) for copy in copies]
    assert (states[0], states[-1]) == (OLD, NEW)
    for state in states:
        assert state in (OLD, NEW) or not links
        assert len({content[:3] for content in state.values() if content}) <= 1
    for copy in [copy.resolve() for copy in copies]:
        monkeypatch.chdir(copy)
        write(OLD)
        assert held() == OLD
        assert not any(Path(name).is_symlink() for name in OLD)


@pytest.mark.parametrize("links", [True, False])
@pytest.mark.parametrize("trouble", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_at_any_step_is_undone(links, trouble, monkeypatch):
    write(OLD)
    for failing in itertools.count():
        steps = itertools.count()

        def fail(name, failing=failing, steps=steps):
            if name in ("replace", "fsync") and next(steps) == failing:
                raise trouble

        with monkeypatch.context() as patch:
            if not links:
                patch.setattr(os, "link", no_links)
            before_each_step(patch, fail)
            try:
                write(NEW)
                break
            except (InputError, KeyboardInterrupt):
                assert held() == OLD
        assert tidy()
    assert failing > 6
    assert held() == NEW


def test_a_link_is_written_through_and_permissions_are_kept():
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    write_all([(Path("link"), b"a"), (Path("other"), b"b"), (Path("./other"), b"b")])
    assert (Path("real").read_bytes(), Path("real").stat().st_mode & 0o777) == (b"a", 0o600)
    assert Path("link").is_symlink()
    with pytest.raises(InputError, match="another output"):
        write_all([(Path("link"), b"c"), (Path("real"), b"d")])


def test_only_ordinary_files_are_replaced_and_a_failure_leaves_no_new_folder():
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="a folder or a device"):
        write_all([(Path("a/b/first"), b"1"), (Path("pipe"), b"2")], Path("a/b"))
    assert [path.name for path in Path().iterdir()] == ["pipe"]

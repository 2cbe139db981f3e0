"""Every command, transcript and snippet of the manual runs, and so does every docstring's example."""

import doctest
import glob
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from trueerror.cli.main import run

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*/*.md")),
    *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/index.md"}),
]
SOURCES = sorted(
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in ROOT.glob("src/**/*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)
LENIENCE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# These set the project up, or measure it for minutes. `.ci/run` and the Makefile run them.
SETS_UP_OR_MEASURES = re.compile(r"pip install |make \w+|python -m benchmarks\.")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    # A line for the shell finds the command that is installed beside this Python.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def blocks(page):
    return re.findall(r"(?ms)^```([\w{}-]*)\n(.*?)^```", page.read_text(encoding="utf-8"))


def exit_code(line):
    if not line.startswith("trueerror "):
        return subprocess.run(["bash", "-c", line], check=False).returncode
    words = shlex.split(line, comments=True)[1:]
    matches = [sorted(glob.glob(word)) if f" {word}" in line else [] for word in words]  # noqa: PTH207
    return run([name for word, names in zip(words, matches, strict=True) for name in names or [word]])


def run_line(line):
    stated = re.search(r"# exit (\d+)", line)
    assert exit_code(line) == (int(stated[1]) if stated else 0), line


def run_commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        if line.strip() and not SETS_UP_OR_MEASURES.match(line):
            run_line(line)


def check_transcript(block, capfd):
    command, _, shown = block.replace("\\\n", " ").partition("\n")
    capfd.readouterr()
    run_line(command.removeprefix("$ "))
    printed = capfd.readouterr()
    assert doctest.OutputChecker().check_output(shown, printed.out or printed.err, doctest.ELLIPSIS), (
        f"{command}\n{printed.out or printed.err}"
    )


def run_python(block, names, page):
    """A block with prompts shows what it prints, and is held to it."""
    if not block.startswith(">>> "):
        exec(compile(block, page.name, "exec"), names)
        return
    session = doctest.DocTestParser().get_doctest(block, {}, page.name, str(page), 0)
    session.globs = names
    assert not doctest.DocTestRunner(optionflags=LENIENCE).run(session, clear_globs=False).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_runs(page, folder, capfd):
    names = {"__name__": "__main__"}
    for language, block in blocks(page):
        if language == "python":
            run_python(block, names, page)
        elif language == "sh":
            run_commands(block)
        elif language == "console":
            check_transcript(block, capfd)
        else:
            assert language in ("text", "json", "{eval-rst}"), block
            assert not re.search(r"(?m)^(\$ |trueerror |import |te\.)", block), f"This is not run:\n{block}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\((docs/[\w/-]+\.md)", PAGES[0].read_text(encoding="utf-8")))
    assert listed == {page.relative_to(ROOT).as_posix() for page in PAGES[1:]}


@pytest.mark.parametrize("module", SOURCES)
def test_the_docstrings_examples(module, folder):
    found = doctest.testmod(import_module(module), optionflags=LENIENCE)
    assert found.attempted > 0
    assert found.failed == 0


def test_the_benchmarks_that_it_names_can_be_imported():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    names = set(re.findall(r"python -m (benchmarks\.[\w.]*\w)", text))
    assert names
    packages = {"benchmarks.speed", "benchmarks.coverage"}
    assert all(import_module(name + ".__main__" * (name in packages)).__doc__ for name in names)

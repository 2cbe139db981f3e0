"""The README's transcript, the docstrings' examples, and the snippets of the core pages."""

import doctest
import re
import shlex
import sys
from pathlib import Path

import pytest

import trueerror as te
from trueerror.cli.main import run

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"))


def test_the_readmes_transcript_is_what_the_command_prints(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    command, _, printed = blocks("README.md", "console")[0].partition("\n")
    assert run(shlex.split(command)[2:]) == 0
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize("page", ["README.md", "docs/scoring.md", "docs/comparing.md"])
def test_the_snippets_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert names["te"] is te
    commands = [
        shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()
    ]
    assert {run(words[1:]) for words in commands if words[0] == "trueerror"} <= {0}


@pytest.mark.parametrize("name", ["evaluate", "compare", "interval", "plan", "choose_threshold", "rank"])
def test_the_docstrings_examples(name):
    found = doctest.testmod(sys.modules[getattr(te, name).__module__])
    assert found.attempted > 0
    assert found.failed == 0

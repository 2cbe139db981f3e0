"""Build METEOR's table of English synonyms from WordNet 3.0, as Debian's wordnet-base installs it.

apt-get install wordnet-base
python scripts/build_wordnet.py [/usr/share/wordnet]
"""

from __future__ import annotations

import json
import lzma
import re
import sys
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent.parent / "src" / "trueerror" / "tasks" / "text" / "metrics"
PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def notice(wordnet: Path) -> str:
    """The licence, which each data file carries as numbered lines at its top."""
    numbered = (re.match(r"  \d+ (.*)", line) for line in lines(wordnet / "data.noun"))
    return "".join(match[1].rstrip() + "\n" for match in numbered if match)


def lemmas(line: str) -> list[str]:
    """A synset's words, without the markers, such as (a), that say where an adjective may stand."""
    fields = line.split()
    count = int(fields[3], 16)
    return [re.sub(r"\(.*\)$", "", word) for word in fields[4 : 4 + 2 * count : 2]]


def part_of_speech(wordnet: Path, name: str) -> dict[str, Any]:
    irregular = {word: bases for word, *bases in map(str.split, lines(wordnet / f"{name}.exc"))}
    # A phrase is kept only where a single word leads to it, as "comics" does to "comic_strip".
    reachable = {base for word, bases in irregular.items() if "_" not in word for base in bases}
    synsets = {
        " ".join(sorted(word for word in lemmas(line) if "_" not in word or word.lower() in reachable))
        for line in lines(wordnet / f"data.{name}")
        if not line.startswith(" ")
    }
    return {"synsets": sorted(synsets - {""}), "irregular": irregular}


def table(wordnet: Path) -> dict[str, Any]:
    return {"notice": notice(wordnet)} | {name: part_of_speech(wordnet, name) for name in PARTS_OF_SPEECH}


def main() -> None:
    built = table(Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/wordnet"))
    packed = lzma.compress(json.dumps(built, separators=(",", ":")).encode())
    (PACKAGE / "wordnet.json.xz").write_bytes(packed)
    (PACKAGE / "WORDNET-LICENSE").write_text(built["notice"], encoding="utf-8")
    print(f"Wrote {len(packed):,} bytes to {PACKAGE / 'wordnet.json.xz'}")


if __name__ == "__main__":
    main()

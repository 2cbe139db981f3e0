"""Damage ledgers and contests at many positions, and count what a user would then see.

Run it with ``python -m benchmarks.damage [STEP]``, where STEP is the number of bytes between positions.
"""

from __future__ import annotations

import io
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from trueerror.cli.main import run

STORED = Path(__file__).resolve().parents[1] / "tests" / "tracking" / "formats"

DAMAGE: dict[str, Callable[[bytes, int], bytes]] = {
    "zero 16 bytes": lambda data, at: (data[:at] + bytes(16) + data[at + 16 :])[: len(data)],
    "flip a byte": lambda data, at: data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :],
    "flip a bit": lambda data, at: data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :],
    "truncate": lambda data, at: data[:at],
}


def seen(data: bytes, kind: str) -> list[tuple[int, str]]:
    """The exit code and the output of each command that reads or changes such a file, up to a refusal."""
    Path("damaged.db").write_bytes(data)
    lines = ["ledger"] if kind == "ledger" else ["contest board", "contest close"]
    found = []
    for line in lines:
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()):
            found.append((run([*line.split(), "damaged.db", "--json"]), out.getvalue()))
        if found[-1][0]:
            break
    return found


def outcomes(data: bytes, kind: str, damage: str, positions: Iterable[int]) -> Counter[str]:
    """A refusal counts only if all that was shown before it was right. Positions in empty space are passed over."""
    sound, counts = seen(data, kind), Counter[str]()
    for at in positions:
        if not re.search(rb"[^\0]", data[at : at + 16]) and damage != "truncate":
            continue
        found = seen(DAMAGE[damage](data, at), kind)
        if found[-1][0] == 2 and found[:-1] == sound[: len(found) - 1]:
            counts["refused"] += 1
        else:
            counts["crashed" if found[-1][0] not in (0, 2) else "same" if found == sound else "changed"] += 1
    return counts


def main(step: int = 7) -> None:
    print("| File | Damage | Refused | Same | Changed | Crashed |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for file in sorted(STORED.glob("*.db")):
            data = file.read_bytes()
            for damage in DAMAGE:
                positions = range(1, len(data), step * (9 if damage == "truncate" else 1))
                counts = outcomes(data, file.name.partition("-")[0], damage, positions)
                cells = (counts[name] for name in ("refused", "same", "changed", "crashed"))
                print("|", " | ".join(map(str, (file.stem, damage, *cells))), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

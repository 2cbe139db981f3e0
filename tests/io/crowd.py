"""Run as a script: processes that write to a ledger or a contest, and print each thing that was accepted.

    python crowd.py ledger|contest PATH WRITERS TRIES [full|killed]

With a last word the file may not grow, so that a write fails as on a full disk, or ends the process halfway.
"""

import os
import resource
import signal
import sys
from pathlib import Path

import numpy as np

import trueerror as te
from trueerror.contest import rounds
from trueerror.data.arguments import as_table

ROWS = 200
TRUTH = np.arange(ROWS) % 2


def write(kind, path, name, seed):
    """Four teams share the writers, so that they race for each team's limit."""
    pred = np.random.default_rng(seed).integers(2, size=ROWS)
    if kind == "ledger":
        te.evaluate("y", name, data={"y": TRUTH, name: pred}, metrics="accuracy", ledger=path)
    else:
        rounds.submit(path, f"team{seed[0] % 4}", as_table({"id": np.arange(ROWS), "p": pred}))


def work(kind, path, writer, tries, trouble):
    if trouble:
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if trouble == "killed" else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (Path(path).stat().st_size,) * 2)
    for attempt in range(tries):
        name = f"w{writer}-{attempt}"
        try:
            write(kind, path, name, [writer, attempt, 1])
            os.write(1, f"accepted {name}\n".encode())
        except te.InputError as error:
            os.write(1, f"refused {error}\n".encode())
            if trouble:
                return


if __name__ == "__main__":
    kind, path, writers, tries, *trouble = sys.argv[1:]
    # Forked, so that the imports are paid for once and all the writers start together.
    for writer in range(int(writers)):
        if not os.fork():
            work(kind, path, writer, int(tries), "".join(trouble))
            os._exit(0)
    print("exits", *(os.waitstatus_to_exitcode(os.wait()[1]) for _ in range(int(writers))))

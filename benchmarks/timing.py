"""The timing and the tables that the benchmarks share."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU seconds, over all threads, of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def header(*names: str) -> None:
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def line(*cells: Any) -> None:
    shown = (
        ("–" if math.isnan(cell) else f"{cell:.1f}") if isinstance(cell, float) else str(cell)
        for cell in cells
    )
    print(f"| {' | '.join(shown)} |", flush=True)


def seconds(value: float) -> str:
    return (
        f"{value * 1000:.3g} ms"
        if value < 0.9995
        else f"{value:,.0f} s"
        if value >= 100
        else f"{value:.3g} s"
    )


def exit_code(missed: Sequence[str]) -> int:
    """Prints the targets that were missed, and is 1 if there are any."""
    print(f"\nTargets missed: {'; '.join(missed) or 'none'}.")
    return int(bool(missed))

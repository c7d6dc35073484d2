"""What every part shares: checking a result, timing rivals in turn, and Markdown tables."""

from __future__ import annotations

import multiprocessing
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

DOCS = Path(__file__).resolve().parent.parent / "docs"
ABSENT = "–"  # in place of a figure for a peer that is not installed

Job = Callable[[], object]
T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    quick: bool = False  # tiny sizes and one round: results are checked, and times mean nothing
    write: bool = False

    def rounds(self, usual: int) -> int:
        return 1 if self.quick else usual


@dataclass(frozen=True)
class Times:
    """The seconds that each rival took in each round."""

    rounds: Mapping[str, Sequence[float]]

    def __contains__(self, name: str) -> bool:
        return name in self.rounds

    def seconds(self, name: str) -> float:
        return statistics.median(self.rounds[name])

    def gflops(self, name: str, operations: int) -> float:
        return operations / self.seconds(name) / 1e9

    def speedup(self, name: str, over: str) -> float:
        """Ratios are taken within a round, so a drift in the machine's speed cancels."""
        pairs = zip(self.rounds[name], self.rounds[over], strict=True)
        return statistics.median(theirs / ours for ours, theirs in pairs)


def use_threads(count: int) -> None:
    """OpenBLAS and OpenMP read these variables once, so call this before either is loaded."""
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":  # they can force a slower kernel on our rival
        os.environ.pop(name, None)
    os.environ.update(OMP_NUM_THREADS=str(count), OPENBLAS_NUM_THREADS=str(count))
    os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_THREAD_TIMEOUT="4")  # no spinning in a rival's turn


def seconds(job: Job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def race(jobs: Mapping[str, Job], rounds: int) -> Times:
    """Run the jobs in turn, in reverse order every other round, so that none always follows the same rival."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for number in range(rounds):
        for name in reversed(list(jobs)) if number % 2 else jobs:
            times[name].append(seconds(jobs[name]))
    return Times(times)


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise SystemExit(f"error: {complaint}")


def pipe(text: str, *commands: Sequence[str | Path]) -> str:
    """Pass text through each of the commands."""
    for command in commands:
        text = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout
    return text


def table(rows: Iterable[Mapping[str, object]]) -> str:
    """The rows' keys are the headings. The first column is set left, and the others right."""
    rows = list(rows)
    columns = []
    for heading in dict.fromkeys(key for row in rows for key in row):
        cells = [heading, *(str(row.get(heading, ABSENT)) for row in rows)]
        width = max(map(len, cells))
        align = str.rjust if columns else str.ljust
        cells.insert(1, align(":", width, "-"))
        columns.append([align(cell, width) for cell in cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))

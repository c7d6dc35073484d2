"""The times that -mlir-timing reports."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from pyopt.dialects.builtin import Module


class Stopwatch:
    """Adds up wall time by the name of the stage."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def timing(self, stage: object, _: Module | None = None) -> Iterator[None]:
        """It takes a module, and ignores it, so that it can serve as an observer too."""
        start = perf_counter()
        try:
            yield
        finally:
            self.seconds[str(stage)] = self.seconds.get(str(stage), 0) + perf_counter() - start

    def report(self) -> str:
        total = sum(self.seconds.values())
        rule = f"==={'-' * 73}==="
        head = [rule, f"{'... Execution time report ...':^79}".rstrip(), rule]
        head += [f"  Total Execution Time: {total:.4f} seconds", "", "  ----Wall Time----  ----Name----"]
        rows = [*self.seconds.items(), ("Total", total)]
        return "\n".join(head + [f"  {time:8.4f} ({time / (total or 1):6.1%})  {stage}" for stage, time in rows])

"""What a user can watch while passes run: the IR around each, and the time that each takes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from pyopt.dialects.builtin import Module
from pyopt.passes import Observer, Step
from pyopt.syntax import PrintOptions, print_ir

Choice = Callable[[Step], bool]


def dumping(options: PrintOptions, before: Choice, after: Choice, only_changes: bool) -> Observer:
    """Prints the IR to stderr around the chosen steps."""

    def dump(when: str, step: Step, text: str) -> None:
        print(f"// -----// IR Dump {when} {step} //----- //\n{text}", file=sys.stderr)

    @contextmanager
    def observe(step: Step, module: Module) -> Iterator[None]:
        earlier = print_ir(module, options) if before(step) or (only_changes and after(step)) else ""
        if before(step):
            dump("Before", step, earlier)
        yield
        if after(step) and ((later := print_ir(module, options)) != earlier or not only_changes):
            dump("After", step, later)

    return observe


class Stopwatch:
    """Adds up wall time by the name of the stage."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def timing(self, stage: object, _: Module | None = None) -> Iterator[None]:
        """Also an observer."""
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

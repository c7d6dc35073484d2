"""Copies of a module from before and after a pass, and their difference: for --print-ir-diff and Python's `watch`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import unified_diff
from itertools import count
from time import perf_counter
from typing import NamedTuple

from pyopt.dialects.builtin import Module
from pyopt.ir import Operation, Value
from pyopt.passes.runner import Step
from pyopt.syntax import PrintOptions, print_ir

ToText = Callable[..., str]  # the text of a module, given any changes to the PrintOptions as keywords


def _plain_text(module: Module, **options: bool) -> str:
    return print_ir(module, PrintOptions(**options))


class PassReport(NamedTuple):
    """What one pass did. The modules are copies, which later passes leave alone."""

    flag: str
    before: Module
    after: Module
    seconds: float

    def diff(self) -> str:
        """What --print-ir-diff prints for it. It is empty if the pass changed nothing."""
        return "\n".join(diff_lines(self, _plain_text))


def diff_lines(report: PassReport, to_text: ToText) -> Iterator[str]:
    """Aliases are spelled out, since a pass may renumber them."""
    before, after = (to_text(module, keep_names=True, local_scope=True) for module in (report.before, report.after))
    return unified_diff(before.splitlines(), after.splitlines(), "before", "after", lineterm="")


class Reporter:
    """Reports each step. In the copies, a value keeps its name for as long as it lives, so that only changes show."""

    def __init__(self, watch: Callable[[PassReport], object]) -> None:
        self.watch = watch
        self.names: dict[Value, str] = {}

    @contextmanager
    def observe(self, step: Step, module: Module) -> Iterator[None]:
        before, start = self._copy(module), perf_counter()
        yield
        seconds = perf_counter() - start
        self.watch(PassReport(str(step), before, self._copy(module), seconds))

    def _copy(self, module: Module) -> Module:
        """The printer takes names from hints, so each value of the copy gets its steady name as its hint."""
        scopes: dict[Operation | None, list[Value]] = defaultdict(list)
        for op in module.walk():
            scope = next((outer for outer in (op, *op.ancestors()) if outer.is_isolated), None)
            scopes[scope] += op.results
            scopes[scope] += [value for region in op.regions for block in region.blocks for value in block.arguments]
        self.names = {value: name for values in scopes.values() for value, name in self._steady_names(values).items()}
        twins: dict[Value, Value] = {}
        copy = module.clone(twins)
        for value, name in self.names.items():
            twins[value].hint = name
        return copy

    def _steady_names(self, values: list[Value]) -> dict[Value, str]:
        """A new value takes the author's name for it if that is free, as when it replaces another, or else a number."""
        names: dict[Value, str] = {}
        taken: set[str] = set()
        hints = {value: value.hint for value in values}
        for preferred in self.names, hints:  # the values that had a name before this pass choose first
            for value in values:
                if value not in names and (name := preferred.get(value)) and name not in taken:
                    names[value] = name
                    taken.add(name)
        numbers = (name for name in map(str, count()) if name not in taken)
        return {value: names.get(value) or next(numbers) for value in values}

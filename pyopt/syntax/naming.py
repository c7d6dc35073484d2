"""Gives values and blocks the names that mlir-opt gives them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.ir import Block, Operation, Region, Value


class Namer:
    """A region's own values are named before those of the regions within it, and sibling regions reuse names.

    The generic form has only numbers, and never reuses one.
    """

    def __init__(self, names: dict[Any, str], *, generic: bool, keep_names: bool) -> None:
        self.names = names
        self.result_lists: dict[Operation, str] = {}  # what stands before the `=`, where there are several results
        self.generic, self.keep_names = generic, keep_names
        self.is_usual = not (generic or keep_names)
        self.taken: set[str] = set()
        self.fresh: list[str] = []  # those of them that the current region took
        self.next_value = self.next_argument = self.next_suffix = 0

    def name_all(self, root: Operation) -> None:
        if self.keep_names:
            self.taken.update(value.hint for value in root.captured_values())
        self.name_results(root)
        self.name_regions(root.regions)

    def name_regions(self, regions: Sequence[Region]) -> None:
        counters = self.next_value, self.next_argument, self.next_suffix
        for region in reversed(regions):
            if not self.generic:
                if region.is_deferred:
                    continue
                self.next_value, self.next_argument, self.next_suffix = counters
            fresh = self.fresh = []
            nested: list[Region] = []
            for number, block in enumerate(region.blocks):
                self.names[block] = f"^bb{number}"
                if block.arguments:
                    self.name_arguments(block, None if number else region.parent)
                op = block.first
                while op:
                    results = op.results
                    if len(results) == 1 and self.is_usual and isinstance(wish := op.result_names(), str):
                        self.names[results[0]] = self.claim(wish) if wish else self.number()
                    elif results:
                        self.name_results(op)
                    nested += op.regions
                    op = op.next
            if nested:
                self.name_regions(nested)
            self.taken.difference_update(fresh)

    def name_arguments(self, block: Block, holder: Operation | None) -> None:
        """`holder` is the op around it, if it is an entry block."""
        wishes = iter(holder.argument_names() if holder and not self.generic else ())
        for argument in block.arguments:
            wish = next(wishes, "")
            if self.keep_names:
                wish = argument.hint or wish
            if holder and not wish:
                wish = f"arg{self.next_argument}"
                self.next_argument += 1
            self.names[argument] = self.claim(wish)

    def name_results(self, op: Operation) -> None:
        results = op.results
        wishes = op.result_names() if results and not self.generic else ""
        if isinstance(wishes, str):
            wishes = [wishes, *[None] * len(results)]
        if self.keep_names and any(result.hint for result in results):
            wishes = [result.hint or None for result in results]
        groups: list[tuple[str, list[Value]]] = []
        for result, wish in zip(results, wishes, strict=False):
            if wish is not None or not groups:
                groups.append((wish or "", []))
            groups[-1][1].append(result)
        heads = []
        for wish, group in groups:
            name = self.claim(wish)
            heads.append(name if len(group) == 1 else f"{name}:{len(group)}")
            self.names.update((value, name if len(group) == 1 else f"{name}#{n}") for n, value in enumerate(group))
        self.result_lists[op] = ", ".join(heads)

    def number(self) -> str:
        self.next_value += 1
        return f"%{self.next_value - 1}"

    def claim(self, wish: str) -> str:
        """That name, made unique if need be, or the next number."""
        if not (wish or self.keep_names):
            return self.number()
        name = wish
        while not name or name in self.taken:
            if wish and not wish[0].isdigit():
                name, self.next_suffix = f"{wish}_{self.next_suffix}", self.next_suffix + 1
            else:
                name, self.next_value = str(self.next_value), self.next_value + 1
        self.taken.add(name)
        self.fresh.append(name)
        return f"%{name}"

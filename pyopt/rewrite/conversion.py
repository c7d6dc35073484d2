"""Rewriting that changes types.

Where converted and unconverted ops meet, an `unrealized_conversion_cast` bridges them. A cast and its inverse cancel,
so partial conversions compose in any order.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from pyopt.ir import OPS, Block, Builder, Operation, Type, Value, types_of
from pyopt.rewrite.driver import apply_rules
from pyopt.rewrite.rules import Rules

CAST = "builtin.unrealized_conversion_cast"


class Converter(Builder):
    """The builder that conversion rules get. The op keeps its old operands, and `lowered` gives their new forms."""

    def __init__(self, place: Operation | Block, lowered_type: Callable[[Type], Type]) -> None:
        super().__init__(place)
        self.lowered_type = lowered_type

    def lowered(self, value: Value) -> Value:
        return self.bridge(value, self.lowered_type(value.type))

    def all_lowered(self, values: Iterable[Value]) -> list[Value]:
        return [self.lowered(value) for value in values]

    def lowered_types(self, values: Iterable[Value]) -> list[Type]:
        return [self.lowered_type(value.type) for value in values]

    def bridge(self, value: Value, type: Type) -> Value:
        """The value as another type: what it was cast from, or else a new cast."""
        if value.type is type:
            return value
        return (_originals([value], (type,)) or self.insert(OPS[CAST]([value], outputs=[type])).results)[0]

    def lower_arguments(self, block: Block) -> None:
        """Give a block's arguments their new types. Their users go on seeing the old ones."""
        for argument in block.arguments:
            old, users = argument.type, list(argument.users)
            argument.type = self.lowered_type(old)
            if argument.type is not old and users:
                argument.replace_uses(self.at_start(block).bridge(argument, old), users)

    def replace(self, op: Operation, values: Sequence[Value]) -> None:
        b = self.at(op)
        op.replace_with([b.bridge(new, old.type) for old, new in zip(op.results, values, strict=True)])


def convert(root: Operation, rules: Rules, lowered_type: Callable[[Type], Type]) -> None:
    """Apply rules that take a Converter. Their results may have the new types."""
    apply_rules(root, rules, lambda op: Converter(op, lowered_type))
    reconcile_casts(root)


def retype(root: Operation, lowered_type: Callable[[Type], Type]) -> None:
    """Change the type of every value in place, and those in signatures.

    This finishes a conversion in which only functions, calls, loops and branches are left, which take any type.
    """
    for op in root.walk():
        arguments = [argument for region in op.regions for block in region.blocks for argument in block.arguments]
        for value in op.results + arguments:
            value.type = lowered_type(value.type)
        op.properties |= {name: lowered_type(old) for name, old in op.properties.items() if isinstance(old, Type)}
    reconcile_casts(root)


def reconcile_casts(root: Operation) -> None:
    """Remove chains of unrealized_conversion_cast that end at the type where they began, and unused casts."""
    casts = root.walk(OPS[CAST])
    for cast in casts:
        if originals := _originals(cast.operands, types_of(cast.results)):
            cast.replace_with(originals)
    while casts:
        cast = casts.pop()
        if cast.parent is not None and not any(result.users for result in cast.results):
            casts += [v.owner for v in cast.operands if isinstance(v.owner, Operation) and v.owner.name == CAST]
            cast.erase()


def _originals(values: list[Value], types: tuple[Type, ...]) -> list[Value] | None:
    """Follow casts backwards from `values` until they have these types."""
    seen = set()  # casts in a graph region can form a cycle
    while types_of(values) != types:
        source = values[0].owner if values else None
        if not isinstance(source, Operation) or source.name != CAST or source.results != values or source in seen:
            return None
        seen.add(source)
        values = source.operands
    return values

"""Which values may be the operands of which affine maps.

A *symbol* is fixed for a whole nest of loops. A *dimension* may also be affine in the variables of affine loops.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from weakref import WeakKeyDictionary

from pyopt.dialects import arith, memref
from pyopt.dialects.common import tensor_memref
from pyopt.ir import (
    AffineMap,
    Block,
    Index,
    IntegerSet,
    MemRefType,
    Operation,
    Symbols,
    Value,
    as_int,
    index,
    join_indices,
)

Binding = tuple[AffineMap | IntegerSet, list[Value]]  # with its dimensions followed by its symbols

# By name, because these ops are built on this module.
AFFINE_OF_OPERANDS = ("affine.apply", "affine.delinearize_index", "affine.linearize_index")
CHECKED_DIVISIONS = (arith.DivSI, arith.DivUI, arith.CeilDivSI, arith.CeilDivUI)  # for MLIR, only these can trap


class Role(IntEnum):
    """The most that a value may be: each symbol is a valid dimension too."""

    NEITHER, DIMENSION, SYMBOL = range(3)


class Roles(dict[Value, Role]):
    """The role of each value, worked out when first asked for. It holds until the IR changes.

    With `trusts_regions`, the result of a pure loop over symbols is a symbol, as MLIR has it. But the ops that such a
    loop simplifies to may not give one, so use that only to ask what is valid now, and not to build new ops.
    """

    def __init__(self, trusts_regions: bool = False) -> None:
        self.trusts_regions = trusts_regions

    def __missing__(self, value: Value) -> Role:
        """Decide a value's inputs before the value, without recursion, since chains of indices can be long."""
        pending, entered = [value], set()
        while pending:
            inputs, decide = _derivation(pending[-1], self.trusts_regions)
            if pending[-1] not in entered:
                entered.add(pending[-1])
                pending += [input for input in inputs if input not in self and input not in entered]
            else:
                self[pending.pop()] = decide(min((self.get(i, Role.NEITHER) for i in inputs), default=Role.SYMBOL))
        return self[value]

    def first_misuse(self, bindings: Iterable[Binding]) -> str | None:
        """What is wrong with the first operand that is not what its place asks for."""
        for map, operands in bindings:
            for position, operand in enumerate(operands):
                needed = Role.DIMENSION if position < map.num_dims else Role.SYMBOL
                if self[operand] < needed:
                    return f"operand cannot be used as a {needed.name.lower()}"
        return None


def is_top_level(value: Value) -> bool:
    """Whether it is defined directly in a function."""
    parent = value.block.parent_op
    return parent is None or parent.is_isolated


def _derivation(value: Value, trusts_regions: bool) -> tuple[Sequence[Value], Callable[[Role], Role]]:
    """The values that its role depends on, and how it follows from the least of their roles."""
    owner = value.owner
    if value.type is not index:
        return _fixed(Role.NEITHER)
    if is_top_level(value):
        return _fixed(Role.SYMBOL)
    if isinstance(owner, Block):
        loop = getattr(owner.parent_op, "name", "")
        is_variable = loop == "affine.parallel" or (loop == "affine.for" and value is owner.arguments[0])
        return _fixed(Role.DIMENSION if is_variable else Role.NEITHER)
    if owner.name in AFFINE_OF_OPERANDS:
        return owner.operands, lambda least: least
    if isinstance(owner, tensor_memref.Dim):
        size = 0 if is_top_level(owner.source) else _declared_size(owner.source, as_int(owner.index))
        if size is None:
            return _fixed(Role.NEITHER)
        return [size] if isinstance(size, Value) else [], _symbol_or_nothing
    if owner.regions and not trusts_regions:
        return _fixed(Role.NEITHER)
    if owner.all_effects() or (isinstance(owner, CHECKED_DIVISIONS) and owner.can_trap()):
        return _fixed(Role.NEITHER)
    return owner.operands, _symbol_or_nothing


def _fixed(role: Role) -> tuple[Sequence[Value], Callable[[Role], Role]]:
    return (), lambda _: role


def _symbol_or_nothing(least: Role) -> Role:
    return least if least is Role.SYMBOL else Role.NEITHER


def _declared_size(buffer: Value, dim: int | None) -> Index | None:
    """The size that the op which made a buffer gave to one of its dimensions."""
    producer = buffer.owner
    while isinstance(producer, memref.Cast) and isinstance(producer.source.type, MemRefType):
        producer = producer.source.owner
    if not isinstance(producer, memref.Alloc | memref.View | memref.SubView):
        return None
    shape = producer.result.type.shape
    given = producer.dynamic_sizes if isinstance(producer, memref.Alloc) else producer.sizes
    if dim is None or not 0 <= dim < len(shape) or len(given) < shape.count(None):
        return None
    return join_indices(shape, given)[dim]


class Mapped(Operation):
    """An op that applies affine maps or sets to its operands."""

    def bindings(self) -> list[Binding]:
        raise NotImplementedError

    def rebind(self, bindings: Sequence[Binding]) -> None:
        """The inverse of `bindings`."""
        raise NotImplementedError

    def misuse(self, roles: Roles) -> str | None:
        """What is wrong with the roles of its operands, if anything."""
        return roles.first_misuse(self.bindings())

    def verify(self) -> None:
        super().verify()
        for map, operands in self.bindings():
            if len(operands) != (wanted := map.num_dims + map.num_symbols):
                raise self.error(f"has {len(operands)} operands for {map}, which takes {wanted}")

    def verify_symbols(self, symbols: Symbols) -> None:
        if problem := self.misuse(_ROLES_BY_RUN.setdefault(symbols, Roles(trusts_regions=True))):
            raise self.error(problem)


# The ops in one run of the verifier share what they find out, which keeps long chains of indices linear.
_ROLES_BY_RUN: WeakKeyDictionary[Symbols, Roles] = WeakKeyDictionary()

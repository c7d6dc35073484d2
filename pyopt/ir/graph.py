"""The SSA graph: values that know their users, ops in blocks, blocks in regions, regions in ops."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic

from pyopt.ir.diagnostics import UNKNOWN_LOCATION, Location
from pyopt.ir.interned import Attribute, Type

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    from pyopt.ir.operation import Operation

    T_co = TypeVar("T_co", bound=Type, covariant=True, default=Any)
else:
    from typing import TypeVar

    T_co = TypeVar("T_co", covariant=True)


class Value(Generic[T_co]):
    """An op's result or a block's argument. `Value[MemRefType]` tells mypy what its type is."""

    __slots__ = ("hint", "owner", "type", "users")

    def __init__(self, type: T_co, owner: Operation | Block) -> None:
        self.type = type
        self.owner = owner
        self.users: dict[Operation, None] = {}  # an ordered set, which Operation keeps up to date
        self.hint = ""  # the author's name for it

    @property
    def position(self) -> int:
        """Which result or argument of its owner this is."""
        return (self.owner.arguments if isinstance(self.owner, Block) else self.owner.results).index(self)

    @property
    def block(self) -> Block:
        return self.owner if isinstance(self.owner, Block) else self.owner.block

    @property
    def constant(self) -> Attribute | None:
        """The value as an attribute, if a constant op defines it."""
        return None if isinstance(self.owner, Block) else self.owner.constant_value()

    def uses(self) -> list[tuple[Operation, int]]:
        return [(op, at) for op in self.users for at, operand in enumerate(op.operands) if operand is self]

    def replace_uses(self, new: Value, users: Iterable[Operation] | None = None) -> None:
        """Make all users, or the given ones, use `new` instead."""
        for op in list(self.users if users is None else users):
            op.set_operands([new if operand is self else operand for operand in op.operands])

    def is_defined_in(self, op: Operation) -> bool:
        """Whether it is defined somewhere within the regions of `op`."""
        holder = self.block.parent_op
        return holder is not None and op.contains(holder)

    def __repr__(self) -> str:
        return f"<%{self.hint or '?'} : {self.type}>"


_TYPE = attrgetter("type")


def types_of(values: Iterable[Value]) -> tuple[Any, ...]:
    return tuple(map(_TYPE, values))


class Block:
    """A doubly linked list of ops. Iterating takes a snapshot, so the loop's body may change the block."""

    __slots__ = ("argument_locations", "arguments", "first", "is_numbered", "last", "parent")

    def __init__(self, argument_types: Iterable[Type] = ()) -> None:
        self.arguments: list[Value] = [Value(type, self) for type in argument_types] if argument_types else []
        self.argument_locations: dict[Value, Location] = {}
        self.parent: Region | None = None
        self.first: Operation | None = None
        self.last: Operation | None = None
        self.is_numbered = False  # whether each op's `order` can be trusted

    @property
    def parent_op(self) -> Operation | None:
        return self.parent.parent if self.parent else None

    @property
    def ops(self) -> list[Operation]:
        ops, op = [], self.first
        while op is not None:
            ops.append(op)
            op = op.next
        return ops

    def __iter__(self) -> Iterator[Operation]:
        return iter(self.ops)

    @property
    def terminator(self) -> Operation:
        assert self.last is not None
        return self.last

    def add_argument(self, type: Type) -> Value:
        self.arguments.append(Value(type, self))
        return self.arguments[-1]

    def location_of(self, argument: Value) -> Location:
        return self.argument_locations.get(argument) or (
            self.parent_op.location if self.parent_op else UNKNOWN_LOCATION
        )

    def append(self, op: Operation) -> None:
        """As `insert`, at the end. It is the way that a text's ops come in, so it is kept short."""
        if op.parent is not None:
            op.parent.remove(op)
        last = self.last
        op.parent, op.previous = self, last
        if last is None:
            self.first = op
        else:
            last.next = op
        self.last, self.is_numbered = op, False

    def insert(self, op: Operation, before: Operation | None = None) -> None:
        """Put `op` before another op or at the end, taking it out of the block that it was in."""
        if op is before:
            return
        if op.parent is not None:
            op.parent.remove(op)
        previous = self.last if before is None else before.previous
        op.parent, op.previous, op.next = self, previous, before
        if previous is None:
            self.first = op
        else:
            previous.next = op
        if before is None:
            self.last = op
        else:
            before.previous = op
        if self.is_numbered:
            low = previous.order if previous else before.order - 2 if before else 0.0
            high = before.order if before else low + 2
            op.order = (low + high) / 2
            self.is_numbered = low < op.order < high

    def remove(self, op: Operation) -> None:
        if op.previous is None:
            self.first = op.next
        else:
            op.previous.next = op.next
        if op.next is None:
            self.last = op.previous
        else:
            op.next.previous = op.previous
        op.parent = op.previous = op.next = None

    def number(self) -> None:
        for order, op in enumerate(self.ops):
            op.order = order
        self.is_numbered = True

    def walk(self) -> list[Operation]:
        return [inner for op in self.ops for inner in op.walk()]


class Region:
    __slots__ = ("blocks", "parent")
    is_deferred = False  # see DeferredCopy

    def __init__(self, blocks: Sequence[Block] = ()) -> None:
        self.blocks = list(blocks)
        self.parent: Operation | None = None
        for block in blocks:
            block.parent = self

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    def insert(self, block: Block, after: Block | None = None) -> Block:
        """Add a block that is in no region, after another or at the end."""
        self.blocks.insert(len(self.blocks) if after is None else self.blocks.index(after) + 1, block)
        block.parent = self
        return block

    def take_blocks(self) -> list[Block]:
        """Empty the region, so that its blocks can go elsewhere."""
        blocks, self.blocks = self.blocks, []
        for block in blocks:
            block.parent = None
        return blocks

    def clone(self, mapping: dict[Value, Value] | None = None) -> Region:
        """A deep copy. `mapping` replaces values from outside, and learns each copied value."""
        mapping = {} if mapping is None else mapping
        twins = {block: Block(types_of(block.arguments)) for block in self.blocks}
        for block, twin in twins.items():
            mapping.update(zip(block.arguments, twin.arguments, strict=True))
            for argument in block.arguments:
                mapping[argument].hint = argument.hint
            for op in block:
                twin.insert(op.clone(mapping))
            if twin.last and twin.last.successors:
                twin.last.successors = [twins[successor] for successor in twin.last.successors]
        if len(twins) > 1 or (self.parent and self.parent.has_graph_regions):  # a use may precede its definition
            for op in (op for twin in twins.values() for op in twin.walk()):
                op.set_operands([mapping.get(operand, operand) for operand in op.operands])
        return Region(list(twins.values()))


class DeferredCopy(Region):
    """A copy of a valid region that uses nothing from outside. It is made only when its blocks are first asked for.

    The body of a named linalg op is one. It is not printed, so the verifier and the printer can pass it by.
    """

    def __init__(self, original: Region) -> None:
        self.original, self.parent = original, None

    @property
    def is_deferred(self) -> bool:  # type: ignore[override]
        return "blocks" not in vars(self)

    @cached_property
    def blocks(self) -> list[Block]:  # type: ignore[override]
        blocks = self.original.clone().take_blocks()
        for block in blocks:
            block.parent = self
            for op in block.walk():
                op.location = block.parent_op.location if block.parent_op else UNKNOWN_LOCATION
        return blocks

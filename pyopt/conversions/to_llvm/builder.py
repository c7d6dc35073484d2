"""The builder that every rule of this package gets, and the driver that runs the rules.

A memref or an n-D vector lowers to an aggregate, but most rules want only its parts. So a rule hands on its result as
a *bundle*: one cast from the loose parts, which the next rule looks through. Only the bundles that are still in use at
the end become chains of `llvm.insertvalue`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyopt.conversions.index_builder import IndexBuilder
from pyopt.conversions.to_llvm.types import Position, has_llvm_type, llvm_type, part_positions
from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module, UnrealizedConversionCast
from pyopt.ir import Attribute, Block, Builder, Index, Operation, Region, Symbols, Type, Value, i8, i64
from pyopt.ir.interfaces.loops import Loop
from pyopt.rewrite import Converter, Rules, apply_rules, reconcile_casts


class LoweringOptions(NamedTuple):
    bare_pointers: bool = False  # pass a memref as no more than the address of its data
    aligned_alloc: bool = False  # allocate with aligned_alloc rather than malloc
    generic_allocator: bool = False  # call the user's own allocator rather than the C library's


class Lowering(Converter, IndexBuilder):
    """The builder that the rules get. Each op's builder is a copy made by `at`, so all of one run share its tables."""

    def __init__(self, module: Module, options: LoweringOptions) -> None:
        super().__init__(module.body, llvm_type)
        self.options, self.symbols = options, Symbols()
        self.lowered_regions: dict[Region, bool] = {}  # whether the arguments of its blocks could be lowered
        self._bundles: dict[Value, Operation] = {}  # the cast whose operands are that value's parts
        self._constants: dict[tuple[Block, Attribute], Value] = {}
        self._prologue_ends: dict[Block, Operation] = {}
        self._maybe_unused: list[Value] = []

    def for_op(self, op: Operation) -> Lowering:
        b = self.at(op)
        b.location, b.created = op.location, []
        return b

    # Constants and stack slots, which gather at the top of their function.

    def materialize(self, attribute: Attribute) -> Value:
        type = getattr(attribute, "type", None)
        if type is None or not llvm.is_compatible(type) or not has_llvm_type(type) or llvm_type(type) is not type:
            return super().materialize(attribute)
        return self.shared_constant(attribute, type)

    def shared_constant(self, attribute: Attribute, type: Type) -> Value:
        key = self._entry_block(), attribute
        if key not in self._constants:
            self._constants[key] = self._in_prologue(key[0], llvm.Constant(value=attribute, res=type))
            self._maybe_unused.append(self._constants[key])
        return self._constants[key]

    def stack_slot(self, type: Type) -> Value:
        """Memory that is set aside once for each call of the function, however often this place is reached."""
        # The body of a concurrent loop may run on several threads at once, and so has slots of its own.
        return self._in_prologue(self._entry_block(per_thread=True), llvm.Alloca(self.i64(1), elem_type=type))

    def _entry_block(self, per_thread: bool = False) -> Block:
        block = self.block
        while (holder := block.parent_op) and not holder.is_isolated:
            if per_thread and isinstance(holder, Loop) and holder.is_concurrent:
                break
            block = holder.block
        assert block.parent is not None
        return block.parent.entry

    def _in_prologue(self, block: Block, op: Operation) -> Value:
        last = self._prologue_ends.get(block)
        (self.after(last) if last else self.at_start(block)).insert(op)
        self._prologue_ends[block] = op
        return op.result

    # Arithmetic on offsets and sizes, whose operands may be lowered or not.

    def i64(self, value: Index) -> Value:
        return self.constant(value, i64) if isinstance(value, int) else self.lowered(value)

    def known(self, value: Index) -> Index:
        return super().known(value if isinstance(value, int) else self.lowered(value))

    def emit_add(self, lhs: Index, rhs: Index) -> Index:
        return self._tentatively(llvm.Add(self.i64(lhs), self.i64(rhs), overflow_flags="nsw"))

    def emit_mul(self, lhs: Index, rhs: Index) -> Index:
        return self._tentatively(llvm.Mul(self.i64(lhs), self.i64(rhs), overflow_flags="nsw"))

    def emit_if_equal(self, lhs: Index, rhs: Index, then: Index, otherwise: Index) -> Index:
        condition = self(llvm.ICmp(self.i64(lhs), self.i64(rhs), predicate="eq"))
        return self._tentatively(llvm.Select(condition, self.i64(then), self.i64(otherwise)))

    def _tentatively(self, op: Operation) -> Value:
        """Insert an op that `finish` erases again if nothing uses it."""
        self._maybe_unused.append(self.insert(op).result)
        return op.result

    def advance(self, pointer: Value, count: Index, element: Type = i8, inbounds: bool = True) -> Value:
        """The address `count` elements further on."""
        count = self.known(count)
        if count == 0:
            return pointer
        is_small = isinstance(count, int) and abs(count) < 1 << 31
        flags = "inbounds" if inbounds else "none"
        return llvm.gep(self, pointer, element, [count if is_small else self.i64(count)], flags)

    # Aggregates, as loose parts.

    def unpacked(self, value: Value) -> list[Value]:
        """The lowered fields of a memref, or rows of a vector. Any other value is its own one part."""
        positions = part_positions(value.type)
        if not positions:
            return [self.lowered(value)]
        if value not in self._bundles:  # taken apart where it is defined, so that all its users can share the parts
            b = self.at_start(value.owner) if isinstance(value.owner, Block) else self.after(value.owner)
            whole = b.lowered(value)
            parts = [llvm.extract_value(b, whole, *position) for position in positions]
            self._bundles[value] = self._bundles[b.packed(parts, value.type)]
        return self._bundles[value].operands

    def packed(self, parts: Sequence[Value], type: Type) -> Value:
        """The value that has these parts. `type` is its type from before lowering."""
        if not part_positions(type):
            return parts[0]
        bundle = self.insert(UnrealizedConversionCast(parts, outputs=[type]))
        self._bundles[bundle.result] = bundle
        return bundle.result

    def finish(self, module: Module) -> None:
        """Turn the bundles into aggregates, and remove what turned out not to be needed."""
        for value, bundle in self._bundles.items():
            if value.owner is bundle:
                self._maybe_unused += bundle.operands
                if value.users:
                    b = self.for_op(bundle)
                    start = b(llvm.Poison(res=llvm_type(value.type)))
                    b.replace(bundle, [insert_members(b, start, bundle.operands, part_positions(value.type))])
        reconcile_casts(module)
        while self._maybe_unused:
            op = self._maybe_unused.pop().owner
            if isinstance(op, Operation) and op.parent and _is_unused(op):
                self._maybe_unused += op.operands
                op.erase()


def _is_unused(op: Operation) -> bool:
    return op.is_pure and not op.regions and not any(result.users for result in op.results)


def insert_members(b: Builder, aggregate: Value, members: Iterable[Value], positions: Iterable[Position]) -> Value:
    for member, position in zip(members, positions, strict=True):
        aggregate = b(llvm.InsertValue(aggregate, member, position=position))
    return aggregate


def lower(module: Module, rules: Rules, options: LoweringOptions | None = None) -> None:
    """Apply rules that take a Lowering. An op with a type that LLVM has nothing for is left as it is."""
    b = Lowering(module, options or LoweringOptions())
    apply_rules(module, rules.where(_has_llvm_types), b.for_op)
    b.finish(module)


def _has_llvm_types(op: Operation) -> bool:
    return all(has_llvm_type(value.type) for value in op.operands + op.results)

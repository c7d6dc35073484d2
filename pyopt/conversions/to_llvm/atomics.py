"""Atomic updates: one instruction where LLVM has it, and otherwise a loop of compare-and-exchange."""

from __future__ import annotations

from pyopt.conversions.narrow_floats import is_narrow
from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.descriptors import Descriptor
from pyopt.conversions.to_llvm.types import llvm_type
from pyopt.dialects import llvm, memref
from pyopt.dialects.memref.atomics import combiner
from pyopt.ir import Block, IntegerType, Type, Value
from pyopt.rewrite import Outcome, Rules

RULES = Rules()
INSTRUCTIONS = {"assign": "xchg", "addf": "fadd", "addi": "add", "andi": "_and", "ori": "_or", "xori": "_xor"}
INSTRUCTIONS |= {"maxs": "max", "maxu": "umax", "mins": "min", "minu": "umin"}
MACHINE_WIDTHS = (8, 16, 32, 64)


@RULES.on(memref.AtomicRMW)
def lower_update(op: memref.AtomicRMW, b: Lowering) -> Outcome:
    """atomic_rmw  →  llvm.atomicrmw, or else a generic_atomic_rmw"""
    type = op.result.type
    if op.kind in INSTRUCTIONS and type.width in MACHINE_WIDTHS and not is_narrow(type):
        address = Descriptor.of(b, op.memref).element_address(b, op.indices)
        return b(llvm.AtomicRMW(address, op.value, bin_op=INSTRUCTIONS[op.kind], ordering="acq_rel"))
    body, kind = Block([type]), combiner(op.kind)
    body.insert(memref.AtomicYield(b.at(body).insert(kind(*body.arguments, op.value)).result if kind else op.value))
    return b.insert(memref.GenericAtomicRMW(op.memref, op.indices, body=body))


def _reinterpreted(b: Lowering, value: Value, type: Type) -> Value:
    """The same low bits. An element of an odd width lies in the next larger integer."""
    if value.type is type:
        return value
    growth = type.width - value.type.width  # type: ignore[attr-defined]
    return b((llvm.ZExt if growth > 0 else llvm.Trunc if growth else llvm.Bitcast)(value, res=type))


@RULES.on(memref.GenericAtomicRMW)
def lower_generic_update(op: memref.GenericAtomicRMW, b: Lowering) -> Outcome:
    """do { old = *p } while (!compare_exchange(p, old, body(old))), in a helper, since that takes blocks"""
    type, captured = op.result.type, op.captured_values()
    word = next((IntegerType(width) for width in MACHINE_WIDTHS if width >= type.width), None)
    if word is None:
        raise op.error(f"cannot be lowered, since no CPU updates a '{type}' atomically")

    def define(b: Lowering, arguments: list[Value]) -> None:
        address, *given = arguments
        outside = {old: b.bridge(new, old.type) for old, new in zip(captured, given, strict=True)}
        attempt, done = calls.new_block(b, [word]), calls.new_block(b)
        first = b(llvm.Load(address, res=word, alignment=word.width // 8, ordering="monotonic"))
        b.insert(llvm.Br([first], dest=attempt))
        b, seen = b.at(attempt), attempt.arguments[0]
        old = _reinterpreted(b, seen, llvm_type(type))
        (new,) = b.move_body(op.regions[0].clone(outside).entry, [b.bridge(old, type)])
        new = _reinterpreted(b, b.lowered(new), word)
        pair = b(llvm.AtomicCmpXchg(address, seen, new, success_ordering="acq_rel", failure_ordering="monotonic"))
        found, is_done = (llvm.extract_value(b, pair, position) for position in (0, 1))
        b.insert(llvm.CondBr(is_done, [], [found], true_dest=done, false_dest=attempt))
        b.at(done).insert(llvm.Return(old))

    address = Descriptor.of(b, op.memref).element_address(b, op.indices)
    return calls.compute(b, b.symbols.fresh_name(op, "pyopt.update"), [address, *captured], type, define)

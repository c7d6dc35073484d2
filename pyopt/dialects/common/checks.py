"""Checks that the verifiers of several dialects share. Each raises the op's error."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import Block, Operation, Shape, ShapedType, Type, Value, element_of, types_of
from pyopt.ir.operation import OpT


def check_type(op: Operation, what: str, value: Value, wanted: Type) -> None:
    if value.type is not wanted:
        raise op.error(f"expects its {what} to have type '{wanted}', but got '{value.type}'")


def check_types(op: Operation, what: str, values: Sequence[Value], other: str, others: Sequence[Value]) -> None:
    if (given := types_of(values)) != (wanted := types_of(others)):
        raise op.error(f"has {what} of types {list(given)}, but {other} of types {list(wanted)}")


def check_element(op: Operation, what: str, given: Type, wanted: Type) -> None:
    if given is not wanted:
        raise op.error(f"{what} has element type '{given}', but should have '{wanted}'")


def check_same_elements(op: Operation, first: Value, second: Value) -> None:
    if element_of(first.type) is not element_of(second.type):
        raise op.error(f"needs the same element type in '{first.type}' and '{second.type}'")


def check_indices(op: Operation, indices: Sequence[Value], type: ShapedType) -> None:
    if len(indices) != type.rank:
        raise op.error(f"expected {type.rank} indices for '{type}', but got {len(indices)}")


def check_dynamic_count(op: Operation, what: str, static: Shape, dynamic: Sequence[Value]) -> None:
    """There must be an operand for each `?` in a list."""
    if static.count(None) != len(dynamic):
        raise op.error(f"expected {static.count(None)} dynamic {what}, but got {len(dynamic)}")


def terminator_of(op: Operation, block: Block, kind: type[OpT]) -> OpT:
    """The last op of one of the op's blocks, which must be of that kind."""
    if not isinstance(block.last, kind):
        raise op.error(f"expects its region to end with '{kind.name}', found '{block.terminator.name}'")
    return block.last

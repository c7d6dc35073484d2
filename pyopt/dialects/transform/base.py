"""What the steps of a script share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from pyopt.dialects.gpu import DeviceMapping
from pyopt.dialects.transform.handles import OP_HANDLE
from pyopt.ir import (
    Directive,
    Error,
    Extent,
    Operand,
    Operation,
    Property,
    Result,
    Value,
    i1,
    join_indices,
)
from pyopt.ir.codecs import BOOL, I32, I64, I64_ARRAY, Codec, array_of, attribute, converted, dense_array
from pyopt.ir.notations import keyword

FUNCTIONAL = "attrs : functional_type(operands, results)"
INTEGERS = array_of(I64)
MAPPING = array_of(attribute(DeviceMapping, "a device mapping"))
FLAGS: Codec[tuple[bool, ...]] = converted(
    dense_array(i1), "array<i1: ...>", lambda bits: tuple(map(bool, bits)), lambda flags: tuple(map(int, flags))
)


class Step(Operation):
    """An op of a script.

    A step that may erase the ops of a handle consumes that handle. Neither it nor any other handle to those ops,
    or to ops within them, may be used afterwards.
    """

    consumes: ClassVar[tuple[str, ...]] = ()  # the names of the operand fields whose handles it consumes
    allows_repeats: ClassVar[bool] = False  # a handle that it consumes may list an op more than once
    is_matcher: ClassVar[bool] = False  # it may stand in the matcher of a foreach_match or collect_matching

    def consumed(self) -> list[Value]:
        return [value for field in self.operand_fields if field.name in self.consumes for value in field.values(self)]


class Targeted(Step):
    target = Operand(OP_HANDLE)
    format = f"$target {FUNCTIONAL}"


class InPlace(Targeted):
    """A step that changes or checks its target, and gives no handles."""

    format = "$target attrs : type($target)"


class Consuming(Targeted):
    consumes: ClassVar[tuple[str, ...]] = ("target",)


class Replacing(Consuming):
    """A consuming step that gives one handle, to what replaces its target."""

    transformed = Result(OP_HANDLE)


class NamingResults(Consuming):
    """A consuming step whose results the printer names after their fields."""

    def result_names(self) -> list[str | None]:
        groups = [(field.name, len(field.values(self))) for field in self.result_fields]
        return [None if at else name for name, count in groups for at in range(count)]


class PlainReplacing(Replacing):
    """A replacing step without options of its own, whose members share this example.

    %new = {name} %op : (!transform.any_op) -> !transform.any_op
    """


def consumers(handle: Value) -> list[Step]:
    return [user for user in handle.users if isinstance(user, Step) and handle in user.consumed()]


def numbered_keyword(*cases: str, first: int = 0) -> Codec[str]:
    """A keyword, which the generic form writes as a number that counts from `first`."""
    by_number = dict(enumerate(cases, first))
    codec = converted(I32, f"one of the numbers {list(by_number)}", by_number.get, lambda c: cases.index(c) + first)
    return codec.written(keyword(cases))


def bool_option(default: bool = False, key: str = "") -> Property[bool]:
    return Property(BOOL, default=default, key=key, always=True)


def permutation() -> Property[tuple[int, ...]]:
    return Property(I64_ARRAY, default=())


def check_permutation(op: Operation, name: str, order: Sequence[int]) -> None:
    if sorted(order) != list(range(len(order))):
        raise op.error(f"expects {name} to be a permutation, found {list(order)}")


def _read_sizes(items: list[Any]) -> tuple[list[Any], tuple[Extent, ...], tuple[bool, ...]]:
    """A scalable size comes as a list of one."""
    if any(isinstance(item, list) and len(item) != 1 for item in items):
        raise Error("a scalable size is one size in brackets, as in [4]")
    sizes = [item[0] if isinstance(item, list) else item for item in items]
    static = tuple(size if isinstance(size, int) else None for size in sizes)
    return [size for size in sizes if not isinstance(size, int)], static, tuple(isinstance(i, list) for i in items)


def _show_sizes(p: Any, dynamic: list[Value], static: Sequence[Extent], scalable: Sequence[bool]) -> str:
    sizes = enumerate(join_indices(static, dynamic))
    return f"[{', '.join(f'[{p[size]}]' if any(scalable[at : at + 1]) else p[size] for at, size in sizes)}]"


SCALABLE_SIZES = Directive("bracketed{scalable_size}", _read_sizes, _show_sizes)  # [4, %n, [8]]

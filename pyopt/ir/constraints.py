"""Which types an operand or a result may have."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar

from pyopt.ir import types
from pyopt.ir.interned import Type

T = TypeVar("T", bound=Type)
T_co = TypeVar("T_co", bound=Type, covariant=True)


class Constraint(Generic[T_co]):
    """A test on types, and what to call it in a message. `T_co` tells mypy what passes.

    One that leaves no choice spares a format from writing the type, and the op's maker from giving it.
    """

    only: Type | None = None  # the one type that passes
    source: str = ""  # the field whose type decides this one
    derive: Callable[[Any], Type] | None = None  # how, unless the two are the same

    def __init__(self, summary: str, test: Callable[[Any], bool]) -> None:
        self.summary = summary
        self.accepts = cache(test)

    def __or__(self, other: Constraint[Any]) -> Constraint[Any]:
        return Constraint(f"{self.summary} or {other.summary}", lambda t: self.accepts(t) or other.accepts(t))

    def where(self, summary: str, test: Callable[[Any], bool]) -> Constraint[T_co]:
        return Constraint(summary, lambda t: self.accepts(t) and test(t))

    def of(self, element: Constraint[Any]) -> Constraint[T_co]:
        """The constraint that a type is such a container, and that its elements meet another constraint."""
        return self.where(f"{self.summary} whose element is {element.summary}", lambda t: element.accepts(t.element))

    def same_as(self, source: str) -> Constraint[T_co]:
        """The type of another operand or result, which is given by the name of its field."""
        return self.derived(source, None)

    def derived(self, source: str, derive: Callable[[Any], Type] | None) -> Constraint[T_co]:
        """What `derive` makes of the type of another field, once that has passed its own constraint."""
        twin: Constraint[T_co] = object.__new__(Constraint)
        vars(twin).update(vars(self), source=source, derive=derive)
        return twin

    def follow(self, source: Type) -> Type:
        return self.derive(source) if self.derive else source


def instance(kind: type[T], summary: str) -> Constraint[T]:
    return Constraint(summary, lambda t: isinstance(t, kind))


def exactly(type: T) -> Constraint[T]:
    constraint: Constraint[T] = Constraint(str(type), lambda t: t is type)
    constraint.only = type
    return constraint


def same_as(source: str) -> Constraint[Any]:
    return ANY.same_as(source)


def element_type_of(source: str) -> Constraint[Any]:
    return ANY.derived(source, types.element_of)


def like(element: Constraint[Any]) -> Constraint[Any]:
    """Such a scalar, or a vector or tensor of them: what elementwise ops take."""
    containers = (VECTOR | ANY_TENSOR).of(element)
    return Constraint(f"{element.summary}, or a vector or tensor of that", (element | containers).accepts)


ANY: Constraint[Any] = Constraint("any type", lambda _: True)
INDEX = exactly(types.index)
BOOL = exactly(types.i1)
INTEGER = instance(types.IntegerType, "an integer")
SIGNLESS = INTEGER.where("a signless integer", lambda t: not t.sign)
FLOAT = instance(types.FloatType, "a float")
VECTOR = instance(types.VectorType, "a vector")
TENSOR = instance(types.TensorType, "a ranked tensor")
MEMREF = instance(types.MemRefType, "a ranked memref")
SHAPED = instance(types.ShapedType, "a ranked tensor, memref or vector")
FUNCTION = instance(types.FunctionType, "a function type")
ANY_TENSOR: Constraint[Any] = Constraint(
    "a tensor", lambda t: isinstance(t, types.TensorType | types.UnrankedTensorType)
)
ANY_MEMREF: Constraint[Any] = Constraint(
    "a memref", lambda t: isinstance(t, types.MemRefType | types.UnrankedMemRefType)
)

"""The types of handles. A handle stands for a list of payload ops, of payload values, or of attributes (parameters)."""

from __future__ import annotations

from typing import Any

from pyopt.ir import AffineMap, Attribute, CustomType, Error, IntegerAttr, IntegerType, Operation, Type
from pyopt.ir.constraints import Constraint, instance


class Handle(CustomType):
    def admits(self, item: Any) -> bool:
        """Whether a handle of this type may stand for the op, value or attribute."""
        return True


class OpHandle(Handle):
    """Stands for ops."""


class Parameter(Handle):
    """Stands for attributes."""


class AnyOp(OpHandle, name="transform.any_op"):
    """!transform.any_op"""


class NamedOp(OpHandle, name="transform.op"):
    """!transform.op<"scf.for">"""

    op_name: str

    def admits(self, item: Operation) -> bool:
        return item.name == self.op_name


class AnyValue(Handle, name="transform.any_value"):
    """!transform.any_value"""


class AnyParameter(Parameter, name="transform.any_param"):
    """!transform.any_param"""


class IntegerParameter(Parameter, name="transform.param"):
    """!transform.param<i64>"""

    integer: Type

    def check(self) -> None:
        if not isinstance(self.integer, IntegerType) or self.integer.width > 64:
            raise Error("only supports integer types with width <=64")

    def admits(self, item: Attribute) -> bool:
        return isinstance(item, IntegerAttr) and item.type is self.integer


class MapParameter(Parameter, name="transform.affine_map"):
    """!transform.affine_map"""

    def admits(self, item: Attribute) -> bool:
        return isinstance(item, AffineMap)


class TypeParameter(Parameter, name="transform.type"):
    """!transform.type"""

    def admits(self, item: Attribute) -> bool:
        return isinstance(item, Type)


HANDLE = instance(Handle, "a handle or a parameter")
OP_HANDLE = instance(OpHandle, "a handle to ops")
VALUE_HANDLE = instance(AnyValue, "a handle to values")
PARAMETER = instance(Parameter, "a parameter")
SIZE = OP_HANDLE | PARAMETER  # a number that the script knows, or the op that computes one when the payload runs


def ops_named(name: str) -> Constraint[Any]:
    return Constraint(str(NamedOp(name)), lambda type: type is NamedOp(name))


def are_alike(first: Type, second: Type) -> bool:
    """Whether both stand for ops, both for values, or both for attributes."""
    return any(isinstance(first, kind) and isinstance(second, kind) for kind in (OpHandle, AnyValue, Parameter))

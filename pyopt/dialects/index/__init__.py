"""The index dialect: arithmetic on indices alone. An index has 64 bits here, so each op means what an arith op does."""

from __future__ import annotations

from typing import ClassVar

from pyopt.dialects import arith
from pyopt.dialects.arith.comparisons import INTEGER_PREDICATES
from pyopt.ir import (
    Attribute,
    Dialect,
    Folded,
    IntegerAttr,
    Operand,
    Operation,
    Property,
    Result,
    Type,
    codecs,
    i1,
    index,
    notations,
    scalar,
    types_of,
)
from pyopt.ir.constraints import BOOL, INDEX, INTEGER
from pyopt.ir.custom import EnumAttribute


class Predicate(EnumAttribute, name="index"):
    """#index<cmp_predicate eq>"""

    cases = INTEGER_PREDICATES
    format = "< cmp_predicate $value >"


PREDICATE = codecs.value_of(Predicate).written(notations.keyword(INTEGER_PREDICATES))


class Constant(Operation, name="index.constant"):
    """An index that is known at compile time.

    %four = index.constant 4
    """

    is_pure = True
    value = Property(codecs.integer(index))
    result = Result(INDEX)
    format = "attrs $value"

    def constant_value(self) -> Attribute:
        return scalar(self.value, index)

    def result_names(self) -> str:
        return f"idx{self.value}"


class BoolConstant(Operation, name="index.bool.constant"):
    """An i1 that is known at compile time.

    %true = index.bool.constant true
    """

    is_pure = True
    value = Property(codecs.BOOL)
    result = Result(BOOL)
    format = "attrs $value"

    def constant_value(self) -> Attribute:
        return scalar(self.value, i1)

    def result_names(self) -> str:
        return str(self.value).lower()


@Dialect("index").constant
def make_constant(value: Attribute, type: Type) -> Operation | None:
    if not isinstance(value, IntegerAttr) or type not in (index, i1):
        return None
    return Constant(value=value.value) if type is index else BoolConstant(value=bool(value.bits))


class SizeOf(Operation, name="index.sizeof"):
    """The number of bits in an index.

    %bits = index.sizeof
    """

    is_pure = True
    result = Result(INDEX)
    format = "attrs"


class LikeArith(Operation):
    """An op that is folded, interpreted and lowered as an op of the arith dialect is."""

    is_pure = True
    arith_kind: ClassVar[type[Operation]]

    def as_arith(self) -> Operation:
        """A new op on the same operands, which the caller inserts or erases."""
        op = self.arith_kind.assemble(self.operands, types_of(self.results))
        op.properties = dict(self.properties)
        return op

    def fold(self) -> Folded:
        op = self.as_arith()
        folded = None if self.result.type.sign else op.fold()  # no constant has a type such as ui32
        op.erase()
        return folded

    def can_trap(self) -> bool:
        op = self.as_arith()
        can_trap = op.can_trap()
        op.erase()
        return can_trap


class Binary(LikeArith):
    """An op on two indices.

    %r = {name} %i, %j
    """

    lhs = Operand(INDEX)
    rhs = Operand(INDEX)
    result = Result(INDEX)
    format = "operands attrs"


def _binary(name: str, kind: type[arith.IntBinary]) -> None:
    """Define the op that is like an arith op, and describe it with that op's sentence."""
    summary = (kind.__doc__ or "").partition("\n")[0].replace("integers", "indices").replace("integer", "index")
    members = {"__doc__": summary, "__module__": __name__, "arith_kind": kind, "is_commutative": kind.is_commutative}
    type(name.capitalize(), (Binary,), members, name=f"index.{name}")


for _name, _kind in {
    "add": arith.AddI,
    "sub": arith.SubI,
    "mul": arith.MulI,
    "divs": arith.DivSI,
    "divu": arith.DivUI,
    "ceildivs": arith.CeilDivSI,
    "ceildivu": arith.CeilDivUI,
    "floordivs": arith.FloorDivSI,
    "rems": arith.RemSI,
    "remu": arith.RemUI,
    "maxs": arith.MaxSI,
    "maxu": arith.MaxUI,
    "mins": arith.MinSI,
    "minu": arith.MinUI,
    "shl": arith.ShLI,
    "shrs": arith.ShRSI,
    "shru": arith.ShRUI,
    "and": arith.AndI,
    "or": arith.OrI,
    "xor": arith.XOrI,
}.items():
    _binary(_name, _kind)


class Cmp(LikeArith, name="index.cmp"):
    """Compares two indices, with the predicates of arith.cmpi.

    %less = index.cmp slt(%i, %j)
    """

    arith_kind = arith.CmpI
    predicate = Property(PREDICATE, key="pred")
    lhs = Operand(INDEX)
    rhs = Operand(INDEX)
    result = Result(BOOL)
    format = "$predicate ( operands ) attrs"


class Cast(LikeArith):
    """An index as an integer, or an integer as an index.

    %r = {name} %i : index to i32
    """

    source = Operand(INTEGER | INDEX)
    result = Result(INTEGER | INDEX)
    format = "$source attrs : type($source) to type($result)"

    def verify(self) -> None:
        self.require((self.source.type is index) != (self.result.type is index), "must cast to or from index")


class CastS(Cast, name="index.casts"):
    """Casts a signed integer to an index, or an index to one."""

    arith_kind = arith.IndexCast


class CastU(Cast, name="index.castu"):
    """Casts an unsigned integer to an index, or an index to one."""

    arith_kind = arith.IndexCastUI

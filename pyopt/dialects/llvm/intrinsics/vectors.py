"""Intrinsics that work across the lanes of a vector."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.llvm.arithmetic import FastMath
from pyopt.dialects.llvm.intrinsics.base import LIKE_A_CALL, Argument, Pure, define
from pyopt.dialects.llvm.types import FLAT_VECTOR, MASK, StructType
from pyopt.ir import Operand, Operation, Property, Result, Type, VectorType, i32, i64, scalar
from pyopt.ir.codecs import I64
from pyopt.ir.constraints import FLOAT, SIGNLESS, exactly


class Reduction(Pure):
    overloaded = (-1,)
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [self.operands[-1].type.element]


class IntegerReduction(Reduction):
    """LLVM's intrinsic `{short_name}`, which combines the lanes of a vector of integers.

    %r = "{name}"(%a) : (vector<4xi32>) -> i32
    """

    input = Operand(FLAT_VECTOR.of(SIGNLESS))


class FloatReduction(Reduction, FastMath):
    """LLVM's intrinsic `{short_name}`, which combines the lanes of a vector of floats.

    %r = {name}(%a) : (vector<4xf32>) -> f32
    """

    input = Operand(FLAT_VECTOR.of(FLOAT))
    format = LIKE_A_CALL


class OrderedReduction(Reduction, FastMath):
    """LLVM's intrinsic `{short_name}`, which combines the lanes of a vector with a starting value.

    From left to right, unless its flags have `reassoc`.

    %r = "{name}"(%a, %b) : (f32, vector<4xf32>) -> f32
    """

    start_value = Operand(FLOAT)
    input = Operand(FLAT_VECTOR.of(FLOAT))


class PredicatedReduction(Pure):
    """LLVM's intrinsic `{short_name}`, which combines the lanes of a vector that a mask and a count allow.

    %r = "{name}"(%a, %b, %c, %d) : ({element}, vector<4x{element}>, vector<4xi1>, i32) -> {element}
    """

    overloaded = (2,)
    start_value = Operand(SIGNLESS | FLOAT)
    val = Operand(FLAT_VECTOR)
    mask = Operand(MASK)
    evl = Operand(exactly(i32))
    res = Result()

    @classmethod
    def element(cls) -> str:
        """For the example in the docstring."""
        return "f32" if ".reduce.f" in cls.name else "i32"

    def infer_types(self) -> Sequence[Type]:
        return [self.val.type.element]


class VScale(Pure, name="llvm.intr.vscale"):
    """The factor by which this machine multiplies each scalable dimension.

    %r = "llvm.intr.vscale"() : () -> i64
    """

    res = Result(SIGNLESS)


class StepVector(Pure, name="llvm.intr.stepvector"):
    """The numbers 0, 1, 2 and so on, one in each lane.

    %r = llvm.intr.stepvector : vector<[4]xi32>
    """

    res = Result(FLAT_VECTOR.of(SIGNLESS))
    format = "attrs : type($res)"


class GetActiveLaneMask(Pure, name="llvm.intr.get.active.lane.mask"):
    """A mask that is true where base plus the lane's number is below n.

    %mask = llvm.intr.get.active.lane.mask %i, %n : i64, i64 to vector<[4]xi1>
    """

    overloaded = (0, 1)
    base = Operand(SIGNLESS)
    n = Operand(SIGNLESS)
    res = Result(MASK)
    format = "operands attrs : type(operands) to type($res)"


class VectorInsert(Pure, name="llvm.intr.vector.insert"):
    """A copy of a vector with some neighbouring lanes replaced.

    %r = llvm.intr.vector.insert %part, %v[0] : vector<4xf32> into vector<[4]xf32>
    """

    overloaded = (0, 2)
    dstvec = Operand(FLAT_VECTOR)
    srcvec = Operand(FLAT_VECTOR)
    pos = Property(I64)
    res = Result()
    format = "$srcvec , $dstvec [ $pos ] attrs : type($srcvec) into one_type($dstvec, $res)"

    def infer_types(self) -> Sequence[Type]:
        return [self.dstvec.type]

    def call_arguments(self) -> Sequence[Argument]:
        return [*self.operands, scalar(self.pos, i64)]

    def verify(self) -> None:
        super().verify()
        _check_part(self, self.srcvec.type, self.dstvec.type, self.pos)


class VectorExtract(Pure, name="llvm.intr.vector.extract"):
    """Some neighbouring lanes of a vector.

    %r = llvm.intr.vector.extract %v[0] : vector<4xf32> from vector<[4]xf32>
    """

    overloaded = (0, 1)
    srcvec = Operand(FLAT_VECTOR)
    pos = Property(I64)
    res = Result(FLAT_VECTOR)
    format = "$srcvec [ $pos ] attrs : type($res) from type($srcvec)"

    def call_arguments(self) -> Sequence[Argument]:
        return [self.srcvec, scalar(self.pos, i64)]

    def verify(self) -> None:
        _check_part(self, self.res.type, self.srcvec.type, self.pos)


def _check_part(op: Operation, part: VectorType, whole: VectorType, position: int) -> None:
    op.require(part.element is whole.element, "requires both vectors to have the same element type")
    op.require(position >= 0 and position % part.size == 0, "needs a position that is a multiple of the part's length")
    fits = position + part.size <= whole.size if part.scalable == whole.scalable else whole.scalable
    op.require(fits, "has a part that does not fit in the whole vector")


class Interleave2(Pure, name="llvm.intr.vector.interleave2"):
    """The lanes of two vectors in turn.

    %r = "llvm.intr.vector.interleave2"(%a, %b) : (vector<4xf32>, vector<4xf32>) -> vector<8xf32>
    """

    vec1 = Operand(FLAT_VECTOR)
    vec2 = Operand(FLAT_VECTOR)
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [self.vec1.type.replace(shape=(2 * self.vec1.type.size,))]


class Deinterleave2(Pure, name="llvm.intr.vector.deinterleave2"):
    """A struct of the even lanes of a vector, and the odd ones.

    %r = "llvm.intr.vector.deinterleave2"(%a) : (vector<8xf32>) -> !llvm.struct<(vector<4xf32>, vector<4xf32>)>
    """

    overloaded = (1,)
    vec = Operand(FLAT_VECTOR.where("a vector of even length", lambda t: t.size % 2 == 0))
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [StructType((self.vec.type.replace(shape=(self.vec.type.size // 2,)),) * 2)]


define(IntegerReduction, "add mul and or xor smax smin umax umin", prefix="vector.reduce.")
define(FloatReduction, "fmax fmin fmaximum fminimum", prefix="vector.reduce.")
define(OrderedReduction, "fadd fmul", prefix="vector.reduce.")
define(PredicatedReduction, "add mul and or xor smax smin umax umin fadd fmul fmax fmin", prefix="vp.reduce.")

"""The `llvm.intr.*` ops, each of which stands for a call of one of LLVM's intrinsics.

`intrinsic("sqrt")` gives the class of `llvm.intr.sqrt`. Most are a word in the table at the end of this file.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from pyopt.dialects.llvm.arithmetic import Binary, Cast, FastMath, FPTrunc, SameType, Unary
from pyopt.dialects.llvm.attributes import EXCEPTION_BEHAVIORS, ROUNDING_MODES, alignment_in
from pyopt.dialects.llvm.control import Bundled
from pyopt.dialects.llvm.types import FLAT_VECTOR, FLOATS, INTEGERS, MASK, POINTER, VALUE, StructType, lanes, ptr
from pyopt.ir import (
    OPS,
    Effect,
    Flag,
    Operand,
    Operands,
    Operation,
    OptionalOperand,
    Property,
    Result,
    ScalarAttr,
    Type,
    Value,
    VectorType,
    as_int,
    i1,
    i8,
    i32,
    i64,
    scalar,
    types_of,
    with_element,
)
from pyopt.ir.codecs import BOOL, I32, I64, numbered_enum
from pyopt.ir.constraints import FLOAT, SIGNLESS, exactly

Argument = Value | ScalarAttr | Type | str  # a type stands for poison of that type, and a string for metadata


class Intrinsic(Operation):
    """The ops of other dialects that map to one intrinsic derive from this too, and override `intrinsic_name`."""

    # Which types are part of the intrinsic's name, as positions in [*results, *arguments].
    overloaded: ClassVar[tuple[int, ...]] = (0,)
    features: ClassVar[tuple[str, ...]] = ()  # what the CPU must have

    @property
    def intrinsic_name(self) -> str:
        return self.name.replace(".intr.", ".", 1)

    def call_arguments(self) -> Sequence[Argument]:
        return self.operands

    def overloaded_types(self) -> list[Type]:
        arguments = [a if isinstance(a, Type | str) else a.type for a in self.call_arguments()]
        types: list[Any] = [*types_of(self.results), *arguments]
        return [types[position] for position in self.overloaded]

    def verify(self) -> None:
        super().verify()
        if (inferred := tuple(self.infer_types())) and inferred != types_of(self.results):
            raise self.error(f"must give {list(inferred)} for these operands")


class Pure(Intrinsic):
    is_pure = True


def intrinsic(name: str) -> type[Operation]:
    return OPS[f"llvm.intr.{name}"]


# Elementwise arithmetic.


class Elementwise(Intrinsic, SameType):
    pass


class FloatUnary(Elementwise, Unary, FastMath):
    accepts = FLOATS


class FloatBinary(Elementwise, Binary, FastMath):
    accepts = FLOATS


class FloatTernary(Elementwise, FastMath):
    accepts = FLOATS
    a = Operand()
    b = Operand()
    c = Operand()
    res = Result()


class IntegerUnary(Elementwise, Unary):
    accepts = INTEGERS


class IntegerBinary(Elementwise, Binary):
    accepts = INTEGERS


class CountZeros(IntegerUnary):
    is_zero_poison = Property(BOOL, default=False, always=True)

    def call_arguments(self) -> Sequence[Argument]:
        return [self.value, scalar(self.is_zero_poison, i1)]


class Abs(IntegerUnary, name="llvm.intr.abs"):
    is_int_min_poison = Property(BOOL, default=False, always=True)

    def call_arguments(self) -> Sequence[Argument]:
        return [self.value, scalar(self.is_int_min_poison, i1)]


class PowI(Pure, FastMath, name="llvm.intr.powi"):
    overloaded = (0, 2)
    val = Operand(FLOATS)
    power = Operand(SIGNLESS)
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [self.val.type]


class WithOverflow(Pure):
    """Gives a struct of the result and its overflow bits."""

    overloaded = (1,)
    lhs = Operand(INTEGERS)
    rhs = Operand(INTEGERS)
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [StructType((self.lhs.type, with_element(self.rhs.type, i1)))]


class ConstrainedFPTrunc(Pure, Cast, name="llvm.intr.experimental.constrained.fptrunc"):
    overloaded, between, widths = (0, 1), FPTrunc.between, FPTrunc.widths
    roundingmode = Property(numbered_enum(ROUNDING_MODES))
    exception_behavior = Property(numbered_enum(EXCEPTION_BEHAVIORS), key="fpExceptionBehavior")

    def call_arguments(self) -> Sequence[Argument]:
        return [self.arg, f"round.{self.roundingmode}", f"fpexcept.{self.exception_behavior}"]


# Vectors.


class Reduction(Pure):
    overloaded = (-1,)
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [self.operands[-1].type.element]


class IntegerReduction(Reduction):
    input = Operand(FLAT_VECTOR.of(SIGNLESS))


class FloatReduction(Reduction, FastMath):
    input = Operand(FLAT_VECTOR.of(FLOAT))


class OrderedReduction(Reduction, FastMath):
    """From left to right, unless its flags have `reassoc`."""

    start_value = Operand(FLOAT)
    input = Operand(FLAT_VECTOR.of(FLOAT))


class PredicatedReduction(Pure):
    overloaded = (2,)
    start_value = Operand(SIGNLESS | FLOAT)
    val = Operand(FLAT_VECTOR)
    mask = Operand(MASK)
    evl = Operand(exactly(i32))
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [self.val.type.element]


class VScale(Pure, name="llvm.intr.vscale"):
    res = Result(SIGNLESS)


class StepVector(Pure, name="llvm.intr.stepvector"):
    res = Result(FLAT_VECTOR.of(SIGNLESS))


class GetActiveLaneMask(Pure, name="llvm.intr.get.active.lane.mask"):
    overloaded = (0, 1)
    base = Operand(SIGNLESS)
    n = Operand(SIGNLESS)
    res = Result(MASK)


class VectorInsert(Pure, name="llvm.intr.vector.insert"):
    overloaded = (0, 2)
    dstvec = Operand(FLAT_VECTOR)
    srcvec = Operand(FLAT_VECTOR)
    pos = Property(I64)
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [self.dstvec.type]

    def call_arguments(self) -> Sequence[Argument]:
        return [*self.operands, scalar(self.pos, i64)]

    def verify(self) -> None:
        super().verify()
        _check_part(self, self.srcvec.type, self.dstvec.type, self.pos)


class VectorExtract(Pure, name="llvm.intr.vector.extract"):
    overloaded = (0, 1)
    srcvec = Operand(FLAT_VECTOR)
    pos = Property(I64)
    res = Result(FLAT_VECTOR)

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
    vec1 = Operand(FLAT_VECTOR)
    vec2 = Operand(FLAT_VECTOR)
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [self.vec1.type.replace(shape=(2 * self.vec1.type.size,))]


class Deinterleave2(Pure, name="llvm.intr.vector.deinterleave2"):
    overloaded = (1,)
    vec = Operand(FLAT_VECTOR.where("a vector of even length", lambda t: t.size % 2 == 0))
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [StructType((self.vec.type.replace(shape=(self.vec.type.size // 2,)),) * 2)]


# Memory.


class Masked(Intrinsic):
    alignment = Property(alignment_in(I32))
    mask: Operand[Any]

    def verify(self) -> None:
        vectors = {lanes(value.type) for value in self.operands + self.results} - {None}
        self.require(len(vectors) == 1, "requires all its vectors to have the same length")


class MaskedRead(Masked):
    overloaded = (0, 1)
    data: Operand[Any] = Operand(POINTER, Effect.READ)
    mask = Operand(MASK)
    pass_thru = OptionalOperand(FLAT_VECTOR)
    nontemporal = Flag()
    res = Result(FLAT_VECTOR)

    def infer_types(self) -> Sequence[Type]:
        return types_of(self.operands[2:])

    def call_arguments(self) -> Sequence[Argument]:
        return [self.data, scalar(self.alignment or 1, i32), self.mask, self.pass_thru or self.res.type]


class MaskedWrite(Masked):
    overloaded = (0, 1)
    value = Operand(FLAT_VECTOR)
    data: Operand[Any] = Operand(POINTER, Effect.WRITE)
    mask = Operand(MASK)

    def call_arguments(self) -> Sequence[Argument]:
        return [self.value, self.data, scalar(self.alignment or 1, i32), self.mask]


class MaskedLoad(MaskedRead, name="llvm.intr.masked.load"):
    pass


class MaskedStore(MaskedWrite, name="llvm.intr.masked.store"):
    pass


class MaskedGather(MaskedRead, name="llvm.intr.masked.gather"):
    data = Operand(FLAT_VECTOR.of(POINTER), Effect.READ)


class MaskedScatter(MaskedWrite, name="llvm.intr.masked.scatter"):
    data = Operand(FLAT_VECTOR.of(POINTER), Effect.WRITE)


class BlockWrite(Intrinsic):
    overloaded: ClassVar[tuple[int, ...]] = (0, 1, 2)
    dst = Operand(POINTER, Effect.WRITE)
    src: Operand[Any] = Operand(POINTER, Effect.READ)
    len = Operand(SIGNLESS)
    is_volatile = Property(BOOL, default=False, key="isVolatile", always=True)

    def call_arguments(self) -> Sequence[Argument]:
        return [*self.operands, scalar(self.is_volatile, i1)]


class Memcpy(BlockWrite, name="llvm.intr.memcpy"):
    pass


class Memset(BlockWrite, name="llvm.intr.memset"):
    overloaded = (0, 2)
    src = Operand(exactly(i8))


class Prefetch(Intrinsic, name="llvm.intr.prefetch"):
    addr = Operand(POINTER, Effect.PREFETCH)
    rw = Property(I32)
    hint = Property(I32)
    cache = Property(I32)

    def call_arguments(self) -> Sequence[Argument]:
        return [self.addr, *(scalar(number, i32) for number in (self.rw, self.hint, self.cache))]


class StackSave(Intrinsic, name="llvm.intr.stacksave"):
    overloaded = ()  # as LLVM 17 and older name it; later versions add the suffix themselves
    res = Result(POINTER)

    def infer_types(self) -> Sequence[Type]:
        return [ptr]


class StackRestore(Intrinsic, name="llvm.intr.stackrestore"):
    overloaded = ()
    ptr = Operand(POINTER)


class Assume(Intrinsic, Bundled, name="llvm.intr.assume"):
    """`Assume(true, [pointer, 64], op_bundle_tags=["align"], op_bundle_sizes=[2])` promises an alignment."""

    overloaded = ()
    cond = Operand(exactly(i1))
    op_bundle_operands = Operands(VALUE)

    def call_arguments(self) -> Sequence[Argument]:
        return [self.cond]

    def verify(self) -> None:
        self.check_bundles(self.op_bundle_operands)
        self.require(not self.op_bundle_tags or as_int(self.cond), "with operand bundles needs a true condition")


class Trap(Intrinsic, name="llvm.intr.trap"):
    overloaded = ()


# For each family: the prefix that its members share, and the rest of their names.
_TABLE: list[tuple[type[Intrinsic], str, str]] = [
    (FloatUnary, "", "fabs ceil floor trunc round roundeven rint nearbyint sqrt exp exp2 exp10 log log2 log10"),
    (FloatUnary, "", "sin cos tan asin acos atan sinh cosh tanh"),
    (FloatBinary, "", "pow atan2 copysign maximum minimum maxnum minnum"),
    (FloatTernary, "", "fma fmuladd"),
    (IntegerUnary, "", "ctpop bitreverse bswap"),
    (IntegerBinary, "", "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat"),
    (CountZeros, "", "ctlz cttz"),
    (WithOverflow, "", "sadd.with.overflow ssub.with.overflow smul.with.overflow"),
    (WithOverflow, "", "uadd.with.overflow usub.with.overflow umul.with.overflow"),
    (IntegerReduction, "vector.reduce.", "add mul and or xor smax smin umax umin"),
    (FloatReduction, "vector.reduce.", "fmax fmin fmaximum fminimum"),
    (OrderedReduction, "vector.reduce.", "fadd fmul"),
    (PredicatedReduction, "vp.reduce.", "add mul and or xor smax smin umax umin fadd fmul fmax fmin"),
    (BlockWrite, "", "memmove"),
]
for _family, _prefix, _names in _TABLE:
    for _name in _names.split():
        type(_name, (_family,), {}, name=f"llvm.intr.{_prefix}{_name}")

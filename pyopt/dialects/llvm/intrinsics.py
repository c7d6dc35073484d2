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
LIKE_A_CALL = "( operands ) attrs : functional_type(operands, results)"


class Intrinsic(Operation):
    """The ops of other dialects that map to one intrinsic derive from this too, and override `intrinsic_name`."""

    # Which types are part of the intrinsic's name, as positions in [*results, *arguments].
    overloaded: ClassVar[tuple[int, ...]] = (0,)
    features: ClassVar[tuple[str, ...]] = ()  # what the CPU must have

    @classmethod
    def short_name(cls) -> str:
        """For the docstrings of families."""
        return cls.name.rpartition("intr.")[2]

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
    format: ClassVar[str | None] = LIKE_A_CALL


class FloatUnary(Elementwise, Unary, FastMath):
    """LLVM's intrinsic `{short_name}`, on a float or on each lane of a vector.

    %r = {name}(%a) : (f32) -> f32
    """

    accepts = FLOATS


class FloatBinary(Elementwise, Binary, FastMath):
    """LLVM's intrinsic `{short_name}`, on two floats or on the lanes of two vectors.

    %r = {name}(%a, %b) : (f32, f32) -> f32
    """

    accepts = FLOATS


class FloatTernary(Elementwise, FastMath):
    """LLVM's intrinsic `{short_name}`: a * b + c, rounded once for fma, and once or twice for fmuladd.

    %r = {name}(%a, %b, %c) : (f32, f32, f32) -> f32
    """

    accepts = FLOATS
    a = Operand()
    b = Operand()
    c = Operand()
    res = Result()


class IntegerUnary(Elementwise, Unary):
    """LLVM's intrinsic `{short_name}`, on an integer or on each lane of a vector.

    %r = {name}(%a) : (i32) -> i32
    """

    accepts = INTEGERS


class IntegerBinary(Elementwise, Binary):
    """LLVM's intrinsic `{short_name}`, on two integers or on the lanes of two vectors.

    %r = {name}(%a, %b) : (i32, i32) -> i32
    """

    accepts = INTEGERS


class CountZeros(IntegerUnary):
    """LLVM's intrinsic `{short_name}`, which counts the zeros at one end of an integer.

    %r = "{name}"(%a) : (i32) -> i32
    """

    is_zero_poison = Property(BOOL, default=False, always=True)
    format = None

    def call_arguments(self) -> Sequence[Argument]:
        return [self.value, scalar(self.is_zero_poison, i1)]


class Abs(IntegerUnary, name="llvm.intr.abs"):
    """The size of a signed integer.

    %r = "llvm.intr.abs"(%a) : (i32) -> i32
    """

    is_int_min_poison = Property(BOOL, default=False, always=True)
    format = None

    def call_arguments(self) -> Sequence[Argument]:
        return [self.value, scalar(self.is_int_min_poison, i1)]


class PowI(Pure, FastMath, name="llvm.intr.powi"):
    """A float to the power of a signed integer.

    %r = llvm.intr.powi(%a, %b) : (f32, i32) -> f32
    """

    overloaded = (0, 2)
    val = Operand(FLOATS)
    power = Operand(SIGNLESS)
    res = Result()
    format = LIKE_A_CALL

    def infer_types(self) -> Sequence[Type]:
        return [self.val.type]


class WithOverflow(Pure):
    """LLVM's intrinsic `{short_name}`, which gives a struct of the wrapped result and whether it overflowed.

    %r = "{name}"(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
    """

    overloaded = (1,)
    lhs = Operand(INTEGERS)
    rhs = Operand(INTEGERS)
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [StructType((self.lhs.type, with_element(self.rhs.type, i1)))]


class ConstrainedFPTrunc(Pure, Cast, name="llvm.intr.experimental.constrained.fptrunc"):
    """Rounds a float to a narrower type in a given direction.

    %r = llvm.intr.experimental.constrained.fptrunc %x downward ignore : f64 to f32
    """

    overloaded, between, widths = (0, 1), FPTrunc.between, FPTrunc.widths
    roundingmode = Property(numbered_enum(ROUNDING_MODES))
    exception_behavior = Property(numbered_enum(EXCEPTION_BEHAVIORS), key="fpExceptionBehavior")
    format = "$arg $roundingmode $exception_behavior attrs : type($arg) to type($res)"

    def call_arguments(self) -> Sequence[Argument]:
        return [self.arg, f"round.{self.roundingmode}", f"fpexcept.{self.exception_behavior}"]


# Vectors.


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
    """A vector like another but for some neighbouring lanes.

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
    format = "operands attrs : functional_type(operands, results)"

    def infer_types(self) -> Sequence[Type]:
        return types_of(self.operands[2:])

    def call_arguments(self) -> Sequence[Argument]:
        return [self.data, scalar(self.alignment or 1, i32), self.mask, self.pass_thru or self.res.type]


class MaskedWrite(Masked):
    overloaded = (0, 1)
    value = Operand(FLAT_VECTOR)
    data: Operand[Any] = Operand(POINTER, Effect.WRITE)
    mask = Operand(MASK)
    format = "operands attrs : type($value) , type($mask) into type($data)"

    def call_arguments(self) -> Sequence[Argument]:
        return [self.value, self.data, scalar(self.alignment or 1, i32), self.mask]


class MaskedLoad(MaskedRead, name="llvm.intr.masked.load"):
    """Reads the lanes where a mask is true.

    %v = llvm.intr.masked.load %p, %mask {alignment = 4 : i32} : (!llvm.ptr, vector<4xi1>) -> vector<4xf32>
    """


class MaskedStore(MaskedWrite, name="llvm.intr.masked.store"):
    """Writes the lanes where a mask is true.

    llvm.intr.masked.store %v, %p, %mask {alignment = 4 : i32} : vector<4xf32>, vector<4xi1> into !llvm.ptr
    """


class MaskedGather(MaskedRead, name="llvm.intr.masked.gather"):
    """Reads each lane where a mask is true through a pointer of its own.

    %v = llvm.intr.masked.gather %p, %mask {alignment = 4 : i32}
      : (vector<4x!llvm.ptr>, vector<4xi1>) -> vector<4xf32>
    """

    data = Operand(FLAT_VECTOR.of(POINTER), Effect.READ)


class MaskedScatter(MaskedWrite, name="llvm.intr.masked.scatter"):
    """Writes each lane where a mask is true through a pointer of its own.

    llvm.intr.masked.scatter %v, %p, %mask {alignment = 4 : i32}
      : vector<4xf32>, vector<4xi1> into vector<4x!llvm.ptr>
    """

    data = Operand(FLAT_VECTOR.of(POINTER), Effect.WRITE)


class ExpandLoad(Intrinsic, name="llvm.intr.masked.expandload"):
    """Reads consecutive elements into the lanes where a mask is true.

    %v = "llvm.intr.masked.expandload"(%p, %mask, %other) : (!llvm.ptr, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
    """

    data = Operand(POINTER, Effect.READ)
    mask = Operand(MASK.derived("pass_thru", lambda type: with_element(type, i1)))
    pass_thru = Operand(FLAT_VECTOR)
    res = Result(FLAT_VECTOR.same_as("pass_thru"))
    format = None


class CompressStore(Intrinsic, name="llvm.intr.masked.compressstore"):
    """Writes the lanes where a mask is true to consecutive elements.

    "llvm.intr.masked.compressstore"(%v, %p, %mask) : (vector<4xf32>, !llvm.ptr, vector<4xi1>) -> ()
    """

    value = Operand(FLAT_VECTOR)
    data = Operand(POINTER, Effect.WRITE)
    mask = Operand(MASK.derived("value", lambda type: with_element(type, i1)))
    format = None


class BlockWrite(Intrinsic):
    """Copies a number of bytes to the first pointer from the second, even if the two blocks overlap.

    "{name}"(%a, %b, %c) : (!llvm.ptr, !llvm.ptr, i64) -> ()
    """

    overloaded: ClassVar[tuple[int, ...]] = (0, 1, 2)
    dst = Operand(POINTER, Effect.WRITE)
    src: Operand[Any] = Operand(POINTER, Effect.READ)
    len = Operand(SIGNLESS)
    is_volatile = Property(BOOL, default=False, key="isVolatile", always=True)

    def call_arguments(self) -> Sequence[Argument]:
        return [*self.operands, scalar(self.is_volatile, i1)]


class Memcpy(BlockWrite, name="llvm.intr.memcpy"):
    """Copies a number of bytes to the first pointer from the second. The two blocks must not overlap."""


class Memset(BlockWrite, name="llvm.intr.memset"):
    """Sets a number of bytes to one value.

    "llvm.intr.memset"(%a, %b, %c) : (!llvm.ptr, i8, i64) -> ()
    """

    overloaded = (0, 2)
    src = Operand(exactly(i8))


class Prefetch(Intrinsic, name="llvm.intr.prefetch"):
    """Hints that an address will soon be used.

    "llvm.intr.prefetch"(%a) <{rw = 0 : i32, hint = 3 : i32, cache = 1 : i32}> : (!llvm.ptr) -> ()
    """

    addr = Operand(POINTER, Effect.PREFETCH)
    rw = Property(I32)
    hint = Property(I32)
    cache = Property(I32)

    def call_arguments(self) -> Sequence[Argument]:
        return [self.addr, *(scalar(number, i32) for number in (self.rw, self.hint, self.cache))]


class StackSave(Intrinsic, name="llvm.intr.stacksave"):
    """The top of the stack, for llvm.intr.stackrestore.

    %top = llvm.intr.stacksave : !llvm.ptr
    """

    overloaded = ()  # as LLVM 17 and older name it; later versions add the suffix themselves
    res = Result(POINTER)
    format = "attrs : type($res)"

    def infer_types(self) -> Sequence[Type]:
        return [ptr]


class StackRestore(Intrinsic, name="llvm.intr.stackrestore"):
    """Frees all that llvm.alloca has reserved since an llvm.intr.stacksave.

    llvm.intr.stackrestore %top : !llvm.ptr
    """

    overloaded = ()
    ptr = Operand(POINTER)
    format = "$ptr attrs : type($ptr)"


class Assume(Intrinsic, Bundled, name="llvm.intr.assume"):
    """Promises the optimizer that a condition holds.

    `Assume(true, [pointer, 64], op_bundle_tags=["align"], op_bundle_sizes=[2])` promises an alignment.

    llvm.intr.assume %condition : i1
    """

    overloaded = ()
    cond = Operand(exactly(i1))
    op_bundle_operands = Operands(VALUE)

    def call_arguments(self) -> Sequence[Argument]:
        return [self.cond]

    def verify(self) -> None:
        self.check_bundles(self.op_bundle_operands)
        self.require(not self.op_bundle_tags or as_int(self.cond), "with operand bundles needs a true condition")


class Trap(Intrinsic, name="llvm.intr.trap"):
    """Stops the program at once.

    llvm.intr.trap
    """

    overloaded = ()
    format = "attrs"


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

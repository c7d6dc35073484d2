"""Intrinsics with effects: on memory, on the stack, or on whether the program goes on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from pyopt.dialects.llvm.attributes import HINT, alignment_in
from pyopt.dialects.llvm.control import Bundled
from pyopt.dialects.llvm.intrinsics.base import Argument, Intrinsic, define
from pyopt.dialects.llvm.memory import AliasHints
from pyopt.dialects.llvm.types import FLAT_VECTOR, MASK, POINTER, VALUE, lanes, ptr
from pyopt.ir import (
    Effect,
    Flag,
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Result,
    Type,
    as_int,
    i1,
    i8,
    i32,
    scalar,
    types_of,
    with_element,
)
from pyopt.ir.codecs import BOOL, I32
from pyopt.ir.constraints import SIGNLESS, exactly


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
    arg_attrs = res_attrs = HINT
    format = None


class CompressStore(Intrinsic, name="llvm.intr.masked.compressstore"):
    """Writes the lanes where a mask is true to consecutive elements.

    "llvm.intr.masked.compressstore"(%v, %p, %mask) : (vector<4xf32>, !llvm.ptr, vector<4xi1>) -> ()
    """

    value = Operand(FLAT_VECTOR)
    data = Operand(POINTER, Effect.WRITE)
    mask = Operand(MASK.derived("value", lambda type: with_element(type, i1)))
    arg_attrs = res_attrs = HINT
    format = None


class BlockWrite(Intrinsic, AliasHints):
    """Copies a number of bytes to the first pointer from the second, even if the two blocks overlap.

    "{name}"(%a, %b, %c) : (!llvm.ptr, !llvm.ptr, i64) -> ()
    """

    overloaded: ClassVar[tuple[int, ...]] = (0, 1, 2)
    dst = Operand(POINTER, Effect.WRITE)
    src: Operand[Any] = Operand(POINTER, Effect.READ)
    len = Operand(SIGNLESS)
    is_volatile = Property(BOOL, default=False, key="isVolatile", always=True)
    arg_attrs = res_attrs = HINT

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

    With a true condition and the operand bundle `["align"(%pointer, %n : !llvm.ptr, i64)]`, it promises an alignment.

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


define(BlockWrite, "memmove")

"""Instructions that allocate, address and access memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.llvm.attributes import ALIGNMENT, ATOMIC_OPERATIONS, DEMAND, HINT, NO_WRAP, ORDERING
from pyopt.dialects.llvm.types import (
    FLOATS,
    INTEGERS,
    POINTER,
    POINTERS,
    VALUE,
    ArrayType,
    StructType,
    is_compatible,
    lanes,
    ptr,
)
from pyopt.ir import (
    Builder,
    Effect,
    Flag,
    Index,
    Operand,
    Operands,
    Operation,
    Property,
    Result,
    Type,
    Value,
    VectorType,
    element_of,
    i1,
    join_indices,
    notations,
    split_indices,
    with_element,
)
from pyopt.ir.codecs import ATTRIBUTE, I32_ARRAY, Codec, converted, numbered_enum
from pyopt.ir.constraints import SIGNLESS
from pyopt.ir.interfaces.effects import Escaping

_DYNAMIC = -(2**31)
SCOPE = "(syncscope ~ ( $syncscope ))?"
VALUE_TYPE = Codec[Any](VALUE.summary, lambda a: a if is_compatible(a) else None, lambda type: type)
ELEMENT_TYPE = VALUE_TYPE.written_as_attribute(notations.TYPE)
GEP_ADDRESS = "($no_wrap_flags)? $base ~ mixed($dynamic_indices, $raw_constant_indices)"
GEP_INDICES: Codec[tuple[int | None, ...]] = converted(
    I32_ARRAY,
    I32_ARRAY.summary,
    lambda numbers: tuple(None if n == _DYNAMIC else n for n in numbers),
    lambda indices: tuple(_DYNAMIC if n is None else n for n in indices),
)


class Alloca(Operation, name="llvm.alloca"):
    """Reserves room on the stack for some number of values, until the function returns.

    %p = llvm.alloca %n x f32 : (i64) -> !llvm.ptr
    """

    array_size = Operand(SIGNLESS)
    elem_type = Property(ELEMENT_TYPE)
    alignment = Property(ALIGNMENT, default=0)
    inalloca = DEMAND
    res = Result(POINTER, Effect.ALLOCATE)
    format = "$array_size x $elem_type attrs : functional_type(operands, results)"

    def infer_types(self) -> Sequence[Type]:
        return [ptr]


class GEP(Operation, name="llvm.getelementptr"):
    """The address of an element or a member, computed from a pointer and indices without reading memory.

    %q = llvm.getelementptr %p[%i] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    """

    is_pure = True
    base = Operand(POINTERS)
    dynamic_indices = Operands(INTEGERS)
    raw_constant_indices = Property(GEP_INDICES, key="rawConstantIndices")
    elem_type = Property(ELEMENT_TYPE)
    no_wrap_flags = Property(NO_WRAP, default="none", key="noWrapFlags", always=True)
    res = Result(POINTERS)
    format = f"{GEP_ADDRESS} attrs : functional_type(operands, results) , $elem_type"

    @property
    def indices(self) -> list[Index]:
        return join_indices(self.raw_constant_indices, self.dynamic_indices)

    def infer_types(self) -> Sequence[Type]:
        widest = next((v.type for v in self.operands if isinstance(v.type, VectorType)), self.base.type)
        return [with_element(widest, element_of(self.base.type))]

    def verify(self) -> None:
        self.require(self.raw_constant_indices.count(None) == len(self.dynamic_indices), "has a wrong count of indices")
        if any(abs(index or 0) >= 1 << 31 for index in self.raw_constant_indices):
            raise self.error("has a constant index that does not fit in 32 bits")
        agree = len({lanes(v.type) for v in self.operands} - {None}) <= 1
        self.require(agree and [self.res.type] == self.infer_types(), "has a result type that its operands do not give")
        type = self.elem_type
        for index in self.raw_constant_indices[1:]:
            if isinstance(type, StructType) and index is not None and 0 <= index < len(type.members):
                type = type.members[index]
            elif isinstance(type, ArrayType | VectorType):
                type = type.element
            else:
                raise self.error(f"cannot index '{type}' with {'a value' if index is None else index}")


def gep(b: Builder, base: Value, element: Type, indices: Sequence[Index], flags: str = "none") -> Value:
    """The address of `base[i][j]...`, where `base` points at elements of that type. Numbers must fit in 32 bits."""
    static, dynamic = split_indices(indices)
    assert all(n is None or abs(n) < -_DYNAMIC for n in static), static
    return b(GEP(base, dynamic, raw_constant_indices=static, elem_type=element, no_wrap_flags=flags))


class AliasHints(Operation):
    """An op that may say which other accesses it cannot alias."""

    access_groups = alias_scopes = noalias_scopes = tbaa = HINT


class Access(AliasHints):
    alignment = Property(ALIGNMENT, default=None)
    is_volatile = Flag("volatile_")
    syncscope = HINT  # without it, an atomic access synchronizes with all threads, which is never wrong


class LoadOrStore(Access):
    nontemporal = Flag()
    invariant_group = Property(ATTRIBUTE, default=None, key="invariantGroup")  # a hint
    ordering = Property(ORDERING, default="not_atomic", always=True)
    invalid_orderings: tuple[str, ...]

    def effects(self) -> list[tuple[Effect, Value | None]]:
        return [(Effect.UNKNOWN, None)] if self.is_volatile or self.ordering != "not_atomic" else super().effects()

    def verify(self) -> None:
        if self.ordering != "not_atomic":
            self.require(self.ordering not in self.invalid_orderings, f"cannot have the ordering '{self.ordering}'")
            self.require(self.alignment, "expected alignment for atomic access")


class Load(LoadOrStore, name="llvm.load"):
    """Reads the value that a pointer points at.

    %x = llvm.load %p : !llvm.ptr -> f32
    """

    invalid_orderings = ("consume", "release", "acq_rel")
    addr = Operand(POINTER, Effect.READ)
    invariant = Flag()
    dereferenceable = HINT
    res = Result(VALUE)
    format = f"""
        (volatile $is_volatile)? $addr (atomic {SCOPE} $ordering)? (invariant $invariant)? attrs
        : type($addr) -> type($res)
    """


class Store(LoadOrStore, Escaping, name="llvm.store"):
    """Writes a value where a pointer points.

    llvm.store %x, %p : f32, !llvm.ptr
    """

    invalid_orderings = ("consume", "acquire", "acq_rel")
    value = Operand(VALUE)
    addr = Operand(POINTER, Effect.WRITE)
    format = f"(volatile $is_volatile)? operands (atomic {SCOPE} $ordering)? attrs : type(operands)"


class AtomicRMW(Access, name="llvm.atomicrmw"):
    """Reads, changes and writes a value in memory as one step.

    Gives the value from before the update.

    %old = llvm.atomicrmw add %p, %n monotonic : !llvm.ptr, i32
    """

    ptr = Operand(POINTER)
    val = Operand(SIGNLESS | FLOATS | POINTER)
    bin_op = Property(numbered_enum(ATOMIC_OPERATIONS))
    ordering = Property(ORDERING)
    res = Result()
    format = f"(volatile $is_volatile)? $bin_op operands {SCOPE} $ordering attrs : type($ptr) , one_type($val, $res)"

    def infer_types(self) -> Sequence[Type]:
        return [self.val.type]

    def verify(self) -> None:
        self.require(self.res.type is self.val.type, "must give the type of its value")
        wanted = FLOATS if self.bin_op.startswith("f") else SIGNLESS
        self.require(self.bin_op == "xchg" or wanted.accepts(self.val.type), f"expects {wanted.summary}")
        _check_ordering(self, self.ordering)


class AtomicCmpXchg(Access, name="llvm.cmpxchg"):
    """Replaces a value in memory if it is the expected one, as one step.

    Gives a struct of the old value, and whether it was replaced.

    %r = llvm.cmpxchg %p, %expected, %new acq_rel monotonic : !llvm.ptr, i32
    """

    ptr = Operand(POINTER)
    cmp = Operand(SIGNLESS | POINTER)
    val = Operand()
    success_ordering = Property(ORDERING)
    failure_ordering = Property(ORDERING)
    weak = Flag()
    res = Result()
    format = f"""
        (weak $weak)? (volatile $is_volatile)? operands {SCOPE} $success_ordering $failure_ordering attrs : type($ptr) ,
        one_type($cmp, $val)
    """

    def infer_types(self) -> Sequence[Type]:
        return [StructType((self.cmp.type, i1))]

    def verify(self) -> None:
        self.require(self.cmp.type is self.val.type, "requires both values to have the same type")
        self.require([self.res.type] == self.infer_types(), "must give a struct of its value and an i1")
        _check_ordering(self, self.success_ordering)
        _check_ordering(self, self.failure_ordering)
        self.require(self.failure_ordering not in ("release", "acq_rel"), "failure ordering cannot release")


def _check_ordering(op: Operation, ordering: str) -> None:
    op.require(ordering not in ("not_atomic", "unordered", "consume"), "expected at least 'monotonic' ordering")

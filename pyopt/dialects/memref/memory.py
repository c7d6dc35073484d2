"""The memref ops that make, free, read and write buffers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.builtin import Module
from pyopt.dialects.common.checks import check_dynamic_count, check_element, check_indices, check_types, terminator_of
from pyopt.dialects.common.formats import YIELD
from pyopt.dialects.common.tensor_memref import Sized, could_match
from pyopt.dialects.func import Symbol
from pyopt.dialects.memref.layouts import has_identity_layout
from pyopt.ir import (
    AffineMap,
    Body,
    DenseElements,
    Directive,
    Effect,
    Flag,
    MemRefType,
    Operand,
    Operands,
    Operation,
    OptionalOperand,
    Property,
    Result,
    Results,
    Symbols,
    Type,
    UnitAttr,
    notations,
)
from pyopt.ir.codecs import ATTRIBUTE, BOOL, I32, I64, SYMBOL, attribute, converted
from pyopt.ir.constraints import ANY_MEMREF, INDEX, MEMREF, element_type_of
from pyopt.ir.interfaces.effects import Escaping
from pyopt.ir.interfaces.flow import RunsOnce

ALIGNMENT = converted(I64, "a power of two of type i64", lambda n: n if n > 0 and n.bit_count() == 1 else None, int)
PLAIN_ROW = MEMREF.where("a 1-D memref with the identity layout", lambda t: t.rank == 1 and has_identity_layout(t))


class Allocation(Sized):
    dynamic_sizes = Operands(INDEX)
    symbol_operands = Operands(INDEX)
    alignment = Property(ALIGNMENT, default=None)
    result = Result(MEMREF, Effect.ALLOCATE)
    format = "( $dynamic_sizes ) ~ ([ $symbol_operands ])? attrs : type($result)"

    def verify(self) -> None:
        super().verify()
        layout = self.result.type.layout
        if isinstance(layout, AffineMap):
            count = layout.num_symbols
        else:
            count = (layout.offset, *layout.strides).count(None) if layout else 0
        if count != len(self.symbol_operands):
            raise self.error(f"expected {count} symbol operands for its layout, but got {len(self.symbol_operands)}")


class Alloc(Allocation, name="memref.alloc"):
    """A new buffer on the heap, which lasts until a dealloc.

    %m = memref.alloc(%n) {alignment = 64} : memref<?x8xf32>
    """

    result_name = "alloc"


class Alloca(Allocation, name="memref.alloca"):
    """A new buffer on the stack, which lasts until the function or the alloca_scope ends.

    %m = memref.alloca() : memref<8xf32>
    """

    result_name = "alloca"

    def verify(self) -> None:
        super().verify()
        self.require(not all(isinstance(op, Module) for op in self.ancestors()), "must stand in a function or a scope")


class Dealloc(Operation, name="memref.dealloc"):
    """Frees a buffer that memref.alloc made.

    memref.dealloc %m : memref<?x8xf32>
    """

    memref = Operand(ANY_MEMREF, Effect.FREE)
    format = "$memref attrs : type($memref)"


class Realloc(Operation, name="memref.realloc"):
    """A buffer of another length that starts with the same elements. The old one must not be used again.

    %longer = memref.realloc %m(%n) : memref<8xf32> to memref<?xf32>
    """

    source = Operand(PLAIN_ROW, Effect.READ, Effect.FREE)
    dynamic_size = OptionalOperand(INDEX)
    alignment = Property(ALIGNMENT, default=None)
    result = Result(PLAIN_ROW, Effect.ALLOCATE)
    format = "$source (( $dynamic_size ))? attrs : type($source) to type($result)"

    def verify(self) -> None:
        source, type = self.source.type, self.result.type
        check_element(self, "result", type.element, source.element)
        self.require(source.memory_space is type.memory_space, "source and result have different memory spaces")
        check_dynamic_count(self, "sizes", type.shape, self.operands[1:])


def _print_scope_types(p: Any, types: Sequence[Type]) -> str:
    """MLIR prints an extra space before them."""
    return f"  -> ({p.list(types)})" if types else " "


class AllocaScope(RunsOnce, name="memref.alloca_scope"):
    """Runs its body, and then frees the stack buffers that were allocated in it.

    %r = memref.alloca_scope -> (f32) {
      %m = memref.alloca() : memref<8xf32>
      memref.alloca_scope.return %x : f32
    }
    """

    is_pure = True
    outputs = Results()
    body = Body()
    implied_terminator = "memref.alloca_scope.return"
    result_list = Directive("maybe{arrow_types}", lambda types: (types or (),), _print_scope_types)
    format = "~ result_list(type($outputs)) $body attrs"

    def verify(self) -> None:
        self.require(not self.body.arguments, "region should have no arguments")
        returned = terminator_of(self, self.body, AllocaScopeReturn).values
        check_types(self, "returned values", returned, "results", self.outputs)


class AllocaScopeReturn(Operation, name="memref.alloca_scope.return"):
    """Ends a memref.alloca_scope, and gives its results.

    %r = memref.alloca_scope -> (f32) {
      %m = memref.alloca() : memref<8xf32>
      memref.alloca_scope.return %x : f32
    }
    """

    is_terminator = is_pure = True
    parent_names = ("memref.alloca_scope",)
    values = Operands()
    format = YIELD


class Access(Operation):
    """An op on one element of a buffer."""

    memref: Operand[MemRefType]
    indices: Operands

    def verify(self) -> None:
        check_indices(self, self.indices, self.memref.type)


class Load(Access, name="memref.load"):
    """Reads one element of a buffer.

    %x = memref.load %m[%i, %j] : memref<4x8xf32>
    """

    memref = Operand(MEMREF, Effect.READ)
    indices = Operands(INDEX)
    nontemporal = Property(BOOL, default=False)
    alignment = Property(ALIGNMENT, default=None)
    result = Result(element_type_of("memref"))
    format = "$memref [ $indices ] attrs : type($memref)"


class Store(Access, Escaping, name="memref.store"):
    """Writes one element of a buffer.

    memref.store %x, %m[%i, %j] : memref<4x8xf32>
    """

    value = Operand(element_type_of("memref"))
    memref = Operand(MEMREF, Effect.WRITE)
    indices = Operands(INDEX)
    nontemporal = Property(BOOL, default=False)
    alignment = Property(ALIGNMENT, default=None)
    format = "$value , $memref [ $indices ] attrs : type($memref)"


class Hint(Operation):
    """What memref.prefetch and affine.prefetch say of the coming access."""

    is_write = Property(BOOL.written(notations.either("read", "write")), key="isWrite")
    locality_hint = Property(I32, key="localityHint")
    is_data_cache = Property(BOOL.written(notations.either("instr", "data")), key="isDataCache")

    def verify(self) -> None:
        super().verify()
        self.require(0 <= self.locality_hint <= 3, "locality must be from 0 to 3")


class Prefetch(Hint, Access, name="memref.prefetch"):
    """Hints that an element will soon be used. The locality runs from 0, for a single use, to 3.

    memref.prefetch %m[%i], read, locality<3>, data : memref<64xf32>
    """

    memref = Operand(MEMREF, Effect.PREFETCH)
    indices = Operands(INDEX)
    format = "$memref [ $indices ] , $is_write , locality < $locality_hint > , $is_data_cache attrs : type($memref)"


class Copy(Operation, name="memref.copy"):
    """Copies the elements of one buffer to another of the same shape.

    memref.copy %a, %b : memref<8xf32> to memref<8xf32>
    """

    source = Operand(ANY_MEMREF, Effect.READ)
    target = Operand(ANY_MEMREF, Effect.WRITE)
    format = "$source , $target attrs : type($source) to type($target)"

    def verify(self) -> None:
        check_element(self, "target", self.target.type.element, self.source.type.element)
        self.require(could_match(self.source.type, self.target.type), "requires the same shape for all operands")


class Global(Symbol, name="memref.global"):
    """A buffer with a name, which lasts as long as the program.

    memref.global "private" constant @primes : memref<3xi32> = dense<[2, 3, 5]>
    """

    type = Property(attribute(MemRefType, "a ranked memref type"))
    initial_value = Property(ATTRIBUTE, default=None)  # None if it is defined elsewhere; unit if uninitialized
    constant = Flag()
    alignment = Property(ALIGNMENT, default=None)

    def verify(self) -> None:
        super().verify()
        value = self.initial_value
        self.require(self.type.is_static, "type should be a statically shaped memref")
        if isinstance(value, DenseElements):
            check_element(self, "initial value", value.type.element, self.type.element)
            self.require(value.type.shape == self.type.shape, "initial value must have the shape of the memref")
        else:
            self.require(value in (None, UnitAttr()), "initial value should be a unit or elements attribute")


class GetGlobal(Operation, name="memref.get_global"):
    """The buffer of a memref.global.

    memref.global @count : memref<i32> = uninitialized
    func.func @f() {
      %m = memref.get_global @count : memref<i32>
      return
    }
    """

    is_pure = True
    symbol = Property(SYMBOL, key="name")
    result = Result(MEMREF)
    format = "$symbol : type($result) attrs"

    def verify_symbols(self, symbols: Symbols) -> None:
        found = symbols.lookup(self, self.symbol)
        if not isinstance(found, Global):
            raise self.error(f"'{self.symbol}' does not reference a valid global memref")
        if found.type is not self.result.type:
            raise self.error(f"has type '{self.result.type}', but @{self.symbol} has type '{found.type}'")

"""How values cross a call. The conventions differ only in what they do with memrefs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from pyopt.conversions.strided_metadata import Layout
from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering, insert_members
from pyopt.conversions.to_llvm.descriptors import copy_unranked, descriptor_bytes, make_memref, spill
from pyopt.conversions.to_llvm.types import is_memref, llvm_type, part_positions
from pyopt.dialects import llvm
from pyopt.ir import Error, FunctionType, MemRefType, Type, UnrankedMemRefType, Value, types_of


class Expanded:
    """MLIR's own convention: each field of a descriptor is an argument, and several results make a struct."""

    def memref_parameters(self, type: Type) -> list[Type]:
        return [llvm.member_type(llvm_type(type), position) for position in part_positions(type)]

    def pass_memref(self, b: Lowering, memref: Value) -> list[Value]:
        return b.unpacked(memref)

    def receive_memref(self, b: Lowering, parameters: list[Value], type: Type) -> Value:
        return b.packed(parameters, type)

    def result_type(self, type: Type) -> Type:
        lowered: Type = llvm_type(type)
        return lowered

    def give_result(self, b: Lowering, value: Value) -> Value:
        """The value to return. An unranked memref's descriptor is on this call's stack, so it is copied to the heap."""
        if not isinstance(value.type, UnrankedMemRefType):
            return b.lowered(value)
        rank, on_stack = b.unpacked(value)
        size = b.i64(descriptor_bytes(b, rank))
        on_heap = calls.compute(b, "malloc", [size], llvm.ptr)
        b.insert(llvm.Memcpy(on_heap, on_stack, size))
        return b.lowered(b.packed([rank, on_heap], value.type))

    def take_result(self, b: Lowering, result: Value, old: Value) -> Value:
        """What takes the place of `old`, a result of the call from before lowering."""
        if not isinstance(old.type, UnrankedMemRefType):
            return result
        on_heap = b.bridge(result, old.type)
        on_stack = copy_unranked(b, on_heap, old.users)
        calls.call(b, "free", b.unpacked(on_heap)[1:])
        return on_stack

    # These apply the methods above to whole lists, and are the same in every convention.

    def parameters(self, type: Type) -> list[Type]:
        return self.memref_parameters(type) if is_memref(type) else [llvm_type(type)]

    def function_type(self, signature: FunctionType, is_vararg: bool = False) -> llvm.FunctionType:
        results = tuple(map(self.result_type, signature.results))
        result = llvm.StructType(results) if len(results) > 1 else results[0] if results else llvm.void
        parameters = tuple(part for type in signature.inputs for part in self.parameters(type))
        return llvm.FunctionType(result, parameters, is_vararg)

    def pass_arguments(self, b: Lowering, values: Sequence[Value]) -> list[Value]:
        groups = (self.pass_memref(b, value) if is_memref(value.type) else [b.lowered(value)] for value in values)
        return [part for group in groups for part in group]

    def receive_arguments(self, b: Lowering, parameters: Sequence[Value], types: Sequence[Type]) -> Iterator[Value]:
        """The arguments, with their types from before lowering."""
        rest = iter(parameters)
        for type in types:
            group = list(islice(rest, len(self.parameters(type))))
            yield b.bridge(self.receive_memref(b, group, type) if is_memref(type) else group[0], type)

    def give_results(self, b: Lowering, values: Sequence[Value]) -> Value | None:
        results = [self.give_result(b, value) for value in values]
        if len(results) < 2:
            return next(iter(results), None)
        struct = b(llvm.Undef(res=llvm.StructType(types_of(results))))
        return insert_members(b, struct, results, [(number,) for number in range(len(results))])

    def take_results(self, b: Lowering, results: Sequence[Value], olds: Sequence[Value]) -> list[Value]:
        if len(olds) > 1:
            results = [llvm.extract_value(b, results[0], number) for number in range(len(olds))]
        return [self.take_result(b, result, old) for result, old in zip(results, olds, strict=True)]


class ByPointer(Expanded):
    """For C: a memref argument is the address of its descriptor."""

    def memref_parameters(self, type: Type) -> list[Type]:
        return [llvm.ptr]

    def pass_memref(self, b: Lowering, memref: Value) -> list[Value]:
        return [spill(b, memref)]

    def receive_memref(self, b: Lowering, parameters: list[Value], type: Type) -> Value:
        return b(llvm.Load(parameters[0], res=llvm_type(type)))


class BarePointer(Expanded):
    """A memref is the address of its data, and its type must say all the rest."""

    def memref_parameters(self, type: Type) -> list[Type]:
        return [llvm.ptr]

    def pass_memref(self, b: Lowering, memref: Value) -> list[Value]:
        _static_layout(b, memref.type)
        return b.unpacked(memref)[1:2]

    def receive_memref(self, b: Lowering, parameters: list[Value], type: Type) -> Value:
        layout = _static_layout(b, type)
        assert isinstance(type, MemRefType)
        return make_memref(b, type, parameters[0], parameters[0], layout)

    def result_type(self, type: Type) -> Type:
        return self.parameters(type)[0]

    def give_result(self, b: Lowering, value: Value) -> Value:
        return self.pass_arguments(b, [value])[0]

    def take_result(self, b: Lowering, result: Value, old: Value) -> Value:
        return self.receive_memref(b, [result], old.type) if is_memref(old.type) else result


def _static_layout(b: Lowering, type: Type) -> Layout:
    """The offset, sizes and strides that the type gives. It is an error if any of them is dynamic."""
    if isinstance(type, MemRefType) and type.is_static and (layout := type.strided) and layout.offset is not None:
        strides = [stride for stride in layout.strides if stride is not None]
        if len(strides) == type.rank:
            return Layout(layout.offset, type.static_shape, strides)
    raise Error(f"'{type}' cannot be passed as a bare pointer, since its shape or layout is not static", b.location)


EXPANDED, BY_POINTER, BARE_POINTER = Expanded(), ByPointer(), BarePointer()

"""Packs a constant operand when compiling: a new global takes its place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyopt.analysis import structured
from pyopt.dialects import linalg, memref, shaped
from pyopt.dialects.builtin import Module
from pyopt.ir import AffineMap, Builder, DenseElements, MemRefType, Operation, ScalarType, Symbols, TensorType, Value
from pyopt.ir.affine import Dim, Expr, ceildiv
from pyopt.ir.attributes import element_bytes
from pyopt.ir.elements import DenseResource
from pyopt.schedule.kernels.group import Group
from pyopt.transforms.tile.ops.structured import remapped

if TYPE_CHECKING:
    import numpy as np

    Array = np.ndarray[Any, Any]


class Weights:
    """The constant globals of a module. Kernels that need the same one in the same layout share its packed copy."""

    def __init__(self) -> None:
        self.symbols = Symbols()
        self.packed: dict[tuple[Module | None, DenseElements], memref.Global] = {}
        self.originals: dict[memref.Global, None] = {}

    def global_of(self, buffer: Value) -> memref.Global | None:
        """The constant global that the buffer is, perhaps reshaped, if it can be packed. A splat would only grow."""
        type = buffer.type
        while isinstance(buffer.owner, memref.CollapseShape | memref.ExpandShape):
            buffer = buffer.owner.src
        if not isinstance(op := buffer.owner, memref.GetGlobal) or not type.is_static or buffer.type.layout:
            return None
        symbol = self.symbols.lookup(op, op.symbol)
        if not isinstance(symbol, memref.Global) or not isinstance(dense := symbol.initial_value, DenseElements):
            return None
        has_data = symbol.constant and not (isinstance(dense, DenseResource) and not dense.has_data)
        is_plain = isinstance(type.element, ScalarType) and element_bytes(type.element) in (1, 2, 4, 8)
        return symbol if has_data and is_plain and not dense.is_splat else None

    def numbers(self, buffer: Value, is_unsigned: bool = True) -> Array:
        """The elements of a constant buffer as integers, which for floats are their bits."""
        import numpy as np

        original = self.global_of(buffer)
        assert original is not None and isinstance(original.initial_value, DenseElements)
        self.originals[original] = None
        dtype = f"<{'u' if is_unsigned else 'i'}{element_bytes(buffer.type.element)}"
        return np.frombuffer(original.initial_value.data, dtype).reshape(buffer.type.static_shape)

    def buffer(self, b: Builder, numbers: Array, element: ScalarType) -> Value:
        """A constant global that holds these numbers."""
        assert isinstance(b.place, Operation)
        data = numbers.astype(f"<u{element_bytes(element)}", order="C", copy=False).tobytes()
        dense = DenseElements.from_data(TensorType(numbers.shape, element), data)
        type = MemRefType(numbers.shape, element)
        if (key := (b.place.enclosing(Module), dense)) not in self.packed:
            name = self.symbols.fresh_name(b.place, "__packed_" + "x".join(map(str, (*type.shape, element))))
            fields = {"sym_visibility": "private", "constant": True, "alignment": shaped.ALIGNMENT}
            self.packed[key] = memref.Global(sym_name=name, type=type, initial_value=dense, **fields)
            self.packed[key].location = b.location
            self.symbols.add(b.place, self.packed[key])
        return b(memref.GetGlobal(symbol=self.packed[key].sym_name, result=type))

    def pack(self, group: Group, position: int, layout: Sequence[Expr]) -> Group:
        op, source = group.anchor, group.anchor.inputs[position]
        numbers = rearranged(self.numbers(source), op.maps[position], layout)
        packed = self.buffer(group.builder, numbers, source.type.element)
        return group.with_anchor(with_input(op, position, packed, layout))


def with_input(op: linalg.Structured, position: int, buffer: Value, layout: Sequence[Expr]) -> linalg.Structured:
    """A copy of the op that reads one input from another buffer, in another layout."""
    inputs, maps = list(op.inputs), list(op.maps)
    inputs[position], maps[position] = buffer, AffineMap.of(len(op.iterators), layout)
    return remapped(op, inputs, op.outputs, maps)


def rearranged(array: Array, map: AffineMap, layout: Sequence[Expr]) -> Array:
    """An array that `map` indexes, rearranged so that `layout` indexes it. Zeros fill up a partial last block."""
    import numpy as np

    subscripts = list(map.results)
    for loop, size in dict(filter(None, (structured.block_of(expr) for expr in layout))).items():
        dim = subscripts.index(Dim(loop))
        count = ceildiv(array.shape[dim], size)
        if missing := count * size - array.shape[dim]:
            array = np.pad(array, [(0, missing if at == dim else 0) for at in range(array.ndim)])
        array = array.reshape(*array.shape[:dim], count, size, *array.shape[dim + 1 :])
        subscripts[dim : dim + 1] = Dim(loop) // size, Dim(loop) % size
    return array.transpose([subscripts.index(expr) for expr in layout])

"""The tensor and bufferization dialects. A tensor is an array that is never changed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyopt.dialects import bufferization, memref, shaped, tensor
from pyopt.interpreter.dialects.control import yields
from pyopt.interpreter.errors import Trap
from pyopt.interpreter.machine import Frame, executes
from pyopt.interpreter.memory import MemRef, Sizes, checked_index, out_of_bounds, slices
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import MemRefType, Operation, Shape, ShapedType, Type, Value, element_of
from pyopt.ir.types import compatible_shapes

yields(tensor.Yield)
executes(bufferization.DeallocTensor)(lambda op, frame: None)


def sizes_of(value: Value, frame: Frame) -> Sizes:
    """The sizes that a tensor or a memref, ranked or not, has at run time."""
    held = frame[value]
    if isinstance(held, MemRef):
        return held.sizes
    return tuple(held.shape[: held.ndim - len(frame.interpreter.lanes(element_of(value.type)))])


def _mismatch(given: Sequence[int], wanted: Sequence[int | None], what: str) -> str:
    return f"{what} has the shape {list(given)}, but needs {list(wanted)}".replace("None", "?")


def require_sizes(given: Sequence[int], wanted: Sequence[int | None], what: str) -> None:
    if not compatible_shapes(given, wanted):
        raise Trap(_mismatch(given, wanted, what))


def claimed_sizes(op: Operation, frame: Frame, given: Sequence[int], claimed: Shape, what: str) -> list[int]:
    """Check the actual sizes against those that the op states. Gives the stated ones, or the actual one for a `?`."""
    if len(given) != len(claimed):
        raise Trap(_mismatch(given, claimed, what))
    if not compatible_shapes(given, claimed):
        frame.interpreter.false_claim(op, _mismatch(given, claimed, what))
    return [size if claim is None else claim for size, claim in zip(given, claimed, strict=True)]


def _resized(array: Data, sizes: Sequence[int], element: Type, frame: Frame) -> Data:
    """Cut off, or filled up with undefined elements, where the sizes are not the array's."""
    if array.shape[: len(sizes)] == tuple(sizes):
        return array
    result, common = frame.interpreter.undefined(sizes, element), tuple(map(slice, map(min, array.shape, sizes)))
    result[common] = array[common]
    return result


def as_memref(value: Value, frame: Frame) -> MemRef:
    """A memref itself, or a new buffer with a tensor's contents."""
    held = frame[value]
    return held if isinstance(held, MemRef) else MemRef.holding(held, numbers(value.type), len(sizes_of(value, frame)))


@executes(tensor.Dim, memref.Dim)
def dim(op: tensor.Dim | memref.Dim, frame: Frame) -> Data:
    sizes, axis = sizes_of(op.source, frame), frame[op.index]
    if not 0 <= axis < len(sizes):
        raise Trap(f"out of bounds: there is no dimension {axis} at rank {len(sizes)}")
    return np.int64(sizes[axis])


@executes(tensor.Rank, memref.Rank)
def rank(op: tensor.Rank | memref.Rank, frame: Frame) -> Data:
    return np.int64(len(sizes_of(op.source, frame)))


@executes(tensor.Cast, memref.Cast)
def cast(op: tensor.Cast | memref.Cast, frame: Frame) -> Data:
    source, type = frame[op.source], op.result.type
    if not isinstance(type, ShapedType):
        return source
    sizes = claimed_sizes(op, frame, sizes_of(op.source, frame), type.shape, "the source")
    if isinstance(type, MemRefType):
        given, layout = [source.offset, *source.strides], type.strided
        claimed = (layout.offset, *layout.strides) if layout and 0 not in sizes else (None,) * len(given)
        matters = [True, *(size > 1 for size in sizes)]
        claimed = tuple(claim if counts else None for claim, counts in zip(claimed, matters, strict=True))
        offset, *strides = claimed_sizes(op, frame, given, claimed, "the layout, as offset and strides,")
        return source.view(offset, sizes, strides)
    return _resized(source, sizes, type.element, frame)


@executes(tensor.Bitcast)
def bitcast(op: tensor.Bitcast, frame: Frame) -> Data:
    return np.asarray(numbers(op.result.type).from_bits(numbers(op.source.type).to_bits(frame[op.source])))


@executes(tensor.Empty, bufferization.AllocTensor)
def empty(op: Any, frame: Frame) -> Data:
    if isinstance(op, bufferization.AllocTensor) and op.copy:
        return frame[op.copy]
    return frame.interpreter.undefined(frame.shape(op.result.type, op.dynamic_sizes), op.result.type.element)


@executes(tensor.Splat)
def splat(op: tensor.Splat, frame: Frame) -> Data:
    result = empty(op, frame)
    result[...] = frame[op.input]
    return result


@executes(tensor.FromElements)
def from_elements(op: tensor.FromElements, frame: Frame) -> Data:
    type = op.result.type
    shape = (*type.static_shape, *frame.interpreter.lanes(type.element))
    return np.array(frame.all(op.elements), numbers(type).dtype).reshape(shape)


@executes(tensor.Generate)
def generate(op: tensor.Generate, frame: Frame) -> Data:
    result = empty(op, frame)
    for point in np.ndindex(result.shape[: op.result.type.rank]):
        (result[point],) = frame.run(op.body, list(np.array(point, np.int64)))
    return result


@executes(tensor.Pad)
def pad(op: tensor.Pad, frame: Frame) -> Data:
    low, high, inner = frame.ints(op.mixed_low), frame.ints(op.mixed_high), sizes_of(op.source, frame)
    sizes = list(map(sum, zip(low, inner, high, strict=True)))
    sizes = claimed_sizes(op, frame, sizes, op.result.type.shape, "the padded tensor")
    result, is_padding = frame.interpreter.undefined(sizes, op.result.type.element), np.ones(sizes, bool)
    middle = slices(low, inner, [1] * len(low), sizes)
    result[middle], is_padding[middle] = frame[op.source], False
    for point in np.argwhere(is_padding).astype(np.int64):
        (result[tuple(point)],) = frame.run(op.body, list(point))
    return result


@executes(tensor.Concat)
def concatenate(op: tensor.Concat, frame: Frame) -> Data:
    across = [None if dim == op.dim else size for dim, size in enumerate(sizes_of(op.inputs[0], frame))]
    for part in op.inputs:
        require_sizes(sizes_of(part, frame), across, "an input")
    return np.concatenate(frame.all(op.inputs), op.dim)


@executes(tensor.Extract)
def extract(op: tensor.Extract, frame: Frame) -> Data:
    source, indices = frame[op.tensor], frame.all(op.indices)
    if not any(map(np.ndim, indices)):
        return source[checked_index(indices, source.shape)]
    for dim, positions in enumerate(indices):  # a linalg op runs many iterations at once
        if message := out_of_bounds(positions, source.shape[dim], f"dimension {dim}"):
            raise Trap(message)
    return source[tuple(indices)]


@executes(tensor.Insert)
def insert(op: tensor.Insert, frame: Frame) -> Data:
    result = np.array(frame[op.dest])
    result[checked_index(frame.all(op.indices), result.shape)] = frame[op.scalar]
    return result


def _places(op: tensor.Indexing, frame: Frame) -> tuple[Data, ...]:
    """A NumPy index of the whole tensor, which gives the slices."""
    indices, sizes = numbers(op.indices.type).signed(frame[op.indices]), sizes_of(op.whole, frame)
    shape = (*indices.shape[:-1], *(1 if dim in op.dims else sizes[dim] for dim in op.slice_dims))
    point = list(np.indices(shape))
    positions = [indices[(*point[: op.batch_rank], number)].astype(np.int64) for number in range(len(op.dims))]
    for dim, position in zip(op.dims, positions, strict=True):
        if message := out_of_bounds(position, sizes[dim], f"dimension {dim}"):
            raise Trap(message)
    return tuple(op.place(point, positions))


@executes(tensor.Gather)
def gather(op: tensor.Gather, frame: Frame) -> Data:
    return np.asarray(frame[op.source][_places(op, frame)])


@executes(tensor.Scatter)
def scatter(op: tensor.Scatter, frame: Frame) -> Data:
    result, places = np.array(frame[op.dest]), _places(op, frame)
    require_sizes(sizes_of(op.source, frame), np.shape(places[0]), "the source")
    result[places] = frame[op.source]
    return result


def slice_lists(op: shaped.Strided, frame: Frame) -> tuple[list[int], list[int], list[int]]:
    return frame.ints(op.mixed_offsets), frame.ints(op.mixed_sizes), frame.ints(op.mixed_strides)


@executes(tensor.ExtractSlice)
def extract_slice(op: tensor.ExtractSlice, frame: Frame) -> Data:
    source = frame[op.source]
    return source[slices(*slice_lists(op, frame), source.shape)].squeeze(tuple(op.dropped_dims))


def insert_into(whole: Data, op: tensor.InsertSlice | tensor.ParallelInsertSlice, frame: Frame) -> None:
    offsets, sizes, strides = slice_lists(op, frame)
    require_sizes(sizes_of(op.source, frame), [sizes[dim] for dim in op.kept_dims], "the source")
    whole[slices(offsets, sizes, strides, whole.shape)] = np.expand_dims(frame[op.source], tuple(op.dropped_dims))


@executes(tensor.InsertSlice)
def insert_slice(op: tensor.InsertSlice, frame: Frame) -> Data:
    result = np.array(frame[op.dest])
    insert_into(result, op, frame)
    return result


def reshaped_sizes(op: Any, frame: Frame) -> list[int]:
    """The sizes of what a collapse_shape, expand_shape or reshape gives, for tensors and memrefs."""
    source = sizes_of(op.operands[0], frame)

    def collapse(sizes: Sequence[int]) -> list[int]:
        return [math.prod(sizes[dim] for dim in group) for group in op.reassociation]

    if isinstance(op, tensor.CollapseShape | memref.CollapseShape):
        sizes = collapse(source)
    elif isinstance(op, tensor.ExpandShape | memref.ExpandShape):
        sizes = frame.ints(op.mixed_sizes)
        require_sizes(source, collapse(sizes), "the source")
    else:
        sizes = as_memref(op.shape, frame).read().tolist()
    if math.prod(sizes) != math.prod(source) or min(sizes, default=0) < 0:
        if math.prod(sizes) > math.prod(source):
            raise Trap(f"cannot reshape {list(source)} to {sizes}")
        frame.interpreter.false_claim(op, f"cannot reshape {list(source)} to {sizes}")
        sizes = [max(size, 0) for size in sizes]
    if isinstance(op.result.type, ShapedType):
        require_sizes(sizes, op.result.type.shape, "the result")
    return sizes


@executes(tensor.CollapseShape, tensor.ExpandShape, tensor.Reshape)
def reshape(op: Operation, frame: Frame) -> Data:
    lanes = frame.interpreter.lanes(element_of(op.result.type))
    sizes = reshaped_sizes(op, frame)
    return frame[op.operands[0]].reshape((-1, *lanes))[: math.prod(sizes)].reshape((*sizes, *lanes))


@executes(bufferization.ToTensor)
def to_tensor(op: bufferization.ToTensor, frame: Frame) -> Data:
    return np.asarray(frame[op.buffer].read())


@executes(bufferization.ToBuffer)
def to_buffer(op: bufferization.ToBuffer, frame: Frame) -> MemRef:
    return as_memref(op.tensor, frame)


@executes(bufferization.Clone)
def clone(op: bufferization.Clone, frame: Frame) -> MemRef:
    source = frame[op.input]
    return MemRef.holding(source.read(), source.numbers, len(source.sizes))


@executes(bufferization.MaterializeInDestination)
def materialize(op: bufferization.MaterializeInDestination, frame: Frame) -> Data:
    require_sizes(sizes_of(op.source, frame), sizes_of(op.dest, frame), "the source")
    if not op.output:
        frame[op.dest].write(..., frame[op.source])
    return frame[op.source]

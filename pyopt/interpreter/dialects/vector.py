"""The vector ops that work on values. A vector is an array, with its scalable dimensions multiplied by vscale."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from pyopt.dialects import arith, vector
from pyopt.dialects.vector.kinds import kinds_for
from pyopt.interpreter.dialects.arith import binary_kernel, cast_kernel, neutral_element
from pyopt.interpreter.dialects.control import yields
from pyopt.interpreter.dialects.math import fma_kernel
from pyopt.interpreter.machine import Frame, Interpreter, Kernel, computes, executes
from pyopt.interpreter.memory import checked_index, require_slice, slices
from pyopt.interpreter.numbers import Data, numbers
from pyopt.interpreter.runtime import PUNCTUATION, spell_number
from pyopt.ir import FloatType, Operation, Type, VectorType, element_of

POISON = -1  # as a position

yields(vector.Yield)
executes(vector.VectorScale)(lambda op, frame: np.int64(frame.interpreter.vscale))
executes(vector.Step)(lambda op, frame: np.arange(*_lanes(op, frame), dtype=np.int64))
executes(vector.Broadcast)(lambda op, frame: np.broadcast_to(frame[op.source], _lanes(op, frame)))
executes(vector.ShapeCast)(lambda op, frame: frame[op.source].reshape(_lanes(op, frame)))
executes(vector.Transpose)(lambda op, frame: frame[op.vector].transpose(op.permutation))
executes(vector.ToElements)(lambda op, frame: list(np.ravel(frame[op.source])))
executes(vector.Interleave)(lambda op, frame: np.stack(frame.all(op.operands), -1).reshape(_lanes(op, frame)))
executes(vector.Deinterleave)(lambda op, frame: [frame[op.source][..., first::2] for first in (0, 1)])


def _lanes(op: Operation, frame: Frame) -> tuple[int, ...]:
    return frame.interpreter.lanes(op.result.type)


def _poison(op: Operation, frame: Frame) -> Data:
    return frame.interpreter.undefined((), op.result.type)[()]


@executes(vector.FromElements)
def from_elements(op: vector.FromElements, frame: Frame) -> Data:
    return np.array(frame.all(op.elements), numbers(op.result.type).dtype).reshape(_lanes(op, frame))


@executes(vector.Extract)
def extract(op: vector.Extract, frame: Frame) -> Data:
    source, position = frame[op.source], frame.ints(op.position)
    if POISON in position:
        return _poison(op, frame)
    return np.reshape(source[checked_index(position, source.shape)], _lanes(op, frame))[()]


@executes(vector.Insert)
def insert(op: vector.Insert, frame: Frame) -> Data:
    result, position = np.array(frame[op.dest]), frame.ints(op.position)
    if POISON in position:
        return _poison(op, frame)
    part = np.reshape(frame[op.value_to_store], result.shape[len(position) :])
    result[checked_index(position, result.shape)] = part[()]
    return result


@executes(vector.Shuffle)
def shuffle(op: vector.Shuffle, frame: Frame) -> Data:
    choices = [np.atleast_1d(part) for part in (*frame.all(op.operands), _poison(op, frame))]
    return np.concatenate(choices)[list(op.mask)]  # so the position of poison picks from the last part


def _scaled(counts: Iterable[int], type: VectorType, frame: Frame) -> list[int]:
    """Multiply by vscale the counts that belong to scalable dimensions. The first count belongs to dimension 0."""
    return [n * frame.interpreter.vscale if dim in type.scalable else n for dim, n in enumerate(counts)]


@executes(vector.ExtractStridedSlice)
def extract_strided_slice(op: vector.ExtractStridedSlice, frame: Frame) -> Data:
    source = frame[op.source]
    return source[slices(op.offsets, _scaled(op.sizes, op.source.type, frame), op.strides, source.shape)]


@executes(vector.InsertStridedSlice)
def insert_strided_slice(op: vector.InsertStridedSlice, frame: Frame) -> Data:
    result, part = np.array(frame[op.dest]), frame[op.value_to_store]
    sizes = (1,) * (result.ndim - part.ndim) + part.shape
    result[slices(op.offsets, sizes, [1] * len(sizes), result.shape)] = part
    return result


def _scalable_part(position: int, type: VectorType, whole: Data, frame: Frame) -> slice:
    start, size = _scaled([position], type, frame)[0], frame.interpreter.lanes(type)[0]
    require_slice([start], [size], [1], whole.shape)
    return slice(start, start + size)


@executes(vector.ScalableExtract)
def scalable_extract(op: vector.ScalableExtract, frame: Frame) -> Data:
    return frame[op.source][_scalable_part(op.pos, op.result.type, frame[op.source], frame)]


@executes(vector.ScalableInsert)
def scalable_insert(op: vector.ScalableInsert, frame: Frame) -> Data:
    result = np.array(frame[op.dest])
    result[_scalable_part(op.pos, op.value_to_store.type, result, frame)] = frame[op.value_to_store]
    return result


@executes(vector.BitCast)
def bitcast(op: vector.BitCast, frame: Frame) -> Data:
    """Element 0 holds the lowest bits."""
    given, made = (value.type.element.width for value in (op.source, op.result))
    patterns = np.ravel(numbers(op.source.type).to_bits(frame[op.source])).tolist()
    whole = sum(pattern << at * given for at, pattern in enumerate(patterns))
    parts = [whole >> low & ((1 << made) - 1) for low in range(0, len(patterns) * given, made)]
    return numbers(op.result.type).from_bits(np.array(parts, object)).reshape(_lanes(op, frame))


def _leading_lanes(counts: Sequence[int], lanes: Sequence[int]) -> Data:
    mask = np.zeros(lanes or 1, bool)
    mask[tuple(slice(max(count, 0)) for count in counts)] = True
    return mask.reshape(lanes)


@executes(vector.CreateMask)
def create_mask(op: vector.CreateMask, frame: Frame) -> Data:
    return _leading_lanes(frame.ints(op.values), _lanes(op, frame))


@executes(vector.ConstantMask)
def constant_mask(op: vector.ConstantMask, frame: Frame) -> Data:
    return _leading_lanes(_scaled(op.mask_dim_sizes, op.result.type, frame), _lanes(op, frame))


@executes(vector.Mask)
def mask(op: vector.Mask, frame: Frame) -> Data:
    frame.mask = frame[op.mask]
    results, frame.mask = frame.run(op.body), None
    return [np.where(frame[op.mask], results[0], frame[op.passthru])] if op.passthru else results


def _spell(value: Data, element: Type) -> str:
    if np.ndim(value) == 0:
        return spell_number(value, element)
    return f"( {', '.join(_spell(row, element) for row in value)} )"


@executes(vector.Print)
def print_value(op: vector.Print, frame: Frame) -> None:
    if op.string_literal is not None:
        frame.interpreter.out.write(op.string_literal)
        return
    text = ""
    if op.source:
        value, type = frame[op.source], op.source.type
        text = _spell(np.atleast_1d(value) if isinstance(type, VectorType) else value, element_of(type))
    frame.interpreter.out.write(text + PUNCTUATION[op.punctuation])


def _combining_op(kind: str, type: Type) -> Any:
    return kinds_for(element_of(type))[kind]


def _combiner(kind: str, type: Type) -> Kernel:
    return binary_kernel(_combining_op(kind, type), type)


def _reduce(op: Any, values: Data, dims: Sequence[int], mask: Data, frame: Frame) -> Data:
    """Combine, in order, the accumulator and the lanes along `dims` that are not masked off."""
    combine, lanes = _combiner(op.kind, op.result.type), _lanes(op, frame)
    active = np.broadcast_to(True if mask is None else mask, values.shape)
    rows, actives = (np.moveaxis(x, dims, range(len(dims))).reshape(-1, *lanes) for x in (values, active))
    total = frame[op.acc] if op.acc else neutral_element(_combining_op(op.kind, op.result.type), op.result.type)
    for row, is_active in zip(rows, actives, strict=True):
        total = np.where(is_active, combine(total, row), total)[()]
    return total


@executes(vector.Reduction)
def reduction(op: vector.Reduction, frame: Frame) -> Data:
    return _reduce(op, np.atleast_1d(frame[op.vector]), [0], frame.mask, frame)


@executes(vector.MultiDimReduction)
def multi_reduction(op: vector.MultiDimReduction, frame: Frame) -> Data:
    return _reduce(op, frame[op.source], sorted(op.reduction_dims), frame.mask, frame)


@executes(vector.Scan)
def scan(op: vector.Scan, frame: Frame) -> list[Data]:
    parts = list(np.moveaxis(frame[op.source], op.reduction_dim, 0))
    parts = parts if op.inclusive else [frame[op.initial_value], *parts[:-1]]
    totals = list(accumulate(parts, _combiner(op.kind, op.dest.type)))
    return [np.stack(totals, op.reduction_dim), np.asarray(totals[-1])]


@executes(vector.Contraction)
def contraction(op: vector.Contraction, frame: Frame) -> Data:
    """Spread both factors over all the loops, multiply, and reduce along the loops that the result lacks."""
    element, loops = element_of(op.result.type), range(len(op.iterator_types))
    kept = list(op.indexing_maps[2].projected_dims or ())
    factors = []
    for value, map in zip((op.lhs, op.rhs), op.indexing_maps, strict=False):
        extend = arith.ExtF if isinstance(element, FloatType) else arith.ExtSI
        wide, own_loops = np.asarray(cast_kernel(extend, value.type, element)(frame[value])), map.projected_dims or ()
        factors.append(np.expand_dims(wide.transpose(np.argsort(own_loops)), [n for n in loops if n not in own_loops]))
    order = [loop for loop in loops if loop not in kept] + kept
    products = _combiner("mul", element)(*factors).transpose(order)
    mask = None if frame.mask is None else frame.mask.transpose(order)
    return _reduce(op, products, range(len(order) - len(kept)), mask, frame)


@computes(vector.FMA)
def fused_multiply_add(op: vector.FMA, interpreter: Interpreter) -> Kernel:
    return fma_kernel(numbers(op.result.type))


@executes(vector.OuterProduct)
def outer_product(op: vector.OuterProduct, frame: Frame) -> Data:
    type, lhs, rhs = op.result.type, frame[op.lhs], frame[op.rhs]
    lhs = lhs[:, None] if type.rank == 2 else lhs
    if not op.acc:
        return _combiner("mul", type)(lhs, rhs)
    if op.kind == "add" and isinstance(type.element, FloatType):
        result = fma_kernel(numbers(type))(lhs, rhs, frame[op.acc])
    else:
        result = _combiner(op.kind, type)(_combiner("mul", type)(lhs, rhs), frame[op.acc])
    return result if frame.mask is None else np.where(frame.mask, result, frame[op.acc])

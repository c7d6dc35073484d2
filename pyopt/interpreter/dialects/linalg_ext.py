"""Scans, sorts, scatters and attention, and the globals of ml_program."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from functools import cmp_to_key, partial
from typing import Any

import numpy as np

from pyopt.dialects import ml_program, tm_tensor
from pyopt.dialects.common import linalg_ext
from pyopt.interpreter.dialects.arith import literal
from pyopt.interpreter.dialects.control import yields
from pyopt.interpreter.dialects.tensor import as_memref, require_sizes, sizes_of
from pyopt.interpreter.machine import Frame, executes
from pyopt.interpreter.memory import MemRef, checked_index
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import Value, i1

yields(linalg_ext.Yield)


def _contents(values: Sequence[Value], frame: Frame) -> list[Data]:
    """A copy of the elements of each tensor or memref, which the caller may change."""
    return [np.array(as_memref(value, frame).read()) for value in values]


def _finish(op: linalg_ext.Extension, frame: Frame, arrays: Sequence[Data]) -> Sequence[Data]:
    """On tensors the arrays are the results, and on memrefs they are written to the outputs."""
    if op.results:
        return arrays
    for output, array in zip(op.outputs, arrays, strict=True):
        frame[output].write(..., array)
    return []


def _rows(op: linalg_ext.AlongRows, frame: Frame, arrays: Sequence[Data]) -> Iterator[list[Data]]:
    """Views of the same row in each array."""
    rank = op.operands[0].type.rank
    moved = [np.moveaxis(array, op.dimension, rank - 1) for array in arrays]
    for array in moved:
        require_sizes(array.shape[: rank - 1], moved[0].shape[: rank - 1], "the set of an operand's rows")
    return ([array[row] for array in moved] for row in np.ndindex(moved[0].shape[: rank - 1]))


@executes(linalg_ext.Scan)
def scan(op: linalg_ext.Scan, frame: Frame) -> Sequence[Data]:
    source, output, accumulator = _contents(op.operands, frame)
    require_sizes(output.shape, source.shape, "the output")
    for elements, totals, last in _rows(op, frame, [source, output, np.expand_dims(accumulator, op.dimension)]):
        for at in range(len(elements)):
            if at:
                (last[0],) = frame.run(op.body, [totals[at - 1], elements[at if op.inclusive else at - 1]])
            elif op.inclusive:
                last[0] = elements[0]
            totals[at] = last[0]
    return _finish(op, frame, [output, accumulator])


def _order(op: linalg_ext.AlongRows, frame: Frame, these: Sequence[Data], those: Sequence[Data]) -> int:
    """Negative if these go before those, positive if after, and zero for a tie."""

    def goes_first(firsts: Sequence[Data], seconds: Sequence[Data]) -> int:
        return int(frame.run(op.body, [x for pair in zip(firsts, seconds, strict=True) for x in pair])[0])

    return goes_first(those, these) - goes_first(these, those)


@executes(linalg_ext.Sort)
def sort(op: linalg_ext.Sort, frame: Frame) -> Sequence[Data]:
    """By merging, since `sorted` would leave NaNs, which tie with everything, elsewhere than compiled code does."""
    arrays, key = _contents(op.unsorted, frame), cmp_to_key(partial(_order, op, frame))
    for operand in op.operands:
        require_sizes(sizes_of(operand, frame), sizes_of(op.operands[0], frame), "an operand")
    for rows in _rows(op, frame, arrays):
        runs: list[list[Any]] = [[entry] for entry in zip(*map(np.copy, rows), strict=True)]
        while len(runs) > 1:
            runs = [list(heapq.merge(*runs[at : at + 2], key=key)) for at in range(0, len(runs), 2)]
        for at, entry in enumerate(runs[0] if runs else ()):
            for row, element in zip(rows, entry, strict=True):
                row[at] = element
    return _finish(op, frame, arrays)


@executes(linalg_ext.TopK)
def top_k(op: linalg_ext.TopK, frame: Frame) -> Sequence[Data]:
    inputs, outputs = _contents(op.inputs, frame), _contents(op.outputs, frame)
    require_sizes(inputs[-1].shape, inputs[0].shape, "the input of indices")
    require_sizes(outputs[1].shape, outputs[0].shape, "the output of indices")
    for best, indices, elements, *given in _rows(op, frame, outputs + inputs):
        for element, index in zip(elements, given[0] if given else range(len(elements)), strict=True):
            slot = len(best)
            while slot:
                order = _order(op, frame, [element], [best[slot - 1]])
                is_nan = element != element
                if order > 0 or (order == 0 and (index >= indices[slot - 1] or is_nan)):
                    break
                slot -= 1
            for row, entry in (best, element), (indices, index):
                row[:] = np.insert(row, slot, entry, axis=0)[:-1]
    return _finish(op, frame, outputs)


@executes(linalg_ext.Scatter)
def scatter(op: linalg_ext.Scatter, frame: Frame) -> Sequence[Data]:
    updates, indices, *masks, output = _contents(op.operands, frame)
    sizes, rank, batch_rank = sizes_of(op.inputs[0], frame), op.outputs[0].type.rank, op.batch_rank
    for array in indices, *masks:
        require_sizes(array.shape[:batch_rank], sizes[:batch_rank], "the batch of indices")
    for point in np.ndindex(sizes):
        batch, window = point[:batch_rank], point[batch_rank:]
        if all(mask[batch] for mask in masks):
            target = [0] * (rank - len(window)) + list(window)
            for dim, offset in zip(op.indexed_dims, np.ravel(indices[batch]), strict=True):
                target[dim] += int(offset)
            place = checked_index(target, output.shape)
            (output[place],) = frame.run(op.body, [updates[point], output[place]])
    return _finish(op, frame, [output])


@executes(tm_tensor.Attention)
def attention(op: tm_tensor.Attention, frame: Frame) -> Sequence[Data]:
    query, key, value, *masks = (array.astype(np.float64) for array in _contents(op.inputs, frame))
    *batch, rows, depth = query.shape
    require_sizes(key.shape, (*batch, None, depth), "the input of keys")
    require_sizes(value.shape, (*key.shape[:-1], None), "the input of values")
    require_sizes(sizes_of(op.outputs[0], frame), (*batch, rows, value.shape[-1]), "the output")
    scores = query @ key.swapaxes(-1, -2) * (op.scale.value if op.scale else 1 / np.sqrt(depth))
    for mask, type in zip(masks, (operand.type for operand in op.inputs[3:]), strict=True):
        shape = [1 if given == 1 else size for given, size in zip(type.shape, scores.shape, strict=True)]
        require_sizes(mask.shape, shape, "the mask")
        scores += np.where(mask, 0, -np.inf) if type.element is i1 else mask
    weights = np.exp(scores - scores.max(-1, keepdims=True, initial=np.finfo(np.float64).min))
    result = weights @ value / np.maximum(weights.sum(-1, keepdims=True), 1)
    return _finish(op, frame, [numbers(op.outputs[0].type).fit(result)])


def _storage(op: ml_program.GlobalAccess, frame: Frame) -> MemRef:
    interpreter = frame.interpreter
    variable = op.variable(interpreter.symbols)
    if variable not in interpreter.globals:
        type = variable.type
        contents = interpreter.undefined(type.static_shape, type.element)
        if variable.value:
            contents[...] = literal(variable.value, interpreter)
        interpreter.globals[variable] = MemRef.holding(contents, numbers(type), type.rank)
    return interpreter.globals[variable]


executes(ml_program.Load)(lambda op, frame: np.asarray(_storage(op, frame).read()))
executes(ml_program.GlobalStore)(lambda op, frame: _storage(op, frame).write(..., frame[op.value]))

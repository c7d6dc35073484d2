"""Destination-passing style for the tensor ops that make a new tensor: it starts empty, and other ops update it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from pyopt.dialects import affine, bufferization, linalg, shaped, tensor
from pyopt.dialects.linalg.structured import build_body
from pyopt.ir import AffineMap, Builder, Index, Operation, ScalarType, Value, as_int
from pyopt.ir.affine import dims
from pyopt.rewrite import Outcome, Refused, Rules
from pyopt.transforms.structured.generic import generalize

RULES = Rules()


def to_destination_style(op: Operation) -> Operation:
    """A splat, generate, from_elements, pad or concat  →  updates of an empty tensor. Gives the last of them."""
    if not (rules := RULES[type(op)]):
        raise Refused(op, "it is not a tensor op that makes a new tensor", "rewritten")
    b = Builder(op)
    is_copy = isinstance(op, tensor.Pad) and op.nofold and all(as_int(n) == 0 for n in op.mixed_low + op.mixed_high)
    result = _copy_of(op, b) if is_copy else rules[0](op, b)
    assert isinstance(result, Value)
    last = result.owner if isinstance(result.owner, Operation) else b.created[-1]
    op.replace_with([shaped.cast(b, result, op.result.type)], last)
    maps = [made for made in b.created if isinstance(made, linalg.Map)]
    generics: dict[Operation, Operation] = {made: generalize(made) for made in maps}  # as in MLIR
    return generics.get(last, last)


def _copy_of(op: Operation, b: Builder) -> Value:
    """A pad that adds nothing, and must not be folded, is there to make a copy."""
    source = op.operands[0]
    dynamic = [
        b.index(size) for size, extent in zip(shaped.sizes(b, source), source.type.shape, strict=True) if extent is None
    ]
    return b(linalg.copy(source, b(bufferization.AllocTensor(dynamic, result=source.type))))


def map_elements(b: Builder, inputs: Sequence[Value], output: Value, body: linalg.structured.BodyBuilder) -> Value:
    if not inputs:
        return b(linalg.Map([], [output], body=build_body([output], body)))
    rank = output.type.rank
    maps = [AffineMap.identity(rank)] * (len(inputs) + 1)
    return b(linalg.generic(inputs, [output], maps, [linalg.PARALLEL] * rank, body))


def _fill(b: Builder, value: Value, output: Value) -> Value:
    if isinstance(value.type, ScalarType):
        return b(linalg.fill(value, output))
    return map_elements(b, [], output, lambda *_: [value])


def _computed(b: Builder, op: tensor.Computed, sizes: Sequence[Index]) -> Value:
    """A tensor that has what the op's body yields for each element."""
    output = shaped.allocate_as(b, op.result.type, sizes)
    ignores_indices = not any(argument.users for argument in op.body.arguments)
    if ignores_indices and all(inner.constant_value() for inner in op.body.ops[:-1]):
        return _fill(b, b.move_body(op.body, op.body.arguments)[0], output)
    indices = range(len(sizes))
    return map_elements(b, [], output, lambda b, _: b.move_body(op.body, [b(linalg.Index(dim=dim)) for dim in indices]))


@RULES.on(tensor.Splat)
def fill_splat(op: tensor.Splat, b: Builder) -> Outcome:
    """splat x  →  fill x into empty"""
    return _fill(b, op.input, shaped.allocate_as(b, op.result.type, op.mixed_sizes))


@RULES.on(tensor.Generate)
def generate_by_linalg(op: tensor.Generate, b: Builder) -> Outcome:
    """generate  →  map on empty"""
    return _computed(b, op, op.mixed_sizes)


@RULES.on(tensor.FromElements)
def insert_elements(op: tensor.FromElements, b: Builder) -> Outcome:
    """from_elements x, y  →  insert y into (insert x into empty)"""
    result = b(tensor.Empty(result=op.result.type))
    ranges = [b.indices(range(extent)) for extent in op.result.type.static_shape]
    for element, indices in zip(op.elements, product(*ranges), strict=True):
        result = b(tensor.Insert(element, result, indices))
    return result


@RULES.on(tensor.Pad)
def insert_into_padding(op: tensor.Pad, b: Builder) -> Outcome:
    """pad t  →  insert_slice t into a tensor of padding"""
    if any((amount or 0) < 0 for amount in op.static_low + op.static_high):  # the slice would be out of bounds
        raise op.error("cannot pad by a negative amount; crop with tensor.extract_slice")
    sizes = shaped.sizes(b, op.source)
    padded = [shaped.reify(b, op.result, dim) for dim in range(len(sizes))]
    return shaped.insert_slice(b, op.source, _computed(b, op, padded), op.mixed_low, sizes)


@RULES.on(tensor.Concat)
def insert_one_by_one(op: tensor.Concat, b: Builder) -> Outcome:
    """concat s, t  →  insert_slice t into (insert_slice s into empty)"""
    start, size = dims(2)
    all_sizes = [shaped.sizes(b, part) for part in op.inputs]
    starts: list[Index] = [0]
    for sizes in all_sizes:
        starts.append(affine.apply(b, start + size, [starts[-1], sizes[op.dim]]))
    total = [starts[-1] if dim == op.dim else extent for dim, extent in enumerate(all_sizes[0])]
    result = shaped.allocate_as(b, op.result.type, total)
    for part, sizes, offset in zip(op.inputs, all_sizes, starts, strict=False):
        offsets = [offset if dim == op.dim else 0 for dim in range(len(sizes))]
        result = shaped.insert_slice(b, part, result, offsets, sizes)
    return result

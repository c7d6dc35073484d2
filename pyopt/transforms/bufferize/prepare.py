"""Rewrites on tensors that leave the walk few kinds of op, and more that it can do in place."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from pyopt.dialects import affine, arith, cf, func, linalg, scf, shaped, tensor, ub
from pyopt.dialects.builtin import Module, UnrealizedConversionCast
from pyopt.ir import (
    AffineMap,
    Block,
    Builder,
    DenseElements,
    Index,
    IntegerType,
    Region,
    ScalarType,
    TensorType,
    Type,
    Value,
    i1,
)
from pyopt.ir.affine import dims
from pyopt.ir.attributes import scalar_from_bits
from pyopt.rewrite import Outcome, Rules, apply_rules
from pyopt.transforms import decompose, elementwise
from pyopt.transforms.blocks import drop_unreachable
from pyopt.transforms.bufferize.buffers import is_tensor, touches_tensors
from pyopt.transforms.bufferize.destinations import choose_destinations
from pyopt.transforms.forall import separate_shared_reads

RULES = Rules()
LARGEST_SPLAT_GLOBAL = 1024  # elements; a larger splat is filled in at run time rather than stored in the program


def prepare(module: Module) -> None:
    for function in module.walk(func.Func):
        ops = function.walk()
        if any(map(touches_tensors, ops)):
            for region in (region for op in ops for region in op.regions if len(region.blocks) > 1):
                split_edges(region)
    apply_rules(module, RULES + elementwise.RULES + decompose.RULES)
    choose_destinations(module)
    for loop in module.walk(scf.Forall):
        separate_shared_reads(loop)


# Every new tensor becomes an empty one that ops then update.


def _map(b: Builder, inputs: Sequence[Value], output: Value, body: linalg.structured.BodyBuilder) -> Value:
    rank = output.type.rank
    maps = [AffineMap.identity(rank)] * (len(inputs) + 1)
    return b(linalg.generic(inputs, [output], maps, [linalg.PARALLEL] * rank, body))


def _fill(b: Builder, value: Value, output: Value) -> Value:
    if isinstance(value.type, ScalarType):
        return b(linalg.fill(value, output))
    return _map(b, [], output, lambda *_: [value])


def _computed(b: Builder, op: tensor.Computed, sizes: Sequence[Index]) -> Value:
    """A tensor that has what the op's body yields for each element."""
    output = shaped.allocate_as(b, op.result.type, sizes)
    ignores_indices = not any(argument.users for argument in op.body.arguments)
    if ignores_indices and all(inner.constant_value() for inner in op.body.ops[:-1]):
        return _fill(b, b.move_body(op.body, op.body.arguments)[0], output)
    indices = range(len(sizes))
    return _map(b, [], output, lambda b, _: b.move_body(op.body, [b(linalg.Index(dim=dim)) for dim in indices]))


@RULES.on(tensor.Splat)
def fill_splat(op: tensor.Splat, b: Builder) -> Outcome:
    """splat x  →  fill x into empty"""
    return _fill(b, op.input, shaped.allocate_as(b, op.result.type, op.mixed_sizes))


@RULES.on(arith.Constant)
def fill_large_splat(op: arith.Constant, b: Builder) -> Outcome:
    """constant dense<x>  →  splat x"""
    value, type = op.value, op.result.type
    if not is_tensor(op.result) or not isinstance(value, DenseElements) or not isinstance(type.element, ScalarType):
        return None
    if not value.is_splat or type.size <= LARGEST_SPLAT_GLOBAL:
        return None
    return b.insert(tensor.Splat(b.materialize(scalar_from_bits(value.bits[0], type.element)), result=type))


@RULES.on(ub.Poison)
def empty_poison(op: ub.Poison, b: Builder) -> Outcome:
    """poison  →  empty"""
    type = op.result.type
    return shaped.allocate_as(b, type, [0] * type.rank) if isinstance(type, TensorType) else None


@RULES.on(tensor.Generate)
def generate_by_linalg(op: tensor.Generate, b: Builder) -> Outcome:
    """generate  →  generic on empty"""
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
    low, size, high = dims(3)
    sizes = shaped.sizes(b, op.source)
    parts = zip(op.mixed_low, sizes, op.mixed_high, strict=True)
    padded = [affine.apply(b, low + size + high, part) for part in parts]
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


@RULES.on(tensor.Bitcast)
def bitcast_elements(op: tensor.Bitcast, b: Builder) -> Outcome:
    """bitcast  →  generic of arith.bitcast"""
    source, type = op.source, op.result.type
    if not isinstance(source.type, TensorType):
        raise op.error("cannot be bufferized: its operand is unranked")

    def signless(element: Type) -> Type:
        return element.replace(sign="") if isinstance(element, IntegerType) else element

    def body(b: Builder, elements: list[Value]) -> list[Value]:
        bits = b(UnrealizedConversionCast(elements[:1], outputs=[signless(source.type.element)]))
        bits = b(arith.Bitcast(bits, result=signless(type.element)))
        return [b(UnrealizedConversionCast([bits], outputs=[type.element]))]

    output = shaped.allocate_as(b, source.type.replace(element=type.element), shaped.sizes(b, source))
    return shaped.cast(b, _map(b, [source], output, body), type)


@RULES.on(arith.Select)
def select_by_branching(op: arith.Select, b: Builder) -> Outcome:
    """select c, s, t  →  if c { yield s } else { yield t }"""
    condition, *choices = op.operands
    if condition.type is not i1 or not is_tensor(op.result):
        return None
    branch = scf.if_then(b, condition, [op.result.type])
    for block, choice in zip(branch.blocks, choices, strict=True):
        block.terminator.set_operands([choice])
    return branch


# Control flow.


def split_edges(region: Region) -> None:
    """Give each way out of a fork its own block, to copy and free buffers in. Drop unreachable blocks."""
    drop_unreachable(region)
    for block in region.take_blocks():
        region.insert(block)
        fork = block.terminator
        if isinstance(fork, cf.CondBranch | cf.Switch):
            for number, (successor, values) in enumerate(fork.edges):
                fork.successors[number] = region.insert(Block())
                Builder(fork.successors[number], fork.location).insert(cf.Branch(values, dest=successor))
            fork.set_operands(fork.operands[:1])
            fork.segments = (1, 0, 0)
            if isinstance(fork, cf.Switch):
                fork.case_operand_segments = (0,) * len(fork.case_destinations)

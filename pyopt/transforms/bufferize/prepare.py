"""Rewrites on tensors that run before the walk. They leave it fewer kinds of op, and more to do in place."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import arith, cf, func, linalg, scf, shaped, tensor, ub
from pyopt.dialects.builtin import Module, UnrealizedConversionCast
from pyopt.ir import (
    Block,
    Builder,
    DenseElements,
    IntegerType,
    Region,
    ScalarType,
    TensorType,
    Type,
    Value,
    i1,
    index,
    types_of,
)
from pyopt.ir.attributes import scalar_from_bits
from pyopt.ir.types import compatible_shapes
from pyopt.rewrite import Outcome, Rules, apply_rules
from pyopt.transforms.bufferize.memrefs import is_tensor, touches_tensors
from pyopt.transforms.bufferize.temporaries import choose_destinations
from pyopt.transforms.structured import decompose, destinations, elementwise
from pyopt.transforms.utils.blocks import drop_unreachable

RULES = Rules()
LARGEST_SPLAT_GLOBAL = 1024  # elements; a larger splat is filled in at run time rather than stored in the program


def prepare(module: Module) -> None:
    for function in module.walk(func.Func):
        ops = function.walk()
        if any(map(touches_tensors, ops)):
            for region in (region for op in ops for region in op.regions if len(region.blocks) > 1):
                split_edges(region)
    apply_rules(module, RULES + destinations.RULES + elementwise.RULES + decompose.RULES)
    choose_destinations(module)
    for loop in module.walk(scf.Forall):
        from pyopt.transforms.loops.forall import separate_shared_reads  # it loads all the loop transforms

        separate_shared_reads(loop)


# Every new tensor becomes an empty one that ops then update.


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


def _addressed_element(op: tensor.Indexing, b: Builder, point: Sequence[Value]) -> list[Value]:
    rows = ([*point[: op.batch_rank], b.index(number)] for number in range(len(op.dims)))
    return op.place(point, [arith.convert(b, b(tensor.Extract(op.indices, row)), index) for row in rows])


@RULES.on(tensor.Gather)
def extract_each(op: tensor.Gather, b: Builder) -> Outcome:
    """gather  →  generic on empty, which extracts each element"""
    loops = range(op.result.type.rank)

    def body(b: Builder, _: list[Value]) -> list[Value]:
        return [b(tensor.Extract(op.source, _addressed_element(op, b, [b(linalg.Index(dim=loop)) for loop in loops])))]

    sizes = [shaped.reify(b, op.result, loop) for loop in loops]
    return destinations.map_elements(b, [], shaped.allocate_as(b, op.result.type, sizes), body)


@RULES.on(tensor.Scatter)
def insert_each(op: tensor.Scatter, b: Builder) -> Outcome:
    """scatter  →  loops that insert each element"""
    sizes = shaped.sizes(b, op.source)

    def nest(b: Builder, point: list[Value], dest: Value) -> Value:
        if len(point) == len(sizes):
            return b(tensor.Insert(b(tensor.Extract(op.source, point)), dest, _addressed_element(op, b, point)))
        loop = scf.for_loop(b, 0, sizes[len(point)], 1, [dest])
        end = loop.body.terminator
        end.set_operands([nest(b.at(end), [*point, loop.induction_variable], loop.iter_args[0])])
        return loop.result

    return nest(b, [], op.dest)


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
    return shaped.cast(b, destinations.map_elements(b, [source], output, body), type)


@RULES.on(UnrealizedConversionCast)
def change_sign(op: UnrealizedConversionCast, b: Builder) -> Outcome:
    """unrealized_conversion_cast of tensor<4xui8> to tensor<4xi8>  →  bitcast"""
    match types_of(op.inputs), types_of(op.outputs):
        case [TensorType(shape, IntegerType() as old)], [TensorType(new_shape, IntegerType() as new) as type]:
            is_bitcast = old.width == new.width and compatible_shapes(shape, new_shape)
            return b.insert(tensor.Bitcast(op.inputs[0], result=type)) if is_bitcast else None
    return None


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

"""What all structured ops share, and linalg.generic, which spells it all out.

A structured op is a nest of loops. At each point, `maps` picks one element of each operand, `body` computes with
those, and what it yields becomes the outputs' elements. The loops' extents follow from the operands' shapes.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import Self

from pyopt import ir
from pyopt.dialects.common.checks import terminator_of
from pyopt.ir import (
    AffineMap,
    Block,
    Body,
    Builder,
    Effect,
    MemRefType,
    Operands,
    Operation,
    Property,
    Result,
    Results,
    Shape,
    TensorType,
    Type,
    Value,
    types_of,
)
from pyopt.ir.affine import Dim
from pyopt.ir.codecs import I64, MAP, STRING, array_of, enum
from pyopt.ir.constraints import INDEX, MEMREF, TENSOR
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.types import UnrankedType

PARALLEL, REDUCTION = ITERATOR_TYPES = "parallel", "reduction"
MAPS = array_of(MAP)
ITERATOR = enum("linalg.iterator_type", ITERATOR_TYPES)
ITERATORS = array_of(ITERATOR)
ARRAY = TENSOR | MEMREF
ARRAY_TYPES = TensorType | MemRefType

Maps = tuple[AffineMap, ...]
BodyBuilder = Callable[[Builder, list[Value]], Sequence[Value]]


def shape_of(type: Type) -> Shape:
    """Anything but a tensor or a memref is a scalar here, even a vector."""
    return type.shape if isinstance(type, ARRAY_TYPES) else ()


def scalar_type(type: Type) -> Type:
    """What the body sees of an operand of this type."""
    return type.element if isinstance(type, ARRAY_TYPES) else type


def result_types(outputs: Iterable[Value]) -> list[Type]:
    """A memref is written in place; a tensor comes back as a result."""
    return [output.type for output in outputs if isinstance(output.type, TensorType)]


def check_results(op: Operation, outputs: Iterable[Value]) -> None:
    if (given := list(types_of(op.results))) != (wanted := result_types(outputs)):
        raise op.error(f"has results {given}, but its tensor outputs are {wanted}")


@cache
def loop_sources(maps: Maps) -> dict[int, list[tuple[int, int]]]:
    """For each loop, the (operand, dimension) pairs whose subscript is just that loop. Each gives the loop's extent."""
    sources: dict[int, list[tuple[int, int]]] = {}
    for operand, map in enumerate(maps):
        for dim, subscript in enumerate(map.results):
            if isinstance(subscript, Dim):
                sources.setdefault(subscript.position, []).append((operand, dim))
    return sources


def iterators_for(output: AffineMap) -> tuple[str, ...]:
    """The loops that do not index the output are reductions."""
    return tuple(PARALLEL if loop in output.dims else REDUCTION for loop in range(output.num_dims))


class Structured(DestinationStyle):
    """Transforms see every linalg op through this class: operands, `maps`, `iterators` and `body`."""

    destination_field = "outputs"
    inputs = Operands()
    outputs = Operands(ARRAY)
    result_tensors = Results(TENSOR)
    body = Body()

    @property
    def maps(self) -> Maps:
        """For each operand, the map from the loops to its subscripts."""
        raise NotImplementedError

    @property
    def iterators(self) -> tuple[str, ...]:
        return iterators_for(self.maps[-1])

    @property
    def loop_names(self) -> Sequence[str]:
        """What to call each loop in a message."""
        return _numbered_loops(len(self.iterators))

    @property
    def body_arguments(self) -> list[Value]:
        return self.body.arguments

    @property
    def index_ops(self) -> list[Index]:
        return [op for op in self.body if isinstance(op, Index)]

    @property
    def is_on_tensors(self) -> bool:
        return any(isinstance(operand.type, TensorType) for operand in self.operands)

    @property
    def static_extents(self) -> Shape:
        """Each loop's extent, where the type of some operand gives it."""
        return _static_extents(self.maps, types_of(self.operands))

    def extents(self, b: Builder) -> list[ir.Index]:
        return [self.extent(b, loop) for loop in range(len(self.iterators))]

    def extent(self, b: Builder, loop: int) -> ir.Index:
        """A number if any operand is known to have one there, or else the first operand's size."""
        from pyopt.dialects import shaped  # it loads four dialects, which a text of linalg ops may not need

        sources = [(self.operands[operand], dim) for operand, dim in loop_sources(self.maps)[loop]]
        static = (source for source in sources if isinstance(shaped.trace(*source), int))
        return shaped.dim(b, *next(static, sources[0]))

    def on(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> Self:
        """A copy that works on other operands, such as tiles of these."""
        return self.remade([*inputs, *outputs], result_types(outputs))

    def generalized(self) -> Generic:
        """A copy as a linalg.generic."""
        body = self.regions[0].clone()
        op = Generic(self.inputs, self.outputs, indexing_maps=self.maps, iterator_types=self.iterators, body=body)
        op.attributes, op.location = dict(self.attributes), self.location
        return op

    def infer_types(self) -> Sequence[Type]:
        return result_types(self.outputs)

    def reads_operand(self, position: int) -> bool:
        """An output is also needed if some element of it might not be written."""
        if self.body_arguments[position].users:
            return True
        if position < len(self.inputs):
            return False
        loops = self.maps[position].projected_dims
        return loops is None or not all(extent for loop, extent in enumerate(self.static_extents) if loop not in loops)

    def effects(self) -> list[tuple[Effect, Value | None]]:
        if self.results:
            return []
        used = (operand for operand, argument in zip(self.operands, self.body_arguments, strict=True) if argument.users)
        read = [(Effect.READ, operand) for operand in used if isinstance(operand.type, MemRefType)]
        return [*read, *((Effect.WRITE, output) for output in self.outputs)]

    def can_trap(self) -> bool:
        """Dynamic extents may turn out to disagree."""
        return any(None in shape_of(operand.type) for operand in self.operands)

    def verify(self) -> None:
        check_results(self, self.outputs)
        types = types_of(self.operands)
        if problem := _indexing_problem(self.maps, types, tuple(self.loop_names)):
            raise self.error(problem)
        if self.regions[0].is_deferred:
            return
        if (taken := types_of(self.body.arguments)) != (wanted := tuple(map(scalar_type, types))):
            raise self.error(f"body takes {list(taken)}, but the operands' elements are {list(wanted)}")
        terminator_of(self, self.body, Yield)


@cache
def _numbered_loops(count: int) -> tuple[str, ...]:
    return tuple(f"d{loop}" for loop in range(count))


@cache
def _static_extents(maps: Maps, types: tuple[Type, ...]) -> Shape:
    sources = loop_sources(maps)
    sizes = ([shape_of(types[operand])[dim] for operand, dim in sources[loop]] for loop in range(len(sources)))
    return tuple(next((size for size in candidates if size is not None), None) for candidates in sizes)


@cache
def _indexing_problem(maps: Maps, types: tuple[Type, ...], loops: tuple[str, ...]) -> str | None:
    """Why operands of these types cannot be indexed by these maps, if they cannot."""
    kinds, shapes = frozenset(map(type, types)), tuple(map(shape_of, types))
    return _rank_problem(maps, kinds, tuple(map(len, shapes)), loops) or _extent_problem(maps, shapes, loops)


@cache
def _rank_problem(maps: Maps, kinds: frozenset[type], ranks: tuple[int, ...], loops: tuple[str, ...]) -> str | None:
    if any(issubclass(kind, UnrankedType) for kind in kinds):
        return "operands must be ranked"
    if kinds and (TensorType in kinds) == (MemRefType in kinds):
        return "must work on either tensors or memrefs"
    if len(maps) != len(ranks):
        return f"has {len(ranks)} operands, but {len(maps)} indexing maps"
    for number, (map, rank) in enumerate(zip(maps, ranks, strict=True)):
        if map.num_symbols:
            return f"indexing map #{number} must not have symbols"
        if map.num_dims != len(loops):
            return f"indexing map #{number} has {map.num_dims} dimensions, but there are {len(loops)} loops"
        if len(map.results) != rank:
            return f"operand #{number} has rank {rank}, but its indexing map has {len(map.results)} results"
    for loop, name in enumerate(loops):
        if loop not in loop_sources(maps):
            return f"no operand gives the extent of loop {name}"
    return None


@cache
def _only_pick_loops(maps: Maps) -> bool:
    return all(map.is_projected_permutation for map in maps)


def _extent_problem(maps: Maps, shapes: tuple[Shape, ...], loops: Sequence[str]) -> str | None:
    """Extents that disagree, or a subscript out of bounds. Like MLIR, this tries only the first and last iteration."""
    sources, is_empty = loop_sources(maps), False
    for loop, name in enumerate(loops):
        first = None
        for operand, dim in sources[loop]:
            size = shapes[operand][dim]
            first = size if first is None else first
            is_empty |= size == 0
            if size and size != first:
                return f"operands disagree on the extent of loop {name}"
    if not is_empty and _only_pick_loops(maps):
        return None
    first_sizes = (shapes[operand][dim] for operand, dim in (sources[loop][0] for loop in range(len(loops))))
    last = [size - 1 for size in first_sizes if size is not None]
    if len(last) < len(loops):
        return None
    for number, (map, shape) in enumerate(zip(maps, shapes, strict=True)):
        for subscript, size in zip(map.results, shape, strict=True):
            try:
                ends = subscript.evaluate([0] * len(loops)), subscript.evaluate(last)
            except ZeroDivisionError:
                return f"indexing map #{number} divides by zero"
            if size and (outside := [end for end in ends if not 0 <= end < size]):
                spelled = subscript.spell(lambda dim: loops[min(dim.dims)])
                return f"subscript {spelled} of operand #{number} reaches {outside[0]}, outside its extent of {size}"
    return None


class Generic(Structured, name="linalg.generic"):
    """Runs its body at each point of an iteration space. An indexing map says which element of each operand the body
    gets there, and it yields the new element of each output.

    %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]
    } ins(%a : tensor<4x8xf32>) outs(%sums : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %sum = arith.addf %out, %in : f32
      linalg.yield %sum : f32
    } -> tensor<4xf32>
    """

    indexing_maps = Property(MAPS)
    iterator_types = Property(ITERATORS)
    doc = Property(STRING, default=None)
    library_call = Property(STRING, default=None)

    def argument_names(self) -> Sequence[str]:
        return ["in"] * len(self.inputs) + ["out"] * len(self.outputs)

    def erase_inputs(self, positions: Collection[int]) -> None:
        """Erase the inputs at these positions, with their maps and their block arguments, which must be unused."""
        kept = [at for at in range(len(self.operands)) if at not in positions]
        self.body.arguments = [self.body.arguments[at] for at in kept]
        self.indexing_maps = tuple(self.maps[at] for at in kept)
        self.inputs = [value for at, value in enumerate(self.inputs) if at not in positions]

    @property
    def maps(self) -> Maps:
        return self.indexing_maps

    @property
    def iterators(self) -> tuple[str, ...]:
        return self.iterator_types


class Yield(Operation, name="linalg.yield"):
    """Ends the body of a structured op, and gives the new element of each output.

    %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        outs(%t : tensor<8xindex>) {
    ^bb0(%out: index):
      %i = linalg.index 0 : index
      linalg.yield %i : index
    } -> tensor<8xindex>
    """

    is_terminator = is_pure = True
    values = Operands()
    format = "($values)? attrs (: type($values))?"

    def verify(self) -> None:
        wanted = [output.type.element for output in _structured_parent(self).outputs]
        if (given := list(types_of(self.values))) != wanted:
            raise self.error(f"yields {given}, but the outputs' elements are {wanted}")


class Index(Operation, name="linalg.index"):
    """The induction variable of one of the loops of the structured op around it.

    %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        outs(%t : tensor<8xindex>) {
    ^bb0(%out: index):
      %i = linalg.index 0 : index
      linalg.yield %i : index
    } -> tensor<8xindex>
    """

    is_pure = True
    dim = Property(I64)
    result = Result(INDEX)
    format = "$dim attrs : type($result)"

    def verify(self) -> None:
        count = len(_structured_parent(self).iterators)
        if not 0 <= self.dim < count:
            raise self.error(f"asks for loop {self.dim}, but there are {count} loops")


def _structured_parent(op: Operation) -> Structured:
    if not isinstance(parent := op.parent_op, Structured):
        raise op.error("must stand directly in the body of a structured linalg op")
    return parent


def build_body(operands: Iterable[Value], compute: BodyBuilder) -> Block:
    """A block with an argument for each operand, which yields what `compute` makes of those."""
    block = Block([scalar_type(operand.type) for operand in operands])
    block.insert(Yield(compute(Builder(block), list(block.arguments))))
    return block


def generic(
    inputs: Sequence[Value],
    outputs: Sequence[Value],
    maps: Iterable[AffineMap],
    iterators: Iterable[str],
    body: BodyBuilder,
) -> Generic:
    block = build_body([*inputs, *outputs], body)
    return Generic(inputs, outputs, indexing_maps=tuple(maps), iterator_types=tuple(iterators), body=block)

"""The vector ops for one structured op: read the operands, compute, write the outputs."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.analysis.contraction import ContractionMatch, Factor, match_contraction
from pyopt.dialects import affine, arith, linalg, shaped, tensor, vector
from pyopt.ir import AffineMap, Operation, Value, VectorType, i1, index
from pyopt.ir.affine import Binary, Constant, Dim, Expr, Symbol
from pyopt.transforms.utils.lanes import lane_numbers
from pyopt.transforms.vectorize.space import Addressing, IterationSpace, LoopAxis, with_only_loops

AFFINE_OPERATORS = {"+": arith.AddI, "*": arith.MulI, "floordiv": arith.FloorDivSI, "ceildiv": arith.CeilDivSI}


class Update(NamedTuple):
    """For one output: the op that reads its old value, if that is needed, and the one that writes the new value."""

    addressing: Addressing
    read: Operation | None
    write: Operation


def emit(op: linalg.Structured, space: IterationSpace) -> list[Update]:
    found = match_contraction(op)
    if found and (axes := _axes_for_contract(found, space.axes)):
        return [_contract(found, IterationSpace(space.b, axes, space.stores_scalars))]
    return _BodyVectorizer(op, space).emit()


def _axes_for_contract(found: ContractionMatch, axes: dict[int, LoopAxis]) -> dict[int, LoopAxis] | None:
    """The axes of a vector.contract, or None if there can be none.

    It needs each loop to index an input, and at least one reduction loop. If all of those have a single iteration, and
    so have been left out, one is put back.
    """
    maps = found.lhs.map, found.rhs.map
    if not axes.keys() <= maps[0].dims | maps[1].dims:
        return None
    if any(loop in axes for loop in found.reductions):
        return axes
    for loop in reversed(found.reductions):
        uses = [expr for map in maps for expr in map.results if loop in expr.dims]
        exprs = [with_only_loops(expr, maps[0].num_dims, [*axes, loop]) for expr in uses]
        if len(exprs) == 2 and all(expr.dims == {loop} and structured.linear_terms(expr) for expr in exprs):
            return {loop: LoopAxis(1, 1), **axes}
    return None


def _contract(found: ContractionMatch, space: IterationSpace) -> Update:
    """C += A * B  →  vector.contract, on the operands as they lie in memory"""
    b, loops = space.b, list(space.axes)
    parallel = [loop for loop in found.output_loops if loop in loops]

    def read(factor: Factor, padding: float) -> tuple[Value, list[int]]:
        addressing = space.without_needless_masks(space.addressing(factor.operand, factor.map), harmless=parallel)
        value = space.read(addressing, list(addressing.dims), padding).result
        if factor.cast:
            value = b(factor.cast.remade([value], [value.type.replace(element=factor.cast.result.type)]))
        return value, list(addressing.dims)

    output = space.addressing(found.output, found.op.maps[-1])
    old = space.read(output, parallel)
    # Lanes past the end of a reduction add -0.0 * 0.0, which changes no sum, not even -0.0.
    (lhs, lhs_loops), (rhs, rhs_loops) = read(found.lhs, -0.0), read(found.rhs, 0.0)
    maps = [AffineMap.projection(len(loops), map(loops.index, own)) for own in (lhs_loops, rhs_loops, parallel)]
    iterators = [linalg.PARALLEL if loop in parallel else linalg.REDUCTION for loop in loops]
    new = b(vector.Contraction(lhs, rhs, old.result, indexing_maps=maps, iterator_types=iterators))
    return Update(output, old, space.write(new, output, parallel))


class _BodyVectorizer:
    """Runs the body once, on vectors over all loops. What is the same in every lane stays a scalar."""

    def __init__(self, op: linalg.Structured, space: IterationSpace) -> None:
        self.op, self.space, self.b = op, space, space.b
        self.loops = list(space.axes)
        self.values: dict[Value, Value] = {}

    def emit(self) -> list[Update]:
        op, space, maps = self.op, self.space, structured.output_maps(self.op)
        kept = [loop for loop in self.loops if all(loop in map.dims for map in maps)]  # the others are reduced
        addressings = [space.addressing(output, map) for output, map in zip(op.outputs, maps, strict=True)]
        reads = [
            self.read_argument(old, addressing, kept)
            for old, addressing in zip(structured.old_outputs(op), addressings, strict=True)
        ]
        for operand, map, argument in zip(op.inputs, op.maps, op.body_arguments, strict=False):
            if not structured.is_array(operand):
                self.values[argument] = operand
            elif argument.users:
                self.read_argument(argument, space.addressing(operand, map), self.loops)
        results = self.elementwise() if kept == self.loops else self.reductions(kept)
        return [
            Update(addressing, read, space.write(new, addressing, kept))
            for addressing, read, new in zip(addressings, reads, results, strict=True)
        ]

    def read_argument(self, argument: Value, addressing: Addressing, loops: list[int]) -> Operation | None:
        """Read an argument of the body, if it is used."""
        if not argument.users:
            return None
        read = self.space.read(addressing, loops)
        self.values[argument] = read.result
        return read

    def elementwise(self) -> list[Value]:
        self.run(self.op.body.ops[:-1])
        return [self.as_vector(value) for value in self.op.body.terminator.operands]

    def reductions(self, kept: list[int]) -> list[Value]:
        """Each output's combiner becomes a vector.multi_reduction."""
        combiners = structured.combiners(self.op)
        assert combiners is not None
        self.run([inner for inner in self.op.body.ops[:-1] if all(inner is not each.op for each in combiners)])
        dims, results = tuple(dim for dim, loop in enumerate(self.loops) if loop not in kept), []
        for (kind, _, contribution), old in zip(combiners, structured.old_outputs(self.op), strict=True):
            lanes = self.fill_unused_lanes(self.as_vector(contribution), vector.neutral(kind, contribution.type))
            results.append(self.b(vector.MultiDimReduction(lanes, self.values[old], kind=kind, reduction_dims=dims)))
        return results

    def run(self, ops: list[Operation]) -> None:
        for inner in ops:
            self.values.update(zip(inner.results, self.compute(inner), strict=True))

    def is_uniform(self, values: list[Value]) -> bool:
        """Whether these values are the same in all lanes, and so are still scalars."""
        return not any(isinstance(self.values.get(value, value).type, VectorType) for value in values)

    def as_vector(self, value: Value) -> Value:
        """A value of the body, as a whole vector."""
        value = self.values.get(value, value)
        if isinstance(value.type, VectorType) or not self.loops:
            return value
        return self.b(vector.Broadcast(value, result=self.space.type(self.loops, value.type)))

    def fill_unused_lanes(self, value: Value, number: float) -> Value:
        """Put `number` in the lanes that are masked off."""
        mask = self.space.mask(self.loops)
        return self.b(arith.Select(mask, value, self.b.constant(number, value.type))) if mask else value

    def compute(self, inner: Operation) -> list[Value]:
        if isinstance(inner, linalg.Index):
            return [self.iteration_numbers(inner.dim)]
        if isinstance(inner, affine.Apply):
            return [self.evaluate(inner.map.results[0], inner)]
        needs_mask = inner.can_trap() and self.space.mask(self.loops)
        if not needs_mask and self.is_uniform(inner.operands):
            return self.b.insert(inner.remade([self.values.get(value, value) for value in inner.operands])).results
        if isinstance(inner, tensor.Extract):
            return [self.gather(inner)]
        operands = [self.as_vector(operand) for operand in inner.operands]
        if needs_mask:  # a division: unused lanes divide by 1
            operands[-1] = self.fill_unused_lanes(operands[-1], 1)
        types = [self.space.type(self.loops, result.type) for result in inner.results]
        return self.b.insert(inner.remade(operands, types)).results

    def gather(self, op: tensor.Extract) -> Value:
        """t[i, j]  →  vector.gather t[i, 0][j], or from the flattened tensor if `i` differs between lanes too"""
        b, space, source, (*outer, last) = self.b, self.space, op.tensor, op.indices
        if self.is_uniform(outer):
            offsets, positions = [self.values.get(value, value) for value in outer], self.as_vector(last)
        else:
            offsets, positions = [], self.as_vector(outer[0])
            for size, within in zip(shaped.sizes(b, source)[1:], op.indices[1:], strict=True):
                row_starts = b(arith.MulI(positions, self.as_vector(b.index(size))))
                positions = b(arith.AddI(row_starts, self.as_vector(within)))
            source = b(tensor.CollapseShape(source, reassociation=(tuple(range(source.type.rank)),)))
        mask = space.mask(self.loops) or b.constant(1, space.type(self.loops, i1))
        padding = b.constant(0, space.type(self.loops, op.result.type))
        return b(vector.Gather(source, [*offsets, b.index(0)], positions, mask, padding))

    def evaluate(self, expr: Expr, op: affine.Apply) -> Value:
        """affine.apply has no vector form, but its arithmetic has."""
        if isinstance(expr, Dim | Symbol):
            first = op.map.num_dims if isinstance(expr, Symbol) else 0
            return self.as_vector(op.operands[first + expr.position])
        if not isinstance(expr, Binary):
            return self.as_vector(self.b.index(expr.evaluate(())))
        b, lhs, rhs = self.b, self.evaluate(expr.lhs, op), self.evaluate(expr.rhs, op)
        if expr.kind not in ("+", "*") and not isinstance(expr.rhs, Constant):
            rhs = self.fill_unused_lanes(rhs, 1)
        if expr.kind == "mod":  # never negative, unlike arith.remsi
            return b(arith.SubI(lhs, b(arith.MulI(b(arith.FloorDivSI(lhs, rhs)), rhs))))
        return b(AFFINE_OPERATORS[expr.kind](lhs, rhs))

    def iteration_numbers(self, loop: int) -> Value:
        """linalg.index  →  0, 1, 2, ... along that loop's dimension"""
        if loop not in self.loops:
            return self.b.index(0)
        return lane_numbers(self.b, self.space.type(self.loops, index), self.loops.index(loop))

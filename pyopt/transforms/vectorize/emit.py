"""The vector ops for one structured op: read the operands, compute, write the outputs."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.analysis.contraction import Contraction, Factor, match_contraction
from pyopt.dialects import affine, arith, linalg, vector
from pyopt.ir import AffineMap, Operation, Value, VectorType, index
from pyopt.ir.affine import Binary, Constant, Dim, Expr, Symbol
from pyopt.transforms.vectorize.space import Axis, Space, restricted

AFFINE_OPERATORS = {"+": arith.AddI, "*": arith.MulI, "floordiv": arith.FloorDivSI, "ceildiv": arith.CeilDivSI}


class Update(NamedTuple):
    """An output's old value, if the op reads it, and the op that writes the new one."""

    old: Value | None
    write: Operation


def emit(op: linalg.Structured, space: Space) -> list[Update]:
    contraction = match_contraction(op)
    if contraction and _keep_a_reduction(contraction, space):
        return [_contract(contraction, space)]
    return _Body(op, space).emit()


def _keep_a_reduction(found: Contraction, space: Space) -> bool:
    """A vector.contract needs a loop to reduce, even one of a single iteration, and a row and column to each input."""
    maps = found.lhs.map, found.rhs.map
    if not all(loop in maps[0].dims | maps[1].dims for loop in space.axes):
        return False
    if any(loop in space.axes for loop in found.reductions):
        return True
    for loop in reversed(found.reductions):
        exprs = [
            restricted(e, map.num_dims, [*space.axes, loop]) for map in maps for e in map.results if loop in e.dims
        ]
        if len(exprs) == 2 and all(expr.dims == {loop} and structured.linear_terms(expr) for expr in exprs):
            space.axes = {loop: Axis(1, 1), **space.axes}
            return True
    return False


def _contract(found: Contraction, space: Space) -> Update:
    """C += A * B  →  vector.contract, on the operands as they lie in memory"""
    b, loops = space.b, list(space.axes)
    parallel = [loop for loop in found.output_loops if loop in loops]

    def read(factor: Factor, padding: float) -> tuple[Value, list[int]]:
        place = space.overreaching(space.place(factor.operand, factor.map), harmless=parallel)
        value = space.read(place, list(place.dims), padding)
        if factor.cast:
            value = b(factor.cast.remade([value], [value.type.replace(element=factor.cast.result.type)]))
        return value, list(place.dims)

    output = space.place(found.output, found.op.maps[-1])
    old = space.read(output, parallel)
    # Lanes past the end of a reduction add -0.0 * 0.0, which changes no sum, not even -0.0.
    (lhs, lhs_loops), (rhs, rhs_loops) = read(found.lhs, -0.0), read(found.rhs, 0.0)
    maps = [AffineMap.picking(len(loops), map(loops.index, own)) for own in (lhs_loops, rhs_loops, parallel)]
    iterators = [linalg.PARALLEL if loop in parallel else linalg.REDUCTION for loop in loops]
    new = b(vector.Contraction(lhs, rhs, old, indexing_maps=maps, iterator_types=iterators))
    return Update(old, space.write(new, output, parallel))


class _Body:
    """Runs the body once, on vectors over all loops. What is the same in every lane stays a scalar."""

    def __init__(self, op: linalg.Structured, space: Space) -> None:
        self.op, self.space, self.b = op, space, space.b
        self.loops = list(space.axes)
        self.values: dict[Value, Value] = {}

    def emit(self) -> list[Update]:
        op, space, maps = self.op, self.space, structured.output_maps(self.op)
        kept = [loop for loop in self.loops if all(loop in map.dims for map in maps)]
        combiners = structured.combiners(op) if kept != self.loops else None
        places = [space.place(output, map) for output, map in zip(op.outputs, maps, strict=True)]
        olds = [
            space.read(place, kept) if argument.users else None
            for argument, place in zip(structured.old_outputs(op), places, strict=True)
        ]
        self.values |= {arg: old for arg, old in zip(structured.old_outputs(op), olds, strict=True) if old}
        for operand, map, argument in zip(op.inputs, op.maps, op.body_arguments, strict=False):
            if argument.users:
                is_array = structured.is_array(operand)
                self.values[argument] = space.read(space.place(operand, map), self.loops) if is_array else operand
        for inner in op.body.ops[:-1]:
            if not any(inner is combiner.op for combiner in combiners or ()):
                self.values.update(zip(inner.results, self.compute(inner), strict=True))
        if combiners:
            news = [self.reduce(combiner, old, kept) for combiner, old in zip(combiners, olds, strict=True)]
        else:
            news = [self.spread(value) for value in op.body.terminator.operands]
        return [Update(old, space.write(new, place, kept)) for old, new, place in zip(olds, news, places, strict=True)]

    def spread(self, value: Value) -> Value:
        """A value of the body, as a whole vector."""
        value = self.values.get(value, value)
        if isinstance(value.type, VectorType) or not self.loops:
            return value
        return self.b(vector.Broadcast(value, result=self.space.type(self.loops, value.type)))

    def or_else(self, value: Value, number: float) -> Value:
        """With `number` in the lanes that are no iteration."""
        mask = self.space.mask(self.loops)
        return self.b(arith.Select(mask, value, self.b.constant(number, value.type))) if mask else value

    def compute(self, inner: Operation) -> list[Value]:
        if isinstance(inner, linalg.Index):
            return [self.iteration(inner.dim)]
        if isinstance(inner, affine.Apply):
            return [self.evaluate(inner.map.results[0], inner)]
        operands = [self.values.get(operand, operand) for operand in inner.operands]
        needs_care = inner.can_trap() and self.space.mask(self.loops)
        if not needs_care and not any(isinstance(operand.type, VectorType) for operand in operands):
            return self.b.insert(inner.remade(operands)).results
        operands = [self.spread(operand) for operand in inner.operands]
        if needs_care:  # a division: unused lanes divide by 1
            operands[-1] = self.or_else(operands[-1], 1)
        types = [self.space.type(self.loops, result.type) for result in inner.results]
        return self.b.insert(inner.remade(operands, types)).results

    def evaluate(self, expr: Expr, op: affine.Apply) -> Value:
        """affine.apply has no vector form, but its arithmetic has."""
        if isinstance(expr, Dim | Symbol):
            return self.spread(op.operands[expr.position + op.map.num_dims * isinstance(expr, Symbol)])
        if not isinstance(expr, Binary):
            return self.spread(self.b.index(expr.evaluate(())))
        if expr.kind == "mod":
            quotient = Binary("floordiv", expr.lhs, expr.rhs)
            return self.b(arith.SubI(self.evaluate(expr.lhs, op), self.evaluate(Binary("*", quotient, expr.rhs), op)))
        lhs, rhs = self.evaluate(expr.lhs, op), self.evaluate(expr.rhs, op)
        is_safe = expr.kind in "+*" or isinstance(expr.rhs, Constant)
        return self.b(AFFINE_OPERATORS[expr.kind](lhs, rhs if is_safe else self.or_else(rhs, 1)))

    def iteration(self, loop: int) -> Value:
        """linalg.index  →  0, 1, 2, ... along that loop's dimension"""
        if loop not in self.loops:
            return self.b.index(0)
        order = [*(other for other in self.loops if other != loop), loop]
        steps = self.b(vector.Step(result=self.space.type([loop], index)))
        steps = self.b(vector.Broadcast(steps, result=self.space.type(order, index)))
        return self.b(vector.Transpose(steps, permutation=tuple(map(order.index, self.loops))))

    def reduce(self, combiner: structured.Combiner, old: Value | None, kept: list[int]) -> Value:
        lanes = self.spread(combiner.contribution)
        lanes = self.or_else(lanes, vector.neutral(combiner.kind, lanes.type.element))
        dims = tuple(dim for dim, loop in enumerate(self.loops) if loop not in kept)
        return self.b(vector.MultiDimReduction(lanes, old, kind=combiner.kind, reduction_dims=dims))

"""Builds a structured op again, so that it reads what the views of its operands store.

A loop is split wherever an operand has several factors along it. If a matmul's A is a collapse of <128x12x32>, then
its loop k becomes two loops, of 12 and 32 iterations, and the collapse is no longer needed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.analysis import structured
from pyopt.analysis.contraction import match_contraction, may_reorder
from pyopt.dialects import cf, linalg, shaped, tensor
from pyopt.ir import AffineMap, Builder, Effect, Index, Operation, TensorType, Value
from pyopt.ir.affine import Dim, Expr
from pyopt.schedule.graph.views import DimFactor, FactorId, NoView, Sizes, View, common_parts

LEAST_CHANNELS = 8  # fewer would not fill a vector, so they are not worth storing innermost

OperandDim = tuple[int, int]  # the position of an operand, and one of its dimensions


def with_common_factors(b: Builder, views: list[View], places: Sequence[OperandDim]) -> tuple[list[View], Sizes]:
    """Split these dimensions, which have one extent, into the same factors. Gives the new views, and those factors."""
    # First find the finest factors, each as a number if some view knows it. Then split each view into those.
    (at, dim), *others = places
    sizes = views[at].sizes(dim)
    for at, dim in others:
        if (parts := common_parts(sizes, views[at].sizes(dim))) is None:
            return _with_one_factor(b, views, places)
        mine, theirs = ([size for part in side for size in part] for side in parts)
        sizes = [other if isinstance(other, int) else size for size, other in zip(mine, theirs, strict=True)]
    splits = [common_parts(views[at].sizes(dim), sizes) for at, dim in places]
    if not all(parts and all(len(part) == 1 for part in parts[1]) for parts in splits):
        return _with_one_factor(b, views, places)
    views = list(views)
    for (at, dim), parts in zip(places, filter(None, splits), strict=True):
        views[at] = views[at].split(b, dim, parts[0])
    return views, sizes


def _with_one_factor(b: Builder, views: list[View], places: Sequence[OperandDim]) -> tuple[list[View], Sizes]:
    """As `with_common_factors`, by merging the factors of each dimension into one."""
    views = list(views)
    for at, dim in places:
        views[at] = views[at].merged(b, dim)
    choices = [views[at].sizes(dim) for at, dim in places]
    if len(set(map(len, choices))) > 1:  # one extent is a static 1, and another is dynamic
        raise NoView
    return views, next((sizes for sizes in choices if sizes and isinstance(sizes[0], int)), choices[0])


def rebuild(b: Builder, op: linalg.Structured, view_of: Callable[[Value], View]) -> list[View]:
    """Insert the new op, unless this one only copies. Gives the views of its results."""
    inner_effects = (
        effect for inner in op.body.walk() if not isinstance(inner, cf.Assert) for effect in inner.effects()
    )
    if any(effect is not Effect.READ for effect, _ in inner_effects) or op.properties.get("library_call"):
        raise NoView
    extracts = (inner for inner in op.body if isinstance(inner, tensor.Extract))
    gathered = {inner: view_of(inner.tensor) for inner in extracts if not inner.tensor.is_defined_in(op)}
    rebuilder = _Rebuilder(
        b, op, list(map(view_of, op.operands)), {k: v for k, v in gathered.items() if _is_permuted(v)}
    )
    return [rebuilder.copied_view()] if rebuilder.is_a_view() else rebuilder.build()


def _is_permuted(view: View) -> bool:
    """Whether what is stored differs from the tensor only in the order of its dimensions, and in lacking unit ones."""
    has_no_broadcast = len(view.stored_order) == len(view.factors) and not view.is_uniform
    return has_no_broadcast and all(len(own) < 2 for own in view.dims)


class _Rebuilder:
    """`keys` names each new loop by its old loop, and by which of that loop's factors it runs over."""

    def __init__(self, b: Builder, op: linalg.Structured, views: list[View], gathered: dict[Operation, View]) -> None:
        """`gathered` has the view that each tensor.extract of the body can read."""
        self.b, self.op, self.gathered = b, op, gathered
        # Subscripts that are more than a plain loop, such as a convolution's d0 + d1. Their loops cannot be split.
        windows = [
            (at, dim, expr)
            for at, map in enumerate(op.maps)
            for dim, expr in enumerate(map.results)
            if not _is_loop(expr)
        ]
        if any(at >= len(op.inputs) and expr.dims for at, _, expr in windows):  # it may write only part of an output
            raise NoView
        whole = {loop for *_, expr in windows for loop in expr.dims} | {index.dim for index in op.index_ops}
        self.sizes: dict[FactorId, Index] = {}
        for loop, places in sorted(linalg.loop_sources(op.maps).items()):
            views, sizes = (_with_one_factor if loop in whole else with_common_factors)(b, views, places)
            self.sizes |= {(loop, at): size for at, size in enumerate(sizes)}
        for at, dim, _ in windows:
            views[at] = views[at].merged(b, dim)
        self.keys = list(self.sizes)
        self.views = [self._trimmed(view, map) for view, map in zip(views, op.maps, strict=True)]
        self.outputs = range(len(op.inputs), len(views))
        for at in self.outputs:
            subscripts = list(self.subscripts(at).values())
            if not AffineMap.of(len(self.keys), subscripts).is_projected_permutation:
                raise NoView

    def subscript(self, expr: Expr, factor: int) -> Expr:
        """The new subscript for one factor of a dimension that `expr` indexed. A loop of one iteration becomes 0."""
        if isinstance(expr, Dim):
            return Dim(self.keys.index((expr.position, factor)))
        loops = range(len(self.op.iterators))
        return expr.substitute([Dim(self.keys.index((loop, 0))) if (loop, 0) in self.sizes else 0 for loop in loops])

    def subscripts(self, operand: int) -> dict[FactorId, Expr]:
        exprs = self.op.maps[operand].results
        return {(dim, at): self.subscript(exprs[dim], at) for dim, at in self.views[operand].factors}

    def stored_subscripts(self, operand: int) -> list[Expr]:
        subscripts = self.subscripts(operand)
        return [subscripts[key] for key in self.views[operand].stored_order]

    def _trimmed(self, view: View, map: AffineMap) -> View:
        """If d0 + d1 becomes plain d0, since d1 has one iteration, the operand must be sliced to the extent of d0."""
        for dim, expr in enumerate(map.results):
            if not _is_loop(expr) and view.dims[dim] and isinstance(loop := self.subscript(expr, 0), Dim):
                size, (old_size, place) = self.size_of(loop.position), view.dims[dim][0]
                stored = view.stored
                if size != old_size and stored is not None and place is not None:
                    sizes = [size if at == place else n for at, n in enumerate(shaped.sizes(self.b, stored))]
                    stored = shaped.take_slice(self.b, stored, [0] * len(sizes), sizes)
                view = View(stored, [*view.dims[:dim], [DimFactor(size, place)], *view.dims[dim + 1 :]], view.element)
        return view

    def loops_of(self, operand: int) -> list[int]:
        """The loops that move through what is stored, slowest first."""
        found = (loop for expr in self.stored_subscripts(operand) for loop in sorted(expr.dims))
        return list(dict.fromkeys(found))

    def output_loops(self, operand: int) -> list[int]:
        return [min(expr.dims) for expr in self.subscripts(operand).values()]

    def size_of(self, loop: int) -> Index:
        return self.sizes[self.keys[loop]]

    # An op that only copies.

    def is_a_view(self) -> bool:
        """Whether its result is only a rearrangement of what is stored, or one scalar all over."""
        if not structured.only_copies(self.op):
            return False
        yielded = self.op.body.terminator.operands[0]
        if yielded.owner is not self.op.body:
            return True
        return AffineMap.of(len(self.keys), self.stored_subscripts(yielded.position)).is_projected_permutation

    def copied_view(self) -> View:
        yielded, output = self.op.body.terminator.operands[0], self.views[self.outputs[0]]
        stored: Value | None = yielded
        stored_dims: dict[Expr, int] = {}
        if yielded.owner is self.op.body:
            stored = self.views[yielded.position].stored
            stored_dims = {expr: dim for dim, expr in enumerate(self.stored_subscripts(yielded.position))}
        factors: list[list[DimFactor]] = [[] for _ in output.dims]
        for (dim, _), loop in self.subscripts(self.outputs[0]).items():
            factors[dim].append(DimFactor(self.size_of(min(loop.dims)), stored_dims.get(loop)))
        return View(stored, factors, output.element)

    # An op that computes.

    def loop_order(self) -> list[int]:
        """The outputs' loops in the order in which they are to be stored, and then the reductions."""
        everything, parallel = list(range(len(self.keys))), self.output_loops(self.outputs[0])
        if any(set(self.output_loops(at)) != set(parallel) for at in self.outputs):
            return everything
        inputs = [at for at in range(len(self.op.inputs)) if not self.views[at].is_uniform]
        inputs.sort(key=self.is_constant)  # a constant can be packed in any order, so the others decide
        reductions = [loop for loop in everything if loop not in parallel]
        if (complete := self.operands_with(reductions, inputs)) and may_reorder(self.op):
            reductions.sort(key=self.loops_of(complete[0]).index)
        return self.storage_order(parallel, inputs) + reductions

    def storage_order(self, parallel: list[int], inputs: list[int]) -> list[int]:
        """Channels go innermost. Otherwise the result follows an operand that is not stored in row-major order."""
        if channels := self.channels(parallel):
            return [loop for loop in parallel if loop not in channels] + channels
        output = self.views[self.outputs[0]]
        for view in self.gathered.values():  # as in an upsampling, which keeps each dimension's meaning
            if len(view.dims) == len(output.dims) and view.stored_order != list(view.factors):
                stored_dims = {dim: stored_dim for stored_dim, (dim, _) in enumerate(view.stored_order)}
                dims = dict(zip(parallel, (dim for dim, _ in output.factors), strict=True))
                return sorted(parallel, key=lambda loop: stored_dims.get(dims[loop], -1))
        for at in self.operands_with(parallel, [*inputs, *self.outputs]):
            order = sorted(parallel, key=self.loops_of(at).index)
            if order != parallel and not self.is_constant(at):
                return order
        return parallel

    def operands_with(self, loops: list[int], operands: list[int]) -> list[int]:
        """Those of the operands that all these loops move through."""
        return [at for at in operands if set(loops) <= set(self.loops_of(at))]

    def is_constant(self, operand: int) -> bool:
        stored = self.views[operand].stored
        return stored is not None and stored.constant is not None

    def channels(self, parallel: list[int]) -> list[int]:
        """The loops over the output channels of a product with weights: those of the output that index the weights.

        Loops that index the data too are the groups of a convolution, and come first.
        """
        if match_contraction(self.op) is None:
            return []
        for weights, data in (1, 0), (0, 1):
            has_window = not all(map(_is_loop, self.stored_subscripts(data)))
            if has_window or (self.is_constant(weights) and not self.is_constant(data)):
                shared = [loop for loop in parallel if loop in self.loops_of(weights) and loop in self.loops_of(data)]
                own = [loop for loop in parallel if loop in self.loops_of(weights) and loop not in shared]
                if not any(not isinstance(size, int) or size >= LEAST_CHANNELS for size in map(self.size_of, own)):
                    return []
                return shared + own if has_window else own
        return []

    def build(self) -> list[View]:
        b, op, order = self.b, self.op, self.loop_order()
        renamed = [Dim(order.index(loop)) for loop in range(len(order))]
        for at in self.outputs:
            self.arrange_output(at, order)
        read = [at for at in range(len(op.inputs)) if op.body_arguments[at].users and not self.views[at].is_uniform]
        accesses = [(self.views[at].stored, self.stored_subscripts(at)) for at in [*read, *self.outputs]]
        # Each loop takes its extent from an operand. An empty tensor stands in for the broadcasts that gave them.
        bounded = {expr for _, exprs in accesses for expr in exprs}
        if unbounded := [loop for loop in order if Dim(loop) not in bounded]:
            empty = shaped.allocate(b, TensorType, [self.size_of(loop) for loop in unbounded], self.views[-1].element)
            accesses.insert(len(read), (empty, [*map(Dim, unbounded)]))

        def body(inner: Builder, arguments: list[Value]) -> Sequence[Value]:
            elements = dict(zip(read, arguments, strict=False))
            elements |= dict(zip(self.outputs, arguments[-len(self.outputs) :], strict=True))
            mapping = {old: elements.get(old.position) or self.scalar(old) for old in op.body_arguments if old.users}
            for old in op.body.ops[:-1]:
                if isinstance(old, linalg.Index):
                    loop = order.index(self.keys.index((old.dim, 0))) if (old.dim, 0) in self.sizes else None
                    mapping[old.result] = inner.index(0) if loop is None else inner(linalg.Index(dim=loop))
                elif view := self.gathered.get(old):
                    indices = [mapping.get(index, index) for index in old.operands[1:]]
                    mapping[old.result] = inner(tensor.Extract(view.stored, [indices[d] for d, _ in view.stored_order]))
                else:
                    inner.insert(old.clone(mapping))
            return [mapping.get(value, value) for value in op.body.terminator.operands]

        values = [value for value, _ in accesses if value is not None]
        maps = [AffineMap.of(len(order), (expr.substitute(renamed) for expr in exprs)) for _, exprs in accesses]
        iterators = [op.iterators[self.keys[loop][0]] for loop in order]
        count = len(values) - len(self.outputs)
        new = b.insert(linalg.generic(values[:count], values[count:], maps, iterators, body))
        return [self.views[at]._replace(stored=result) for at, result in zip(self.outputs, new.results, strict=True)]

    def arrange_output(self, at: int, order: list[int]) -> None:
        """Store a destination in the order of the new loops. One that is only overwritten need not be copied."""
        view = self.views[at]
        factor_of = dict(zip(self.output_loops(at), view.factors, strict=True))
        if not self.op.body_arguments[at].users and len(factor_of) == len(order):
            view = View(None, [[DimFactor(size, None) for size, _ in own] for own in view.dims], view.element)
        self.views[at] = view.arranged(self.b, [factor_of[loop] for loop in order if loop in factor_of])

    def scalar(self, argument: Value) -> Value:
        """The value for an argument of the body whose operand has one value in all its elements."""
        return self.views[argument.position].stored or self.b.constant(0, argument.type)


def _is_loop(expr: Expr) -> bool:
    return isinstance(expr, Dim)

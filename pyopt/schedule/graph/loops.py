"""Builds a structured op again over views of its operands, with one loop for each factor of each of its loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.analysis import structured
from pyopt.analysis.contraction import match_contraction, may_reorder
from pyopt.dialects import cf, linalg, shaped, tensor
from pyopt.ir import AffineMap, Builder, Effect, Index, Operation, TensorType, Value
from pyopt.ir.affine import Dim, Expr
from pyopt.schedule.graph.views import Factor, Key, NoView, Sizes, View, common_parts

LEAST_CHANNELS = 8  # fewer would not fill a vector, so they are not worth storing innermost

Place = tuple[int, int]  # an operand, and one of its dimensions


def with_common_factors(b: Builder, views: list[View], places: Sequence[Place]) -> tuple[list[View], Sizes]:
    """The views with the same factors in all these dimensions, which have one extent. Also gives those factors."""
    sizes = views[places[0][0]].sizes(places[0][1])
    for at, dim in places[1:]:
        if (parts := common_parts(sizes, views[at].sizes(dim))) is None:
            return _with_one_factor(b, views, places)
        mine, theirs = ([size for part in side for size in part] for side in parts)
        sizes = [other if isinstance(other, int) else size for size, other in zip(mine, theirs, strict=True)]
    cuts = [common_parts(views[at].sizes(dim), sizes) for at, dim in places]
    if not all(parts and all(len(part) == 1 for part in parts[1]) for parts in cuts):
        return _with_one_factor(b, views, places)
    views = list(views)
    for (at, dim), parts in zip(places, filter(None, cuts), strict=True):
        views[at] = views[at].split(b, dim, parts[0])
    return views, sizes


def _with_one_factor(b: Builder, views: list[View], places: Sequence[Place]) -> tuple[list[View], Sizes]:
    views = list(views)
    for at, dim in places:
        views[at] = views[at].merged(b, dim)
    choices = [views[at].sizes(dim) for at, dim in places]
    if len(set(map(len, choices))) > 1:  # a static 1 beside a dynamic extent
        raise NoView
    return views, next((sizes for sizes in choices if sizes and isinstance(sizes[0], int)), choices[0])


def rebuild(b: Builder, op: linalg.Structured, view_of: Callable[[Value], View]) -> list[View]:
    """The views of the op's results."""
    inner_effects = (
        effect for inner in op.body.walk() if not isinstance(inner, cf.Assert) for effect in inner.effects()
    )
    if any(effect is not Effect.READ for effect, _ in inner_effects) or op.properties.get("library_call"):
        raise NoView
    extracts = (inner for inner in op.body if isinstance(inner, tensor.Extract))
    gathered = {inner: view_of(inner.tensor) for inner in extracts if not inner.tensor.is_defined_in(op)}
    nest = _Nest(b, op, list(map(view_of, op.operands)), {k: v for k, v in gathered.items() if _is_permuted(v)})
    return [nest.copied_view()] if nest.is_a_view() else nest.build()


def _is_permuted(view: View) -> bool:
    """Whether what is stored differs only in the order of its dimensions, and in having no unit ones."""
    return (
        len(view.stored_order) == len(view.factors) and not view.is_uniform and all(len(own) < 2 for own in view.dims)
    )


class _Nest:
    """The op's new loops, each named by a Key: the old loop, and which of its factors it is."""

    def __init__(self, b: Builder, op: linalg.Structured, views: list[View], gathered: dict[Operation, View]) -> None:
        """`gathered` has the view that each tensor.extract of the body can read."""
        self.b, self.op, self.gathered = b, op, gathered
        windows = [
            (at, dim, e) for at, map in enumerate(op.maps) for dim, e in enumerate(map.results) if not _is_loop(e)
        ]
        if any(at >= len(op.inputs) and expr.dims for at, _, expr in windows):  # it may write only part of an output
            raise NoView
        whole = {loop for *_, expr in windows for loop in expr.dims} | {index.dim for index in op.index_ops}
        self.sizes: dict[Key, Index] = {}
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
        """For one factor of a dimension that was indexed by `expr`. Loops of one iteration are at 0."""
        if isinstance(expr, Dim):
            return Dim(self.keys.index((expr.position, factor)))
        loops = range(len(self.op.iterators))
        return expr.substitute([Dim(self.keys.index((loop, 0))) if (loop, 0) in self.sizes else 0 for loop in loops])

    def subscripts(self, operand: int) -> dict[Key, Expr]:
        exprs = self.op.maps[operand].results
        return {(dim, at): self.subscript(exprs[dim], at) for dim, at in self.views[operand].factors}

    def stored_subscripts(self, operand: int) -> list[Expr]:
        subscripts = self.subscripts(operand)
        return [subscripts[key] for key in self.views[operand].stored_order]

    def _trimmed(self, view: View, map: AffineMap) -> View:
        """A window of one element leaves a plain loop as the subscript, and then the two must have one extent."""
        for dim, expr in enumerate(map.results):
            if not _is_loop(expr) and view.dims[dim] and isinstance(loop := self.subscript(expr, 0), Dim):
                size, (old_size, place) = self.sizes[self.keys[loop.position]], view.dims[dim][0]
                stored = view.stored
                if size != old_size and stored is not None and place is not None:
                    sizes = [size if at == place else n for at, n in enumerate(shaped.sizes(self.b, stored))]
                    stored = shaped.take_slice(self.b, stored, [0] * len(sizes), sizes)
                view = View(stored, [*view.dims[:dim], [Factor(size, place)], *view.dims[dim + 1 :]], view.element)
        return view

    def loops_of(self, operand: int) -> list[int]:
        """The loops that move through what is stored, slowest first."""
        found = (loop for expr in self.stored_subscripts(operand) for loop in sorted(expr.dims))
        return list(dict.fromkeys(found))

    def output_loops(self, operand: int) -> list[int]:
        return [min(expr.dims) for expr in self.subscripts(operand).values()]

    # An op that only copies.

    def is_a_view(self) -> bool:
        if not structured.only_copies(self.op):
            return False
        yielded = self.op.body.terminator.operands[0]
        if yielded.owner is not self.op.body:
            return True
        return AffineMap.of(len(self.keys), self.stored_subscripts(yielded.position)).is_projected_permutation

    def copied_view(self) -> View:
        yielded, last = self.op.body.terminator.operands[0], self.outputs[0]
        stored: Value | None = yielded
        places: dict[Expr, int] = {}
        if yielded.owner is self.op.body:
            stored = self.views[yielded.position].stored
            places = {expr: place for place, expr in enumerate(self.stored_subscripts(yielded.position))}
        subscripts, output = self.subscripts(last), self.views[last]
        factors = [
            [
                Factor(self.sizes[self.keys[min(e.dims)]], places.get(e))
                for (own, _), e in subscripts.items()
                if own == dim
            ]
            for dim in range(len(output.dims))
        ]
        return View(stored, factors, output.element)

    # An op that computes.

    def loop_order(self) -> list[int]:
        """The outputs' loops in the order in which they are to be stored, and then the reductions."""
        everything, parallel = list(range(len(self.keys))), self.output_loops(self.outputs[0])
        if any(set(self.output_loops(at)) != set(parallel) for at in self.outputs):
            return everything
        inputs = [at for at in range(len(self.op.inputs)) if not self.views[at].is_uniform]
        inputs.sort(key=lambda at: self.is_constant(at))
        reductions = [loop for loop in everything if loop not in parallel]
        if leader := [at for at in inputs if set(reductions) <= set(self.loops_of(at)) and may_reorder(self.op)]:
            reductions.sort(key=self.loops_of(leader[0]).index)
        if channels := self.channels(parallel):
            return [loop for loop in parallel if loop not in channels] + channels + reductions
        output = self.views[self.outputs[0]]
        for view in self.gathered.values():  # as in an upsampling, which keeps each dimension's meaning
            if len(view.dims) == len(output.dims) and view.stored_order != list(view.factors):
                places = {dim: place for place, (dim, _) in enumerate(view.stored_order)}
                dims = dict(zip(parallel, (dim for dim, _ in output.factors), strict=True))
                return sorted(parallel, key=lambda loop: places.get(dims[loop], -1)) + reductions
        if leader := [at for at in [*inputs, *self.outputs] if set(parallel) <= set(self.loops_of(at))]:
            orders = [sorted(parallel, key=self.loops_of(at).index) for at in leader if not self.is_constant(at)]
            parallel = next((order for order in orders if order != parallel), parallel)
        return parallel + reductions

    def is_constant(self, operand: int) -> bool:
        stored = self.views[operand].stored
        return stored is not None and stored.constant is not None

    def channels(self, parallel: list[int]) -> list[int]:
        """In a product of weights and an image or other data: the output's loops that the weights have.

        Those that the data has too are the groups of a convolution, and come first.
        """
        if match_contraction(self.op) is None:
            return []
        for weights, data in (1, 0), (0, 1):
            slides = not all(map(_is_loop, self.stored_subscripts(data)))
            if slides or (self.is_constant(weights) and not self.is_constant(data)):
                shared = [loop for loop in parallel if loop in self.loops_of(weights) and loop in self.loops_of(data)]
                own = [loop for loop in parallel if loop in self.loops_of(weights) and loop not in shared]
                sizes = [self.sizes[self.keys[loop]] for loop in own]
                is_wide = any(not isinstance(size, int) or size >= LEAST_CHANNELS for size in sizes)
                return shared * slides + own if is_wide else []
        return []

    def build(self) -> list[View]:
        b, op, order = self.b, self.op, self.loop_order()
        renamed = [Dim(order.index(loop)) for loop in range(len(order))]
        orders = {}
        for at in self.outputs:
            keys = dict(zip(self.output_loops(at), self.views[at].factors, strict=True))
            orders[at] = [keys[loop] for loop in order if loop in keys]
            is_overwritten = not op.body_arguments[at].users and len(keys) == len(order)
            view = self.views[at]
            if is_overwritten:
                view = View(None, [[Factor(size, None) for size, _ in own] for own in view.dims], view.element)
            self.views[at] = view.arranged(b, orders[at])
        read = [at for at in range(len(op.inputs)) if op.body_arguments[at].users and not self.views[at].is_uniform]
        operands = {at: (self.views[at].stored, self.stored_subscripts(at)) for at in [*read, *self.outputs]}
        accesses = list(operands.values())
        given = {expr for _, exprs in accesses for expr in exprs}
        if lost := [loop for loop in order if Dim(loop) not in given]:  # no operand would give their extents
            sizes = [self.sizes[self.keys[loop]] for loop in lost]
            accesses.insert(
                len(read), (shaped.allocate(b, TensorType, sizes, self.views[-1].element), [*map(Dim, lost)])
            )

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

    def scalar(self, argument: Value) -> Value:
        """What stands for an argument of the body whose operand is the same all over."""
        return self.views[argument.position].stored or self.b.constant(0, argument.type)


def _is_loop(expr: Expr) -> bool:
    return isinstance(expr, Dim)

"""-choose-layouts: chooses how each tensor of a function is stored.

One walk goes through the ops and keeps a View of each result; views.py explains views and their factors. An op that
only rearranges elements just changes the view. An op that computes is built again as a linalg.generic that reads what
is stored, and stores its result in the order that suits it. Any other op is given real tensors.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pyopt.analysis.code_motion import segments_between_writes
from pyopt.dialects import affine, func, linalg, shaped, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Builder, Index, Operation, ScalarType, TensorType, Value, as_int
from pyopt.ir.affine import dims
from pyopt.rewrite import is_dead, simplify
from pyopt.schedule.graph.extents import definition_order
from pyopt.schedule.graph.rebuilding import rebuild, with_common_factors
from pyopt.schedule.graph.views import DimFactor, FactorId, NoView, Sizes, View, common_parts
from pyopt.transforms.structured.fuse_elementwise import uniform_element

d0, d1, d2 = dims(3)


def choose_layouts(module: Module) -> None:
    """Fold transposes, broadcasts and reshapes into the maps of the linalg ops that use them, and drop unit dimensions.

    A convolution, or a product with constant weights, stores its output channels innermost, and the ops after it
    follow suit. Arguments and results keep their layouts. Pads and concatenations become tensor.insert_slice ops.
    """
    for run in segments_between_writes(module):
        if isinstance(run[0].parent_op, func.Func):  # what a loop carries stays as it is, to be updated in place
            _LayoutChooser(run[0].block).run(run)
    simplify(module)


def _can_be_viewed(value: Value) -> bool:
    type = value.type
    if not isinstance(type, TensorType):
        return isinstance(type, ScalarType)
    return isinstance(type.element, ScalarType) and type.encoding is None and 0 not in type.shape


def _unit_as_number(size: Index) -> Index:
    return 1 if as_int(size) == 1 else size


def _keeps_only_some_dynamic(old: Sizes, new: Sizes) -> bool:
    """Whether some new dynamic sizes are old ones and some are not: [n, 4] to [n, m]. If n is 0, m need not be 4."""
    kept = [size in old for size in new if isinstance(size, Value)]
    return any(kept) and not all(kept)


class _Window(NamedTuple):
    """Where a part goes in a tensor, by the factors of that tensor."""

    offsets: dict[FactorId, Index]
    sizes: dict[FactorId, Index]


class _LayoutChooser:
    def __init__(self, block: Block) -> None:
        self.block, self.b = block, Builder(block)
        self.views: dict[Value, View] = {}

    def run(self, ops: list[Operation]) -> None:
        replaced = set()
        for op in ops:
            self.b = Builder(op)
            if op.results and all(map(_can_be_viewed, op.operands + op.results)):
                with suppress(NoView):
                    self.views.update(zip(op.results, self.result_views(op), strict=True))
                    replaced.add(op)
        # Consumers go first. The uses that are left of a replaced op's results are then those that need real tensors.
        for op in reversed(ops):
            if op in replaced:
                for result in op.results:
                    if result.users:
                        result.replace_uses(self.views[result].as_tensor(Builder(op), result.type))
            if op.parent and (op in replaced or is_dead(op)):
                op.erase()

    def view(self, value: Value) -> View:
        if value not in self.views:
            if not _can_be_viewed(value):
                raise NoView
            if not isinstance(value.type, TensorType):
                return View(value, [], value.type)
            scalar = uniform_element(self.b, value)
            if scalar or isinstance(value.owner, tensor.Empty):
                sizes = list(map(_unit_as_number, self.sizes_as_typed(value)))
                self.views[value] = View.uniform(scalar, sizes, value.type.element)
            else:
                self.views[value] = View.of(self.b, value)
        return self.views[value]

    def sizes_as_typed(self, value: Value) -> list[Index]:
        """Its extents: a number where its type has one, and otherwise a value, even if that is a constant."""
        sizes = zip(value.type.shape, shaped.sizes(self.b, value), strict=True)
        return [self.b.index(size) if extent is None else extent for extent, size in sizes]

    def result_views(self, op: Operation) -> Sequence[View]:
        match op:
            case linalg.Structured() if not isinstance(op, linalg.Fill):
                return rebuild(self.b, op, self.view)
            case tensor.CollapseShape():
                view = self.view(op.src)
                if not op.reassociation and view.factors:
                    raise NoView
                joined = [[factor for dim in group for factor in view.dims[dim]] for group in op.reassociation]
                return [view._replace(dims=joined)]
            case tensor.ExpandShape():
                return [self.expand(op)]
            case tensor.ExtractSlice():
                return [self.slice(op)]
            case tensor.Pad():
                return [self.pad(op)]
            case tensor.InsertSlice():
                return [self.insert_into_uniform(op)]
            case tensor.Concat():
                return [self.concatenate(op)]
        raise NoView

    def expand(self, op: tensor.ExpandShape) -> View:
        """The factors of each old dimension are dealt out to its new dimensions, and split where need be."""
        view, sizes = self.view(op.src), list(map(_unit_as_number, op.mixed_sizes))
        counts = [0] * len(sizes)  # of the factors in each new dimension
        for dim, group in enumerate(op.reassociation):
            real = [at for at in group if sizes[at] != 1]
            new = [sizes[at] for at in real]
            if common_parts(view.sizes(dim), new) is None or _keeps_only_some_dynamic(view.sizes(dim), new):
                view = view.merged(self.b, dim)
            if (parts := common_parts(view.sizes(dim), new)) is None:
                raise NoView
            view = view.split(self.b, dim, parts[0])
            for at, part in zip(real, parts[1], strict=True):
                counts[at] = len(part)
        factors = iter(view.factors.values())
        return view._replace(dims=[[next(factors) for _ in range(count)] for count in counts])

    def slice(self, op: tensor.ExtractSlice) -> View:
        """The same slice of what is stored, without the dimensions of which it takes one element."""
        view = self.view(op.source)
        ranges = {}  # the offset, size and stride of each dimension that is not taken whole
        wanted = zip(op.mixed_offsets, map(_unit_as_number, op.mixed_sizes), op.mixed_strides, strict=True)
        for dim, taken in enumerate(wanted):
            if taken != (0, op.source.type.shape[dim], 1):
                view = view.merged(self.b, dim)
                if view.dims[dim]:
                    ranges[dim] = taken
                elif taken[1] != 1:
                    raise NoView
        new_sizes = {dim: size for dim, (_, size, _) in ranges.items()}
        stored, order, factors = view.stored, view.stored_order, view.factors
        dropped = [stored_dim for stored_dim, (dim, _) in enumerate(order) if new_sizes.get(dim) == 1]
        if stored is not None and any(dim in ranges for dim, _ in order):
            window = [ranges.get(dim, (0, factors[dim, at].size, 1)) for dim, at in order]
            offsets, sizes, strides = zip(*window, strict=True)
            stored = shaped.take_slice(self.b, stored, offsets, sizes, strides, drop=dropped)

        def sliced(dim: int, factor: DimFactor) -> DimFactor:
            size, stored_dim = factor
            if stored_dim is not None:
                stored_dim -= sum(gone < stored_dim for gone in dropped)
            return DimFactor(new_sizes.get(dim, size), stored_dim)

        new = [[sliced(dim, factor) for factor in view.dims[dim]] for dim in op.kept_dims]
        return View(stored, [[factor for factor in own if factor.size != 1] for own in new], view.element)

    def pad(self, op: tensor.Pad) -> View:
        """pad %t  →  a strip of padding on each side, and then %t, inserted into an empty tensor"""
        b, view, padding = self.b, self.view(op.source), op.yielded
        if (constant := padding.constant) is not None:
            padding = b.materialize(constant)
        lows_and_highs = zip(op.mixed_low, op.mixed_high, strict=True)
        amounts = {dim: pair for dim, pair in enumerate(lows_and_highs) if pair != (0, 0)}
        is_negative = any((as_int(amount) or 0) < 0 for pair in amounts.values() for amount in pair)
        if padding.is_defined_in(op) or is_negative or not all(view.dims[dim] for dim in amounts):
            raise NoView
        for dim in amounts:
            view = view.merged(b, dim)
        order = _order_of(view)
        # The size of each factor without its padding, and with it. A padded dimension has one factor by now.
        inner = {key: factor.size for key, factor in view.factors.items()}
        outer = inner | {(dim, 0): affine.apply(b, d0 + d1 + d2, [inner[dim, 0], *amounts[dim]]) for dim in amounts}
        whole = shaped.allocate(b, TensorType, [outer[key] for key in order], view.element)
        rest = _Window({}, dict(outer))  # what has not been filled yet
        for key in (key for key in order if key[0] in amounts):
            low, high = amounts[key[0]]
            for offset, size in (0, low), (affine.apply(b, d0 + d1, [low, inner[key]]), high):
                if size != 0:
                    strip = _Window(rest.offsets | {key: offset}, rest.sizes | {key: size})
                    sizes = [strip.sizes[each] for each in order if strip.sizes[each] != 1]
                    filled = b(linalg.fill(padding, shaped.allocate(b, TensorType, sizes, view.element)))
                    whole = self.insert(filled, whole, order, strip)
            rest.offsets[key], rest.sizes[key] = low, inner[key]
        return _stored_as(self.insert(view.arranged(b, order).stored, whole, order, rest), order, outer, view)

    def insert_into_uniform(self, op: tensor.InsertSlice) -> View:
        """An insertion into a tensor of equal elements, as when a transposed convolution puts zeros between pixels."""
        b, part, whole = self.b, self.view(op.source), self.view(op.dest)
        for dim in range(len(part.dims)):
            part = part.merged(b, dim)
        is_alike = len(part.dims) == len(whole.dims) and part.factors.keys() == whole.factors.keys()
        if not is_alike or not whole.is_uniform or part.is_uniform:
            raise NoView
        order = _order_of(part)
        part, whole = part.arranged(b, order), whole.arranged(b, order)
        assert part.stored is not None and whole.stored is not None
        offsets, strides = ([mixed[dim] for dim, _ in order] for mixed in (op.mixed_offsets, op.mixed_strides))
        sizes = self.sizes_as_typed(part.stored)
        return whole._replace(stored=shaped.insert_slice(b, part.stored, whole.stored, offsets, sizes, strides))

    def concatenate(self, op: tensor.Concat) -> View:
        """concat %s, %t  →  each inserted into an empty tensor, in the order in which they are computed"""
        b, along = self.b, (op.dim, 0)
        views = [self.view(value).merged(b, op.dim) for value in op.inputs]
        for dim in (dim for dim in range(op.result.type.rank) if dim != op.dim):
            views, _ = with_common_factors(b, views, [(at, dim) for at in range(len(views))])
        offsets: list[Index] = [0]
        for view in views:
            offsets.append(affine.apply(b, d0 + d1, [offsets[-1], view.extent(b, op.dim)]))
        if offsets[-1] == 1:
            raise NoView
        sizes = {key: factor.size for key, factor in views[0].factors.items()} | {along: offsets[-1]}
        orders = [view.stored_order for view in views if len(view.stored_order) == len(sizes)]
        row_major = sorted(sizes)
        order = next((order for order in orders if order != row_major), row_major)  # any other order has a reason
        whole = shaped.allocate(b, TensorType, [sizes[key] for key in order], views[0].element)
        for at in sorted(range(len(views)), key=lambda at: definition_order(op.inputs[at], self.block)):
            part = views[at].arranged(b, [key for key in order if key in views[at].factors])
            own = {along: 1} | {key: factor.size for key, factor in part.factors.items()}
            whole = self.insert(part.stored, whole, order, _Window({along: offsets[at]}, own))
        return _stored_as(whole, order, sizes, views[0])

    def insert(self, part: Value | None, whole: Value, order: Sequence[FactorId], window: _Window) -> Value:
        assert part is not None
        own = iter(self.sizes_as_typed(part))
        sizes = [1 if window.sizes[key] == 1 else next(own) for key in order]
        return shaped.insert_slice(self.b, part, whole, [window.offsets.get(key, 0) for key in order], sizes)


def _order_of(view: View) -> list[FactorId]:
    """The order in which the factors are stored, or row-major order if some of them are broadcasts."""
    return view.stored_order if len(view.stored_order) == len(view.factors) else list(view.factors)


def _stored_as(stored: Value, order: Sequence[FactorId], sizes: dict[FactorId, Index], like: View) -> View:
    by_dim = [[sizes[key] for key in sorted(sizes) if key[0] == dim] for dim in range(len(like.dims))]
    return View.storing(stored, order, by_dim, like.element)

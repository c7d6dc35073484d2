"""A tensor of the program, seen as a rearrangement of one that is stored.

Each dimension of the tensor is a product of *factors*, slowest first, and each factor is a dimension of what is
stored, or else a broadcast. If tensor<128x12x32> is stored, then

    its transpose <12x128x32>       is  [d1] [d0] [d2]
    its collapse  <128x384>         is  [d0] [d1, d2]
    a broadcast   <1x5x128x12x32>   is  [] [5 times] [d0] [d1] [d2]

so none of these ops moves an element. No factor is known to be 1, even where a type says `?`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from pyopt.dialects import affine, linalg, shaped, tensor
from pyopt.ir import AffineMap, Builder, Index, TensorType, Type, Value, split_indices
from pyopt.ir.affine import as_expr, dims

Sizes = list[Index]
Key = tuple[int, int]  # names a factor: its dimension, and its number there


class NoView(Exception):
    """The op cannot be followed, so it stays as it is and gets real tensors."""


class Factor(NamedTuple):
    size: Index
    stored_dim: int | None  # None for a broadcast


class View(NamedTuple):
    stored: Value | None  # a tensor; a scalar, if all elements are that one; None, if they are unspecified
    dims: Sequence[Sequence[Factor]]
    element: Type

    @staticmethod
    def of(b: Builder, value: Value) -> View:
        """The tensor just as it is, but for its unit dimensions."""
        sizes = shaped.sizes(b, value)
        shape = tuple(1 if size == 1 else extent for size, extent in zip(sizes, value.type.shape, strict=True))
        kept = [dim for dim, extent in enumerate(shape) if extent != 1]
        factors = [[Factor(sizes[dim], kept.index(dim))] if dim in kept else [] for dim in range(len(shape))]
        if len(kept) < len(shape):
            value = shaped.cast(b, value, value.type.replace(shape=shape))
            value = b(tensor.CollapseShape(value, reassociation=_groups_around(kept, len(shape))))
        return View(value, factors, value.type.element)

    @staticmethod
    def uniform(scalar: Value | None, sizes: Sizes, element: Type) -> View:
        return View(scalar, [[] if size == 1 else [Factor(size, None)] for size in sizes], element)

    @staticmethod
    def storing(stored: Value, order: Sequence[Key], sizes: Sequence[Sizes]) -> View:
        """With factors of these sizes in each dimension, which are stored in that order."""
        factors = [[Factor(n, order.index((dim, at))) for at, n in enumerate(own)] for dim, own in enumerate(sizes)]
        return View(stored, factors, stored.type.element)

    @property
    def factors(self) -> dict[Key, Factor]:
        return {(dim, at): factor for dim, own in enumerate(self.dims) for at, factor in enumerate(own)}

    @property
    def stored_order(self) -> list[Key]:
        """The factors that are no broadcasts, slowest in memory first."""
        places = {factor.stored_dim: key for key, factor in self.factors.items() if factor.stored_dim is not None}
        return [places[dim] for dim in sorted(places)]

    @property
    def is_uniform(self) -> bool:
        return self.stored is None or not isinstance(self.stored.type, TensorType)

    def sizes(self, dim: int) -> Sizes:
        return [factor.size for factor in self.dims[dim]]

    def extent(self, b: Builder, dim: int) -> Index:
        sizes = self.sizes(dim)
        return sizes[0] if len(sizes) == 1 else affine.apply(b, math.prod(dims(len(sizes)), start=as_expr(1)), sizes)

    def arranged(self, b: Builder, order: Sequence[Key]) -> View:
        """The same tensor, with all its factors stored in that order. This is the one place that copies."""
        if list(order) == self.stored_order and not self.is_uniform:
            return self
        factors = self.factors
        result = shaped.allocate(b, TensorType, [factors[key].size for key in order], self.element)
        if self.stored is not None and self.is_uniform:
            result = b(linalg.fill(self.stored, result))
        elif self.stored is not None:
            maps = AffineMap.projection(len(order), map(order.index, self.stored_order)), AffineMap.identity(len(order))
            result = b(
                linalg.generic([self.stored], [result], maps, [linalg.PARALLEL] * len(order), lambda _, x: x[:1])
            )
        return View.storing(result, order, [self.sizes(dim) for dim in range(len(self.dims))])

    def merged(self, b: Builder, dim: int) -> View:
        """With one factor at most in that dimension."""
        places = [factor.stored_dim for factor in self.dims[dim]]
        if len(places) < 2:
            return self
        size, first = self.extent(b, dim), places[0]
        if set(places) == {None}:
            return self._replace(dims=[*self.dims[:dim], [Factor(size, None)], *self.dims[dim + 1 :]])
        if first is None or places != list(range(first, first + len(places))):
            return self.arranged(b, list(self.factors)).merged(b, dim)
        order = [key for key in self.stored_order if key[0] != dim or key[1] == 0]
        groups = _groups_of([len(places) if key == (dim, 0) else 1 for key in order])
        stored = b(tensor.CollapseShape(self.stored, reassociation=groups))
        sizes = [[size] if at == dim else self.sizes(at) for at in range(len(self.dims))]
        return self._restored(stored, order, sizes)

    def split(self, b: Builder, dim: int, parts: Sequence[Sizes]) -> View:
        """With each factor of that dimension cut into factors of these sizes."""
        if all(len(part) == 1 for part in parts):
            return self
        sizes = [[n for part in parts for n in part] if at == dim else self.sizes(at) for at in range(len(self.dims))]
        numbers = _groups_of([len(part) for part in parts])
        groups = [[(dim, n) for n in numbers[at]] if own == dim else [(own, at)] for own, at in self.stored_order]
        order, stored = [key for group in groups for key in group], self.stored
        if len(order) > len(groups):
            assert stored is not None
            stored = _expanded(b, stored, _groups_of(list(map(len, groups))), [sizes[own][at] for own, at in order])
        return self._restored(stored, order, sizes)

    def _restored(self, stored: Value | None, order: Sequence[Key], sizes: Sequence[Sizes]) -> View:
        """As `storing`, where a factor that is not in the order is a broadcast."""
        places = {key: place for place, key in enumerate(order)}
        factors = [[Factor(n, places.get((dim, at))) for at, n in enumerate(own)] for dim, own in enumerate(sizes)]
        return View(stored, factors, self.element)

    def as_tensor(self, b: Builder, type: TensorType) -> Value:
        """The tensor itself, for a user that knows nothing of views."""
        view = self.arranged(b, list(self.factors))
        for dim in range(type.rank):
            view = view.merged(b, dim)
        assert view.stored is not None
        value, kept = view.stored, [dim for dim, own in enumerate(view.dims) if own]
        if len(kept) < type.rank:
            sizes = iter(shaped.sizes(b, value))
            whole = [next(sizes) if dim in kept else 1 for dim in range(type.rank)]
            value = _expanded(b, value, _groups_around(kept, type.rank), whole)
        return shaped.cast(b, value, type)


def _expanded(b: Builder, value: Value, groups: Sequence[Sequence[int]], sizes: Sizes) -> Value:
    """The types must agree on which dimensions are dynamic, even where more is known."""
    sizes = list(sizes)
    for group, extent in zip(groups, value.type.shape, strict=True):
        numbers = {dim: size for dim in group if isinstance(size := sizes[dim], int)}
        is_static = len(numbers) == len(group)
        if extent is None and is_static:
            largest = max(numbers, key=lambda dim: numbers[dim])
            sizes[largest] = b.index(sizes[largest])
        elif extent is not None and not is_static:
            raise NoView
    shape, dynamic = split_indices(sizes)
    return b(tensor.ExpandShape(value, dynamic, reassociation=groups, static_output_shape=shape))


def _groups_of(lengths: Sequence[int]) -> tuple[tuple[int, ...], ...]:
    """[1, 2, 1]  →  (0,), (1, 2), (3,)"""
    numbers = iter(range(sum(lengths)))
    return tuple(tuple(islice(numbers, length)) for length in lengths)


def _groups_around(kept: Sequence[int], rank: int) -> tuple[tuple[int, ...], ...]:
    """Groups of dimensions with one of `kept` in each."""
    starts = [0, *kept[1:]] if kept else []
    return tuple(tuple(range(start, end)) for start, end in zip(starts, [*starts[1:], rank], strict=False))


def common_parts(these: Sizes, those: Sizes) -> tuple[list[Sizes], list[Sizes]] | None:
    """For two ways to factor one extent: how to cut each factor, so that both ways become the same.

    [384] and [12, 32]  →  [[12, 32]] and [[12], [32]]
    """
    rests = list(these), list(those)  # the factors still to be cut, of which the first may have been started
    parts: tuple[list[Sizes], list[Sizes]] = [[] for _ in these], [[] for _ in those]

    def take(side: int, size: Index, rest: Index = 1) -> None:
        parts[side][-len(rests[side])].append(size)
        rests[side][:1] = [] if rest == 1 else [rest]

    while rests[0] and rests[1]:
        first, second = rests[0][0], rests[1][0]
        if first == second or _must_start_alike(*rests):
            take(0, first)
            take(1, second)
        elif isinstance(first, int) and isinstance(second, int):
            size = min(first, second)
            if size == 0 or max(first, second) % size:
                return None
            take(0, size, first // size)
            take(1, size, second // size)
        else:
            whole = int(len(rests[1]) == 1)  # a last dynamic factor can be cut in any way
            if len(rests[whole]) > 1 or isinstance(rests[whole][0], int):
                return None
            parts[whole][-1] += rests[1 - whole]
            rests[whole].clear()
            while rests[1 - whole]:
                take(1 - whole, rests[1 - whole][0])
    return None if rests[0] or rests[1] else parts


def _must_start_alike(these: Sizes, those: Sizes) -> bool:
    """Whether the first factors are equal because all the others are known to multiply to the same."""
    others = [split_indices(sizes[1:])[0] for sizes in (these, those)]
    products = [None if None in sizes else math.prod(filter(None, sizes)) for sizes in others]
    return products[0] is not None and products[0] == products[1]

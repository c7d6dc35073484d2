"""A tensor of the program, seen as a rearrangement of one that is stored.

Each dimension of the tensor is a product of *factors*, slowest first, and each factor is a dimension of what is
stored, or else a broadcast. If tensor<128x12x32> is stored, then

    its transpose <12x128x32>       is  [d1] [d0] [d2]
    its collapse  <128x384>         is  [d0] [d1, d2]
    a broadcast   <1x5x128x12x32>   is  [] [5 times] [d0] [d1] [d2]

so none of these ops moves an element. A dimension that is known to be 1 has no factors, even where its type says `?`.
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
FactorId = tuple[int, int]  # a dimension of the tensor, and the factor's position among those of that dimension


class NoView(Exception):
    """An op's result cannot be described as a View. The op stays as it is, and its operands become real tensors."""


class DimFactor(NamedTuple):
    size: Index
    stored_dim: int | None  # None for a broadcast


class View(NamedTuple):
    stored: Value | None  # a tensor; a scalar, if all elements are that one; None, if they are unspecified
    dims: Sequence[Sequence[DimFactor]]
    element: Type

    @staticmethod
    def of(b: Builder, value: Value) -> View:
        """The view of a tensor that is stored as it is, except that its unit dimensions are dropped."""
        sizes = shaped.sizes(b, value)
        shape = tuple(1 if size == 1 else extent for size, extent in zip(sizes, value.type.shape, strict=True))
        kept = [dim for dim, extent in enumerate(shape) if extent != 1]
        factors = [[DimFactor(sizes[dim], kept.index(dim))] if dim in kept else [] for dim in range(len(shape))]
        if len(kept) < len(shape):
            value = shaped.cast(b, value, value.type.replace(shape=shape))
            value = b(tensor.CollapseShape(value, reassociation=shaped.groups_around(kept, len(shape))))
        return View(value, factors, value.type.element)

    @staticmethod
    def uniform(scalar: Value | None, sizes: Sizes, element: Type) -> View:
        return View(scalar, [[] if size == 1 else [DimFactor(size, None)] for size in sizes], element)

    @staticmethod
    def storing(stored: Value | None, order: Sequence[FactorId], sizes: Sequence[Sizes], element: Type) -> View:
        """`sizes` has the factors of each dimension. Those in `order` are stored so, and the others are broadcasts."""
        stored_dims = {key: stored_dim for stored_dim, key in enumerate(order)}
        factors = [
            [DimFactor(size, stored_dims.get((dim, at))) for at, size in enumerate(own)]
            for dim, own in enumerate(sizes)
        ]
        return View(stored, factors, element)

    @property
    def factors(self) -> dict[FactorId, DimFactor]:
        return {(dim, at): factor for dim, own in enumerate(self.dims) for at, factor in enumerate(own)}

    @property
    def stored_order(self) -> list[FactorId]:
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

    def arranged(self, b: Builder, order: Sequence[FactorId]) -> View:
        """The same tensor, with all its factors stored in that order. This is the one place that copies."""
        if list(order) == self.stored_order and not self.is_uniform:
            return self
        factors = self.factors
        result = shaped.allocate(b, TensorType, [factors[key].size for key in order], self.element)
        if self.stored is not None and self.is_uniform:
            result = b(linalg.fill(self.stored, result))
        elif self.stored is not None:
            maps = AffineMap.projection(len(order), map(order.index, self.stored_order)), AffineMap.identity(len(order))
            iterators = [linalg.PARALLEL] * len(order)
            result = b(linalg.generic([self.stored], [result], maps, iterators, lambda _, elements: elements[:1]))
        return View.storing(result, order, [self.sizes(dim) for dim in range(len(self.dims))], self.element)

    def merged(self, b: Builder, dim: int) -> View:
        """The same tensor, with the factors of one dimension merged. It is copied unless they are neighbours."""
        places = [factor.stored_dim for factor in self.dims[dim]]
        if len(places) < 2:
            return self
        size, first = self.extent(b, dim), places[0]
        if set(places) == {None}:
            return self._replace(dims=[*self.dims[:dim], [DimFactor(size, None)], *self.dims[dim + 1 :]])
        if first is None or places != list(range(first, first + len(places))):
            return self.arranged(b, list(self.factors)).merged(b, dim)
        order = [key for key in self.stored_order if key[0] != dim or key[1] == 0]
        groups = _groups_of([len(places) if key == (dim, 0) else 1 for key in order])
        stored = b(tensor.CollapseShape(self.stored, reassociation=groups))
        return View.storing(stored, order, self._sizes_with(dim, [size]), self.element)

    def split(self, b: Builder, dim: int, parts: Sequence[Sizes]) -> View:
        """The same tensor, with each factor of one dimension split into factors of the sizes in its part."""
        if all(len(part) == 1 for part in parts):
            return self
        sizes = self._sizes_with(dim, [size for part in parts for size in part])
        new_numbers = _groups_of([len(part) for part in parts])
        # For each stored dimension, the factors that it becomes.
        groups = [[(dim, n) for n in new_numbers[at]] if own == dim else [(own, at)] for own, at in self.stored_order]
        order, stored = [key for group in groups for key in group], self.stored
        if len(order) > len(groups):
            assert stored is not None
            stored = _expanded(b, stored, _groups_of(list(map(len, groups))), [sizes[own][at] for own, at in order])
        return View.storing(stored, order, sizes, self.element)

    def _sizes_with(self, dim: int, new: Sizes) -> list[Sizes]:
        """The sizes of each dimension's factors, with new ones for one dimension."""
        return [new if at == dim else self.sizes(at) for at in range(len(self.dims))]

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
            value = _expanded(b, value, shaped.groups_around(kept, type.rank), whole)
        return shaped.cast(b, value, type)


def _expanded(b: Builder, value: Value, groups: Sequence[Sequence[int]], sizes: Sizes) -> Value:
    """An expand_shape. A dynamic dimension must expand to a dynamic one, so a known size may be given as a value."""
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


def common_parts(these: Sizes, those: Sizes) -> tuple[list[Sizes], list[Sizes]] | None:
    """For two ways to factor one extent: how to split each factor so that both become the same, if that can be done.

    [384] and [12, 32]  →  [[12, 32]] and [[12], [32]]
    """
    left, right = _Splitter(these), _Splitter(those)
    while left.rest and right.rest:
        first, second = left.rest[0], right.rest[0]
        if first == second or _must_start_alike(left.rest, right.rest):
            left.take([first])
            right.take([second])
        elif isinstance(first, int) and isinstance(second, int):
            size = min(first, second)
            if size == 0 or max(first, second) % size:
                return None
            left.take([size], first // size)
            right.take([size], second // size)
        else:  # a last factor that is dynamic can be split into all that the other side has left
            last, other = (right, left) if len(right.rest) == 1 else (left, right)
            if len(last.rest) > 1 or isinstance(last.rest[0], int):
                return None
            last.take(other.rest)
            while other.rest:
                other.take(other.rest[:1])
    return None if left.rest or right.rest else (left.parts, right.parts)


class _Splitter:
    """One side of `common_parts`."""

    def __init__(self, sizes: Sizes) -> None:
        self.rest = list(sizes)  # the factors still to be split; the first may have given up some parts already
        self.parts: list[Sizes] = [[] for _ in sizes]

    def take(self, sizes: Sizes, remainder: int = 1) -> None:
        """Split these off the current factor, which is finished unless it leaves a remainder."""
        self.parts[-len(self.rest)] += sizes
        if remainder == 1:
            del self.rest[0]
        else:
            self.rest[0] = remainder


def _must_start_alike(these: Sizes, those: Sizes) -> bool:
    """Whether the first factors are equal because all the others are known to multiply to the same."""
    others = [split_indices(sizes[1:])[0] for sizes in (these, those)]
    products = [None if None in sizes else math.prod(filter(None, sizes)) for sizes in others]
    return products[0] is not None and products[0] == products[1]

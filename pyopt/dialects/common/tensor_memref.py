"""The families of ops that the tensor and memref dialects share. A *container* is a tensor or a memref."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, Self

from pyopt.dialects.common.checks import check_dynamic_count, check_element
from pyopt.dialects.common.formats import CAST
from pyopt.ir import (
    Extent,
    Folded,
    Index,
    MemRefType,
    Operand,
    Operands,
    Operation,
    Property,
    Result,
    Shape,
    ShapedType,
    Type,
    Value,
    as_int,
    index,
    join_indices,
    scalar,
    split_indices,
)
from pyopt.ir.affine import as_expr, dims
from pyopt.ir.codecs import EXTENTS, I64, array_of
from pyopt.ir.constraints import INDEX, Constraint
from pyopt.ir.interfaces.shape import DimOf, Formula, KeepsShape, ReifiesShape
from pyopt.ir.types import compatible_shapes, product

Groups = Sequence[Sequence[int]]  # for each collapsed dimension, the expanded ones that make it up
WINDOW = "~ mixed($offsets, $static_offsets) mixed($sizes, $static_sizes) mixed($strides, $static_strides)"


def could_match(a: Type, b: Type) -> bool:
    """Whether two containers, ranked or not, could have the same shape at run time."""
    return not (isinstance(a, ShapedType) and isinstance(b, ShapedType)) or compatible_shapes(a.shape, b.shape)


def refines(known: Shape, stated: Shape) -> bool:
    """Whether `known` is at least as static as `stated`, and agrees with it: 4x8 refines ?x8."""
    return all(number is None or number == actual for actual, number in zip(known, stated, strict=True))


def same_indices(these: Sequence[Index], those: Sequence[Index]) -> bool:
    """Whether two lists are known to hold the same numbers."""
    return len(these) == len(those) and all(
        a is b or (as_int(a) is not None and as_int(a) == as_int(b)) for a, b in zip(these, those, strict=True)
    )


def with_dimensions(kind: Constraint[Any]) -> Constraint[Any]:
    """The same constraint, but refusing rank 0."""
    return kind.where(f"{kind.summary} that is not of rank 0", lambda t: not isinstance(t, ShapedType) or t.rank > 0)


class Dim(Operation):
    is_pure = True
    source = Operand()
    index = Operand(INDEX)
    result = Result(INDEX)
    format = "attrs $source , $index : type($source)"
    result_name = "dim"

    @property
    def axis(self) -> int | None:
        """The dimension, if it is known to be one that the source has."""
        axis, type = as_int(self.index), self.source.type
        return axis if axis is not None and isinstance(type, ShapedType) and 0 <= axis < type.rank else None

    def can_trap(self) -> bool:
        return self.axis is None

    def fold(self) -> Folded:
        extent = None if self.axis is None else self.source.type.shape[self.axis]
        return None if extent is None else scalar(extent, index)


class Rank(Operation):
    is_pure = True
    source = Operand()
    result = Result(INDEX)
    format = "$source attrs : type($source)"

    def fold(self) -> Folded:
        return scalar(self.source.type.rank, index) if isinstance(self.source.type, ShapedType) else None


class Cast(KeepsShape):
    """The same data, under a type that says more or less about it."""

    is_pure = True
    source = Operand()
    result = Result()
    format = CAST

    def verify(self) -> None:
        if not self.connects(self.source.type, self.result.type):
            raise self.error(f"operand type '{self.source.type}' and result type '{self.result.type}' are incompatible")

    @classmethod
    def connects(cls, a: Any, b: Any) -> bool:
        """Whether a cast between these types is valid."""
        return a.element is b.element and could_match(a, b)

    def fold(self) -> Folded:
        inner = self.source.owner
        candidates = [self.source, inner.source] if isinstance(inner, Cast) else [self.source]
        return next((value for value in candidates if value.type is self.result.type), None)


class Sized(ReifiesShape):
    """An op that makes a new container, and has an operand for each `?` in its shape."""

    dynamic_sizes: Operands

    @property
    def mixed_sizes(self) -> list[Index]:
        return join_indices(self.result.type.shape, self.dynamic_sizes)

    def result_extent(self, result: Value, dim: int) -> Index | DimOf:
        return self.mixed_sizes[dim]

    def can_trap(self) -> bool:
        return bool(self.dynamic_sizes)  # one may be negative

    def verify(self) -> None:
        check_dynamic_count(self, "sizes", self.result.type.shape, self.dynamic_sizes)


class Strided(Operation):
    """An op with offsets, sizes and strides. Each is a *mixed* list: numbers, and operands where the number is `?`."""

    offsets: Operands
    sizes: Operands
    strides: Operands
    static_offsets = Property(EXTENTS)
    static_sizes = Property(EXTENTS)
    static_strides = Property(EXTENTS)

    @classmethod
    def of(
        cls,
        containers: Sequence[Value],
        offsets: Sequence[Index],
        sizes: Sequence[Index],
        strides: Sequence[Index],
        **named: Any,
    ) -> Self:
        """From mixed lists. `containers` are the source, and the destination if it has one."""
        for name, mixed in ("offsets", offsets), ("sizes", sizes), ("strides", strides):
            named[f"static_{name}"], named[name] = split_indices(mixed)
        return cls(*containers, **named)

    @property
    def mixed_offsets(self) -> list[Index]:
        return join_indices(self.static_offsets, self.offsets)

    @property
    def mixed_sizes(self) -> list[Index]:
        return join_indices(self.static_sizes, self.sizes)

    @property
    def mixed_strides(self) -> list[Index]:
        return join_indices(self.static_strides, self.strides)

    def check_lists(self, offset_count: int, rank: int) -> None:
        for what, static, dynamic, count in (
            ("offsets", self.static_offsets, self.offsets, offset_count),
            ("sizes", self.static_sizes, self.sizes, rank),
            ("strides", self.static_strides, self.strides, rank),
        ):
            if len(static) != count:
                raise self.error(f"expected {count} {what}, but got {len(static)}")
            check_dynamic_count(self, what, static, dynamic)
            if what != "strides" and any(number is not None and number < 0 for number in static):
                raise self.error(f"expected {what} to be non-negative")


class Slice(Strided):
    """Takes a `part` out of a `whole`, or puts one in. The part may leave out dimensions of size 1."""

    source: Operand
    format = f"$source {WINDOW} attrs : type($source) to type($result)"

    @property
    def whole(self) -> Value:
        return self.source

    @property
    def part(self) -> Value:
        return self.result

    @property
    def dropped_dims(self) -> tuple[int, ...]:
        dropped = self.find_dropped_dims()
        assert dropped is not None
        return dropped

    @property
    def kept_dims(self) -> list[int]:
        """For each dimension of the part, which one of the whole it is."""
        dropped = self.dropped_dims
        return [dim for dim in range(len(self.static_sizes)) if dim not in dropped]

    @property
    def part_sizes(self) -> list[Index]:
        sizes = self.mixed_sizes
        return [sizes[dim] for dim in self.kept_dims]

    @property
    def is_everything(self) -> bool:
        """Whether the part is known to be the whole."""
        type, rank = self.whole.type, len(self.static_sizes)
        plain = same_indices(self.mixed_offsets + self.mixed_strides, [0] * rank + [1] * rank)
        return plain and type is self.part.type and type.is_static

    def find_dropped_dims(self) -> tuple[int, ...] | None:
        return dropped_units(self.static_sizes, self.static_sizes, self.part.type.shape)

    def is_at(self, other: Slice) -> bool:
        """Whether both are known to have the same offsets, sizes and strides."""
        return same_indices(
            self.mixed_offsets + self.mixed_sizes + self.mixed_strides,
            other.mixed_offsets + other.mixed_sizes + other.mixed_strides,
        )

    def verify(self) -> None:
        whole, part = self.whole.type, self.part.type
        self.check_lists(whole.rank, whole.rank)
        check_element(self, "slice", part.element, whole.element)
        if dropped_units(self.static_sizes, self.static_sizes, part.shape) is None:
            raise self.error(f"has a slice of type '{part}', which does not match its sizes")
        dim = overrun(whole.shape, self.static_offsets, self.static_sizes, self.static_strides)
        if dim is not None:
            raise self.error(f"slice along dimension {dim} runs out of bounds of '{whole}'")


def dropped_units(sizes: Shape, full: Sequence[object], reduced: Sequence[object]) -> tuple[int, ...] | None:
    """The positions to leave out of `full` to get `reduced`, if that takes only those whose size is 1."""
    dropped: list[int] = []
    for dim, item in enumerate(full):
        at = dim - len(dropped)
        if at == len(reduced) or reduced[at] != item:
            dropped.append(dim)
    fits = len(full) - len(dropped) == len(reduced) and all(sizes[dim] == 1 for dim in dropped)
    return tuple(dropped) if fits else None


def overrun(shape: Shape, offsets: Shape, sizes: Shape, strides: Shape) -> int | None:
    """The first dimension along which a slice is known to go out of bounds, if there is one."""
    for dim, (extent, offset, size, stride) in enumerate(zip(shape, offsets, sizes, strides, strict=True)):
        if extent is not None and offset is not None:
            last = offset if size is None or stride is None else offset + (size - 1) * stride
            if max(offset, last) >= extent:
                return dim
    return None


def collapsed_shape(shape: Shape, groups: Groups) -> tuple[Extent, ...]:
    return tuple(product(shape[dim] for dim in group) for group in groups)


def groups_around(kept: Sequence[int], rank: int) -> tuple[tuple[int, ...], ...]:
    """The reassociation that merges each dimension that is not kept into the kept one before it, or else the first.

    kept = [1, 3] of rank 5  →  (0, 1, 2), (3, 4)
    """
    starts = [0, *kept[1:]] if kept else []
    return tuple(tuple(range(start, stop)) for start, stop in zip(starts, [*starts[1:], rank], strict=False))


class Regroup(ReifiesShape):
    """expand_shape and collapse_shape: the same elements in the same order, with dimensions split or merged."""

    is_pure = True
    src = Operand()
    reassociation = Property(array_of(array_of(I64)))
    result = Result()

    def check_groups(self, expanded: Any, collapsed: Any) -> None:
        groups = self.reassociation
        check_element(self, "result", self.result.type.element, self.src.type.element)
        if len(groups) != collapsed.rank:
            raise self.error(f"expected {collapsed.rank} reassociation groups, but got {len(groups)}")
        if not groups:
            units = (1,) if isinstance(expanded, MemRefType) else (1, None)
            self.require(all(extent in units for extent in expanded.shape), "can only drop dimensions of size 1")
        elif not all(groups) or [dim for group in groups for dim in group] != list(range(expanded.rank)):
            raise self.error(f"reassociation must list the {expanded.rank} dimensions of '{expanded}' in order")
        if (shape := collapsed_shape(expanded.shape, groups)) != collapsed.shape:
            raise self.error(f"expected the collapsed type to be '{type(collapsed)(shape, collapsed.element)}'")

    def fold(self) -> Folded:
        """The op changes nothing, or it undoes its producer."""
        inner, type = self.src.owner, self.result.type
        if self.src.type is type:
            return self.src
        if isinstance(inner, Regroup) and inner.src.type is type and inner.reassociation == self.reassociation:
            splits = self.reassociation if isinstance(self, ExpandShape) else ()
            if all(_splits_one_way([type.shape[dim] for dim in group]) for group in splits):
                return inner.src
        return None


def _splits_one_way(extents: list[Extent]) -> bool:
    """Whether a dimension can be split into these extents in only one way, so that its size decides the dynamic one."""
    return None not in extents or (extents.count(None) == 1 and 0 not in extents)


class CollapseShape(Regroup):
    format = "$src $reassociation attrs : type($src) into type($result)"

    def result_extent(self, result: Value, dim: int) -> DimOf | Formula:
        merged = tuple(DimOf(self.src, position) for position in self.reassociation[dim])
        return merged[0] if len(merged) == 1 else Formula(prod(dims(len(merged)), start=as_expr(1)), merged)

    def verify(self) -> None:
        self.check_groups(self.src.type, self.result.type)


class ExpandShape(Regroup):
    output_shape = Operands(INDEX)
    static_output_shape = Property(EXTENTS)
    format = """
        $src $reassociation output_shape mixed($output_shape, $static_output_shape) attrs : type($src) into
        type($result)
    """

    @property
    def mixed_sizes(self) -> list[Index]:
        return join_indices(self.static_output_shape, self.output_shape)

    def result_extent(self, result: Value, dim: int) -> Index:
        return self.mixed_sizes[dim]

    def can_trap(self) -> bool:
        return bool(self.output_shape)  # the sizes may not multiply to the source's

    def verify(self) -> None:
        given, type = self.static_output_shape, self.result.type
        self.check_groups(type, self.src.type)
        if len(given) != type.rank:
            raise self.error(f"expected an output shape of {type.rank} sizes, but got {len(given)}")
        check_dynamic_count(self, "sizes", given, self.output_shape)


class Reshape(Operation):
    """The same elements in the same order, in the shape that a container of integers holds."""

    source = Operand()
    shape = Operand()
    result = Result()
    format = "$source ( $shape ) attrs : functional_type(operands, results)"
    result_name = "reshape"

    def can_trap(self) -> bool:
        return True

    def verify(self) -> None:
        type = self.result.type
        check_element(self, "result", type.element, self.source.type.element)
        if isinstance(type, ShapedType) and self.shape.type.shape != (type.rank,):
            raise self.error(f"needs a shape operand of static length {type.rank} for '{type}'")

    def fold(self) -> Folded:
        """A reshape from rank 1 to rank 1 cannot change the shape."""
        type = self.result.type
        return self.source if type is self.source.type and isinstance(type, ShapedType) and type.rank == 1 else None

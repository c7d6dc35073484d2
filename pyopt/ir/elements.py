"""The rarer tensor literals. Those of numbers are kinds of DenseElements, so no pass needs to know about them."""

from functools import cached_property
from typing import Any, NamedTuple, Self

from pyopt.ir.attributes import DenseElements, element_bytes, quote, spell_name, spell_nested
from pyopt.ir.diagnostics import Error
from pyopt.ir.interned import Attribute, Show
from pyopt.ir.types import ShapedType

MOST_BYTES = 1 << 30  # that a sparse literal may be expanded to


class IndirectElements(DenseElements):
    """Its data is worked out when a pass first asks, and a changed copy is a plain literal."""

    @classmethod
    def make(cls, *fields: Any) -> Self:
        """Just the constructor. mypy would have a direct call pass `data`, which it still takes for a field."""
        return cls(*fields)

    def expanded(self) -> bytes:
        raise NotImplementedError

    @cached_property  # type: ignore[misc]
    def data(self) -> bytes:  # type: ignore[override]
        return DenseElements.from_data(self.type, self.expanded()).data

    def replace(self, **changes: Any) -> Any:
        return DenseElements(self.type, self.data).replace(**changes)


class SparseElements(IndirectElements):
    """sparse<[[0, 1], [2, 2]], [5, 7]> : tensor<3x3xi32>, which is zero everywhere else."""

    indices: DenseElements
    entries: DenseElements

    @property
    def points(self) -> list[list[int]]:
        rank, flat = self.type.rank, self.indices.all_values
        return [flat[at * rank : (at + 1) * rank] for at in range(self.entries.type.size)]

    def check(self) -> None:
        count, rank = self.entries.type.size, self.type.rank
        shapes = [(count, 1), (count,)] if rank == 1 else [(count, rank)]
        if self.entries.type.rank != 1 or self.indices.type.shape not in shapes:
            raise Error(f"a sparse literal of '{self.type}' needs a list of values, and {rank} indices for each")
        for point in self.points:
            if not all(0 <= at < extent for at, extent in zip(point, self.type.static_shape, strict=True)):
                raise Error(f"sparse index {point} is not contained within '{self.type}'")

    def expanded(self) -> bytes:
        size = element_bytes(self.type.element)
        if size * self.type.size > MOST_BYTES:
            raise Error(f"a sparse literal of '{self.type}' is too large to expand")
        data = bytearray(size * self.type.size)
        for number, point in reversed(list(enumerate(self.points))):  # the first of two equal points counts
            place, start = 0, 0 if self.entries.is_splat else number * size
            for at, extent in zip(point, self.type.static_shape, strict=True):
                place = place * extent + at
            data[place * size : (place + 1) * size] = self.entries.data[start : start + size]
        return bytes(data)

    def spell(self, show: Show) -> str:
        body = f"{self.indices.spell_list()}, {self.entries.spell_literal()}" if self.indices.type.size else ""
        return f"sparse<{body}> : {show(self.type)}"


class Blob(NamedTuple):
    alignment: bytes  # four of them, which the file has ahead of the data
    data: bytes


class DenseResource(IndirectElements):
    """dense_resource<weights> : tensor<4xf32>, whose data stands at the end of the file, or has been left out."""

    name: str
    blob: Blob | None

    @property
    def has_data(self) -> bool:
        return self.blob is not None and len(self.blob.data) == self.type.size * element_bytes(self.type.element)

    @property
    def is_splat(self) -> bool:
        return self.has_data and super().is_splat

    def expanded(self) -> bytes:
        if self.blob is None or not self.has_data:
            raise Error(f"the file does not hold the data of {self}")
        return self.blob.data

    def spell(self, show: Show) -> str:
        return f"dense_resource<{spell_name(self.name)}> : {show(self.type)}"


class DenseStrings(Attribute):
    """dense<["a", "b"]> : tensor<2x!some.string>. A splat stores one."""

    type: ShapedType
    strings: tuple[str, ...]

    def spell(self, show: Show) -> str:
        shape = () if len(self.strings) == 1 else self.type.static_shape
        return f"dense<{spell_nested([*map(quote, self.strings)], shape)}> : {show(self.type)}"

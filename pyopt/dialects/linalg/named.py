"""The families of named ops: structured ops whose name implies their maps and their body."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self

from pyopt.dialects.linalg.arithmetic import compute, convert
from pyopt.dialects.linalg.structured import MAPS, Maps, Structured, build_body
from pyopt.ir import AffineMap, Attribute, Builder, Error, Property, Region, Value
from pyopt.ir.affine import Dim, Expr
from pyopt.ir.codecs import enum

TYPE_FN = enum("linalg.type_fn", ("cast_signed", "cast_unsigned"))
MEMOIZED_MAPS = "linalg.memoized_indexing_maps"  # a cache of MLIR's, which shows in its generic form


class Named(Structured):
    """A named op has one output, and builds its own body: `Matmul([a, b], [c])`."""

    arity: ClassVar[int]

    def __init__(self, *operands: Any, **named: Any) -> None:
        super().__init__(*operands, **named)
        self.build_body()

    @classmethod
    def define(cls, name: str, **members: Any) -> type[Self]:
        """A new op of this family."""
        return type(name, (cls,), members, name=f"linalg.{name}")

    @property
    def input_count(self) -> int:
        return self.arity

    @property
    def default_maps(self) -> Maps:
        """The maps that it has unless the text gives others."""
        raise NotImplementedError

    @property
    def maps(self) -> Maps:
        given: Maps | None = self.properties.get("indexing_maps")
        return self.default_maps if given is None else given

    def encoded_properties(self) -> dict[str, Attribute]:
        maps = {"indexing_maps": MAPS.encode(self.maps)} if "indexing_maps" in self.fields else {}
        return super().encoded_properties() | maps

    @property
    def is_unsigned(self) -> bool:
        """Whether it reads and writes integers as unsigned when it converts them."""
        return False

    def payload(self, b: Builder, elements: list[Value]) -> Value:
        """The output's new element, from the current element of each operand."""
        raise NotImplementedError

    def build_body(self) -> None:
        self.check_operand_counts()
        try:
            self.adopt([Region([build_body(self.operands, lambda b, elements: [self.payload(b, elements)])])])
        except Error as error:
            raise self.error(error.diagnostic.message) from None

    def absorb(self, attributes: Mapping[str, Attribute]) -> None:
        super().absorb(attributes)
        self.attributes.pop(MEMOIZED_MAPS, None)

    def check_operand_counts(self) -> None:
        if self.segments != (self.input_count, 1):
            found = f"{len(self.inputs)} and {len(self.outputs)}"
            raise self.error(f"expects {self.input_count} input(s) and 1 output, but has {found}")

    def verify(self) -> None:
        self.check_operand_counts()
        super().verify()


class Casting(Named):
    """A named op whose `cast` says if its inputs are signed or unsigned when it converts them to the output's type."""

    cast = Property(TYPE_FN, default=None)

    @property
    def is_unsigned(self) -> bool:
        return self.cast == "cast_unsigned"


class Notated(Named):
    """Adds the products of its first two inputs to its output, as in `{access}`.

    That is index notation: the subscripts of each operand. Two more inputs, where an op has them, are zero points to
    subtract from the factors first.

    {name} {sample_operands}
    """

    loops: ClassVar[str]  # "m n k"
    access: ClassVar[str]  # "[m,k] [k,n] -> [m,n]"

    @classmethod
    def sample_operands(cls) -> str:
        """For the example in the docstring."""
        ranks = [len(map.results) for map in read_notation(cls.loops, cls.access)]
        element = "i32" if len(ranks) > 3 or "unsigned" in cls.name else "f32"
        *inputs, output = [f"memref<{'?x' * rank}{element}>" for rank in ranks]
        return spell_operands([*inputs[:2], *[element] * len(inputs[2:]), output])

    @property
    def input_count(self) -> int:
        return self.access.count("[") - 1

    @property
    def loop_names(self) -> Sequence[str]:
        return self.loops.split()

    @property
    def default_maps(self) -> Maps:
        return read_notation(self.loops, self.access)

    @classmethod
    def quantized(cls) -> type[Self]:
        """The op that is this one with zero points."""
        return cls.define(f"{cls.__name__}_q", access=cls.access.replace("->", "[] [] ->"))

    def payload(self, b: Builder, elements: list[Value]) -> Value:
        lhs, rhs, *zero_points, total = elements

        def factor(element: Value, zero_point: list[Value]) -> Value:
            terms = [convert(b, term, total.type, self.is_unsigned) for term in (element, *zero_point)]
            return compute(b, "sub", *terms) if zero_point else terms[0]

        return compute(b, "add", total, compute(b, "mul", factor(lhs, zero_points[:1]), factor(rhs, zero_points[1:])))


def spell_operands(types: Sequence[str]) -> str:
    """ins(%a, %b : ...) outs(%out : ...)"""
    names = ", ".join(f"%{letter}" for letter in "abcd"[: len(types) - 1])
    return f"ins({names} : {', '.join(types[:-1])}) outs(%out : {types[-1]})"


@cache
def read_notation(loops: str, access: str, strides: Sequence[int] = (), dilations: Sequence[int] = ()) -> Maps:
    """The maps that index notation stands for. The n-th window `h+kh` is `h * strides[n] + kh * dilations[n]`."""
    dims = {name: Dim(position) for position, name in enumerate(loops.split())}
    steps = zip(strides, dilations, strict=True)

    def subscript(text: str) -> Expr:
        position, _, window = text.partition("+")
        if not window:
            return dims[position]
        stride, dilation = next(steps, (1, 1))
        return dims[position] * stride + dims[window] * dilation

    operands = re.findall(r"\[(.*?)\]", access)
    return tuple(AffineMap.of(len(dims), map(subscript, operand.replace(",", " ").split())) for operand in operands)

"""The named ops that compute each element of their output on its own."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import ClassVar

from pyopt.dialects.linalg.arithmetic import ARITIES, compute, convert
from pyopt.dialects.linalg.named import Casting, Named, Notated, spell_operands
from pyopt.dialects.linalg.structured import ARRAY, MAPS, PARALLEL, Index, Maps, shape_of
from pyopt.ir import AffineMap, Builder, Property, Type, Value, f64, i32, i64, types_of
from pyopt.ir.codecs import enum


def aligned_maps(types: Iterable[Type]) -> Maps:
    """Every operand is indexed as the last one is, but one of rank 0 serves every point."""
    return _maps_for_ranks(*map(len, map(shape_of, types)))


@cache
def _maps_for_ranks(*ranks: int) -> Maps:
    return tuple(AffineMap.projection(ranks[-1], range(ranks[-1]) if rank else ()) for rank in ranks)


class Pointwise(Named):
    """A named op of any rank, whose loops are all parallel."""

    @property
    def default_maps(self) -> Maps:
        return aligned_maps(types_of(self.operands))

    @property
    def iterators(self) -> tuple[str, ...]:
        return (PARALLEL,) * len(shape_of(self.operands[-1].type))


class Fill(Pointwise, name="linalg.fill"):
    """Sets every element of its output to one value.

    linalg.fill ins(%zero : f32) outs(%m : memref<4x8xf32>)
    """

    arity = 1

    def payload(self, b: Builder, elements: list[Value]) -> Value:
        return elements[0]

    def verify(self) -> None:
        super().verify()
        value, output = types_of(self.operands)
        if ARRAY.accepts(value) or value is not output.element:
            raise self.error(f"needs a scalar of type '{output.element}' to fill with, but got '{value}'")


class Copy(Pointwise, Casting, name="linalg.copy"):
    """Copies its input to its output, and converts the elements if their types differ.

    linalg.copy ins(%a : memref<4x8xf32>) outs(%b : memref<4x8xf32>)
    """

    arity = 1

    def payload(self, b: Builder, elements: list[Value]) -> Value:
        return convert(b, elements[0], elements[1].type, self.is_unsigned)


def fill(value: Value, output: Value) -> Fill:
    return Fill([value], [output])


def copy(source: Value, output: Value) -> Copy:
    return Copy([source], [output])


class Function(Pointwise):
    """Applies `{function}` to the elements of its inputs, which have the shape of its output.

    {name} {sample_operands}
    """

    function: ClassVar[str]

    @classmethod
    def sample_operands(cls) -> str:
        element = "i32" if "unsigned" in cls.function else "f32"
        elements = ["i1" if cls.function == "select" else element] + [element] * cls.arity
        return spell_operands([f"memref<8x{element}>" for element in elements])

    def payload(self, b: Builder, elements: list[Value]) -> Value:
        return compute(b, self.function, *elements[:-1])


# linalg.exp, linalg.add and so on, by function. Max and min on unsigned integers have no op of their own.
FUNCTIONS = {
    function: Function.define(function.removesuffix("_signed"), function=function, arity=arity)
    for function, arity in ARITIES.items()
    if function not in ("max_unsigned", "min_unsigned")
}


class Elementwise(Pointwise, name="linalg.elementwise"):
    """Applies one of the scalar functions of the named ops to the elements of its inputs. Indexing maps may transpose
    and broadcast them.

    linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
    """

    kind = Property(enum("linalg.elementwise_kind", list(ARITIES)))
    indexing_maps = Property(MAPS, default=None)

    @property
    def input_count(self) -> int:
        return ARITIES[self.kind]

    @property
    def default_maps(self) -> Maps:
        return (AffineMap.identity(len(self.iterators)),) * len(self.operands)

    def payload(self, b: Builder, elements: list[Value]) -> Value:
        return compute(b, self.kind, *elements[:-1])


class FillRng2D(Notated, name="linalg.fill_rng_2d"):
    """Fills a matrix with pseudo-random numbers between two bounds, made from a seed and each element's subscripts.

    linalg.fill_rng_2d ins(%least, %most, %seed : f64, f64, i32) outs(%m : memref<4x8xf32>)
    """

    loops, access = "m n", "[] [] [] -> [m,n]"

    def payload(self, b: Builder, elements: list[Value]) -> Value:
        low, high, seed, output = elements

        def number(value: int, type: Type) -> Value:
            return convert(b, b.constant(value, i64), type)

        def mix(subscript: Value, state: Value) -> Value:
            scaled = compute(b, "mul", compute(b, "add", subscript, state), number(1103515245, i32))
            return compute(b, "add", scaled, number(12345, i32))

        middle = number(2**31 - 1, f64)
        column, row = (convert(b, b.insert(Index(dim=dim)).result, i32) for dim in (1, 0))
        drawn = compute(b, "add", middle, convert(b, mix(column, mix(row, seed)), f64))
        scale = compute(b, "mul", compute(b, "sub", high, low), b.constant(2.3283064e-10, f64))
        return convert(b, compute(b, "add", compute(b, "mul", drawn, scale), low), output.type)

"""Arithmetic on offsets, sizes and strides, in which what is known now is computed now."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from pyopt.dialects import arith
from pyopt.ir import Builder, Index, Value, as_int
from pyopt.ir.attributes import to_signed


class IndexBuilder(Builder):
    """Emits arith ops. The lowering to LLVM overrides the last four methods, to emit its own."""

    def add(self, *terms: Index) -> Index:
        numbers, rest = self._partition(terms)
        return reduce(self.emit_add, self._with_number(rest, sum(numbers), identity=0))

    def mul(self, *factors: Index) -> Index:
        numbers, rest = self._partition(factors)
        return 0 if 0 in numbers else reduce(self.emit_mul, self._with_number(rest, math.prod(numbers), identity=1))

    def if_equal(self, lhs: Index, rhs: Index, then: Index, otherwise: Index) -> Index:
        lhs, rhs = self.known(lhs), self.known(rhs)
        if isinstance(lhs, int) and isinstance(rhs, int):
            return then if lhs == rhs else otherwise
        return self.emit_if_equal(lhs, rhs, then, otherwise)

    def row_major(self, sizes: Sequence[Index], innermost: Index = 1) -> list[Index]:
        """The strides of elements that follow each other at a distance of `innermost`."""
        strides = [innermost] if sizes else []
        for size in sizes[:0:-1]:
            strides.append(self.mul(strides[-1], size))
        return strides[::-1]

    def _partition(self, indices: Sequence[Index]) -> tuple[list[int], list[Index]]:
        known = [self.known(index) for index in indices]
        return [i for i in known if isinstance(i, int)], [i for i in known if isinstance(i, Value)]

    @staticmethod
    def _with_number(values: list[Index], number: int, identity: int) -> list[Index]:
        return values if values and number == identity else [*values, to_signed(number, 64)]

    def known(self, value: Index) -> Index:
        """As a number, if it is a constant."""
        return value if (number := as_int(value)) is None else number

    def emit_add(self, lhs: Index, rhs: Index) -> Index:
        return self(arith.AddI(*self.indices([lhs, rhs])))

    def emit_mul(self, lhs: Index, rhs: Index) -> Index:
        return self(arith.MulI(*self.indices([lhs, rhs])))

    def emit_if_equal(self, lhs: Index, rhs: Index, then: Index, otherwise: Index) -> Index:
        condition = self(arith.CmpI(*self.indices([lhs, rhs]), predicate="eq"))
        return self(arith.Select(condition, *self.indices([then, otherwise])))

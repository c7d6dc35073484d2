"""Ops that compute indices."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pyopt.dialects.affine.roles import Binding, Mapped, Role, Roles
from pyopt.dialects.common.checks import check_dynamic_count
from pyopt.ir import (
    AffineMap,
    Directive,
    Error,
    Folded,
    Index,
    IntegerSet,
    Notation,
    Operand,
    Operands,
    Operation,
    Property,
    Result,
    Results,
    Value,
    as_int,
    index,
    join_indices,
    notations,
    scalar,
)
from pyopt.ir.affine import Binary, Constant, Dim, Expr, Symbol
from pyopt.ir.attributes import to_signed
from pyopt.ir.codecs import BOOL, EXTENTS, MAP, UNIT, Codec
from pyopt.ir.constraints import INDEX

UNIT_OR_FALSE: Codec[bool] = Codec(
    "a unit attribute or false",
    lambda a: UNIT.decode(a) or BOOL.decode(a),
    lambda on: (UNIT if on else BOOL).encode(on),
).written(Notation('"disjoint"', lambda _: True, lambda *_: "disjoint"))


def may_divide_badly(exprs: Iterable[Expr]) -> bool:
    """Whether some divisor is not known to be positive."""
    divisors = (e.rhs for expr in exprs for e in expr.walk() if isinstance(e, Binary) and e.kind not in "+*")
    return any(not isinstance(divisor, Constant) or divisor.value <= 0 for divisor in divisors)


def known_results(map: AffineMap, operands: Sequence[Value]) -> list[int] | None:
    """The results of the map, if its operands are constants and it does not divide by zero."""
    numbers = [number for number in (as_int(operand) for operand in operands) if number is not None]
    if len(numbers) < len(operands):
        return None
    results = map.substitute(numbers)
    known = [result.value for result in results if isinstance(result, Constant)]
    return known if len(known) == len(results) else None


class SingleMap(Mapped):
    """An op with one map, whose operands are its last ones."""

    map = Property(MAP)
    map_operands: Operands  # each op declares it after its other operands

    def bindings(self) -> list[Binding]:
        return [(self.map, self.map_operands)]

    def rebind(self, bindings: Sequence[Binding]) -> None:
        ((map, self.map_operands),) = bindings
        assert isinstance(map, AffineMap)
        self.map = map

    def can_trap(self) -> bool:
        return may_divide_badly(self.map.results)


def read_application(parts: Sequence[Any], kind: type = AffineMap) -> tuple[Any, list[Any]]:
    """The map or set of `#map(%dimension)[%symbol]`, and the names of its operands."""
    map, dims, symbols = parts[0], parts[1], parts[2] or []
    if not isinstance(map, AffineMap | IntegerSet) or not isinstance(map, kind):
        raise Error(f"expected {'an affine map' if kind is AffineMap else 'an integer set'}, found {map}")
    if (len(dims), len(symbols)) != (map.num_dims, map.num_symbols):
        raise Error(f"{map} is given {len(dims)} dimensions and {len(symbols)} symbols")
    return map, dims + symbols


def print_application(p: Any, map: AffineMap | IntegerSet, operands: Sequence[Value]) -> str:
    symbols = operands[map.num_dims :]
    return f"{p[map]}({p.list(operands[: map.num_dims])})" + (f"[{p.list(symbols)}]" if symbols else "")


class Computation(SingleMap):
    """affine.apply, min and max. The result is the one that `pick`, which is min or max, takes of the map's results."""

    is_pure = True
    pick: Callable[..., Any] = staticmethod(min)
    map_operands = Operands(INDEX)
    result = Result(INDEX)
    applied = Directive("affine_application", read_application, print_application)
    format = "applied($map, $map_operands) attrs"

    def fold(self) -> Folded:
        match self.map.results:
            case [Dim(position)]:
                return self.operands[position]
            case [Symbol(position)]:
                return self.operands[self.map.num_dims + position]
        known = known_results(self.map, self.operands)
        return scalar(self.pick(known), index) if known else None


class Apply(Computation, name="affine.apply"):
    """The index that an affine map makes of some dimensions and symbols.

    %r = affine.apply affine_map<(i)[n] -> (8 * i + n)>(%i)[%n]
    """

    def misuse(self, roles: Roles) -> str | None:
        """It takes any index as a dimension or a symbol, except that a loop's dimension cannot become a symbol."""
        is_misused = any(roles[operand] is Role.DIMENSION for operand in self.operands[self.map.num_dims :])
        return "dimensional operand cannot be used as a symbol" if is_misused else None

    def verify(self) -> None:
        super().verify()
        self.require(len(self.map.results) == 1, "mapping must produce one value")


class Extremum(Computation):
    def misuse(self, roles: Roles) -> str | None:
        return None

    def verify(self) -> None:
        super().verify()
        self.require(self.map.results, "expects a map with at least one result")


class Min(Extremum, name="affine.min"):
    """The least of the results of an affine map.

    %size = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
    """

    pick = staticmethod(min)


class Max(Extremum, name="affine.max"):
    """The greatest of the results of an affine map.

    %start = affine.max affine_map<(i) -> (0, i - 1)>(%i)
    """

    pick = staticmethod(max)


class MixedRadix(Operation):
    """Converts between one index and its digits. The outermost digit's radix may be left out, and is only a hint."""

    is_pure = True
    static_basis = Property(EXTENTS)
    dynamic_basis: Operands
    multi_index: Operands | Results
    basis_list = notations.mixed_list("scf_bounds", "({})")

    @property
    def basis(self) -> list[Index]:
        return join_indices(self.static_basis, self.dynamic_basis)

    @property
    def inner_basis(self) -> list[Index]:
        """The radix of each digit but the outermost."""
        return self.basis[len(self.static_basis) + 1 - len(self.multi_index) :]

    def verify(self) -> None:
        fits = len(self.multi_index) - len(self.static_basis) in (0, 1)
        self.require(fits, "needs a basis element for each index, except possibly the first")
        check_dynamic_count(self, "basis elements", self.static_basis, self.dynamic_basis)


class DelinearizeIndex(MixedRadix, name="affine.delinearize_index"):
    """Splits an index into its digits in a mixed radix, as a flat position splits into subscripts.

    %row, %column = affine.delinearize_index %i into (4, 8) : index, index
    """

    linear_index = Operand(INDEX)
    dynamic_basis = Operands(INDEX)
    multi_index = Results(INDEX)
    format = "$linear_index into basis_list($dynamic_basis, $static_basis) attrs : type($multi_index)"

    def can_trap(self) -> bool:
        return bool(self.dynamic_basis)

    def verify(self) -> None:
        super().verify()
        is_positive = all(radix is None or radix > 0 for radix in self.static_basis)
        self.require(is_positive, "no basis element may be statically non-positive")

    def fold(self) -> Folded:
        if len(self.results) == 1:
            return self.linear_index
        source = self.linear_index.owner
        if isinstance(source, LinearizeIndex) and source.disjoint and len(source.multi_index) == len(self.results):
            return source.multi_index if source.inner_basis == self.inner_basis else None
        if (rest := as_int(self.linear_index)) is None or not self.results:
            return None
        digits = []
        for radix in map(as_int, self.inner_basis[::-1]):
            if radix is None or radix <= 0:
                return None
            rest, digit = divmod(rest, radix)
            digits.append(digit)
        return [scalar(digit, index) for digit in (rest, *digits[::-1])]


class LinearizeIndex(MixedRadix, name="affine.linearize_index"):
    """The index that has these digits in a mixed radix, as subscripts make a flat position.

    %i = affine.linearize_index [%row, %column] by (4, 8) : index
    """

    multi_index = Operands(INDEX)
    dynamic_basis = Operands(INDEX)
    disjoint = Property(UNIT_OR_FALSE, default=False, always=True)  # promises that each digit is below its radix
    result = Result(INDEX)
    format = "($disjoint)? _ [ $multi_index ] by basis_list($dynamic_basis, $static_basis) attrs : type($result)"

    def fold(self) -> Folded:
        digits = self.multi_index
        if len(digits) <= 1:
            return digits[0] if digits else scalar(0, index)
        source = digits[0].owner
        if isinstance(source, DelinearizeIndex) and source.results == digits:
            return source.linear_index if source.inner_basis == self.inner_basis else None
        total = 0
        for digit, radix in zip(map(as_int, digits), map(as_int, [0, *self.inner_basis]), strict=True):
            if digit is None or radix is None:
                return None
            total = to_signed(total * radix + digit, index.width)
        return scalar(total, index)

"""Affine expressions, maps and sets.

Python's operators build expressions (`//` is floordiv, `%` is mod) and simplify them exactly as far as MLIR does
when it reads one, so that both print the same text. `simplified` goes further.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from pyopt.ir.interned import Attribute, Interned, Show

LEAST_INDEX = -(2**63)


def ceildiv(a: Any, b: Any) -> Any:
    """Division rounding up, of ints, arrays or affine expressions."""
    if isinstance(a, Expr) or isinstance(b, Expr):
        return _ceildiv(as_expr(a), as_expr(b))
    return a // b + (a % b != 0)  # -(-a // b) would overflow for the least integer of an array's type


def _fits(*numbers: int) -> bool:
    """Whether each number fits in an index. An expression is never folded to a constant that does not."""
    return all(LEAST_INDEX <= number < -LEAST_INDEX for number in numbers)


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": ceildiv,
    "mod": operator.mod,
}


class Expr(Interned):
    def __add__(self, other: Expr | int) -> Expr:
        return _add(self, as_expr(other))

    def __radd__(self, other: int) -> Expr:
        return _add(as_expr(other), self)

    def __mul__(self, other: Expr | int) -> Expr:
        return _multiply(self, as_expr(other))

    __rmul__ = __mul__

    def __neg__(self) -> Expr:
        return self * -1

    def __sub__(self, other: Expr | int) -> Expr:
        return self + -other

    def __rsub__(self, other: int) -> Expr:
        return other + -self

    def __floordiv__(self, other: Expr | int) -> Expr:
        return _floordiv(self, as_expr(other))

    def __rfloordiv__(self, other: int) -> Expr:
        return as_expr(other) // self

    def __mod__(self, other: Expr | int) -> Expr:
        return _mod(self, as_expr(other))

    def __rmod__(self, other: int) -> Expr:
        return as_expr(other) % self

    def evaluate(self, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Any:
        """The value at a point of ints, of NumPy arrays, or of anything else with arithmetic."""
        match self:
            case Dim(position):
                return dims[position]
            case Symbol(position):
                return symbols[position]
            case Binary(kind, lhs, rhs):
                return OPERATORS[kind](lhs.evaluate(dims, symbols), rhs.evaluate(dims, symbols))
        assert isinstance(self, Constant)
        return self.value

    def substitute(self, dims: Sequence[Expr | int], symbols: Sequence[Expr | int] = ()) -> Expr:
        if isinstance(self, Binary):
            return as_expr(OPERATORS[self.kind](self.lhs.substitute(dims, symbols), self.rhs.substitute(dims, symbols)))
        return as_expr(self.evaluate(dims, symbols))

    def walk(self) -> Iterator[Expr]:
        if isinstance(self, Binary):
            yield from self.lhs.walk()
            yield from self.rhs.walk()
        yield self

    @cached_property
    def dims(self) -> frozenset[int]:
        """The positions of the dimensions that occur in it."""
        if isinstance(self, Binary):
            return self.lhs.dims | self.rhs.dims
        return frozenset([self.position] if isinstance(self, Dim) else [])

    @cached_property
    def divisor(self) -> int:
        """The largest number known to divide every value; 0 when the value is always 0."""
        match self:
            case Constant(value):
                return abs(value)
            case Binary("*", lhs, rhs):
                return lhs.divisor * rhs.divisor
            case Binary("+" | "mod", lhs, rhs):
                return math.gcd(lhs.divisor, rhs.divisor)
            case Binary(_, lhs, Constant(value)) if value and lhs.divisor % value == 0:
                return lhs.divisor // abs(value)
        return 1

    def terms(self) -> tuple[dict[Expr, int], int]:
        """As a linear sum: the coefficient of each dimension, symbol or non-linear part, and the constant."""
        match self:
            case Constant(value):
                return {}, value
            case Binary("+", lhs, rhs):
                (terms, a), (more, b) = lhs.terms(), rhs.terms()
                for term, coefficient in more.items():
                    terms[term] = terms.get(term, 0) + coefficient
                return {term: c for term, c in terms.items() if c}, a + b
            case Binary("*", lhs, Constant(factor)):
                terms, constant = lhs.terms()
                return {term: c * factor for term, c in terms.items()}, constant * factor
            case Binary("mod", lhs, rhs) if not isinstance(rhs, Constant) and _is_multiple(lhs, rhs):
                return {}, 0
            case Binary(kind, lhs, rhs):
                whole = OPERATORS[kind](lhs.simplified(), rhs.simplified())
                return ({self: 1}, 0) if whole is self else whole.terms()
        return {self: 1}, 0

    def simplified(self) -> Expr:
        """Like terms collected, in the order dimensions, symbols, the rest, the constant."""
        terms, constant = self.terms()
        if not _fits(constant, *terms.values()):
            return self
        order = sorted(
            terms, key=lambda t: (isinstance(t, Symbol), t.position) if isinstance(t, Dim | Symbol) else (2, 0)
        )
        return sum((term * terms[term] for term in order), as_expr(0)) + constant

    def spell(self, leaf: Callable[[Expr], str] = str, tight: bool = False) -> str:
        """The text, with `leaf` naming dimensions and symbols; `tight` puts brackets around an operation."""
        if self is Constant(LEAST_INDEX):
            return f"({LEAST_INDEX + 1} - 1)"  # a minus sign is read as an operator, and 2**63 is too large
        if not isinstance(self, Binary):
            return str(self.value) if isinstance(self, Constant) else leaf(self)
        match self.kind, self.lhs, self.rhs:
            case "*", lhs, Constant(-1):
                text = f"-{lhs.spell(leaf, True)}"
            case "+", lhs, Binary("*", rhs, Constant(-1)):
                text = f"{lhs.spell(leaf)} - {rhs.spell(leaf, isinstance(rhs, Binary) and rhs.kind == '+')}"
            case "+", lhs, Binary("*", rhs, Constant(factor)) if LEAST_INDEX < factor < 0:
                text = f"{lhs.spell(leaf)} - {rhs.spell(leaf, True)} * {-factor}"
            case "+", lhs, Constant(value) if LEAST_INDEX < value < 0:
                text = f"{lhs.spell(leaf)} - {-value}"
            case kind, lhs, rhs:
                text = f"{lhs.spell(leaf, kind != '+')} {kind} {rhs.spell(leaf, kind != '+')}"
        return f"({text})" if tight else text

    def __repr__(self) -> str:
        return self.spell()


class Constant(Expr):
    value: int


class Dim(Expr):
    position: int

    def __repr__(self) -> str:
        return f"d{self.position}"


class Symbol(Expr):
    position: int

    def __repr__(self) -> str:
        return f"s{self.position}"


class Binary(Expr):
    kind: str
    lhs: Expr
    rhs: Expr


def as_expr(value: Expr | int) -> Expr:
    return value if isinstance(value, Expr) else Constant(value)


def dims(count: int) -> tuple[Dim, ...]:
    return tuple(map(Dim, range(count)))


def symbols(count: int) -> tuple[Symbol, ...]:
    return tuple(map(Symbol, range(count)))


def _folded(kind: str, lhs: Constant, rhs: Constant) -> Expr:
    value = OPERATORS[kind](lhs.value, rhs.value)
    return Constant(value) if _fits(value) else Binary(kind, lhs, rhs)


def _belongs_right(lhs: Expr, rhs: Expr) -> bool:
    """Sums and products put dimensions first, then symbols, then constants."""
    if isinstance(lhs, Dim | Symbol) and type(lhs) is type(rhs):
        return lhs.position > rhs.position
    if isinstance(lhs, Constant) or isinstance(rhs, Constant):
        return isinstance(lhs, Constant)
    return not lhs.dims and bool(rhs.dims)


def _scaled(expr: Expr) -> tuple[Expr, int]:
    match expr:
        case Binary("*", term, Constant(factor)):
            return term, factor
    return expr, 1


def _is_multiple(expr: Expr, factor: Expr) -> bool:
    """Whether the factor occurs in each of its terms."""
    match expr:
        case Binary("+", lhs, rhs):
            return _is_multiple(lhs, factor) and _is_multiple(rhs, factor)
        case Binary("*", lhs, rhs):
            return _is_multiple(lhs, factor) or _is_multiple(rhs, factor)
    return expr is factor


def _add(lhs: Expr, rhs: Expr) -> Expr:
    if isinstance(lhs, Constant) and isinstance(rhs, Constant):
        return _folded("+", lhs, rhs)
    if _belongs_right(lhs, rhs):
        return _add(rhs, lhs)
    (left, a), (right, b) = _scaled(lhs), _scaled(rhs)
    match lhs, rhs:
        case _, Constant(0):
            return lhs
        case Binary("+", rest, Constant(c)), Constant(d):
            return rest + (c + d) if _fits(c + d) else Binary("+", lhs, rhs)
        case _ if left is right and _fits(a + b):
            return left * (a + b)
        case Binary("+", rest, Constant() as constant), _:
            return rest + rhs + constant
        case _, Binary("*", Binary("*", Binary("floordiv", x, q), factor), Constant(-1)) if x is lhs and q is factor:
            return lhs % q
        case _, Binary("*", Binary("floordiv", x, Constant(c)), Constant(d)) if x is lhs and c == -d > 0:
            return lhs % c
        case Binary("+", rest, y), Binary("*", Binary("floordiv", x, Constant(c)), Constant(d)) if (
            x is y and c == -d > 0
        ):
            return rest + x % c
    return Binary("+", lhs, rhs)


def _multiply(lhs: Expr, rhs: Expr) -> Expr:
    if isinstance(lhs, Constant) and isinstance(rhs, Constant):
        return _folded("*", lhs, rhs)
    if _belongs_right(lhs, rhs):
        return _multiply(rhs, lhs)
    match lhs, rhs:
        case _, Constant(1):
            return lhs
        case _, Constant(0):
            return rhs
        case Binary("*", rest, Constant(c)), Constant(d):
            return rest * (c * d) if _fits(c * d) else Binary("*", lhs, rhs)
        case Binary("*", rest, Constant() as constant), _:
            return rest * rhs * constant
    return Binary("*", lhs, rhs)


def _divide(kind: str, lhs: Expr, rhs: Expr) -> Expr | None:
    """The simplifications that floordiv and ceildiv share. None if none of them applies."""
    match lhs, rhs:
        case _ if not isinstance(rhs, Constant) or rhs.value == 0:
            return Binary(kind, lhs, rhs)
        case Constant(), Constant():
            return _folded(kind, lhs, rhs)
        case _, Constant(1):
            return lhs
        case Binary("*", rest, Constant(c)), Constant(d) if c % d == 0 and _fits(c // d):
            return rest * (c // d)
    return None


def _floordiv(lhs: Expr, rhs: Expr) -> Expr:
    if quotient := _divide("floordiv", lhs, rhs):
        return quotient
    match lhs, rhs:
        case Binary("+", a, b), Constant(c) if a.divisor % c == 0 or b.divisor % c == 0:
            return a // c + b // c
    return Binary("floordiv", lhs, rhs)


def _ceildiv(lhs: Expr, rhs: Expr) -> Expr:
    return _divide("ceildiv", lhs, rhs) or Binary("ceildiv", lhs, rhs)


def _mod(lhs: Expr, rhs: Expr) -> Expr:
    if isinstance(rhs, Constant) and (c := rhs.value) > 0:
        match lhs:
            case Constant(value):
                return Constant(value % c)
            case _ if lhs.divisor % c == 0:
                return Constant(0)
            case Binary("+", a, b) if a.divisor % c == 0 or b.divisor % c == 0:
                return (b if a.divisor % c == 0 else a) % c
            case Binary("mod", a, Constant(d)) if d > 0 and d % c == 0:
                return a % c
    return Binary("mod", lhs, rhs)


def _spell_inputs(num_dims: int, num_symbols: int) -> str:
    text = f"({', '.join(map(str, dims(num_dims)))})"
    return f"{text}[{', '.join(map(str, symbols(num_symbols)))}]" if num_symbols else text


class AffineMap(Attribute):
    alias = "map"
    num_dims: int
    num_symbols: int
    results: tuple[Expr, ...]

    @staticmethod
    def of(num_dims: int, results: Iterable[Expr | int], num_symbols: int = 0) -> AffineMap:
        return AffineMap(num_dims, num_symbols, tuple(map(as_expr, results)))

    @staticmethod
    def identity(rank: int) -> AffineMap:
        return AffineMap(rank, 0, dims(rank))

    @staticmethod
    def projection(num_dims: int, positions: Iterable[int]) -> AffineMap:
        """A projected permutation: projection(3, [2, 0]) is (d0, d1, d2) -> (d2, d0)."""
        return AffineMap.of(num_dims, map(Dim, positions))

    @property
    def num_inputs(self) -> int:
        return self.num_dims + self.num_symbols

    @cached_property
    def projected_dims(self) -> tuple[int, ...] | None:
        """The dimension that each result is, such as (2, 0). None unless the map is a projected permutation."""
        positions = tuple(result.position for result in self.results if isinstance(result, Dim))
        return positions if len(set(positions)) == len(self.results) else None

    @property
    def is_identity(self) -> bool:
        return self.results == dims(self.num_dims)

    @property
    def is_projected_permutation(self) -> bool:
        """Whether the results are distinct dimensions, as in (d0, d1, d2) -> (d2, d0)."""
        return self.projected_dims is not None

    @property
    def is_permutation(self) -> bool:
        return self.projected_dims is not None and len(self.projected_dims) == self.num_dims

    @cached_property
    def dims(self) -> frozenset[int]:
        return frozenset(position for result in self.results for position in result.dims)

    def evaluate(self, inputs: Sequence[Any]) -> list[Any]:
        """The results for the dimensions followed by the symbols."""
        return [result.evaluate(inputs, inputs[self.num_dims :]) for result in self.results]

    def substitute(self, inputs: Sequence[Expr | int]) -> list[Expr]:
        """The results with these expressions for the dimensions followed by the symbols."""
        return [result.substitute(inputs, inputs[self.num_dims :]) for result in self.results]

    def after(self, inner: AffineMap) -> AffineMap:
        """The composition x -> self(inner(x)), of a map without symbols."""
        return inner.replace(results=tuple(result.substitute(inner.results) for result in self.results))

    def spell(self, show: Show) -> str:
        return f"affine_map<{_spell_inputs(self.num_dims, self.num_symbols)} -> ({', '.join(map(str, self.results))})>"


class IntegerSet(Attribute):
    """The points at which each constraint (expression, is_equality) is `== 0` or `>= 0`."""

    alias = "set"
    num_dims: int
    num_symbols: int
    constraints: tuple[tuple[Expr, bool], ...]

    def spell(self, show: Show) -> str:
        constraints = ", ".join(f"{expr} {'==' if equal else '>='} 0" for expr, equal in self.constraints)
        return f"affine_set<{_spell_inputs(self.num_dims, self.num_symbols)} : ({constraints})>"

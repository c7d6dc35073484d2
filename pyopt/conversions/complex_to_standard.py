"""Arithmetic on complex numbers, as formulas on their parts.

Functions of narrow floats are computed in f64, so that they are right to the last place of the number's size.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Annotated, Any, Literal, NamedTuple

from pyopt.conversions.formulas import Term
from pyopt.dialects import complex, math
from pyopt.dialects.builtin import Module, UnrealizedConversionCast
from pyopt.ir import Builder, ComplexType, IntegerType, Operation, Type, Value, f64
from pyopt.rewrite import Outcome, Rules, apply_rules

ComplexRange = Annotated[
    Literal["improved", "basic", "none"], "how to divide: improved avoids needless overflow, and the others do not"
]


class Pair(NamedTuple):
    re: Term
    im: Term

    def replaced(self, condition: Term, re: Term | float, im: Term | float) -> Pair:
        return Pair(self.re.replaced(condition, re), self.im.replaced(condition, im))

    def to(self, element: Type) -> Pair:
        return Pair(self.re.to(element), self.im.to(element))


def complex_to_standard(module: Module, *, complex_range: ComplexRange = "improved") -> None:
    """Rewrite complex arithmetic as arith and math ops. Only complex.constant, create, re and im are left."""
    apply_rules(module, rules_for(complex_range))


def add(z: Pair, w: Pair) -> Pair:
    return Pair(z.re + w.re, z.im + w.im)


def multiply(z: Pair, w: Pair) -> Pair:
    return Pair(z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re)


def conjugate(z: Pair) -> Pair:
    return Pair(z.re, -z.im)


def times_i(z: Pair) -> Pair:
    return Pair(-z.im, z.re)


def over_i(z: Pair) -> Pair:
    return Pair(z.im, -z.re)


def is_zero(z: Pair) -> Term:
    return z.re.equals(0) & z.im.equals(0)


def is_equal(z: Pair, w: Pair) -> Term:
    return z.re.equals(w.re) & z.im.equals(w.im)


def divide_plainly(z: Pair, w: Pair) -> Pair:
    """z * conj(w) / |w|²"""
    product, square = multiply(z, conjugate(w)), w.re * w.re + w.im * w.im
    return Pair(product.re / square, product.im / square)


def divide(z: Pair, w: Pair) -> Pair:
    """Smith's method: with w's larger part divided out first, |w|² is never computed, and so cannot overflow."""
    is_steep = abs(w.re) < abs(w.im)
    z, w = z.replaced(is_steep, *over_i(z)), w.replaced(is_steep, *over_i(w))
    slope = (w.im / w.re).replaced(is_zero(w), 0)
    size = w.re + w.im * slope
    return Pair((z.re + z.im * slope) / size, (z.im - z.re * slope) / size)


def magnitude(z: Pair) -> Term:
    """The larger part, times sqrt(1 + ratio²)."""
    x, y = abs(z.re), abs(z.im)
    large, small = x.replaced(x < y, y), y.replaced(x < y, x)
    ratio = (small / large).replaced(is_zero(z), 0)
    return (large * (ratio * ratio + 1).apply(math.Sqrt)).replaced(x.equals(inf) | y.equals(inf), inf)


def angle(z: Pair) -> Term:
    return z.im.apply(math.Atan2, z.re)


def sign(z: Pair) -> Pair:
    size = magnitude(z)
    return Pair(z.re / size, z.im / size).replaced(is_zero(z), *z)


def exponential(z: Pair) -> Pair:
    """exp(x) * (cos y + i sin y). exp(x) goes in as two halves, since the product may be finite where it is not."""
    half = (z.re * 0.5).apply(math.Exp)
    imaginary = half * z.im.apply(math.Sin) * half
    return Pair(half * z.im.apply(math.Cos) * half, imaginary.replaced(z.im.equals(0), z.im))


def exponential_less_one(z: Pair) -> Pair:
    """exp(x) cos y - 1 = expm1(x) cos y - 2 sin²(y / 2)"""
    sine = (z.im * 0.5).apply(math.Sin)
    return Pair(z.re.apply(math.ExpM1) * z.im.apply(math.Cos) - 2 * sine * sine, exponential(z).im)


def logarithm(z: Pair) -> Pair:
    return Pair(magnitude(z).apply(math.Log), angle(z))


def logarithm_of_one_more(z: Pair) -> Pair:
    """Near zero, log |1 + z| = log1p(2x + x² + y²) / 2."""
    far, near = logarithm(Pair(z.re + 1, z.im)), (z.re * (z.re + 2) + z.im * z.im).apply(math.Log1p) * 0.5
    return Pair(far.re.replaced((abs(z.re) < 0.5) & (abs(z.im) < 0.5), near), far.im)


def square_root(z: Pair) -> Pair:
    """The larger part is sqrt((|z| + |x|) / 2), in which nothing cancels, and y is twice the product of the parts."""
    large = (magnitude(z) * 0.5 + abs(z.re) * 0.5).apply(math.Sqrt)
    small = (abs(z.im) / (large * 2)).replaced(large.equals(0), 0).replaced(abs(z.im).equals(inf), inf)
    root = Pair(large, small).replaced(z.re < 0, small, large)
    return Pair(root.re, root.im.with_sign_of(z.im))


def reciprocal_root(z: Pair) -> Pair:
    return divide(Pair(z.re.like(1), z.re.like(0)), square_root(z))


def sine(z: Pair) -> Pair:
    return Pair(z.re.apply(math.Sin) * z.im.apply(math.Cosh), z.re.apply(math.Cos) * z.im.apply(math.Sinh))


def cosine(z: Pair) -> Pair:
    return Pair(z.re.apply(math.Cos) * z.im.apply(math.Cosh), -z.re.apply(math.Sin) * z.im.apply(math.Sinh))


def hyperbolic_tangent(z: Pair) -> Pair:
    """(sinh x cosh x + i sin y cos y) / (sinh² x + cos² y). Past the limit it is ±1, but the squares would overflow."""
    x, cos = z.re.at_least(-350).at_most(350), z.im.apply(math.Cos)
    sinh = x.apply(math.Sinh)
    divisor = sinh * sinh + cos * cos
    return Pair(sinh * x.apply(math.Cosh) / divisor, z.im.apply(math.Sin) * cos / divisor)


def power(z: Pair, w: Pair) -> Pair:
    result = exponential(multiply(w, logarithm(z)))
    return result.replaced(is_zero(z) & (w.re > 0), 0, 0).replaced(is_zero(w), 1, 0)


def arc_tangent(y: Pair, x: Pair) -> Pair:
    return over_i(logarithm(divide(add(x, times_i(y)), square_root(add(multiply(x, x), multiply(y, y))))))


Formula = Callable[..., Pair | Term]
IN_OWN_TYPE: dict[type[Operation], Formula] = {
    complex.Add: add,
    complex.Sub: lambda z, w: Pair(z.re - w.re, z.im - w.im),
    complex.Mul: multiply,
    complex.Neg: lambda z: Pair(-z.re, -z.im),
    complex.Conj: conjugate,
    complex.Equal: is_equal,
    complex.NotEqual: lambda z, w: ~is_equal(z, w),
}
IN_DOUBLE: dict[type[Operation], Formula] = {
    complex.Div: divide,
    complex.Abs: magnitude,
    complex.Angle: angle,
    complex.Sign: sign,
    complex.Exp: exponential,
    complex.ExpM1: exponential_less_one,
    complex.Log: logarithm,
    complex.Log1p: logarithm_of_one_more,
    complex.Sqrt: square_root,
    complex.Rsqrt: reciprocal_root,
    complex.Sin: sine,
    complex.Cos: cosine,
    complex.Tanh: hyperbolic_tangent,
    complex.Tan: lambda z: over_i(hyperbolic_tangent(times_i(z))),
    complex.Pow: power,
    complex.PowI: lambda z, n: power(z, Pair(n, n.like(0))),
    complex.Atan2: arc_tangent,
}


def _term(b: Builder, value: Value) -> Pair | Term:
    if not isinstance(value.type, ComplexType):
        return Term(b, value)
    return Pair(Term(b, b(complex.Re(value))), Term(b, b(complex.Im(value))))


def _compute(formula: Formula, op: Operation, b: Builder, widens: bool = False) -> Outcome:
    element = op.operands[0].type.element
    working = f64 if widens and element.width < 64 else element
    result = formula(*(_term(b, operand).to(working) for operand in op.operands))
    result = result.to(element) if widens else result
    return b(complex.Create(result.re.value, result.im.value)) if isinstance(result, Pair) else result.value


def _reinterpret(b: Builder, value: Value, type: Any) -> Value:
    """The same bits as another scalar type. arith.bitcast takes no si32 or ui32."""
    if getattr(type, "sign", "") or getattr(value.type, "sign", ""):
        return b(UnrealizedConversionCast([value], outputs=[type]))
    return Term(b, value).bitcast(type).value


def recast_parts(op: complex.Bitcast, b: Builder) -> Outcome:
    """bitcast z  →  bits(re z) | bits(im z) << width, and the reverse"""
    source, type = op.operand, op.result.type
    if source.type is type:
        return source
    element: Any = (type if isinstance(type, ComplexType) else source.type).element
    half, whole = IntegerType(element.width), IntegerType(2 * element.width)
    if not complex.COMPLEX.accepts(ComplexType(element)):
        return None
    if isinstance(z := _term(b, source), Pair):
        low, high = (part.bitcast(half).to(whole, unsigned=True) for part in z)
        return _reinterpret(b, (low | (high << half.width)).value, type)
    bits = Term(b, _reinterpret(b, source, whole))
    return b(complex.Create(*(part.to(half).bitcast(element).value for part in (bits, bits >> half.width))))


RULES = Rules(
    [
        *((kind, partial(_compute, formula)) for kind, formula in IN_OWN_TYPE.items()),
        *((kind, partial(_compute, formula, widens=True)) for kind, formula in IN_DOUBLE.items()),
        (complex.Bitcast, recast_parts),
    ]
)


def rules_for(complex_range: str) -> Rules:
    return RULES if complex_range == "improved" else Rules([(complex.Div, partial(_compute, divide_plainly))]) + RULES

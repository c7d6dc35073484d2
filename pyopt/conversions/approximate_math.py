"""exp, log, tanh, erf, sin, cos and integer powers as arithmetic that works on whole vectors.

Each function brings its argument into a short interval, evaluates a polynomial there, and undoes the first step.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import factorial, inf, log, nan

from pyopt.conversions.control_flow import while_true
from pyopt.conversions.formulas import Term
from pyopt.dialects import arith, math, vector
from pyopt.dialects.builtin import Module
from pyopt.ir import (
    Builder,
    DenseElements,
    FloatType,
    IntegerType,
    Operation,
    ScalarAttr,
    ScalarType,
    Value,
    VectorType,
    bf16,
    element_of,
    f16,
    f32,
    f64,
    i32,
)
from pyopt.rewrite import Outcome, Rules, apply_rules
from pyopt.target import Target

FUNCTIONS, POWERS, VARIABLE_POWERS = Rules(), Rules(), Rules()
UP_TO_SINGLE = (f16, bf16, f32)

# The polynomials with the least relative error, from benchmarks/coefficients.py. The constant term comes first.
EXP = (1.0, 0.49999994, 0.16666523, 0.041668292, 0.008368532, 0.0013818296)
LOG = (-0.4999999, 0.33333945, -0.25001773, 0.19962235, -0.16570395, 0.149165, -0.14307174, 0.08737681)
SINE = (6.283185273398255, -41.34167723841261, 81.60220933798145, -76.57436294411939, 39.70533731686067)
ERF_NEAR = (1.1283791, -0.3761224, 0.112794094, -0.026687842, 0.004888668, -0.0005508065)
ERF_FAR = (1.0039169, -0.30230945, -0.07456451, -0.04005695, 0.060395785, -0.020367408, 0.0029110147, -0.00015580218)

LN2 = Fraction(0xB17217F7D1CF79ABC9E3B39803F2F6AF, 2**128)
TURNS_PER_RADIAN = 0x28BE60DB9391054A7F09D5F47D4D377036D8A5664F10E4107F9458EAF7AEF158  # 2**256 / 2π
LARGEST_EXPONENT = 1 << 20  # up to here, a power by squaring in f64 is good to the last bit of an f32


class Precision:
    """The constants that depend on the type. For f64, Taylor's series are nearly as short as the best polynomials."""

    def __init__(self, type: FloatType, exp: Sequence[float]) -> None:
        self.type, self.bits, self.exp = type, IntegerType(type.width), exp
        self.fraction_bits, self.bias = type.format.fraction_bits, type.format.bias
        self.ln2 = type.format.decode(type.format.encode(float(LN2)))
        self.ln2_rest = float(LN2 - Fraction(self.ln2))
        self.rounder = 1.5 * 2**self.fraction_bits  # adding this rounds to a whole number, which is in the low bits

    def reduce(self, x: Term, offset: int) -> tuple[Term, Term]:
        """With x = k ln 2 + r for a whole k: an integer whose low bits are k + offset, and r."""
        rounded = x.fma(1 / log(2), self.rounder + offset)
        k = rounded - (self.rounder + offset)
        return rounded.bitcast(self.bits), k.fma(-self.ln2_rest, k.fma(-self.ln2, x))

    def with_exponent(self, biased: Term) -> Term:
        """The power of two whose exponent field is the low bits of an integer."""
        return (biased << self.fraction_bits).bitcast(self.type)


PRECISIONS = {f32: Precision(f32, EXP), f64: Precision(f64, [1 / factorial(n) for n in range(1, 14)])}


def approximate_math(module: Module, *, target: Target) -> None:
    """Rewrite exp, log, tanh, erf, sin, cos and integer powers as arithmetic that works on whole vectors.

    For f32, f16 and bf16, and exp, log and tanh for f64 too. The error is at most 4 ulps over the whole range, and NaN,
    infinities and the sign of zero come out as in C. On an x86 without FMA, only powers are rewritten.
    """
    lacks_fma = target.architecture == "x86_64" and "fma" not in target.features
    apply_rules(module, POWERS + VARIABLE_POWERS + (Rules() if lacks_fma else FUNCTIONS))


def _is_on(op: Operation, *elements: FloatType) -> bool:
    return isinstance(type := op.result.type, ScalarType | VectorType) and element_of(type) in elements


def approximates(kind: type[Operation], *, doubles: bool = False) -> Callable[[Callable[[Term], Term]], None]:
    """Decorates a function of an f32, or an f64. Its ops get no fast-math flags, since it relies on how they round."""

    def register(function: Callable[[Term], Term]) -> None:
        @FUNCTIONS.on(kind)
        def rule(op: Operation, b: Builder) -> Outcome:
            x = Term(b, op.operands[0])
            if _is_on(op, *UP_TO_SINGLE):
                return function(x.to(f32)).to(x.element).value
            return function(x).value if doubles and _is_on(op, f64) else None

    return register


@approximates(math.Exp, doubles=True)
def exponential(x: Term) -> Term:
    """exp(x) = 2**k * exp(r), where x = k ln 2 + r

    2**k is applied in two halves, so that the result can be subnormal or overflow. At the lower limit both halves
    are exactly zero, which spares masked attention scores the slow path that CPUs have for underflow.
    """
    p = PRECISIONS[x.element]
    limit = int(2 * p.bias * log(2))
    both_exponents, r = p.reduce(x.at_least(-limit).at_most(limit), 2 * p.bias)
    half = both_exponents >> 1
    return r.polynomial((1, *p.exp)) * p.with_exponent(half) * p.with_exponent(both_exponents - half)


@approximates(math.Tanh, doubles=True)
def hyperbolic_tangent(x: Term) -> Term:
    """tanh(x) = q / (q + 2), where q = exp(2x) - 1 = 2**k * (exp(r) - 1) + (2**k - 1) loses nothing near zero"""
    p, size = PRECISIONS[x.element], abs(x).at_most(20)
    exponent, r = p.reduce(size + size, p.bias)
    scale = p.with_exponent(exponent)
    q = (r * r).fma(r.polynomial(p.exp[1:]), r).fma(scale, scale - 1)
    return (q / (q + 2)).with_sign_of(x)


@approximates(math.Erf)
def error_function(x: Term) -> Term:
    """erf(x) = x * P(x²) below 1, and 1 - Q(x)⁴ above: the fourth root of 1 - erf(x) is nearly a polynomial"""
    size = abs(x).at_most(4)
    near = size * (size * size).polynomial(ERF_NEAR)
    root = size.polynomial(ERF_FAR)
    square = root * root
    return (-square).fma(square, 1).replaced(size < 1, near).with_sign_of(x)


@approximates(math.Log, doubles=True)
def logarithm(x: Term) -> Term:
    """log(x) = k ln 2 + log(1 + f), where x = 2**k * (1 + f), and 1 + f lies between √½ and √2"""
    p = PRECISIONS[x.element]
    is_subnormal = x < 2.0 ** (1 - p.bias)
    bits = x.replaced(is_subnormal, x * 2**p.fraction_bits).bitcast(p.bits)
    exponent = (bits - p.type.format.encode(0.5**0.5)) >> p.fraction_bits
    f = (bits - (exponent << p.fraction_bits)).bitcast(p.type) - 1
    k = exponent.replaced(is_subnormal, exponent - p.fraction_bits).to(i32).to(p.type)
    result = k.fma(p.ln2, (f * f).fma(f.polynomial(LOG), f) if p.type is f32 else _log_of_one_more(f))
    return result.replaced(x.equals(inf), inf).replaced(x.compare("ult", 0), nan).replaced(x.equals(0), -inf)


def _log_of_one_more(f: Term) -> Term:
    """2 atanh(s) for s = f / (2 + f). The division saves an f64 half of its terms. The first term, 2s, is f - sf."""
    s = f / (f + 2)
    square = s * s
    return s.fma(square.fma(square.polynomial([2 / n for n in range(3, 23, 2)]), -f), f)


@approximates(math.Sin)
def sine(x: Term) -> Term:
    """sin(t) = sin(±½ - t), in turns"""
    turns = _fraction_of_turn(x)
    return _sine_within_quarter(turns.at_most(0.5 - turns).at_least(-0.5 - turns)).replaced(x.equals(0), x)


@approximates(math.Cos)
def cosine(x: Term) -> Term:
    """cos(t) = sin(¼ - |t|), in turns"""
    return _sine_within_quarter(0.25 - abs(_fraction_of_turn(x)))


@FUNCTIONS.on(math.SinCos)
def split_sincos(op: math.SinCos, b: Builder) -> Outcome:
    """sincos x  →  sin x, cos x"""
    return [b(kind(op.operand, fastmath=op.fastmath)) for kind in (math.Sin, math.Cos)]


def _sine_within_quarter(turns: Term) -> Term:
    return (turns * (turns * turns).polynomial(SINE)).to(f32)


def _fraction_of_turn(x: Term) -> Term:
    """x / 2π less the nearest whole number, as an f64. The largest f32 needs about 190 bits of 1 / 2π for that.

    They are taken 28 at a time, since their product with the 24 bits of x is then exact in an f64. Whole turns are
    dropped after each piece, before they can crowd out the fraction.
    """
    x, rest, turns = x.to(f64), TURNS_PER_RADIAN, None
    for _ in range(5):
        dropped = rest.bit_length() - 28
        piece = rest >> dropped << dropped
        turns = x.fma(piece / 2**256, turns) if turns else x * (piece / 2**256)
        turns, rest = turns - turns.apply(math.RoundEven), rest - piece
    assert turns
    return x.fma(rest / 2**256, turns)


@POWERS.on(math.FPowI, math.PowF)
def multiply_out(op: math.FPowI | math.PowF, b: Builder) -> Outcome:
    """x ** 5  →  (x²)² * x, in f64 where f32 would round too often, or overflow before the reciprocal is taken"""
    exponent, type = _whole_number(op.rhs), op.result.type
    if exponent is None or not isinstance(type, ScalarType | VectorType):
        return None
    is_short = -1 <= exponent <= 3
    if not is_short and not _is_on(op, *UP_TO_SINGLE):
        return None
    x = Term(b, op.lhs)
    power = _power(x if is_short else x.to(f64), abs(exponent))
    return (1 / power if exponent < 0 else power).to(x.element).value


def _whole_number(value: Value) -> int | None:
    """The constant in every element, if that is a whole number of a modest size."""
    match value.constant:
        case ScalarAttr() as constant:
            number = constant.value
        case DenseElements() as dense if dense.is_splat:
            number = dense.values[0]
        case _:
            return None
    is_modest = element_of(value.type).width > 1 and abs(number) <= LARGEST_EXPONENT
    return int(number) if is_modest and number % 1 == 0 else None


def _power(x: Term, exponent: int) -> Term:
    if exponent <= 1:
        return x if exponent else x.like(1)
    root = _power(x, exponent // 2)
    return root * root * x if exponent % 2 else root * root


@VARIABLE_POWERS.on(math.FPowI)
def square_and_multiply(op: math.FPowI, b: Builder) -> Outcome:
    """x ** n  →  a loop over the bits of n, in f64, which ends when no lane has any left"""
    if not _is_on(op, *UP_TO_SINGLE):
        return None
    x, exponent = Term(b, op.lhs), Term(b, op.rhs)
    if not getattr(op.result.type, "rank", 0) or exponent.element.width == 1:
        return x.to(f64).apply(math.FPowI, exponent).to(x.element).value

    def has_bits(bits: Term, *_: Term) -> Term:
        zero, dims = b.constant(0, bits.element), tuple(range(op.result.type.rank))
        merged = b(vector.MultiDimReduction(bits.value, zero, kind="or", reduction_dims=dims))
        return Term(b, merged).compare("ne", 0)

    def step(bits: Term, square: Term, power: Term) -> list[Term]:
        return [bits.apply(arith.ShRUI, 1), square * square, power.replaced((bits & 1).equals(1), power * square)]

    base = x.to(f64)
    power = while_true(has_bits, [abs(exponent), base, base.like(1)], step)[2]
    return power.replaced(exponent < 0, 1 / power).to(x.element).value

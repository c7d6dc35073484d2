"""Math ops in terms of simpler ones, and the reverse for a multiplication and an addition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import inf, log, nan
from typing import Annotated

from pyopt.conversions.approximate_math import POWERS, split_sincos
from pyopt.conversions.formulas import Term, can_have_constants
from pyopt.dialects import arith, math
from pyopt.dialects.arith.elementwise import FAST
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, FloatType, Operation, f32, f64
from pyopt.ir.codecs import one_of
from pyopt.rewrite import Outcome, Rules, apply_rules

ALWAYS, UPLIFTS = Rules(), Rules()  # ALWAYS expands the ops that LLVM has no intrinsic for


def expand_math(module: Module, *, ops: Annotated[Sequence[str], "expand only these, such as ceil,tanh"] = ()) -> None:
    """Rewrite roundings, hyperbolic functions, powers and a few others as arithmetic and simpler functions.

    What is left is exp, log, sqrt, sin, cos and their like. An fma is rounded twice afterwards.
    """
    known = sorted(["clampf", "fpowi", *(kind.name.removeprefix("math.") for kind in EXACT | IN_SINGLE | IN_DOUBLE)])
    chosen = {f"math.{one_of(name, known)}" for name in ops or known}
    apply_rules(module, RULES.where(lambda op: op.name in chosen and can_have_constants(op)))


def uplift_to_fma(module: Module) -> None:
    """Fuse a multiplication and an addition into a math.fma, where both have fastmath<contract>."""
    apply_rules(module, UPLIFTS)


@UPLIFTS.on(arith.AddF)
def fuse_product(op: arith.AddF, b: Builder) -> Outcome:
    """a * b + c  →  fma a, b, c"""
    if not op.allows("contract"):
        return None
    for term, addend in op.operands, op.operands[::-1]:
        if isinstance(product := term.owner, arith.MulF) and product.allows("contract"):
            shared = [flag for flag in FAST if op.allows(flag) and product.allows(flag)]
            flags = "fast" if len(shared) == len(FAST) else ",".join(shared)
            fused = b(math.Fma(product.lhs, product.rhs, addend, fastmath=flags))
            op.set_operands([])  # so that this op no longer counts as a user of the product
            if not term.users:
                product.erase()
            return fused
    return None


@ALWAYS.on(math.Clamp)
def clamp(op: math.Clamp, b: Builder) -> Outcome:
    """clampf x to [low, high]  →  max(min(x, high), low)"""
    return b(arith.MaximumF(b(arith.MinimumF(op.value, op.max, fastmath=op.fastmath)), op.min, fastmath=op.fastmath))


@ALWAYS.on(math.Classification)
def classify(op: math.Classification, b: Builder) -> Outcome:
    """isfinite x  →  |x| < inf, and likewise"""
    x = Term(b, op.operand)
    if isinstance(op, math.IsNaN):
        return x.is_nan().value
    size = abs(x if x.element.format.specials == "ieee" else x.to(f64))  # so that it can be compared with infinity
    if isinstance(op, math.IsNormal):
        return ((size < inf) & (size >= op.least_normal)).value
    return (size.equals(inf) if isinstance(op, math.IsInf) else size < inf).value


ALWAYS.on(math.SinCos)(split_sincos)


def round_to_even(x: Term) -> Term:
    """Floats from `whole` on have no fraction, so adding `whole` and subtracting it again rounds a smaller one."""
    size, whole = abs(x), 2.0**x.element.format.fraction_bits
    return size.replaced(size < whole, size + whole - whole).with_sign_of(x)


def ceiling(x: Term) -> Term:
    nearest = round_to_even(x)
    return nearest.replaced(nearest < x, nearest + 1).with_sign_of(x)


def round_away(x: Term) -> Term:
    """Round to the nearest even number, and then add one where that took a tie toward zero."""
    size = abs(x)
    nearest = round_to_even(size)
    return nearest.replaced((size - nearest).equals(0.5), nearest + 1).with_sign_of(x)


def count_leading_zeros(x: Term) -> Term:
    """A binary search for the highest bit that is set."""
    width = x.element.width
    count = x.like(width)
    for shift in (1 << power for power in reversed(range((width - 1).bit_length()))):
        upper = x.apply(arith.ShRUI, shift)
        has_upper = upper.compare("ne", 0)
        x, count = x.replaced(has_upper, upper), count.replaced(has_upper, count - shift)
    return count - x


def hyperbolic_cosine(x: Term) -> Term:
    """exp(|x|) goes in as two halves, since it overflows before the result does."""
    half = (abs(x) * 0.5).apply(math.Exp)
    return half * 0.5 * half + 0.5 / half / half


def hyperbolic_sine(x: Term) -> Term:
    """With q = exp(|x|) - 1, nothing cancels near zero. Far from it, sinh is cosh."""
    q = abs(x).apply(math.ExpM1)
    return ((q + q / (q + 1)) * 0.5).replaced(abs(x) > 50, hyperbolic_cosine(x)).with_sign_of(x)


def hyperbolic_tangent(x: Term) -> Term:
    q = (abs(x).at_most(40) * 2).apply(math.ExpM1)
    return (q / (q + 2)).with_sign_of(x)


def _log_of_twice_if_large(x: Term, otherwise: Term) -> Term:
    """Where x² might overflow, x + sqrt(x² ± 1) is 2x."""
    return otherwise.replaced(x > 2.0**60, x.apply(math.Log) + log(2))


def inverse_sinh(x: Term) -> Term:
    size, square = abs(x), x * x
    near = (size + square / ((square + 1).apply(math.Sqrt) + 1)).apply(math.Log1p)
    return _log_of_twice_if_large(size, near).with_sign_of(x)


def inverse_cosh(x: Term) -> Term:
    excess = x - 1
    near = (excess + (excess * (x + 1)).apply(math.Sqrt)).apply(math.Log1p)
    return _log_of_twice_if_large(x, near).replaced(x < 1, nan)


def inverse_tanh(x: Term) -> Term:
    size = abs(x)
    return ((size * 2 / (1 - size)).apply(math.Log1p) * 0.5).with_sign_of(x)


def power(x: Term, y: Term) -> Term:
    """exp(y log |x|), with C's rules for a negative x, and for the cases that give 1 even with a NaN."""
    size = (y * abs(x).apply(math.Log)).apply(math.Exp)
    is_whole, is_even = round_to_even(y).equals(y), round_to_even(y * 0.5).equals(y * 0.5)
    size = size.replaced(y.equals(0) | x.equals(1) | (x.equals(-1) & is_whole), 1)
    return size.replaced(is_whole & ~is_even, size.with_sign_of(x)).replaced((x < 0) & (x > -inf) & ~is_whole, nan)


Formula = Callable[..., Term]
EXACT: dict[type[Operation], Formula] = {
    math.RoundEven: round_to_even,
    math.Ceil: ceiling,
    math.Floor: lambda x: -ceiling(-x),
    math.Round: round_away,
    math.CountLeadingZeros: count_leading_zeros,
    math.Rsqrt: lambda x: 1 / x.apply(math.Sqrt),
    math.Fma: lambda x, y, z: x * y + z,
}
IN_SINGLE: dict[type[Operation], Formula] = {
    math.Sinh: hyperbolic_sine,
    math.Cosh: hyperbolic_cosine,
    math.Tanh: hyperbolic_tangent,
    math.Asinh: inverse_sinh,
    math.Acosh: inverse_cosh,
    math.Atanh: inverse_tanh,
    math.Tan: lambda x: x.apply(math.Sin) / x.apply(math.Cos),
}
IN_DOUBLE: dict[type[Operation], Formula] = {  # exp magnifies the error in its argument
    math.Exp2: lambda x: (x * log(2)).apply(math.Exp),
    math.PowF: power,
}


def _expand(formula: Formula, least: FloatType | None, op: Operation, b: Builder) -> Outcome:
    """Compute in the op's own type, or in `least` if that is wider."""
    terms = [Term(b, operand) for operand in op.operands]
    element = terms[0].element
    if terms[0].is_float and element.width < 16:  # such a type may lack the constants, or an infinity
        least = least or f32
    working = least if least and least.width > element.width else element
    return formula(*(term.to(working) for term in terms)).to(element).value


def _rules(formulas: dict[type[Operation], Formula], least: FloatType | None) -> Rules:
    return Rules((kind, partial(_expand, formula, least)) for kind, formula in formulas.items())


RULES = ALWAYS + POWERS + _rules(EXACT, None) + _rules(IN_SINGLE, f32) + _rules(IN_DOUBLE, f64)

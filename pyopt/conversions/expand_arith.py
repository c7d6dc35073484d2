"""Expands arith ops that machines lack an instruction for, in terms of those that every machine has."""

from __future__ import annotations

from typing import Annotated

from pyopt.conversions import narrow_floats
from pyopt.conversions.formulas import Term, can_have_constants
from pyopt.dialects import arith
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, FloatType, IntegerType, Operation, bf16, element_of, f32, f64, i8, i16, i32
from pyopt.rewrite import Outcome, Rules, apply_rules

DIVISIONS, EXTENDED, ROUNDING, EXTREMA, BF16, SCALING = Rules(), Rules(), Rules(), Rules(), Rules(), Rules()
INTEGER_EXTREMA: dict[type[Operation], str] = {
    arith.MaxSI: "sgt",
    arith.MaxUI: "ugt",
    arith.MinSI: "slt",
    arith.MinUI: "ult",
}


def expand_arith(
    module: Module,
    *,
    include_bf16: Annotated[bool, "also expand casts between bf16 and f32 to integer arithmetic"] = False,
    include_f4e2m1: Annotated[bool, "also expand casts of every float that LLVM has no type for"] = False,
    include_f8e8m0: Annotated[bool, "the same as include-f4e2m1"] = False,
) -> None:
    """Expand rounded divisions, minima, maxima and scaled casts to simpler arith ops."""
    rules = DIVISIONS + EXTREMA + SCALING
    if include_bf16:
        rules += BF16
    if include_f4e2m1 or include_f8e8m0:
        rules += narrow_floats.CASTS
    apply_rules(module, rules.where(can_have_constants))


def _bits(x: Term) -> Term:
    return x.bitcast(IntegerType(x.element.width))


@DIVISIONS.on(arith.CeilDivSI, arith.FloorDivSI)
def round_signed_quotient(op: arith.CeilDivSI | arith.FloorDivSI, b: Builder) -> Outcome:
    """a ceildiv b  →  a / b, plus 1 if that dropped a positive fraction; for floordiv, minus 1 for a negative one"""
    is_ceiling = isinstance(op, arith.CeilDivSI)
    lhs, rhs = Term(b, op.lhs), Term(b, op.rhs)
    quotient = lhs.apply(arith.DivSI, rhs)
    is_inexact = (quotient * rhs).compare("ne", lhs)
    signs_fit = (lhs < 0).compare("eq" if is_ceiling else "ne", rhs < 0)
    stepped = quotient + (1 if is_ceiling else -1)
    return quotient.replaced(is_inexact & signs_fit, stepped).value


@DIVISIONS.on(arith.CeilDivUI)
def round_unsigned_quotient(op: arith.CeilDivUI, b: Builder) -> Outcome:
    """a ceildiv b  →  0 if a == 0 else (a - 1) / b + 1"""
    lhs, rhs = Term(b, op.lhs), Term(b, op.rhs)
    zero, one = lhs.like(0), lhs.like(1)
    rounded = (lhs - one).apply(arith.DivUI, rhs) + one
    return rounded.replaced(lhs.equals(zero), zero).value


@EXTENDED.on(arith.AddUIExtended)
def add_with_carry(op: arith.AddUIExtended, b: Builder) -> Outcome:
    """addui_extended a, b  →  a + b, a + b < a"""
    total = b(arith.AddI(op.lhs, op.rhs))
    return [total, b(arith.CmpI(total, op.lhs, predicate="ult"))]


@EXTENDED.on(arith.MulExtended)
def multiply_wide(op: arith.MulExtended, b: Builder) -> Outcome:
    """mulsi_extended a, b  →  the two halves of a product of twice the width"""
    element = element_of(op.lhs.type)
    lhs, rhs = (arith.convert(b, value, IntegerType(2 * element.width), op.is_unsigned) for value in op.operands)
    product = b(arith.MulI(lhs, rhs))
    high = b(arith.ShRUI(product, b.constant(element.width, product.type)))
    return [arith.convert(b, half, element) for half in (product, high)]


@ROUNDING.on(arith.TruncF)
def round_as_directed(op: arith.TruncF, b: Builder) -> Outcome:
    """truncf x upward  →  the nearest float, or its neighbour on the other side of x if that is the one asked for"""
    if op.roundingmode in (None, "to_nearest_even"):
        return None
    exact = Term(b, op.source)
    zero, nearest = exact.like(0), exact.narrowed(op.to_element, None)
    error = nearest.to(exact.element) - exact
    outward_error = error.replaced(exact < zero, -error)
    overshot = outward_error > zero
    bits = _bits(nearest)  # of two neighbouring floats, the one further from zero has the next bit pattern
    neighbour = (bits + overshot.apply(arith.Select, bits.like(-1), bits.like(1))).bitcast(nearest.element)
    if op.roundingmode == "toward_zero":
        is_better = overshot
    elif op.roundingmode == "to_nearest_away":
        is_tie = error.equals(exact - neighbour.to(exact.element))
        is_better = is_tie & (outward_error < zero)
    else:
        is_better = error < zero if op.roundingmode == "upward" else error > zero
    return nearest.replaced(is_better, neighbour).value


@EXTREMA.on(*INTEGER_EXTREMA)
def select_integer(op: arith.IntBinary, b: Builder) -> Outcome:
    """maxsi a, b  →  a if a > b else b"""
    return b(arith.Select(b(arith.CmpI(op.lhs, op.rhs, predicate=INTEGER_EXTREMA[type(op)])), op.lhs, op.rhs))


@EXTREMA.on(arith.MaxNumF, arith.MinNumF, arith.MaximumF, arith.MinimumF)
def select_float(op: arith.FloatBinary, b: Builder) -> Outcome:
    """maximumf a, b  →  a if a > b else b, with care for NaNs and for the sign of zero"""
    lhs, rhs, is_maximum = Term(b, op.lhs), Term(b, op.rhs), isinstance(op, arith.MaxNumF | arith.MaximumF)
    prefers_nan = isinstance(op, arith.MaximumF | arith.MinimumF)
    lhs_wins = lhs.compare(("u" if prefers_nan else "o") + ("gt" if is_maximum else "lt"), rhs)
    rhs_is_nan = rhs.is_nan()
    chosen = rhs.replaced(lhs_wins, lhs).replaced(rhs_is_nan, rhs if prefers_nan else lhs)
    # Equal numbers can differ only in the sign bit of a zero.
    merged = _bits(lhs) & _bits(rhs) if is_maximum else _bits(lhs) | _bits(rhs)
    return chosen.replaced(lhs.equals(rhs), merged.bitcast(lhs.element)).value


@BF16.on(arith.ExtF)
def widen_bf16(op: arith.ExtF, b: Builder) -> Outcome:
    """extf x : bf16 to f32  →  the bits of x, shifted left by 16"""
    if (op.from_element, op.to_element) != (bf16, f32):
        return None
    return (_bits(Term(b, op.source)).to(i32, unsigned=True) << 16).bitcast(f32).value


@BF16.on(arith.TruncF)
def narrow_to_bf16(op: arith.TruncF, b: Builder) -> Outcome:
    """truncf x : f32 to bf16  →  the upper half of x's bits, rounded to nearest even"""
    if (op.from_element, op.to_element) != (f32, bf16) or op.roundingmode:
        return None
    x = Term(b, op.source)
    bits = _bits(x)
    one, half_width, below_half, quiet_nan = map(bits.like, (1, 16, 0x7FFF, 0x7FC0))
    is_odd = bits.apply(arith.ShRUI, half_width) & one
    rounded = (bits + (below_half + is_odd)).apply(arith.ShRUI, half_width)
    return rounded.replaced(x.is_nan(), quiet_nan).to(i16).bitcast(bf16).value


@SCALING.on(arith.Scaling)
def scale_apart(op: arith.Scaling, b: Builder) -> Outcome:
    """scaling_extf x, s  →  x * s,  scaling_truncf x, s  →  x / s.  In f64 that is exact, so it is rounded once."""
    x, scale = Term(b, op.source), Term(b, op.scale)
    if scale.element.width >= 16:
        single = scale.to(f32) if scale.element.width <= 32 else scale.narrowed(f32, "toward_zero")
        scale = (single.bitcast(i32) >> f32.format.fraction_bits).to(i8).bitcast(FloatType("f8E8M0FNU"))
    wide = x.element if x.element.width > 64 else f64
    x, scale, element = x.to(wide), scale.to(wide), element_of(op.result.type)
    if isinstance(op, arith.ScalingTruncF):
        return (x / scale).narrowed(element, op.roundingmode).value
    return (x * scale).to(element).value

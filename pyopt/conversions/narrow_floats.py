"""Floats that LLVM has no type for, such as f8E4M3FN. They are held as integers, and computed with as f64.

Every number of such a format is a normal f64, so its exponent and fraction only move and change their bias.
"""

from __future__ import annotations

import math
from functools import cache

from pyopt.conversions.formulas import Term
from pyopt.dialects import arith, llvm
from pyopt.ir import Builder, FloatType, IntegerType, Operation, Type, element_of, f64, i64, with_element
from pyopt.ir.floats import FloatFormat
from pyopt.rewrite import Outcome, Rules

CASTS, ARITHMETIC = Rules(), Rules()
DOUBLE = f64.format


@cache
def is_narrow(type: Type) -> bool:
    return isinstance(element := element_of(type), FloatType) and not llvm.is_compatible(element)


@CASTS.on(arith.ExtF)
def decode(op: arith.ExtF, b: Builder) -> Outcome:
    """extf x : f8E4M3FN  →  integer arithmetic on the bits of x"""
    if not is_narrow(op.source.type):
        return None
    format: FloatFormat = op.from_element.format
    fraction, sign = format.fraction_bits, 1 << (format.width - format.signed)
    bits = Term(b, op.source).bitcast(IntegerType(format.width)).to(i64, unsigned=True)
    magnitude = bits & (sign - 1)
    rebiased = magnitude + ((DOUBLE.bias - format.bias) << fraction)
    number = (rebiased << (DOUBLE.fraction_bits - fraction)).bitcast(f64)
    if fraction:  # subnormal numbers are the multiples of the smallest
        subnormal = magnitude.to(f64) * format.decode(1)
        number = number.replaced(magnitude.compare("ult", 1 << fraction), subnormal)
    overflow = format.encode(math.inf)  # the bits of infinity, or else of NaN
    if format.specials == "ieee":
        number = number.replaced(magnitude.equals(overflow), math.inf)
        number = number.replaced(magnitude.compare("uge", overflow + 1), math.nan)
    elif format.specials == "negative-zero":
        number = number.replaced(bits.equals(overflow), math.nan)
    elif format.specials != "none":
        number = number.replaced(magnitude.compare("uge", overflow), math.nan)
    return number.replaced(bits.compare("uge", sign), -number).to(op.to_element).value


@CASTS.on(arith.TruncF)
def encode(op: arith.TruncF, b: Builder) -> Outcome:
    """truncf x to f8E4M3FN  →  integer arithmetic on the bits of x, which rounds to nearest even"""
    if not is_narrow(op.result.type) or op.from_element.width > 64 or op.roundingmode not in (None, "to_nearest_even"):
        return None
    format: FloatFormat = op.to_element.format
    number = Term(b, op.source).to(f64)
    fraction, sign = format.fraction_bits, format.signed << (format.width - 1)
    dropped, wide = DOUBLE.fraction_bits - fraction, number.bitcast(i64)
    positive = wide & ((1 << 63) - 1)
    # Adding half of the last place that is kept rounds to nearest. For a tie, an even number gets just less than that.
    is_odd, half = positive.apply(arith.ShRUI, dropped) & 1, 1 << (dropped - 1)
    nudged = positive + (half - 1) + is_odd if fraction else positive + half
    bits = nudged.apply(arith.ShRUI, dropped) - ((DOUBLE.bias - format.bias) << fraction)
    if fraction:
        # The anchor's last place is worth the smallest subnormal. So the low bits of a sum with it count those.
        anchor = math.ldexp(format.decode(1), DOUBLE.fraction_bits)
        anchored = (positive.bitcast(f64) + anchor).bitcast(i64)
        is_subnormal = positive.compare("ult", DOUBLE.encode(format.decode(1 << fraction)))
        bits = bits.replaced(is_subnormal, anchored - DOUBLE.encode(anchor))
    bits = bits.apply(arith.MaxSI, 0).apply(arith.MinSI, format.encode(math.inf))
    bits = bits.replaced(number.is_nan(), format.encode(math.nan))
    is_negative = wide < 0
    if format.specials == "negative-zero":  # those bits are its NaN
        is_negative &= bits.compare("ne", 0)
    return bits.replaced(is_negative, bits | sign).to(IntegerType(format.width)).bitcast(op.to_element).value


@ARITHMETIC.on(arith.Elementwise)
def compute_wide(op: Operation, b: Builder) -> Outcome:
    """addf x, y : f8E4M3FN  →  truncf (addf (extf x), (extf y))"""
    type = op.results[0].type
    is_narrowing = is_narrow(type)
    if isinstance(op, arith.ExtF | arith.TruncF | arith.Bitcast | arith.Select) or len(op.results) > 1:
        return None
    if not is_narrowing and not any(is_narrow(value.type) for value in op.operands):
        return None
    operands = [arith.convert(b, value, f64) if is_narrow(value.type) else value for value in op.operands]
    return arith.convert(b, b(op.remade(operands, [with_element(type, f64) if is_narrowing else type])), type)

"""Floats that LLVM has no type for, such as f8E4M3FN. They are held as integers, and computed with as f64.

Every number of such a format is a normal f64, so its exponent and fraction only move and change their bias.
"""

from __future__ import annotations

import math
from functools import cache

from pyopt.dialects import arith, llvm
from pyopt.ir import Builder, FloatType, IntegerType, Operation, Type, Value, element_of, f64, i64, with_element
from pyopt.rewrite import Outcome, Rules

CASTS, ARITHMETIC = Rules(), Rules()
DOUBLE = f64.format


@cache
def is_narrow(type: Type) -> bool:
    return isinstance(element := element_of(type), FloatType) and not llvm.is_compatible(element)


def _with_constant(b: Builder, kind: type[Operation], value: Value, number: float, **named: str) -> Value:
    return b(kind(value, b.constant(number, value.type), **named))


def _replace_where(b: Builder, condition: Value, number: float, value: Value) -> Value:
    return b(arith.Select(condition, b.constant(number, value.type), value))


def _bitcast(b: Builder, value: Value, element: Type) -> Value:
    return b(arith.Bitcast(value, result=with_element(value.type, element)))


@CASTS.on(arith.ExtF)
def decode(op: arith.ExtF, b: Builder) -> Outcome:
    """extf x : f8E4M3FN  →  integer arithmetic on the bits of x"""
    if not is_narrow(op.source.type):
        return None
    format = op.from_element.format
    fraction, sign = format.fraction_bits, 1 << (format.width - format.signed)
    bits = arith.convert(b, _bitcast(b, op.source, IntegerType(format.width)), i64, unsigned=True)
    magnitude = _with_constant(b, arith.AndI, bits, sign - 1)
    rebiased = _with_constant(b, arith.AddI, magnitude, (DOUBLE.bias - format.bias) << fraction)
    number = _bitcast(b, _with_constant(b, arith.ShLI, rebiased, DOUBLE.fraction_bits - fraction), f64)
    if fraction:  # subnormal numbers are the multiples of the smallest
        subnormal = _with_constant(b, arith.MulF, arith.convert(b, magnitude, f64), format.decode(1))
        is_subnormal = _with_constant(b, arith.CmpI, magnitude, 1 << fraction, predicate="ult")
        number = b(arith.Select(is_subnormal, subnormal, number))
    overflow = format.encode(math.inf)
    if format.specials == "ieee":
        number = _replace_where(b, _with_constant(b, arith.CmpI, magnitude, overflow, predicate="eq"), math.inf, number)
    if format.specials != "none":
        tested, predicate = (bits, "eq") if format.specials == "negative-zero" else (magnitude, "uge")
        is_nan = _with_constant(b, arith.CmpI, tested, overflow + (format.specials == "ieee"), predicate=predicate)
        number = _replace_where(b, is_nan, math.nan, number)
    is_negative = _with_constant(b, arith.CmpI, bits, sign, predicate="uge")
    return arith.convert(b, b(arith.Select(is_negative, b(arith.NegF(number)), number)), op.result.type)


@CASTS.on(arith.TruncF)
def encode(op: arith.TruncF, b: Builder) -> Outcome:
    """truncf x to f8E4M3FN  →  integer arithmetic on the bits of x, which rounds to nearest even"""
    if not is_narrow(op.result.type) or op.from_element.width > 64 or op.roundingmode not in (None, "to_nearest_even"):
        return None
    format, number = op.to_element.format, arith.convert(b, op.source, f64)
    fraction, sign = format.fraction_bits, format.signed << (format.width - 1)
    dropped, wide = DOUBLE.fraction_bits - fraction, _bitcast(b, number, i64)
    positive = _with_constant(b, arith.AndI, wide, (1 << 63) - 1)
    is_odd = _with_constant(b, arith.AndI, _with_constant(b, arith.ShRUI, positive, dropped), 1)
    nudged = _with_constant(b, arith.AddI, positive, (1 << dropped - 1) - bool(fraction))
    rounded = _with_constant(b, arith.ShRUI, b(arith.AddI(nudged, is_odd)) if fraction else nudged, dropped)
    bits = _with_constant(b, arith.SubI, rounded, (DOUBLE.bias - format.bias) << fraction)
    if fraction:
        # The anchor's last place is worth the smallest subnormal. So the low bits of a sum with it count those.
        anchor = math.ldexp(format.decode(1), DOUBLE.fraction_bits)
        anchored = _bitcast(b, _with_constant(b, arith.AddF, _bitcast(b, positive, f64), anchor), i64)
        least_normal = DOUBLE.encode(format.decode(1 << fraction))
        is_subnormal = _with_constant(b, arith.CmpI, positive, least_normal, predicate="ult")
        bits = b(arith.Select(is_subnormal, _with_constant(b, arith.SubI, anchored, DOUBLE.encode(anchor)), bits))
    bits = _with_constant(b, arith.MinSI, _with_constant(b, arith.MaxSI, bits, 0), format.encode(math.inf))
    bits = _replace_where(b, b(arith.CmpF(number, number, predicate="uno")), format.encode(math.nan), bits)
    is_negative = _with_constant(b, arith.CmpI, wide, 0, predicate="slt")
    if format.specials == "negative-zero":
        is_negative = b(arith.AndI(is_negative, _with_constant(b, arith.CmpI, bits, 0, predicate="ne")))
    bits = b(arith.Select(is_negative, _with_constant(b, arith.OrI, bits, sign), bits))
    return _bitcast(b, arith.convert(b, bits, IntegerType(format.width)), op.to_element)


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

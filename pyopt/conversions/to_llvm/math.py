"""Mathematical functions: an intrinsic where every release of LLVM has one, and else a call to the C library."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.conversions import expand_math
from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.elementwise import as_instruction, by_elements, by_rows, has_native_numbers
from pyopt.dialects import llvm
from pyopt.dialects.func import Function
from pyopt.dialects.math import FPowI, IPowI, Rsqrt
from pyopt.ir import OPS, FloatType, Operation, Type, Value, element_of, f32, i1
from pyopt.rewrite import Outcome, Rules

IN_BOTH = "absf ceil copysign cos exp exp2 floor fma log log10 log2 powf round roundeven sin sqrt trunc"
ONLY_INTRINSICS = "absi ctlz ctpop cttz"
ONLY_LIBM = "acos acosh asin asinh atan atan2 atanh cbrt cosh erf erfc expm1 log1p sinh tan tanh"
RENAMED = {"absf": "fabs", "absi": "abs", "powf": "pow"}
LIBM_SUFFIXES = {"f32": "f", "f64": "", "f80": "l", "f128": "f128"}

INTRINSICS, LIBM, POWERS = Rules(), Rules(), Rules()


def _ops(*lists: str) -> list[type[Operation]]:
    return [OPS[f"math.{name}"] for names in lists for name in names.split()]


def _function_name(op: Operation) -> str:
    name = op.name.removeprefix("math.")
    return RENAMED.get(name, name)


@INTRINSICS.on(*_ops(IN_BOTH, ONLY_INTRINSICS))
def lower_to_intrinsic(op: Operation, b: Lowering) -> Outcome:
    """math.sqrt x  →  llvm.intr.sqrt(x)"""
    return as_instruction(b, op, llvm.intrinsic(_function_name(op)))


@INTRINSICS.on(Rsqrt)
def lower_reciprocal_root(op: Rsqrt, b: Lowering) -> Outcome:
    """rsqrt x  →  1 / sqrt x"""
    if not has_native_numbers(op):
        return None
    return by_rows(b, op, lambda rows, type: b(llvm.FDiv(b.constant(1, type), b(llvm.intrinsic("sqrt")(*rows)))))


def _widened(b: Lowering, number: Value) -> Value:
    """Extend a float of fewer than 32 bits to f32, in which it is computed."""
    return b(llvm.FPExt(number, res=f32)) if isinstance(number.type, FloatType) and number.type.width < 32 else number


def _narrowed(b: Lowering, number: Value, type: Type) -> Value:
    return b(llvm.FPTrunc(number, res=type)) if isinstance(type, FloatType) and type.width < 32 else number


@LIBM.on(*_ops(IN_BOTH, ONLY_LIBM))
def lower_to_libm(op: Operation, b: Lowering) -> Outcome:
    """math.tanh x : f32  →  call @tanhf(x)"""

    def element(b: Lowering, numbers: Sequence[Value]) -> Value:
        wide = [_widened(b, number) for number in numbers]
        name = _function_name(op) + LIBM_SUFFIXES[wide[0].type.name]
        if isinstance(own := b.symbols.lookup(op, name), Function) and not own.is_declaration:
            error = op.error(f"would call the C library's '{name}', which a function of this module hides")
            raise error.with_note("rename this function", own.location)
        return _narrowed(b, calls.compute(b, name, wide, wide[0].type), element_of(op.result.type))

    return by_elements(b, op, element) if has_native_numbers(op) else None


@POWERS.on(IPowI, FPowI)
def lower_integer_power(op: IPowI | FPowI, b: Lowering) -> Outcome:
    """ipowi x, n  →  a call of a helper that squares and multiplies"""

    def element(b: Lowering, numbers: Sequence[Value]) -> Value:
        base, exponent = _widened(b, numbers[0]), numbers[1]
        name = f"pyopt.power.{base.type}.{exponent.type}"
        power = calls.compute(b, name, [base, exponent], base.type, _define_power)
        return _narrowed(b, power, element_of(op.result.type))

    return by_elements(b, op, element) if has_native_numbers(op) else None


def _define_power(b: Lowering, arguments: list[Value]) -> None:
    base, exponent = arguments
    is_float, one = isinstance(base.type, FloatType), b.constant(1, base.type)
    multiply = llvm.FMul if is_float else llvm.Mul

    def step(b: Lowering, state: list[Value]) -> list[Value]:
        rest, square, power = state
        if rest.type is i1:
            return [b.constant(0, i1), square, square]
        power = b(llvm.Select(b(llvm.Trunc(rest, res=i1)), b(multiply(power, square)), power))
        return [b(llvm.LShr(rest, b.constant(1, rest.type))), b(multiply(square, square)), power]

    b, (_, _, power) = calls.loop_until_zero(b, [b(llvm.intrinsic("abs")(exponent)), base, one], step)
    if is_float:
        reciprocal = b(llvm.FDiv(one, power))
    else:  # rounded toward zero, which leaves only the powers of 1 and -1
        is_unit = b(llvm.ICmp(b(llvm.intrinsic("abs")(base)), one, predicate="eq"))
        reciprocal = b(llvm.Select(is_unit, power, b.constant(0, base.type)))
    is_negative = b(llvm.ICmp(exponent, b.constant(0, exponent.type), predicate="slt"))
    b.insert(llvm.Return(b(llvm.Select(is_negative, reciprocal, power))))


RULES = INTRINSICS + LIBM + POWERS + expand_math.ALWAYS

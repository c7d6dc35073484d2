"""The arith and ub dialects. A kernel serves scalars and whole arrays alike."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from pyopt.dialects import arith, ub
from pyopt.interpreter.errors import Trap, Unsupported
from pyopt.interpreter.machine import ELEMENTS_PER_STEP, Frame, Interpreter, Kernel, computes, executes
from pyopt.interpreter.memory import MemRef
from pyopt.interpreter.numbers import Complexes, Data, Integers, each, numbers, unbounded
from pyopt.ir import (
    Attribute,
    DenseElements,
    MemRefType,
    Operation,
    ScalarAttr,
    ShapedType,
    TensorType,
    Type,
    UnrankedTensorType,
)
from pyopt.ir.attributes import element_bytes, part_type


def literal(attribute: Attribute, interpreter: Interpreter) -> Data:
    if isinstance(attribute, ScalarAttr):
        return numbers(attribute.type).from_bits(np.array(attribute.bits, object))
    if not isinstance(attribute, DenseElements):
        raise Unsupported("the interpreter can read only dense literals")
    kind, shape = numbers(attribute.type), interpreter.lanes(attribute.type) or attribute.type.static_shape
    interpreter.spend(attribute.type.size // ELEMENTS_PER_STEP)
    size = element_bytes(part_type(attribute.type.element))
    bits = np.frombuffer(attribute.data, f"<u{size}") if size in (1, 2, 4, 8) else np.array(attribute.bits, object)
    if isinstance(kind, Complexes):
        flat = kind.join(kind.parts.from_bits(bits[::2]), kind.parts.from_bits(bits[1::2]))
    else:
        flat = kind.from_bits(bits)
    return np.broadcast_to(flat.reshape(() if attribute.is_splat else shape), shape)


@computes(arith.Constant)
def constant(op: arith.Constant, interpreter: Interpreter) -> Kernel:
    value, type = literal(op.value, interpreter), op.result.type
    if isinstance(type, MemRefType):
        value = MemRef.holding(value, numbers(type), type.rank)
    return lambda: value


@executes(ub.Poison)
def poison(op: ub.Poison, frame: Frame) -> Data:
    type = op.result.type
    if isinstance(type, TensorType):
        return frame.interpreter.undefined([extent or 0 for extent in type.shape], type.element)
    if isinstance(type, MemRefType):
        return frame.interpreter.allocate(type, [extent or 0 for extent in type.shape])
    return frame.interpreter.undefined((), type)[()]


@executes(ub.Unreachable)
def unreachable(op: ub.Unreachable, frame: Frame) -> None:
    raise Trap("this was promised to be unreachable")


def _one_if(condition: Data, like: Data) -> Data:
    """1 where it holds and 0 elsewhere, in the dtype of `like`."""
    return np.asarray(condition).astype(like.dtype)


def _remainder(a: Data, b: Data) -> Data:
    """With the sign of the dividend."""
    return a - np.asarray(_divide_toward_zero(a, b), a.dtype) * b


def _divide_toward_zero(a: Data, b: Data) -> Data:
    return a // b + _one_if((a % b != 0) & ((a < 0) != (b < 0)), a)


def _divide_upward(a: Data, b: Data) -> Data:
    return a // b + _one_if(a % b != 0, a)


def _extremum(choose: Kernel, zero_is_negative: Kernel) -> Kernel:
    """NumPy does not order -0.0 and 0.0."""

    def kernel(a: Data, b: Data) -> Data:
        chosen = choose(a, b)
        signed = np.where(zero_is_negative(np.signbit(a), np.signbit(b)), -abs(chosen), abs(chosen))
        return np.where((a == 0) & (b == 0), signed, chosen)[()]

    return kernel


def _ignoring_nan(choose: Kernel) -> Kernel:
    return lambda a, b: choose(np.where(np.isnan(a), b, a), np.where(np.isnan(b), a, b))


_maximum, _minimum = _extremum(np.maximum, operator.and_), _extremum(np.minimum, operator.or_)

# The exact result, before wrapping or rounding. Integers come signed or unsigned, as the op reads them.
BINARY: dict[type[Operation], Kernel] = {
    arith.AddI: operator.add,
    arith.SubI: operator.sub,
    arith.MulI: operator.mul,
    arith.AndI: operator.and_,
    arith.OrI: operator.or_,
    arith.XOrI: operator.xor,
    arith.MaxSI: np.maximum,
    arith.MaxUI: np.maximum,
    arith.MinSI: np.minimum,
    arith.MinUI: np.minimum,
    arith.ShLI: operator.lshift,
    arith.ShRSI: operator.rshift,
    arith.ShRUI: operator.rshift,
    arith.DivSI: _divide_toward_zero,
    arith.DivUI: operator.floordiv,
    arith.CeilDivSI: _divide_upward,
    arith.CeilDivUI: _divide_upward,
    arith.FloorDivSI: operator.floordiv,
    arith.RemSI: _remainder,
    arith.RemUI: operator.mod,
    arith.AddF: operator.add,
    arith.SubF: operator.sub,
    arith.MulF: operator.mul,
    arith.DivF: operator.truediv,
    arith.RemF: np.fmod,
    arith.MaximumF: _maximum,
    arith.MinimumF: _minimum,
    arith.MaxNumF: _ignoring_nan(_maximum),
    arith.MinNumF: _ignoring_nan(_minimum),
}
NEUTRAL: dict[type[Operation], int] = {arith.MulI: 1, arith.MulF: 1, arith.AndI: -1, arith.MinUI: -1}


def sign_reader(kind: type[arith.Elementwise], integers: Integers) -> Kernel:
    """Gives integers the sign that such an op reads them with."""
    return integers.unsigned if kind.is_unsigned else integers.signed


def binary_kernel(kind: type[arith.Elementwise], type: Type) -> Kernel:
    exact, held = BINARY[kind], numbers(type)
    if held.is_native and not kind.is_unsigned:
        return exact
    if not isinstance(held, Integers):
        return lambda a, b: held.fit(exact(a, b))
    read = sign_reader(kind, held)
    return lambda a, b: held.fit(np.asarray(exact(read(a), read(b)), object if held.width > 64 else None))


def neutral_element(kind: type[Operation], type: Type) -> Data:
    """What a reduction with this op starts from."""
    held = numbers(type)
    if kind in (arith.MaxSI, arith.MinSI):
        return held.fit(np.array(held.least if kind is arith.MaxSI else held.most, object))
    if kind in (arith.MaxNumF, arith.MinNumF) and held.format.specials != "none":
        return held.fit(np.nan)
    if issubclass(kind, arith.FloatBinary) and kind not in (arith.AddF, arith.MulF):
        return held.fit(held.format.lowest if kind in (arith.MaximumF, arith.MaxNumF) else held.format.highest)
    return held.fit(np.array(NEUTRAL.get(kind, 0), object))


def _with_overflow_flags(op: arith.Elementwise, kernel: Kernel, exact: Kernel, interpreter: Interpreter) -> Kernel:
    """`nsw` and `nuw` make the result poison where it is not the exact one."""
    given, made = numbers(op.operands[0].type), numbers(op.result.type)
    flags = [("nsw", given.signed, made.signed), ("nuw", given.unsigned, made.unsigned)]
    checks = [(read, read_result) for flag, read, read_result in flags if flag in getattr(op, "overflow_flags", "")]

    def wraps(*xs: Data) -> Data:
        is_inexact = [
            exact(*(unbounded(read(x)) for x in xs)) != unbounded(read_result(kernel(*xs)))
            for read, read_result in checks
        ]
        return np.any(is_inexact, axis=0)

    return interpreter.poison(kernel, wraps, op.result.type) if checks else kernel


@computes(arith.FloatBinary)
def float_binary(op: arith.FloatBinary, interpreter: Interpreter) -> Kernel:
    return same_shapes(op, binary_kernel(type(op), op.result.type))


@computes(arith.IntBinary)
def integer_binary(op: arith.IntBinary, interpreter: Interpreter) -> Kernel:
    kernel = binary_kernel(type(op), op.result.type)
    return same_shapes(op, _with_overflow_flags(op, kernel, BINARY[type(op)], interpreter))


@computes(arith.Shift)
def shift(op: arith.Shift, interpreter: Interpreter) -> Kernel:
    """Poison for a count of the width or more."""
    held, type = numbers(op.result.type), op.result.type
    kernel = _with_overflow_flags(op, binary_kernel(op.__class__, type), BINARY[op.__class__], interpreter)
    if isinstance(op, arith.Exact) and op.is_exact:
        undo, forward = binary_kernel(arith.ShLI, type), kernel
        kernel = interpreter.poison(kernel, lambda a, b: undo(forward(a, b), b) != a, type)

    def within_width(a: Data, b: Data) -> Data:
        return kernel(a, held.fit(held.unsigned(b) % held.width))

    return same_shapes(op, interpreter.poison(within_width, lambda a, b: held.unsigned(b) >= held.width, type))


@computes(arith.Division)
def division(op: arith.Division, interpreter: Interpreter) -> Kernel:
    held, type = numbers(op.result.type), op.result.type
    kernel = binary_kernel(op.__class__, type)
    if isinstance(op, arith.Exact) and op.is_exact:
        kernel = interpreter.poison(kernel, binary_kernel(arith.RemUI if op.is_unsigned else arith.RemSI, type), type)

    def divide(a: Data, b: Data) -> Data:
        if np.count_nonzero(b == 0):
            raise Trap("division by zero")
        if not op.is_unsigned and np.count_nonzero((held.signed(a) == held.least) & (held.signed(b) == -1)):
            raise Trap(f"signed division overflows: {held.least} / -1")
        return kernel(a, b)

    return same_shapes(op, divide)


@computes(arith.AddUIExtended, arith.MulExtended)
def extended(op: arith.AddUIExtended | arith.MulExtended, interpreter: Interpreter) -> Kernel:
    low, high = (numbers(result.type) for result in op.results)
    exact, read = operator.mul if isinstance(op, arith.MulExtended) else operator.add, sign_reader(type(op), low)

    def kernel(a: Data, b: Data) -> Data:
        whole = exact(unbounded(read(a)), unbounded(read(b)))
        return low.fit(np.asarray(whole, object)), high.fit(np.asarray(whole >> low.width, object))

    return same_shapes(op, kernel)


@computes(arith.NegF)
def negate(op: arith.NegF, interpreter: Interpreter) -> Kernel:
    return operator.neg


@computes(arith.CmpI)
def compare_integers(op: arith.CmpI, interpreter: Interpreter) -> Kernel:
    held, compare = numbers(op.lhs.type), getattr(operator, op.predicate[-2:])
    read = held.unsigned if op.predicate.startswith("u") else held.signed
    return same_shapes(op, lambda a, b: compare(read(a), read(b)))


@computes(arith.CmpF)
def compare_floats(op: arith.CmpF, interpreter: Interpreter) -> Kernel:
    predicate = op.predicate
    fixed = {"false": False, "uno": False, "ord": True, "true": True}.get(predicate)
    compare = getattr(operator, predicate[1:]) if fixed is None else lambda a, b: fixed
    if_nan = predicate.startswith("u") or predicate == "true"
    return same_shapes(op, lambda a, b: np.where(np.isnan(a) | np.isnan(b), if_nan, compare(a, b))[()])


@computes(arith.Select)
def select(op: arith.Select, interpreter: Interpreter) -> Kernel:
    by_element = same_shapes(op, np.where)

    def kernel(condition: Data, a: Data, b: Data) -> Data:
        if condition.ndim:
            return by_element(condition, a, b)
        return a if condition else b

    return kernel


def cast_kernel(kind: type[arith.Cast], source: Type, target: Type) -> Kernel:
    given, made = numbers(source), numbers(target)
    if kind is arith.Bitcast:
        return lambda x: made.from_bits(given.to_bits(x))
    if isinstance(given, Integers):
        read = sign_reader(kind, given)
        if given.width > 64 and not isinstance(made, Integers):  # NumPy would round to a double first
            return lambda x: made.from_bits(each(made.format.encode, made.bits_dtype)(read(x)))
        return lambda x: made.fit(read(x))
    if isinstance(made, Integers):
        whole = each(int)
        return lambda x: made.fit(whole(np.where(np.isfinite(x), x, 0)))
    rounded: Kernel = made.fit
    return rounded


@computes(arith.Cast)
def cast(op: arith.Cast, interpreter: Interpreter) -> Kernel:
    if isinstance(op.source.type, MemRefType):
        raise Unsupported(f"the interpreter cannot run '{op.name}' on memrefs")
    kernel, made = cast_kernel(type(op), op.source.type, op.result.type), numbers(op.result.type)
    if isinstance(op, arith.FPToSI | arith.FPToUI):
        low = 0 if op.is_unsigned else made.least
        low, high = np.float64(low), np.float64(low + (1 << made.width))
        return interpreter.poison(kernel, lambda x: ~((low <= np.trunc(x)) & (x < high)), op.result.type)
    if isinstance(op, arith.TruncF) and op.roundingmode not in (None, "to_nearest_even"):
        return _with_rounding_mode(kernel, op.roundingmode or "", made)
    return _with_overflow_flags(op, kernel, operator.pos, interpreter) if isinstance(op, arith.TruncI) else kernel


@computes(arith.Scaling)
def scaling_cast(op: arith.Scaling, interpreter: Interpreter) -> Kernel:
    made, mode = numbers(op.result.type), getattr(op, "roundingmode", None)
    rounded = made.fit if mode in (None, "to_nearest_even") else _with_rounding_mode(made.fit, str(mode), made)
    apply = operator.mul if isinstance(op, arith.ScalingExtF) else operator.truediv

    def factor(scale: Data) -> Data:
        if numbers(op.scale.type).format.width < 16:
            return scale
        exponent = np.where(scale == 0, -127, np.clip(np.frexp(scale)[1] - 1, -127, 127))
        return np.where(np.isfinite(scale), np.ldexp(1.0, exponent), np.nan)

    return same_shapes(op, lambda x, scale: rounded(apply(x.astype(np.float64), factor(scale.astype(np.float64)))))


def _with_rounding_mode(to_nearest: Kernel, mode: str, made: Any) -> Kernel:
    """The other rounding modes choose between the nearest number and its neighbour on the far side of the exact one."""

    def kernel(x: Data) -> Data:
        near = to_nearest(x)
        other = made.from_bits(made.to_bits(near).astype(np.int64) + np.where(abs(near) > abs(x), -1, 1))
        is_better = {
            "downward": near > x,
            "upward": near < x,
            "toward_zero": abs(near) > abs(x),
            "to_nearest_away": (abs(near) < abs(x)) & (other - x == x - near),
        }
        return np.where(is_better[mode], other, near)[()]

    return kernel


def same_shapes(op: Operation, kernel: Kernel) -> Kernel:
    """NumPy would broadcast tensors whose dynamic extents differ."""
    type = op.results[0].type
    if not isinstance(type, UnrankedTensorType) and (not isinstance(type, ShapedType) or type.is_static):
        return kernel

    def checked(*xs: Data) -> Data:
        if len({x.shape for x in xs}) > 1:
            raise Trap(f"the operands differ in shape: {', '.join(str(list(x.shape)) for x in xs)}")
        return kernel(*xs)

    return checked

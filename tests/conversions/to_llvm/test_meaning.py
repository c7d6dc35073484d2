"""Compiled arithmetic gives what the interpreter gives, on the numbers where lowerings tend to go wrong."""

import itertools

import numpy as np
import pytest

import pyopt
from pyopt.dialects import arith, math
from pyopt.ir import OPS
from pyopt.ir.floats import FORMATS

INTEGERS = [-128, -127, -7, -2, -1, 0, 1, 2, 3, 7, 64, 127]
FLOATS = [-np.inf, -2.5, -1.0, -0.0, 0.0, 0.3, 0.5, 1.0, 1.5, 3.0, np.inf, np.nan]
ROUNDING_MODES = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]
NARROW_FLOATS = [name for name in FORMATS if name not in ("f16", "bf16", "f32", "f64", "f80", "f128")]


def members(family):
    return [name for name, kind in OPS.items() if issubclass(kind, family)]


def function(name, arity, wide, narrow, body, shape="tensor<?x{}>"):
    """A function on `wide` numbers whose body computes %r from %x and %y, of type `narrow`."""
    shrink, grow = ("trunci", "extsi") if wide == "i64" else ("truncf", "extf")
    outer, inner = shape.format(wide), shape.format(narrow)
    names = "xy"[:arity]
    return f"""func.func @{name}({", ".join(f"%{n}0: {outer}" for n in names)}) -> {outer} {{
      {" ".join(f"%{n} = arith.{shrink} %{n}0 : {outer} to {inner}" for n in names)}
      {body} : {inner}
      %wide = arith.{grow} %r : {inner} to {outer}
      return %wide : {outer} }}"""


def agree(bodies, wide, narrow, arguments, passes="", tolerance=0.0):
    """The interpreter takes whole tensors. Compiled code takes scalars, since LLVM is slow on a loop for each op."""
    scalar, whole = (
        "".join(function(op, len(arguments[op]), wide, narrow, body, shape) for op, body in bodies.items())
        for shape in ("{}", "tensor<?x{}>")
    )
    compiled, interpreted = pyopt.compile(scalar, passes), pyopt.interpret(whole)
    for name, arrays in arguments.items():
        got, want = np.array(list(map(compiled[name], *arrays))), interpreted[name](*arrays)
        np.testing.assert_allclose(got, want, rtol=tolerance, err_msg=name)
        if "num" not in name:  # maxnumf and minnumf may give either zero
            np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]), err_msg=name)


def is_defined(op, x, y):
    if issubclass(OPS[op], arith.Division):
        return y != 0 and (x, y) != (-128, -1)
    return 0 <= y < 8 if issubclass(OPS[op], arith.Shift) else op != "math.ipowi" or x != 0 or y >= 0


@pytest.mark.parametrize("passes", ["", "-arith-expand"])
def test_integers(passes):
    bodies = {op: f"%r = {op} %x, %y" for op in members(arith.IntBinary)}
    bodies |= {op: f"%low, %r = {op} %x, %y" for op in members(arith.MulExtended)}
    bodies |= {op: f"%r = {op} %x" for op in members(math.IntUnary)}
    pairs = list(itertools.product(INTEGERS, repeat=2))
    arguments = {op: np.array([pair for pair in pairs if is_defined(op, *pair)]).T.copy() for op in bodies}
    agree(bodies, "i64", "i8", arguments, passes)


@pytest.mark.parametrize(
    ("type", "passes", "tolerance"),
    [("f32", "", 1e-6), ("f32", "-arith-expand -convert-math-to-libm", 1e-6), ("f16", "", 1e-3), ("bf16", "", 1e-2)],
)
def test_floats(type, passes, tolerance):
    bodies = {op: f"%r = {op} %x" for op in members(arith.FloatUnary)}
    bodies |= {op: f"%r = {op} %x, %y" for op in members(arith.FloatBinary)}
    bodies["math.fma"] = "%r = math.fma %x, %y, %x"
    pairs = np.array(list(itertools.product(FLOATS, repeat=2))).T.copy()
    agree(bodies, "f64", type, dict.fromkeys(bodies, pairs), passes, tolerance)


def test_integer_powers_of_floats():
    text = "func.func @f(%x: f32, %n: i32) -> f32 { %r = math.fpowi %x, %n : f32, i32  return %r : f32 }"
    power = pyopt.compile(text).f
    cases = [(2, 10), (-2, -3), (0, 0), (0, -1), (-1, -(2**31)), (1.5, 2)]
    assert [power(*case) for case in cases] == [1024, -0.125, 1, np.inf, 1, 2.25]


@pytest.mark.parametrize("type", NARROW_FLOATS)
def test_narrow_floats(type):
    """On each number of the format, or an even sample of them, and between each two neighbours."""
    format = FORMATS[type]
    exact = np.unique([format.decode(bits) for bits in range(0, 1 << format.width, 1 if format.width <= 8 else 509)])
    exact = exact[np.isfinite(exact)]
    middles = (exact[1:] + exact[:-1]) / 2
    numbers = np.concatenate([exact, middles, np.nextafter(middles, 0), exact[-1:] * 1.9, [np.inf, np.nan]])
    program = pyopt.compile(function("f", 1, "f64", type, "%r = arith.maximumf %x, %x"))
    np.testing.assert_array_equal(program.f(numbers), [format.decode(format.encode(x)) for x in numbers.tolist()])


def test_directed_rounding():
    text = "".join(
        f"""func.func @{mode}(%x: f32) -> f32 {{
          %narrow = arith.truncf %x {mode} : f32 to f16
          %wide = arith.extf %narrow : f16 to f32
          return %wide : f32 }}"""
        for mode in ROUNDING_MODES
    )
    program = pyopt.compile(text)
    rounded = {mode: [getattr(program, mode)(x) for x in (2049, -2049, 2050, 1e6)] for mode in ROUNDING_MODES}
    assert rounded == {
        "to_nearest_even": [2048, -2048, 2050, np.inf],
        "downward": [2048, -2050, 2050, 65504],
        "upward": [2050, -2048, 2050, np.inf],
        "toward_zero": [2048, -2048, 2050, 65504],
        "to_nearest_away": [2050, -2050, 2050, np.inf],
    }


def test_expanded_bf16_casts():
    numbers = np.array([*FLOATS, 257, 259, 3.4e38], np.float32)
    agree({"f": "%r = arith.negf %x"}, "f32", "bf16", {"f": [numbers]}, "-arith-expand=include-bf16")

"""-approximate-math keeps within its stated error, from the subnormals to the largest f32."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ulps import FUNCTIONS, compiled, errors, largest_error, power

import pyopt

BOUNDS = {"exp": 1, "log": 1.5, "tanh": 3, "erf": 3, "sin": 1, "cos": 1, "sigmoid": 3}
EDGES = [0, np.inf, np.nan, 1, 1e-45, 1.1754944e-38, 3.4028235e38, 88.72283, 88.72284, 103.97, 176, 4, 10]
NEAR_QUARTER_TURNS = [float.fromhex(x) for x in ("0x1.f37c8ap+95", "0x1.f37c8ap+96", "0x1.47d0fep+34")]


def arguments():
    random = np.random.default_rng(0)
    edges = np.float32(EDGES + NEAR_QUARTER_TURNS)
    every_exponent = random.integers(0, 1 << 32, 1 << 16, np.uint32).view(np.float32)
    return [np.concatenate([edges, -edges]), every_exponent, random.normal(0, 3, 1 << 16).astype(np.float32)]


@pytest.mark.parametrize("name", BOUNDS)
def test_functions(name):
    assert largest_error(name, FUNCTIONS[name], arguments())[0] <= BOUNDS[name]


@pytest.mark.parametrize("exponent", [0, 3, -1, -2, 37])
def test_powers(exponent):
    assert largest_error("power", power(exponent), arguments())[0] <= 2


@pytest.mark.parametrize("type", ["vector<2x[4]xf32>", "vector<2x4xf16>"])
def test_other_types(type):
    steps = "\n".join(f"%{n + 1} = math.{name} %{n} : {type}" for n, name in enumerate(list(BOUNDS)[:6]))
    fixed = type.replace("[4]", "4")
    text = f"""func.func @f(%x: memref<{fixed[7:]}, %y: memref<{fixed[7:]}) {{
      %c0 = arith.constant 0 : index
      %0 = vector.load %x[%c0, %c0] : memref<{fixed[7:]}, {type}
      {steps}
      vector.store %6, %y[%c0, %c0] : memref<{fixed[7:]}, {type}
      return }}"""
    approximated = pyopt.run_passes(text, "-approximate-math", cpu="native")
    assert "math.exp" not in str(approximated)
    x = np.linspace(-2, 2, 8, dtype=np.float16 if "f16" in type else np.float32).reshape(2, 4)
    got, wanted = np.empty_like(x), np.empty_like(x)
    pyopt.interpret(approximated).f(x, got)
    pyopt.interpret(text).f(x, wanted)
    np.testing.assert_allclose(got, wanted, rtol=4 * np.finfo(x.dtype).eps)


@pytest.mark.parametrize("name", ["exp", "log", "tanh"])
def test_doubles(name):
    random = np.random.default_rng(0)
    edges = [0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 709.78, -745]
    x = np.concatenate([edges, *random.normal(0, [[1], [300]], (2, 4000)), np.frombuffer(random.bytes(64000))])
    with np.errstate(all="ignore"):
        got, wanted = compiled(FUNCTIONS[name], "f64", "-approximate-math")(x), compiled(FUNCTIONS[name], "f64")(x)
    np.testing.assert_array_max_ulp(got, wanted, 3)


def test_powers_that_differ_by_lane():
    text = """func.func @f(%x: vector<2x3xf32>, %n: vector<2x3xi32>) -> vector<2x3xf32> {
      %y = math.fpowi %x, %n : vector<2x3xf32>, vector<2x3xi32>
      return %y : vector<2x3xf32> }"""
    x, n = np.float32([[1.0001, -2, np.nan], [-0.0, 1e20, -1]]), np.int32([[50000, -3, 0], [-1, -2, -(1 << 31)]])
    assert "math.fpowi" not in str(pyopt.run_passes(text, "-approximate-math"))
    with np.errstate(divide="ignore"):
        np.testing.assert_array_equal(pyopt.compile(text, "-approximate-math").f(x, n), np.float32(np.float64(x) ** n))


@cache
def rewritten_and_exact(name):
    body = f"%y = math.{name} %x : T"
    return compiled(body, "f32", "-math-expand-ops -math-uplift-to-fma -approximate-math"), compiled(body, "f64")


@pytest.mark.fuzz
@given(st.sampled_from(["exp", "log", "erf", "sin", "tanh", "cosh", "asinh", "ceil", "round"]), st.integers(0))
def test_random_arguments(name, seed):
    x, (rewritten, exact) = (
        np.frombuffer(np.random.default_rng(seed).bytes(4096), np.float32),
        rewritten_and_exact(name),
    )
    with np.errstate(all="ignore"):
        assert errors(rewritten(x.copy()), exact(x.astype(np.float64))).max() <= 4

"""The index and complex dialects, and math's expansions: compiled code and the interpreter agree on many numbers."""

from itertools import product

import numpy as np

import pyopt
from pyopt.dialects import complex as complex_ops
from pyopt.dialects import index
from pyopt.ir import Dialect

TYPES = {"int64": "index", "int32": "i32", "float32": "f32", "float64": "f64", "bool": "i1"}
TYPES |= {"complex64": "complex<f32>", "complex128": "complex<f64>"}
REALS = [0.0, -0.0, 1e-20, 0.3, -0.5, 1, -1, 1.5, -2.5, 3, 88.9, -1e30, 8388609, np.inf, -np.inf, np.nan]


def columns(numbers, dtype, count=2):
    """Every combination of the numbers."""
    return list(np.array(list(product(numbers, repeat=count)), dtype).T.copy())


def results(ops, inputs, passes=""):
    """For each op on %x and %y, with its result's dtype: its name, and what it gives interpreted and compiled."""
    x, y = (TYPES[array.dtype.name] for array in inputs)
    text = "".join(
        f"""func.func @f{number}(%a: memref<?x{x}>, %b: memref<?x{y}>, %c: memref<?x{TYPES[dtype]}>) {{
          linalg.map ins(%a, %b : memref<?x{x}>, memref<?x{y}>) outs(%c : memref<?x{TYPES[dtype]}>)
          (%x: {x}, %y: {y}, %unused: {TYPES[dtype]}) {{
            {op if "%r =" in op else f"%r = {op}"}
            linalg.yield %r : {TYPES[dtype]}
          }}
          return }}"""
        for number, (op, dtype) in enumerate(ops.items())
    )
    programs = pyopt.interpret(text), pyopt.compile(text, passes)
    for number, (op, dtype) in enumerate(ops.items()):
        outputs = np.zeros((2, len(inputs[0])), dtype)
        for program, output in zip(programs, outputs, strict=True):
            program[f"f{number}"](*inputs, output)
        yield op, *outputs


def test_index():
    ops = {f"{kind.name} %x, %y": "int64" for kind in Dialect("index").ops if issubclass(kind, index.Binary)}
    ops |= {f"index.cmp {predicate}(%x, %y)": "bool" for predicate in ("slt", "ult", "eq")}
    for cast in "casts", "castu":
        ops[f"%n = index.casts %x : index to si8  %r = index.{cast} %n : si8 to index"] = "int64"
    ops["index.sizeof"] = "int64"
    inputs = [np.repeat([0, 7, -7, 200, 1 << 40], 3), np.tile([1, 2, 63], 5)]
    for op, interpreted, compiled in results(ops, inputs, "-convert-index-to-llvm"):
        np.testing.assert_array_equal(compiled, interpreted, op)
        if "floordivs" in op:
            np.testing.assert_array_equal(compiled, inputs[0] // inputs[1])


def test_complex():
    dtype, part = "complex64", "float32"
    type, bits = TYPES[dtype], f"i{8 * np.dtype(dtype).itemsize}"
    ops = {f"%n = arith.constant -3 : i32  %r = complex.powi %x, %n : {type}, i32": dtype}
    ops[f"%n = complex.bitcast %x : {type} to {bits}  %r = complex.bitcast %n : {bits} to {type}"] = dtype
    families = {complex_ops.Unary: dtype, complex_ops.Measure: part, complex_ops.Binary: dtype}
    for (family, result), kind in product(
        (families | {complex_ops.Comparison: "bool"}).items(), Dialect("complex").ops
    ):
        if issubclass(kind, family):
            ops[f"{kind.name} {', '.join(['%x', '%y'][: kind.fixed_arity])} : {type}"] = result
    inputs = columns([0.5 + 1.5j, -1.25 + 0.5j, 2 - 1j, -3 - 0.25j, 1e-9 + 2e-9j, -4, 0.75], dtype)
    for op, interpreted, compiled in results(ops, inputs):
        tolerance = 100 * np.finfo(dtype).eps
        np.testing.assert_allclose(compiled, interpreted, tolerance, tolerance * ("atan2" in op), err_msg=op)


def test_complex_edges():
    names = ("abs", "sqrt", "log", "tanh", "sign")
    ops = {f"complex.{name} %x : complex<f64>": "float64" if name == "abs" else "complex128" for name in names}
    ops["complex.div %x, %y : complex<f64>"] = "complex128"
    inputs = columns([0, 3e300 + 4e300j, 1e-300j, complex(-4, -0.0)], "complex128")
    for op, interpreted, compiled in results(ops, inputs):
        np.testing.assert_allclose(compiled, interpreted, 1e-14, err_msg=op)


def test_complex_numbers_cross_to_python():
    text = """!m = tensor<2x2xcomplex<f32>>
    func.func @f(%a: !m, %z: complex<f32>) -> (!m, complex<f32>) {
      %b = arith.constant dense<[[(1.0, 2.0), (0.0, 1.0)], [(3.0, 0.0), (1.0, -1.0)]]> : !m
      %empty = tensor.empty() : !m
      %c = linalg.fill ins(%z : complex<f32>) outs(%empty : !m) -> !m
      %product = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
      %i = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
      %turned = complex.mul %z, %i : complex<f32>
      return %product, %turned : !m, complex<f32>
    }"""
    a, b = np.complex64([[1j, 2], [3 - 1j, 4]]), np.array([[1 + 2j, 1j], [3, 1 - 1j]])
    for program in pyopt.interpret(text), pyopt.compile(text), pyopt.compile(text, "-optimize"):
        matrix, number = program.f(a, 1 + 2j)
        assert (matrix.dtype, matrix.tolist(), number) == (a.dtype, (a @ b + 1 + 2j).tolist(), -2 + 1j)


def test_expanded_math():
    names = "acosh asinh atanh ceil cosh exp2 floor round roundeven rsqrt sinh tan tanh"
    ops = {f"math.{name} %x : f32": "float32" for name in names.split()}
    ops |= {f"math.is{name} %x : f32": "bool" for name in ("finite", "inf", "nan", "normal")}
    ops |= {"math.powf %x, %y : f32": "float32", "%s, %r = math.sincos %x : f32": "float32"}
    ops["%top = arith.constant 2.0 : f32  %r = math.clampf %x to [%y, %top] : f32"] = "float32"
    ops["%n = arith.bitcast %x : f32 to i32  %r = math.ctlz %n : i32"] = "int32"
    narrow = "%n = arith.scaling_truncf %x, %y {} : f32, f32 to f16  %r = arith.scaling_extf %n, %y : f16, f32 to f32"
    ops |= {narrow.format(rounding): "float32" for rounding in ("", "upward")}
    for op, interpreted, compiled in results(ops, columns(REALS, "float32"), "-math-expand-ops"):
        np.testing.assert_allclose(compiled, interpreted, 4e-7 * ("round" not in op), err_msg=op)
        np.testing.assert_array_equal(np.signbit(compiled[compiled == 0]), np.signbit(interpreted[compiled == 0]), op)

"""The interpreter's interface, its traps, and its meaning against NumPy."""

import io

import numpy as np
import pytest

from pyopt.interpreter import Interpreter, OutOfSteps, Trap
from pyopt.syntax import parse

RANDOM = np.random.default_rng(0)


def call(text, *arguments, **options):
    return Interpreter(parse(text), **options).call("f", *arguments)


def test_matmul_sums_in_the_order_of_its_loops_and_writes_through_strides():
    a, b = RANDOM.normal(size=(2, 9, 9)).astype(np.float32)
    whole, type = np.zeros((9, 18), np.float32), "memref<?x?xf32, strided<[?, ?], offset: ?>>"
    text = f"""func.func @f(%a: {type}, %b: {type}, %c: {type}) {{
      linalg.matmul ins(%a, %b : {type}, {type}) outs(%c : {type})
      return
    }}"""
    call(text, a, b[::-1], whole[:, ::2])
    assert (whole[:, ::2] == sum(np.outer(a[:, k], b[8 - k]) for k in range(9))).all()
    assert not whole[:, 1::2].any()


def test_a_gather_counts_in_elements_of_a_strided_base():
    text = """!m = memref<4xi32, strided<[2]>>
    func.func @f(%m: !m, %at: vector<2xi32>, %on: vector<2xi1>) -> vector<2xi32> {
      %c1 = arith.constant 1 : index
      %r = vector.gather %m[%c1][%at], %on, %at : !m, vector<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>
      return %r : vector<2xi32>
    }"""
    assert call(text, np.arange(8, dtype=np.int32)[::2], [2, 1], [True, True])[0].tolist() == [6, 4]


def test_overlapping_operands_see_earlier_iterations():
    text = """func.func @f(%m: memref<4xi32>) {
      %low = memref.subview %m[0][3][1] : memref<4xi32> to memref<3xi32, strided<[1]>>
      %high = memref.subview %m[1][3][1] : memref<4xi32> to memref<3xi32, strided<[1], offset: 1>>
      linalg.copy ins(%low : memref<3xi32, strided<[1]>>) outs(%high : memref<3xi32, strided<[1], offset: 1>>)
      return
    }"""
    call(text, array := np.array([7, 1, 2, 3], np.int32))
    assert array.tolist() == [7, 7, 7, 7]


@pytest.mark.parametrize(("type", "digits"), [("f32", 13), ("f64", 30)])
def test_fma_rounds_once(type, digits):
    text = f"!t = {type} func.func @f(%a: !t, %b: !t, %c: !t) -> !t {{ %r = math.fma %a, %b, %c : !t return %r : !t }}"
    assert call(text, 1 + 2.0**-digits, 1 - 2.0**-digits, -1.0) == [-(4.0**-digits)]


@pytest.mark.parametrize(
    ("mode", "steps"),
    [("downward", [0, -1]), ("upward", [1, 0]), ("toward_zero", [0, 0]), ("to_nearest_away", [1, -1])],
)
def test_rounding_modes(mode, steps):
    text = f"""func.func @f(%x: vector<2xf32>) -> vector<2xf16> {{
      %r = arith.truncf %x {mode} : vector<2xf32> to vector<2xf16>
      return %r : vector<2xf16>
    }}"""
    assert call(text, [2049, -2049])[0].tolist() == [2048 + 2 * steps[0], -2048 + 2 * steps[1]]


@pytest.mark.parametrize("vscale", [1, 4])
def test_usmmla_multiplies_unsigned_rows_by_signed_columns(vscale):
    a, b = RANDOM.integers(-128, 128, (2, 16 * vscale), np.int8)
    text = """func.func @f(%c: vector<[4]xi32>, %a: vector<[16]xi8>, %b: vector<[16]xi8>) -> vector<[4]xi32> {
      %r = arm_sve.usmmla %c, %a, %b : vector<[16]xi8> to vector<[4]xi32>
      return %r : vector<[4]xi32>
    }"""
    rows, columns = a.view(np.uint8).reshape(-1, 2, 8).astype(int), b.reshape(-1, 2, 8).astype(int)
    (result,) = call(text, np.ones(4 * vscale, np.int32), a, b, vscale=vscale)
    assert (result == 1 + (rows @ columns.mT).ravel()).all()


def test_vpdpbusd_multiplies_unsigned_by_signed_bytes():
    text = """!v = vector<4xi32>
    func.func @f(%c: !v, %a: !v, %b: !v) -> !v {
      %r = llvm.call_intrinsic "llvm.x86.avx512.vpdpbusd.128"(%c, %a, %b) : (!v, !v, !v) -> !v
      return %r : !v
    }"""
    assert call(text, [5] * 4, [-1] * 4, [-1] * 4)[0].tolist() == [5 - 4 * 255] * 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%x = memref.load %m[%c4] : memref<4xi32>", r"out of bounds: index \[4\]"),
        ("%x = vector.load %m[%c1] : memref<4xi32>, vector<4xi32>", "out of bounds"),
        (
            "memref.subview %m[%c1][4][1] : memref<4xi32> to memref<4xi32, strided<[1], offset: ?>>",
            "out of bounds",
        ),
        ("%x = memref.load %freed[%c0] : memref<4xi32>", "use after free"),
        ("memref.dealloc %freed : memref<4xi32>", "double free"),
        ("%x = arith.remui %c4, %c0 : index", "division by zero"),
        ("%x = affine.apply affine_map<(d)[s] -> (d mod s)>(%c4)[%c0]", "division by zero"),
        ('%no = arith.constant false cf.assert %no, "it must hold"', "assertion failed: it must hold"),
        ("scf.for %i = %c0 to %c4 step %c0 {}", "step must be positive"),
    ],
)
def test_traps_are_located(line, message):
    text = f"""func.func @f(%c0: index, %c1: index, %c4: index) {{
      %m = memref.alloc() : memref<4xi32>
      %freed = memref.alloc() : memref<4xi32>
      memref.dealloc %freed : memref<4xi32>
      {line}
      return
    }}"""
    with pytest.raises(Trap, match=f":5:\\d+: error: .*{message}"):
        call(text, 0, 1, 4)


def test_fpowi():
    text = "func.func @f(%x: f32, %n: i8) -> f32 { %r = math.fpowi %x, %n : f32, i8 return %r : f32 }"
    assert [call(text, -2, power)[0] for power in (0, 5, -3)] == [1, -32, -0.125]


def test_endless_programs_end():
    with pytest.raises(OutOfSteps):
        call("func.func @f() { cf.br ^loop ^loop: cf.br ^loop }", step_budget=100)
    with pytest.raises(Trap, match="nested too deeply"):
        call("func.func @f() { call @f() : () -> () return }")


def test_deep_nesting():
    out = io.StringIO()
    call(
        "func.func @f(%c: i1) {" + "scf.if %c {" * 300 + "vector.print %c : i1" + "}" * 300 + "return }", True, out=out
    )
    assert out.getvalue() == "1\n"

"""What the lit tests cannot show: calls from Python, transforms of one loop, and life without islpy."""

import sys

import numpy as np
import pytest

import pyopt
from pyopt.dialects import scf
from pyopt.ir import verify
from pyopt.ir.diagnostics import reporting_to
from pyopt.passes import run_steps_on
from pyopt.rewrite import Refused
from pyopt.transforms import loops

SQUARE = "memref<8x8xi32>"
ROTATE = f"""func.func @f(%a: {SQUARE}, %b: {SQUARE}) {{
  affine.for %i = 0 to 8 {{ affine.for %j = 0 to 8 {{
    %x = affine.load %a[7 - %j, %i] : {SQUARE}
    affine.store %x, %b[%i, %j] : {SQUARE}
  }} }}
  return
}}"""
TILE = "-affine-loop-tile=tile-size=2"


def test_one_array_cannot_be_passed_twice_to_reordered_loops():
    a, b = np.arange(128, dtype=np.int32).reshape(2, 8, 8)
    f = pyopt.compile(ROTATE, TILE).f
    f(a, b)
    np.testing.assert_array_equal(b, a[::-1].T)
    with pytest.raises(pyopt.Error, match="its loops were reordered for a buffer other than argument 0"):
        f(a, a)


def test_a_pass_on_one_function_still_sees_its_callers():
    caller = f"func.func @g(%a: {SQUARE}) {{ call @f(%a, %a) : ({SQUARE}, {SQUARE}) -> ()\nreturn }}"
    module, warnings = pyopt.parse(ROTATE + caller), []
    with reporting_to(warnings.append):
        run_steps_on(module.body.first, TILE)
    assert "buffers that may overlap" in warnings[0].message


def test_missing_islpy_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "islpy", None)
    monkeypatch.delitem(sys.modules, "pyopt.analysis.dependence.integer_sets", raising=False)
    monkeypatch.delattr("pyopt.analysis.dependence.integer_sets", raising=False)
    assert "step 4" in str(pyopt.run_passes(ROTATE, "-affine-loop-unroll"))
    with pytest.raises(pyopt.Error, match="needs the Python package islpy"):
        pyopt.run_passes(ROTATE, TILE)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-affine-loop-tile=tile-sizes=4,0", "'tile-sizes' must be at least 1"),
        ("-affine-loop-unroll=unroll-factor=0", "'unroll-factor' must be at least 1"),
        ("-affine-loop-fusion=compute-tolerance=x", "expected a number"),
        ("-affine-loop-fusion=fast-mem-space=1", "not supported"),
    ],
)
def test_bad_options(flag, message):
    with pytest.raises(pyopt.Error, match=message):
        pyopt.run_passes(ROTATE, flag)


@pytest.mark.parametrize("transform", [lambda loop: loops.unroll(loop, 3), loops.peel, loops.peel_front])
@pytest.mark.parametrize(("sign", "lower", "upper", "wanted"), [("", -120, 70, -120), ("unsigned", 10, -56, 400)])
def test_narrow_variables_do_not_overflow(transform, sign, lower, upper, wanted):
    module = pyopt.parse(f"""func.func @f(%lower: i8, %upper: i8, %zero: i32) -> i32 {{
      %step = arith.constant 60 : i8
      %sum = scf.for {sign} %i = %lower to %upper step %step iter_args(%so_far = %zero) -> i32 : i8 {{
        %wide = arith.ext{"ui" if sign else "si"} %i : i8 to i32
        %next = arith.addi %so_far, %wide : i32
        scf.yield %next : i32
      }}
      return %sum : i32
    }}""")
    transform(module.walk(scf.For)[0])
    verify(module)
    assert pyopt.interpret(module).f(lower, upper, 0) == wanted


def test_coalesced_loops_that_never_run_still_do_not():
    text = """func.func @f(%n: index, %zero: index, %one: index) -> index {
      %r = scf.for %i = %zero to %n step %one iter_args(%a = %zero) -> index {
        %s = scf.for %j = %zero to %n step %one iter_args(%b = %a) -> index {
          %c = arith.addi %b, %one : index
          scf.yield %c : index
        }
        scf.yield %s : index
      }
      return %r : index
    }"""
    module = pyopt.run_passes(text, "-affine-loop-coalescing")
    assert len(module.walk(scf.For)) == 1
    assert [pyopt.interpret(module).f(n, 0, 1) for n in (-3, 3)] == [0, 9]


@pytest.mark.parametrize("tiling", ["sizes=4", "sizes=4 loop=forall"])
def test_siblings_on_tensors(tiling):
    type = "tensor<10xi32>"
    text = f"""func.func @f(%x: {type}) -> ({type}, {type}, {type}) {{
      %sum = linalg.add ins(%x, %x : {type}, {type}) outs(%x : {type}) -> {type}
      %user = linalg.sub ins(%x, %sum : {type}, {type}) outs(%x : {type}) -> {type}
      %square = linalg.mul ins(%x, %x : {type}, {type}) outs(%x : {type}) -> {type}
      return %sum, %user, %square : {type}, {type}, {type}
    }}"""
    module = pyopt.run_passes(text, f"-tile='{tiling}'")
    first, user, last = module.walk(scf.Loop)
    with pytest.raises(Refused, match="needs a value that is known only after the first"):
        loops.fuse_sibling(first, user)
    fused = loops.fuse_sibling(last, first)
    assert module.walk(scf.Loop) == [fused, user]
    assert loops.outline(fused, "f").function.sym_name != "f"
    verify(module)
    x = np.arange(10, dtype=np.int32)
    np.testing.assert_array_equal(pyopt.interpret(module).f(x), [2 * x, -x, x * x])

"""The checker passes right passes, catches wrong ones, and owns up to what it cannot run."""

import re
import tempfile
from pathlib import Path

import pytest

from pyopt.checking import Checker, check_against
from pyopt.dialects import arith
from pyopt.ir import Error
from pyopt.ir.diagnostics import reporting_to
from pyopt.passes import run_steps
from pyopt.passes.runner import parse_step
from pyopt.syntax import parse

MATMUL = """!t = tensor<?x?xf32>
func.func @matmul(%a: !t, %b: !t, %c: !t) -> !t {
  %r = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  return %r : !t
}"""


def function(body, type="f32"):
    return parse(f"!t = {type} func.func @f(%x: !t, %y: !t) -> !t {{ {body} return %r : !t }}")


def test_follows_a_function_from_tensors_to_machine_code():
    module = parse(MATMUL)
    checker = Checker(module)
    run_steps(module, "-tile=sizes=2,3,4 -canonicalize -lower-to-llvm", observers=[checker.observe])
    assert checker.conclude() == 1


def test_chooses_extents_for_a_window_and_for_a_free_argument():
    module = parse("""!m = memref<?xf32>
    func.func @f(%image: !m, %filter: !m, %out: !m, %unused: !m) {
      linalg.conv_1d ins(%image, %filter : !m, !m) outs(%out : !m)
      return
    }""")
    (function,) = Checker(module).functions
    assert len({tuple(map(len, arguments)) for arguments, _ in function.samples}) > 4


def test_catches_a_wrong_pass(monkeypatch, tmp_path):
    def drop_added_zero(module):
        for op in module.walk(arith.AddF):
            op.replace_with([op.lhs])  # wrong for -0.0

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    module = function("%zero = arith.constant dense<0.0> : !t %r = arith.addf %x, %zero : !t", "vector<64xf32>")
    blame = r"-cse changed the meaning of @f: result #0 at \[\d+\] is -0.0, but was 0.0"
    with pytest.raises(Error, match=blame) as caught, Checker(module).observe(parse_step("-cse"), module):
        drop_added_zero(module)
    reproducer = Path(re.search("reproducer to (.*)", str(caught.value))[1]).read_text()
    assert "--verify-semantics -cse" in reproducer and parse(reproducer).walk(arith.AddF)


def test_catches_a_write_to_what_was_a_tensor():
    in_place = """!t = memref<?x?xf32>
    func.func @matmul(%a: !t, %b: !t, %c: !t) -> !t {
      linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t)
      return %c : !t
    }"""
    with pytest.raises(Error, match=r"differ in @matmul: argument #2 at \[0, 0\]"):
        check_against(parse(MATMUL), parse(in_place))


def test_catches_a_wrong_lowering():
    wrong = parse("llvm.func @f(%x: i32, %y: i32) -> i32 { %r = llvm.udiv %x, %y : i32 llvm.return %r : i32 }")
    with pytest.raises(Error, match="differ in @f"):
        check_against(function("%r = arith.divsi %x, %y : i32", "i32"), wrong)


@pytest.mark.parametrize(
    ("type", "right", "wrong"),
    [
        ("f32", "%r = arith.maximumf %x, %y : !t", "%r = arith.maxnumf %x, %y : !t"),
        (
            "f32",
            "%r = arith.maximumf %x, %y : !t",
            "%c = arith.cmpf ugt, %x, %y : !t %n = arith.cmpf uno, %y, %y : !t"
            " %m = arith.select %c, %x, %y : !t %r = arith.select %n, %y, %m : !t",
        ),
        (
            "i32",
            "%c = arith.cmpi slt, %x, %y : !t %r = arith.extui %c : i1 to !t",
            "%c = arith.cmpi sle, %x, %y : !t %r = arith.extui %c : i1 to !t",
        ),
        (
            "index",
            "%k = arith.constant 4 : !t %r = arith.divsi %x, %k : !t",
            "%k = arith.constant 2 : !t %r = arith.shrsi %x, %k : !t",
        ),
    ],
    ids=["nan", "opposite zeros", "equal integers", "negative index"],
)
def test_catches_what_only_special_scalars_show(type, right, wrong):
    with pytest.raises(Error, match="differ in @f"):
        check_against(function(right, type), function(wrong, type))


@pytest.mark.parametrize(
    ("type", "body"),
    [
        ("f32", "%r = arith.minnumf %x, %y : !t"),
        ("index", "%r = affine.apply affine_map<()[a, b] -> (a * b * 64)>()[%x, %y]"),
        ("index", "%r = affine.linearize_index [%x, %x, %x] by (%y, %y, %y) : index"),
    ],
    ids=["either zero", "overflow", "overflow in a basis"],
)
def test_what_is_left_open_is_no_difference(type, body):
    module = function(body, type)
    checker = Checker(module)
    run_steps(module, "-lower-to-llvm", observers=[checker.observe])
    assert checker.conclude() == 1


def test_compiles_what_has_become_too_slow_to_interpret():
    original = MATMUL.replace("?x?", "128x128")
    module = parse(original)
    run_steps(module, "-one-shot-bufferize -convert-linalg-to-loops")
    with pytest.raises(Error, match="differ in @matmul"):
        check_against(parse(original), parse(str(module).replace("arith.addf", "arith.subf")))


def test_a_new_trap_is_a_difference():
    with pytest.raises(Error, match="differ in @f: division by zero"):
        zero = "%r = arith.subi %x, %x : i32"
        check_against(function(zero, "i32"), function(f"{zero} %q = arith.divui %x, %r : i32", "i32"))


def test_poison_is_no_difference(capsys):
    product = "%k = arith.constant 64 : i8 %p = arith.muli %x, %k overflow<nsw> : i8 %r = arith.divsi %p, %k : i8"
    check_against(function(product, "i8"), function("%r = arith.ori %x, %x : i8", "i8"))
    assert "functions that agree: 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("func.func @f(%m: memref<*xf32>) { return }", "is not plain data"),
        ("func.func @f() { cf.br ^loop ^loop: cf.br ^loop }", "step budget"),
        ("func.func private @g() func.func @f() { call @g() : () -> () return }", "@g has no body"),
        ("func.func @f() -> tensor<2xf32> { %t = tensor.empty() : tensor<2xf32> return %t : tensor<2xf32> }", "never"),
    ],
)
def test_what_cannot_be_run_does_not_pass(text, reason):
    warnings = []
    with reporting_to(warnings.append), pytest.raises(Error, match="no function could be compared"):
        check_against(parse(text), parse(text))
    assert "@f was not checked" in warnings[0].message and reason in warnings[0].message

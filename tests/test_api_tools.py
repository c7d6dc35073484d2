"""The Python calls for the commands' printing, testing and debugging flags give what the commands give."""

import subprocess
import sys
import tempfile

import pytest

import pyopt
from pyopt.dialects import arith
from pyopt.passes.definition import Pass
from pyopt.passes.table import PASSES
from pyopt.syntax import round_trip

SUMS = """
func.func @unused(%x: f32) -> f32 {
  %square = arith.mulf %x, %x : f32
  return %square : f32
}
func.func @sums(%a: i32, %b: i32) -> i32 {
  %first = arith.addi %a, %b : i32
  %again = arith.addi %a, %b : i32
  %product = arith.muli %first, %again : i32
  %less = arith.subi %product, %b : i32
  return %less : i32
}"""
DATA = """
func.func @data() -> (tensor<3xi8>, tensor<2xi8>) {
  %listed = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
  %named = arith.constant dense_resource<blob> : tensor<2xi8>
  return %listed, %named : tensor<3xi8>, tensor<2xi8>
}
{-# dialect_resources: {builtin: {blob: "0x010000000708"}} #-}"""
LOWERED = "llvm.func @twice(%x: i32) -> i32 {\n  %y = llvm.add %x, %x : i32\n  llvm.return %y : i32\n}"


def test_watch_reports_each_pass():
    reports = []
    module = pyopt.run_passes(SUMS, "builtin.module(cse,symbol-dce)", watch=reports.append, verify_semantics=True)
    cse, dce = reports
    assert (cse.flag, dce.flag) == ("-cse", "-symbol-dce") and cse.seconds > 0
    assert (len(cse.before.walk(arith.AddI)), len(cse.after.walk(arith.AddI))) == (2, 1)
    assert dce.diff() == "" and dce.after is not module
    assert pyopt.to_text(module, keep_names=True) == pyopt.to_text(pyopt.run_passes(SUMS, "-cse"), keep_names=True)
    command = [sys.executable, "-m", "pyopt", "-cse", "--print-ir-diff"]
    printed = subprocess.run(command, input=SUMS, text=True, capture_output=True).stderr
    assert "-    %again = arith.addi" in cse.diff() and cse.diff() in printed


def test_data_is_left_out():
    assert "0708" in pyopt.to_text(DATA, elide_elements_over=2)
    assert "dense_resource<__elided__> : tensor<3xi8>" in pyopt.to_text(DATA, elide_elements_over=2)
    assert "0708" not in pyopt.to_text(DATA, elide_resources_over=0)
    assert pyopt.to_text(DATA, elide_elements_over=3, elide_resources_over=99) == pyopt.to_text(DATA)


def test_the_llvm_dialect_in_other_spellings():
    assert "!llvm.i32" in pyopt.to_text(LOWERED, print_syntax="2020")
    assert "%2 = add i32 %0, %0\n" in pyopt.translate(LOWERED)
    assert "!DILocation(line: 2," in pyopt.translate(LOWERED, debug_info=True)


def test_describe_knows_the_caches_of_the_target():
    text = """func.func @f(%a: memref<512x512xf32>, %b: memref<512x512xf32>) {
      linalg.copy ins(%a : memref<512x512xf32>) outs(%b : memref<512x512xf32>)
      return
    }"""
    tiled = pyopt.run_passes(text, "-tile=512,256")  # 1 MiB in each tile
    assert "fits in L3" in pyopt.describe(tiled, triple="x86_64-linux-gnu", cpu="haswell")
    assert "fits in L2" in pyopt.describe(tiled, triple="x86_64-linux-gnu", cpu="znver4")


def test_parts_keep_their_line_numbers():
    good, bad = pyopt.split_input("func.func private @f()\n// -----\n\nfunc.func private @g(i0x)")
    assert "@f" in str(pyopt.parse(good, verify_roundtrip=True))
    with pytest.raises(pyopt.Error, match=":4:"):
        pyopt.parse(bad)


def test_round_trip_finds_a_faulty_printer(monkeypatch):
    print_ir = round_trip.print_ir
    monkeypatch.setattr(round_trip, "print_ir", lambda *a: print_ir(*a).replace("= arith.subi", "= arith.xori"))
    with pytest.raises(pyopt.Error, match="the custom form is read back as something else"):
        pyopt.parse(SUMS, verify_roundtrip=True)


def test_reduce_with_a_test():
    module = pyopt.parse(SUMS + '\n"my.op"() : () -> ()', allow_unregistered=True)
    before = str(module)
    small = str(pyopt.reduce(module, test=lambda candidate: candidate.walk(arith.MulI)))
    assert small.count("arith.muli") == 1 and "arith.addi" not in small and "@unused" not in small
    assert str(module) == before


def test_reduce_keeps_a_change_of_meaning_and_leaves_no_files(monkeypatch, tmp_path):
    def swap_differences(module):
        """Wrongly swap the operands of each subtraction."""
        for op in module.walk(arith.SubI):
            op.set_operands([op.rhs, op.lhs])

    monkeypatch.setitem(PASSES, "swap-differences", Pass("swap-differences", swap_differences))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    small = str(pyopt.reduce(SUMS, "-swap-differences"))
    assert "arith.subi" in small and "arith.muli" not in small and "@unused" not in small
    assert not list(tmp_path.iterdir())


def test_a_reproducer_fails_again_and_is_written_only_on_failure(tmp_path):
    path = tmp_path / "crash.mlir"
    pyopt.run_passes(SUMS, "-cse", reproducer=path)
    assert not path.exists()
    with pytest.raises(pyopt.Error, match="wrote a reproducer") as first:
        pyopt.run_passes(SUMS, "-cse -check-lowered", cpu="haswell", triple="x86_64-linux-gnu", reproducer=path)
    assert "haswell" in path.read_text()
    with pytest.raises(pyopt.Error) as again:
        pyopt.run_reproducer(path.read_bytes())
    assert again.value.diagnostic.message == first.value.diagnostic.message
    assert str(pyopt.run_reproducer(path.read_text().replace("check-lowered", "cse"))).count("arith.addi") == 1


def test_expected_errors():
    wrong = SUMS.replace("return %less", "return %lest")
    pyopt.verify_diagnostics(wrong.replace("%lest : i32", "%lest : i32 // expected-error {{undeclared}}"))
    with pytest.raises(pyopt.Error, match=r'(?s)unexpected error: use of undeclared.*"other" was not produced'):
        pyopt.verify_diagnostics(wrong.replace("%lest : i32", "%lest : i32 // expected-error {{other}}"))


def test_help():
    assert "scf.for %i = %from to %to" in pyopt.help_op("scf.for")
    assert "arith,arm_neon" in pyopt.help_op()
    assert pyopt.help_pass("cse").startswith("-cse: ")
    assert "-canonicalize" in pyopt.help_pass()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pyopt.reduce(SUMS), "give either"),
        (lambda: pyopt.reduce(SUMS, "-cse", test=bool), "give either"),
        (lambda: pyopt.reduce(SUMS, "-cse"), "the passes succeed"),
        (lambda: pyopt.reduce(SUMS, test=lambda module: False), "does not return true"),
        (lambda: pyopt.to_text(DATA, elide_elements_over=-1), "zero or more"),
        (lambda: pyopt.to_text(DATA, elide_elements_over=1, print_syntax="2020"), "cannot leave out data"),
        (lambda: pyopt.to_text(DATA, print_syntax="15"), "2020"),
        (lambda: pyopt.translate(SUMS), "not lowered"),
        (lambda: pyopt.run_reproducer(SUMS), "is no reproducer"),
        (lambda: pyopt.verify_diagnostics(SUMS, "-csee"), "^error: unknown pass"),
        (lambda: pyopt.help_op("scf.four"), "did you mean"),
        (lambda: pyopt.verify("func.func @f() -> i32 { return }"), "returns"),
        (lambda: pyopt.split_input(None), "expected MLIR text"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(pyopt.Error, match=message):
        call()

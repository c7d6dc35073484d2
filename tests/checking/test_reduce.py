"""pyopt-reduce keeps the fault, and little else."""

import re
import signal
import subprocess
import sys

import pytest

from pyopt.checking.reducing.search import Reducer
from pyopt.ir import Source

COMMAND = [sys.executable, "-c", "from pyopt.cli.reduce import main; main()"]
TANGLE = """
func.func private @helper(%t: tensor<64x48xf32>, %n: index, %c: i1) -> (tensor<64x48xf32>, index) {
  %one = arith.constant 1 : index
  cf.cond_br %c, ^work, ^done(%t, %n : tensor<64x48xf32>, index)
^work:
  %r:2 = scf.for %i = %one to %n step %one iter_args(%u = %t, %k = %n) -> (tensor<64x48xf32>, index) {
    %v = scf.if %c -> tensor<64x48xf32> {
      %w = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
          ins(%u, %t : tensor<64x48xf32>, tensor<64x48xf32>) outs(%u : tensor<64x48xf32>) attrs = {mine} {
      ^bb0(%x: f32, %y: f32, %z: f32):
        %sum = arith.addf %x, %y : f32
        %root = math.sqrt %sum : f32
        linalg.yield %root : f32
      } -> tensor<64x48xf32>
      scf.yield %w : tensor<64x48xf32>
    } else {
      scf.yield %u : tensor<64x48xf32>
    }
    %more = arith.addi %k, %i : index
    scf.yield %v, %more : tensor<64x48xf32>, index
  }
  cf.br ^done(%r#0, %r#1 : tensor<64x48xf32>, index)
^done(%result: tensor<64x48xf32>, %count: index):
  return %result, %count : tensor<64x48xf32>, index
}
func.func @main(%t: tensor<64x48xf32>, %n: index, %c: i1) -> tensor<64x48xf32> {
  %r:2 = call @helper(%t, %n, %c) : (tensor<64x48xf32>, index, i1) -> (tensor<64x48xf32>, index)
  return %r#0 : tensor<64x48xf32>
}"""
TANGLE = "#same = affine_map<(i, j) -> (i, j)>" + TANGLE


def reduced(text, is_interesting):
    trials = []
    reducer = Reducer(Source(text), lambda candidate: trials.append(candidate) or is_interesting(candidate))
    reducer.run()
    return reducer.best, len(trials)


def op_names(text):
    return re.findall(r"(?m)^ *(?:%\S+ = )?([a-z.]+) ", text.replace("return\n", "return \n"))


def test_regions_branches_and_calls_go():
    text, _ = reduced(TANGLE, lambda text: "math.sqrt" in text)
    assert op_names(text) == ["module", "func.func", "math.sqrt", "return"]


def test_operands_extents_and_attributes_go():
    text, _ = reduced(TANGLE, lambda text: "linalg.generic" in text)
    assert op_names(text) == ["module", "func.func", "linalg.generic", "linalg.yield", "return"]
    assert set(re.findall(r"tensor<\w+>", text)) == {"tensor<1x1xf32>"}
    assert not re.search(r"ins\(|mine", text)


def test_a_long_function_takes_few_trials():
    names = ["addi"] * 200
    names[32], names[123] = "muli", "xori"
    lines = [f"%v{at + 1} = arith.{name} %v{at}, %v0 : i32" for at, name in enumerate(names)]
    chain = "\n".join(["func.func @f(%v0: i32) -> i32 {", *lines, "return %v200 : i32 }"])
    text, trials = reduced(chain, lambda text: "muli" in text and "xori" in text)
    assert op_names(text) == ["module", "func.func", "arith.muli", "arith.xori", "return"]
    assert trials < 60


PLUGIN = '''
from pyopt.dialects import arith
from pyopt.plugin import register_pass

@register_pass
def swap(module):
    """Subtract the wrong way round."""
    for op in module.walk(arith.SubI):
        op.set_operands(op.operands[::-1])

@register_pass
def spoil(module):
    """Leave invalid IR."""
    for op in module.walk(arith.MulI):
        op.set_operands(op.operands[:1])
'''
SUMS = """func.func @f(%a: i32, %b: i32) -> (i32, i32) {
  %x = arith.addi %a, %b : i32
  %y = arith.subi %x, %b : i32
  %z = arith.muli %y, %x : i32
  return %z, %x : i32, i32
}"""


@pytest.mark.parametrize(
    ("flags", "kept"), [(["-swap"], "subi"), (["-spoil"], "muli"), (["--test", "grep -q 'arith.addi %'"], "addi")]
)
def test_the_command_keeps_a_difference_an_error_or_a_test(tmp_path, flags, kept):
    (tmp_path / "faulty.py").write_text(PLUGIN)
    command = [*COMMAND, f"--load-plugin={tmp_path}/faulty.py", *flags]
    done = subprocess.run(command, input=SUMS, text=True, capture_output=True, check=True)
    assert re.findall(r"arith\.(\w+)", done.stdout) == [kept]
    assert "lines: removed" in done.stderr


def test_a_file_without_the_fault_is_refused():
    done = subprocess.run([*COMMAND, "--test", "false"], input=SUMS, text=True, capture_output=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "there is nothing to keep" in done.stderr


def test_an_interruption_gives_the_best_so_far(tmp_path):
    (tmp_path / "in.mlir").write_text("func.func private @needless()\n" + SUMS)
    script = 'grep -q muli "$0" || exit 1; grep -q addi "$0" || exec sleep 9'  # it stalls on a later trial
    command = [*COMMAND, tmp_path / "in.mlir", "--test", f"sh -c '{script}'"]
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if "removed functions" in line)
        process.send_signal(signal.SIGINT)
        text = process.stdout.read()
    assert process.returncode == 130
    assert "arith.muli" in text
    assert "needless" not in text


def test_a_resource_keeps_its_extents():
    text = """func.func @f(%x: tensor<8xi8>) -> (tensor<2xi8>, tensor<8xi8>) {
      %w = arith.constant dense_resource<w> : tensor<2xi8>
      return %w, %x : tensor<2xi8>, tensor<8xi8> }
    {-# dialect_resources: {builtin: {w: "0x010000000708"}} #-}"""
    small, _ = reduced(text, lambda text: "dense_resource" in text and "%x" in text)
    assert "dense_resource<w> : tensor<2xi8>" in small and "%x: tensor<1xi8>" in small


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--test", "sh -c 'echo broken >&2; exit 3'"], "note: it exits 3, and says: broken"),
        (["--test", "true", "-o", "no/such/folder.mlir"], "error: cannot write 'no/such/folder.mlir'"),
    ],
)
def test_mistakes_are_found_before_the_search(flags, message, tmp_path):
    run = subprocess.run([*COMMAND, *flags], input=TANGLE, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1 and message in run.stderr and "lines:" not in run.stderr

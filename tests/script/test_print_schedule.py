"""-optimize=print-schedule writes a script that keeps the meaning, and that MLIR 22 runs too."""

import shutil
import subprocess

import numpy as np
import pytest
from one_op import convolution, dense_layer, function, matmul, on_buffers, pad, row_maximum

import pyopt

FLAG = "-optimize='print-schedule rows=3 vectors=1 depth=4'"
PROGRAMS = {
    "packed": on_buffers(matmul(m=20, k=9, n=35)),
    "dynamic": matmul(dynamic=True, m=7, k=9, n=19),
    "layer": dense_layer(),
    "strided": convolution(),
    "nchw": function("a:1x2x5x19 b:3x2x2x3 c:1x3x4x17", "%r = linalg.conv_2d_nchw_fchw ins($a, $b) outs($c) -> @c"),
    "batched": function("a:2x7x5 b:2x5x17 c:2x7x17", "%r = linalg.batch_matmul ins($a, $b) outs($c) -> @c"),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_script_keeps_the_meaning(name):
    text, arguments = PROGRAMS[name]
    scripted = str(pyopt.run_passes(text, FLAG))
    assert str(pyopt.run_passes(scripted, "-drop-transform-scripts")) == str(pyopt.parse(text))
    scheduled = str(pyopt.run_passes(scripted, "-transform-interpreter"))
    assert "vector.transfer_write" in scheduled
    wanted, got = (pyopt.interpret(each).f(*map(np.copy, arguments)) for each in (text, scheduled))
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")
def test_mlir_runs_the_script():
    texts = "// -----\n".join(str(pyopt.run_passes(text, FLAG)) for text, _ in PROGRAMS.values())
    command = ["mlir-opt-22", "-split-input-file", "-transform-interpreter"]
    done = subprocess.run(command, input=texts, text=True, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    parts = dict(zip(PROGRAMS, done.stdout.split("// -----"), strict=True))
    assert all("scf.for" in part for part in parts.values())
    assert all("vector.contract" in parts[name] for name in ("packed", "dynamic", "layer", "batched"))


@pytest.mark.parametrize(("program", "reason"), [(row_maximum(), "no matrix product"), (pad(), "not a structured")])
def test_other_programs_are_refused(program, reason):
    with pytest.raises(pyopt.Error, match=reason):
        pyopt.run_passes(program[0], FLAG)

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pyopt import parse
from pyopt.cli.functions import find_function
from pyopt.passes import parse_steps
from pyopt.target import Target
from pyopt.target.machine import machine_of
from pyopt.tuning.spaces import SearchSpace, spaces_for
from pyopt.tuning.timing import Failure, TimedFunction

HERE = Path(__file__).parent
MATMUL = HERE.parent.parent / "examples" / "matmul.mlir"
REPEATED = """
func.func @layer(%a: tensor<?x4xi8>, %b: tensor<4x5xi8>, %c: tensor<?x5xi32>) -> tensor<?x5xi32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x4xi8>, tensor<4x5xi8>) outs(%c : tensor<?x5xi32>) -> tensor<?x5xi32>
  return %0 : tensor<?x5xi32>
}
func.func @thrice(%a: tensor<?x4xi8>, %b: tensor<4x5xi8>, %c: tensor<?x5xi32>) -> tensor<?x5xi32> {
  %0 = affine.for %i = 0 to 3 iter_args(%sum = %c) -> tensor<?x5xi32> {
    %1 = func.call @layer(%a, %b, %sum) : (tensor<?x4xi8>, tensor<4x5xi8>, tensor<?x5xi32>) -> tensor<?x5xi32>
    affine.yield %1 : tensor<?x5xi32>
  }
  return %0 : tensor<?x5xi32>
}"""


def timed_function(text, name, size):
    module = parse(text)
    return TimedFunction(module, find_function(module, name), Target(), size)


def test_operations_are_counted_through_loops_and_calls_and_without_casts():
    assert timed_function(REPEATED, "thrice", 7).operations == 3 * 2 * 7 * 4 * 5


def test_the_search_climbs_to_the_best_point_and_ends():
    space, seconds = SearchSpace({"x": range(6), "y": range(6)}, "{0[x]} {0[y]}".format), {}
    while flags := space.propose(seconds):
        x, y = map(int, flags.split())
        seconds[flags] = abs(x - 4) + abs(y - 2)
    assert len(seconds) == 36
    assert list(seconds).index("4 2") < 11


def test_candidates_start_at_the_model_and_turn_every_knob():
    timed = timed_function(MATMUL.read_text(), "matmul", 200)
    spaces = spaces_for(timed.work, machine_of(Target("x86_64-linux-gnu", "znver4")))
    proposals = [space.propose({}) for space in spaces for _ in range(12)]
    assert proposals[0] == "-optimize"
    options = {option for flags in proposals for step in parse_steps(flags) for option in step.options}
    assert options >= {"rows", "vectors", "depth", "width", "order", "sizes", "interchange", "peel"}


def test_a_hang_is_cut_short():
    with pytest.raises(Failure, match=r"did not finish in 0\.2 s"):
        timed_function(REPEATED, "layer", 2).measure(lambda: time.sleep(600), duration=0, limit=0.2)


def test_an_interrupt_gives_the_best_so_far_and_leaves_no_child(tmp_path):
    note = tmp_path / "child"
    command = [sys.executable, "-c", "from pyopt.cli.tune import main; main()", MATMUL, "-e", "matmul", "--size=4"]
    command += [f"--load-plugin={HERE}/Inputs/faulty.py", f"--try=-hang=note={note}", "--timeout=50"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as tuner:
        while tuner.poll() is None and not (note.exists() and note.read_text()):
            time.sleep(0.05)
        tuner.send_signal(signal.SIGINT)
        output, messages = tuner.communicate()
    assert (tuner.returncode, messages) == (130, "")
    assert "(the model's choice)" in output and "The best flags" in output
    with pytest.raises(ProcessLookupError):
        os.kill(int(note.read_text()), 0)

"""How a run ends when something goes wrong outside the input."""

import signal
import subprocess
import sys
from importlib import import_module

import pytest

from pyopt.cli.flags import read_flags

CRASHING = """
from pyopt.cli.opt import main
from pyopt.passes import PASSES, Pass
PASSES["crash"] = Pass("crash", lambda module: 1 / 0)
main()
"""


def test_a_bug_names_its_pass_without_a_traceback(monkeypatch):
    monkeypatch.delenv("PYOPT_TRACEBACK", raising=False)
    done = subprocess.run([sys.executable, "-c", CRASHING, "-crash"], input="", capture_output=True, text=True)
    assert done.returncode == 70
    assert "internal error: pass -crash failed: ZeroDivisionError" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_closed_pipe_ends_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "pyopt"], **pipes) as process:
        process.stdout.close()
        process.stdin.close()
        assert process.stderr.read() == b""


def test_an_interruption_while_loading_is_quiet():
    code = """import os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
import pyopt.cli
os.kill(os.getpid(), signal.SIGINT)
import pyopt.cli.opt"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")


def test_a_remark_is_shown_once():
    text = "func.func @f() { scf.forall (%i) in (1) {} return }"
    command = [sys.executable, "-m", "pyopt", "--remarks", *["-convert-scf-to-threads"] * 2]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    assert done.stderr.count("remark: 'scf.forall' op stays serial") == 1


def test_a_compiled_run_does_not_load_numpy():
    code = "import sys; sys.modules['numpy'] = None; from pyopt.cli.run import main; main()"
    text = "func.func @main() -> i32 { %0 = arith.constant 7 : i32 return %0 : i32 }"
    done = subprocess.run([sys.executable, "-c", code], input=text, capture_output=True, text=True)
    assert done.stdout == "7\n", done.stderr


def test_a_file_and_passes_need_no_library():
    text = "func.func @f(%a: i32) -> i32 { %0 = arith.addi %a, %a : i32 return %a : i32 }"
    subprocess.run([sys.executable, "-m", "pyopt"], input=text, text=True, check=True)  # the tables are cached now
    code = "import sys; sys.modules.update(click=None, lark=None, numpy=None); import pyopt.__main__"
    done = subprocess.run([sys.executable, "-c", code, "-", "-cse"], input=text, capture_output=True, text=True)
    assert "return %arg0" in done.stdout and "addi" not in done.stdout, done.stderr


def test_a_file_alone_needs_no_passes_or_plugins():
    code = "import sys; sys.modules.update({'pyopt.passes': None, 'pyopt.plugin': None}); import pyopt.__main__"
    done = subprocess.run([sys.executable, "-c", code], input="", capture_output=True, text=True)
    assert done.stdout.split() == ["module", "{", "}"], done.stderr


@pytest.mark.parametrize("name", ["opt", "run", "translate", "tune", "reduce"])
def test_defaults_are_those_that_click_gives(name):
    command = import_module(f"pyopt.cli.{name}").main.__self__
    assert command._values([], ["in.mlir"]) == read_flags(name, command.flags, ["in.mlir"])

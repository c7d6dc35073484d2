"""A slow compile says what it is doing, on a terminal and nowhere else."""

import os
import pty
import sys
import time

import pytest

import pyopt
from pyopt import progress
from pyopt.backend import machine_code
from pyopt.progress import ERASE

TEXT = "func.func @f() { return }"


@pytest.fixture
def terminal(monkeypatch):
    """Gives a function that runs a job with a terminal for its stderr, and gives what that has been sent."""

    def shown_by(job):
        ours, theirs = pty.openpty()
        with open(theirs, "w") as stderr, monkeypatch.context() as patch:
            patch.setenv("TERM", "xterm")
            patch.setattr(sys, "stderr", stderr)
            job()
            stderr.write("$")
            stderr.flush()
            shown = ""
            while not shown.endswith("$"):
                shown += os.read(ours, 4096).decode()
        os.close(ours)
        return shown[:-1]

    return shown_by


@pytest.fixture
def slow_llvm(monkeypatch):
    """It goes on until the line, if there is one, has been drawn anew. Then it prints a message."""

    def generate(*arguments, real=machine_code.generate):
        if line := progress._current():
            with line.drawing:
                line.erase()
            while not line.is_drawn:
                time.sleep(0.001)
        progress.print_message("a warning")
        return real(*arguments)

    monkeypatch.setattr(machine_code, "generate", generate)
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(progress, "INTERVAL", 0.001)


def test_the_line_names_the_stage_and_leaves_nothing_behind(terminal, slow_llvm):
    shown = terminal(lambda: pyopt.compile(TEXT))
    assert "pyopt: compiling, " in shown
    assert f" s: LLVM{ERASE}a warning\r\n" in shown
    assert shown.endswith((ERASE, "\n"))


def test_a_quick_compile_shows_nothing(terminal, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 3600)
    assert terminal(lambda: pyopt.compile(TEXT)) == ""


def test_nothing_is_shown_in_a_pipe(capfd, slow_llvm):
    pyopt.compile(TEXT)
    assert capfd.readouterr().err == "a warning\n"

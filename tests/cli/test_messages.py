"""What the user sees on stderr."""

import os
import pty
import subprocess
import sys

import pytest

import pyopt

LONG = "ab" * 500_000


@pytest.mark.parametrize(
    ("text", "under_caret"),
    [
        (f'module attributes {{a.a = "{LONG}", a.b = ?, a.c = "{LONG}"}} {{}}', "?"),
        (f"func.func @f() {{ call @{LONG}() : () -> () return }}", "call @ab"),  # the message quotes the name too
    ],
    ids=["string", "name"],
)
def test_an_error_on_a_long_line_shows_only_the_part_near_the_caret(text, under_caret):
    with pytest.raises(pyopt.Error) as raised:
        pyopt.parse(text)
    assert len(str(raised.value)) < 1500
    _, excerpt, caret = str(raised.value).splitlines()
    assert excerpt[caret.index("^") :].startswith(under_caret)


def test_a_diff_is_in_colour_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "pyopt", "-canonicalize", "--print-ir-diff", "-o", os.devnull]
    text = b"func.func @f() { %unused = arith.constant 1 : i32 return }"
    subprocess.run(command, input=text, stderr=terminal, env=os.environ | {"TERM": "xterm", "NO_COLOR": ""}, check=True)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as stream:
        while b"return" not in shown:
            shown += stream.read(4096)
    assert b"\x1b[31m-    %unused = arith.constant 1 : i32\x1b[0m" in shown

"""Passes that go wrong in each way that a candidate can."""

import os
import time

from pyopt.dialects import linalg
from pyopt.plugin import register_pass


@register_pass
def crash(module):
    os.kill(os.getpid(), 9)


@register_pass
def hang(module, *, note: str = ""):
    if note:
        with open(note, "w") as file:
            file.write(f"{os.getpid()}\n")
    time.sleep(600)


@register_pass
def forget(module):
    module.walk(linalg.Structured)[0].erase()

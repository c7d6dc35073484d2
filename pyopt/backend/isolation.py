"""Runs native code in a forked process, so that its crash or abort can be explained instead of ending ours.

Only the commands use it: forking is not safe in a user's own process, which may have threads.
"""

from __future__ import annotations

import os
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from tempfile import TemporaryFile

from pyopt.calling.system import libc

_SET_PARENT_DEATH_SIGNAL = 1  # Linux's PR_SET_PDEATHSIG


def in_child(action: Callable[[], object]) -> int:
    """The exit status of a process that runs `action`: minus the number of the signal, if one ended it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about other threads, which the child has no use for
        child = os.fork()
    if child == 0:
        status = 1
        try:
            if sys.platform == "linux":
                libc.prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
            action()
            status = 0
        except Exception as error:
            os.write(2, f"{error}\n".encode(errors="replace"))
        finally:
            os._exit(status)
    try:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except KeyboardInterrupt:
        with suppress(ChildProcessError):  # it may have been collected just before
            if os.waitpid(child, os.WNOHANG)[0] == 0:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
        raise


def captured_in_child(action: Callable[[], bytes]) -> tuple[bytes | None, str]:
    """What `action` gives, or None if it fails, and what it wrote to stderr."""
    with TemporaryFile() as output, TemporaryFile() as messages:

        def run() -> None:
            os.dup2(messages.fileno(), 2)
            output.write(action())
            output.flush()

        status = in_child(run)
        output.seek(0)
        messages.seek(0)
        return output.read() if status == 0 else None, messages.read().decode(errors="replace")

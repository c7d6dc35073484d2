"""What makes a text interesting. A smaller program may well never end, so each trial has a time limit."""

from __future__ import annotations

import math
import os
import re
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic

from pyopt.backend.isolation import captured_in_child
from pyopt.checking.checker import Checker
from pyopt.checking.reducing.search import Judge
from pyopt.files import as_bytes
from pyopt.ir import Error, Source
from pyopt.ir.diagnostics import reporting_to
from pyopt.passes import Step, run_steps
from pyopt.syntax import parse
from pyopt.target import Target

DETAILS = re.compile(r"""\b\w+<.*>|\[.*?]|[%@#]?-?\b\d[\w.]*|[%@][\w.$]+""")  # types, lists, numbers and names


def _time_limit(first_trial: float) -> int:
    return math.ceil(max(10, 10 * first_trial))


class Succeeds:
    """A command exits 0, when it is given the path of a file that holds the text and then `ending`."""

    def __init__(self, command: Sequence[str], path: Path, ending: str = "") -> None:
        self.command, self.path, self.ending = command, path, ending
        self.log = path.with_suffix(".log")  # the stderr of the last trial
        self.seconds: int | None = None
        self.status: int | None = None

    def __call__(self, text: str) -> bool:
        self.path.write_bytes(as_bytes(text + self.ending))
        start, quiet = monotonic(), subprocess.DEVNULL
        try:
            with self.log.open("wb") as log:
                command = [*self.command, os.fspath(self.path)]
                process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=log, process_group=0)
        except OSError as failure:
            raise Error(f"cannot run '{self.command[0]}': {failure.strerror}") from None
        try:
            self.status = process.wait(self.seconds)
            return self.status == 0
        except subprocess.TimeoutExpired:
            return False
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started
                process.wait()
            self.seconds = self.seconds or _time_limit(monotonic() - start)


class FailsAlike:
    """Passes fail on the text as they did on the first one: with the same error, or by changing its meaning."""

    def __init__(self, steps: Sequence[Step], target: Target, allow_unregistered: bool = False) -> None:
        self.steps, self.target, self.allow_unregistered = steps, target, allow_unregistered
        self.failure, self.seconds, self.checks_meaning = "", 0, False

    def __call__(self, text: str) -> bool:
        if self.failure:
            answer, _ = captured_in_child(lambda: self._trial(text))
            return answer == self.failure.encode(errors="replace")
        start = monotonic()
        self.failure = self._failure(text)  # the first trial runs in this process, so that the forks need no imports
        if not self.failure:
            self.checks_meaning = True
            self.failure = self._failure(text)
        self.seconds = _time_limit(monotonic() - start)
        return bool(self.failure)

    def _trial(self, text: str) -> bytes:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)  # whatever handler the caller has
        signal.alarm(self.seconds)
        return self._failure(text).encode(errors="replace")

    def _failure(self, text: str) -> str:
        """Its message without the details that change as the text shrinks, or nothing if all goes well."""
        module = parse(Source(text), allow_unregistered=self.allow_unregistered)
        observers = []
        try:
            with reporting_to(lambda warning: None):
                if self.checks_meaning:
                    observers.append(Checker(module, writes_reproducer=False).observe)
                run_steps(module, self.steps, self.target, observers)
        except Error as error:
            flags, changed, _ = error.diagnostic.message.partition(" changed the meaning")
            return flags + changed if changed else DETAILS.sub("...", error.diagnostic.message)
        return ""


def require_interesting(judge: Judge, whole: str) -> None:
    """A search must start from a text that shows the fault."""
    if judge(whole):
        return
    if isinstance(judge, FailsAlike):
        raise Error("there is nothing to keep: the passes succeed, and --verify-semantics finds no difference")
    verdict = "exit 0" if isinstance(judge, Succeeds) else "return true"
    error = Error(f"there is nothing to keep: the test does not {verdict} for the whole file, as pyopt prints it")
    if isinstance(judge, Succeeds):
        said = judge.log.read_text(errors="replace").strip()
        error.with_note(f"it exits {judge.status}" + (f", and says: {said}" if said else ""))
    raise error

"""--verify-semantics and --check-against."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pyopt.analysis.calls import internal_calls
from pyopt.checking.functions import CheckedFunction, Difference, Unchecked
from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.ir import Error, Location, Operation, Symbols
from pyopt.ir.diagnostics import Diagnostic, report
from pyopt.passes import Step
from pyopt.passes.script.watching import watching_scripts
from pyopt.progress import print_message
from pyopt.syntax import print_ir


class Checker:
    """Follows the functions of a module through its changes. `observe` is an observer for the pass runner."""

    def __init__(self, module: Module, *, writes_reproducer: bool = True) -> None:
        self.writes_reproducer = writes_reproducer
        self.functions: list[CheckedFunction] = []
        self.unchecked: dict[str, tuple[str, Location]] = {}  # why, by the function's name
        # For one that could not be run after some passes: those passes, and the IR before them.
        self.pending: dict[CheckedFunction, tuple[list[Step], str]] = {}
        module = module.clone()  # each CheckedFunction keeps its original
        for function in module.walk(func.Function):
            if function.is_declaration:
                continue
            try:
                if function.parent_op is not module:
                    raise Unchecked("it is in a nested module")
                if not isinstance(function, func.Func):
                    raise Unchecked(f"the interpreter cannot run '{function.name}'")
                self.functions.append(CheckedFunction(module, function))
            except Unchecked as reason:
                self.unchecked[function.sym_name] = reason.diagnostic.message, function.location

    @contextmanager
    def observe(self, step: Step, module: Module) -> Iterator[None]:
        text = latest = print_ir(module)
        # A pass that fits private functions to their calls changes what they do for other arguments.
        fitted = {function.sym_name for function in internal_calls(module)} if step.definition.fits_callees else set()

        def check(script_step: Operation | None = None) -> None:
            nonlocal latest
            if (now := print_ir(module)) != latest:
                latest = now
                self._check(step, module, text, fitted, script_step)

        with watching_scripts(check):
            yield
        check()

    def _check(self, step: Step, module: Module, text: str, fitted: set[str], script_step: Operation | None) -> None:
        """`text` is the module before the pass. With a `script_step`, the pass is in the middle of a script."""
        table = Symbols().table(module)
        self.functions = [checked for checked in self.functions if checked.is_public or checked.name in table]
        self.functions = [checked for checked in self.functions if checked.name not in fitted]  # its callers check it
        for checked in self.functions:
            steps, before = self.pending.pop(checked, ([], text))
            if not steps or steps[-1] is not step:
                steps.append(step)
            flags = " ".join(map(str, steps))
            try:
                if checked.name not in table:
                    raise Difference(Error("it is public, but is gone", checked.location), [])
                checked.compare_with(module, table[checked.name], any(s.definition.reorders_floats for s in steps))
                self.unchecked.pop(checked.name, None)
            except Unchecked as reason:
                self.pending[checked] = steps, before
                self.unchecked[checked.name] = f"after {flags}, {reason.diagnostic.message}", checked.location
            except Difference as found:
                culprit = f"'{script_step.name}'" if script_step and len(steps) == 1 else flags
                error = _explain(f"{culprit} changed the meaning of @{checked.name}", found)
                if script_step:
                    error.with_note("found after this step of the script", script_step.location)
                if self.writes_reproducer:
                    error.with_note(_write_reproducer(before, flags, found))
                raise error from None

    def compare(self, other: Module) -> None:
        table = Symbols().table(other)
        for checked in self.functions:
            try:
                if checked.name not in table:
                    raise Unchecked("the other file does not have it")
                checked.compare_with(other, table[checked.name], reorders_floats=False)
            except Unchecked as reason:
                self.unchecked[checked.name] = reason.diagnostic.message, checked.location
            except Difference as found:
                raise _explain(f"the two files differ in @{checked.name}", found) from None

    def conclude(self) -> int:
        """List the functions that could not be checked. Gives the number of the others."""
        for name, (reason, location) in self.unchecked.items():
            report(Diagnostic("warning", f"@{name} was not checked: {reason}", location))
        passed = [checked for checked in self.functions if checked.name not in self.unchecked]
        runs = sum(len(checked.samples) for checked in passed)
        summary = f"functions that agree: {len(passed)}, on {runs} inputs; not checked: {len(self.unchecked)}"
        print_message(summary)
        return len(passed)


def check_against(module: Module, other: Module) -> None:
    """Raise an Error unless the functions that the two modules share agree, and there is at least one."""
    checker = Checker(module)
    checker.compare(other)
    if not checker.conclude():
        raise Error("no function could be compared")


def _spell_arguments(found: Difference, most_elements: int) -> list[str]:
    arrays = (
        np.array2string(array, separator=", ", threshold=most_elements, floatmode="unique") for array in found.arguments
    )
    return [f"argument #{number} = {' '.join(text.split())}" for number, text in enumerate(arrays)]


def _explain(summary: str, found: Difference) -> Error:
    error = Error(f"{summary}: {found.diagnostic.message}", found.diagnostic.location)
    for line in _spell_arguments(found, 16):
        error.with_note(line)
    return error


def _write_reproducer(text: str, flags: str, found: Difference) -> str:
    """Write a file that shows the difference, and give a note that says where it is."""
    lines = [f"RUN: pyopt %s --verify-semantics {flags}", *_spell_arguments(found, sys.maxsize)]
    header = "".join(f"// {' '.join(line.splitlines())}\n" for line in lines)
    try:
        with tempfile.NamedTemporaryFile(prefix="pyopt-reproducer-", suffix=".mlir", delete=False) as file:
            file.write((header + text).encode(errors="surrogateescape"))
    except OSError as failure:
        return f"cannot write a reproducer: {failure}"
    return f"wrote a reproducer to {file.name}"

"""One function with generated arguments: compiles it with given passes, and times it."""

from __future__ import annotations

import math
import os
import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from time import monotonic, perf_counter
from typing import Any, NamedTuple

import numpy as np

from pyopt.analysis.arguments import ArgumentAxis, extent_rules
from pyopt.backend.interface import load_functions, signature_of
from pyopt.backend.isolation import captured_in_child
from pyopt.backend.profiling import Profile, Profiler
from pyopt.calling.native import NativeFunction
from pyopt.calling.system import libc
from pyopt.checking.inputs import fit_extents, is_plain
from pyopt.checking.outcomes import Outcome, contents, in_buffers
from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.interpreter import Interpreter, MemRef
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import Error, FloatType, MemRefType, ScalarType, TensorType, Type, element_of, index
from pyopt.passes import Step, run_steps
from pyopt.progress import end_progress
from pyopt.target import Target
from pyopt.tuning.work import work_of

DEFAULT_SIZE = 512  # of a dynamic extent
DEFAULT_ELEMENTS = 1 << 22  # arguments of many dynamic extents get smaller ones, to stay within this
MOST_ELEMENTS = 1 << 28


class Failure(Error):
    """The child process gave no measurement."""


class Measurement(NamedTuple):
    seconds: float  # of the fastest call
    calls: int
    outcome: Outcome


class TimedFunction:
    def __init__(
        self, module: Module, function: func.Function, target: Target, size: int | None, libraries: Sequence[str] = ()
    ) -> None:
        """Takes the module over. `size` is that of the dynamic extents."""
        if not isinstance(function, func.Func):
            raise function.error("cannot be timed: give it as a func.func, before it is lowered")
        for type in (*function.signature.inputs, *function.signature.results):
            function.require(is_plain(type), f"cannot be timed, since '{type}' is not a number or an array of numbers")
        _keep_only(module, function)
        self.module, self.name, self.target, self.libraries = module, function.sym_name, target, libraries
        try:
            self.signature = signature_of(function)
            self.arguments = _generate(function, size)
        except Error as error:
            raise error.at(function.location) from None
        self.work = work_of(module, function, self._in_memory())
        self.operations = sum(work.operations for work in self.work)

    def __str__(self) -> str:
        shapes = ("x".join(map(str, np.shape(argument))) for argument in self.arguments)
        pairs = zip(shapes, map(element_of, self.signature.type.inputs), strict=True)
        return f"@{self.name}({', '.join(f'{shape}x{element}'.removeprefix('x') for shape, element in pairs)})"

    def gigaflops(self, seconds: float) -> float | None:
        return self.operations / seconds / 1e9 or None

    def compile(self, steps: Sequence[Step] | str) -> NativeFunction:
        module = self.module.clone()
        run_steps(module, steps, self.target)
        return load_functions(module, [self.signature], self.target, self.libraries)[0]

    def measure(self, build: Callable[[], NativeFunction], duration: float, limit: float = 0) -> Measurement:
        """Build the function and call it for `duration` seconds, in a process that is ended after `limit`, if given."""
        (seconds, calls, results, left), printed = _in_child_process(lambda: self._time(build(), duration), limit)
        return Measurement(seconds, calls, Outcome(results, left, printed))

    def profile(self, steps: Sequence[Step], duration: float) -> Profile:
        module = self.module.clone()
        run_steps(module, steps, self.target)
        profiler = Profiler(module)
        signatures = [self.signature, signature_of(profiler.reader)]
        function, read = load_functions(module, signatures, self.target, self.libraries)
        passed = list(map(_as_passed, self._in_memory(), self.signature.type.inputs))
        found: Profile = _in_child_process(
            lambda: profiler.measure(lambda: function(passed), lambda: read([])[0], duration)
        )[0]
        return found

    def _in_memory(self) -> list[Data]:
        return in_buffers(Interpreter(self.module), self.signature.type.inputs, self.arguments)

    def _time(self, function: NativeFunction, duration: float) -> tuple[float, int, list[Data], list[Data]]:
        """The least time, the number of calls, and the results and arguments after the first."""
        type, values, times = self.signature.type, self._in_memory(), _clock(function)
        passed = list(map(_as_passed, values, type.inputs))
        written = [(passed[at], passed[at].copy()) for at in self.signature.written]
        end = monotonic() + duration
        results, left = list(map(_as_compared, function(passed), type.results)), contents(values)
        libc.fflush(None)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        while monotonic() < end:
            for array, original in written:  # or its numbers may drift into the slow range of denormals
                array[...] = original
            function(passed)
        return min(times), len(times), results, left


def _in_child_process(job: Callable[[], Any], limit: float = 0) -> tuple[Any, str]:
    """What the job gives and what it prints, in a process that is ended after `limit` seconds, if given."""

    def run() -> bytes:
        signal.setitimer(signal.ITIMER_REAL, limit)  # the signal ends the process even in native code
        os.dup2(2, 1)
        return pickle.dumps(job())

    end_progress()
    sys.stdout.flush()
    start = monotonic()
    answer, printed = captured_in_child(run)
    if answer is None:
        last_words = printed.strip().partition("\n")[0][:200]
        if 0 < limit <= monotonic() - start:
            raise Failure(f"did not finish in {limit:.1f} s")
        raise Failure(f"failed: {last_words}" if last_words else "crashed")
    return pickle.loads(answer), printed


def spell_time(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{seconds * scale:.2f} {unit}"


def _keep_only(module: Module, function: func.Func) -> None:
    """Compiling the functions that it never calls would only use up the budget."""
    for other in module.body:
        if isinstance(other, func.Func):
            other.sym_visibility = None if other is function else "private"
    run_steps(module, "-symbol-dce")


def _clock(function: NativeFunction) -> list[float]:
    """Gives a list that gets the time of each call: of the machine code alone, without passing the arguments."""
    times: list[float] = []
    entry = function.entry

    def timed(*arguments: object) -> object:
        start = perf_counter()
        failure = entry(*arguments)
        times.append(perf_counter() - start)
        return failure

    vars(function).update(entry=timed)
    return times


def _as_passed(value: Data, type: Type) -> Data:
    if isinstance(type, TensorType):
        return np.asarray(numbers(type).pack(value))
    return value.array if isinstance(value, MemRef) else value.item() if isinstance(type, ScalarType) else value


def _as_compared(result: Data, type: Type) -> Data:
    return np.array(numbers(type).unpack(result) if isinstance(type, MemRefType | TensorType) else result)


def _generate(function: func.Func, size: int | None) -> list[Data]:
    """The same arguments on every run. An index is taken to be a size."""
    types = function.signature.inputs
    shapes = [getattr(type, "shape", ()) for type in types]
    if size is None:
        size = DEFAULT_SIZE
        while size > 2 and any(None in s and math.prod(n or size for n in s) > DEFAULT_ELEMENTS for s in shapes):
            size //= 2
    extents = {
        ArgumentAxis(at, dim): size for at, shape in enumerate(shapes) for dim, n in enumerate(shape) if n is None
    }
    fit_extents(extents, extent_rules(function))
    random, arguments = np.random.default_rng(0), []
    for at, type in enumerate(types):
        shape = [extents.get(ArgumentAxis(at, dim), extent) for dim, extent in enumerate(shapes[at])]
        if math.prod(shape) > MOST_ELEMENTS:
            raise Error(f"argument {at} would have {math.prod(shape)} elements, which is too many to generate")
        values = size if type is index else _random_numbers(random, element_of(type), shape)
        arguments.append(np.asarray(numbers(type).fit(values)))
    return arguments


def _random_numbers(random: np.random.Generator, element: Any, shape: Sequence[int]) -> Data:
    """Wide integers are small and positive, since they may be divisors or positions. Narrow ones test the signs."""
    if isinstance(element, FloatType):
        return random.uniform(-1, 1, shape)
    return random.integers(*((1, 8) if element.width >= 32 else (-100, 100)), shape)

"""One function under check: the inputs on which it is defined, and what it does on each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

from pyopt.checking.inputs import is_plain, random_arguments
from pyopt.checking.outcomes import Outcome, difference, interpret, tolerance_for
from pyopt.dialects import arith, func, linalg, math, scf, vector
from pyopt.dialects.builtin import Module
from pyopt.interpreter import OutOfSteps, Trap
from pyopt.interpreter.numbers import Data
from pyopt.ir import Error, MemRefType, Operation, Symbols, TensorType, Type
from pyopt.transforms.bufferize.functions import may_write

Runner = Callable[[Sequence[Data]], Outcome]
ATTEMPTS = 80  # inputs to try
LEAST_SAMPLES = 8  # inputs to keep
EFFORT = 2_000  # a function gets more inputs until their elements and the steps that they take add up to this
BUDGET = 100_000  # steps for one run of the original, and for all runs of a later version
SUMS_IN_ANY_ORDER = (
    vector.Contraction,
    vector.MultiDimReduction,
    vector.FMA,
    vector.OuterProduct,
    linalg.Softmax,
    scf.Reduce,
)


class Unchecked(Error):
    """Nothing can be said about the function, for this reason."""


class Difference(Error):
    """The function does something else than it did, on these arguments."""

    def __init__(self, error: Error, arguments: Sequence[Data]) -> None:
        self.diagnostic, self.arguments = error.diagnostic, arguments


def _has_fast_math(op: Operation) -> bool:
    return op.properties.get("fastmath") not in (None, "none")


def _rounds_loosely(op: Operation) -> bool:
    """Whether compiled code may round it otherwise than the interpreter does."""
    is_function = op.dialect == "math" and isinstance(op, arith.FastMath) and not isinstance(op, math.Fma)
    picks_either_zero = isinstance(op, arith.MaxNumF | arith.MinNumF) or (
        isinstance(op, vector.Reduction) and op.kind in ("maxnumf", "minnumf")
    )
    return is_function or op.dialect == "complex" or picks_either_zero or isinstance(op, SUMS_IN_ANY_ORDER)


def _holds_same_data(old: Type, new: Type) -> bool:
    """Bufferization turns a tensor into a memref, and may change a memref's layout."""
    if isinstance(old, TensorType | MemRefType) and isinstance(new, TensorType | MemRefType):
        return old.shape == new.shape and old.element is new.element
    return old is new


class CheckedFunction:
    def __init__(self, module: Module, function: func.Func) -> None:
        self.name, self.location, self.is_public = function.sym_name, function.location, function.is_public
        self.original, self.signature = function, function.data_signature
        for type in (*self.signature.inputs, *self.signature.results):
            if not is_plain(type):
                raise Unchecked(f"'{type}' is not plain data")
        tensors = [at for at, type in enumerate(self.signature.inputs) if isinstance(type, TensorType)]
        self.writable = {at for at in tensors if may_write(function, at)}  # what is left in them does not matter
        ops = _reachable(module, function)
        self.has_fast_math, self.rounds_loosely = any(map(_has_fast_math, ops)), any(map(_rounds_loosely, ops))
        self.tolerance = tolerance_for(ops)
        self.samples = self._sample(module, function)

    def _sample(self, module: Module, function: func.Func) -> list[tuple[list[Data], Outcome]]:
        """Keep the inputs on which it does not trap, run too long, or depend on something undefined."""
        samples, reasons, overruns, effort = [], [], 0, 0
        tries = islice(random_arguments(function, not self.has_fast_math), ATTEMPTS if self.signature.inputs else 1)
        try:
            for arguments in tries:
                try:
                    outcome = _defined_outcome(module, function, arguments)
                    samples.append((arguments, outcome))
                    effort += outcome.steps + sum(argument.size for argument in arguments)
                except (Trap, OutOfSteps) as error:
                    reasons.append(error.diagnostic.message)
                    overruns += isinstance(error, OutOfSteps)
                if (len(samples) >= LEAST_SAMPLES and effort > EFFORT) or overruns == 3:
                    break
        except Error as error:
            raise Unchecked(error.diagnostic.message) from None
        if not samples:
            raise Unchecked(f"no input was found on which it is defined ({reasons[0]})")
        return samples

    def compare_with(self, module: Module, function: Operation, reorders_floats: bool) -> None:
        """Run a later version on the samples. If it agrees, it is the one that the next must agree with.

        It is interpreted if that is possible and quick enough, and otherwise compiled.
        """
        if isinstance(function, func.Func):
            self.rounds_loosely |= any(map(_rounds_loosely, _reachable(module, function)))
        try:
            return self._compare_runs(self._interpreted(module, function, BUDGET // len(self.samples)), reorders_floats)
        except Unchecked as reason:
            is_slow = isinstance(reason.__cause__, OutOfSteps)
            if not is_slow and not any(op.dialect == "llvm" for op in module.walk()):
                raise
        try:
            self._compare_runs(self._compiled(module), reorders_floats or self.rounds_loosely)
        except Unchecked:
            if not is_slow:
                raise
            # Code for another machine leaves no choice but to wait.
            self._compare_runs(self._interpreted(module, function, 2 * BUDGET), reorders_floats)

    def _compare_runs(self, run: Runner, is_loose: bool) -> None:
        samples = []
        for arguments, expected in self.samples:
            try:
                outcome = run(arguments)
            except Trap as trap:
                raise Difference(trap, arguments) from None
            except Error as error:
                raise Unchecked(error.diagnostic.message) from error
            left = [arguments[at] if at in self.writable else value for at, value in enumerate(outcome.arguments)]
            outcome = outcome._replace(arguments=left)
            if found := difference(expected, outcome, self.tolerance if is_loose or self.has_fast_math else 0):
                raise Difference(Error(found, self.location), arguments)
            samples.append((arguments, outcome))
        self.samples = samples

    def _interpreted(self, module: Module, function: Operation, budget: int) -> Runner:
        if not isinstance(function, func.Func) or function.is_declaration:
            raise Unchecked("it is no longer a func.func with a body")
        old, new = self.signature, function.data_signature
        for olds, news in (old.inputs, new.inputs), (old.results, new.results):
            if len(olds) != len(news) or not all(map(_holds_same_data, olds, news)):
                raise Unchecked(f"its type has changed from {old} to {new}")
        return partial(interpret, module, function, budget=budget)

    def _compiled(self, module: Module) -> Runner:
        from pyopt.checking.native import Compiled  # loading LLVM takes a while

        try:
            return Compiled(module, self.original)
        except Error as error:
            raise Unchecked(f"it cannot be compiled: {error.diagnostic.message}") from None


def _defined_outcome(module: Module, function: func.Func, arguments: Sequence[Data]) -> Outcome:
    outcome = interpret(module, function, arguments, BUDGET)
    if outcome.made_poison:
        raise Trap("an op gives poison")
    if difference(outcome, interpret(module, function, arguments, BUDGET, scramble=False)):
        raise Trap("it depends on memory that was never written, on poison or on the time")
    return outcome


def _reachable(module: Module, function: func.Func) -> list[Operation]:
    """The ops of the function, and of all that it may call."""
    table, ops, seen = Symbols().table(module), function.walk(), {function.sym_name}
    for op in ops:
        if not isinstance(op, func.Call | func.Constant):
            continue
        name = op.callee if isinstance(op, func.Call) else op.value
        if name in table and name not in seen:
            seen.add(name)
            ops += table[name].walk()
    return ops

"""The table of semantics, and the loop that runs blocks by it."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TextIO, TypeVar

import numpy as np

from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.interpreter.errors import OutOfSteps, Trap, Unsupported
from pyopt.interpreter.memory import Allocation, MemRef, Sizes, layout_for, storage_range
from pyopt.interpreter.numbers import Data, Numbers, numbers
from pyopt.ir import (
    Block,
    ComplexType,
    Error,
    Index,
    MemRefType,
    Operation,
    Region,
    ScalarType,
    Shape,
    ShapedType,
    Symbols,
    Type,
    UnrankedMemRefType,
    Value,
    VectorType,
    element_of,
)
from pyopt.ir.diagnostics import did_you_mean
from pyopt.ir.types import compatible_shapes

F = TypeVar("F", bound=Callable[..., Any])
Kernel = Callable[..., Any]  # from the values of an op's operands to its result
Executor = Callable[["Frame"], Any]  # runs one op. Gives its `lone_result`, or else a sequence of its results.

# For each op class or family: how to make the executor of an op. That is done once, however often the op runs.
SEMANTICS: dict[type[Operation], Callable[[Any, Interpreter], Executor]] = {}
ELEMENTS_PER_STEP = 256  # work on whole arrays takes one step from the budget for this many elements


def executes(*kinds: type[Operation]) -> Callable[[F], F]:
    """Decorates `execute(op, frame)`, which gives the op's results."""

    def register(execute: F) -> F:
        SEMANTICS.update(dict.fromkeys(kinds, lambda op, _: partial(execute, op)))
        return execute

    return register


def computes(*kinds: type[Operation]) -> Callable[[F], F]:
    """Decorates `prepare(op, interpreter)`, which gives a kernel. Quicker, for ops that need only their operands."""

    def register(prepare: F) -> F:
        SEMANTICS.update(dict.fromkeys(kinds, lambda op, interpreter: _executor(prepare(op, interpreter), op.operands)))
        return prepare

    return register


def _executor(kernel: Kernel, operands: Sequence[Value]) -> Executor:
    if len(operands) == 2:  # the most common case, and worth a quicker way
        lhs, rhs = operands
        return lambda frame: kernel(frame[lhs], frame[rhs])
    return lambda frame: kernel(*[frame[operand] for operand in operands])


class Jump(NamedTuple):
    """What a branch gives. Any other terminator gives the values that its region yields."""

    block: Block
    values: list[Data]


class Frame(dict[Value, Any]):
    """One call of a function: `frame[value]` is what that value is now."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.stack: list[Allocation] = []
        self.point: Sequence[Data] = ()  # where the innermost linalg op is in its loops
        self.mask: Data = None  # that of the vector.mask around the op

    def all(self, values: Iterable[Value]) -> list[Data]:
        return [self[value] for value in values]

    def ints(self, indices: Iterable[Index]) -> list[int]:
        return [index if isinstance(index, int) else int(self[index]) for index in indices]

    def shape(self, type: ShapedType, dynamic: Iterable[Value]) -> Sizes:
        """The type's shape, with these values for each `?`."""
        given = iter(self.ints(dynamic))
        return tuple(next(given) if extent is None else extent for extent in type.shape)

    def run(self, body: Region | Block, arguments: Sequence[Data] = ()) -> Any:
        """Run a region or a block with these arguments, and give what it yields."""
        block = body if isinstance(body, Block) else body.entry
        while True:
            self.update(zip(block.arguments, arguments, strict=True))
            ops = self.interpreter.prepared_ops(block)
            try:
                for op, execute, result in ops:
                    outcome = execute(self)
                    if result is not None:
                        self[result] = outcome
                    elif op.results:
                        self.update(zip(op.results, outcome, strict=True))
            except Error as error:
                raise error.at(op.location) from None
            except MemoryError:
                raise Trap("out of memory", op.location) from None
            if type(outcome) is not Jump:
                return outcome
            block, arguments = outcome

    def run_op(self, op: Operation) -> None:
        """One op on its own, whose operands are in the frame."""
        outcome = self.interpreter.prepare(op)(self)
        self.update(zip(op.results, [outcome] if lone_result(op) else outcome, strict=True))

    def run_in_scope(self, body: Region | Block, arguments: Sequence[Data], owner: Operation) -> list[Data]:
        """As `run`, and afterwards what it has put on the stack is gone."""
        outer, self.stack = self.stack, []
        results: list[Data] = self.run(body, arguments)
        for allocation in self.stack:
            allocation.ended_at = owner.location
        self.stack = outer
        return results


class Interpreter:
    """Runs the functions of a module, which must not change meanwhile. Globals keep their contents between calls.

    Memory that was never written reads as zero, and poison is whatever the arithmetic gave. With `scramble` both are
    something else, so a program that depends on either is likely to show it. With `forgiving`, a false claim about a
    shape, as long as every access stays within its buffer, is a warning and not a Trap.
    """

    def __init__(
        self,
        module: Module,
        vscale: int = 1,
        out: TextIO | None = None,
        step_budget: int | None = None,
        *,
        scramble: bool = False,
        forgiving: bool = False,
    ) -> None:
        self.module, self.vscale, self.out, self.scramble = module, vscale, out or sys.stdout, scramble
        self.steps_left = math.inf if step_budget is None else step_budget
        self.made_poison = False  # to be relied on only with `scramble`
        self.forgiving, self._forgiven = forgiving, set[Operation]()
        self.symbols = Symbols()
        self.globals: dict[Operation, MemRef] = {}
        self._prepared: dict[Block, list[tuple[Operation, Executor, Value | None]]] = {}

    def call(self, name: str, *arguments: Any) -> list[Any]:
        """Vectors, tensors and memrefs come and go as NumPy arrays. A memref argument is written in place."""
        table = self.symbols.table(self.module)
        function = table.get(name)
        if not isinstance(function, func.Function) or function.is_declaration:
            raise Error(f"the module defines no function @{name}{did_you_mean(name, table)}")
        if not isinstance(function, func.Func):
            raise Unsupported(f"the interpreter cannot run '{function.name}'", function.location)
        types = function.data_signature.inputs
        if len(arguments) != len(types):
            raise Error(f"@{name} takes {len(types)} arguments, but is given {len(arguments)}", function.location)
        with np.errstate(all="ignore"):
            values = list(map(self._from_argument, arguments, types))
            try:
                results = Frame(self).run_in_scope(function.region, values, function)
                for argument, value in zip(arguments, values, strict=True):
                    if isinstance(value, MemRef) and value.allocation.kind == "copy":
                        argument[...] = value.read()
                return [result.read() if isinstance(result, MemRef) else _owned(result) for result in results]
            except RecursionError:
                raise Trap("calls are nested too deeply", function.location) from None
            except Error as error:
                raise error.at(function.location) from None

    def _from_argument(self, argument: Any, type: Type) -> Data:
        if isinstance(argument, MemRef):
            return argument
        held, array, lanes = numbers(type), np.asarray(argument), self.lanes(element_of(type))
        if isinstance(type, ShapedType):
            shape: Shape = self.lanes(type) or type.shape + lanes
            if not compatible_shapes(shape, array.shape):
                raise Error(f"an array of shape {list(array.shape)} is not a '{type}'")
        if not isinstance(type, MemRefType | UnrankedMemRefType):
            return held.fit(array)
        if array.dtype == held.stored_dtype:
            memref = MemRef.over(array, held, array.ndim - len(lanes))
        else:
            memref = MemRef.holding(held.fit(array), held, array.ndim - len(lanes))
            memref.allocation.kind = "copy"
        if not array.flags.writeable:
            memref.allocation.kind = "constant"
        return memref

    def prepared_ops(self, block: Block) -> list[tuple[Operation, Executor, Value | None]]:
        """Each op of a block, with its executor and its result if it has just one.

        Each call takes one step for each op from the budget.
        """
        if (ops := self._prepared.get(block)) is None:
            ops = self._prepared[block] = [(op, self.prepare(op), lone_result(op)) for op in block]
        self.spend(len(ops))
        return ops

    def prepare(self, op: Operation) -> Executor:
        try:
            for family in type(op).__mro__:
                if family in SEMANTICS:
                    return SEMANTICS[family](op, self)
            raise Unsupported(f"the interpreter cannot run '{op.name}'")
        except Error as error:
            raise error.at(op.location) from None

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise OutOfSteps("the step budget is used up")

    def false_claim(self, op: Operation, message: str) -> None:
        """Report that an op states something untrue, such as an extent.

        That is a trap, unless the interpreter is forgiving. Then it warns, and the op goes on as compiled code would.
        """
        if not self.forgiving:
            raise Trap(message)
        if op not in self._forgiven:
            self._forgiven.add(op)
            op.warn(f"is undefined here: {message}")

    def lanes(self, type: Type) -> Sizes:
        """The shape of a vector on this machine, and () for any other type."""
        if not isinstance(type, VectorType):
            return ()
        return tuple(n * self.vscale if dim in type.scalable else n for dim, n in enumerate(type.shape))

    def undefined(self, sizes: Sequence[int], element: Type) -> Data:
        """A new array whose contents the program must not rely on."""
        shape = (*sizes, *self.lanes(element))
        if min(shape, default=0) < 0 or math.prod(filter(None, shape)) >> 48:
            raise Trap(f"cannot make an array of shape {list(sizes)}")
        self.spend(math.prod(shape) // ELEMENTS_PER_STEP)
        held = numbers(element) if isinstance(element, ScalarType | VectorType | ComplexType) else Numbers()
        return np.full(shape, held.fit(np.int8(-77)), held.dtype) if self.scramble else np.zeros(shape, held.dtype)

    def allocate(self, type: MemRefType, sizes: Sequence[int]) -> MemRef:
        offset, strides = layout_for(type, sizes)
        low, high = storage_range(offset, sizes, strides)
        whole = MemRef.holding(self.undefined([high - min(low, 0)], type.element), numbers(type), 1)
        return whole.view(offset - min(low, 0), sizes, strides)

    def poison(self, kernel: Kernel, is_poison: Kernel, type: Type) -> Kernel:
        """The kernel of an op whose result is poison wherever `is_poison` holds of its operands."""
        if not self.scramble:
            return kernel
        held = numbers(type)

        def scrambled(*xs: Data) -> Data:
            result, is_bad = kernel(*xs), is_poison(*xs)
            self.made_poison |= bool(np.any(is_bad))
            return np.where(is_bad, held.fit(~held.signed(result)), result)[()]

        return scrambled


def lone_result(op: Operation) -> Value | None:
    """The result of an op that gives it as it is, and not in a list, as one with variadic results does."""
    fields = op.result_fields
    return op.results[0] if len(op.results) == 1 and (fields[0].is_optional or not fields[0].is_variadic) else None


def _owned(result: Data) -> Data:
    return result.copy() if isinstance(result, np.ndarray) else result

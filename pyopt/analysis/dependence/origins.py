"""Whether two buffers can be the same memory, given where they come from and what the module's calls pass."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from pyopt.analysis.aliasing import root_of, views_of
from pyopt.analysis.calls import callee_of, direct_calls
from pyopt.dialects import func, memref, shaped
from pyopt.ir import Block, Effect, MemRefType, Operation, ScalarType, Symbols, Value, VectorType
from pyopt.ir.interfaces.effects import escapes_through
from pyopt.ir.types import compatible_shapes


class Overlap(Enum):
    NONE = "no memory in common"
    SAME = "the same element at the same subscripts"
    IF_PASSED_TWICE = "as SAME if a caller outside the module passes one buffer for both, and otherwise as NONE"
    ANY = "any element of one may be any of the other"


class Allocated(NamedTuple):
    buffer: Value
    escapes: bool  # so that a call, or a memref of unknown origin, may reach it


class Argument(NamedTuple):
    function: func.Func
    position: int


Origin = Allocated | Argument | str | None  # a str is a global's name, and None is unknown


class BufferOrigins:
    """Traces each memref back to an allocation, a global or an argument, and each argument back to the calls.

    Keep one for the length of a pass, since it looks through the whole module. It assumes that a caller outside the
    module passes, for two memrefs, either the same view or memory that does not overlap.
    """

    def __init__(self, anchor: Operation) -> None:
        self.module = [anchor, *anchor.ancestors()][-1]
        self._origins: dict[Value | None, Origin] = {None: None}
        self._symbols, self._is_pure = Symbols(), dict[func.Func, bool]()
        self._callers_to_trust: dict[tuple[Origin, Origin], set[func.Func] | None] = {}

    def overlap(self, a: Value | None, b: Value | None, trusted: set[func.Func]) -> Overlap:
        """How two memrefs can overlap. None stands for any memory at all.

        If the answer holds only while outside callers pass no buffer twice to some functions, those are added to
        `trusted`.
        """
        if a is b and a is not None:
            return Overlap.SAME
        x, y = self.origin(a), self.origin(b)
        if (x, y) not in self._callers_to_trust:
            self._callers_to_trust[x, y] = self._find_callers_to_trust(x, y)
        are_whole = a is not None and b is not None and root_of(a) is a and root_of(b) is b
        if (functions := self._callers_to_trust[x, y]) is None:
            return Overlap.SAME if are_whole and isinstance(x, str) and x == y else Overlap.ANY
        if are_whole and isinstance(x, Argument) and functions == {x.function}:
            return Overlap.IF_PASSED_TWICE
        trusted |= functions
        return Overlap.NONE

    def is_pure_call(self, op: Operation) -> bool:
        """Whether it calls a function that only computes, and so touches no buffer."""
        callee = callee_of(op, self._symbols)
        if callee is None or callee.is_declaration:
            return False
        if callee not in self._is_pure:
            self._is_pure[callee] = False  # for a recursive call
            self._is_pure[callee] = all(not inner.effects() or self.is_pure_call(inner) for inner in callee.walk()[1:])
        return self._is_pure[callee]

    def origin(self, view: Value | None) -> Origin:
        if view is not None and view not in self._origins:
            root = root_of(view)
            self._origins[view] = _origin_of(root) if root is view else self.origin(root)
        return self._origins[view]

    def _find_callers_to_trust(self, a: Origin, b: Origin) -> set[func.Func] | None:
        """Follow two origins up through the calls. Gives None if they may be the same buffer.

        Otherwise gives the public functions on the way, to which an outside caller could still pass one buffer for
        both.
        """
        public, pending, seen = set(), [(a, b)], {(a, b)}
        while pending:
            x, y = pair = pending.pop()
            if x is None or y is None:
                other = x or y
                if not isinstance(other, Allocated) or other.escapes:
                    return None
            elif x == y:
                return None
            elif not isinstance(x, Allocated) and not isinstance(y, Allocated):
                for function in {origin.function for origin in pair if isinstance(origin, Argument)}:
                    if function not in self.calls:  # it is taken as a value, and may be passed anything
                        return None
                    if function.is_public and _could_be_one_view(x, y):
                        public.add(function)
                    passed = {(_passed(x, call), _passed(y, call)) for call in self.calls[function]}
                    pending += passed - seen
                    seen |= passed
        return public

    @cached_property
    def calls(self) -> dict[func.Func, list[list[Origin]]]:
        """What each call passes to each function that is only called by name."""
        if (remembered := _REMEMBERED.get()) is not None:
            return remembered
        return {
            function: [[self.origin(operand) for operand in call.operands] for call in calls]
            for function, calls in direct_calls(self.module).items()
        }


_REMEMBERED: ContextVar[dict[func.Func, list[list[Origin]]] | None] = ContextVar("calls", default=None)


@contextmanager
def remembering_calls(module: Operation) -> Iterator[None]:
    """Note all calls now, for a pass that will see only some of the functions. The others' calls still count."""
    token = _REMEMBERED.set(BufferOrigins(module).calls)
    try:
        yield
    finally:
        _REMEMBERED.reset(token)


def _passed(origin: Origin, call: list[Origin]) -> Origin:
    return call[origin.position] if isinstance(origin, Argument) else origin


def _could_be_one_view(a: Origin, b: Origin) -> bool:
    if not (isinstance(a, Argument) and isinstance(b, Argument)):
        return False
    x, y = (argument.function.signature.inputs[argument.position] for argument in (a, b))
    assert isinstance(x, MemRefType) and isinstance(y, MemRefType)
    return x.element is y.element and compatible_shapes(x.shape, y.shape)


def _origin_of(root: Value) -> Origin:
    owner = root.owner
    if not isinstance(root.type, MemRefType):
        return None
    if isinstance(owner, Block):
        function = owner.parent_op
        return Argument(function, root.position) if isinstance(function, func.Func) and owner is function.body else None
    if isinstance(owner, memref.GetGlobal):
        return owner.symbol
    return Allocated(root, _escapes(root)) if (Effect.ALLOCATE, root) in owner.effects() else None


def _escapes(buffer: Value) -> bool:
    """Whether anything is done with it but to take views, access it, free it and return it."""
    for view in views_of(buffer):
        for user in view.users:
            takes_view = isinstance(user, memref.ViewLike) and user.viewed is view
            if not (takes_view or isinstance(user, shaped.Dim | func.Return) or _only_accesses(user, view)):
                return True
    return False


def _only_accesses(op: Operation, view: Value) -> bool:
    gives_numbers = all(isinstance(result.type, ScalarType | VectorType) for result in op.results)
    return gives_numbers and any(value is view for _, value in op.effects()) and not escapes_through(op, view)

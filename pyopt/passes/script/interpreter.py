"""Runs the steps of a script.

A step fails in one of two ways. A *silenceable* failure, such as a refusal, leaves valid IR, so the script may go on
or try something else. Any other Error is a *definite* failure, and ends the script.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from pyopt.dialects.transform.base import Step
from pyopt.dialects.transform.navigation import Query
from pyopt.dialects.transform.sequences import CONSUMED, Compound, NamedSequence
from pyopt.ir import Block, Error, InternalError, Operation, Symbols, Value
from pyopt.passes.script.tracking import Handles, Payload, place_of
from pyopt.passes.script.watching import WATCHERS
from pyopt.rewrite import Refused
from pyopt.target import Target

F = TypeVar("F", bound=Callable[..., Any])
Results = Sequence[Payload]  # one for each result of a step
Made = Sequence[Operation | Sequence[Any] | None] | None  # the results for one payload op; a lone op needs no list

MEANINGS: dict[type[Operation], Callable[[Any, Script], Results | None]] = {}


class Silenceable(Error):
    results: Results = ()  # what the step gives all the same


def failure(step: Operation, reason: str, *payload: Operation | Value) -> Silenceable:
    error = Silenceable(f"'{step.name}' op failed: {reason}", step.location)
    for item in payload:
        error.with_note("when applied to this op" if isinstance(item, Operation) else "this value", place_of(item))
    return error


def runs(*kinds: type[Operation]) -> Callable[[F], F]:
    """Decorates `run(step, script)`, which gives a payload for each result of the step."""

    def register(run: F) -> F:
        MEANINGS.update(dict.fromkeys(kinds, run))
        return run

    return register


def runs_on_each(*kinds: type[Operation]) -> Callable[[F], F]:
    """Decorates `run(step, op)`, which is called for each op of the step's target, and gives what it has made."""

    def register(run: F) -> F:
        runs(*kinds)(lambda step, script: script.each(step, lambda op: run(step, op)))
        return run

    return register


class Script:
    """A script that is running. `script[handle]` is the payload of a handle."""

    def __init__(self, root: Operation, target: Target, library: Mapping[str, NamedSequence]) -> None:
        self.root, self.target, self.library = root, target, library
        self.handles = Handles()
        self._symbols = Symbols()
        self._running: set[Block] = set()

    def __getitem__(self, handle: Value) -> Payload:
        return self.handles[handle]

    # For the meanings of steps.

    def only(self, step: Operation, handle: Value) -> Any:
        """The one op or attribute of a handle."""
        if len(payload := self[handle]) != 1:
            number = step.operands.index(handle)
            raise step.error(f"requires exactly one payload for operand #{number}, but that has {len(payload)}")
        return payload[0]

    def each(self, step: Step, transform: Callable[..., Made], *arguments: Iterable[Any]) -> Results:
        """Call `transform` for each op of the first operand, with its item of each further list, and join the results.

        An op that is refused does not keep the others from being transformed.
        """
        ops = self[step.operands[0]]
        if step.consumed():
            _check_inner_first(step, ops)
        results: list[Payload] = [[] for _ in step.results]
        failures: list[Silenceable] = []
        for op, *items in zip(ops, *arguments, strict=True):
            if op.parent is None and op is not self.root:  # transforming an earlier op has erased it
                continue
            try:
                for result, made in zip(results, transform(op, *items) or (), strict=False):
                    if made is not None:
                        result += [made] if isinstance(made, Operation) else made
            except Refused as refusal:
                failures.append(refused(step, refusal))
            except Silenceable as error:
                failures.append(error)
        if failures:
            raise joined(failures, results)
        return results

    def callee(self, step: Operation, name: str) -> NamedSequence:
        sequence = self._symbols.lookup(step, name)
        assert isinstance(sequence, NamedSequence)
        return self.definition(sequence)

    def definition(self, sequence: NamedSequence) -> NamedSequence:
        """The sequence itself, or for a declaration the one in the library."""
        if not sequence.is_declaration:
            return sequence
        if (found := self.library.get(sequence.sym_name)) is None:
            raise sequence.error("is an unresolved external named sequence; -transform-preload-library loads those")
        if found.signature is not sequence.signature or found.marked(CONSUMED) != sequence.marked(CONSUMED):
            error = sequence.error("differs from its definition in its signature or in what it consumes")
            raise error.with_note("defined here", found.location)
        return found

    def run_block(self, block: Block, arguments: Sequence[Payload], *, suppress: bool = False) -> Results:
        """Gives what the block yields. With `suppress`, it goes on after a silenceable failure."""
        assert block.parent_op is not None
        block.parent_op.require(block not in self._running, "calls itself: recursion is not allowed")
        self._running.add(block)
        try:
            self._bind(block.parent_op, block.arguments, arguments)
            for step in block.ops[:-1]:
                try:
                    self._run(step)
                except Silenceable as error:
                    if not suppress:
                        error.results = ()
                        raise
            self.handles.check_valid(block.terminator)
            return [self[handle] for handle in block.terminator.operands]
        finally:
            self._running.remove(block)
            self.handles.forget(block)

    # One step.

    def _run(self, step: Operation) -> None:
        if not isinstance(step, Step) or type(step) not in MEANINGS:
            raise step.error("is not supported as a step of a script")
        self.handles.check_valid(step)
        self.handles.consume(step)
        nothing: Results = [[] for _ in step.results]
        try:
            self._bind(step, step.results, self._apply(step) or nothing)
            self._check_none_lost(step)
        except Silenceable as error:
            for handle, payload in zip(step.results, error.results or nothing, strict=True):
                self.handles.bind(handle, [item for item in payload if handle.type.admits(item)])
            raise

    def _apply(self, step: Step) -> Results | None:
        try:
            results = MEANINGS[type(step)](step, self)
        except Refused as refusal:
            raise refused(step, refusal) from None
        except Silenceable:
            self._tell_watchers(step)  # it may have changed some of its ops
            raise
        except Error as error:
            if error.diagnostic.location is not step.location and not isinstance(step, Compound):
                error.at(step.location).with_note("in this step of the script", step.location)
            raise
        except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as bug:
            raise InternalError(f"'{step.name}' failed: {type(bug).__name__}: {bug}", step.location) from bug
        self._tell_watchers(step)
        return results

    def _tell_watchers(self, step: Step) -> None:
        if not isinstance(step, Query | Compound):
            for watcher in WATCHERS.get():
                watcher(step)

    def _bind(self, step: Operation, handles: Sequence[Value], payloads: Sequence[Payload]) -> None:
        for handle, payload in zip(handles, payloads, strict=True):
            for item in payload:
                if not handle.type.admits(item):
                    name = f"'{item.name}'" if isinstance(item, Operation) else item
                    culprits = [item] if isinstance(item, Operation) else []
                    raise failure(step, f"incompatible payload: '{handle.type}' cannot stand for {name}", *culprits)
            self.handles.bind(handle, payload)

    def _check_none_lost(self, step: Step) -> None:
        lost, self.handles.lost = self.handles.lost, {}
        for handle, op in lost.items():
            user = next((user for user in handle.users if _comes_after(user, step)), None)
            if user is not None and "transform.silence_tracking_failures" not in step.attributes:
                error = failure(step, f"it replaced a '{op.name}' by something else, so a handle cannot follow it", op)
                error.results = [self[result] for result in step.results]
                raise error.with_note("the handle is used later, here", user.location)


def refused(step: Operation, refusal: Refused) -> Silenceable:
    """Points at the step, and then at the payload op."""
    return failure(step, refusal.diagnostic.message.replace("' op cannot", "' cannot", 1), refusal.op)


def joined(failures: Sequence[Silenceable], results: Results) -> Silenceable:
    """The first failure, with the others as notes."""
    first, *others = failures
    for other in others:
        where = (other.diagnostic.notes or (other.diagnostic,))[0].location
        first.with_note(other.diagnostic.message, where)
    first.results = results
    return first


def _comes_after(user: Operation, step: Operation) -> bool:
    return any(
        (peer := user.ancestor_in(outer.block)) is not None and outer.is_before(peer)
        for outer in (step, *step.ancestors())
        if isinstance(outer, Step) and not isinstance(outer, NamedSequence)
    )


def _check_inner_first(step: Step, ops: Sequence[Operation]) -> None:
    earlier: set[Operation] = set()
    for op in ops:
        if outer := next((outer for outer in op.ancestors() if outer in earlier), None):
            error = step.error("consumes a handle that has a payload op before one that is nested in it")
            raise error.with_note("the outer op", outer.location).with_note("the nested op", op.location)
        earlier.add(op)


def inner_first(root: Operation) -> list[Operation]:
    """The ops within the root and then the root itself, each after the ops that it holds: MLIR's post-order."""
    inner = (op for region in root.regions for block in region.blocks for op in block)
    return [*(found for op in inner for found in inner_first(op)), root]


def require_outside(step: Operation, op: Operation) -> None:
    if op.contains(step):
        error = step.error("cannot apply a transform to itself, or to one of its ancestors")
        raise error.with_note("target payload op", op.location)

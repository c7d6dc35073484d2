"""Turns flags into steps, and runs them."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, NamedTuple

from pyopt.dialects.builtin import Module
from pyopt.ir import Error, InternalError, Operation, verify
from pyopt.ir.diagnostics import did_you_mean
from pyopt.ir.symbols import symbol_name
from pyopt.passes.definition import Pass
from pyopt.passes.lacking import explain_lack
from pyopt.passes.older import ALSO_DID, OLDER_FLAGS
from pyopt.passes.scope import anchored_ops, by_module, showing_only
from pyopt.passes.table import PASSES
from pyopt.progress import show_stage
from pyopt.target import Target


class Step(NamedTuple):
    """A pass with its options, as text and as keywords."""

    definition: Pass
    text: str
    options: dict[str, Any]
    scope: tuple[str, ...] = ()  # the names of the ops that it is nested under, within the outermost module

    def call(self, target: Target, *module: Module) -> Any:
        wanted = {"target": target} if "target" in self.definition.hints else {}
        return self.definition.function(*module, **self.definition.preset, **self.options, **wanted)

    def __str__(self) -> str:
        """As a shell would take it."""
        return f"-{self.definition.name}" + (f"={shlex.quote(self.text)}" if self.text else "")


# Wraps the run of one step: for printing, timing and checking around passes.
Observer = Callable[[Step, Module], AbstractContextManager[object]]


def find_pass(name: str) -> Pass:
    if name not in PASSES:
        guess = did_you_mean(f"-{name}", (f"-{known}" for known in PASSES))
        raise Error(explain_lack(name) or f"unknown pass '-{name}'{guess}")
    return PASSES[name]


def parse_step(flag: str) -> Step:
    """`-tile=sizes=2,3 fuse`, with any number of dashes."""
    name, _, text = flag.lstrip("-").partition("=")
    definition = find_pass(name)
    return Step(definition, text, definition.parse_options(text))


def parse_steps(flags: str) -> list[Step]:
    """Flags as on the command line."""
    try:
        return [parse_step(flag) for flag in shlex.split(flags)]
    except ValueError as error:
        raise Error(f"cannot split the passes {flags!r}: {error}") from None


def expand(steps: Iterable[Step], target: Target) -> Iterator[Step]:
    """The steps with each pipeline replaced by its parts."""
    steps = list(steps)
    also_did = ALSO_DID if any(step.definition.name in OLDER_FLAGS for step in steps) else {}
    for step in steps:
        if step.definition.is_pipeline:
            yield from expand((part._replace(scope=step.scope) for part in parse_steps(step.call(target))), target)
        else:
            yield step
            yield from (part._replace(scope=step.scope) for part in parse_steps(also_did.get(step.definition.name, "")))


def run_steps(
    module: Module,
    steps: Iterable[Step] | str,
    target: Target | None = None,
    observers: Sequence[Observer] = (),
    *,
    verify_each: bool = True,
) -> None:
    """Change the module in place. Without `verify_each`, it is verified only after the last step."""
    _run(module, lambda step: anchored_ops(module, step.scope), steps, target or Target(), observers, verify_each)


def run_steps_on(op: Operation, steps: Iterable[Step] | str, target: Target | None = None) -> None:
    """Change only this function or module, wherever it stands. A pass may replace it with one of the same name."""
    module = op if isinstance(op, Module) else op.parent_op
    can_be_run_on = op.is_isolated and isinstance(module, Module)
    op.require(can_be_run_on, "cannot have passes run on it: it is no function or module")
    assert isinstance(module, Module)

    def chosen(step: Step) -> list[Operation]:
        if op is module:
            return anchored_ops(module, step.scope)
        return [op] if op.parent else [other for other in module.body if symbol_name(other) == symbol_name(op)]

    _run(module, chosen, steps, target or Target(), (), verify_each=True)


def _run(
    module: Module,
    choose: Callable[[Step], list[Operation]],
    steps: Iterable[Step] | str,
    target: Target,
    observers: Sequence[Observer],
    verify_each: bool,
) -> None:
    unverified = None
    for step in list(expand(parse_steps(steps) if isinstance(steps, str) else steps, target)):
        name, applies = step.definition.name, step.definition.applies
        ops = [op for op in choose(step) if not applies or any(map(applies, op.walk()))]
        if not ops:
            continue
        show_stage(f"-{name}")
        with ExitStack() as stack:
            for observer in observers:
                stack.enter_context(observer(step, module))
            for holder, chosen in by_module(ops).items():
                _apply(step, target, holder, chosen)
            if verify_each:
                with _blaming(f"pass -{name} made invalid IR"):
                    verify(module)
            else:
                unverified = name
    if unverified:
        with _blaming(f"pass -{unverified}, or one before it, made invalid IR"):
            verify(module)


def _apply(step: Step, target: Target, module: Module, chosen: Collection[Operation] | None) -> None:
    name = step.definition.name
    with showing_only(module, chosen) as has_hidden_ops, _blaming(f"pass -{name} failed", spare=Error):
        step.call(target, module)
    if has_hidden_ops:
        try:
            verify(module)
        except Error as error:
            refusal = Error(f"pass -{name} cannot run on only part of this module; nest it under builtin.module")
            message, location = error.diagnostic.message, error.diagnostic.location
            raise refusal.with_note(f"it would leave this: {message}", location) from None


@contextmanager
def _blaming(message: str, spare: type[Exception] = InternalError) -> Iterator[None]:
    """Report an exception as a bug in pyopt, with the pass that had it. Exceptions of the type `spare` pass through."""
    try:
        yield
    except (spare, MemoryError):
        raise
    except Error as error:
        raise InternalError(f"{message}: {error.diagnostic.message}", error.diagnostic.location) from error
    except Exception as error:
        raise InternalError(f"{message}: {type(error).__name__}: {error}") from error

"""Turns flags into steps, and runs them."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, NamedTuple

from pyopt.dialects.builtin import Module
from pyopt.ir import Error, InternalError, verify
from pyopt.ir.diagnostics import did_you_mean
from pyopt.passes.definition import Pass
from pyopt.passes.table import PASSES
from pyopt.target import Target


class Step(NamedTuple):
    """A pass with its options, as text and as keywords."""

    definition: Pass
    text: str
    options: dict[str, Any]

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
        raise Error(f"unknown pass '-{name}'{did_you_mean(f'-{name}', (f'-{known}' for known in PASSES))}")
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
    for step in steps:
        if step.definition.is_pipeline:
            yield from expand(parse_steps(step.call(target)), target)
        else:
            yield step


def run_steps(
    module: Module,
    steps: Iterable[Step] | str,
    target: Target | None = None,
    observers: Sequence[Observer] = (),
    *,
    verify_each: bool = True,
) -> None:
    """Change the module in place. Without `verify_each`, it is verified only after the last step."""
    target = target or Target()
    unverified = None
    for step in list(expand(parse_steps(steps) if isinstance(steps, str) else steps, target)):
        name, applies = step.definition.name, step.definition.applies
        if applies and not any(map(applies, module.walk())):
            continue
        with ExitStack() as stack:
            for observer in observers:
                stack.enter_context(observer(step, module))
            with _blaming(f"pass -{name} failed", spare=Error):
                step.call(target, module)
            if verify_each:
                with _blaming(f"pass -{name} made invalid IR"):
                    verify(module)
            else:
                unverified = name
    if unverified:
        with _blaming(f"pass -{unverified}, or one before it, made invalid IR"):
            verify(module)


@contextmanager
def _blaming(message: str, spare: type[Exception] = InternalError) -> Iterator[None]:
    """Report a crash as a bug of ours, with the pass that had it."""
    try:
        yield
    except (spare, MemoryError):
        raise
    except Error as error:
        raise InternalError(f"{message}: {error.diagnostic.message}", error.diagnostic.location) from error
    except Exception as error:
        raise InternalError(f"{message}: {type(error).__name__}: {error}") from error

"""What a user can watch while passes run: the IR around each, and what each changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pyopt.cli.messages import styled, wants_colour
from pyopt.dialects.builtin import Module
from pyopt.ir import Error, verify
from pyopt.passes import Observer, Step, find_pass
from pyopt.progress import print_message

StepFilter = Callable[[Step], bool]
ToText = Callable[..., str]  # the text of a module, given any changes to the PrintOptions as keywords
DIFF_COLOURS = {"-": "red", "+": "green", "@": "cyan"}


def step_filter(lists: tuple[str, ...], everything: bool) -> StepFilter:
    """Accepts the passes in these comma-separated lists, or every pass."""
    passes = {find_pass(name) for names in lists for name in names.split(",")}
    return lambda step: everything or step.definition in passes


def _dump(title: str, text: str) -> None:
    print_message(f"// -----// IR {title} //----- //\n{text}")


def dumping(to_text: ToText, before: StepFilter, after: StepFilter, only_changes: bool) -> Observer:
    """Prints the IR to stderr around the chosen steps."""

    @contextmanager
    def observe(step: Step, module: Module) -> Iterator[None]:
        earlier = to_text(module) if before(step) or (only_changes and after(step)) else ""
        if before(step):
            _dump(f"Dump Before {step}", earlier)
        yield
        if after(step) and ((later := to_text(module)) != earlier or not only_changes):
            _dump(f"Dump After {step}", later)

    return observe


def dumping_failure(to_text: ToText) -> Observer:
    """Prints the IR as a step that fails has left it. Only the generic form is sure to suit IR that is invalid."""

    @contextmanager
    def observe(step: Step, module: Module) -> Iterator[None]:
        try:
            yield
        except Error:
            try:
                verify(module)
                text = to_text(module)
            except Exception:
                text = to_text(module, generic=True)
            _dump(f"Dump After {step} Failed", text)
            raise

    return observe


class Differ:
    """Prints what each step changed."""

    def __init__(self, to_text: ToText) -> None:
        from pyopt.passes.reports import PassReport, Reporter, diff_lines

        def show(report: PassReport) -> None:
            if lines := list(diff_lines(report, to_text)):
                _dump(f"Diff After {report.flag}", "\n".join(map(_coloured, lines) if wants_colour() else lines))

        self.observe = Reporter(show).observe


def _coloured(line: str) -> str:
    colour = DIFF_COLOURS.get(line[:1])
    return styled(line, fg=colour) if colour else line

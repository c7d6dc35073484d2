"""Declares a command's flags. click reads their values and writes --help, and is imported only for that."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pyopt.cli.files import write_output
from pyopt.ir import Error

F = TypeVar("F", bound=Callable[..., Any])


class Flag:
    """Takes what `click.option` does, and decorates a command's function. Without a `metavar`, it is a switch.

    `group` is its heading in --help. Its value may be limited to some `choices`, or to integers `within` two bounds.
    A flag with an `answer` prints what that function gives, for the flag's value if it takes one, and ends the run.
    """

    def __init__(
        self,
        *names: str,
        group: str = "Options",
        choices: Sequence[str] = (),
        within: tuple[int, int | None] | None = None,
        answer: Callable[..., str] | None = None,
        **settings: Any,
    ) -> None:
        self.names, self.group, self.choices, self.within, self.answer = names, group, choices, within, answer
        self.spellings = [name for name in names if name.startswith("-")]
        self.is_switch = "metavar" not in settings and not choices
        self.settings = {"metavar": "|".join(choices)} | settings if choices else settings

    def __call__(self, function: F) -> F:
        vars(function)["flags"] = [self, *vars(function).get("flags", ())]
        return function

    def default(self) -> dict[str, Any]:
        """What the command's function gets when the flag is not given."""
        if self.answer or not self.settings.get("expose_value", True):
            return {}
        absent = () if self.settings.get("multiple") else False if self.is_switch else None
        return {self.names[-1].lstrip("-").replace("-", "_"): self.settings.get("default", absent)}


class Answered(Exception):
    """A flag such as --help has done all that was asked for."""


def read_flags(name: str, flags: Sequence[Flag], words: list[str], **manual: Any) -> dict[str, Any]:
    """The values of the flags and the `path`, from words as click takes them. `manual` is the rest of --help."""
    import click

    class Command(click.Command):
        def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
            groups: dict[str, list[tuple[str, str]]] = {}
            for option in self.get_params(context):
                if isinstance(option, click.Option) and (record := option.get_help_record(context)):
                    groups.setdefault(headings.get(option, "Options"), []).append(record)
            for heading, records in groups.items():
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=32)

    headings = {_as_option(flag): flag.group for flag in flags}
    parameters = [click.Argument(["path"], metavar="[FILE]", default="-"), *headings]
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    try:
        return Command(name, settings, params=parameters, **manual).make_context(name, words).params
    except click.exceptions.Exit:
        raise Answered from None
    except click.ClickException as misuse:
        raise Error(f"{misuse.format_message().rstrip('.')}; see --help") from None


def _as_option(flag: Flag) -> Any:
    import click

    def answer(context: click.Context, _: click.Parameter, value: str | bool | None) -> None:
        if value and flag.answer:
            write_output("-", (flag.answer() if value is True else flag.answer(value)) + "\n")
            context.exit()

    settings = flag.settings | ({"is_flag": True} if flag.is_switch else {})
    if flag.choices:
        settings["type"] = click.Choice(flag.choices)
    if flag.within:
        settings["type"] = click.IntRange(*flag.within)
    if flag.answer:
        settings |= {"callback": answer, "expose_value": False, "is_eager": True}
    return click.Option(flag.names, **settings)

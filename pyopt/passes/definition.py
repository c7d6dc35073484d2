"""What a pass is: a function on a module, whose signature gives its options and whose docstring is its help."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from importlib import import_module
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from pyopt.ir import Error, Operation
from pyopt.ir.codecs import one_of
from pyopt.ir.diagnostics import did_you_mean

TRUTHS = {"true": True, "1": True, "false": False, "0": False}
WORD = re.compile(r"""(?:[^\s"'{]+|"[^"]*"|'[^']*'|\{[^}]*\}|["'{])+""")


class Option(NamedTuple):
    """A keyword-only parameter: `sizes: Annotated[Sequence[int], "help"] = ()`."""

    name: str  # with dashes
    type: Any  # bool, int, float, str, a Literal, or a Sequence of one of those
    default: Any
    help: str

    def parse(self, text: str) -> Any:
        if get_origin(self.type) is Sequence:
            items = filter(None, map(str.strip, text.split(",")))
            return tuple(_parse_item(item, get_args(self.type)[0]) for item in items)
        return _parse_item(text, self.type)


def parse_truth(text: str) -> bool:
    return TRUTHS[one_of(text.lower(), list(TRUTHS))]


def _parse_item(text: str, type: Any) -> Any:
    if type is int and not re.fullmatch(r"-?[0-9]{1,18}", text):
        raise Error(f"expected an integer, found '{text}'")
    if type is float and not re.fullmatch(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text):
        raise Error(f"expected a number, found '{text}'")
    if type is bool:
        return parse_truth(text)
    return one_of(text, get_args(type)) if get_origin(type) is Literal else type(text)


class Pass:
    """A row of the pass table. `function` is a function, or its "module:name" in pyopt, to import on first use.

    The function takes the module, its options as keywords, and `target` if it asks for that.

    preset           fixes some options, for a special case of another pass; `summary` then says what it does
    is_pipeline      the function takes no module, and returns the flags of the passes that it stands for
    reorders_floats  it may change how floats are rounded, so --verify-semantics allows for that
    fits_callees     it may leave a private function right only for the calls that it has
    applies          the pass is skipped, and not even imported, unless some op satisfies this
    """

    old_options: Mapping[str, str | None] = {}  # today's name for each, or None if it makes no difference

    def __init__(
        self,
        name: str,
        function: str | Callable[..., Any],
        summary: str = "",
        *,
        preset: Mapping[str, Any] | None = None,
        is_pipeline: bool = False,
        reorders_floats: bool = False,
        fits_callees: bool = False,
        applies: Callable[[Operation], bool] | None = None,
    ) -> None:
        self.name, self._function, self._summary, self.applies = name, function, summary, applies
        self.preset, self.is_pipeline, self.reorders_floats = preset or {}, is_pipeline, reorders_floats
        self.fits_callees = fits_callees

    def renamed(self, name: str, summary: str) -> Pass:
        """The same pass under another flag."""
        renamed = copy(self)
        renamed.name, renamed._summary = name, summary
        return renamed

    @cached_property
    def function(self) -> Callable[..., Any]:
        if not isinstance(self._function, str):
            return self._function
        module, _, name = self._function.partition(":")
        function: Callable[..., Any] = getattr(import_module(f"pyopt.{module}"), name)
        return function

    @property
    def description(self) -> str:
        from inspect import getdoc

        return self._summary or getdoc(self.function) or ""

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def options(self) -> dict[str, Option]:
        options = {}
        for parameter, default in (self.function.__kwdefaults__ or {}).items():
            if parameter not in self.preset and parameter != "target":
                hint, help = self.hints.get(parameter, type(default)), ""
                if get_origin(hint) is Annotated:
                    hint, help = get_args(hint)
                if get_origin(hint) in (Union, UnionType):
                    hint = next(member for member in get_args(hint) if member is not NoneType)
                name = parameter.replace("_", "-")
                options[name] = Option(name, hint, default, help)
        return options

    def parse_options(self, text: str) -> dict[str, Any]:
        """`a=1 b=2,3 c`. A lone name turns a switch on, and a lone number starts the first option's value."""
        chosen = {}
        for word in WORD.findall(text):
            name, equals, value = word.partition("=")
            if not equals and self.options and re.match(r"-?\d", word):
                name, equals, value = next(iter(self.options)), "=", word
            if name in self.old_options:
                if (new_name := self.old_options[name]) is None:
                    continue
                name = new_name
            if name not in self.options:
                hint = did_you_mean(name, self.options) or f"; it has {', '.join(self.options) or 'none'}"
                raise Error(f"-{self.name} has no option '{name}'{hint}")
            option = self.options[name]
            if not equals and option.type is not bool:
                raise Error(f"-{self.name}: option '{name}' needs a value, as in {name}=...")
            try:
                chosen[name.replace("-", "_")] = option.parse(value.strip("\"'{}") if equals else "true")
            except Error as error:
                raise Error(f"-{self.name}: option '{name}': {error.diagnostic.message}") from None
        return chosen

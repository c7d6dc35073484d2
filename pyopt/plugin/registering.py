"""Enters a plugin's passes, grammar, semantics and lowerings in the tables that pyopt's own are in."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from typing import Any, Literal, TypeVar, get_args, get_origin

from pyopt.dialects.builtin import Module
from pyopt.ir import Error, Location, Operation, Source, verify
from pyopt.passes import PASSES, Pass
from pyopt.passes.pipelines import PLUGIN_LOWERINGS
from pyopt.plugin.blame import read_text
from pyopt.rewrite import Rules, apply_rules
from pyopt.syntax.parser import parser_for
from pyopt.syntax.tables import PLUGIN_GRAMMARS, whole_grammar

F = TypeVar("F", bound=Callable[..., Any])
LOWERINGS = Rules()  # of all plugins together, since one may lower to the ops of another


def register_pass(function: F) -> F:
    """Decorates `my_pass(module, *, option: int = 1)`, which becomes `-my-pass`. Its docstring is its help."""
    name = function.__name__.replace("_", "-")
    if name in PASSES:
        raise Error(f"there is already a pass -{name}")

    def verified(module: Module, **options: Any) -> None:
        """Invalid IR is the plugin's fault, and the runner would report it as ours."""
        function(module, **options)
        try:
            verify(module)
        except Error as error:
            raise error.with_note(f"the IR was valid before -{name}, which comes from a plugin") from None

    verified.__kwdefaults__ = function.__kwdefaults__
    definition = Pass(name, update_wrapper(verified, function))
    _check_signature(function, definition)
    PASSES[name] = definition
    return function


def _check_signature(function: Callable[..., Any], definition: Pass) -> None:
    supplied = len(definition.options) + ("target" in definition.hints)
    if (function.__code__.co_argcount, function.__code__.co_kwonlyargcount) != (1, supplied):
        raise Error("a pass takes the module, and then after a * only options with defaults, or `target: Target`")
    for option in definition.options.values():
        item = get_args(option.type)[0] if get_origin(option.type) is Sequence else option.type
        if item not in (bool, int, str) and get_origin(item) is not Literal:
            raise Error(f"option '{option.name}' must be a bool, an int, a str, a Literal, or a Sequence of those")


def add_grammar(path: str | os.PathLike[str]) -> None:
    """Add the rules of a .lark file, which may use all those of grammar/."""
    source, earlier = read_text(os.fspath(path)), whole_grammar()
    try:
        parser_for(f"{earlier}\n{source.text}")
    except Error as error:
        raise _in_grammar(error.diagnostic.message, source, earlier.count("\n") + 1) from None
    PLUGIN_GRAMMARS.append(source.text)


def _in_grammar(message: str, source: Source, lines_before: int) -> Error:
    """Lark counts lines through all the files together, or else only names the rules at fault."""
    if place := re.search(r" at line (\d+),? column (\d+).*", message, re.DOTALL):
        line = max(min(int(place[1]) - lines_before, source.text.count("\n") + 1), 1)
        offset = min(source.line_starts[line - 1] + int(place[2]) - 1, len(source.text))
        return Error(message[: place.start()], Location(source, offset))
    words = set(re.findall(r"\w+", message))
    named = (rule.start() for rule in re.finditer(r"(?m)^[!?]?(\w+)", source.text) if rule[1] in words)
    return Error(message.strip(), Location(source, next(named, 0)))


def evaluates(*kinds: type[Operation]) -> Callable[[F], F]:
    """Decorates `evaluate(op, *operands)` for the interpreter. It gets NumPy values, and gives the op's results."""
    from pyopt.interpreter.machine import computes  # loads NumPy, which a plugin with only passes can do without

    def register(evaluate: F) -> F:
        computes(*kinds)(lambda op, _: partial(evaluate, op))
        return evaluate

    return register


def lowers(*kinds: type[Operation]) -> Callable[[F], F]:
    """Decorates `rule(op, builder)`, which gives the op's results in terms of other ops. Compiling runs it first."""
    if not PLUGIN_LOWERINGS:
        register_pass(lower_plugin_ops)
        PLUGIN_LOWERINGS.append("-lower-plugin-ops")
    return LOWERINGS.on(*kinds)


def lower_plugin_ops(module: Module) -> None:
    """Rewrite the ops that plugins define as those that pyopt knows."""
    apply_rules(module, LOWERINGS)

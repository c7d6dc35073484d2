"""Enters a plugin's passes, grammar, semantics and lowerings in the tables that pyopt's own are in."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any, Literal, TypeVar, get_args, get_origin

from pyopt.dialects.builtin import Module
from pyopt.ir import Error, Location, Operation, Source, verify
from pyopt.ir.dialect import drop_redefined, is_built_in, require_classes
from pyopt.passes import PASSES, Pass
from pyopt.passes.pipelines import PLUGIN_LOWERINGS
from pyopt.plugin.blame import read_text, suspect, watched
from pyopt.plugin.lowering import LOWERINGS, lower_plugin_ops
from pyopt.syntax.states import automaton_for
from pyopt.syntax.tables import PLUGIN_GRAMMARS, GrammarError, whole_grammar

F = TypeVar("F", bound=Callable[..., Any])
USERS_PASSES: set[str] = set()


def register_pass(function: F) -> F:
    """Decorates `my_pass(module, *, option: int = 1)`, which becomes `-my-pass`. Its docstring is its help.

    It replaces an earlier pass of that name, as when a notebook's cell runs again, unless that one is built in.
    """
    name = function.__name__.replace("_", "-")
    if name in PASSES and name not in USERS_PASSES:
        raise Error(f"there is already a pass -{name}")

    def verified(module: Module, **options: Any) -> None:
        """Invalid IR is the plugin's fault, and the runner would report it as ours."""
        if not is_built_in(function):
            suspect(function)
        function(module, **options)
        try:
            verify(module)
        except Error as error:
            raise error.with_note(f"the IR was valid before -{name}, which comes from a plugin") from None

    verified.__kwdefaults__ = function.__kwdefaults__
    definition = Pass(name, update_wrapper(verified, function))
    _check_signature(function, definition)
    PASSES[name] = definition
    USERS_PASSES.add(name)
    return function


def _check_signature(function: Callable[..., Any], definition: Pass) -> None:
    keywords = len(definition.options) + ("target" in definition.hints)
    if (function.__code__.co_argcount, function.__code__.co_kwonlyargcount) != (1, keywords):
        raise Error("a pass takes the module, and then after a * only options with defaults, or `target: Target`")
    for option in definition.options.values():
        item = get_args(option.type)[0] if get_origin(option.type) is Sequence else option.type
        if item not in (bool, int, str) and get_origin(item) is not Literal:
            raise Error(f"option '{option.name}' must be a bool, an int, a str, a Literal, or a Sequence of those")


def add_grammar(path: str | os.PathLike[str]) -> None:
    """Add the rules of a .lark file, which may use all those of grammar/. They replace those that it had before."""
    source, key = read_text(os.fspath(path)), os.path.realpath(path)
    PLUGIN_GRAMMARS.pop(key, None)
    earlier = whole_grammar()
    try:
        automaton_for(f"{earlier}\n{source.text}")
    except GrammarError as error:
        raise _placed_in_file(error, source, earlier.count("\n") + 1) from None
    PLUGIN_GRAMMARS[key] = source.text


def _placed_in_file(error: GrammarError, source: Source, lines_before: int) -> Error:
    """The error, placed in the plugin's file.

    For a syntax error Lark gives a line, counted through all the grammar's files. For a conflict it names only rules.
    """
    message = error.diagnostic.message
    if place := re.search(r" at line (\d+),? column (\d+).*", message, re.DOTALL):
        line = max(min(int(place[1]) - lines_before, source.text.count("\n") + 1), 1)
        offset = min(source.line_starts[line - 1] + int(place[2]) - 1, len(source.text))
        return Error(message[: place.start()], Location(source, offset))
    words = [error.form] if error.form else re.findall(r"\w+", message)
    named = (rule.start() for rule in re.finditer(r"(?m)^[!?]?(\w+)", source.text) if rule[1] in words)
    return error.at(Location(source, next(named, 0)))


def evaluates(*kinds: type[Operation]) -> Callable[[F], F]:
    """Decorates `evaluate(op, *operands)` for the interpreter. It gets NumPy values, and gives the op's results.

    With a keyword-only parameter `run`, it also gets `run(block, arguments)`, which gives what the block yields.
    """
    require_classes("evaluates", kinds)
    from pyopt.plugin.meanings import add_meaning  # loads NumPy, which a plugin with only passes can do without

    def register(evaluate: F) -> F:
        add_meaning(kinds, evaluate)
        return evaluate

    return register


def lowers(*kinds: type[Operation]) -> Callable[[F], F]:
    """Decorates `rule(op, builder)`, which gives the op's results in terms of other ops. Compiling runs it first.

    `builder.lowered(value)` gives an operand as the representation of its type, and a result may be given so too.
    """
    require_classes("lowers", kinds)
    if not PLUGIN_LOWERINGS:
        register_pass(lower_plugin_ops)
        PLUGIN_LOWERINGS.append("-lower-plugin-ops")

    def register(rule: F) -> F:
        drop_redefined(LOWERINGS, kinds, rule)
        LOWERINGS.extend((kind, watched(rule)) for kind in kinds)
        return rule

    return register

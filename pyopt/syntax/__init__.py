"""MLIR text to IR and back: text → tokens → syntax tree → IR, and IR → text.

Reading, in order; start at parser.py:

    decoding.py  bytes to text; garbage.py frees the modules of earlier texts first
    lexer.py     text to tokens
    parser.py    tokens to a syntax tree (tree.py). Its states (states.py) are made by Lark from grammar/ (tables.py)
    reader.py    the tree to IR

types.py, attributes.py, named.py, affine_maps.py, dense.py, locations.py and resources.py each read one part of the
language, and messages.py words the syntax errors. For long texts, shortcuts.py and recorder.py parse a line at a time.

Printing starts at printer.py. naming.py names the values and blocks, and aliases.py the attributes. eliding.py
leaves out large data, and round_trip.py checks that what is printed reads the same again.

spellings.py finds how one op is read and printed: by its format (formats/), by hand-written functions (forms.py), or
in generic form (generic.py). legacy/ reads the MLIR of older versions, with helper_names.py. code.py writes Python
functions, and cache.py keeps them, the tables and the compiled regexes (regexes.py) from one run to the next.
"""

from __future__ import annotations

import copyreg
from collections.abc import Callable
from functools import partial
from importlib import import_module

from pyopt.dialects.builtin import Module
from pyopt.ir import Dialect, Error, Source, Unregistered, verify
from pyopt.syntax import affine_maps, dense, named, types  # they register their builders
from pyopt.syntax.decoding import decode
from pyopt.syntax.forms import UPGRADES
from pyopt.syntax.parser import Parser
from pyopt.syntax.printer import PrintOptions, print_ir
from pyopt.syntax.reader import Reader
from pyopt.syntax.resources import take_resources
from pyopt.syntax.states import MissingRule, current_automaton
from pyopt.syntax.tree import Definitions

MANY_LINES = 1000  # from here on, shortcuts save more time than they take to make

Module.printer = print_ir


def parse(source: Source | str | bytes, *, allow_unregistered: bool = False) -> Module:
    """Read and verify a module. Raises an Error that points into the text.

    A text that is not MLIR 22 is read again as an older MLIR, and upgraded.
    """
    source, resources = take_resources(source if isinstance(source, Source) else decode(source))
    refusal = None
    try:
        module = _read(source, partial(Definitions, allow_unregistered, resources), Reader)
        if not allow_unregistered or not _has_old_names(module):
            return module
    except Error as error:
        refusal = error.diagnostic
    from pyopt.syntax.legacy.reading import OldDefinitions, UpgradingReader

    try:
        return _read(source, partial(OldDefinitions, allow_unregistered, resources), UpgradingReader)
    except Error as error:
        # Where both readings stop at one token, the text is no older MLIR, and what MLIR 22 expects there says more.
        if (
            refusal
            and refusal.message.startswith("expected")
            and str(refusal.location) == str(error.diagnostic.location)
        ):
            error.diagnostic = refusal
        raise


def _has_old_names(module: Module) -> bool:
    """Whether an old op has passed for one of an unknown dialect."""
    if unknown := module.walk(Unregistered):
        import_module("pyopt.syntax.legacy")
    return any(f'"{op.name}"' in UPGRADES for op in unknown)


def _read(source: Source, new_definitions: Callable[[], Definitions], reader: type[Reader]) -> Module:
    definitions = new_definitions()
    parser = Parser(source, definitions)
    if source.text.count("\n") > MANY_LINES:
        from pyopt.syntax.shortcuts import LineParser

        parser = LineParser(source, definitions)
    try:
        tree = [op for op in parser.parse() if op]  # the others are definitions
    except MissingRule:
        from pyopt.syntax.formats.grammar import add_missing_rules

        add_missing_rules(Dialect.all())  # all at once, so that one set of tables is built and cached
        if parser.automaton is current_automaton():
            raise
        return _read(source, new_definitions, reader)
    del parser  # so that the reader can let go of each node in turn
    module = reader(source, definitions).read_module(tree)
    verify(module)
    return module


# A module is pickled as its text, with the names of its arguments and the places that it came from.
copyreg.pickle(Module, lambda module: (parse, (print_ir(module, PrintOptions(debug_info=True, keep_names=True)),)))

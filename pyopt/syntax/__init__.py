"""MLIR text to IR and back: text → tokens → syntax tree → IR, and IR → text."""

from __future__ import annotations

import copyreg
from contextlib import suppress
from importlib import import_module

from pyopt.dialects.builtin import Module
from pyopt.ir import Dialect, Error, Source, verify
from pyopt.ir.elements import Blob
from pyopt.syntax import affine_maps, dense, types  # they register their builders
from pyopt.syntax.decoding import decode
from pyopt.syntax.parser import MissingRule, parser_for
from pyopt.syntax.printer import PrintOptions, print_ir
from pyopt.syntax.reader import Reader
from pyopt.syntax.resources import take_resources
from pyopt.syntax.tables import whole_grammar
from pyopt.syntax.tree import Definitions

Module.printer = print_ir


def parse(source: Source | str | bytes, *, allow_unregistered: bool = False) -> Module:
    """Read and verify a module. Raises an Error that points into the text."""
    source, resources = take_resources(source if isinstance(source, Source) else decode(source))
    if not allow_unregistered:  # or an old name would pass for that of an unknown op
        with suppress(Error):
            return _read(source, resources, allow_unregistered, upgrading=False)
    import_module("pyopt.syntax.legacy")
    return _read(source, resources, allow_unregistered, upgrading=True)


def _read(source: Source, resources: dict[str, Blob], allow_unregistered: bool, *, upgrading: bool) -> Module:
    parser, definitions = parser_for(whole_grammar()), Definitions(allow_unregistered, resources)
    definitions.upgrading, definitions.parse_parameters = upgrading, parser.parse_parameters
    try:
        tree = parser.parse(source, definitions)
    except MissingRule:
        from pyopt.syntax.formats.grammar import add_missing_rules

        add_missing_rules(Dialect.all())  # all at once, so that one set of tables is built and cached
        if parser is parser_for(whole_grammar()):
            raise
        return _read(source, resources, allow_unregistered, upgrading=upgrading)
    module = Reader(source, definitions).read_module(tree)
    verify(module)
    return module


# A module is pickled as its text, with the names of its arguments and the places that it came from.
copyreg.pickle(Module, lambda module: (parse, (print_ir(module, PrintOptions(debug_info=True, keep_names=True)),)))

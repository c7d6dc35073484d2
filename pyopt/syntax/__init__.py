"""MLIR text to IR and back: text → tokens → syntax tree → IR, and IR → text."""

from __future__ import annotations

from pyopt.dialects.builtin import Module
from pyopt.ir import Source, verify
from pyopt.syntax import affine_maps, dense, types  # they register their builders
from pyopt.syntax.decoding import decode
from pyopt.syntax.loading import load_all_forms, load_common_forms, load_forms_to_read
from pyopt.syntax.parser import parser_for
from pyopt.syntax.printer import PrintOptions, print_ir
from pyopt.syntax.reader import Reader
from pyopt.syntax.resources import take_resources
from pyopt.syntax.tables import whole_grammar
from pyopt.syntax.tree import Definitions

load_common_forms()
Module.printer = print_ir


def parse(source: Source | str | bytes, *, allow_unregistered: bool = False) -> Module:
    """Read and verify a module. Raises an Error that points into the text."""
    source, resources = take_resources(source if isinstance(source, Source) else decode(source))
    load_forms_to_read(source.text)
    definitions = Definitions(allow_unregistered, resources)
    tree = parser_for(whole_grammar()).parse(source, definitions)
    module = Reader(source, definitions).read_module(tree)
    verify(module)
    return module

"""The builtin dialect: modules, and the casts that bridge a half-done conversion."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from pyopt.ir import Body, Folded, Operands, Operation, Property, Results, types_of
from pyopt.ir.codecs import STRING


class Module(Operation, name="builtin.module"):
    is_isolated = is_symbol_table = has_graph_regions = True
    needs_terminators = False
    default_dialect = "builtin"
    sym_name = Property(STRING, default=None)
    sym_visibility = Property(STRING, default=None)
    body = Body()
    printer: ClassVar[Callable[[Module], str]] = repr  # until pyopt.syntax, which is built on this, gives its own

    def __str__(self) -> str:
        return Module.printer(self)

    def verify(self) -> None:
        self.require(not self.body.arguments, "region should have no arguments")
        for key in self.attributes:
            if "." not in key:
                raise self.error(f"can only contain attributes with dialect-prefixed names, found '{key}'")


class UnrealizedConversionCast(Operation, name="builtin.unrealized_conversion_cast"):
    is_pure = True
    inputs = Operands()
    outputs = Results()

    def verify(self) -> None:
        self.require(self.outputs, "expected at least one result for cast operation")

    def fold(self) -> Folded:
        if types_of(self.inputs) == types_of(self.outputs):
            return self.inputs
        source = self.inputs[0].owner if self.inputs else None
        if isinstance(source, UnrealizedConversionCast) and source.outputs == self.inputs:
            return source.inputs if types_of(source.inputs) == types_of(self.outputs) else None
        return None

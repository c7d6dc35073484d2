"""The builtin dialect: modules, and the casts that bridge a half-done conversion."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from pyopt.dialects.common.formats import SYMBOL_NAME
from pyopt.ir import Body, Folded, Operands, Operation, Property, Results, types_of
from pyopt.ir.codecs import STRING


class Module(Operation, name="builtin.module"):
    """Holds functions, globals and other modules. A file that does not start with one is wrapped in one.

    module @library {
      func.func private @f()
    }
    """

    is_isolated = is_symbol_table = has_graph_regions = True
    needs_terminators = False
    default_dialect = "builtin"
    sym_name = Property(SYMBOL_NAME, default=None)
    sym_visibility = Property(STRING, default=None)
    body = Body()
    printer: ClassVar[Callable[[Module], str]] = repr  # pyopt.syntax, a later layer, puts the real printer here
    format = "($sym_name)? keyword_attrs $body"

    def __str__(self) -> str:
        return Module.printer(self)

    def __copy__(self) -> Module:
        """An op belongs to one block, so even copy.copy gives a deep copy."""
        return self.clone()

    def __deepcopy__(self, memo: object) -> Module:
        return self.clone()

    def verify(self) -> None:
        self.require(not self.body.arguments, "region should have no arguments")
        for key in self.attributes:
            if "." not in key:
                raise self.error(f"can only contain attributes with dialect-prefixed names, found '{key}'")


class UnrealizedConversionCast(Operation, name="builtin.unrealized_conversion_cast"):
    """A placeholder cast, which stands where converted ops meet ops that are not converted yet.

    %r = builtin.unrealized_conversion_cast %i : index to i64
    """

    is_pure = True
    inputs = Operands()
    outputs = Results()
    format = "($inputs : type($inputs))? to type($outputs) attrs"

    def verify(self) -> None:
        self.require(self.outputs, "expected at least one result for cast operation")

    def fold(self) -> Folded:
        if types_of(self.inputs) == types_of(self.outputs):
            return self.inputs
        source = self.inputs[0].owner if self.inputs else None
        if isinstance(source, UnrealizedConversionCast) and source.outputs == self.inputs:
            return source.inputs if types_of(source.inputs) == types_of(self.outputs) else None
        return None

"""The func dialect: functions, calls and returns."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.common.formats import YIELD
from pyopt.ir import (
    AnyRegion,
    Block,
    DictionaryAttr,
    Directive,
    Flag,
    FunctionType,
    Operand,
    Operands,
    Operation,
    Property,
    Result,
    Results,
    Symbols,
    Type,
    types_of,
)
from pyopt.ir.codecs import STRING, SYMBOL, array_of, attribute
from pyopt.ir.constraints import FUNCTION
from pyopt.ir.custom import represented
from pyopt.ir.diagnostics import did_you_mean

DICTIONARIES = array_of(attribute(DictionaryAttr, "a dictionary"))
VISIBILITIES = ("public", "private", "nested")


class Symbol(Operation):
    """An op that others refer to by name."""

    sym_name = Property(STRING)
    sym_visibility = Property(STRING, default=None)

    @property
    def is_public(self) -> bool:
        return self.sym_visibility in (None, "public")

    def verify(self) -> None:
        if (visibility := self.sym_visibility) is not None and visibility not in VISIBILITIES:
            raise self.error("visibility must be public, private or nested")
        parent = self.parent_op  # one without fields is an unregistered op, which might be a symbol table
        if parent and not parent.is_symbol_table and parent.fields:
            raise self.error("must stand in a symbol table")


class Function(Symbol):
    """What func.func and llvm.func share. Without blocks, it is a declaration."""

    is_isolated = True
    arg_attrs = Property(DICTIONARIES, default=None)
    res_attrs = Property(DICTIONARIES, default=None)
    region = AnyRegion()

    @property
    def signature(self) -> FunctionType:
        raise NotImplementedError

    @property
    def data_signature(self) -> FunctionType:
        """As a caller from outside sees it: with each of a dialect's own types replaced by its representation."""
        signature: FunctionType = represented(self.signature)
        return signature

    @property
    def is_declaration(self) -> bool:
        return not self.region.blocks

    @property
    def only_reads_arguments(self) -> bool:
        """Whether it declares a helper that is known not to write or free its buffers: the runner's printers."""
        return self.is_declaration and self.sym_name.startswith("printMemref")

    @property
    def body(self) -> Block:
        """The entry block."""
        return self.region.entry

    def verify(self) -> None:
        super().verify()
        signature, blocks = self.signature, self.region.blocks
        if self.arg_attrs is not None:
            self._check_dictionaries("argument", self.arg_attrs, signature.inputs)
        if self.res_attrs is not None:
            self._check_dictionaries("result", self.res_attrs, signature.results)
        if blocks and (taken := types_of(blocks[0].arguments)) != signature.inputs:
            raise self.error(f"entry block takes {list(taken)}, but the signature has {list(signature.inputs)}")

    def _check_dictionaries(self, noun: str, dictionaries: Sequence[DictionaryAttr], types: Sequence[Type]) -> None:
        if len(dictionaries) != len(types):
            raise self.error(f"has {len(types)} {noun}s, but attributes for {len(dictionaries)}")
        if any("." not in key for dictionary in dictionaries for key, _ in dictionary.entries):
            raise self.error(f"{noun}s may only have dialect attributes")


class Func(Function, name="func.func"):
    """A function. Without a body, it declares one that is defined elsewhere.

    func.func @twice(%x: f32) -> f32 {
      %sum = arith.addf %x, %x : f32
      return %sum : f32
    }
    """

    default_dialect = "func"
    function_type = Property(attribute(FunctionType, "a function type"))
    no_inline = Flag()

    @property
    def signature(self) -> FunctionType:
        return self.function_type

    def verify(self) -> None:
        super().verify()
        self.require(not (self.is_declaration and self.is_public), "symbol declaration cannot have public visibility")


class Return(Operation, name="func.return"):
    """Ends a function, and gives its results.

    func.func @same(%x: f32) -> f32 {
      return %x : f32
    }
    """

    is_terminator = is_pure = True
    parent_names = ("func.func",)
    values = Operands()
    format = YIELD

    def verify(self) -> None:
        function = self.parent_op
        assert isinstance(function, Func)
        if (given := types_of(self.values)) != (wanted := function.signature.results):
            raise self.error(f"returns {list(given)}, but @{function.sym_name} returns {list(wanted)}")


def _check_reference(op: Operation, name: str, signature: FunctionType, symbols: Symbols) -> None:
    function = symbols.lookup(op, name)
    if not isinstance(function, Func):
        *_, outermost = op, *op.ancestors()
        known = (other.sym_name for other in outermost.walk(Func))
        raise op.error(f"'{name}' does not reference a valid function{did_you_mean(name, known)}")
    if function.signature is not signature:
        error = op.error(f"has type {signature}, but @{name} has type {function.signature}")
        raise error.with_note("the function is here", function.location)


class Call(Operation, name="func.call"):
    """Calls a function by its name.

    func.func @forever(%x: f32) -> f32 {
      %r = call @forever(%x) : (f32) -> f32
      return %r : f32
    }
    """

    callee = Property(SYMBOL)
    arg_attrs = Property(DICTIONARIES, default=None)
    res_attrs = Property(DICTIONARIES, default=None)
    no_inline = Flag()
    arguments = Operands()
    outputs = Results()
    format = "$callee ( $arguments ) attrs : functional_type($arguments, $outputs)"

    def verify_symbols(self, symbols: Symbols) -> None:
        _check_reference(self, self.callee, FunctionType(types_of(self.arguments), types_of(self.outputs)), symbols)


class CallIndirect(Operation, name="func.call_indirect"):
    """Calls a function that is a value.

    %r = func.call_indirect %f(%x) : (f32) -> f32
    """

    arg_attrs = Property(DICTIONARIES, default=None)
    res_attrs = Property(DICTIONARIES, default=None)
    callee = Operand(FUNCTION)
    arguments = Operands()
    outputs = Results()
    format = "$callee ( $arguments ) attrs : callee_type(type($callee), type($arguments), type($outputs))"
    callee_type = Directive("function_type", lambda t: (t, t.inputs, t.results), lambda p, type, *_: p[type])

    def infer_types(self) -> Sequence[Type]:
        return self.callee.type.results

    def verify(self) -> None:
        if self.callee.type is not FunctionType(types_of(self.arguments), types_of(self.outputs)):
            raise self.error(f"operands and results do not match the callee's type {self.callee.type}")


class Constant(Operation, name="func.constant"):
    """A function as a value, for func.call_indirect.

    func.func @g() {
      %f = func.constant @g : () -> ()
      return
    }
    """

    is_pure = True
    value = Property(SYMBOL)
    result = Result(FUNCTION)
    format = "attrs $value : type($result)"
    result_name = "f"

    def verify_symbols(self, symbols: Symbols) -> None:
        _check_reference(self, self.value, self.result.type, symbols)

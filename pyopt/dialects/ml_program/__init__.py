"""The globals of the ml_program dialect: tensors that last between calls, such as the seed of PyTorch's generator."""

from __future__ import annotations

from pyopt.dialects.common.checks import check_type
from pyopt.dialects.func import Symbol
from pyopt.ir import (
    DenseElements,
    Directive,
    Effect,
    Flag,
    Operand,
    Operation,
    Property,
    Result,
    Symbols,
    TensorType,
    Value,
    notations,
)
from pyopt.ir.codecs import STRING, SYMBOL, attribute


class Global(Symbol, name="ml_program.global"):
    """A named tensor. Without a value, its first contents are not specified.

    ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
    """

    sym_name = Property(STRING.written(notations.SYMBOL))
    visibility = Directive("keyword", lambda word: (word,), lambda p, word: word or "public")
    type = Property(attribute(TensorType, "a ranked tensor type"))
    is_mutable = Flag()
    value = Property(attribute(DenseElements, "an elements attribute"), default=None)
    format = "visibility($sym_visibility) (mutable $is_mutable)? $sym_name (( $value ))? : $type attrs"

    def verify(self) -> None:
        super().verify()
        self.require(self.type.is_static, "must have a static shape")
        self.require(self.is_mutable or self.value, "must have a value, since it is not mutable")
        self.require(not self.value or self.value.type is self.type, "must have a value of its own type")


class GlobalAccess(Operation):
    symbol = Property(SYMBOL, key="global")

    def variable(self, symbols: Symbols) -> Global:
        if not isinstance(found := symbols.lookup(self, self.symbol), Global):
            raise self.error(f"refers to @{self.symbol}, which is not an ml_program.global")
        return found

    def verify_symbols(self, symbols: Symbols) -> None:
        check_type(self, "value", (self.operands or self.results)[0], self.variable(symbols).type)


class Load(GlobalAccess):
    result = Result()
    format = "$symbol : type($result) attrs"

    def result_names(self) -> str:
        return self.symbol


class GlobalLoad(Load, name="ml_program.global_load"):
    """The current value of a global.

    ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
    func.func @f() {
      %seed = ml_program.global_load @seed : tensor<i64>
      return
    }
    """

    def effects(self) -> list[tuple[Effect, Value | None]]:
        return [(Effect.READ, None)]


class GlobalLoadConst(Load, name="ml_program.global_load_const"):
    """The value of a global that is not mutable.

    ml_program.global private @seed(dense<0> : tensor<i64>) : tensor<i64>
    func.func @f() {
      %seed = ml_program.global_load_const @seed : tensor<i64>
      return
    }
    """

    is_pure = True

    def verify_symbols(self, symbols: Symbols) -> None:
        super().verify_symbols(symbols)
        self.require(not self.variable(symbols).is_mutable, "cannot load a mutable global")


class GlobalStore(GlobalAccess, name="ml_program.global_store"):
    """Gives a global a new value.

    ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
    func.func @f(%next: tensor<i64>) {
      ml_program.global_store @seed = %next : tensor<i64>
      return
    }
    """

    value = Operand()
    format = "$symbol = $value : type($value) attrs"

    def verify_symbols(self, symbols: Symbols) -> None:
        super().verify_symbols(symbols)
        self.require(self.variable(symbols).is_mutable, "cannot store to a global that is not mutable")

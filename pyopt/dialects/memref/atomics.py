"""Atomic updates: no other thread can touch the element between the read and the write."""

from __future__ import annotations

from typing import Any

from pyopt.dialects.common.checks import check_type, terminator_of
from pyopt.dialects.memref.memory import Access
from pyopt.ir import OPS, Body, Effect, Operand, Operands, Operation, Property, Result, types_of
from pyopt.ir.codecs import numbered_enum
from pyopt.ir.constraints import FLOAT, INDEX, MEMREF, SIGNLESS, element_type_of

NUMBER = SIGNLESS | FLOAT
UPDATES = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu"),
    *("minimumf", "minnumf", "mins", "minu", "mulf", "muli", "ori", "xori"),
)


def combiner(update: str) -> Any:
    """The arith op that makes the new element from the old one and the value. An assignment needs none."""
    if update == "assign":
        return None
    return OPS[f"arith.{update}" if update.endswith(("i", "f")) else f"arith.{update}i"]  # maxs is arith.maxsi


class AtomicRMW(Access, name="memref.atomic_rmw"):
    """Combines a value into an element atomically, and gives what the element was before.

    %old = memref.atomic_rmw addf %x, %m[%i] : (f32, memref<8xf32>) -> f32
    """

    kind = Property(numbered_enum(UPDATES))
    value = Operand(NUMBER)
    memref = Operand(MEMREF.of(NUMBER), Effect.READ, Effect.WRITE)
    indices = Operands(INDEX)
    result = Result(element_type_of("memref"))
    format = "$kind $value , $memref [ $indices ] attrs : _ ( type($value) , type($memref) ) -> type($result)"

    def verify(self) -> None:
        super().verify()
        check_type(self, "value", self.value, self.result.type)
        wanted = NUMBER if self.kind == "assign" else FLOAT if self.kind.endswith("f") else SIGNLESS
        self.require(wanted.accepts(self.value.type), f"with kind '{self.kind}' expects {wanted.summary}")


class GenericAtomicRMW(Access, name="memref.generic_atomic_rmw"):
    """Replaces an element atomically by what the body makes of it, and gives what it was before.

    The body may run several times, so it must have no effects.

    %old = memref.generic_atomic_rmw %m[%i] : memref<8xf32> {
    ^bb0(%x: f32):
      %square = arith.mulf %x, %x : f32
      memref.atomic_yield %square : f32
    }
    """

    memref = Operand(MEMREF.of(NUMBER), Effect.READ, Effect.WRITE)
    indices = Operands(INDEX)
    body = Body()
    result = Result(element_type_of("memref"))
    format = "$memref [ $indices ] : type($memref) $body attrs"

    def verify(self) -> None:
        super().verify()
        self.require(types_of(self.body.arguments) == (self.result.type,), "expects its body to take the element")
        check_type(self, "yielded value", terminator_of(self, self.body, AtomicYield).value, self.result.type)
        self.require(not any(op.all_effects() for op in self.body), "must have a body without side effects")


class AtomicYield(Operation, name="memref.atomic_yield"):
    """Gives the new element of a memref.generic_atomic_rmw.

    %old = memref.generic_atomic_rmw %m[] : memref<f32> {
    ^bb0(%x: f32):
      memref.atomic_yield %y : f32
    }
    """

    is_terminator = is_pure = True
    parent_names = ("memref.generic_atomic_rmw",)
    value = Operand()
    format = "$value attrs : type($value)"

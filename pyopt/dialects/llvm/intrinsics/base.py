"""What all intrinsics share: the name and the arguments of the call that each stands for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from pyopt.ir import OPS, Operation, ScalarAttr, Type, Value, types_of

Argument = Value | ScalarAttr | Type | str  # a type stands for poison of that type, and a string for metadata
LIKE_A_CALL = "( operands ) attrs : functional_type(operands, results)"


class Intrinsic(Operation):
    """The ops of other dialects that map to one intrinsic derive from this too, and override `intrinsic_name`."""

    # Which types are part of the intrinsic's name, as positions in [*results, *arguments].
    overloaded: ClassVar[tuple[int, ...]] = (0,)
    features: ClassVar[tuple[str, ...]] = ()  # what the CPU must have

    @classmethod
    def short_name(cls) -> str:
        """For the docstrings of families."""
        return cls.name.rpartition("intr.")[2]

    @property
    def intrinsic_name(self) -> str:
        return self.name.replace(".intr.", ".", 1)

    def call_arguments(self) -> Sequence[Argument]:
        return self.operands

    def overloaded_types(self) -> list[Type]:
        arguments = [a if isinstance(a, Type | str) else a.type for a in self.call_arguments()]
        types: list[Any] = [*types_of(self.results), *arguments]
        return [types[position] for position in self.overloaded]

    def verify(self) -> None:
        super().verify()
        if (inferred := tuple(self.infer_types())) and inferred != types_of(self.results):
            raise self.error(f"must give {list(inferred)} for these operands")


class Pure(Intrinsic):
    is_pure = True


def intrinsic(name: str) -> type[Operation]:
    return OPS[f"llvm.intr.{name}"]


def define(family: type[Intrinsic], names: str, prefix: str = "") -> None:
    """Make an op of the family for each word of `names`."""
    for name in names.split():
        type(name, (family,), {}, name=f"llvm.intr.{prefix}{name}")

"""Prints IR without its bulky data. The text can be read again, but no longer run."""

from __future__ import annotations

from pyopt.ir import Attribute, Block, DenseElements, Value
from pyopt.ir.elements import DenseResource
from pyopt.syntax.printer import Printer


def _lists_more(literal: DenseElements, most: int | None) -> bool:
    return most is not None and literal.type.size > most and not literal.is_splat


def eliding_printer(most_elements: int | None, most_characters: int | None) -> type[Printer]:
    """Leaves out each literal that lists more elements, and each resource whose hex string is longer."""

    class Eliding(Printer):
        def __missing__(self, item: Attribute | Value | Block | int) -> str:
            if isinstance(item, DenseResource):
                length = len('"0x"') + 2 * sum(map(len, item.blob or ()))
                if most_characters is not None and length > most_characters:
                    return item.spell(self.__getitem__)  # only what the printer remembers gets its data printed
            elif isinstance(item, DenseElements) and _lists_more(item, most_elements):
                return f"dense_resource<__elided__> : {self[item.type]}"
            return super().__missing__(item)

    return Printer if most_elements is None and most_characters is None else Eliding

"""The names, such as #map1 and #loc, that the printer gives to attributes, and their definitions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from pyopt.ir import Attribute, Block, Type, Value


class Aliases:
    """Numbers aliases as they are asked for, those of `order` first."""

    def __init__(self, order: Iterable[Attribute] = ()) -> None:
        self.names: dict[Attribute, str] = {}
        self.texts: dict[Attribute, str] = {}
        self._counts = Counter[str]()
        for attribute in order:
            self.name(attribute)

    def name(self, attribute: Attribute) -> str:
        if attribute not in self.names:
            stem = attribute.alias
            self.names[attribute] = f"{'!' if isinstance(attribute, Type) else '#'}{stem}{self._counts[stem] or ''}"
            self._counts[stem] += 1
        return self.names[attribute]

    def definition(self, attribute: Attribute) -> str:
        return f"{self.names[attribute]} = {self.texts[attribute]}\n"

    def in_order(self) -> list[Attribute]:
        """As MLIR lists and numbers them: each after those that it holds, types first, then by stem and first use."""
        depths: dict[Attribute, int] = {}

        def depth(attribute: Attribute) -> int:
            if attribute not in depths:
                parts = defaultdict[Attribute, str](str)  # notes each part that is asked for
                attribute.spell(parts.__getitem__)
                deepest = max(map(depth, parts), default=0)
                depths[attribute] = deepest + 1 if deepest or attribute.alias else 0
            return depths[attribute]

        return sorted(self.names, key=lambda a: (depth(a), not isinstance(a, Type), a.alias))


class Texts(dict[Any, str]):
    """Spells each type and attribute once, as an alias where it has one. A printer adds its values and blocks."""

    def __init__(self, aliases: Aliases, use_aliases: bool) -> None:
        self.aliases, self.use_aliases = aliases, use_aliases
        self.spelled: list[Attribute] = []

    def __missing__(self, item: Attribute | Value | Block | int) -> str:
        if not isinstance(item, Attribute):
            # A value has no name only in invalid IR, or where one op is printed out of its context.
            return str(item) if isinstance(item, int) else "<<UNKNOWN>>"
        text = item.spell(self.__getitem__)
        if item.alias and self.use_aliases:
            self.aliases.texts[item], text = text, self.aliases.name(item)
        self[item] = text
        self.spelled.append(item)
        return text

"""The `loc(...)` attributes, which record where an op came from before it was MLIR text."""

from __future__ import annotations

from pyopt.ir.attributes import quote
from pyopt.ir.interned import Attribute, Show


def spell_place(location: Attribute, show: Show) -> str:
    """What stands for it within `loc(...)`: its alias, or its text without a `loc(...)` of its own."""
    text = show(location)
    return text[4:-1] if text.startswith("loc(") else text


class LocationAttr(Attribute):
    alias = "loc"

    def spell_inside(self, show: Show) -> str:
        return "unknown"

    def spell(self, show: Show) -> str:
        return f"loc({self.spell_inside(show)})"


class FileLocation(LocationAttr):
    file: str
    line: int
    column: int
    end: tuple[int, int] | None = None

    def spell_inside(self, show: Show) -> str:
        text = f"{quote(self.file)}:{self.line}:{self.column}"
        if self.end in (None, (self.line, self.column)):
            return text
        assert self.end is not None
        return f"{text} to {'' if self.end[0] == self.line else self.end[0]}:{self.end[1]}"


class NameLocation(LocationAttr):
    name: str
    child: LocationAttr

    def spell_inside(self, show: Show) -> str:
        return quote(self.name) + ("" if self.child is LocationAttr() else f"({spell_place(self.child, show)})")


class CallSiteLocation(LocationAttr):
    callee: LocationAttr
    caller: LocationAttr

    def spell_inside(self, show: Show) -> str:
        return f"callsite({spell_place(self.callee, show)} at {spell_place(self.caller, show)})"


class FusedLocation(LocationAttr):
    metadata: Attribute | None
    places: tuple[LocationAttr, ...]

    def spell_inside(self, show: Show) -> str:
        metadata = f"<{show(self.metadata)}>" if self.metadata else ""
        return f"fused{metadata}[{', '.join(spell_place(place, show) for place in self.places)}]"

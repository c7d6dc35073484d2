"""Reads `loc(...)`. Alone among aliases, that of a location may be defined after its use."""

from __future__ import annotations

from pyopt.ir import Attribute, Error, Location
from pyopt.ir.diagnostics import UNKNOWN_LOCATION
from pyopt.ir.locations import CallSiteLocation, FileLocation, FusedLocation, LocationAttr, NameLocation
from pyopt.syntax.tree import Definitions, builds

builds("unknown_location")(LocationAttr)
builds("call_site_location")(CallSiteLocation)


class LaterAlias(LocationAttr):
    name: str


@builds("location_alias", with_definitions=True)
def _alias(definitions: Definitions, name: str) -> LocationAttr:
    meaning = definitions.aliases.get(name) or LaterAlias(name)
    if not isinstance(meaning, LocationAttr):
        raise Error(f"expected a location, found '{meaning}'")
    return meaning


@builds("file_location")
def _file(file: str, line: int, column: int | None, end_line: int | None, end_column: int | None) -> LocationAttr:
    return FileLocation(file, line, column or 0, None if end_column is None else (end_line or line, end_column))


@builds("name_location")
def _name(name: str, child: LocationAttr | None) -> LocationAttr:
    return NameLocation(name, child or LocationAttr())


@builds("fused_location")
def _fused(metadata: Attribute | None, places: list[LocationAttr]) -> LocationAttr:
    groups = (p.places if isinstance(p, FusedLocation) and p.metadata is metadata else [p] for p in places)
    known = tuple(dict.fromkeys(place for group in groups for place in group if place is not LocationAttr()))
    if metadata and not known:
        known = (LocationAttr(),)
    return FusedLocation(metadata, known) if metadata or len(known) > 1 else known[0] if known else LocationAttr()


def resolve_location(written: Attribute, definitions: Definitions, where: Location) -> Attribute:
    if not isinstance(written, LaterAlias):
        return written
    if not isinstance(meaning := definitions.aliases.get(written.name), LocationAttr):
        raise Error(f"location alias '{written.name}' was never defined", where)
    return meaning


def as_attribute(location: Location) -> Attribute:
    if location is UNKNOWN_LOCATION:
        return LocationAttr()
    return location.written or FileLocation(location.source.name, location.line, location.column)

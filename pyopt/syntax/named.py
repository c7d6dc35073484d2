"""Builds what starts with ! or #: an alias, or a type or an attribute of a dialect."""

from __future__ import annotations

import re

from pyopt.ir import Attribute, Dialect, DialectAttr, Error, Type
from pyopt.ir.custom import Custom
from pyopt.ir.diagnostics import did_you_mean
from pyopt.ir.dialect import look_up
from pyopt.ir.interned import MAX_NESTING, TOO_DEEP
from pyopt.ir.types import OpaqueType
from pyopt.syntax.formats.custom import read_custom, rule_of_custom
from pyopt.syntax.parser import parse_parameters
from pyopt.syntax.tree import Definitions, builds


@builds("NAMED_TYPE", with_definitions=True)
def _named_type(definitions: Definitions, text: str) -> Attribute:
    if "." not in text and "<" not in text:
        return look_up_alias(definitions, text)
    if custom := custom_named(definitions, text):
        return custom
    require_unregistered(definitions, text, "type")
    return OpaqueType(with_dot(text))


def look_up_alias(definitions: Definitions, name: str) -> Attribute:
    if name not in definitions.aliases:
        raise Error(f"undefined alias '{name}'{did_you_mean(name, definitions.aliases)}")
    return definitions.aliases[name]


def with_dot(text: str) -> str:
    """#dialect<name<...>>  →  #dialect.name<...>, which means the same, and likewise for a type."""
    return re.sub(r"(?s)^([#!]\w+)<([A-Za-z][\w.]*(?:<.*>)?)>$", r"\1.\2", text) if text[-1] == ">" else text


def custom_named(definitions: Definitions, text: str) -> Attribute | None:
    """The type or attribute of a dialect that the text spells, if the dialect has a class for it."""
    if text not in definitions.customs:
        name, bracket, rest = with_dot(text).partition("<")
        if (kind := look_up(name)) is None:
            return None
        definitions.customs[text] = _read_parameters(definitions, kind, bracket + rest)
    return definitions.customs[text]


def _read_parameters(definitions: Definitions, kind: type[Custom], text: str) -> Attribute:
    if not kind.elements():
        if text:
            raise Error(f"'{kind.full_name}' takes no parameters")
        return kind()
    if text.count("<") > MAX_NESTING:
        raise Error(TOO_DEEP)
    return read_custom(kind, parse_parameters(rule_of_custom(kind).name, text, definitions))


def require_unregistered(definitions: Definitions, text: str, noun: str) -> None:
    if not definitions.allow_unregistered:
        name = text.partition("<")[0]
        customs = [kind.full_name for dialect in Dialect.all() for kind in dialect.types_and_attributes]
        hint = did_you_mean(name, customs)
        raise Error(f"unknown {noun} '{name}'{hint or '; use -allow-unregistered-dialect to pass it through'}")


@builds("named_attribute", with_definitions=True)
def named_attribute(definitions: Definitions, text: str, type: Type | None = None) -> Attribute:
    if "." not in text and "<" not in text:
        return look_up_alias(definitions, text)
    if custom := custom_named(definitions, text):
        if type and type is not getattr(custom, "type", None):
            raise Error(f"'{custom}' does not have the type '{type}'")
        return custom
    require_unregistered(definitions, text, "attribute")
    name, bracket, rest = with_dot(text)[1:].partition("<")
    return DialectAttr(name, rest[:-1] if bracket else None, type)

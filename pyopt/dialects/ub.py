"""The ub dialect: values that a program promises not to depend on."""

from __future__ import annotations

from pyopt.ir import Error, Operation, Property, Result
from pyopt.ir.attributes import DIALECT_ATTRIBUTES, DialectAttr
from pyopt.ir.codecs import Codec

POISON = DialectAttr("ub.poison")


def _no_body(body: str) -> None:
    if body.strip():
        raise Error("#ub.poison takes no parameters")


DIALECT_ATTRIBUTES[POISON.name] = _no_body


class Poison(Operation, name="ub.poison"):
    is_pure = True
    value = Property(Codec("#ub.poison", {POISON: POISON}.get, lambda a: a), default=POISON, always=True)
    result = Result()

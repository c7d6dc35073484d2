"""The ub dialect: values that a program promises not to depend on."""

from __future__ import annotations

from pyopt.ir import CustomAttribute, Operation, Property, Result
from pyopt.ir.codecs import attribute


class PoisonAttr(CustomAttribute, name="ub.poison"):
    """The value of a ub.poison."""


class Poison(Operation, name="ub.poison"):
    """A value that the program promises not to depend on.

    %anything = ub.poison : i32
    """

    is_pure = True
    value = Property(attribute(PoisonAttr, "#ub.poison"), default=PoisonAttr(), always=True)
    result = Result()
    format = "attrs (< $value >)? : type($result)"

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


class Unreachable(Operation, name="ub.unreachable"):
    """Ends a block that the program promises never to reach.

    cf.cond_br %fine, ^go_on, ^never
    ^never:
      ub.unreachable
    ^go_on:
    """

    is_terminator = True
    format = "attrs"

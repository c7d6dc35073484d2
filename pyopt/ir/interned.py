"""Immutable things that exist once per structure, so that `is`, `==` and hashing take constant time."""

from __future__ import annotations

import sys
from collections.abc import Callable, MutableMapping
from functools import cached_property
from typing import Any, ClassVar, Self, dataclass_transform
from weakref import WeakValueDictionary

from pyopt.ir.diagnostics import Error

MAX_NESTING = 256 + 64  # so that a text of 256 levels can still be read when passes have added their loops
TOO_DEEP = f"nesting is too deep: the limit is {MAX_NESTING} levels"

# Printing, cloning and interpreting recurse, with a few frames for each level.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 40 * MAX_NESTING))


@dataclass_transform(eq_default=False)
class Interned:
    """A subclass lists its fields as annotations, as a dataclass does. Fields are hashable and never change.

    A subclass may work out an inherited field instead, as a cached property.
    """

    _instances: ClassVar[MutableMapping[tuple[Any, ...], Any]]
    _fields: ClassVar[tuple[str, ...]] = ()
    _depth = 0  # of nesting
    is_kept_forever: ClassVar[bool] = True  # false for those that may be large, which go with their last user

    def __init_subclass__(cls) -> None:
        own = [name for name, hint in cls.__annotations__.items() if not str(hint).startswith("ClassVar")]
        of_bases = [name for base in cls.__bases__ for name in getattr(base, "_fields", ())]
        inherited = [name for name in of_bases if not isinstance(vars(cls).get(name), cached_property)]
        cls._fields = tuple(dict.fromkeys([*inherited, *own]))
        cls._instances = {} if cls.is_kept_forever else WeakValueDictionary()
        setattr(cls, "__match_args__", cls._fields)  # noqa: B010 (mypy forbids the plain assignment)

    def __new__(cls, *values: Any, **named: Any) -> Self:
        if named or len(values) < len(cls._fields):
            rest = cls._fields[len(values) :]
            values += tuple(named.pop(name) if name in named else getattr(cls, name) for name in rest)
            assert not named, f"{cls.__name__} has no fields {list(named)}"
        instance: Self | None = cls._instances.get(values)
        if instance is None:
            depth = _depth(values) + 1
            if depth > MAX_NESTING:
                raise Error(TOO_DEEP)
            instance = object.__new__(cls)
            instance._depth = depth
            for at, value in enumerate(values):
                setattr(instance, cls._fields[at], value)
            instance.check()
            first: Self = cls._instances.setdefault(values, instance)  # another thread may have been quicker
            return first
        return instance

    def check(self) -> None:
        """Raise an Error if these fields make no sense together."""

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{name: getattr(self, name) for name in self._fields} | changes)


def _depth(fields: tuple[object, ...]) -> int:
    deepest = 0
    for field in fields:
        if isinstance(field, Interned):
            depth = field._depth
        elif type(field) is tuple and field and type(field[0]) is not int:  # a shape has nothing nested in it
            depth = _depth(field)
        else:
            continue
        if depth > deepest:
            deepest = depth
    return deepest


Show = Callable[["Attribute"], str]


class Attribute(Interned):
    """Compile-time data. A type is an attribute too, so either can stand wherever MLIR allows both."""

    @property
    def alias(self) -> str:
        """The stem of the name that the printer gives it at the top of the file, if any: #map, #map1, ..."""
        return ""

    def spell(self, show: Show) -> str:
        """The MLIR text. Parts go through `show`, which may answer with an alias."""
        raise NotImplementedError

    def spell_briefly(self, show: Show) -> str:
        """The text where MLIR leaves out a default type: in arrays and memory spaces."""
        return show(self)

    def __repr__(self) -> str:
        return self.spell(str)


class Type(Attribute):
    """The type of a value."""

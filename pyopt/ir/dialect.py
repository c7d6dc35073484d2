"""Dialects, which own ops, types and attributes, and are loaded when one of their names is first looked up."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from pyopt.ir.diagnostics import Error

if TYPE_CHECKING:
    from pyopt.ir.custom import Custom
    from pyopt.ir.interned import Attribute, Type
    from pyopt.ir.operation import Operation

F = TypeVar("F", bound=Callable[..., Any])
PACKAGE = "pyopt.dialects"
FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "dialects")


class Dialect:
    """All that is named `name.something`. Like a type, it exists once: `Dialect("arith")` is always the same object.

    An op, type or attribute joins its dialect when its class is defined. A built-in dialect is the package
    `pyopt.dialects.NAME`, whose `patterns` and `syntax` modules wait until they are needed.
    """

    _instances: ClassVar[dict[str, Dialect]] = {}
    name: str
    members: dict[str, Any]  # the class of each "name.op", "!name.type" and "#name.attribute"
    is_partial = False  # MLIR has more ops in it, which pyopt does not mean to have
    patterns: list[tuple[type[Operation], Callable[..., Any]]]
    make_constant: Callable[[Attribute, Type], Operation | None] | None

    def __new__(cls, name: str) -> Dialect:
        if name not in cls._instances:
            dialect = cls._instances[name] = super().__new__(cls)
            dialect.name, dialect.members = name, {}
            dialect.patterns, dialect.make_constant = [], None
        return cls._instances[name]

    @classmethod
    def of(cls, name: str) -> Dialect | None:
        """The dialect that a name such as `arith.addi` or `!llvm.ptr` starts with."""
        prefix = name.lstrip("!#").partition(".")[0]
        _load(prefix)
        return cls._instances.get(prefix)

    @classmethod
    def all(cls) -> list[Dialect]:
        for name in _modules_in(FOLDER):
            _load(name)
        return cls.loaded()

    @classmethod
    def load_all(cls, module: str) -> None:
        """Load the dialects that have such a module, and that module of each."""
        for name in _modules_in(FOLDER):
            if module in _modules_in(os.path.join(FOLDER, name)):
                import_module(f"{PACKAGE}.{name}.{module}")

    @classmethod
    def loaded(cls) -> list[Dialect]:
        return [dialect for _, dialect in sorted(cls._instances.items())]

    @property
    def ops(self) -> list[type[Operation]]:
        return [kind for name, kind in self.members.items() if name[0] not in "!#"]

    @property
    def types_and_attributes(self) -> list[type[Custom]]:
        return [kind for name, kind in self.members.items() if name[0] in "!#"]

    def pattern(self, *kinds: type[Operation]) -> Callable[[F], F]:
        """Decorates `rule(op, builder)`, which -canonicalize then applies to ops of these kinds."""
        require_classes("pattern", kinds)

        def register(rule: F) -> F:
            if not is_built_in(rule):
                drop_redefined(self.patterns, kinds, rule)
            self.patterns += [(kind, rule) for kind in kinds]
            return rule

        return register

    def constant(self, make: F) -> F:
        """Decorates `make(attribute, type)`, which gives a new op for what one of the dialect's ops has folded to.

        Where it gives None, and in a dialect without one, the op is an arith.constant.
        """
        self.make_constant = make
        return make

    def load(self, module: str) -> None:
        """Import its `patterns` or its `syntax`, if it has that module."""
        if module in _modules_in(os.path.join(FOLDER, self.name)):
            import_module(f"{PACKAGE}.{self.name}.{module}")

    def __repr__(self) -> str:
        return f"Dialect({self.name!r})"


@cache
def _modules_in(folder: str) -> list[str]:
    """The modules in a folder. Listing them spares us a table of the dialects, though a few hold only helpers."""
    names = (entry.removesuffix(".py") for entry in (os.listdir(folder) if os.path.isdir(folder) else ()))
    return sorted(name for name in names if name.isidentifier() and not name.startswith("_"))


def _load(name: str) -> None:
    if name in _modules_in(FOLDER):
        import_module(f"{PACKAGE}.{name}")


def enrol(name: str, kind: type) -> None:
    """Enter a class in its dialect. A user's class replaces an earlier one, as when a notebook's cell runs again."""
    prefix = name.lstrip("!#").partition(".")[0]
    if not is_built_in(kind):
        _load(prefix)
    members = Dialect(prefix).members
    if name in members and is_built_in(members[name]):
        noun = {"!": "a type", "#": "an attribute"}.get(name[0], "an op")
        raise Error(f"there is already {noun} '{name}'")
    members[name] = kind


def is_built_in(kind: Any) -> bool:
    return bool(kind.__module__.startswith("pyopt."))


def require_classes(decorator: str, kinds: tuple[object, ...]) -> None:
    """Given an op's name, or used without brackets, such a decorator would quietly do nothing."""
    if not all(isinstance(kind, type) for kind in kinds):
        raise Error(f"'{decorator}' takes the classes of ops, as in {decorator}(Add)")


def drop_redefined(rules: list[tuple[Any, Any]], kinds: tuple[type, ...], new: Any) -> None:
    """Remove the rules for these ops whose name a new one has taken, as when a notebook's cell runs again."""
    name = getattr(new, "__qualname__", "_")
    if name.isidentifier() and name != "_":  # lambdas, inner functions and `_` share names by chance
        for kind, old in list(rules):
            if kind in kinds and (old.__module__, getattr(old, "__qualname__", "")) == (new.__module__, name):
                rules.remove((kind, old))


def look_up(name: str) -> Any:
    """The class of "dialect.op", "!dialect.type" or "#dialect.attribute", or None."""
    dialect = Dialect.of(name)
    return dialect and dialect.members.get(name)


class _Ops(Mapping[str, "type[Operation]"]):
    """The ops of all dialects, by name. Looking one up loads its dialect, and listing them loads every dialect."""

    def __getitem__(self, name: str) -> type[Operation]:
        kind: type[Operation] | None = None if name.startswith(("!", "#")) else look_up(name)
        if kind is None:
            raise KeyError(name)
        return kind

    def __iter__(self) -> Iterator[str]:
        return iter([kind.name for dialect in Dialect.all() for kind in dialect.ops])

    def __len__(self) -> int:
        return len(list(iter(self)))


OPS = _Ops()

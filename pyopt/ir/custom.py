"""The base classes of a dialect's own types and attributes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, ClassVar, Literal, Self, get_args, get_origin, get_type_hints

from pyopt.ir import notations
from pyopt.ir.diagnostics import Error
from pyopt.ir.dialect import enrol
from pyopt.ir.formats import Element, Notation, parse_format
from pyopt.ir.interned import Attribute, Show, Type
from pyopt.ir.types import DialectType, FunctionType, ShapedType, UnrankedType

_hints: Callable[[Any], dict[str, Any]] = cache(partial(get_type_hints, include_extras=True))


class Custom(Attribute):
    """Declare one by subclassing, with its name, its parameters and a format for what follows the name.

        class Polynomial(CustomType, name="poly.poly"):
            size: int
            format = "< $size >"

    A parameter is an int, a bool, a str, a Literal of keywords, a type, an attribute, or a tuple of one of these.
    `Annotated[..., notation]` writes it another way. Without a format, all stand in angle brackets.
    """

    full_name: ClassVar[str]  # with its ! or #
    format: ClassVar[str | None] = None

    def __init_subclass__(cls, name: str = "") -> None:
        super().__init_subclass__()
        if name:
            cls.full_name = ("!" if issubclass(cls, Type) else "#") + name
            enrol(cls.full_name, cls)

    @classmethod
    @cache
    def elements(cls) -> list[Element]:
        listed = f"< {', '.join(f'${name}' for name in cls._fields)} >" if cls._fields else ""
        return parse_format(listed if cls.format is None else cls.format)

    @classmethod
    def parameter_notations(cls) -> dict[str, Notation]:
        hints = _hints(cls)
        return {name: _notation(hints[name]) for name in cls._fields}

    def spell(self, show: Show) -> str:
        return self.full_name + "".join(self._spell(self.elements(), show))

    def _spell(self, elements: list[Element], show: Show) -> Iterator[str]:
        for element in elements:
            if element.role == "literal":
                yield element.space + element.text
            elif element.role == "variable":
                yield element.space + self.parameter_notations()[element.text].show(getattr(self, element.text), show)
            elif any(self._is_given(part.text) for part in element.walk() if part.role == "variable"):
                yield from self._spell(element.parts, show)

    def _is_given(self, parameter: str) -> bool:
        return bool(getattr(self, parameter) != getattr(type(self), parameter))


class CustomType(Custom, DialectType):
    """`!dialect.name<...>`"""

    def representation(self) -> Type | None:
        """The type that holds its values once it is lowered, as it does for the interpreter and for Python."""
        return None


class CustomAttribute(Custom):
    """`#dialect.name<...>`"""


class EnumAttribute(CustomAttribute):
    """One of a few keywords, as in `#vector.kind<add>`."""

    cases: ClassVar[Sequence[str]]
    value: str

    @classmethod
    def of(cls, *words: str) -> Self:
        """Raises an Error unless the words are among its cases."""
        return cls(notations.one_of(",".join(words), cls.cases))

    @classmethod
    def parameter_notations(cls) -> dict[str, Notation]:
        return {"value": Notation("some{NAME}", lambda words: cls.of(*words).value, lambda value, _: value)}


class FlagsAttribute(EnumAttribute):
    """A set of keywords, as in `#arith.fastmath<nnan,ninf>`. Its value is their text as MLIR prints it, or "none"."""

    separator: ClassVar[str]
    groups: ClassVar[Mapping[str, Sequence[str]]]  # keywords that stand for several others

    @classmethod
    def of(cls, *words: str) -> Self:
        chosen: set[str] = set()
        for word in words:
            chosen.update(cls.groups.get(notations.one_of(word, ["none", *cls.cases, *cls.groups]), [word]))
        whole = [group for group, members in cls.groups.items() if chosen - {"none"} == set(members)]
        return cls(cls.separator.join(whole or [case for case in cls.cases if case in chosen]) or "none")


def represented(type: Type) -> Any:
    """The type with each custom type in it replaced by its representation."""
    match type:
        case CustomType():
            inner = type.representation()
            return type if inner is None else represented(inner)
        case FunctionType():
            return FunctionType(tuple(map(represented, type.inputs)), tuple(map(represented, type.results)))
        case ShapedType() | UnrankedType() if isinstance(type.element, CustomType):
            return type.replace(element=represented(type.element))
    return type


@cache
def _notation(hint: Any) -> Notation:
    origin, arguments = get_origin(hint), get_args(hint)
    if arguments and isinstance(given := arguments[-1], Notation):
        return given
    if origin is Literal:
        return notations.keyword(arguments)
    if origin is tuple and arguments[1:] == (...,):
        return notations.separated(_notation(arguments[0]))
    if arguments[1:] == (type(None),):
        return _notation(arguments[0])
    if isinstance(hint, type) and issubclass(hint, Attribute):
        return _instance_of(hint)
    if plain := {int: notations.INTEGER, bool: notations.BOOLEAN, str: notations.STRING}.get(hint):
        return plain
    raise Error(f"there is no notation for a parameter of type {hint}")


def _instance_of(kind: type[Attribute]) -> Notation:
    def read(found: Attribute) -> Attribute:
        if not isinstance(found, kind):
            raise Error(f"expected {getattr(kind, 'full_name', kind.__name__)}, found '{found}'")
        return found

    return Notation("type" if issubclass(kind, Type) else "attribute", read, notations.ATTRIBUTE.show)

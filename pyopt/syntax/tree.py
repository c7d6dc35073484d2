"""The syntax tree, and the registry of functions that build its parts while the parser reduces.

Types and attributes are built outright. Ops stay nodes until reader.py has resolved their value names.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pyopt.ir import Attribute, Error, Type
from pyopt.ir.attributes import DistinctAttr, quote
from pyopt.ir.elements import Blob

F = TypeVar("F", bound=Callable[..., Any])

Name = tuple[str, int]  # a %value or ^block as written, and its offset
Attributes = dict[str, Attribute]
Argument = tuple[Name, Type, Attribute | None]  # with its loc(...)
TypedValues = tuple[list[Name], list[Type]]


OpName = tuple[str, int, Any]  # as a Name, with the op's Spelling
# These are bare sequences, since a text has very many.
FormNode = Sequence[Any]  # the attribute dictionary, if any, and then the other parts of the rule
OpNode = tuple[Name | None, OpName, FormNode, Attribute | None]  # the text before the `=`, name, form and loc(...)


BlockNode = Sequence[Any]  # the label, the arguments and the OpNodes
RegionNode = list[BlockNode]


class Definitions:
    """What a text has defined so far, for the builders that need to know."""

    upgrading = False  # whether old spellings are read too

    def __init__(self, allow_unregistered: bool, resources: dict[str, Blob]) -> None:
        self.allow_unregistered, self.resources = allow_unregistered, resources
        self.distinct: dict[int, DistinctAttr] = {}  # by their numbers in the text
        self.aliases: dict[str, Attribute] = {}
        self.customs: dict[str, Attribute] = {}  # the dialects' types and attributes, by their texts
        self.spellings: dict[str, Any] = {}  # the Spelling of each op name that has only one


BUILDERS: dict[str, Callable[..., Any]] = {}
NEED_DEFINITIONS: set[str] = set()


def builds(*labels: str, with_definitions: bool = False) -> Callable[[F], F]:
    """Decorates the builder of a rule, which gets the rule's parts, or of a terminal, which gets its text.

    An Error that it raises is placed at the start of what it was building.
    """

    def register(builder: F) -> F:
        BUILDERS.update(dict.fromkeys(labels, builder))
        NEED_DEFINITIONS.update(labels if with_definitions else ())
        return builder

    return register


@builds("region")
def _region(ops: list[OpNode], *labelled: BlockNode) -> RegionNode:
    return [(None, None, ops), *labelled] if ops else [*labelled]


builds("METADATA")(lambda _: None)  # resources.py has read it already


@builds("alias_definition", with_definitions=True)
def _define_alias(definitions: Definitions, head: str, meaning: Attribute) -> None:
    name = head.rstrip("= \t\n")
    if "." in name:
        raise Error(f"names with a '.', like {quote(name)}, are reserved for dialects")
    if name in definitions.aliases:
        raise Error(f"redefinition of alias '{name}'")
    definitions.aliases[name] = meaning

"""The keywords that set a property of an op, as in `llvm.call tail` and `llvm.mlir.global private constant`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pyopt.dialects.llvm import attributes
from pyopt.ir import Operation
from pyopt.ir.codecs import one_of
from pyopt.syntax.forms import Kind


def _choice(words: Iterable[str], default: str = "") -> Mapping[str, Any]:
    return {word: word for word in words if word != default}


# By field, in the order that they are printed: the value that each word gives it.
KEYWORDS: dict[str, Mapping[str, Any]] = {
    "linkage": _choice(attributes.LINKAGES),
    "visibility": _choice(attributes.VISIBILITIES, "default"),
    "thread_local": {"thread_local": True},
    "unnamed_addr": _choice(attributes.UNNAMED_ADDRESSES),
    "constant": {"constant": True},
    "calling_convention": _choice(attributes.CALLING_CONVENTIONS),
    "tail_call_kind": _choice(attributes.TAIL_CALL_KINDS),
}


def read_keywords(kind: Kind, words: list[str]) -> dict[str, Any]:
    """The fields that the words set."""
    if not words:
        return {}
    known = {word: (field, value) for field in kind.fields for word, value in KEYWORDS.get(field, {}).items()}
    return dict(known[one_of(word, list(known))] for word in words)


def print_keywords(op: Operation, always: str = "") -> str:
    """Those that differ from their defaults, and the field called `always`."""
    fields: Any = op.fields
    chosen = (f for f in KEYWORDS if f == always or (f in op.properties and op.properties[f] != fields[f].default))
    return "".join(f" {word}" for f in chosen for word, value in KEYWORDS[f].items() if value == getattr(op, f))

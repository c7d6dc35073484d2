"""All that must be known about some machine code to call it. A saved library carries this as JSON."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyopt.analysis.extent_rules import ArgumentAxis, ExtentRules, SharedExtent, SlidingWindow
from pyopt.calling.signature import Signature
from pyopt.ir import Attribute, Error, affine, types
from pyopt.ir.interned import Show

# Raise it with any change to the fields of the RECORDS, to the slots, or to names.py.
FORMAT = 1


class Manifest(NamedTuple):
    architecture: str
    features: Sequence[str]  # that the CPU must have
    signatures: Sequence[Signature]  # in the order of their entries
    refusals: Sequence[tuple[str, str]]  # each other function, and why Python cannot call it
    globals: int  # how many addresses LIST_GLOBALS gives
    may_print: bool
    keeps_spares: bool  # see backend/spares.py
    uses_openmp: bool = False
    libraries: Sequence[str] = ()  # the user's

    def to_json(self) -> bytes:
        return json.dumps({"format": FORMAT, "manifest": _encode(self)}).encode()

    @staticmethod
    def from_json(text: bytes) -> Manifest:
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT:
                raise Error(f"it has format {stored['format']}, and this pyopt reads up to {FORMAT}; upgrade pyopt")
            return Manifest(*_decode(stored["manifest"]))
        except (ValueError, TypeError, LookupError, AttributeError):
            raise Error("its list of functions is damaged") from None


class Spelled(Attribute):
    """A part of a type that only messages show, such as a memory space."""

    text: str

    def spell(self, show: Show) -> str:
        return self.text


# Nothing else is ever built from a file. Each is stored as {"Name": [its fields]}.
RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (
        *(Manifest, Signature, ExtentRules, SharedExtent, SlidingWindow, Spelled),
        *(types.IntegerType, types.IndexType, types.FloatType, types.ComplexType, types.VectorType),
        *(types.TensorType, types.MemRefType, types.StridedLayout, types.FunctionType),
        *(affine.AffineMap, affine.Constant, affine.Dim, affine.Symbol, affine.Binary),
    )
} | {"Axis": ArgumentAxis}
STORED_NAMES = {record: name for name, record in RECORDS.items()}


def _encode(value: Any) -> Any:
    if type(value) in STORED_NAMES:
        return {STORED_NAMES[type(value)]: [_encode(getattr(value, field)) for field in value.__match_args__]}
    if isinstance(value, Attribute):
        return _encode(Spelled(value.spell_briefly(str)))
    if isinstance(value, frozenset):
        return {"set": sorted(value)}
    return list(map(_encode, value)) if isinstance(value, list | tuple) else value


def _decode(value: Any) -> Any:
    if isinstance(value, dict):
        ((name, fields),) = value.items()
        return frozenset(fields) if name == "set" else RECORDS[name](*map(_decode, fields))
    return tuple(map(_decode, value)) if isinstance(value, list) else value

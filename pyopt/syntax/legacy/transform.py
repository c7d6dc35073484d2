"""The transform dialect since MLIR 15. Its handles first had no types, and many of its steps other names."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from pyopt.dialects.transform import loops, navigation, rule_sets, sequences, structured, tiling
from pyopt.dialects.transform.handles import AnyOp, NamedOp
from pyopt.ir import (
    OPS,
    Attribute,
    Builder,
    DictionaryAttr,
    Error,
    FunctionType,
    Operand,
    Operation,
    Result,
    StringAttr,
    Type,
    UnitAttr,
    Value,
    split_indices,
    types_of,
)
from pyopt.ir.codecs import BOOL, I64, STRING, array_of, one_of
from pyopt.ir.constraints import exactly
from pyopt.syntax.forms import UPGRADES, Kind, Spelling, add_upgrade, reads
from pyopt.syntax.legacy.names import OTHERS
from pyopt.syntax.legacy.properties import RENAMED, upgraded_attributes
from pyopt.syntax.legacy.upgrades import OLD_ATTRIBUTES, Outcome, completes, older_format, upgrades
from pyopt.syntax.lexer import SPACE
from pyopt.syntax.reader import Reader
from pyopt.syntax.spellings import spelling_for
from pyopt.syntax.tree import Name, RegionNode

ANY_OP = AnyOp()
MOST_HANDLES = 10_000
HANDLE = r"%[\w$.#-]++\s*+"
DICTIONARY = rf"(?:\{{(?:[^{{}}]|\{{[^{{}}]*+\}})*+\}})?+{SPACE}"
UNTYPED = rf"{HANDLE}(?:into\s*{HANDLE})?+{DICTIONARY}(?![:\[(]|\w+\s*[=\[]|use_prescribed)"
UNTYPED_SEQUENCE = rf"(?:{HANDLE})?\{{|{HANDLE}failures"
STARTS_WITH_LIST = rf"{HANDLE}\["
MODERN_NAMES = OTHERS | {"func": "func.func", "builtin.func": "func.func", "linalg.init_tensor": "tensor.empty"}

OLD_ATTRIBUTES["!pdl.operation"] = ANY_OP
OLD_ATTRIBUTES |= {str(NamedOp(old)): NamedOp(new) for old, new in MODERN_NAMES.items()}


def _gives_fewer_than(count: int) -> str:
    """A guard for a step that has gained results."""
    return rf"{UNTYPED}|{HANDLE}(?:into\s*{HANDLE})?+{DICTIONARY}:[^-]*->\s*+(?!\((?:[^,()]*,){{{count - 1}}})"


class OldStep(NamedTuple):
    """An old step, as the one that it has become. Names are written without `transform.`."""

    old: str
    new: str = ""  # if it has another name
    before: str = ""  # the guard, if the old name is still in use
    results: int | None = 1  # how many it had, where they have no types. None: one, and one for each loop or handle
    loop_first: bool = False  # its first result is today's last
    implied: Mapping[str, Any] = {}  # properties that its name stood for


STEPS = [
    OldStep("structured.tile", "structured.tile_using_for", results=None),
    OldStep("structured.tile_to_scf_for", "structured.tile_using_for", results=None),
    OldStep("structured.tile_using_for", before=STARTS_WITH_LIST, results=None),
    OldStep("structured.tile_to_foreach_thread_op", "structured.tile_using_forall", results=2, loop_first=True),
    OldStep("structured.tile_to_forall_op", "structured.tile_using_forall", results=2, loop_first=True),
    OldStep("structured.tile_reduction_using_scf", "structured.tile_reduction_using_for", results=4, loop_first=True),
    OldStep(
        "structured.tile_reduction_using_foreach_thread",
        "structured.tile_reduction_using_forall",
        results=4,
        loop_first=True,
    ),
    OldStep("structured.tile_reduction_using_forall", before=rf"{HANDLE}by[^]]*\]\s*,", results=4),
    OldStep("structured.fuse", before=f"{UNTYPED}|{STARTS_WITH_LIST}", results=None),
    OldStep("structured.fuse_into_containing_op", before=_gives_fewer_than(2)),
    OldStep("structured.masked_vectorize", "structured.vectorize", results=0),
    OldStep(
        "structured.vectorize",
        "structured.vectorize_children_and_apply_patterns",
        rf"{UNTYPED}|{HANDLE}{DICTIONARY}:\s*\(",
    ),
    OldStep("structured.generalize", before=UNTYPED),
    OldStep(
        "structured.interchange", before=rf"{HANDLE}(?:iterator_interchange\s*=\s*\[[^]]*+\]\s*+)?+{DICTIONARY}(?!:)"
    ),
    OldStep("structured.pad", before=_gives_fewer_than(3)),
    OldStep("structured.promote", before=UNTYPED),
    OldStep("structured.split_reduction", before=UNTYPED, results=4),
    OldStep("loop.unroll", before=UNTYPED, results=0),
    OldStep("loop.peel", before=_gives_fewer_than(2)),
    OldStep("loop.outline", before=_gives_fewer_than(2)),
    OldStep("loop.get_parent_for", "get_parent_op", implied={"op_name": "scf.for", "deduplicate": True}),
    OldStep("get_closest_isolated_parent", "get_parent_op", implied={"isolated_from_above": True, "deduplicate": True}),
    OldStep("split_handles", "split_handle", results=None),
    OldStep("bufferization.one_shot_bufferize", before=UNTYPED, results=0),
]
# Where the list after each keyword goes: the fields for its numbers and its handles. A first list may have no keyword.
LISTS = {
    "structured.tile_using_for": {"": ("static_sizes", "dynamic_sizes"), "interchange": ("interchange", "")},
    "structured.tile_using_forall": {
        "num_threads": ("static_num_threads", "num_threads"),
        "tile_sizes": ("static_tile_sizes", "tile_sizes"),
    },
    "structured.tile_reduction_using_for": {"tile_sizes": ("tile_sizes", "")},
    "structured.tile_reduction_using_forall": {"num_threads": ("num_threads", ""), "tile_sizes": ("tile_sizes", "")},
    "structured.fuse": {"": ("static_tile_sizes", ""), "interchange": ("static_tile_interchange", "")},
    "structured.vectorize": {"vector_sizes": ("static_vector_sizes", "vector_sizes")},
    "structured.interchange": {"iterator_interchange": ("iterator_interchange", "")},
}
# The steps that have gained results at the end.
GAINED_RESULTS = (
    "structured.fuse_into_containing_op",
    "structured.pad",
    "loop.peel",
    "loop.outline",
    "bufferization.one_shot_bufferize",
)


def _read_step(
    step: OldStep, r: Reader, kind: Kind, target: Name, clauses: list[Any], types: list[Type] | None
) -> list[Value]:
    """Gives the results in their old order."""
    fields: dict[str, Any] = dict(step.implied)
    for clause in clauses:
        fields |= _read_clause(r, kind, clause)
    handle = r.value(target)
    if kind is loops.Peel and not types:  # it insists on this type today
        handle = r.builder.insert(navigation.Cast(handle, output=NamedOp("scf.for"))).result
    op = kind(handle, **fields)
    _take_attributes(op, r.attributes)
    if BOOL.decode(r.attributes.pop("affine", None)):
        op.properties["op_name"] = "affine.for"
    signature = types[0] if types and isinstance(types[0], FunctionType) else None
    if types and (signature.inputs if signature else tuple(types)) != types_of(op.operands):
        raise Error(f"'{r.name}' has operands of types {list(types_of(op.operands))}")
    count = _count_results(op, clauses) if step.results is None else step.results
    results = [Value(type, op) for type in (signature.results if signature else [ANY_OP] * count)]
    op.results = results[1:] + results[:1] if step.loop_first else list(results)
    r.builder.insert(op).absorb(r.attributes)
    return results


def _read_clause(r: Reader, kind: Kind, clause: list[Any]) -> dict[str, Any]:
    """The fields that it gives."""
    if isinstance(clause[0], Attribute):
        field = kind.property_fields.get("mapping")
        if field is None or (mapping := field.codec.decode(clause[0])) is None:
            raise Error(f"'{r.name}' does not take this mapping")
        return {"mapping": mapping}
    word, items = clause[0][1] if clause[0] else "", clause[1]
    if not isinstance(items, list):  # one handle
        name = "containing_op" if word == "into" else f"packed_{word}"
        if name not in kind.fields:
            raise Error(f"'{r.name}' does not take a handle after '{word}'")
        return {name: r.value(items)}
    if word == "in" and kind is navigation.SplitHandle:
        return {}
    static, dynamic = LISTS.get(kind.name.removeprefix("transform."), {}).get(word, ("", ""))
    scalable = [isinstance(item, list) and len(item) == 1 for item in items]
    sizes = [item[0] if is_scalable else item for item, is_scalable in zip(items, scalable, strict=True)]
    takes_scalable = bool(dynamic) and "scalable_sizes" in kind.fields
    fits = all(isinstance(size, int) or (dynamic and isinstance(size, tuple)) for size in sizes)
    if not static or not fits or (any(scalable) and not takes_scalable):
        raise Error(f"'{r.name}' does not take this list")
    numbers, handles = split_indices(size if isinstance(size, int) else r.value(size) for size in sizes)
    fields: dict[str, Any] = {static: numbers}
    if dynamic:
        fields[dynamic] = handles
    if takes_scalable:
        fields["scalable_sizes"] = scalable
    return fields


def _count_results(op: Operation, clauses: list[Any]) -> int:
    if isinstance(op, navigation.SplitHandle):
        match clauses:
            case [[_, [int(count)]]] if 0 <= count <= MOST_HANDLES:
                return count
        raise Error("expected the number of handles, as in 'in [2]'")
    sizes = op.properties.get("static_sizes") or op.properties.get("static_tile_sizes") or ()
    return 1 + sum(size != 0 for size in sizes)


def _take_attributes(op: Operation, attributes: dict[str, Attribute]) -> bool:
    """Move those that had other names or types to the op. Tells whether there were any."""
    upgraded = upgraded_attributes(op, attributes)
    for key in (*upgraded, *RENAMED.get(op.name, ())):
        attributes.pop(key, None)
    op.absorb(upgraded)
    return bool(upgraded)


for step in STEPS:
    spelling = Spelling("old_step_form", OPS[f"transform.{step.new or step.old}"], partial(_read_step, step))
    add_upgrade(f"transform.{step.old}", spelling, step.before)
    if "." not in step.old:  # inside a sequence, it needs no prefix
        add_upgrade(step.old, spelling, step.before)


@completes(tiling.Fuse, structured.Pad)
def rename_attributes(op: Operation, b: Builder) -> Outcome:
    """its attributes had other names"""
    if any(array_of(I64).decode(op.attributes.pop("hoist_paddings", None)) or ()):
        raise op.error(
            "has no equivalent in MLIR 22 with 'hoist_paddings'; follow it with transform.structured.hoist_pad"
        )
    if BOOL.decode(op.attributes.pop("copy_back", None)) is False:
        op.properties["copy_back_op"] = "none"
    return op if _take_attributes(op, op.attributes) else None


@completes(*(OPS[f"transform.{name}"] for name in GAINED_RESULTS))
def add_results(op: Operation, b: Builder) -> Outcome:
    """it had fewer results"""
    missing = len(op.result_fields) - len(op.results)
    if missing <= 0 or (not op.results and len(op.result_fields) > 1):
        return None
    op.results += [Value(ANY_OP, op) for _ in range(missing)]
    return op


@older_format(before=rf"[^%]*{HANDLE}{DICTIONARY}(?!:)")
class Match(navigation.Match):
    target = Operand(exactly(ANY_OP))
    found = Result(exactly(ANY_OP))
    format = str(navigation.Match.format).partition(": functional_type")[0]


@upgrades(navigation.Match)
def match_modern_names(op: navigation.Match, b: Builder) -> Outcome:
    """the ops that it looks for have other names today"""
    names = tuple(MODERN_NAMES.get(name, name) for name in op.names or ())
    for name in names:
        if name not in OPS and name in UPGRADES:
            op.warn(f"looks for '{name}', and will find none: such ops are upgraded as they are read")
    if names == (op.names or ()):
        return None
    op.names = names
    return op


@reads("old_sequence_form", sequences.Steps, spelled=["transform.sequence", "sequence"], before=UNTYPED_SEQUENCE)
def read_sequence(r: Reader, kind: Kind, root: Name | None, mode: str | None, body: RegionNode) -> Operation:
    """Its root had no type, and at first it always passed failures on."""
    region = r.region(body, terminator=sequences.Yield)
    mode = one_of(mode or "propagate", ["propagate", "suppress"])
    return kind(root and r.value(root, ANY_OP), failure_propagation_mode=mode, body=region)


_APPLY_PASS = spelling_for(rule_sets.ApplyRegisteredPass)


@reads(_APPLY_PASS.rule, _APPLY_PASS.kind, spelled=[_APPLY_PASS.kind.name], before=r'[^:{]*\{\s*options\s*=\s*"')
def read_pass_options(r: Reader, kind: Kind, *parts: Any) -> Operation:
    """{options = "a=1 b"}  →  with options = {"a" = "1", "b"}"""
    text = STRING.decode(r.attributes["options"]) or ""
    words = (word.partition("=") for word in text.split())
    options = {name: StringAttr(value) if equals else UnitAttr() for name, equals, value in words}
    r.attributes["options"] = DictionaryAttr.of(options)
    op: Operation = _APPLY_PASS.read(r, kind, *parts)
    return op

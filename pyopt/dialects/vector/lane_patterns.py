"""Canonical patterns for the ops that put lanes of several values together, or take one vector apart."""

from __future__ import annotations

from pyopt.dialects import ub
from pyopt.dialects.vector.axes import UNIT, axes_of
from pyopt.dialects.vector.elements import POISON_INDEX, Broadcast, Extract, FromElements, Insert, ToElements
from pyopt.dialects.vector.kinds import combine, kinds_for
from pyopt.dialects.vector.reductions import MultiDimReduction, Reduction
from pyopt.dialects.vector.shapes import BitCast, ExtractStridedSlice, InsertStridedSlice, ShapeCast, Shuffle
from pyopt.dialects.vector.view_patterns import Subscript, View, lanes_of
from pyopt.ir import Builder, DenseElements, Dialect, ScalarAttr, ScalarType, Value, VectorType, as_int
from pyopt.rewrite import Outcome

DIALECT = Dialect("vector")
MOST_LANES = 256  # an insertion or a shuffle is not folded into a longer constant


def _lanes(value: Value) -> list[int] | None:
    """The bits of each lane of a small constant."""
    match value.constant:
        case ScalarAttr(bits):
            return [bits]
        case DenseElements() as dense if not value.type.scalable and value.type.size <= MOST_LANES:
            return dense.bits * (value.type.size if dense.is_splat else 1)
    return None


def _repeated(value: Value) -> Value | None:
    """The scalar that is in every lane."""
    source = value.owner.source if isinstance(value.owner, Broadcast) else value
    return None if isinstance(source.type, VectorType) else source


@DIALECT.pattern(Extract, Insert)
def poison_bad_position(op: Extract | Insert, b: Builder) -> Outcome:
    """extract %v[-1]  →  poison"""
    is_bad = POISON_INDEX in op.static_position or POISON_INDEX in map(as_int, op.dynamic_position)
    return b(ub.Poison(result=op.result.type)) if is_bad else None


@DIALECT.pattern(Insert, InsertStridedSlice)
def insert_constant(op: Insert | InsertStridedSlice, b: Builder) -> Outcome:
    """insert 7 into dense<[1, 2]>[0]  →  dense<[7, 2]>"""
    if (part := _lanes(op.value_to_store)) is None or (lanes := _lanes(op.dest)) is None:
        return None
    if isinstance(op, Insert) and not op.is_static:
        return None
    rank = op.dest.type.rank
    offsets = op.offsets if isinstance(op, InsertStridedSlice) else (*op.known_position, *[0] * rank)[:rank]
    lead = rank - len(axes_of(op.value_to_store.type))
    subscripts = [Subscript(offset, dim - lead if dim >= lead else None) for dim, offset in enumerate(offsets)]
    for lane, bits in zip(lanes_of(View(op.value_to_store.type, op.dest, subscripts)), part, strict=True):
        lanes[lane] = bits
    return b.materialize(DenseElements.from_bits(op.result.type, lanes))


@DIALECT.pattern(Insert, InsertStridedSlice)
def insert_what_is_there(op: Insert | InsertStridedSlice, b: Builder) -> Outcome:
    """insert %x into (broadcast %x)  →  broadcast %x,  and a slice put back where it came from"""
    taken = op.value_to_store.owner
    if isinstance(op, InsertStridedSlice) and isinstance(taken, ExtractStridedSlice) and taken.source is op.dest:
        return op.dest if (*taken.offsets, *[0] * len(op.offsets))[: len(op.offsets)] == op.offsets else None
    return op.dest if (scalar := _repeated(op.dest)) and scalar is _repeated(op.value_to_store) else None


@DIALECT.pattern(Insert)
def skip_overwritten(op: Insert, b: Builder) -> Outcome:
    """insert %y into (insert %x into %v[i])[i]  →  insert %y into %v[i]"""
    if not isinstance(inner := op.dest.owner, Insert) or inner.position[: len(op.position)] != op.position:
        return None
    op.dest = inner.dest
    return op


@DIALECT.pattern(Insert)
def gather_inserted_elements(op: Insert, b: Builder) -> Outcome:
    """A chain that inserts every element  →  from_elements"""
    type = op.result.type
    ends_chain = not any(isinstance(user, Insert) for user in op.result.users)
    if len(op.static_position) < type.rank or type.scalable or not ends_chain:
        return None
    elements: dict[tuple[int, ...], Value] = {}
    link: object = op
    while isinstance(link, Insert) and link.is_static and len(link.static_position) == type.rank:
        elements.setdefault(link.known_position, link.value_to_store)
        link = link.dest.owner if len(link.dest.users) == 1 else None
    if len(elements) < max(type.size, 2):
        return None
    return b(FromElements([elements[position] for position in sorted(elements)], result=type))


@DIALECT.pattern(Shuffle)
def shuffle_known_lanes(op: Shuffle, b: Builder) -> Outcome:
    """A shuffle of constants, or of one scalar repeated. A poison lane takes the value of another."""
    known = [value for value in op.operands if not isinstance(value.owner, ub.Poison)]
    if not known:
        return b(ub.Poison(result=op.result.type))
    if (scalar := _repeated(known[0])) and scalar is _repeated(known[-1]):
        return b(Broadcast(scalar, result=op.result.type))
    if not (filler := _lanes(known[0])) or not _lanes(known[-1]):
        return None
    lanes = [bits for value in op.operands for bits in _lanes(value) or filler[:1] * value.type.size]
    row = op.result.type.size // len(op.mask)
    shuffled = [bits for at in op.mask for bits in lanes[max(at, 0) * row :][:row]]
    return b.materialize(DenseElements.from_bits(op.result.type, shuffled))


@DIALECT.pattern(ToElements)
def take_elements_before_broadcast(op: ToElements, b: Builder) -> Outcome:
    """to_elements (broadcast %v)  →  the elements of %v, repeated"""
    if not isinstance(inner := op.source.owner, Broadcast) or op.source.type.scalable:
        return None
    if not isinstance(inner.source.type, VectorType):
        return [inner.source] * len(op.results)
    whole = View.whole(op.source)
    view = whole.of(inner.source, whole.subscripts[len(whole.subscripts) - inner.source.type.rank :])
    elements = b.insert(ToElements(inner.source)).results
    return [elements[lane] for lane in lanes_of(view)]


@DIALECT.pattern(BitCast)
def bitcast_constant(op: BitCast, b: Builder) -> Outcome:
    """The same bytes, as another type."""
    elements = op.source.type.element, op.result.type.element
    if not all(isinstance(element, ScalarType) and element.width % 8 == 0 for element in elements):
        return None
    if not isinstance(dense := op.source.constant, DenseElements) or not _lanes(op.source):
        return None
    data = dense.data * (op.source.type.size if dense.is_splat else 1)
    return b.materialize(DenseElements.from_data(op.result.type, data))


@DIALECT.pattern(Reduction)
def reduce_one_element(op: Reduction, b: Builder) -> Outcome:
    """reduction <add> %v, %acc : vector<1xf32>  →  %acc + extract %v[0]"""
    if any(axis != UNIT for axis in axes_of(op.vector.type)):
        return None
    element = b(Extract.at(op.vector, [0] * op.vector.type.rank))
    return combine(b, op.kind, op.acc, element) if op.acc else element


@DIALECT.pattern(MultiDimReduction)
def reduce_unit_dimensions(op: MultiDimReduction, b: Builder) -> Outcome:
    """multi_reduction <add> %v, %acc [1] : vector<4x1xf32>  →  %acc + shape_cast %v"""
    axes = axes_of(op.source.type)
    only_units = all(axes[dim : dim + 1] == (UNIT,) for dim in op.reduction_dims)
    if not only_units or op.kind not in kinds_for(op.source.type.element):
        return None
    is_vector = isinstance(op.result.type, VectorType)
    part = ShapeCast(op.source, result=op.result.type) if is_vector else Extract.at(op.source, [0] * len(axes))
    return combine(b, op.kind, op.acc, b(part))

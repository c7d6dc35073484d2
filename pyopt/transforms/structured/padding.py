"""Padding gives partial tiles static shapes, and hoisting it does the copying once for several loops."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.code_motion import is_defined_before
from pyopt.analysis.padding import Padding, harmless_padding, padding_obstacle
from pyopt.analysis.structured import is_array, linear_terms
from pyopt.dialects import affine, bufferization, linalg, scf, shaped, tensor
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    Block,
    Builder,
    ComplexType,
    Index,
    Operation,
    ScalarAttr,
    TensorType,
    Type,
    Value,
    index,
)
from pyopt.ir.affine import Dim, Expr, ceildiv, dims
from pyopt.rewrite import Refused
from pyopt.transforms.structured.decompose import pad_high
from pyopt.transforms.structured.generic import as_structured, transposed
from pyopt.transforms.tile import StructuredTiling

CopyBack = Literal["bufferization.materialize_in_destination", "linalg.copy", "none"]

d0, d1, d2 = dims(3)


class Padded(NamedTuple):
    op: linalg.Structured
    pads: list[Operation]
    copies: list[Operation]  # of the results, back into the original outputs


class Hoisted(NamedTuple):
    pad: tensor.Pad
    loops: list[Operation]  # around it, which fill a tensor with its tiles


def pad(
    op: Operation,
    loops: Sequence[int],
    values: Sequence[Attribute | None] = (),
    *,
    multiples: Sequence[Index] = (),
    nofold: Collection[int] = (),
    copy_back: CopyBack = "bufferization.materialize_in_destination",
    dynamic: bool = False,
) -> Padded:
    """op(tiles)  →  extract_slice(op(pad(tiles))), where each of these loops gets the greatest extent that it can have

    That is rounded up to its entry in `multiples`. With `dynamic` it is the actual extent that is rounded up. `values`
    pads each operand; where it has none, a harmless one is sought. The operands in `nofold` are copied in any case.
    """
    op = as_structured(op, "padded", on_tensors=True)
    rounding = _rounding(op, loops, multiples)
    known = StructuredTiling(op).known_extents()
    static = {loop: _static_extent(op, loop, known[loop], multiple, dynamic) for loop, multiple in rounding.items()}
    grown = [loop for loop in rounding if static[loop] is None or static[loop] != known[loop]]
    positions = [
        at for at, map in enumerate(op.maps) if is_array(op.operands[at]) and (at in nofold or map.dims & {*grown})
    ]
    padding = _checked_padding(op, grown, values, positions)

    b = Builder(op)
    extents = list(StructuredTiling(op).extents(b))
    padded = list(extents)
    for loop in grown:
        bound = extents[loop] if dynamic else upper_bound(extents[loop]) or 0
        padded[loop] = affine.apply(b, ceildiv(d0, d1) * d1, [bound, rounding[loop]])
    operands, pads = list(op.operands), list[Operation]()
    for at in positions:
        sizes = [
            _padded_size(b, operands[at], dim, expr, extents, padded) for dim, expr in enumerate(op.maps[at].results)
        ]
        pads.append(pad_high(b, operands[at], sizes, b.materialize(padding[at]), nofold=at in nofold))
        operands[at] = pads[-1].result
    new = b.insert(op.on(operands[: len(op.inputs)], operands[len(op.inputs) :]))

    results, copies = [], list[Operation]()
    for result, output in zip(new.results, op.outputs, strict=True):
        part = shaped.take_slice(b, result, [0] * output.type.rank, shaped.sizes(b, output))
        part = shaped.cast(b, part, output.type)
        if copy_back != "none":
            is_copy = copy_back == "linalg.copy"
            copies.append(b.insert((linalg.copy if is_copy else bufferization.MaterializeInDestination)(part, output)))
        results.append(part if copy_back == "none" else copies[-1].result)
    op.replace_with(results, new)
    return Padded(new, pads, copies)


def _rounding(op: linalg.Structured, loops: Sequence[int], multiples: Sequence[Index]) -> dict[int, Index]:
    if not all(0 <= loop < len(op.iterators) for loop in loops):
        raise Refused(op, f"it does not have all of the loops {list(loops)}", "padded")
    if multiples and len(multiples) != len(loops):
        raise Refused(op, f"it is given {len(multiples)} multiples for {len(loops)} loops", "padded")
    for multiple in map(shaped.known, multiples):
        is_valid = (
            multiple > 0 if isinstance(multiple, int) else multiple.type is index and is_defined_before(multiple, op)
        )
        if not is_valid:
            raise Refused(
                op, "a multiple is neither a positive number nor an index that is computed before it", "padded"
            )
    return dict(zip(loops, map(shaped.known, multiples or [1] * len(loops)), strict=True))


def _static_extent(
    op: linalg.Structured, loop: int, extent: Index | None, multiple: Index, dynamic: bool
) -> int | None:
    """The extent of a loop after padding, if it will be static."""
    bound = None if extent is None or (dynamic and not isinstance(extent, int)) else upper_bound(extent)
    if bound is None and not dynamic:
        raise Refused(op, f"the extent of loop {op.loop_names[loop]} has no known bound; tile it first", "padded")
    return ceildiv(bound, multiple) * multiple if bound is not None and isinstance(multiple, int) else None


def _checked_padding(
    op: linalg.Structured, grown: Collection[int], values: Sequence[Attribute | None], positions: Sequence[int]
) -> Padding:
    padding = harmless_padding(op, grown, {at: value for at, value in enumerate(values) if value and at in positions})
    for at in positions:
        element = op.operands[at].type.element
        if _type_of(padding.get(at)) is not element:
            raise Refused(op, f"its operand {at} needs a padding value of type '{element}'", "padded")
        for expr in (expr for expr in op.maps[at].results if not expr.dims.isdisjoint(grown)):
            if (linear := linear_terms(expr)) is None or min(linear[0].values()) < 0:
                raise Refused(op, f"its operand {at} does not grow at its end as the loops do", "padded")
    if reason := padding_obstacle(op, grown, padding):
        raise Refused(op, reason, "padded")
    return padding


def _type_of(value: Attribute | None) -> Type | None:
    match value:
        case ScalarAttr():
            return value.type
        case ArrayAttr([ScalarAttr() as real, ScalarAttr() as imaginary]) if real.type is imaginary.type:
            return ComplexType(real.type)
    return None


def _padded_size(b: Builder, operand: Value, dim: int, expr: Expr, old: list[Index], new: list[Index]) -> Index:
    """The size that one dimension of an operand needs, once the loops have their new extents."""
    if isinstance(expr, Dim) and new[expr.position] != old[expr.position]:
        return new[expr.position]
    size = shaped.dim(b, operand, dim)
    if all(new[loop] == old[loop] for loop in expr.dims):
        return size
    needed = affine.apply(b, expr.substitute([loop - 1 for loop in dims(len(new))]) + 1, new)
    return affine.maximum(b, [d0, d1], [needed, upper_bound(size) or size])


def hoist_pad(op: Operation, count: int, transpose: Sequence[int] = ()) -> Hoisted:
    """for i, j { pad(tile j) }  →  for j { packed[j] = pad(tile j) }; for i, j { packed[j] }

    It leaves the `count` innermost loops. The tiles are stored with their dimensions in the order `transpose`.
    """
    if not isinstance(op, tensor.Pad) or not op.result.type.is_static:
        raise Refused(op, "it is not a tensor.pad with a static shape", "hoisted")
    if transpose and sorted(transpose) != list(range(op.result.type.rank)):
        raise Refused(op, f"{list(transpose)} is not an order of its dimensions", "hoisted")
    nest = _loops_around(op, count)
    needed, packing = _backward_slice(op, nest)

    b, order = Builder(nest[0], op.location), list(transpose or range(op.result.type.rank))
    shape = [op.result.type.static_shape[dim] for dim in order]
    copies: dict[Value, Value] = {}
    _copy_ops(b, needed, None, packing, copies)
    counts = [affine.maximum(b, [d0, 0], [_trips_until(b, loop, loop.upper_bound, copies)]) for loop in packing]
    packed = shaped.allocate(b, TensorType, [*counts, *shape], op.result.type.element)

    def window(b: Builder, copies: Mapping[Value, Value]) -> tuple[list[Index], list[Index]]:
        places = [_trips_until(b, loop, loop.induction_variable, copies) for loop in packing]
        return [*places, *[0] * len(shape)], [*[1] * len(packing), *shape]

    loops: list[scf.For] = []
    for loop in packing:
        lower, upper, step = (copies.get(bound, bound) for bound in loop.operands[:3])
        loops.append(scf.for_loop(b, lower, upper, step, [packed]))
        b, packed = b.at(loops[-1].body.terminator), loops[-1].iter_args[0]
        copies[loop.induction_variable] = loops[-1].induction_variable
        _copy_ops(b, needed, loop, packing, copies)
    hoisted = b.insert(op.clone(copies))
    packed = shaped.insert_slice(b, transposed(b, hoisted.result, order), packed, *window(b, copies))
    for loop in reversed(loops):
        loop.body.terminator.set_operands([packed])
        packed = loop.result

    b = Builder(op)
    tile = shaped.take_slice(b, packed, *window(b, {}), drop=range(len(packing)))
    op.replace_with([transposed(b, tile, linalg.inverse_permutation(order))], hoisted)
    return Hoisted(hoisted, [*loops])


def _loops_around(op: Operation, count: int) -> list[scf.For]:
    """Outermost first."""
    nest: list[scf.For] = []
    for loop in op.ancestors():
        if len(nest) >= count or not isinstance(loop, scf.For) or loop.step.type is not index:
            break
        nest.insert(0, loop)
    if not nest:
        raise Refused(op, "there is no scf.for to hoist it out of", "hoisted")
    return nest


def _backward_slice(op: tensor.Pad, nest: list[scf.For]) -> tuple[dict[Operation, set[scf.For]], list[scf.For]]:
    """What has to be hoisted along with the pad, and which loops the pad varies in.

    The first has the ops in the nest that the pad needs, in order, each with the loops that it varies in.
    """
    varies: dict[Operation, set[scf.For]] = {}

    def loops_of(values: Sequence[Value]) -> set[scf.For]:
        found: set[scf.For] = set()
        for value in (value for value in values if value.is_defined_in(nest[0])):
            if isinstance(owner := value.owner, Block):
                loop = next((loop for loop in nest if value is loop.induction_variable), None)
                if loop is None or loops_of(loop.operands[:3]):
                    raise Refused(op, "it depends on what a loop carries, or on a loop whose bounds vary", "hoisted")
                found.add(loop)
                continue
            if owner not in varies:
                if owner.all_effects():
                    raise Refused(op, f"it depends on '{owner.name}', which has side effects", "hoisted")
                varies[owner] = loops_of([*owner.operands, *owner.captured_values()])
            found |= varies[owner]
        return found

    if op.all_effects():
        raise Refused(op, "its body has side effects", "hoisted")
    own = loops_of([*op.operands, *op.captured_values()])
    return varies, [loop for loop in nest if loop in own]


def _copy_ops(
    b: Builder,
    needed: Mapping[Operation, set[scf.For]],
    loop: scf.For | None,
    packing: list[scf.For],
    copies: dict[Value, Value],
) -> None:
    """Copy the needed ops for which `loop` is the innermost that they vary in. None is for those that never vary."""
    for op, loops in needed.items():
        if max(loops, key=packing.index, default=None) is loop:
            b.insert(op.clone(copies))


def _trips_until(b: Builder, loop: scf.For, end: Value, copies: Mapping[Value, Value]) -> Index:
    """How many iterations the loop makes before its variable reaches `end`."""
    operands = [copies.get(value, value) for value in (end, loop.lower_bound, loop.step)]
    return affine.apply(b, ceildiv(d0 - d1, d2), operands)

"""Data tiling: an op works on operands that linalg.pack has laid out tile by tile."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from pyopt.analysis.bounds import divides
from pyopt.analysis.padding import harmless_padding, padding_obstacle
from pyopt.dialects import affine, linalg, shaped
from pyopt.ir import Builder, Index, Operation, TensorType, Value, split_indices
from pyopt.ir.affine import Dim, Expr, ceildiv, dims
from pyopt.rewrite import Refused
from pyopt.transforms.structured.generic import as_structured, rebuild, require_any_order
from pyopt.transforms.tile import StructuredTiling
from pyopt.transforms.tile.api import cuts_from

T = TypeVar("T")
RelayoutT = TypeVar("RelayoutT", bound=linalg.Relayout)


class Packed(NamedTuple):
    op: linalg.Generic
    packs: list[linalg.Pack]
    unpacks: list[linalg.UnPack]


def pack(op: Operation, sizes: Sequence[Index]) -> Packed:
    """op(a, b)  →  unpack(generic(pack a, pack b)), with a new inner loop for each size that is not 0"""
    op = as_structured(op, "packed", on_tensors=True)
    rank = len(op.iterators)
    if len(sizes) != rank:
        raise Refused(op, f"it has {rank} loops, but is given {len(sizes)} sizes", "packed")
    tiles = cuts_from(op, rank, sizes, action="packed")
    require_any_order(op, "packed")
    packed_dims = [_operand_dims(op, at, list(tiles)) for at in range(len(op.operands))]
    extents = StructuredTiling(op).known_extents()
    uneven = [loop for loop, size in tiles.items() if (extent := extents[loop]) is None or not divides(size, extent)]
    padding = harmless_padding(op, uneven, {})
    if any(at not in padding for at, own in enumerate(packed_dims) if own.keys() & {*uneven}):
        raise Refused(op, "its elements are not numbers, so it cannot be padded to whole tiles", "packed")
    if reason := padding_obstacle(op, uneven, padding):
        raise Refused(op, reason, "packed")

    b, inner = Builder(op), {loop: Dim(rank + number) for number, loop in enumerate(tiles)}
    packs: dict[int, linalg.Pack] = {}
    for at, own in enumerate(packed_dims):
        if own:
            is_padded = at in padding and (own.keys() & {*uneven} or not op.operands[at].type.is_static)
            value = b.materialize(padding[at]) if is_padded else None
            packs[at] = _pack(b, op.operands[at], {dim: tiles[loop] for loop, dim in own.items()}, value)
    operands = [packs[at].result if at in packs else operand for at, operand in enumerate(op.operands)]
    maps = [
        map.replace(num_dims=rank + len(tiles), results=(*map.results, *(inner[loop] for loop in own)))
        for map, own in zip(op.maps, packed_dims, strict=True)
    ]
    iterators = [*op.iterators, *(op.iterators[loop] for loop in tiles)]
    old_loops: list[Expr] = list(dims(rank))
    for number, loop in enumerate(tiles):  # the tile sizes follow the loops, as further dimensions
        old_loops[loop] = Dim(loop) * Dim(len(iterators) + number) + inner[loop]
    generic = rebuild(b, op, operands, maps, iterators, old_loops, list(tiles.values()))

    results, unpacks = list(generic.results), []
    for at in (at for at in packs if at >= len(op.inputs)):
        number, layout = at - len(op.inputs), packs[at]
        unpacks.append(b.insert(linalg.UnPack(results[number], layout.source, layout.inner_tiles, **layout.properties)))
        results[number] = unpacks[-1].result
    op.replace_with(results, generic)
    return Packed(generic, list(packs.values()), unpacks)


def _operand_dims(op: linalg.Structured, position: int, loops: Sequence[int]) -> dict[int, int]:
    """The dimension of an operand that each of these loops runs along."""
    packed_dims = {}
    for loop in loops:
        match [(dim, expr) for dim, expr in enumerate(op.maps[position].results) if loop in expr.dims]:
            case [(dim, Dim())]:
                packed_dims[loop] = dim
            case [_, *_]:
                reason = f"loop {op.loop_names[loop]} has no dimension of its own in operand {position}"
                raise Refused(op, reason, "packed")
    return packed_dims


def _pack(b: Builder, source: Value, tiles: dict[int, Index], padding: Value | None) -> linalg.Pack:
    sizes = enumerate(shaped.sizes(b, source))
    counts = [affine.apply(b, ceildiv(*dims(2)), [size, tiles.get(dim, 1)]) for dim, size in sizes]
    dest = shaped.allocate(b, TensorType, [*counts, *tiles.values()], source.type.element)
    static, dynamic = split_indices(tiles.values())
    return b.insert(linalg.Pack(source, dest, padding, dynamic, inner_dims_pos=tuple(tiles), static_inner_tiles=static))


def pack_transpose(relayout: Operation, op: Operation, outer: Sequence[int] = (), inner: Sequence[int] = ()) -> Packed:
    """Reorder the outer and the inner dimensions of one packed operand, given by its pack or by its result's unpack."""
    op = as_structured(op, "transposed", on_tensors=True)
    old, unpack = _relayouts(relayout, op)
    rank, tile_count = old.source.type.rank, len(old.inner_dims_pos)
    for order, count in (outer, rank), (inner, tile_count):
        if order and sorted(order) != list(range(count)):
            raise Refused(old, f"{list(order)} is not an order of {count} dimensions", "transposed")
    outer, inner = outer or range(rank), inner or range(tile_count)
    order, position = [*outer, *(rank + dim for dim in inner)], op.operands.index(old.result)

    b = Builder(old)
    type = old.dest.type.replace(shape=_permuted(old.dest.type.shape, order))
    dest = shaped.allocate_as(b, type, _permuted(shaped.sizes(b, old.dest), order))
    new = _reordered(b, old, old.source, dest, outer, inner)
    operands, maps = list(op.operands), list(op.maps)
    operands[position] = new.result
    maps[position] = maps[position].replace(results=_permuted(maps[position].results, order))
    generic = rebuild(Builder(op), op, operands, maps, op.iterators, dims(len(op.iterators)))
    unpacks = []
    if unpack:
        source = generic.results[position - len(op.inputs)]
        unpacks.append(_reordered(Builder(unpack), unpack, source, unpack.dest, outer, inner))
        unpack.replace_with(unpacks[0].results, unpacks[0])
    op.replace_with(generic.results, generic)
    old.replace_with(new.results, new)
    return Packed(generic, [new], unpacks)


def _relayouts(relayout: Operation, op: linalg.Structured) -> tuple[linalg.Pack, linalg.UnPack | None]:
    """The pack of one operand and, if that is an output, the unpack of its result."""
    old: object = relayout
    if isinstance(relayout, linalg.UnPack) and relayout.source.owner is op:
        old = op.shape_source(relayout.source).owner
    if not isinstance(old, linalg.Pack) or [user for user, _ in old.result.uses()] != [op]:
        raise Refused(relayout, f"it is no pack or unpack that only serves this '{op.name}'", "transposed")
    if (position := op.operands.index(old.result)) < len(op.inputs):
        return old, None
    match op.results[position - len(op.inputs)].uses():
        case [(linalg.UnPack() as unpack, 0)]:
            return old, unpack
    raise Refused(old, "it packs an output whose result is not only unpacked", "transposed")


def _reordered(
    b: Builder, op: RelayoutT, source: Value, dest: Value, outer: Sequence[int], inner: Sequence[int]
) -> RelayoutT:
    new = b.insert(op.remade([source, dest, *op.operands[2:]], [dest.type]))
    new.outer_dims_perm, new.inner_dims_pos = _permuted(op.outer_order, outer), _permuted(op.inner_dims_pos, inner)
    new.static_inner_tiles, new.inner_tiles = split_indices(_permuted(op.tiles, inner))
    return new


def _permuted(items: Sequence[T], order: Sequence[int]) -> tuple[T, ...]:
    return tuple(items[at] for at in order)

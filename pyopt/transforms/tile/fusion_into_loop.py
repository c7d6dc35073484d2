"""Fusing a producer into a loop that exists already."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.code_motion import may_move_down
from pyopt.analysis.partitions import is_partition
from pyopt.dialects import scf, shaped, tensor
from pyopt.ir import Builder, Operation, Value
from pyopt.ir.interfaces.loops import Loop, RangeLoop
from pyopt.ir.interfaces.shape import ReifiesShape
from pyopt.rewrite import Refused, is_masked
from pyopt.transforms.tile.api import Tiled
from pyopt.transforms.tile.interface import Piece, Slicer, Tileable, Window
from pyopt.transforms.tile.ops import tiling_of
from pyopt.transforms.utils.tidy import erase_if_dead


class _InitialValue(NamedTuple):
    """A result of the producer that is the initial value of a tensor that the loop carries."""

    result: Value
    position: int  # among the loop's operands
    slices: list[tensor.ExtractSlice]  # of the block argument that stands for it
    is_partition: bool  # if so, the loop can start from the producer's destination instead


def fuse_into(producer: Operation, loop: Operation) -> Tiled:
    """t = producer; loop { extract_slice t }  →  loop { producer on slices }

    A use that is not such a slice gets a copy of the whole producer. Users after the loop get the tiles, as one
    more result of the loop, if those make up the whole. Otherwise the producer stays for them.
    """
    if producer.contains(loop) or loop.contains(producer):
        raise Refused(producer, "it does not stand outside the loop", "fused")
    if producer.all_effects():
        raise Refused(producer, "it has side effects", "fused")
    tiling = tiling_of(producer)
    uses = [(result, user) for result in producer.results for user in result.users if loop in user.ancestors()]
    starts = loop.initial_values().items() if isinstance(loop, Loop) else ()
    initial_values = [
        _as_initial_value(tiling, loop, argument, result) for argument, result in starts if result.owner is producer
    ]
    if not uses and not initial_values:
        raise Refused(producer, "the loop does not use it", "fused")
    if not may_move_down(producer, loop):
        raise Refused(producer, "a tensor that it reads may be overwritten or freed before the loop ends", "fused")

    pieces = [piece for result, user in uses if (piece := _fuse_use(tiling, result, user, loop))]
    for result, position, slices, starts_from_destination in initial_values:
        assert tiling is not None
        for taken in slices:
            pieces.append(_compute_slice(tiling, result, taken, taken.source if starts_from_destination else None).op)
        if starts_from_destination:
            loop.set_operand(position, tiling.destinations(Builder(loop))[result.position])
    erase_if_dead(producer)
    return Tiled(pieces, [loop])


def _fuse_use(tiling: Tileable | None, result: Value, user: Operation, loop: Operation) -> Operation | None:
    """Give one user in the loop a producer of its own, and give that back. A tensor.dim needs none."""
    producer = result.owner
    assert isinstance(producer, Operation)
    if isinstance(user, tensor.ExtractSlice) and tiling and _can_compute(tiling, result, user):
        later = [each for each in result.users if _comes_after(each, loop)]
        if later and isinstance(loop, scf.For | scf.Forall) and user.parent is loop.body and is_partition([loop], user):
            return _compute_and_yield(tiling, result, user, loop, later)
        return _compute_slice(tiling, result, user, None).op
    if (
        isinstance(user, tensor.Dim)
        and isinstance(producer, ReifiesShape)
        and (same_shape := producer.shape_source(result))
    ):
        user.source = same_shape
        return None
    is_in_closed_region = is_masked(user) or isinstance(user, tensor.ParallelInsertSlice)  # no other op may be there
    copy = Builder((user.parent_op or user) if is_in_closed_region else user).insert(producer.clone())
    result.replace_uses(copy.results[result.position], [user])
    return copy


def _window(taken: tensor.ExtractSlice) -> Window:
    return Window.dense(*([shaped.known(index) for index in part] for part in (taken.mixed_offsets, taken.mixed_sizes)))


def _can_compute(tiling: Tileable, result: Value, taken: tensor.ExtractSlice) -> bool:
    is_dense = all(shaped.known(stride) == 1 for stride in taken.mixed_strides)
    return is_dense and tiling.can_compute(result.position, _window(taken))


def _compute_slice(tiling: Tileable, result: Value, taken: tensor.ExtractSlice, into: Value | None) -> Piece:
    b, window = Builder(taken, tiling.op.location), _window(taken)
    piece = tiling.compute(Slicer(b), result.position, window, into)
    part, _ = piece.results[result.position]
    if taken.dropped_dims:
        part = shaped.take_slice(b, part, [0] * len(window.sizes), window.sizes, drop=taken.dropped_dims)
    taken.replace_with([shaped.cast(b, part, taken.result.type)])
    return piece


def _comes_after(op: Operation, loop: Operation) -> bool:
    place = op.ancestor_in(loop.block)
    return place is not None and loop.is_before(place) and not isinstance(op, tensor.Dim)


def _compute_and_yield(
    tiling: Tileable, result: Value, taken: tensor.ExtractSlice, loop: scf.For | scf.Forall, later: list[Operation]
) -> Operation:
    """Fuse, and let the loop assemble the producer's whole result from its tiles, for the `later` users."""
    start = tiling.destinations(Builder(loop))[result.position]
    if isinstance(loop, scf.For):
        inside, final = loop.add_carried(start, start)
    else:
        loop.shared_outs = [*loop.shared_outs, start]
        inside, final = loop.body.add_argument(start.type), Value(start.type, loop)
        loop.results.append(final)
    window, b = _window(taken), Builder(loop.body.terminator)
    piece = _compute_slice(tiling, result, taken, inside)
    part = piece.results[result.position][0]
    if isinstance(loop, scf.For):
        loop.body.terminator.set_operand(final.position, shaped.insert_slice(b, part, inside, *window))
    else:
        b.at(loop.in_parallel.body).insert(tensor.ParallelInsertSlice.of([part, inside], *window))
    result.replace_uses(final, later)
    return piece.op


def _as_initial_value(tiling: Tileable | None, loop: Operation, argument: Value, result: Value) -> _InitialValue:
    """Follows a carried tensor down a nest of loops, to the slices that the innermost body takes of it."""
    assert isinstance(loop, Loop) and isinstance(result.owner, Operation)
    initial = list(loop.initial_values())
    position = len(loop.operands) - len(initial) + initial.index(argument)
    nest = [loop]
    while (inner := _updating_loop(argument)) is not None:
        nest.append(inner)
        argument = inner.iter_args[inner.init_args.index(argument)]
    slices = [user for user in argument.users if isinstance(user, tensor.ExtractSlice)]
    if not slices or not tiling or not all(_can_compute(tiling, result, taken) for taken in slices):
        raise Refused(result.owner, "the loop starts from its result, and takes no tiles of that", "fused")
    is_tiled = _updates_tiles(nest, argument, slices)
    if not is_tiled and not (loop.is_concurrent and len(nest) == 1):  # there, no iteration sees another's updates
        raise Refused(result.owner, "the loop starts from its result, and may not update each tile just once", "fused")
    return _InitialValue(result, position, slices, is_tiled)


def _users_of_elements(value: Value) -> list[tuple[Operation, int]]:
    return [(user, position) for user, position in value.uses() if not isinstance(user, tensor.Dim)]


def _is_yielded(value: Value, argument: Value) -> bool:
    """Whether an scf.for carries the value on, in place of one of its arguments."""
    return _users_of_elements(value) == [(argument.block.terminator, argument.position - 1)]


def _updating_loop(argument: Value) -> scf.For | None:
    """The inner loop that does all the updating of a tensor that an scf.for carries."""
    match _users_of_elements(argument):
        case [(scf.For() as inner, _)] if isinstance(argument.block.parent_op, scf.For):
            return inner if _is_yielded(inner.results[inner.init_args.index(argument)], argument) else None
    return None


def _updates_tiles(nest: list[Loop], argument: Value, slices: list[tensor.ExtractSlice]) -> bool:
    """Whether each iteration reads and replaces one tile of the tensor, and the tiles make up all of it."""
    match [use for use in _users_of_elements(argument) if use[0] not in slices]:
        case [(tensor.Insertion() as insertion, 1)] if all(insertion.is_at(taken) for taken in slices):
            loops = [loop for loop in nest if isinstance(loop, RangeLoop)]
            is_kept = not insertion.results or _is_yielded(insertion.result, argument)
            return loops == nest and is_kept and is_partition(loops, insertion)
    return False

"""The memref form of each op on tensors that has no control flow."""

from __future__ import annotations

from pyopt.analysis.aliasing import views_of
from pyopt.dialects import arith, bufferization, builtin, memref, scf, shaped, tensor, vector
from pyopt.ir import DenseElements, Effect, MemRefType, Operation, Value
from pyopt.ir.constraints import ANY_MEMREF
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.interfaces.effects import escapes_through
from pyopt.rewrite import Rules
from pyopt.transforms.bufferize import memrefs
from pyopt.transforms.bufferize.memrefs import buffer_type, is_tensor
from pyopt.transforms.bufferize.places import Place
from pyopt.transforms.bufferize.walk import OWNED, Bufferizer

RULES = Rules()


# New tensors.


@RULES.on(tensor.Empty, bufferization.AllocTensor)
def allocate(op: tensor.Empty | bufferization.AllocTensor, state: Bufferizer) -> None:
    """empty  →  alloc"""
    type, original = buffer_type(op.result.type), None
    if isinstance(op, bufferization.AllocTensor):
        type, original = type.replace(memory_space=op.memory_space), op.copy and state.read(op.copy)
    buffer = shaped.allocate_as(state.b, type, shaped.sizes(state.b, original) if original else op.mixed_sizes)
    if original:
        memrefs.copy(state.b, original, buffer)
    else:
        state.unspecified.add(op.result)
    state.replace(op, [state.own(buffer, op.block)])


@RULES.on(bufferization.DeallocTensor)
def leave_to_owner(op: bufferization.DeallocTensor, state: Bufferizer) -> None:
    """The block that owns the buffer frees it anyway."""
    state.replace(op)


@RULES.on(arith.Constant)
def use_global(op: arith.Constant, state: Bufferizer) -> None:
    """constant  →  get_global of a constant global, which equal constants share"""
    if not isinstance(op.value, DenseElements):
        raise op.error("cannot be bufferized: its elements are not numbers")
    type, key = buffer_type(op.result.type), (op.enclosing(builtin.Module), op.value)
    if key not in state.globals:
        stem = "x".join(map(str, (*type.shape, type.element)))
        name = state.symbols.fresh_name(op, "__constant_" + "".join(filter(str.isalnum, stem)))
        fields = {"sym_visibility": "private", "constant": True, "alignment": shaped.ALIGNMENT}
        state.globals[key] = memref.Global(sym_name=name, type=type, initial_value=op.value, **fields)
        state.globals[key].location = op.location
        state.symbols.add(op, state.globals[key])
    buffer = state.b(memref.GetGlobal(symbol=state.globals[key].sym_name, result=type))
    state.replace(op, [state.borrow(buffer, op.block)])


# Views.


def _view(op: Operation, state: Bufferizer, parent: Place, view: Value) -> None:
    """Give the op's result the place `view`, which is a part or another shape of `parent`."""
    if op.operands[0] in state.unspecified:
        state.unspecified.add(op.result)
    state.replace(op, [parent if view is parent.memref else Place(parent.buffer, view, parent, op)])


def _window(op: shaped.Slice, state: Bufferizer, place: Place) -> Value:
    whole = state.memref_at(place, op.whole)
    return shaped.take_slice(state.b, whole, op.mixed_offsets, op.mixed_sizes, op.mixed_strides, op.dropped_dims)


@RULES.on(tensor.Cast)
def keep_place(op: tensor.Cast, state: Bufferizer) -> None:
    """A cast tensor stays where it is, and each user casts the memref."""
    _view(op, state, state.place(op.source), state.place(op.source).memref)


@RULES.on(tensor.ExtractSlice)
def take_subview(op: tensor.ExtractSlice, state: Bufferizer) -> None:
    """extract_slice  →  subview"""
    _view(op, state, state.place(op.source), _window(op, state, state.place(op.source)))


@RULES.on(tensor.ExpandShape)
def expand(op: tensor.ExpandShape, state: Bufferizer) -> None:
    shape = op.result.type.shape if op.reassociation else (1,) * op.result.type.rank
    sizes = [state.b.index(size) for size, extent in zip(op.mixed_sizes, shape, strict=True) if extent is None]
    view = memref.ExpandShape(state.read(op.src), sizes, reassociation=op.reassociation, static_output_shape=shape)
    _view(op, state, state.place(op.src), state.b(view))


@RULES.on(tensor.CollapseShape)
def collapse(op: tensor.CollapseShape, state: Bufferizer) -> None:
    """Dimensions that might not be contiguous are collapsed in a copy."""
    place, source = state.place(op.src), state.read(op.src)
    if memref.collapsed_type(source.type, op.reassociation, surely=True) is None:
        place = state.duplicate(op.src, op)
        source = place.memref
    if not op.reassociation:
        source = memrefs.shaped_as(state.b, source, op.src.type.replace(shape=(1,) * op.src.type.rank))
    _view(op, state, place, state.b(memref.CollapseShape(source, reassociation=op.reassociation)))


@RULES.on(tensor.Reshape)
def reshape(op: tensor.Reshape, state: Bufferizer) -> None:
    place = state.place(op.source)
    if not isinstance(place.memref.type, MemRefType) or place.memref.type.layout:
        place = state.duplicate(op.source, op)
    type = buffer_type(op.result.type).replace(memory_space=place.memref.type.memory_space)
    _view(op, state, place, state.b(memref.Reshape(place.memref, state.read(op.shape), result=type)))


# Reads and updates.

MEMREF_COUNTERPARTS: dict[type[Operation], type[Operation]] = {
    tensor.Dim: memref.Dim,
    tensor.Rank: memref.Rank,
    tensor.Extract: memref.Load,
    tensor.Insert: memref.Store,
}


@RULES.on(*MEMREF_COUNTERPARTS, DestinationStyle, vector.TransferRead, vector.Gather)
def work_on_buffers(op: Operation, state: Bufferizer) -> None:
    """Rebuild the op on memrefs, as its memref counterpart if it has one. Results take their destinations' places."""
    state.visit_regions(op)
    updated = [result for result in op.results if is_tensor(result)]
    written: dict[int, Place] = {}
    for result in updated:
        assert isinstance(op, DestinationStyle)
        position = op.tied_position(result)
        written[position] = state.write(op, position)
        state.assign(result, written[position])
    operands = [
        state.memref_at(written[at], old) if at in written else state.read(old) for at, old in enumerate(op.operands)
    ]
    if type(op) not in MEMREF_COUNTERPARTS:
        op.set_operands(operands)
        op.results = [result for result in op.results if not is_tensor(result)]
        return
    counterpart = MEMREF_COUNTERPARTS[type(op)].assemble(operands, [] if updated else [op.result.type])
    if updated:
        state.b.insert(counterpart)
    else:
        op.result.replace_uses(state.b(counterpart))
    state.replaced.append(op)


@RULES.on(vector.Mask)
def drop_masked_result(op: vector.Mask, state: Bufferizer) -> None:
    """The masked op writes to a buffer, so there is nothing left to yield."""
    terminator = op.body.terminator
    if op.masked_op:
        state.visit(op.masked_op)
    for result, value in zip(op.results, terminator.operands, strict=True):
        if is_tensor(result):
            state.assign(result, state.place(value))
    terminator.set_operands([value for value in terminator.operands if not is_tensor(value)])
    op.results = [result for result in op.results if not is_tensor(result)]


def _copy_into(op: Operation, state: Bufferizer, window: shaped.Slice | None) -> None:
    """Put the first operand in the second, unless it was computed there."""
    source, dest = map(state.place, op.operands[:2])
    if source.is_slice(dest, window) if window else source is dest:
        state.replace(op, [dest])
        return
    dest = state.write(op, 1)
    if op.operands[0] not in state.unspecified:
        target = _window(window, state, dest) if window else state.memref_at(dest, op.operands[1])
        memrefs.copy(state.b, state.read(op.operands[0]), target)
    state.replace(op, [dest])


@RULES.on(tensor.InsertSlice)
def insert_slice(op: tensor.InsertSlice, state: Bufferizer) -> None:
    """insert_slice  →  copy to a subview"""
    _copy_into(op, state, None if op.is_everything else op)


@RULES.on(bufferization.MaterializeInDestination)
def materialize(op: bufferization.MaterializeInDestination, state: Bufferizer) -> None:
    if not op.fills_buffer:
        _copy_into(op, state, None)
        if state.place(op.result) is not state.place(op.dest):
            op.warn("gets a new buffer, because its destination is read-only or still needed")
        return
    source = state.place(op.source)
    overlaps = source.buffer.whole is op.dest and source.memref is not op.dest
    memrefs.copy(state.b, state.duplicate(op.source, op).memref if overlaps else state.read(op.source), op.dest)
    state.replace(op)


@RULES.on(scf.InParallel)
def insert_in_parallel(op: scf.InParallel, state: Bufferizer) -> None:
    """parallel_insert_slice  →  copy to a subview of the shared buffer, ahead of the terminator"""
    insertions = op.walk(tensor.ParallelInsertSlice)
    shared = {state.place(insertion.dest).buffer for insertion in insertions}
    sources = {}
    for insertion in insertions:
        source, dest = state.place(insertion.source), state.place(insertion.dest)
        if not (source is dest and insertion.is_everything) and not source.is_slice(dest, insertion):
            sources[insertion] = state.duplicate(insertion.source, op) if source.buffer in shared else source
        state.replace(insertion)
    for insertion, source in sources.items():
        memrefs.copy(
            state.b, state.memref_at(source, insertion.source), _window(insertion, state, state.place(insertion.dest))
        )


# Between tensors and the program's own memrefs.


@RULES.on(bufferization.ToTensor)
def adopt_buffer(op: bufferization.ToTensor, state: Bufferizer) -> None:
    """A `restrict` buffer is used as it is. Any other might change, so the tensor is a copy."""
    buffer = op.buffer
    if OWNED in op.attributes:
        place = state.own(buffer, op.block)
        state.keep_until(place.buffer, op)
    elif not op.restrict or (isinstance(buffer.type, MemRefType) and buffer.type.strided is None):
        place = state.own(memrefs.allocate_like(state.b, buffer), op.block)
        state.keep_until(place.buffer, op)
        memrefs.copy(state.b, buffer, place.memref)
    elif lender := state.lenders.get(buffer):
        place = Place(lender.buffer, buffer, lender)
    else:
        place = state.borrow(buffer, op.block, op.writable)
    state.replace(op, [place])


@RULES.on(bufferization.ToBuffer)
def lend_buffer(op: bufferization.ToBuffer, state: Bufferizer) -> None:
    """The memref is the tensor's own buffer, unless it escapes. Then it is a copy, which the program must free."""
    type, views = op.result.type, _aliases_unless_escaping(op.result)
    place = state.place_with_layout(op.tensor, type, op) if views else None
    if place is state.place(op.tensor) and not op.read_only:
        place = state.write(op, 0)
    place = place or state.borrow(state.new_buffer(op.tensor), op.block)
    if not memrefs.always_casts(state.memref_at(place, op.tensor).type, type):
        raise op.error(f"cannot be bufferized: a new buffer would not have the layout or memory space of '{type}'")
    buffer = state.cast(place, type)
    for view in views:
        state.note_uses(view, place)
    state.lenders |= dict.fromkeys([buffer, *views] if views else (), place)
    state.replace(op, [buffer])


def _aliases_unless_escaping(buffer: Value) -> list[Value]:
    """The memref and all its views, or an empty list if one of them escapes."""
    views = views_of(buffer)
    uses = (use for view in views for use in view.uses() if not isinstance(use[0], memref.ViewLike))
    return [] if any(_escapes(user, position) for user, position in uses) else views


def _escapes(op: Operation, position: int) -> bool:
    """Whether the op might free the memref in that operand, or pass it on."""
    if isinstance(op, memref.ExtractAlignedPointerAsIndex | builtin.UnrealizedConversionCast):
        return True
    value = op.operands[position]
    if escapes_through(op, value) or (Effect.FREE, value) in op.effects():
        return True
    return op.is_terminator or any(ANY_MEMREF.accepts(result.type) for result in op.results)

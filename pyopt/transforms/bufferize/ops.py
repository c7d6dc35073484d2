"""The memref form of each op on tensors that has no control flow."""

from __future__ import annotations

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
def allocate(op: tensor.Empty | bufferization.AllocTensor, s: Bufferizer) -> None:
    """empty  →  alloc"""
    type, original = buffer_type(op.result.type), None
    if isinstance(op, bufferization.AllocTensor):
        type, original = type.replace(memory_space=op.memory_space), op.copy and s.read(op.copy)
    buffer = shaped.allocate_as(s.b, type, shaped.sizes(s.b, original) if original else op.mixed_sizes)
    if original:
        memrefs.copy(s.b, original, buffer)
    else:
        s.unspecified.add(op.result)
    s.replace(op, [s.own(buffer, op.block)])


@RULES.on(bufferization.DeallocTensor)
def leave_to_owner(op: bufferization.DeallocTensor, s: Bufferizer) -> None:
    """The block that owns the buffer frees it anyway."""
    s.replace(op)


@RULES.on(arith.Constant)
def use_global(op: arith.Constant, s: Bufferizer) -> None:
    """constant  →  get_global of a constant global, which equal constants share"""
    if not isinstance(op.value, DenseElements):
        raise op.error("cannot be bufferized: its elements are not numbers")
    type, key = buffer_type(op.result.type), (op.enclosing(builtin.Module), op.value)
    if key not in s.globals:
        stem = "x".join(map(str, (*type.shape, type.element)))
        name = s.symbols.fresh_name(op, "__constant_" + "".join(filter(str.isalnum, stem)))
        fields = {"sym_visibility": "private", "constant": True, "alignment": shaped.ALIGNMENT}
        s.globals[key] = memref.Global(sym_name=name, type=type, initial_value=op.value, **fields)
        s.globals[key].location = op.location
        s.symbols.add(op, s.globals[key])
    buffer = s.b(memref.GetGlobal(symbol=s.globals[key].sym_name, result=type))
    s.replace(op, [s.borrow(buffer, op.block)])


# Views.


def _view(op: Operation, s: Bufferizer, parent: Place, view: Value) -> None:
    if op.operands[0] in s.unspecified:
        s.unspecified.add(op.result)
    s.replace(op, [parent if view is parent.memref else Place(parent.buffer, view, parent, op)])


def _window(op: shaped.Slice, s: Bufferizer, place: Place) -> Value:
    whole = s.memref_at(place, op.whole)
    return shaped.take_slice(s.b, whole, op.mixed_offsets, op.mixed_sizes, op.mixed_strides, op.dropped_dims)


@RULES.on(tensor.Cast)
def stay(op: tensor.Cast, s: Bufferizer) -> None:
    """A cast tensor stays where it is, and each user casts the memref."""
    _view(op, s, s.place(op.source), s.place(op.source).memref)


@RULES.on(tensor.ExtractSlice)
def take_subview(op: tensor.ExtractSlice, s: Bufferizer) -> None:
    """extract_slice  →  subview"""
    _view(op, s, s.place(op.source), _window(op, s, s.place(op.source)))


@RULES.on(tensor.ExpandShape)
def expand(op: tensor.ExpandShape, s: Bufferizer) -> None:
    shape = op.result.type.shape if op.reassociation else (1,) * op.result.type.rank
    sizes = [s.b.index(size) for size, extent in zip(op.mixed_sizes, shape, strict=True) if extent is None]
    view = memref.ExpandShape(s.read(op.src), sizes, reassociation=op.reassociation, static_output_shape=shape)
    _view(op, s, s.place(op.src), s.b(view))


@RULES.on(tensor.CollapseShape)
def collapse(op: tensor.CollapseShape, s: Bufferizer) -> None:
    """Dimensions that might not be contiguous are collapsed in a copy."""
    place, source = s.place(op.src), s.read(op.src)
    if memref.collapsed_type(source.type, op.reassociation, surely=True) is None:
        place = s.duplicate(op.src, op)
        source = place.memref
    if not op.reassociation:
        source = memrefs.shaped_as(s.b, source, op.src.type.replace(shape=(1,) * op.src.type.rank))
    _view(op, s, place, s.b(memref.CollapseShape(source, reassociation=op.reassociation)))


@RULES.on(tensor.Reshape)
def reshape(op: tensor.Reshape, s: Bufferizer) -> None:
    place = s.place(op.source)
    if not isinstance(place.memref.type, MemRefType) or place.memref.type.layout:
        place = s.duplicate(op.source, op)
    type = buffer_type(op.result.type).replace(memory_space=place.memref.type.memory_space)
    _view(op, s, place, s.b(memref.Reshape(place.memref, s.read(op.shape), result=type)))


# Reads and updates.

TWINS: dict[type[Operation], type[Operation]] = {
    tensor.Dim: memref.Dim,
    tensor.Rank: memref.Rank,
    tensor.Extract: memref.Load,
    tensor.Insert: memref.Store,
}


@RULES.on(*TWINS, DestinationStyle, vector.TransferRead, vector.Gather)
def work_on_buffers(op: Operation, s: Bufferizer) -> None:
    """Rebuild the op on memrefs, as its memref counterpart if it has one. Results take their destinations' places."""
    s.visit_regions(op)
    updated = [result for result in op.results if is_tensor(result)]
    written: dict[int, Place] = {}
    for result in updated:
        assert isinstance(op, DestinationStyle)
        position = op.tied_position(result)
        written[position] = s.write(op, position)
        s.assign(result, written[position])
    operands = [s.memref_at(written[at], old) if at in written else s.read(old) for at, old in enumerate(op.operands)]
    if type(op) not in TWINS:
        op.set_operands(operands)
        op.results = [result for result in op.results if not is_tensor(result)]
        return
    twin = TWINS[type(op)].assemble(operands, [] if updated else [op.result.type])
    if updated:
        s.b.insert(twin)
    else:
        op.result.replace_uses(s.b(twin))
    s.replaced.append(op)


@RULES.on(vector.Mask)
def drop_masked_result(op: vector.Mask, s: Bufferizer) -> None:
    """The masked op writes to a buffer, so there is nothing left to yield."""
    terminator = op.body.terminator
    if op.masked_op:
        s.visit(op.masked_op)
    for result, value in zip(op.results, terminator.operands, strict=True):
        if is_tensor(result):
            s.assign(result, s.place(value))
    terminator.set_operands([value for value in terminator.operands if not is_tensor(value)])
    op.results = [result for result in op.results if not is_tensor(result)]


def _copy_into(op: Operation, s: Bufferizer, window: shaped.Slice | None) -> None:
    """Put the first operand in the second, unless it was computed there."""
    source, dest = map(s.place, op.operands[:2])
    if source.is_slice(dest, window) if window else source is dest:
        s.replace(op, [dest])
        return
    dest = s.write(op, 1)
    if op.operands[0] not in s.unspecified:
        target = _window(window, s, dest) if window else s.memref_at(dest, op.operands[1])
        memrefs.copy(s.b, s.read(op.operands[0]), target)
    s.replace(op, [dest])


@RULES.on(tensor.InsertSlice)
def insert_slice(op: tensor.InsertSlice, s: Bufferizer) -> None:
    """insert_slice  →  copy to a subview"""
    _copy_into(op, s, None if op.is_everything else op)


@RULES.on(bufferization.MaterializeInDestination)
def materialize(op: bufferization.MaterializeInDestination, s: Bufferizer) -> None:
    if not op.fills_buffer:
        _copy_into(op, s, None)
        if s.place(op.result) is not s.place(op.dest):
            op.warn("gets a new buffer, because its destination is read-only or still needed")
        return
    source = s.place(op.source)
    overlaps = source.buffer.whole is op.dest and source.memref is not op.dest
    memrefs.copy(s.b, s.duplicate(op.source, op).memref if overlaps else s.read(op.source), op.dest)
    s.replace(op)


@RULES.on(scf.InParallel)
def insert_in_parallel(op: scf.InParallel, s: Bufferizer) -> None:
    """parallel_insert_slice  →  copy to a subview of the shared buffer, ahead of the terminator"""
    insertions = op.walk(tensor.ParallelInsertSlice)
    shared = {s.place(insertion.dest).buffer for insertion in insertions}
    sources = {}
    for insertion in insertions:
        source, dest = s.place(insertion.source), s.place(insertion.dest)
        if not (source is dest and insertion.is_everything) and not source.is_slice(dest, insertion):
            sources[insertion] = s.duplicate(insertion.source, op) if source.buffer in shared else source
        s.replace(insertion)
    for insertion, source in sources.items():
        memrefs.copy(s.b, s.memref_at(source, insertion.source), _window(insertion, s, s.place(insertion.dest)))


# Between tensors and the program's own memrefs.


@RULES.on(bufferization.ToTensor)
def adopt_buffer(op: bufferization.ToTensor, s: Bufferizer) -> None:
    """A `restrict` buffer is used as it is. Any other might change, so the tensor is a copy."""
    buffer = op.buffer
    if OWNED in op.attributes:
        place = s.own(buffer, op.block)
        s.keep_until(place.buffer, op)
    elif not op.restrict or (isinstance(buffer.type, MemRefType) and buffer.type.strided is None):
        place = s.own(memrefs.allocate_like(s.b, buffer), op.block)
        s.keep_until(place.buffer, op)
        memrefs.copy(s.b, buffer, place.memref)
    elif lender := s.lenders.get(buffer):
        place = Place(lender.buffer, buffer, lender)
    else:
        place = s.borrow(buffer, op.block, op.writable)
    s.replace(op, [place])


@RULES.on(bufferization.ToBuffer)
def lend_buffer(op: bufferization.ToBuffer, s: Bufferizer) -> None:
    """The memref is the tensor's own buffer, unless it escapes. Then it is a copy, which the program must free."""
    type, views = op.result.type, _aliases_unless_escaping(op.result)
    place = s.laid_out(op.tensor, type, op) if views else None
    if place is s.place(op.tensor) and not op.read_only:
        place = s.write(op, 0)
    place = place or s.borrow(s.fresh(op.tensor), op.block)
    if not memrefs.always_casts(s.memref_at(place, op.tensor).type, type):
        raise op.error(f"cannot be bufferized: a new buffer would not have the layout or memory space of '{type}'")
    buffer = s.cast(place, type)
    for view in views:
        s.note_uses(view, place)
    s.lenders |= dict.fromkeys([buffer, *views] if views else (), place)
    s.replace(op, [buffer])


def _aliases_unless_escaping(buffer: Value) -> list[Value]:
    """The memref and all its views, or an empty list if one of them escapes."""
    views = [buffer]
    for view in views:
        for user, position in view.uses():
            if isinstance(user, memref.ViewLike):
                views += user.results[:1] if position == 0 else []
            elif _escapes(user, position):
                return []
    return views


def _escapes(op: Operation, position: int) -> bool:
    """Whether the op might free the memref in that operand, or pass it on."""
    if isinstance(op, memref.ExtractAlignedPointerAsIndex | builtin.UnrealizedConversionCast):
        return True
    value = op.operands[position]
    if escapes_through(op, value) or (Effect.FREE, value) in op.effects():
        return True
    return op.is_terminator or any(ANY_MEMREF.accepts(result.type) for result in op.results)

"""The canonical patterns of the tensor dialect, beyond those that it shares with memref."""

from __future__ import annotations

from pyopt.dialects import scf, shaped, tensor
from pyopt.dialects.shaped import cast, uncast
from pyopt.dialects.shaped.patterns import all_known, more_static_window
from pyopt.ir import Builder, Dialect, Operation, Shape, ShapedType, TensorType, Value, split_indices
from pyopt.rewrite import Outcome, Rewriter

DIALECT = Dialect("tensor")


# Making types more static.


@DIALECT.pattern(tensor.Insertion)
def make_insertion_static(op: tensor.Insertion, b: Builder) -> Outcome:
    """insert_slice (cast s) into (cast t)[%c0] [%n] [1]  →  cast (insert_slice s into t[0] [4] [1])"""
    source, dest, sizes = uncast(op.source), uncast(op.dest), all_known(op.mixed_sizes)
    for position, extent in zip(op.kept_dims, source.type.shape, strict=True):
        if extent is not None:
            if isinstance(sizes[position], int) and extent != sizes[position]:
                return None
            sizes[position] = extent
    if (window := more_static_window(op, dest, sizes)) is None:
        return None
    shape = split_indices(sizes[position] for position in op.kept_dims)[0]
    place = b if op.results else b.at(op.parent_op or op)  # an in_parallel may hold only insertions
    new = b.insert(op.of([cast(place, source, source.type.replace(shape=shape)), dest], *window))
    return [cast(b, result, op.result.type) for result in new.results]


@DIALECT.pattern(tensor.Pad)
def make_padding_static(op: tensor.Pad, b: Builder) -> Outcome:
    """pad (cast t) low[%c1] high[%c2]  →  cast (pad t low[1] high[2])"""
    source, low, high = uncast(op.source), all_known(op.mixed_low), all_known(op.mixed_high)
    if (source, low, high) == (op.source, op.mixed_low, op.mixed_high):
        return None
    new = op.padding(source, low, high)
    if not tensor.Cast.connects(new.result.type, op.result.type):
        new.erase()
        return None
    return cast(b, b(new), op.result.type)


@DIALECT.pattern(tensor.Cast)
def fold_cast_into_producer(op: tensor.Cast, b: Builder) -> Outcome:
    """cast (empty(%n)) to tensor<4xf32>  →  empty() : tensor<4xf32>,  and likewise pad and extract_slice"""
    inner, old, new = op.source.owner, op.source.type, op.result.type
    if not isinstance(inner, tensor.Empty | tensor.Pad | tensor.ExtractSlice) or not isinstance(new, TensorType):
        return None
    if len(op.source.users) > 1 or not shaped.refines(new.shape, old.shape) or new.encoding is not old.encoding:
        return None
    if isinstance(inner, tensor.Pad):
        return b(inner.remade(types=[new]))
    sizes = inner.mixed_sizes
    if isinstance(inner, tensor.Empty):
        return shaped.allocate_as(b, new, sizes)
    for dim, extent in zip(inner.kept_dims, new.shape, strict=True):
        if extent is not None:
            sizes[dim] = extent
    if not _is_in_bounds(inner, split_indices(sizes)[0], inner.source):
        return None
    return b(tensor.ExtractSlice.of([inner.source], inner.mixed_offsets, sizes, inner.mixed_strides, result=new))


@DIALECT.pattern(scf.For, scf.Forall)
def carry_static_type(op: scf.For | scf.Forall, b: Rewriter) -> Outcome:
    """for iter_args(%t = cast %a)  →  cast (for iter_args(%t = %a)),  if no iteration changes the shape"""
    first = len(op.operands) - len(op.results)
    for position, result in enumerate(op.results):
        init, argument = op.operands[first + position], op.body.arguments[position - len(op.results)]
        source = uncast(init) if isinstance(init.owner, tensor.Cast) else init
        if source is init or not _can_carry(op, result, source):
            continue
        op.set_operand(first + position, source)
        for value, place in (argument, b.at_start(op.body)), (result, b.after(op)):
            users = [user for user in value.users if not _inserts_into(user, value)]
            value.type = source.type
            value.replace_uses(place.insert(tensor.Cast(value, result=init.type)).result, users)
            b.touched += users
        if isinstance(op, scf.For):
            end = op.body.terminator
            end.set_operand(position, cast(b.at(end), end.operands[position], source.type))
        return op
    return None


def _inserts_into(op: Operation, shared: Value) -> bool:
    return isinstance(op, tensor.ParallelInsertSlice) and op.dest is shared


def _can_carry(op: scf.For | scf.Forall, result: Value, init: Value) -> bool:
    """Whether the value that becomes this result can have the type of `init` in every iteration."""
    if not isinstance(result.type, TensorType):
        return False
    if isinstance(op, scf.For):
        return all(shaped.trace(result, dim) == shaped.trace(init, dim) for dim in range(init.type.rank))
    shared = op.shared_args[result.position]
    insertions = (user for user in shared.users if isinstance(user, tensor.ParallelInsertSlice))
    return all(_is_in_bounds(each, each.static_sizes, init) and each.source is not shared for each in insertions)


def _is_in_bounds(window: shaped.Slice, sizes: Shape, whole: Value) -> bool:
    """The verifier wants a static slice to be in bounds, even in code that never runs."""
    return shaped.overrun(whole.type.shape, window.static_offsets, sizes, window.static_strides) is None


# Looking through the producer.


@DIALECT.pattern(tensor.InsertSlice, tensor.Insert)
def skip_overwritten(op: tensor.InsertSlice | tensor.Insert, b: Builder) -> Outcome:
    """insert y into (insert x into t[i])[i]  →  insert y into t[i]"""
    match op, op.dest.owner:
        case tensor.InsertSlice(), tensor.InsertSlice() as inner if inner.is_at(op):
            op.dest = inner.dest
        case tensor.Insert(), tensor.Insert() as first if shaped.same_indices(first.indices, op.indices):
            op.dest = first.dest
        case _:
            return None
    return op


@DIALECT.pattern(tensor.Extract)
def compute_element(op: tensor.Extract, b: Builder) -> Outcome:
    """extract (generate { yield f(i) })[j]  →  f(j)"""
    source = op.tensor.owner
    if not isinstance(source, tensor.Generate) or len(op.tensor.users) > 1 or source.all_effects():
        return None
    return b.copy_body(source.body, op.indices)


@DIALECT.pattern(tensor.CollapseShape, tensor.ExpandShape, tensor.Reshape)
def make_in_new_shape(op: Operation, b: Builder) -> Outcome:
    """expand_shape (splat x)  →  splat x,  and likewise from_elements"""
    inner, type = op.operands[0].owner, op.result.type
    if not isinstance(inner, tensor.Splat | tensor.FromElements) or not inner.result.type.is_static:
        return None
    return b(inner.remade(types=[type])) if isinstance(type, ShapedType) and type.is_static else None


@DIALECT.pattern(tensor.Reshape)
def reshape_once(op: tensor.Reshape, b: Builder) -> Outcome:
    """reshape (reshape t)  →  reshape t,  and  reshape t to its own shape  →  t"""
    source, shape = op.source, op.shape.owner
    if isinstance(inner := source.owner, tensor.Reshape):
        op.source = inner.source
        return op
    if source.type is not op.result.type or not isinstance(source.type, ShapedType):
        return None
    if source.type.is_static:
        return source
    if not isinstance(shape, tensor.FromElements):
        return None
    return source if all(shaped.is_extent(size, source, dim) for dim, size in enumerate(shape.elements)) else None

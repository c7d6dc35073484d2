"""Assertions for what the verifier cannot check, because it depends on values that are known only at run time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Annotated

from pyopt.dialects import affine, arith, cf, linalg, memref, scf, shaped, tensor, vector
from pyopt.dialects.affine.ranges import range_of
from pyopt.dialects.vector.axes import Axis, axes_of
from pyopt.ir import Builder, Error, Index, MemRefType, Operation, ShapedType, Value, VectorType, as_int, i1, i64, index
from pyopt.ir.affine import Dim, dims
from pyopt.ir.constraints import ANY_MEMREF
from pyopt.ir.diagnostics import UNKNOWN_LOCATION
from pyopt.ir.types import row_major_strides
from pyopt.transforms.utils.lanes import lane_numbers

Check = tuple[Value, str]  # a condition that must hold, and what is wrong if it does not


def insert_runtime_checks(
    root: Operation,
    *,
    verbose_level: Annotated[int, "0 names only the place of the op, and 1 also quotes its line"] = 1,
) -> None:
    """Assert before each access, slice, cast, copy and linalg op that its indices and sizes are in order.

    A program that fails a check prints what is wrong and where, and aborts, even when compiled. Checks that are known
    to hold are left out. Of a gather, a scatter or a masked access, only the active lanes are checked.
    """
    if verbose_level not in (0, 1):
        raise Error("-generate-runtime-verification: verbose-level must be 0 or 1")
    for op in root.walk()[1:]:
        parent = op.parent_op
        assert parent is not None
        b = _Checker(parent if isinstance(parent, scf.InParallel | vector.Mask) else op, op.location)
        for condition, problem in b.checks_of(op):
            if not as_int(condition):
                b.insert(cf.Assert(condition, msg=_message(op, problem, verbose_level)))
        for made in reversed(b.created):
            if made.results and not any(result.users for result in made.results):
                made.erase()


def _message(op: Operation, problem: str, verbose_level: int) -> str:
    """In MLIR's layout, which tests of users may look for."""
    is_known = op.location is not UNKNOWN_LOCATION
    quoted = [op.location.excerpt().partition("\n")[0].strip() if is_known else op.name] if verbose_level else []
    place = op.location.written or op.location
    return "\n".join(["ERROR: Runtime op verification failed", *quoted, f"^ {problem}", f"Location: {place}"])


def _is_row_major(container: Value) -> bool:
    """Whether each row directly follows the one before, so that a vector may run on from one into the next."""
    type = container.type
    if not isinstance(type, MemRefType) or type.layout is None:
        return True
    strides = row_major_strides(type.shape)
    return type.strided is not None and None not in strides and type.strided.strides == strides


class _Checker(Builder):
    """Each check is asserted before the next is built, so a later one may rely on it."""

    def checks_of(self, op: Operation) -> Iterable[Check]:
        match op:
            case memref.Prefetch():
                return []
            case memref.Access():
                return self.access(op.memref, op.indices)
            case tensor.Extract():
                return self.access(op.tensor, op.indices)
            case tensor.Insert():
                return self.access(op.dest, op.indices)
            case affine.Read() | affine.Write():
                subscripts = op.map.substitute(dims(op.map.num_inputs))
                indices = [affine.apply(self, subscript, op.map_operands) for subscript in subscripts]
                return self.access(op.memref, indices, op.moved_type if op.is_vector else None)
            case vector.Load() | vector.Store():
                return self.access(op.base, op.indices, op.vector_type)
            case vector.Transfer():
                return self.masked_transfer(op) if op.mask or op.is_masked else self.transfer(op)
            case vector.MaskedLoad() | vector.MaskedStore():
                return self.masked_access(op.base, op.indices, op.mask)
            case vector.ExpandLoad() | vector.CompressStore():
                return self.masked_access(op.base, op.indices, self.leading_lanes(op.mask))
            case vector.Gather() | vector.Scatter():
                steps = {op.base.type.rank - 1: arith.convert(self, op.indices, index)}
                return self.lanes_within(op.base, op.offsets, steps, self.active_lanes(op, op.mask))
            case shaped.Slice():
                return self.slice(op)
            case shaped.Dim():
                return [(self.within(op.index, self.rank(op.source)), "index is out of bounds")]
            case shaped.Cast():
                return self.cast(op)
            case shaped.ExpandShape():
                return self.expansion(op)
            case memref.Copy():
                return self.copy(op)
            case memref.AssumeAlignment():
                address = self(memref.ExtractAlignedPointerAsIndex(op.memref))
                rest = self(arith.RemUI(address, self.index(op.alignment)))
                return [(self.compare(rest, "eq", 0), f"memref is not aligned to {op.alignment}")]
            case linalg.Structured():
                return self.structured(op)
        return []

    def access(self, container: Value, indices: Sequence[Index], moved: VectorType | None = None) -> Iterator[Check]:
        """A vector that is `moved` runs along the last dimensions. In a contiguous buffer it may cross rows."""
        sizes = shaped.sizes(self, container)
        conditions = [self.within(at, size) for at, size in zip(indices, sizes, strict=True)]
        if moved and moved is not container.type.element:
            counts = [*[1] * len(sizes), *map(self.lanes, axes_of(moved))][-len(sizes) :] if sizes else []
            if not _is_row_major(container):
                conditions += map(self.fits, indices, counts, sizes)
            else:
                last, total = self.index(0), self.index(1)
                for start, count, size in zip(indices, counts, sizes, strict=True):
                    last = self.plus(self.times(last, size), self.plus(start, self.plus(count, -1)))
                    total = self.times(total, size)
                conditions.append(self.within(last, total))
        yield self.all(conditions), "out-of-bounds access"

    def transfer(self, op: vector.Transfer) -> Iterator[Check]:
        """A transfer may run off the end only along the dimensions that it does not promise to be in bounds."""
        axes = zip(op.base_dims, axes_of(op.vector_type), op.in_bounds, strict=False)
        along = {dim: axis if is_promised else None for dim, axis, is_promised in axes}
        for dim, (start, size) in enumerate(zip(op.indices, shaped.sizes(self, op.base), strict=True)):
            if dim not in along:
                yield self.within(start, size), "out-of-bounds access"
            elif axis := along[dim]:
                yield self.fits(start, self.lanes(axis), size), f"in_bounds does not hold along dimension {dim}"

    def masked_transfer(self, op: vector.Transfer) -> Iterator[Check]:
        """As `transfer`, for the active lanes. The dimensions of its mask are in the order of the base's."""
        mask = self.active_lanes(op, op.mask)
        along = sorted(dim for dim in op.base_dims if dim is not None)
        for dim, (start, size) in enumerate(zip(op.indices, shaped.sizes(self, op.base), strict=True)):
            if dim not in along:
                yield self.all_within(mask, self.splat(start, mask), size), "out-of-bounds access"
            elif op.in_bounds[op.base_dims.index(dim)]:
                positions = self(arith.AddI(self.splat(start, mask), lane_numbers(self, mask.type, along.index(dim))))
                yield self.all_within(mask, positions, size), f"in_bounds does not hold along dimension {dim}"

    def masked_access(self, container: Value, starts: Sequence[Value], mask: Value) -> Iterator[Check]:
        """The vector runs along the container's last dimensions."""
        pairs = zip(reversed(range(len(starts))), reversed(range(mask.type.rank)), strict=False)
        return self.lanes_within(
            container, starts, {dim: lane_numbers(self, mask.type, own) for dim, own in pairs}, mask
        )

    def lanes_within(
        self, container: Value, starts: Sequence[Value], steps: Mapping[int, Value], mask: Value
    ) -> Iterator[Check]:
        """`steps` has, for some dimensions, a vector of each lane's distance from the start."""
        flat, total, may_cross_rows = self.splat(0, mask), self.index(1), _is_row_major(container)
        for dim, (start, size) in enumerate(zip(starts, shaped.sizes(self, container), strict=True)):
            positions = self.splat(start, mask)
            if dim in steps:
                positions = self(arith.AddI(positions, steps[dim]))
            if dim not in steps or not may_cross_rows:
                yield self.all_within(mask, positions, size), "out-of-bounds access"
            flat = self(arith.AddI(self(arith.MulI(flat, self.splat(size, mask))), positions))
            total = self.times(total, size)
        if may_cross_rows:
            yield self.all_within(mask, flat, total), "out-of-bounds access"

    def slice(self, op: shaped.Slice) -> Iterator[Check]:
        window = zip(op.mixed_offsets, op.mixed_sizes, op.mixed_strides, shaped.sizes(self, op.whole), strict=True)
        is_empty = self.any(self.compare(size, "eq", 0) for size in op.mixed_sizes)
        for dim, (offset, size, stride, limit) in enumerate(window):
            yield self.compare(size, "sge", 0), f"size {dim} is negative"
            yield self.any([is_empty, self.within(offset, limit)]), f"offset {dim} is out-of-bounds"
            last = self.plus(offset, self.times(self.plus(size, -1), stride))
            problem = f"{op.name.partition('.')[2]} runs out-of-bounds along dimension {dim}"
            yield self.any([is_empty, self.within(last, limit)]), problem

    def cast(self, op: shaped.Cast) -> Iterator[Check]:
        source, type = op.source, op.result.type
        if not isinstance(type, ShapedType):
            return
        yield self.compare(self.rank(source), "eq", type.rank), "rank mismatch"
        if not isinstance(source.type, ShapedType):
            loose = type.replace(shape=(None,) * type.rank)
            source = shaped.cast(self, source, memref.any_strides(loose) if isinstance(loose, MemRefType) else loose)
        for dim, (size, stated) in enumerate(zip(shaped.sizes(self, source), type.shape, strict=True)):
            if stated is not None:
                yield self.compare(size, "eq", stated), f"size mismatch of dim {dim}"
        if isinstance(type, MemRefType) and type.strided and source.type.strided not in (None, type.strided):
            actual = self.insert(memref.ExtractStridedMetadata(source))
            names = ["offset mismatch", *(f"stride mismatch of dim {dim}" for dim in range(type.rank))]
            stated_layout = [type.strided.offset, *type.strided.strides]
            for value, stated, problem in zip([actual.offset, *actual.strides], stated_layout, names, strict=True):
                if stated is not None:
                    yield self.compare(value, "eq", stated), problem

    def expansion(self, op: shaped.ExpandShape) -> Iterator[Check]:
        for dim, group in enumerate(op.reassociation):
            product = reduce(self.times, [op.mixed_sizes[at] for at in group], self.index(1))
            size = shaped.dim(self, op.src, dim)
            yield self.compare(product, "eq", size), f"the parts of dim {dim} do not make it up"

    def copy(self, op: memref.Copy) -> Iterator[Check]:
        if all(isinstance(buffer.type, MemRefType) for buffer in op.operands):
            sizes = zip(shaped.sizes(self, op.source), shaped.sizes(self, op.target), strict=True)
            for dim, (read, written) in enumerate(sizes):
                yield self.compare(read, "eq", written), f"size of {dim}-th source/target dim does not match"

    def structured(self, op: linalg.Structured) -> Iterator[Check]:
        """A subscript that is just a loop must have that loop's extent. Any other must stay within its operand."""
        extents = op.extents(self)
        is_idle = self.any(self.compare(extent, "eq", 0) for extent in extents)
        last = [affine.apply(self, Dim(0) - 1, [extent]) for extent in extents]
        corners: list[Sequence[Index]] = [[0] * len(extents), last]
        for number, (operand, map) in enumerate(zip(op.operands, op.maps, strict=True)):
            for dim, subscript in enumerate(map.results):
                size = shaped.dim(self, operand, dim)
                if isinstance(subscript, Dim):
                    holds = self.compare(size, "eq", extents[subscript.position])
                else:
                    reached = (affine.apply(self, subscript, corner) for corner in corners)
                    holds = self.any([is_idle, self.all(self.within(at, size) for at in reached)])
                place = f"dimension #{dim} of input/output operand #{number}"
                yield holds, f"{place} is incompatible with inferred dimension size"

    # Conditions and arithmetic, which fold where they can.

    def compare(self, lhs: Index, predicate: str, rhs: Index) -> Value:
        return self(arith.CmpI(self.index(lhs), self.index(rhs), predicate=predicate))

    def within(self, position: Index, size: Index) -> Value:
        """0 <= position < size. As an unsigned number, a negative position is huge."""
        reach = range_of(position)
        if 0 <= reach.low <= reach.high < range_of(size).low:
            return self.constant(1, i1)
        return self.compare(position, "ult", size)

    def fits(self, start: Index, count: Index, size: Index) -> Value:
        return self.all([self.within(start, size), self.compare(self.plus(start, count), "sle", size)])

    def plus(self, lhs: Index, rhs: Index) -> Value:
        return self(arith.AddI(self.index(lhs), self.index(rhs)))

    def times(self, lhs: Index, rhs: Index) -> Value:
        return self(arith.MulI(self.index(lhs), self.index(rhs)))

    def all(self, conditions: Iterable[Value]) -> Value:
        return reduce(lambda a, b: self(arith.AndI(b, a)), conditions, self.constant(1, i1))

    def any(self, conditions: Iterable[Value]) -> Value:
        return reduce(lambda a, b: self(arith.OrI(b, a)), conditions, self.constant(0, i1))

    def rank(self, container: Value) -> Value:
        return self((memref.Rank if ANY_MEMREF.accepts(container.type) else tensor.Rank)(container))

    def lanes(self, axis: Axis) -> Index:
        return self.times(self(vector.VectorScale()), axis.extent) if axis.is_scalable else axis.extent

    # The same on vectors, which all have the shape of a mask.

    def active_lanes(self, op: Operation, mask: Value | None) -> Value:
        """An op's own mask, combined with that of a vector.mask around it."""
        if isinstance(parent := op.parent_op, vector.Mask):
            return self(arith.AndI(mask, parent.mask)) if mask else parent.mask
        assert mask is not None
        return mask

    def leading_lanes(self, mask: Value) -> Value:
        """A mask of one dimension that has as many active lanes, all at its start."""
        mask = self(vector.ShapeCast(mask, result=VectorType((mask.type.size,), i1)))
        count = self(vector.Reduction(arith.convert(self, mask, i64, unsigned=True), kind="add"))
        return self(vector.CreateMask([arith.convert(self, count, index)], result=mask.type))

    def splat(self, value: Index, mask: Value) -> Value:
        return self(vector.Broadcast(self.index(value), result=mask.type.replace(element=index)))

    def all_within(self, mask: Value, positions: Value, size: Index) -> Value:
        """Whether 0 <= position < size in every active lane."""
        is_within = self(arith.CmpI(positions, self.splat(size, mask), predicate="ult"))
        holds = self(arith.Select(mask, is_within, self.constant(1, mask.type)))
        every_dim = tuple(range(mask.type.rank))
        return self(vector.MultiDimReduction(holds, self.constant(1, i1), kind="and", reduction_dims=every_dim))

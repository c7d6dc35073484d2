"""The reductions, products and transfers of the vector dialect since MLIR 13."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import vector
from pyopt.dialects.vector.axes import ROW
from pyopt.dialects.vector.kinds import KIND, KINDS, kinds_for
from pyopt.dialects.vector.syntax import read_transfer_read, read_transfer_write
from pyopt.ir import (
    AffineMap,
    Attribute,
    Builder,
    FloatType,
    Notation,
    Operand,
    Operation,
    OptionalOperand,
    Property,
    Result,
    ScalarType,
    Type,
    VectorType,
    element_of,
    i1,
)
from pyopt.ir.codecs import I32, one_of
from pyopt.ir.constraints import same_as
from pyopt.syntax.forms import Kind, reads
from pyopt.syntax.legacy.upgrades import OLD_ATTRIBUTES, OldOp, Outcome, completes, older_format, upgrades
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name

OLD_KINDS = ("min", "max", "minf", "maxf")
MASK_AND_MAP = r",\s*%[\w$.#-]+\s*\{[^{}]*permutation_map"
MASKED_READ, MASKED_WRITE = rf"[^]]*\]\s*,[^,:{{]*{MASK_AND_MAP}", rf"[^]]*\]\s*{MASK_AND_MAP}"
HAS_OLD_KIND = r'"|(?:#vector\.kind)?<\s*(?:min|max)f?\s*>'

for old in OLD_KINDS:
    OLD_ATTRIBUTES[f"#vector.kind<{old}>"] = KIND.encode(old)


def _read_kind(written: str | list[str] | Attribute) -> Any:
    if isinstance(written, Attribute):
        return KIND.notation.read(written)
    return one_of(written if isinstance(written, str) else ",".join(written), [*KINDS, *OLD_KINDS])


ANY_KIND = KIND.written(Notation("angled_words | STRING", _read_kind, str))


@older_format(before=HAS_OLD_KIND)
class Reduction(vector.Reduction):
    kind = Property(ANY_KIND)


@older_format(before=HAS_OLD_KIND)
class Scan(vector.Scan):
    kind = Property(ANY_KIND)


@older_format(before=rf"{HAS_OLD_KIND}|[^,]*,\s*%[\w$.#-]+\s*[\[{{]")
class MultiDimReduction(vector.MultiDimReduction):
    kind = Property(ANY_KIND)
    acc = OptionalOperand(same_as("result"))  # type: ignore[assignment]
    format = "$kind , $source (, $acc)? attrs $reduction_dims : type($source) to type($result)"


@completes(vector.Reduction, vector.MultiDimReduction, vector.Scan, vector.Contraction, vector.OuterProduct)
def rename_kind(op: Operation, b: Builder) -> Outcome:
    """min and max now say how they treat signs and NaNs"""
    kind = op.properties.get("kind")
    if kind not in OLD_KINDS or not op.results:
        return None
    if kind.endswith("f") or isinstance(element_of(op.results[0].type), FloatType):
        # vector.reduction was lowered to LLVM's, which ignores NaNs. The others used arith.maxf, which does not.
        op.properties["kind"] = kind[:3] + ("numf" if isinstance(op, vector.Reduction) else "imumf")
    else:
        op.properties["kind"] = f"{kind}si"
    return op


@completes(vector.MultiDimReduction)
def add_accumulator(op: vector.MultiDimReduction, b: Builder) -> Outcome:
    """it had no accumulator, and gets one that changes nothing"""
    if len(op.operands) != 1 or len(op.results) != 1 or "kind" not in op.properties:
        return None
    type = op.result.type
    if not isinstance(element := element_of(type), ScalarType) or op.kind not in kinds_for(element):
        return None
    op.set_operands([op.source, b.constant(vector.neutral(op.kind, element), type)])
    return op


# Matrices in flat vectors. They were stored column by column, as in the LLVM intrinsics that these ops became.


class FlatTranspose(OldOp, was="vector.flat_transpose"):
    matrix = Operand(ROW)
    rows = Property(I32)
    columns = Property(I32)
    result = Result(ROW)
    format = "$matrix attrs : type($matrix) -> type($result)"


class MatrixMultiply(OldOp, was="vector.matrix_multiply"):
    lhs = Operand(ROW)
    rhs = Operand(ROW)
    lhs_rows = Property(I32)
    lhs_columns = Property(I32)
    rhs_columns = Property(I32)
    result = Result(ROW)
    format = "operands attrs : functional_type(operands, results)"


def _by_columns(op: Operation, flat: VectorType, rows: int, columns: int) -> VectorType:
    """The type of the matrix, with a column in each row."""
    if min(rows, columns) < 1 or flat.shape != (rows * columns,) or flat.scalable:
        raise op.error(f"cannot take '{flat}' for a matrix of {rows} rows and {columns} columns")
    return flat.replace(shape=(columns, rows))


@upgrades(FlatTranspose)
def upgrade_flat_transpose(op: FlatTranspose, b: Builder) -> Outcome:
    matrix = b.insert(vector.ShapeCast(op.matrix, result=_by_columns(op, op.matrix.type, op.rows, op.columns))).result
    return vector.ShapeCast(b.insert(vector.Transpose(matrix, permutation=(1, 0))).result, result=op.result.type)


@upgrades(MatrixMultiply)
def upgrade_matrix_multiply(op: MatrixMultiply, b: Builder) -> Outcome:
    lhs = b.insert(vector.ShapeCast(op.lhs, result=_by_columns(op, op.lhs.type, op.lhs_rows, op.lhs_columns))).result
    rhs = b.insert(vector.ShapeCast(op.rhs, result=_by_columns(op, op.rhs.type, op.lhs_columns, op.rhs_columns))).result
    zero = b.constant(0, _by_columns(op, op.result.type, op.lhs_rows, op.rhs_columns))
    # Each holds its transpose, so the product is rhs * lhs.
    maps = [AffineMap.projection(3, dims) for dims in ((0, 2), (2, 1), (0, 1))]
    iterators = ("parallel", "parallel", "reduction")
    product = vector.Contraction(rhs, lhs, zero, indexing_maps=maps, iterator_types=iterators, result=zero.type)
    return vector.ShapeCast(b.insert(product).result, result=op.result.type)


# Transfers. Until MLIR 15, the dimensions of a mask were in the order of the vector and not of memory.


def _old_mask_type(op: vector.Transfer) -> VectorType:
    pairs = zip(op.base_dims, vector.axes_of(op.vector_type), strict=False)
    return vector.vector_of([axis for dim, axis in pairs if dim is not None] or [vector.Axis(1)], i1)


@reads("vector_transfer_form", vector.TransferRead, spelled=["vector.transfer_read"], before=MASKED_READ)
@reads("vector_transfer_form", vector.TransferWrite, spelled=["vector.transfer_write"], before=MASKED_WRITE)
def read_transfer(
    r: Reader, kind: Kind, head: list[Name], indices: list[Name], more: list[Name], types: list[Type]
) -> Operation:
    read, others = (read_transfer_read, 1) if kind is vector.TransferRead else (read_transfer_write, 0)
    if len(more) != others + 1:
        return read(r, kind, head, indices, more, types)
    op = read(r, kind, head, indices, more[:-1], types)
    assert isinstance(op, vector.Transfer)
    is_old = r.value(more[-1]).type is _old_mask_type(op)
    op.mask = r.value(more[-1], None if is_old else op.mask_type)
    return op


@completes(vector.Transfer)
def add_in_bounds(op: vector.Transfer, b: Builder) -> Outcome:
    """without 'in_bounds', no dimension was known to be in bounds"""
    if "in_bounds" in op.properties or "permutation_map" not in op.properties:
        return None
    op.in_bounds = tuple(dim is None for dim in op.base_dims)
    return op


@upgrades(vector.Transfer)
def transpose_mask(op: vector.Transfer, b: Builder) -> Outcome:
    """its mask was in the order of the vector"""
    if op.mask is None or op.mask.type is op.mask_type or op.mask.type is not _old_mask_type(op):
        return None
    dims = [dim for dim in op.base_dims if dim is not None]
    op.mask = b.insert(vector.Transpose(op.mask, permutation=[dims.index(dim) for dim in sorted(dims)])).result
    return op

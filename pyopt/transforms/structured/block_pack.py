"""The -linalg-block-pack-matmul pass."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from pyopt.analysis.structured import combiners
from pyopt.dialects import arith, linalg
from pyopt.dialects.builtin import Module
from pyopt.ir import Error
from pyopt.ir.affine import ceildiv
from pyopt.rewrite import Refused, refusals_as
from pyopt.transforms.structured.generic import as_structured, interchange
from pyopt.transforms.structured.packing import pack, pack_transpose
from pyopt.transforms.utils.tidy import tidying


def block_pack_matmuls(
    module: Module,
    *,
    block_factors: Annotated[Sequence[int], "the block's sizes along M, N and K"] = (),
    allow_padding: Annotated[bool, "also pack where the blocks may not divide the matrices"] = True,
    mnk_padded_multiples: Annotated[
        Sequence[int], "instead: one block, its size rounded up to a multiple of this"
    ] = (),
    mnk_order: Annotated[Sequence[int], "where M, N and K come among the loops"] = (0, 1, 2),
    lhs_transpose_outer_blocks: Annotated[bool, "store A's blocks as [K][M], and not [M][K]"] = False,
    lhs_transpose_inner_blocks: Annotated[bool, "store a block of A as [k][m], and not [m][k]"] = False,
    rhs_transpose_outer_blocks: Annotated[bool, "store B's blocks as [N][K], and not [K][N]"] = True,
    rhs_transpose_inner_blocks: Annotated[bool, "store a block of B as [n][k], and not [k][n]"] = True,
) -> None:
    """Pack the operands of each matmul on tensors into blocks, multiply those, and unpack the result."""
    if len(block_factors) != 3 or min(block_factors) <= 0:
        raise Error("-linalg-block-pack-matmul: block-factors must be three positive numbers")
    if len(mnk_padded_multiples) not in (0, 3) or min(mnk_padded_multiples, default=0) < 0:
        raise Error("-linalg-block-pack-matmul: mnk-padded-multiples must be three numbers that are not negative")
    if sorted(mnk_order) != [0, 1, 2]:
        raise Error("-linalg-block-pack-matmul: mnk-order must be an order of 0, 1 and 2")
    flips = (
        (lhs_transpose_outer_blocks, lhs_transpose_inner_blocks),
        (rhs_transpose_outer_blocks, rhs_transpose_inner_blocks),
    )
    with tidying(module):
        for op in module.walk(linalg.Structured):
            if loops := _matmul_loops(op):
                with refusals_as("remark"):
                    sizes = _block_sizes(op, loops, block_factors, mnk_padded_multiples or (0, 0, 0), allow_padding)
                    _block_pack(op, loops, sizes, mnk_order, flips)


def _matmul_loops(op: linalg.Structured) -> list[int] | None:
    """M, N and K, of a matmul, a batch_matmul, or a linalg.generic that is a plain matmul."""
    if isinstance(op, linalg.Generic):
        match combiners(op):
            case [("add", _, term)] if isinstance(term.owner, arith.MulF | arith.MulI) and len(op.iterators) == 3:
                pass
            case _:
                return None
    elif not isinstance(op, linalg.Matmul | linalg.BatchMatmul):
        return None
    if len(op.maps) != 3 or not all(map.is_projected_permutation for map in op.maps):
        return None
    a, b, c = (map.dims for map in op.maps)
    groups = (a & c) - b, (b & c) - a, (a & b) - c
    return [max(group) for group in groups] if all(groups) else None


def _block_sizes(
    op: linalg.Structured, loops: Sequence[int], factors: Sequence[int], multiples: Sequence[int], may_pad: bool
) -> list[int]:
    sizes = []
    for loop, size, multiple in zip(loops, factors, multiples, strict=True):
        extent = op.static_extents[loop]
        if multiple and not extent:
            raise Refused(op, f"loop {op.loop_names[loop]} has no static extent to round up", "packed")
        sizes.append(ceildiv(extent, multiple) * multiple if multiple else size)
        if not may_pad and (extent is None or extent % sizes[-1]):
            raise Refused(op, f"loop {op.loop_names[loop]} would need padding", "packed")
    return sizes


def _block_pack(
    op: linalg.Structured, loops: list[int], sizes: list[int], places: Sequence[int], flips: Sequence[tuple[bool, bool]]
) -> None:
    as_structured(op, "packed", on_tensors=True)
    batch = [loop for loop in range(len(op.iterators)) if loop not in loops]
    order = linalg.inverse_permutation(places)
    op = interchange(op, [*batch, *(loops[at] for at in order)])
    op, packs, _ = pack(op, [*[0] * len(batch), *(sizes[at] for at in order)])
    m, n, k = (len(batch) + place for place in places)
    for position, (rows, columns), (flips_outer, flips_inner) in zip((0, 1), ((m, k), (k, n)), flips, strict=True):
        *subscripts, first_inner, _ = op.maps[position].projected_dims or ()
        wanted = (columns, rows) if flips_outer else (rows, columns)
        outer = [*(dim for dim, loop in enumerate(subscripts) if loop not in wanted), *map(subscripts.index, wanted)]
        has_rows_first = first_inner == rows + 3  # a block's loops follow those over the blocks
        op = pack_transpose(packs[position], op, outer, [1, 0] if has_rows_first == flips_inner else [0, 1]).op

"""What the steps of -optimize share: their options, and which ops they take."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from pyopt.analysis import structured
from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.contraction import match_matrix_product
from pyopt.dialects import linalg
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Error, Index, Operation
from pyopt.transforms.tidy import tidying
from pyopt.transforms.tile import ChainTiling, Nest
from pyopt.transforms.tile.buffer_fusion import defer_deallocations

Rows = Annotated[int, "the rows of a matrix product's register tile; 0 leaves it to the model"]
Vectors = Annotated[int, "the vectors in each of those rows; 0 leaves it to the model"]
MOST_ROWS = 32


def check_register_options(rows: int, vectors: int) -> None:
    if not 0 <= rows <= MOST_ROWS:
        raise Error(f"rows must be between 0 and {MOST_ROWS}")
    if vectors not in (0, 1, 2, 4, 8):
        raise Error("vectors must be 1, 2, 4 or 8: LLVM keeps no other row in registers across a loop")


def candidates(module: Module) -> Iterator[linalg.Structured]:
    """The structured ops on memrefs, matrix products first so that they get to take their neighbours along."""
    with tidying(module):
        for op in sorted(module.walk(linalg.Structured), key=lambda op: match_matrix_product(op) is None):
            if op.parent is None or 0 in op.static_extents:
                continue
            if op.results:
                op.remark("is left as it is: it works on tensors, so bufferize it first")
            elif structured.has_side_effects(op):
                op.remark("is left as it is: its body has side effects")
            else:
                yield op


def with_neighbours(op: linalg.Structured, loops: Sequence[int]) -> ChainTiling:
    """The op, and the elementwise ops around it that have the same shape as its output."""
    rank = op.outputs[0].type.rank if op.outputs else 0
    return ChainTiling(op, loops, lambda other: structured.is_elementwise(other) and len(other.iterators) == rank)


def replace_among_neighbours(op: Operation, neighbours: Sequence[Operation], new: Sequence[Operation]) -> None:
    """The ops that lead up to it move down, past whatever has been put just before it, to stay its neighbours."""
    defer_deallocations(neighbours[0], op)
    b = Builder(op)
    for each in (*neighbours[: neighbours.index(op)], *new):
        b.insert(each)
    op.erase()


def shortening(nest: Nest, sizes: Mapping[int, Index]) -> dict[int, Index]:
    """Those of the sizes that are possible, and that make their loops any shorter."""
    bounds = [upper_bound(extent) for extent in nest.extents]
    useful = {loop: n for loop, n in sizes.items() if not (isinstance(n, int) and (bounds[loop] or n + 1) <= n)}
    return nest.possible(useful)[0]

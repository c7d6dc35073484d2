"""A plan is data: all that is decided about a kernel, in terms of the loops of each step's anchor.

A matrix product is C[row, column] += A[row, depth] * B[depth, column]. A *strip* is the rows of A that one register
tile reads, and a *panel* is the columns of B that it reads. `lines` gives the text that --explain shows.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal, NamedTuple

from pyopt.ir import Error
from pyopt.ir.affine import Expr
from pyopt.schedule.kernels.finding import StepSpan
from pyopt.target.tile_sizes import RegisterTile

TileSizes = Mapping[int, int]  # the tile size of each loop, outermost first
When = Literal["when compiling", "once", "for each block"]
MOST_ROWS = 32

RowsOption = Annotated[int, "the rows of a matrix product's register tile; 0 lets pyopt choose"]
VectorsOption = Annotated[int, "the vectors in each of those rows; 0 lets pyopt choose"]
DepthOption = Annotated[int, "the length of a matrix product's reduction in one cache block; 0 lets pyopt choose"]
WidthOption = Annotated[int, "the columns in one cache block; 0 lets pyopt choose"]
OrderOption = Annotated[
    Literal["rows", "columns"], "which loop over a matrix product's register tiles is the outer one"
]
ThreadsOption = Annotated[int, "the most threads to use; 0 is OMP_NUM_THREADS, or the cores available now"]


class PlanOptions(NamedTuple):
    """The options of -optimize. 0 leaves a size to the planner."""

    rows: int = 0
    vectors: int = 0
    depth: int = 0
    width: int = 0
    order: str = "rows"
    threads: int = 1

    def check(self) -> PlanOptions:
        if not 0 <= self.rows <= MOST_ROWS:
            raise Error(f"rows must be between 0 and {MOST_ROWS}")
        if self.vectors not in (0, 1, 2, 4, 8):
            raise Error("vectors must be 1, 2, 4 or 8: LLVM keeps no other row in registers across a loop")
        if min(self.depth, self.width) < 0:
            raise Error("depth and width cannot be negative")
        return self


class Packing(NamedTuple):
    """An input is copied into the order in which it will be read. The layout is its new indexing map."""

    position: int
    layout: tuple[Expr, ...]
    when: When


class Accumulate(NamedTuple):
    """For a product, a convolution or a pooling: a tile of the output stays in registers while the reductions run.

    for each cache block:
      pack the inputs
      for the outer loops, and each register tile of rows and columns:
        initialize the tile
        for the reductions: update the tile
        apply the elementwise ops
    """

    outer: tuple[int, ...]  # the other parallel loops, such as a batch; a tile has one iteration of each
    row: int | None
    column: int
    reductions: tuple[int, ...]
    tile: RegisterTile
    order: str = "rows"
    factors: tuple[int, int] | None = None  # of a matrix product: the positions of A and B
    blocks: TileSizes = {}  # the cache blocks of the parallel loops
    # The cache blocks of the reductions. A tile is complete only after the last, so the step's other ops run apart.
    depth_blocks: TileSizes = {}
    packings: Sequence[Packing] = ()
    # Where an image is one pixel wider than a tile, its last column of pixels gets upright tiles of this height.
    leftover_rows: int = 0
    widens: tuple[int, ...] = ()  # the inputs that are converted to the output's type before the tiles run
    packs_groups: bool = False  # of both factors, for the tile's dot-product instruction
    prefetches: Literal["", "the next tiles", "the next weights"] = ""

    def packing_of(self, position: int) -> Packing | None:
        return next((packing for packing in self.packings if packing.position == position), None)

    def lines(self) -> Iterator[str]:
        if blocks := {**self.blocks, **self.depth_blocks}:
            yield f"cache blocks of {_spell(blocks)}"
        for position, layout, when in self.packings:
            yield f"input {position} is packed {when}, as [{', '.join(map(str, layout))}]"
        for position in self.widens:
            yield f"input {position} is converted ahead of the tiles"
        if self.packs_groups and self.tile.unit:
            yield f"the inputs are packed in groups of {self.tile.unit.group}, for a dot-product instruction"
        rows = {} if self.row is None else {self.row: self.tile.rows}
        yield f"register tiles of {_spell({**rows, self.column: self.tile.columns})}, {self.order} outermost"
        if self.leftover_rows:
            yield f"the last of d{self.row} gets tiles of d{self.outer[-1]}={self.leftover_rows} instead"
        if self.prefetches:
            yield f"each tile prefetches {self.prefetches}"


class Stream(NamedTuple):
    """For ops that use each element about once: a few vectors at a time, in the order of memory."""

    sizes: TileSizes
    vector_loops: tuple[int, ...] = ()
    blocks: TileSizes = {}  # for a transpose
    is_scalable: bool = False

    def lines(self) -> Iterator[str]:
        if self.blocks:
            yield f"cache blocks of {_spell(self.blocks)}"
        vectors = {loop: self.sizes[loop] for loop in self.vector_loops}
        yield f"streams in vectors of {_spell(vectors)}" if self.sizes else "is one register tile"


class PartialSums(NamedTuple):
    """For a reduction along contiguous memory: a partial result in each lane, and those combined at the end."""

    rows: TileSizes
    loop: int
    width: int
    as_integers: bool = False  # for a maximum or minimum of floats, which x86 has no instruction for

    def lines(self) -> Iterator[str]:
        yield f"reduces d{self.loop} in {self.width} lanes" + (f", for {_spell(self.rows)}" if self.rows else "")


class PlainLoops(NamedTuple):
    """For an op that cannot be vectorized."""

    reason: str

    def lines(self) -> Iterator[str]:
        yield f"stays plain loops: {self.reason}"


StepPlan = Accumulate | Stream | PartialSums | PlainLoops


class Shares(NamedTuple):
    """How a kernel is spread over threads."""

    counts: Mapping[int, int]  # how many shares each loop is split into
    multiples: Mapping[int, int]  # what the size of a share must be a multiple of, for each loop
    work: Expr  # how many threads the kernel is worth, as a function of its anchor's extents


class Plan(NamedTuple):
    shares: Shares | None
    rows: TileSizes  # a block of rows, which goes through all the steps before the next block starts
    steps: Sequence[tuple[StepSpan, StepPlan]]

    def lines(self, names: Sequence[str]) -> Iterator[str]:
        """`names` has a description of each op of the kernel."""
        if self.shares:
            yield "threads share " + ", ".join(f"d{loop} {count} ways" for loop, count in self.shares.counts.items())
        if self.rows:
            yield f"all steps take blocks of {_spell(self.rows)} in turn"
        for span, plan in self.steps:
            yield "; ".join(names[span.start : span.stop])
            yield from (f"  {line}" for line in plan.lines())


def _spell(sizes: TileSizes) -> str:
    return ", ".join(f"d{loop}={size}" for loop, size in sizes.items())

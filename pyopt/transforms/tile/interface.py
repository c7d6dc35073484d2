"""What an op must provide in order to be tiled. MLIR calls this the TilingInterface.

An op only builds one tile of itself. The loops around that tile are nest.py's job, so any op goes with any kind of
loop. For the rows i to i + 4 of a matmul, the tile has offsets (i, 0, 0) and sizes (4, N, K), and `build` gives:

    %a = tensor.extract_slice %A[%i, 0] [4, K] [1, 1]
    %c = tensor.extract_slice %C[%i, 0] [4, N] [1, 1]
    %piece = linalg.matmul ins(%a, %B) outs(%c)
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pyopt.analysis.bounds import DEPTH
from pyopt.dialects import affine, shaped
from pyopt.dialects.affine.ranges import range_of
from pyopt.ir import Builder, Index, Operation, Value
from pyopt.ir.affine import Dim, dims
from pyopt.ir.interfaces.shape import DimOf


class Tile(NamedTuple):
    """A box in an op's iteration space. It spans the whole of each loop that is not in `cut`."""

    offsets: tuple[Index, ...]
    sizes: tuple[Index, ...]
    cut: frozenset[int] = frozenset()

    @staticmethod
    def whole(extents: Sequence[Index]) -> Tile:
        return Tile((0,) * len(extents), tuple(extents))

    def narrowed(self, loop: int, offset: Index, size: Index) -> Tile:
        offsets, sizes = list(self.offsets), list(self.sizes)
        offsets[loop], sizes[loop] = offset, size
        return Tile(tuple(offsets), tuple(sizes), self.cut | {loop})

    def may_be_empty(self, loop: int) -> bool:
        """Whether its size along a loop may be 0. That is so for a thread's share, but not for an scf.for's tile."""
        size = self.sizes[loop]
        return not isinstance(size, int) and (loop not in self.cut or range_of(size, DEPTH).low == 0)

    @property
    def window(self) -> Window:
        """Its place in an operand that has one dimension for each loop."""
        return Window.dense(self.offsets, self.sizes)


class Window(NamedTuple):
    """A slice of an operand."""

    offsets: tuple[Index, ...]
    sizes: tuple[Index, ...]
    strides: tuple[int, ...]

    @staticmethod
    def dense(offsets: Sequence[Index], sizes: Sequence[Index]) -> Window:
        return Window(tuple(offsets), tuple(sizes), (1,) * len(sizes))


class Cut(NamedTuple):
    """How a loop is to be tiled."""

    size: Index | None  # None if it could be any
    is_static: bool  # every tile's extent will be a constant


class Piece(NamedTuple):
    """The op that computes a tile. On tensors, also each result with its window, or None if it is the whole."""

    op: Operation
    results: list[tuple[Value, Window | None]]


class Slicer:
    """Takes the slices of operands for one tile, each only once. Fusion overrides `compute`."""

    def __init__(self, b: Builder) -> None:
        self.b = b
        self._taken: dict[tuple[Value, Window | None, Value | None], Value] = {}

    def take(self, value: Value, window: Window | None, into: Value | None = None) -> Value:
        """A slice of the value, or all of it for None. `into` is the version of a destination that loops carry."""
        key = value, window, into
        if key not in self._taken:
            self._taken[key] = self.compute(value, window, into)
        return self._taken[key]

    def compute(self, value: Value, window: Window | None, into: Value | None) -> Value:
        return shaped.take_slice(self.b, into or value, *window) if window else into or value


class Tileable:
    """What a nest of loops needs to know of an op, or of several that are tiled as one."""

    def __init__(self, op: Operation, loop_names: Sequence[str]) -> None:
        self.op, self.loop_names = op, loop_names

    def known_extents(self) -> Sequence[Index | None]:
        """As `extents`, but with None for those that it would have to build ops for."""
        raise NotImplementedError

    def extents(self, b: Builder) -> Sequence[Index]:
        """The number of iterations of each loop."""
        raise NotImplementedError

    def destinations(self, b: Builder) -> list[Value]:
        """For each result, the tensor that the tiles go into."""
        raise NotImplementedError

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        """Compute one tile. `into` has what the loops carry for each result."""
        raise NotImplementedError

    def is_independent(self, loop: int) -> bool:
        """Whether tiles along this loop may run in any order, or at once."""
        return True

    def obstacles(self, cuts: Mapping[int, Cut]) -> dict[int, str]:
        """The loops that cannot be cut like this, each with the reason. `cuts` has the outermost loop first."""
        return {}

    def result_loops(self, position: int) -> Sequence[int | None] | None:
        """The loop along each dimension of a result, if a box of that result can be computed alone.

        A dimension that has None in place of a loop can only be computed whole.
        """
        return None

    def can_compute(self, position: int, window: Window) -> bool:
        """Whether this slice of a result can be computed alone, which is what fusing a producer needs."""
        if (loops := self.result_loops(position)) is None:
            return False
        spans = zip(loops, window.offsets, window.sizes, known_sizes(self.op.results[position]), strict=True)
        return all(loop is not None or (offset, size) == (0, extent) for loop, offset, size, extent in spans)

    def compute(self, slicer: Slicer, position: int, window: Window, into: Value | None) -> Piece:
        """Build the tile that gives this slice of a result."""
        tile = Tile.whole(self.extents(slicer.b))
        for loop, offset, size in zip(self.result_loops(position) or (), window.offsets, window.sizes, strict=True):
            if loop is not None:
                tile = tile.narrowed(loop, offset, size)
        return self.build(slicer, tile, [into if at == position else None for at in range(len(self.op.results))])

    def slicer(self, b: Builder) -> Slicer:
        """What `build` gets its operands' slices from."""
        return Slicer(b)

    def builder(self) -> Builder:
        """Where the loops go."""
        return Builder(self.op)

    def replace(self, results: Sequence[Value], successor: Operation) -> None:
        """Replace the op by the results of its loops. Listeners are told that `successor` took its place."""
        self.op.replace_with(results, successor)


def default_loop_names(rank: int) -> list[str]:
    """d0, d1 and so on."""
    return list(map(str, dims(rank)))


def known_size(value: Value, dim: int) -> Index | None:
    """The extent of a dimension as a number or an existing value, or None if a dim op would have to be built."""
    found = shaped.trace(value, dim)
    return None if isinstance(found, DimOf) else found


def known_sizes(value: Value) -> list[Index | None]:
    return [known_size(value, dim) for dim in range(value.type.rank)]


def offset_index(b: Builder, index: Value, offset: Index) -> None:
    """Within a tile an index counts from the tile's start, but its users need it to count from the op's."""
    if users := list(index.users):
        index.replace_uses(b.index(affine.apply(b, Dim(0) + Dim(1), [index, offset])), users)

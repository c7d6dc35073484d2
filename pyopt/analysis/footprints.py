"""How much memory a tiled op touches at each level of the loops around it."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.structured import is_array
from pyopt.dialects import linalg, memref, tensor
from pyopt.dialects.shaped.extents import DimOf, trace
from pyopt.ir import Block, ComplexType, ScalarType, Shape, Value, VectorType
from pyopt.ir.attributes import element_bytes
from pyopt.ir.interfaces.loops import RangeLoop
from pyopt.ir.types import product


class Footprint(NamedTuple):
    """The size of an op's tile in one loop body. The numbers are upper bounds, and None where none is known."""

    extents: Shape  # of the op's loops
    size: int | None  # the bytes of all operands' tiles


def slices_to(value: Value) -> list[Value]:
    """The chain of slices that leads to a tile: first the whole tensor or buffer, and last the tile itself."""
    chain = [value]
    while True:
        owner, loop = value.owner, value.block.parent_op
        if isinstance(owner, memref.SubView | tensor.ExtractSlice):
            chain.append(value := owner.source)
        elif isinstance(loop, RangeLoop) and value in loop.initial_values():
            chain[-1] = value = loop.initial_values()[value]
        else:
            return chain[::-1]


def largest_shape(value: Value) -> Shape:
    sizes = (trace(value, dim) for dim in range(value.type.rank))
    return tuple(None if isinstance(size, DimOf) else upper_bound(size) for size in sizes)


def tile_footprints(op: linalg.Structured) -> list[Footprint]:
    """The tile's size in each enclosing loop body that slices some operand, outermost first."""
    chains = {at: slices_to(operand) for at, operand in enumerate(op.operands) if is_array(operand)}
    nest = [*reversed([*op.ancestors()]), op]
    bodies = [inner.block for inner in nest if isinstance(inner.parent_op, RangeLoop)]
    tiles = {at: _last_outside(chain, bodies) for at, chain in chains.items()}
    footprints = []
    for body in bodies:
        cut = {at: view for at, chain in chains.items() for view in chain[1:] if view.block is body}
        if cut:
            tiles |= cut
            footprints.append(_footprint(op, tiles))
    return footprints


def _last_outside(chain: list[Value], bodies: list[Block]) -> Value:
    """The smallest slice that is taken before any of these loop bodies."""
    return next((view for view in reversed(chain) if view.block not in bodies), chain[0])


def _footprint(op: linalg.Structured, tiles: dict[int, Value]) -> Footprint:
    shapes = {at: largest_shape(tile) for at, tile in tiles.items()}
    extents = []
    for _, sources in sorted(linalg.loop_sources(op.maps).items()):
        known = (shapes[at][dim] for at, dim in sources if len(shapes[at]) == op.operands[at].type.rank)
        extents.append(min((extent for extent in known if extent is not None), default=None))
    sizes = [product([*largest_shape(tile), bytes_of_element(tile)]) for tile in set(tiles.values())]
    return Footprint(tuple(extents), None if None in sizes else sum(filter(None, sizes)))


def bytes_of_element(array: Value) -> int | None:
    element = array.type.element
    count, scalar = (element.size, element.element) if isinstance(element, VectorType) else (1, element)
    return count * element_bytes(scalar) if isinstance(scalar, ScalarType | ComplexType) else None

"""Transposes the A of a matrix product once, where the product would otherwise walk down its columns many times."""

from __future__ import annotations

from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.contraction import MatrixProduct, match_matrix_product
from pyopt.dialects import linalg
from pyopt.dialects.builtin import Module
from pyopt.ir import AffineMap, Builder
from pyopt.target import Target
from pyopt.target.machine import LINE_BYTES, Machine, machine_of
from pyopt.target.tile_sizes import dot_unit_for
from pyopt.transforms.optimize.common import candidates, replace_among_neighbours, with_neighbours
from pyopt.transforms.tile.promotion import scratch_buffer
from pyopt.transforms.tile.structured import remapped

COLUMNS_TO_REPAY = 256


def transpose_operands(module: Module, *, target: Target) -> None:
    """Copy A of a wide matrix product so that the reduction runs along its rows, where it is stored the other way."""
    machine = machine_of(target)
    for op in candidates(module):
        if (product := match_matrix_product(op)) and _pays(product, machine):
            _transpose(product)


def _pays(product: MatrixProduct, machine: Machine) -> bool:
    """Each step of the depth loop would take a new cache line, and a strip's lines would not all stay in L1."""
    loops = product.a.map.picked
    if not loops or loops[-1] != product.row or dot_unit_for(product, machine):  # a dot unit's A is packed anyway
        return False
    extents = product.op.extents(Builder(product.op))
    least = {product.column: COLUMNS_TO_REPAY, product.depth: machine.l1_bytes // LINE_BYTES // 2, product.row: 16}
    return all((upper_bound(extents[loop]) or count) >= count for loop, count in least.items())


def _transpose(product: MatrixProduct) -> None:
    op, a, b = product.op, product.a, Builder(product.op)
    neighbours, extents = with_neighbours(op, [product.row, product.column]).ops, op.extents(b)
    old = a.map.picked or ()
    new = [*(loop for loop in old if loop != product.depth), product.depth]
    buffer = scratch_buffer(op, neighbours[-1], [extents[loop] for loop in new], a.operand.type.element)
    copy_maps = AffineMap.picking(len(new), map(new.index, old)), AffineMap.identity(len(new))
    b.insert(linalg.generic([a.operand], [buffer], copy_maps, [linalg.PARALLEL] * len(new), lambda _, x: x[:1]))
    inputs, maps = list(op.inputs), list(op.maps)
    inputs[a.position], maps[a.position] = buffer, AffineMap.picking(len(extents), new)
    replace_among_neighbours(op, neighbours, [remapped(op, inputs, op.outputs, maps)])

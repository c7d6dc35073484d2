"""Writes the planner's tile sizes as a transform script, for people to read and edit. MLIR 22 runs it too.

It leaves out what the dialect has no ops for: threads, prefetches, dot-product instructions and fused epilogues.
"""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.analysis.contraction import match_contraction
from pyopt.dialects import linalg
from pyopt.dialects.builtin import Module
from pyopt.ir import Error
from pyopt.rewrite import Refused
from pyopt.schedule.kernels.group import extent_bounds
from pyopt.schedule.kernels.planner import Planner
from pyopt.schedule.kernels.plans import (
    Accumulate,
    DepthOption,
    OrderOption,
    PlanOptions,
    RowsOption,
    Stream,
    TileSizes,
    VectorsOption,
    WidthOption,
)
from pyopt.schedule.kernels.weights import Weights
from pyopt.syntax import parse
from pyopt.target import Target
from pyopt.target.machine import machine_of
from pyopt.transforms.bufferize import bufferize
from pyopt.transforms.bufferize.memrefs import touches_tensors

ACTION = "given a script"
LEAST_STEPS = 2  # of a convolution's input channels in a tile; a unit dimension would be dropped, and the FMA with it

SCRIPT = """!op = !transform.any_op
!for = !transform.op<"scf.for">
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !op {{transform.{mark}}}) {{
    {steps}
    transform.yield
  }}
}}"""
BUFFERIZE = """%buffers = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %root
    {bufferize_function_boundaries = true} : (!op) -> !op"""
# A partial tile of dynamic shape is refused, and stays a linalg op.
VECTORIZE = """transform.foreach %tiles : !op { ^bb0(%each: !op):
      transform.sequence %each : !op failures(suppress) { ^bb0(%tile: !op): transform.structured.vectorize %tile : !op }
    }"""


def append_script(
    module: Module,
    *,
    rows: RowsOption = 0,
    vectors: VectorsOption = 0,
    depth: DepthOption = 0,
    width: WidthOption = 0,
    order: OrderOption = "rows",
    target: Target,
) -> None:
    """Append a transform script that tiles and vectorizes with the sizes that -optimize would choose.

    The payload stays as it is. It must be plain: matrix products and convolutions, and elementwise linalg ops.
    """
    if script := next((op for op in module.walk() if op.dialect == "transform"), None):
        raise Error("the module has a transform script already", script.location)
    buffers, has_tensors = module.clone(), any(map(touches_tensors, module.walk()))
    bufferize(buffers, bufferize_function_boundaries=True)  # kernels are planned on memrefs
    ops, originals = buffers.walk(linalg.Structured), {op.location for op in module.walk(linalg.Structured)}
    if made := next((op for op in ops if op.location not in originals), None):
        raise Error("this op cannot be given a script: it is not a structured linalg op", made.location)
    if not any(map(match_contraction, ops)):
        raise Error("there is no matrix product or convolution to write a script for", module.location)

    planner = Planner(machine_of(target), PlanOptions(rows, vectors, depth, width, order).check(), Weights())
    steps = [BUFFERIZE, *_steps(ops, planner, "%buffers")] if has_tensors else list(_steps(ops, planner, "%root"))
    module.body.insert(parse(SCRIPT.format(mark="consumed" if has_tensors else "readonly", steps="\n".join(steps))))


def _steps(ops: list[linalg.Structured], planner: Planner, root: str) -> Iterator[str]:
    def matching(handle: str, condition: str) -> str:
        return f"{handle} = transform.structured.match {condition} in {root} : (!op) -> !op"

    def applying(*names: str) -> str:
        rule_sets = " ".join(f"transform.apply_patterns.{name}" for name in names)
        return f"transform.apply_patterns to %functions {{ {rule_sets} }} {{apply_cse}} : !op"

    yield matching("%ops" if len(ops) > 1 else "%op0", "interface{LinalgOp}")
    if len(ops) > 1:
        handles = ", ".join(f"%op{number}" for number in range(len(ops)))
        yield f"{handles} = transform.split_handle %ops : (!op) -> ({', '.join(['!op'] * len(ops))})"
    for number, op in enumerate(ops):
        yield from _Tiler(op, f"%op{number}").steps(planner)

    yield matching("%functions", 'ops{["func.func"]}')
    yield applying("canonicalization", "scf.for_loop_canonicalization")
    if any(map(_has_windows, ops)):
        yield applying("linalg.fold_unit_extent_dims_via_slices", "canonicalization")
    yield matching("%tiles", "interface{LinalgOp}")
    yield VECTORIZE
    yield applying("vector.transfer_permutation_patterns", "vector.reduction_to_contract")
    yield applying("memref.fold_memref_alias_ops", "vector.cast_away_vector_leading_one_dim", "canonicalization")
    yield matching("%loops", 'ops{["scf.for"]}')
    yield "transform.apply_licm to %loops : !op"
    yield "transform.structured.hoist_redundant_vector_transfers %functions : (!op) -> !op"


def _has_windows(op: linalg.Structured) -> bool:
    return not all(indexing.is_projected_permutation for indexing in op.maps)


class _Tiler:
    """The steps that tile one op down to register tiles, and give each partial tile a loop of its own."""

    def __init__(self, op: linalg.Structured, handle: str) -> None:
        self.op, self.handle = op, handle
        # For each loop, the extents that it has in the tiles so far: a full and some partial ones. None is dynamic.
        self.extents: list[set[int] | None] = [{n} if n else None for n in op.static_extents]
        self.loops_to_peel: list[str] = []  # their handles

    def steps(self, planner: Planner) -> Iterator[str]:
        plan = planner.step(self.op, extent_bounds(self.op))
        if _has_windows(self.op) and not isinstance(self.op, linalg.Generic):
            yield self.transform("generalize")
        if isinstance(plan, Stream):
            yield from self.tile(plan.blocks)
            yield from self.tile(plan.sizes)
        elif isinstance(plan, Accumulate):
            yield from self.accumulate(plan)
        else:
            raise Refused(self.op, f"its plan is no tiling, for it {next(plan.lines())}", ACTION)
        for loop in reversed(self.loops_to_peel):
            yield f"transform.loop.peel {loop} : (!for) -> (!for, !for)"

    def accumulate(self, plan: Accumulate) -> Iterator[str]:
        rows = {} if plan.row is None else {plan.row: plan.tile.rows}
        outer, columns = dict.fromkeys(plan.outer, 1), {plan.column: plan.tile.columns}
        windows = {loop for map in self.op.maps for expr in map.results if len(expr.dims) > 1 for loop in expr.dims}
        depth = [loop for loop in plan.reductions if loop not in windows][-1:]  # the others go one step at a time
        steps = max(plan.tile.steps, LEAST_STEPS if windows else 1)
        reductions = {loop: 1 for loop in plan.reductions if loop not in depth} | dict.fromkeys(depth, steps)
        yield from self.tile({**plan.blocks, **plan.depth_blocks})
        if plan.factors and plan.packing_of(plan.factors[1]) and (tiling := list(self.tile(columns))):
            # No op packs a whole block of a memref into panels. So one panel is copied, and serves all the rows.
            yield from tiling
            yield from self.promote(plan.factors[1])
            yield from self.tile(outer | rows)
        else:
            yield from self.tile(outer | (rows | columns if plan.order == "rows" else columns | rows))
        yield from self.tile(reductions)

    def promote(self, position: int) -> Iterator[str]:
        """The copy is tiled too, so that it becomes a loop over vectors and not one large vector."""
        name, rows = self.handle, self.op.operands[position].type.rank - 1
        yield f"{name}parent = transform.get_parent_op {name} : (!op) -> !op"
        yield self.transform("promote", f"{{operands_to_promote = [{position}], alignment = 64}}")
        yield f'{name}copy = transform.structured.match ops{{["linalg.copy"]}} in {name}parent : (!op) -> !op'
        types = ", ".join(["!op"] * (1 + rows))
        yield f"transform.structured.tile_using_for {name}copy tile_sizes {[1] * rows} : (!op) -> ({types})"

    def transform(self, name: str, attributes: str = "") -> str:
        old, self.handle = self.handle, f"{self.handle}_"
        return f"{self.handle} = transform.structured.{name} {old} {attributes} : (!op) -> !op"

    def is_longer(self, loop: int, size: int) -> bool:
        extents = self.extents[loop]
        return extents is None or max(extents) > size

    def tile(self, tile_sizes: TileSizes) -> Iterator[str]:
        """A loop that is no longer than its tile is left whole."""
        tile_sizes = {loop: size for loop, size in tile_sizes.items() if self.is_longer(loop, size)}
        if not tile_sizes:
            return
        old, self.handle = self.handle, f"{self.handle}_"
        loops = [f"{old}loop{loop}" for loop in tile_sizes]
        for name, (loop, size) in zip(loops, tile_sizes.items(), strict=True):
            known = self.extents[loop]
            if size > 1 and (known is None or any(extent % size for extent in known)):
                self.loops_to_peel.append(name)
            if size == 1:
                self.extents[loop] = {1}
            elif known:
                self.extents[loop] = {size, *(extent % size or size for extent in known)}
        every = range(len(self.extents))
        sizes = [tile_sizes.get(loop, 0) for loop in every]
        order = [*tile_sizes, *(loop for loop in every if loop not in tile_sizes)]
        interchange = "" if list(tile_sizes) == sorted(tile_sizes) else f"interchange = {order}"
        yield f"""{self.handle}, {", ".join(loops)} = transform.structured.tile_using_for {old} tile_sizes {sizes}
            {interchange} : (!op) -> (!op{", !for" * len(loops)})"""

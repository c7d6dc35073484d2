"""The pass that plans and schedules every kernel, and the passes that run one stage alone."""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.analysis.contraction import match_matrix_product
from pyopt.dialects import func, memref
from pyopt.dialects.builtin import Module
from pyopt.explain.kernels import describe
from pyopt.rewrite import is_dead
from pyopt.schedule.kernels import stages
from pyopt.schedule.kernels.collapsing import collapse_loops
from pyopt.schedule.kernels.finding import Kernel, StepSpan, find_kernels
from pyopt.schedule.kernels.group import Group, extent_bounds
from pyopt.schedule.kernels.outlining import Outliner, put_scratch_on_stack
from pyopt.schedule.kernels.packing import pack, pack_groups
from pyopt.schedule.kernels.planner import Planner
from pyopt.schedule.kernels.plans import (
    Accumulate,
    DepthOption,
    OrderOption,
    Plan,
    PlanOptions,
    RowsOption,
    StepPlan,
    ThreadsOption,
    VectorsOption,
    WidthOption,
)
from pyopt.schedule.kernels.threads import spread
from pyopt.schedule.kernels.weights import Weights
from pyopt.target import Target
from pyopt.target.machine import machine_of
from pyopt.target.threads import available_threads, limit_threads
from pyopt.transforms.utils.allocations import erase_if_unused
from pyopt.transforms.utils.tidy import tidying


def schedule_kernels(
    module: Module,
    *,
    rows: RowsOption = 0,
    vectors: VectorsOption = 0,
    depth: DepthOption = 0,
    width: WidthOption = 0,
    order: OrderOption = "rows",
    threads: ThreadsOption = 0,
    target: Target,
) -> None:
    """Choose a plan for each kernel on memrefs, and apply it. That leaves register tiles, for -vectorize.

    Each distinct kernel becomes a private function that carries its plan, which --explain shows. Constant weights are
    packed when compiling.
    """
    planner = _planner(target, PlanOptions(rows, vectors, depth, width, order, _thread_count(threads)))
    outliner = Outliner(planner.weights.symbols)
    with tidying(module):
        for kernel in find_kernels(module):
            if all(planner.is_small(op, extent_bounds(op)) for op in kernel.group.ops):
                continue
            if len(kernel.steps) == 1 and (group := collapse_loops(kernel.group)) is not kernel.group:
                kernel = kernel._replace(group=group, shared=group.anchor.outputs[0].type.rank)
            kernel = _with_constant_groups(kernel, planner)
            plan = planner.kernel(kernel)
            lines = plan.lines([describe(op) for op in kernel.group.ops])
            group = _pack_weights(kernel.group, plan, planner.weights)
            if not _can_be_outlined(group):
                stages.apply_plan(group, plan, planner)
            elif outlined := outliner.outline(group, lines):
                stages.apply_plan(outlined, plan, planner)
        _erase_unused_buffers(module)
    limit_threads(module, threads)
    for function in outliner.functions.values():
        put_scratch_on_stack(function)
    used = {op.symbol for op in module.walk(memref.GetGlobal)}
    for original in planner.weights.originals:
        if not original.is_public and original.sym_name not in used:
            original.erase()


def _planner(target: Target, options: PlanOptions) -> Planner:
    return Planner(machine_of(target), options.check(), Weights())


def _thread_count(option: int) -> int:
    return option if option > 0 else available_threads()


def _with_constant_groups(kernel: Kernel, planner: Planner) -> Kernel:
    """A product of bytes with constant weights is packed before it is planned, since packing gives it another loop."""
    group = kernel.group
    product = match_matrix_product(group.anchor) if len(kernel.steps) == 1 else None
    if product and planner.is_weights(group.anchor, product.b.position):
        plan = planner.step(group.anchor, extent_bounds(group.anchor))
        if isinstance(plan, Accumulate) and plan.packs_groups:
            group = pack_groups(group, plan, planner.machine, planner.weights)[0]
            return kernel._replace(group=group, steps=[StepSpan(0, len(group.ops), group.anchor_at)])
    return kernel


def _pack_weights(group: Group, plan: Plan, weights: Weights) -> Group:
    for span, step in plan.steps:
        if not isinstance(step, Accumulate):
            continue
        for position, layout, when in step.packings:
            if when == "when compiling":
                at_step = group._replace(anchor_at=span.start + span.anchor_at)
                group = group._replace(ops=weights.pack(at_step, position, layout).ops)
    return group


def _can_be_outlined(group: Group) -> bool:
    """A tile within the user's own loop is not outlined: a function would lose the bounds on its dynamic extents."""
    bounds = (pair for op in group.ops for pair in zip(op.static_extents, extent_bounds(op), strict=True))
    return group.anchor.enclosing(func.Func) is not None and all(extent == bound for extent, bound in bounds)


def _erase_unused_buffers(module: Module) -> None:
    """The temporaries that scratch buffers have replaced, and the weights that have been packed."""
    for op in reversed(module.walk()):
        if isinstance(op, memref.ViewLike | memref.GetGlobal) and op.parent and is_dead(op):
            op.erase()
        elif isinstance(op, memref.Alloc):
            erase_if_unused(op)


# One stage at a time. Each of these plans the steps as they stand, and applies only its own part of that plan.


def _planned_steps(module: Module, planner: Planner) -> Iterator[tuple[Group, StepPlan]]:
    with tidying(module):
        for kernel in find_kernels(module):
            yield from [(kernel.group.part(*span), step) for span, step in planner.kernel(kernel).steps]
        _erase_unused_buffers(module)


def transpose_operands(module: Module, *, target: Target) -> None:
    """Transpose A of each large matrix product that stores it as [k, m], so that k runs along contiguous memory."""
    planner = _planner(target, PlanOptions())
    for step, plan in _planned_steps(module, planner):
        if isinstance(plan, Accumulate) and plan.factors and (packing := plan.packing_of(plan.factors[0])):
            pack(step, packing, planner.machine)


def spread_over_threads(module: Module, *, threads: ThreadsOption = 0, target: Target) -> None:
    """Give each thread a share of every op that is large enough to be worth it.

    The shares are an scf.forall. Where extents are dynamic, it has a single iteration while the op is small.
    """
    planner = _planner(target, PlanOptions(threads=_thread_count(threads)))
    with tidying(module):
        for kernel in find_kernels(module):
            if shares := planner.kernel(kernel).shares:
                spread(kernel.group, shares)
        _erase_unused_buffers(module)
    limit_threads(module, threads)


def tile_for_caches(
    module: Module,
    *,
    depth: DepthOption = 0,
    width: WidthOption = 0,
    rows: RowsOption = 0,
    vectors: VectorsOption = 0,
    target: Target,
) -> None:
    """Tile matrix products and transposes into blocks that fit the target's caches.

    Fills before a product and elementwise ops after it go into the same loops.
    """
    for step, plan in _planned_steps(module, _planner(target, PlanOptions(rows, vectors, depth, width))):
        stages.apply_cache_blocks(step, plan)


def pack_operands(module: Module, *, rows: RowsOption = 0, vectors: VectorsOption = 0, target: Target) -> None:
    """Copy B of each matrix product into panels as wide as a register tile, where that pays.

    For bytes, both inputs are packed in the groups that the target's dot-product instruction takes.
    """
    planner = _planner(target, PlanOptions(rows, vectors))
    for step, plan in _planned_steps(module, planner):
        if not isinstance(plan, Accumulate) or not plan.factors:
            continue
        if plan.packs_groups:
            pack_groups(step, plan, planner.machine)
        elif packing := plan.packing_of(plan.factors[1]):
            pack(step, packing, planner.machine)
        else:
            step.anchor.remark("is not packed: it is already, or too few rows would read the copy")


def tile_for_registers(
    module: Module, *, rows: RowsOption = 0, vectors: VectorsOption = 0, order: OrderOption = "rows", target: Target
) -> None:
    """Tile each op so that a tile fits the target's vector registers.

    The elementwise ops around a matrix product join its tiles. A sum along contiguous memory becomes a vector
    of partial sums, which reassociates it.
    """
    planner = _planner(target, PlanOptions(rows, vectors, order=order))
    for step, plan in _planned_steps(module, planner):
        stages.apply_register_tiles(step, plan, planner.machine)

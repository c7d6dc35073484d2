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
from pyopt.schedule.kernels.finding import Kernel, Span, find_kernels
from pyopt.schedule.kernels.group import Group, extents_of
from pyopt.schedule.kernels.outlining import Outliner, put_scratch_on_stack
from pyopt.schedule.kernels.packing import pack, pack_groups
from pyopt.schedule.kernels.planner import Planner
from pyopt.schedule.kernels.plans import (
    Accumulate,
    Depth,
    Options,
    Order,
    Plan,
    Rows,
    StepPlan,
    Threads,
    Vectors,
    Width,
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
    rows: Rows = 0,
    vectors: Vectors = 0,
    depth: Depth = 0,
    width: Width = 0,
    order: Order = "rows",
    threads: Threads = 0,
    target: Target,
) -> None:
    """Choose a plan for each kernel on memrefs, and apply it. What is left are tiles for -vectorize.

    Each distinct kernel becomes a private function that carries its plan, which --explain shows. Constant weights are
    packed now.
    """
    planner = _planner(target, Options(rows, vectors, depth, width, order, _thread_count(threads)))
    outliner = Outliner(planner.weights.symbols)
    with tidying(module):
        for kernel in find_kernels(module):
            if all(planner.is_small(op, extents_of(op)) for op in kernel.group.ops):
                continue
            if len(kernel.steps) == 1 and (group := collapse_loops(kernel.group)) is not kernel.group:
                kernel = kernel._replace(group=group, shared=group.anchor.outputs[0].type.rank)
            kernel = _with_constant_groups(kernel, planner)
            plan = planner.kernel(kernel)
            lines = plan.lines([describe(op) for op in kernel.group.ops])
            group = _pack_weights(kernel.group, plan, planner.weights)
            if inside := outliner.outline(group, lines) if _can_be_outlined(group) else group:
                stages.apply_plan(inside, plan, planner)
        _erase_unused_buffers(module)
    limit_threads(module, threads)
    for function in outliner.functions.values():
        put_scratch_on_stack(function)
    used = {op.symbol for op in module.walk(memref.GetGlobal)}
    for original in planner.weights.originals:
        if not original.is_public and original.sym_name not in used:
            original.erase()


def _planner(target: Target, options: Options) -> Planner:
    return Planner(machine_of(target), options.check(), Weights())


def _thread_count(option: int) -> int:
    return option if option > 0 else available_threads()


def _with_constant_groups(kernel: Kernel, planner: Planner) -> Kernel:
    """A product of bytes with constant weights is packed before it is planned, since packing gives it another loop."""
    group = kernel.group
    product = match_matrix_product(group.anchor) if len(kernel.steps) == 1 else None
    if product and planner.is_weights(group.anchor, product.b.position):
        plan = planner.step(group.anchor, extents_of(group.anchor))
        if isinstance(plan, Accumulate) and plan.packs_groups:
            group = pack_groups(group, plan, planner.machine, planner.weights)[0]
            return kernel._replace(group=group, steps=[Span(0, len(group.ops), group.at)])
    return kernel


def _pack_weights(group: Group, plan: Plan, weights: Weights) -> Group:
    for span, step in plan.steps:
        for position, layout, when in step.packings if isinstance(step, Accumulate) else ():
            if when == "when compiling":
                group = weights.pack(group._replace(at=span.start + span.at), position, layout)._replace(at=group.at)
    return group


def _can_be_outlined(group: Group) -> bool:
    """A tile of a loop that the user wrote stays where it is, since only there are its extents known to be small."""
    bounds = (pair for op in group.ops for pair in zip(op.static_extents, extents_of(op), strict=True))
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
    """Copy A of a wide matrix product so that the reduction runs along its rows, where it is stored the other way."""
    planner = _planner(target, Options())
    for step, plan in _planned_steps(module, planner):
        if isinstance(plan, Accumulate) and plan.factors and (packing := plan.packing_of(plan.factors[0])):
            pack(step, packing, planner.machine)


def spread_over_threads(module: Module, *, threads: Threads = 0, target: Target) -> None:
    """Give each thread a share of every op that is large enough to repay it.

    The shares are an scf.forall. Where extents are dynamic, it has a single iteration while the op is small.
    """
    planner = _planner(target, Options(threads=_thread_count(threads)))
    with tidying(module):
        for kernel in find_kernels(module):
            if shares := planner.kernel(kernel).shares:
                spread(kernel.group, shares)
        _erase_unused_buffers(module)
    limit_threads(module, threads)


def tile_for_caches(
    module: Module, *, depth: Depth = 0, width: Width = 0, rows: Rows = 0, vectors: Vectors = 0, target: Target
) -> None:
    """Cut matrix products and transposes into blocks that fit the target's caches.

    Fills before a product and elementwise ops after it go into the same loops.
    """
    for step, plan in _planned_steps(module, _planner(target, Options(rows, vectors, depth, width))):
        stages.cut_for_caches(step, plan)


def pack_operands(module: Module, *, rows: Rows = 0, vectors: Vectors = 0, target: Target) -> None:
    """Copy B of each matrix product into panels as wide as a register tile, where that pays.

    For bytes, both inputs are packed in the groups that the target's dot-product instruction takes.
    """
    planner = _planner(target, Options(rows, vectors))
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
    module: Module, *, rows: Rows = 0, vectors: Vectors = 0, order: Order = "rows", target: Target
) -> None:
    """Cut each op into tiles that fit the target's vector registers.

    A matrix product takes its elementwise neighbours into its tile. A sum along contiguous memory becomes a vector
    of partial sums, which reassociates it.
    """
    planner = _planner(target, Options(rows, vectors, order=order))
    for step, plan in _planned_steps(module, planner):
        stages.cut_for_registers(step, plan, planner.machine)

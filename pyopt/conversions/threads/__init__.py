"""Runs the outermost parallel loops on threads.

The iterations of a loop are numbered in row-major order. `ranges` makes a function that runs any range of those
numbers, `openmp` has each thread of a team call it on its share, and `eligibility` says which loops stay serial.
Start at the pass, which is in this file.
"""

from __future__ import annotations

from pyopt.conversions.threads.eligibility import printing_functions, why_serial
from pyopt.conversions.threads.openmp import run_on_threads
from pyopt.conversions.threads.ranges import IterationSpace, combine, share_start
from pyopt.conversions.to_llvm.builder import Lowering, LoweringOptions
from pyopt.dialects import arith, memref, scf
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, MemRefType, Value

# A reduction is cut into this many chunks however many threads there are, so that its rounding never varies.
CHUNKS = 256


def scf_to_threads(module: Module) -> None:
    """Run the outermost scf.forall and scf.parallel loops on threads, through the OpenMP runtime.

    Each thread gets one contiguous share of the iterations, and OMP_NUM_THREADS says how many there are. A reduction
    gives the same result on any number of threads. A loop that prints stays serial, so its output keeps its order.
    """
    lowering = Lowering(module, LoweringOptions())
    printers = printing_functions(module, lowering.symbols)
    for op in module.walk():
        if isinstance(op, scf.Forall | scf.Parallel) and op.parent is not None:
            if reason := why_serial(op, printers, lowering.symbols):
                op.remark(f"stays serial: {reason}")
            else:
                op.replace_with((_reduce if op.results else _spread)(op, lowering.for_op(op)))
    lowering.finish(module)


def _spread(op: scf.RangeLoop, b: Lowering) -> list[Value]:
    space = IterationSpace(b, op)
    run_on_threads(b, space.total, space.run)
    return []


def _reduce(op: scf.RangeLoop, b: Lowering) -> list[Value]:
    """Threads reduce whole chunks, each into its own slot. Then the slots are combined in order."""
    assert isinstance(op, scf.Parallel)
    space = IterationSpace(b, op)
    chunks = b(arith.MinSI(space.total, b.index(CHUNKS)))
    slots = [b(memref.Alloc(result=MemRefType((CHUNKS,), result.type))) for result in op.results]

    def reduce_chunks(b: Builder, begin: Value, end: Value) -> None:
        loop = scf.for_loop(b, begin, end, 1)
        b, chunk = b.at(loop.body.terminator), loop.induction_variable
        first, stop = (share_start(b, space.total, chunks, k) for k in (chunk, b(arith.AddI(chunk, b.index(1)))))
        # scf.reduce names no identity, so the first iteration's values start the chunk.
        partials = space.run(b, b(arith.AddI(first, b.index(1))), stop, space.run_one(b, first))
        for partial, slot in zip(partials, slots, strict=True):
            b.insert(memref.Store(partial, slot, [chunk]))

    run_on_threads(b, chunks, reduce_chunks)
    loop = scf.for_loop(b, 0, chunks, 1, op.init_vals)
    inner = b.at(loop.body.terminator)
    partials = [inner(memref.Load(slot, [loop.induction_variable])) for slot in slots]
    loop.body.terminator.set_operands(combine(inner, op, loop.iter_args, partials))
    for slot in slots:
        b.insert(memref.Dealloc(slot))
    return loop.results

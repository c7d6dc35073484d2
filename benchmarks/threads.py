"""One matmul on one thread and on two. Thread counts are read once, so each count gets a process of its own."""

from __future__ import annotations

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from harness import Options, Times, race, table, use_threads

FORALL = '-tile="sizes=256,256,256 loop=forall" -tile=32,32,32 -tile=8,8,8 -vectorize'
PASSES = {"`scf.forall` over tiles": FORALL, "`-optimize`": "-optimize"}


def measure(threads: int, size: int, rounds: int) -> Times:
    use_threads(threads)
    from kernels import matmul  # loads OpenBLAS

    kernel = matmul(size, size, size)
    jobs = {name: kernel.checked(name, kernel.compiled(passes)) for name, passes in PASSES.items()}
    return race({**jobs, "OpenBLAS": kernel.numpy}, rounds)


def report(options: Options) -> str:
    size = 64 if options.quick else 1024
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        one, two = (pool.submit(measure, threads, size, options.rounds(31)).result() for threads in (1, 2))
    return table(
        {
            f"{size}×{size}×{size}": name,
            "One thread": f"{one.gflops(name, 2 * size**3):.0f}",
            "Two threads": f"{two.gflops(name, 2 * size**3):.0f}",
            "Gain": f"{one.seconds(name) / two.seconds(name):.2f}×",
            "× OpenBLAS on two": f"{two.speedup(name, 'OpenBLAS'):.2f}",
        }
        for name in one.rounds
    )

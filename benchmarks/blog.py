"""The tiling blog's experiment: a matmul in tiles of 256, 32 and 8, against the plain loop nest."""

from __future__ import annotations

import peers
from harness import Options, race, table
from kernels import BLOG_SIZES, Kernel, blog_matmul

PASSES = {"Untiled": "", "`-tile`": "-tile", "`-tile -vectorize`": "-tile -vectorize"}


def row(kernel: Kernel, rounds: int) -> dict[str, object]:
    jobs = {name: kernel.compiled(passes) for name, passes in PASSES.items()}
    if peers.HAS_MLIR:
        jobs["MLIR 22, tiled"] = peers.mlir(kernel, vectorize=False)
        jobs["MLIR 22, vectorized"] = peers.mlir(kernel, vectorize=True)
    times = race({name: kernel.checked(name, job) for name, job in jobs.items()}, rounds)
    cells = {name: f"{times.seconds(name) * 1e3:,.1f} ms ({times.speedup(name, 'Untiled'):.1f}×)" for name in jobs}
    return {"M×N×K": kernel.name, **cells}


def report(options: Options) -> str:
    sizes = [(64, 32, 64)] if options.quick else BLOG_SIZES
    text = table(row(blog_matmul(*size), options.rounds(3)) for size in sizes)
    return f"{text}\n\nBeside {peers.mlir_version()}." if peers.HAS_MLIR else text

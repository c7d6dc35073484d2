"""-optimize on one thread, beside OpenBLAS, IREE, MLIR 22 and the core's FMA peak."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import NamedTuple

import kernels
import peers
from harness import DOCS, Job, Options, race, table
from kernels import BLOG_SIZES, Kernel
from peak import fma_loop

SHAPES = [
    *((kernels.matmul, size) for size in BLOG_SIZES),
    (kernels.matmul, (2048, 2048, 2048)),
    (kernels.matmul, (1000, 999, 1001)),
    (kernels.matmul, (4096, 64, 256)),
    (kernels.dynamic, (770, 650, 510)),
    (kernels.batched, (24, 128, 128, 128)),
    (kernels.transposed, (768, 512, 768)),
    (kernels.double, (768, 768, 768)),
    (kernels.dense_layer, (1024, 512, 128)),
    (kernels.convolution, (56, 64)),
    (kernels.quantized, (1024, 1024, 1024)),
]
HEADLINE = "1024×1024×1024"
RIVALS = ["pyopt", "OpenBLAS", "IREE", "MLIR 22"]
SHARE_OF_F32_PEAK = {"float32": 1, "float64": 0.5}


class Result(NamedTuple):
    name: str
    gflops: dict[str, float]  # of each rival that ran
    speedup: float  # over OpenBLAS
    peak: float | None  # GFLOP/s for its element type; integers have none
    compile_seconds: float


def workload(options: Options) -> Iterator[Kernel]:
    if options.quick:
        return (make(*(min(extent, 16) for extent in shape)) for make, shape in dict(SHAPES).items())
    return (make(*shape) for make, shape in SHAPES)


def measure(kernel: Kernel, peak_job: Job, peak_operations: int, rounds: int) -> Result:
    start = time.perf_counter()
    jobs = {"pyopt": kernel.compiled("-optimize")}
    compile_seconds = time.perf_counter() - start
    if peers.HAS_IREE:
        jobs["IREE"] = peers.iree(kernel)
    if peers.HAS_MLIR and kernel.tiles_evenly and kernel.answer.dtype.kind == "f":
        jobs["MLIR 22"] = peers.mlir(kernel, vectorize=True)
    jobs = {name: kernel.checked(name, job) for name, job in jobs.items()}
    times = race({"OpenBLAS": kernel.numpy, **jobs, "peak": peak_job}, rounds)
    share = SHARE_OF_F32_PEAK.get(kernel.answer.dtype.name)
    return Result(
        kernel.name,
        {name: times.gflops(name, kernel.operations) for name in RIVALS if name in times},
        times.speedup("pyopt", "OpenBLAS"),
        share and share * times.gflops("peak", peak_operations),
        compile_seconds,
    )


def row(result: Result) -> dict[str, object]:
    return {
        "Kernel": result.name,
        "× OpenBLAS": f"**{result.speedup:.2f}**",
        **({"Of peak": f"{result.gflops['pyopt'] / result.peak:.0%}"} if result.peak else {}),
        "Compile time": f"{result.compile_seconds:.2f} s",
        **{name: f"{gflops:.0f}" for name, gflops in result.gflops.items()},
    }


def report(options: Options) -> str:
    peak = fma_loop(1000 if options.quick else 2_000_000)
    results = [measure(kernel, *peak, options.rounds(21)) for kernel in workload(options)]
    headline = next((result for result in results if result.name == HEADLINE), results[0])
    if options.write:
        from chart import draw_kernels

        ratios = {result.name: result.speedup for result in results}
        draw_kernels(headline.name, headline.gflops, headline.peak, ratios, DOCS / "speed.svg")
    versions = [peers.blas_version()]
    versions += [peers.iree_version()] if peers.HAS_IREE else []
    versions += [peers.mlir_version()] if peers.HAS_MLIR else []
    return (
        f"{table(map(row, results))}\n\nThe f32 FMA peak is {headline.peak:.0f} GFLOP/s. Beside {', '.join(versions)}."
    )

"""The script that -optimize=print-schedule writes, run by pyopt and by MLIR 22."""

from __future__ import annotations

import kernels
import peers
from harness import Options, race, table

import pyopt


def row(kernel: kernels.Kernel, options: Options) -> dict[str, str]:
    scripted = str(pyopt.run_passes(kernel.text, "-optimize=print-schedule"))
    function = pyopt.compile(scripted, "-transform-interpreter").kernel
    jobs = {
        "`-optimize`": kernel.compiled("-optimize=threads=1"),
        "Script, pyopt": lambda: function(*kernel.arguments),
    }
    if peers.HAS_MLIR:
        jobs["Script, MLIR 22"] = peers.mlir_script(kernel, scripted)
    times = race({name: kernel.checked(name, job) for name, job in jobs.items()}, options.rounds(31))
    return {"Kernel": kernel.name, **{name: f"{times.gflops(name, kernel.operations):.0f}" for name in jobs}}


def report(options: Options) -> str:
    if options.quick:
        return table([row(kernels.matmul(13, 24, 9), options)])
    chosen = kernels.matmul(512, 512, 512), kernels.matmul(1000, 999, 1001), kernels.convolution(56, 64)
    return table(row(kernel, options) for kernel in chosen)

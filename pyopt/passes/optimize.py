"""The -optimize pipeline."""

from __future__ import annotations

import shlex
from typing import Annotated

from pyopt.passes.pipelines import PLUGIN_LOWERINGS
from pyopt.schedule.kernels.plans import DepthOption, OrderOption, RowsOption, ThreadsOption, VectorsOption, WidthOption
from pyopt.target import Target


def optimize(
    *,
    rows: RowsOption = 0,
    vectors: VectorsOption = 0,
    depth: DepthOption = 0,
    width: WidthOption = 0,
    order: OrderOption = "rows",
    threads: ThreadsOption = 0,
    print_schedule: Annotated[bool, "instead, append a transform script with the same tile sizes"] = False,
    target: Target,
) -> str:
    """Make plain linalg fast on the target: fuse, bufferize, spread over threads, tile, pack and vectorize.

    Tensors become memrefs, in signatures too. Floating-point sums may be reassociated and contracted to FMA, and math
    functions are approximated. --dump-pass-pipeline shows the passes that it stands for.
    """
    other_order = "" if order == "rows" else order
    choices = {"rows": rows, "vectors": vectors, "depth": depth, "width": width, "order": other_order}
    if print_schedule:
        return flag("append-transform-script", **choices)
    is_scalable = "sve" in target.features
    fixed_length = "neon" if target.architecture == "aarch64" else "x86"
    extension = "sve" if is_scalable else fixed_length
    flags = [
        *PLUGIN_LOWERINGS,
        "-lower-exported-ops",
        # On tensors: simplify the graph, and decide which ops make up each kernel.
        "-convert-elementwise-to-linalg -linalg-decompose -fuse-padding",
        "-unify-extents -fold-constants -choose-layouts",
        "-linalg-fuse-elementwise-ops=recompute=false -fold-constants -canonicalize",
        "-linalg-reuse-inputs=reductions-only -compute-in-place -group-kernels",
        # On memrefs: tile each kernel, and turn its tiles into vector ops.
        "-one-shot-bufferize=bufferize-function-boundaries -canonicalize",
        flag("schedule-kernels", **choices, threads=threads),
        "-vectorize=scalable" if is_scalable else "-vectorize=pad",
        f"-lower-contraction-to-{extension} -loop-invariant-code-motion -approximate-math -plan-memory",
    ]
    return " ".join(flags)


def flag(name: str, **options: object) -> str:
    """A pass with those of the options that are set, quoted for a shell."""
    text = " ".join(f"{option}={value}" for option, value in options.items() if value)
    return f"-{name}={shlex.quote(text)}" if text else f"-{name}"

"""The -optimize pipeline."""

from __future__ import annotations

import shlex
from typing import Annotated

from pyopt.passes.pipelines import PLUGIN_LOWERINGS
from pyopt.target import Target
from pyopt.transforms.optimize.caches import Depth, Width
from pyopt.transforms.optimize.common import Rows, Vectors
from pyopt.transforms.optimize.registers import Order


def optimize(
    *,
    rows: Rows = 0,
    vectors: Vectors = 0,
    depth: Depth = 0,
    width: Width = 0,
    order: Order = "rows",
    threads: Annotated[int, "the most threads to use; 0 is OMP_NUM_THREADS, or the cores available now"] = 0,
    target: Target,
) -> str:
    """Make plain linalg fast on the target: fuse, bufferize, spread over threads, tile, pack and vectorize.

    Tensors become memrefs, in signatures too. Floating-point sums may be reassociated and contracted to FMA.
    --dump-pass-pipeline shows the passes that it stands for.
    """
    is_arm, is_scalable = target.architecture == "aarch64", "sve" in target.features
    extension = "sve" if is_scalable else "neon" if is_arm else "x86"
    flags = [
        *PLUGIN_LOWERINGS,
        "-lower-exported-ops",
        "-convert-elementwise-to-linalg -linalg-decompose -linalg-fuse-elementwise-ops -canonicalize",
        "-linalg-reuse-inputs -one-shot-bufferize=bufferize-function-boundaries -canonicalize",
        "-transpose-operands",
        flag("spread-over-threads", threads=threads),
        flag("tile-for-caches", depth=depth, width=width, rows=rows, vectors=vectors),
        flag("pack-operands", rows=rows, vectors=vectors),
        flag("tile-for-registers", rows=rows, vectors=vectors, order=order != "rows" and order),
        "-vectorize=scalable" if is_scalable else "-vectorize=pad",
        f"-lower-contraction-to-{extension} -loop-invariant-code-motion -approximate-math",
    ]
    return " ".join(flags)


def flag(name: str, **options: object) -> str:
    """A pass with those of the options that are set, quoted for a shell."""
    text = " ".join(f"{option}={value}" for option, value in options.items() if value)
    return f"-{name}={shlex.quote(text)}" if text else f"-{name}"

"""Times each everyday pass on 10,000 and on 100,000 lines, to show that its cost is linear."""

from __future__ import annotations

import gc
import time

from harness import Options, table

from pyopt.dialects.builtin import Module
from pyopt.passes.table import PASSES
from pyopt.syntax import parse

SIZES = (10_000, 100_000)
EVERYDAY = [
    *("canonicalize", "cse", "loop-invariant-code-motion", "inline", "symbol-dce", "fold-memref-alias-ops"),
    *("linalg-generalize-named-ops", "linalg-fuse-elementwise-ops", "convert-elementwise-to-linalg"),
    *("sccp", "mem2reg", "remove-dead-values", "ownership-based-buffer-deallocation"),
    *("lower-affine", "convert-scf-to-cf"),
]
TENSOR, VIEW = "tensor<8xf32>", "memref<8xf32, strided<[1], offset: ?>>"
IDENTITY = "affine_map<(d0) -> (d0)>"

HELPER = """func.func private @twice(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}
"""


def stanza(n: int) -> str:
    """Some work for every pass. It goes from %x{n} and %t{n} to the next two, so that stanzas form a chain."""
    return f"""
  %k{n} = arith.constant {n % 1000} : index
  %same{n} = arith.addi %i, %c0 : index
  %at{n} = affine.apply affine_map<(d0, d1) -> ((d0 + d1) mod 56)>(%same{n}, %k{n})
  %view{n} = memref.subview %m[%at{n}] [8] [1] : memref<64xf32> to {VIEW}
  %sum{n} = scf.for %j = %c0 to %i step %c1 iter_args(%so_far = %x{n}) -> (f32) {{
    %fixed = arith.mulf %x{n}, %x{n} : f32
    %again = arith.mulf %x{n}, %x{n} : f32
    %item = memref.load %view{n}[%j] : {VIEW}
    %term = math.fma %item, %fixed, %again : f32
    %next = arith.addf %so_far, %term : f32
    scf.yield %next : f32
  }}
  %slot{n} = memref.alloca() : memref<f32>
  %cell{n} = memref.alloc() : memref<f32>
  scf.if %true {{
    memref.store %sum{n}, %slot{n}[] : memref<f32>
    memref.store %sum{n}, %cell{n}[] : memref<f32>
    memref.store %sum{n}, %view{n}[%c0] : {VIEW}
  }}
  %x{n + 1} = func.call @twice(%sum{n}) : (f32) -> f32
  %u{n} = linalg.add ins(%t{n}, %t{n} : {TENSOR}, {TENSOR}) outs(%t{n} : {TENSOR}) -> {TENSOR}
  %v{n} = linalg.generic {{indexing_maps = [{IDENTITY}, {IDENTITY}], iterator_types = ["parallel"]}}
      ins(%u{n} : {TENSOR}) outs(%t{n} : {TENSOR}) {{
  ^bb0(%in: f32, %out: f32):
    %negated = arith.negf %in : f32
    linalg.yield %negated : f32
  }} -> {TENSOR}
  %t{n + 1} = arith.mulf %v{n}, %v{n} : {TENSOR}"""


def function(name: str, stanzas: int) -> str:
    return f"""func.func @{name}(%m: memref<64xf32>, %i: index, %x0: f32, %t0: {TENSOR}) -> (f32, {TENSOR}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true{"".join(map(stanza, range(stanzas)))}
  return %x{stanzas}, %t{stanzas} : f32, {TENSOR}
}}
"""


def many_functions(lines: int) -> str:
    return HELPER + "".join(function(f"f{n}", 1) for n in range(lines // function("f", 1).count("\n")))


def one_function(lines: int) -> str:
    return HELPER + function("f", lines // stanza(0).count("\n"))


def pass_seconds(name: str, original: Module) -> float:
    gc.disable()  # as the pyopt command does
    module = original.clone()
    start = time.process_time()
    PASSES[name].function(module)
    elapsed = time.process_time() - start
    del module
    gc.enable()
    gc.collect()
    return elapsed


def report(options: Options) -> str:
    rows: dict[str, dict[str, object]] = {name: {"Pass": f"`-{name}`"} for name in EVERYDAY}
    for heading, generate in ("Many functions", many_functions), ("One function", one_function):
        tiny, *modules = (parse(generate(lines)) for lines in (100, *((100, 200) if options.quick else SIZES)))
        for name in EVERYDAY:
            pass_seconds(name, tiny)  # so that imports are not timed
            small, large = (pass_seconds(name, module) for module in modules)
            rows[name][heading] = f"{small:.3f} s → {large:.2f} s"
    return table(rows.values())

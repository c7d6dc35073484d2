"""Ops that have only changed their names, and those that are gone."""

from __future__ import annotations

from pyopt.syntax.forms import RETIRED, add_upgrade


def standard(*names: str) -> list[str]:
    """An op of the standard dialect could be written with `std.` or without."""
    return [prefix + name for name in names for prefix in ("", "std.")]


def renamed(old: str, new: str) -> None:
    """Read the op `new` under that name too, in its custom and generic forms."""
    add_upgrade(old, new)
    add_upgrade(f'"{old}"', new)


# Where the ops of the standard dialect went: `name`, or `old:new`.
STANDARD = {
    "arith": """addf subf mulf divf remf negf addi subi muli cmpi cmpf and:andi or:ori xor:xori
        divis:divsi diviu:divui remis:remsi remiu:remui divi_signed:divsi divi_unsigned:divui
        remi_signed:remsi remi_unsigned:remui ceildivi_signed:ceildivsi floordivi_signed:floordivsi
        shlis:shli shift_left:shli shift_right_signed:shrsi shift_right_unsigned:shrui
        index_cast sitofp uitofp fptosi fptoui trunci sexti:extsi zexti:extui fpext:extf fptrunc:truncf""",
    "math": "absf ceilf:ceil floorf:floor copysign cos sin tanh exp exp2 log log2 log10 sqrt rsqrt powf fmaf:fma",
    "memref": "alloc alloca dealloc load store prefetch memref_cast:cast",
    "tensor": "tensor_cast:cast subtensor:extract_slice subtensor_insert:insert_slice",
    "cf": "br cond_br assert",
    "func": "call call_indirect return",
}
OTHERS = {
    "loop.for": "scf.for",
    "loop.if": "scf.if",
    "loop.parallel": "scf.parallel",
    "loop.yield": "scf.yield",
    "loop.terminator": "scf.yield",
    "affine.terminator": "affine.yield",
    "scf.foreach": "scf.forall",
    "scf.foreach_thread": "scf.forall",
    "scf.foreach_yield": "scf.forall.in_parallel",
    "scf.foreach_thread.perform_concurrently": "scf.forall.in_parallel",
    "tensor.update_slice": "tensor.parallel_insert_slice",
    "tensor.pack": "linalg.pack",
    "tensor.unpack": "linalg.unpack",
    "arith.maxf": "arith.maximumf",
    "arith.minf": "arith.minimumf",
}

for dialect, names in STANDARD.items():
    for entry in names.split():
        for spelling in standard(entry.partition(":")[0]):
            renamed(spelling, f"{dialect}.{entry.rpartition(':')[2]}")
for old, new in OTHERS.items():
    renamed(old, new)

RETIRED |= dict.fromkeys(
    ["linalg.buffer_alloc", "linalg.buffer_dealloc", "linalg.buffer_size", "linalg.view", "linalg.range_intersect"],
    "has no twin in MLIR 22; use memref.alloc and memref.view",
)
RETIRED |= dict.fromkeys(["vector.tuple", "vector.tuple_get"], "has no twin in MLIR 22; pass the vectors separately")
RETIRED |= dict.fromkeys(
    ["vector.extract_slices", "vector.insert_slices"], "has no twin in MLIR 22; use a strided slice for each part"
)
RETIRED |= {
    spelling: f"became 'memref.{name}', which pyopt does not have"
    for name in ("dma_start", "dma_wait", "atomic_rmw")
    for spelling in standard(name)
}

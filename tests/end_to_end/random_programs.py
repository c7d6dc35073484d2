"""Hypothesis strategies for small linalg programs, their arguments, and sequences of passes.

All data are small integers, even in floats, so that every order of summation gives the same bits.
"""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from pyopt.ir import AffineMap
from pyopt.ir.affine import Dim, as_expr

DTYPES = {"i8": np.int8, "i32": np.int32, "i64": np.int64, "f32": np.float32, "f64": np.float64}
OPERATIONS = {
    "i": ["addi", "subi", "muli", "maxsi", "minui", "xori"],
    "f": ["addf", "subf", "maximumf", "minnumf"],
}
COMBINERS = {"i": ["addi", "maxsi", "xori"], "f": ["addf", "maximumf"]}


@dataclass
class Program:
    text: str
    arguments: list

    def __repr__(self):
        return self.text


@st.composite
def subscripts(draw, extents):
    """An index into one dimension of an input."""
    loop, other = (draw(st.integers(0, len(extents) - 1)) for _ in range(2))
    d, e, n = Dim(loop), Dim(other), draw(st.integers(1, 3))
    mirrored = max(extents[other] - 1, 0) - e
    return draw(
        st.sampled_from([d, d, d, d, d, d + n, d * n, mirrored, d * n + e * 2, d + mirrored, d % n, as_expr(n)])
    )


def shape_for(exprs, extents):
    points = list(np.ndindex(*(max(extent, 1) for extent in extents)))
    return [extents[e.position] if isinstance(e, Dim) else max(e.evaluate(p) for p in points) + 1 for e in exprs]


class Writer:
    """Builds one function, op by op."""

    def __init__(self, draw):
        self.draw, self.lines, self.parameters, self.arguments, self.types = draw, [], [], [], {}
        self.kind = draw(st.sampled_from(["tensor", "memref"]))
        self.element = draw(st.sampled_from(["i32", "i32", "i8", "i64", "f32", "f32", "f64"]))
        self.is_dynamic = draw(st.booleans())

    def argument(self, shape):
        name, rng = f"%a{len(self.arguments)}", np.random.default_rng(len(self.arguments))
        extents = "".join("?x" if self.is_dynamic and self.draw(st.booleans()) else f"{n}x" for n in shape)
        self.types[name] = f"{self.kind}<{extents}{self.element}>"
        self.parameters.append(f"{name}: {self.types[name]}")
        self.arguments.append(rng.integers(-9, 10, shape).astype(DTYPES[self.element]))
        return name

    def body(self, inputs, outputs, loops, reduces):
        draw, type, family = self.draw, self.element, self.element[0]
        values, lines = [f"%x{n}" for n in range(inputs)], []

        def add(text):
            lines.append(f"%v{len(lines)} = {text}")
            return f"%v{len(lines) - 1}"

        if loops and draw(st.integers(0, 3)) == 0:
            index = add(f"linalg.index {draw(st.integers(0, loops - 1))} : index")
            number = add(f"arith.index_cast {index} : index to {type if family == 'i' else 'i32'}")
            values.append(number if family == "i" else add(f"arith.sitofp {number} : i32 to {type}"))
        value = values[0] if values else add(f"arith.constant {'3' if family == 'i' else '3.0'} : {type}")
        is_product = len(values) == 2 and draw(st.booleans())
        for operand in values[1:]:
            name = f"mul{family}" if is_product else draw(st.sampled_from(OPERATIONS[family]))
            value = add(f"arith.{name} {value}, {operand} : {type}")
        results = []
        for n in range(outputs):
            old = f"%o{n}"
            if family == "i" and draw(st.integers(0, 4)) == 0:  # the order of the iterations shows in this one
                old = add(f"arith.addi {old}, {old} : {type}")
            name = f"add{family}" if is_product else draw(st.sampled_from(COMBINERS[family]))
            results.append(add(f"arith.{name} {old}, {value} : {type}") if reduces or draw(st.booleans()) else value)
        arguments = [f"%x{n}: {type}" for n in range(inputs)] + [f"%o{n}: {type}" for n in range(outputs)]
        ending = f"linalg.yield {', '.join(results)} : {', '.join([type] * outputs)}"
        return "\n    ".join([f"^bb0({', '.join(arguments)}):", *lines, ending])

    def generic(self, inputs, outputs, iterators):
        """Each operand is a name and its subscripts. Gives the names of the outputs afterwards."""
        maps = ", ".join(str(AffineMap.of(len(iterators), exprs)) for _, exprs in inputs + outputs)

        def listed(word, operands):
            names = [name for name, _ in operands]
            return f"{word}({', '.join(names)} : {', '.join(map(self.types.get, names))})" if names else ""

        kinds = ", ".join(f'"{kind}"' for kind in iterators)
        text = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n"
        text += f"    {listed('ins', inputs)} {listed('outs', outputs)} {{\n  "
        text += self.body(len(inputs), len(outputs), len(iterators), "reduction" in iterators) + "\n  }"
        names = [name for name, _ in outputs]
        if self.kind == "memref":
            self.lines.append(text)
            return names
        results = [f"%r{len(self.lines)}_{n}" for n in range(len(names))]
        self.types.update(zip(results, map(self.types.get, names), strict=True))
        self.lines.append(f"{', '.join(results)} = {text} -> ({', '.join(map(self.types.get, names))})")
        return results

    def elementwise(self, shape, source=None, target=None):
        loops = [Dim(n) for n in range(len(shape))]
        extra = self.draw(st.permutations(loops))[: self.draw(st.integers(0, len(loops)))]
        inputs = [(source, loops)] * bool(source) + [(self.argument(shape_for(extra, shape)), extra)]
        return self.generic(inputs, [(target or self.argument(shape), loops)], ["parallel"] * len(shape))[0]

    def program(self, results):
        results = results if self.kind == "tensor" else []
        types = ", ".join(map(self.types.get, results))
        ending = f"return {', '.join(results)} : {types}" if results else "return"
        body = "\n  ".join([*self.lines, ending])
        return Program(f"func.func @f({', '.join(self.parameters)}) -> ({types}) {{\n  {body}\n}}\n", self.arguments)


@st.composite
def programs(draw):
    """A linalg.generic with any maps, perhaps between elementwise producers and a consumer."""
    w = Writer(draw)
    extents = draw(st.lists(st.sampled_from([1, 2, 3, 4, 5, 6, 7, 9, 5, 4, 3, 0]), max_size=4))
    if extents and draw(st.integers(0, 3)) == 0:  # one long loop; the others stay short, for the interpreter's sake
        extents = [min(extent, 12 // len(extents)) for extent in extents]
        extents[draw(st.integers(0, len(extents) - 1))] = draw(st.integers(16, 70))
    iterators = [draw(st.sampled_from(["parallel", "parallel", "reduction"])) for _ in extents]
    parallel = [Dim(loop) for loop, kind in enumerate(iterators) if kind == "parallel"]
    is_plain = not extents or 0 in extents or draw(st.booleans())
    picks = st.permutations([Dim(loop) for loop in range(len(extents))])
    reads = [
        draw(picks)[: draw(st.integers(0, 4))] if is_plain else draw(st.lists(subscripts(extents), max_size=3))
        for _ in range(draw(st.integers(0, 2)))
    ]
    if unseen := [Dim(n) for n in range(len(extents)) if not any(Dim(n) in exprs for exprs in [parallel, *reads])]:
        reads.append(unseen)

    def operand(exprs):
        shape = shape_for(exprs, extents)
        return w.elementwise(shape) if draw(st.integers(0, 3)) == 0 else w.argument(shape), exprs

    inputs = [operand(exprs) for exprs in reads]
    outputs = [operand(draw(st.permutations(parallel))) for _ in range(draw(st.sampled_from([1, 1, 1, 2])))]
    results = w.generic(inputs, outputs, iterators)
    if draw(st.booleans()):
        in_place = results[0] if draw(st.booleans()) else None
        results[0] = w.elementwise(shape_for(outputs[0][1], extents), results[0], in_place)
    return w.program(results)


def numbers(most):
    return st.lists(st.integers(0, most), min_size=1, max_size=4).map(lambda items: ",".join(map(str, items)))


TILE_OPTIONS = [
    "",
    "",
    "peel",
    "fuse",
    "fuse peel",
    "loop=forall",
    "loop=forall fuse",
    "promote=0,1",
    "interchange=1,0",
]
PLAIN_PASSES = """-vectorize -vectorize -vectorize -canonicalize -cse -loop-invariant-code-motion -optimize -optimize
-linalg-fuse-elementwise-ops -one-shot-bufferize -one-shot-bufferize=bufferize-function-boundaries -tile=auto
-linalg-specialize-generic-ops -linalg-fold-unit-extent-dims -linalg-fold-unit-extent-dims=use-rank-reducing-slices
-linalg-inline-scalar-operands -linalg-block-pack-matmul=block-factors=2,3,2 -fold-tensor-subset-ops
-resolve-shaped-type-result-dims
-scf-forall-normalize -scf-forall-to-for -fold-memref-alias-ops -lower-affine -scf-for-loop-peeling
-scf-for-loop-canonicalization -loop-invariant-subset-hoisting -scf-for-to-while -affine-loop-coalescing
-eliminate-empty-tensors -sccp -remove-dead-values -control-flow-sink -buffer-loop-hoisting -promote-buffers-to-stack
-generate-runtime-verification""".split()  # noqa: SIM905
LOOP_PIPELINES = [
    "-convert-linalg-to-affine-loops -affine-loop-fusion -affine-scalrep -affine-loop-tile=tile-size=2",
    "-convert-linalg-to-affine-loops -affine-loop-unroll-jam -affine-parallelize -affine-expand-index-ops",
    "-convert-linalg-to-parallel-loops -scf-parallel-loop-fusion -scf-parallel-loop-tiling=2,3",
]

flags = st.one_of(
    st.builds('-tile="sizes={} {}"'.format, numbers(5), st.sampled_from(TILE_OPTIONS)),
    st.builds('-tile="sizes={} {}"'.format, numbers(5), st.sampled_from(TILE_OPTIONS)),
    st.builds("-tile=num-threads={}".format, numbers(3)),
    st.sampled_from(PLAIN_PASSES),
    st.sampled_from(PLAIN_PASSES),
    st.sampled_from(LOOP_PIPELINES).map("-one-shot-bufferize {}".format),
)
pass_sequences = st.lists(flags, min_size=1, max_size=4).map(" ".join)

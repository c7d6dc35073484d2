"""Hypothesis strategies for the corners that one linalg.generic on ordinary numbers does not reach."""

import operator

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from random_programs import Program

from pyopt.ir.floats import FORMATS

NARROW_FLOATS = [name for name, format in FORMATS.items() if format.width <= 16 and format.signed]
LEAST, MOST = -(2**63), 2**63 - 1


def numbers(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(dtype)


@st.composite
def narrow_float_programs(draw):
    """A maximum or minimum, which no order changes, of numbers of one sign in a type that may have no infinity."""
    type, length = draw(st.sampled_from(NARROW_FLOATS)), draw(st.sampled_from([1, 3, 5, 17, 70, 300]))
    kind = draw(st.sampled_from(["maximumf", "minimumf", "maxnumf", "minnumf"]))
    rows = f"3x{draw(st.sampled_from(['?', length]))}"
    text = f"""func.func @f(%in: tensor<{rows}xf32>, %start: tensor<3xf32>) -> tensor<3xf32> {{
  %a = arith.truncf %in : tensor<{rows}xf32> to tensor<{rows}x{type}>
  %b = arith.truncf %start : tensor<3xf32> to tensor<3x{type}>
  %c = linalg.reduce {{ arith.{kind} }} ins(%a : tensor<{rows}x{type}>) outs(%b : tensor<3x{type}>) dimensions = [1]
  %d = arith.extf %c : tensor<3x{type}> to tensor<3xf32>
  return %d : tensor<3xf32>
}}"""
    sign = draw(st.sampled_from([-1, 1]))
    return Program(text, [sign * (abs(numbers(shape, np.float32, 1)) / 2 + 1) for shape in [(3, length), 3]])


# Each operand's dimensions, the last being the output's, and the op.
NAMED_OPS = [
    ("ij i", "linalg.reduce {{ arith.addi }} {operands} dimensions = [1]"),
    ("ijk j", "linalg.reduce {{ arith.maxsi }} {operands} dimensions = [0, 2]"),
    ("j ijk", "linalg.broadcast {operands} dimensions = [0, 2]"),
    ("ij ji", "linalg.transpose {operands} permutation = [1, 0]"),
    ("ij ij ij", "linalg.map {{ arith.subi }} {operands}"),
    ("ij ij ij", "linalg.add {operands} -> {result}"),
    ("ik kj ij", "linalg.matmul {operands} -> {result}"),
    ("ik k i", "linalg.matvec {operands} -> {result}"),
]


@st.composite
def mixed_extent_programs(draw):
    """A named op with dynamic extents, each of which is a constant that a pass can find for only some operands."""
    layouts, template = draw(st.sampled_from(NAMED_OPS))
    extents = {dim: draw(st.sampled_from([1, 2, 4, 5, 9])) for dim in "ijk"}
    static = {dim for dim in "ijk" if draw(st.integers(0, 3)) == 0}

    def type_of(dims, known):
        return "tensor<" + "".join(f"{extents[dim]}x" if dim in known else "?x" for dim in dims) + "i32>"

    parameters, lines, types, arguments = [], [], [], []
    for at, dims in enumerate(layouts.split()):
        given = type_of(dims, static | {dim for dim in dims if draw(st.booleans())})
        types.append(type_of(dims, static))
        parameters.append(f"%a{at}: {given}")
        lines.append(f"%t{at} = tensor.cast %a{at} : {given} to {types[at]}")
        arguments.append(numbers([extents[dim] for dim in dims], np.int32, at))
    *inputs, result = types
    operands = f"ins({', '.join(f'%t{at}' for at in range(len(inputs)))} : {', '.join(inputs)})"
    lines.append("%r = " + template.format(operands=f"{operands} outs(%t{len(inputs)} : {result})", result=result))
    body = "\n  ".join([*lines, f"return %r : {result}"])
    return Program(f"func.func @f({', '.join(parameters)}) -> {result} {{\n  {body}\n}}", arguments)


VIEW = "memref<4xi32, strided<[?], offset: ?>>"
CALLEES = f"""func.func private @move(%from: {VIEW}, %to: {VIEW}, %i: index) -> i32 {{
  %c1 = arith.constant 1 : index
  %x = memref.load %from[%c1] : {VIEW}
  %y = arith.addi %x, %x : i32
  memref.store %y, %to[%i] : {VIEW}
  %z = memref.load %from[%c1] : {VIEW}
  return %z : i32
}}
func.func private @other(%a: {VIEW}, %b: {VIEW}) -> {VIEW} {{
  return %b : {VIEW}
}}"""


class ViewWriter:
    """Writes reads and writes through views that overlap, in calls, branches and loops."""

    def __init__(self, draw):
        self.draw, self.lines = draw, []
        self.scope = {"view": [], "number": ["%seed"], "index": ["%c0", "%c1", "%c2", "%c3"]}

    def pick(self, kind):
        return self.draw(st.sampled_from(self.scope[kind][-4:]))

    def define(self, kind, text):
        self.lines.append(f"{(name := f'%v{len(self.lines)}')} = {text}")
        self.scope.setdefault(kind, []).append(name)
        return name

    def view(self):
        whole, offset = self.draw(st.sampled_from(["%whole", "%local"])), self.pick("index")
        self.define("view", f"memref.subview {whole}[{offset}] [4] [{self.pick('stride')}] : memref<12xi32> to {VIEW}")

    def load(self):
        loaded = self.define("loaded", f"memref.load {self.pick('view')}[{self.pick('index')}] : {VIEW}")
        self.define("number", f"arith.subi {loaded}, {self.pick('number')} : i32")

    def store(self):
        self.lines.append(f"memref.store {self.pick('number')}, {self.pick('view')}[{self.pick('index')}] : {VIEW}")

    def fill(self):
        self.lines.append(f"linalg.fill ins({self.pick('number')} : i32) outs({self.pick('view')} : {VIEW})")

    def call(self):
        views = f"{self.pick('view')}, {self.pick('view')}"
        if self.draw(st.booleans()):
            self.define("view", f"func.call @other({views}) : ({VIEW}, {VIEW}) -> {VIEW}")
        else:
            self.define("number", f"func.call @move({views}, {self.pick('index')}) : ({VIEW}, {VIEW}, index) -> i32")

    def branch(self, depth):
        condition = self.define("bit", f"arith.cmpi slt, {self.pick('number')}, {self.pick('number')} : i32")
        name = f"%if{len(self.lines)}"
        self.lines.append(f"{name} = scf.if {condition} -> {VIEW} {{")
        for tail in "} else {", "}":
            self.region(depth, {}, lambda tail=tail: f"scf.yield {self.pick('view')} : {VIEW} {tail}")
        self.scope["view"].append(name)

    def loop(self, depth):
        """An scf.while that carries a counter, a view and a number."""
        w, types = f"%w{len(self.lines)}", f"index, {VIEW}, i32"
        carried = {"index": f"{w}_i", "view": f"{w}_view", "number": f"{w}_n"}
        starts = f"{w}_i = %c0, {w}_view = {self.pick('view')}, {w}_n = {self.pick('number')}"
        self.lines.append(f"{w}:3 = scf.while ({starts}) : ({types}) -> ({types}) {{")
        self.lines.append(f"{w}_more = arith.cmpi slt, {w}_i, %c{self.draw(st.integers(0, 3))} : index")
        self.region(depth, carried, lambda: f"scf.condition({w}_more) {w}_i, {self.both()} : {types} }} do {{")
        self.lines += [
            f"^bb0({w}_i: index, {w}_view: {VIEW}, {w}_n: i32):",
            f"{w}_next = arith.addi {w}_i, %c1 : index",
        ]
        self.region(depth, carried, lambda: f"scf.yield {w}_next, {self.both()} : {types} }}")
        self.scope["view"].append(f"{w}#1")
        self.scope["number"].append(f"{w}#2")

    def both(self):
        return f"{self.pick('view')}, {self.pick('number')}"

    def region(self, depth, arguments, ending):
        outer = self.scope
        self.scope = {kind: list(names) for kind, names in outer.items()}
        for kind, name in arguments.items():
            self.scope[kind].append(name)
        self.grow(depth + 1, self.draw(st.integers(0, 3)))
        self.lines.append(ending())
        self.scope = outer

    def grow(self, depth, count):
        plain = [self.view, self.load, self.load, self.store, self.store, self.fill, self.call]
        nested = [lambda: self.branch(depth), lambda: self.loop(depth)] if depth < 2 else []
        for _ in range(count):
            self.draw(st.sampled_from(plain + nested))()


@st.composite
def aliasing_programs(draw):
    w = ViewWriter(draw)
    w.scope["stride"] = ["%c1", "%c2"]
    w.lines += [f"%c{n} = arith.constant {n} : index" for n in range(4)]
    w.lines += [
        "%local = memref.alloc() : memref<12xi32>",
        "memref.copy %whole, %local : memref<12xi32> to memref<12xi32>",
    ]
    w.view()
    w.view()
    w.grow(0, draw(st.integers(3, 9)))
    w.load()
    w.lines += ["memref.dealloc %local : memref<12xi32>", f"return {w.scope['number'][-1]} : i32"]
    body = "\n  ".join(w.lines)
    text = f"{CALLEES}\nfunc.func @f(%whole: memref<12xi32>, %seed: i32) -> i32 {{\n  {body}\n}}"
    return Program(text, [numbers(12, np.int32), np.int32(5)])


EXACT = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": operator.mod,
}
POSITIVE = st.sampled_from([1, 2, 3, 4, 7, 64, 2**31, 2**32 + 1, 2**62, MOST - 1, MOST])
INDICES = st.sampled_from([LEAST, LEAST + 1, -(2**32), -7, -1, 0, 1, 7, 2**32, MOST - 1, MOST])


@st.composite
def affine_programs(draw):
    """A map on extreme numbers, no step of which overflows. Gives the program and its result."""
    x, y = draw(INDICES), draw(POSITIVE)
    text, value = "d0", x
    for _ in range(draw(st.integers(1, 3))):
        kind, number = draw(st.sampled_from(list(EXACT))), draw(POSITIVE)
        operand, number = draw(st.sampled_from([(number, number), (number, number), ("s0", y)]))
        if LEAST <= (exact := EXACT[kind](value, number)) <= MOST:
            text, value = f"({text} {kind} {operand})", exact
    assume(text != "d0")
    operand = draw(st.sampled_from(["%x", "%x", "%constant"]))
    function = f"""func.func @f(%x: index, %y: index) -> index {{
  %constant = arith.constant {x} : index
  %r = affine.apply affine_map<(d0)[s0] -> ({text})>({operand})[%y]
  return %r : index
}}"""
    return Program(function, [np.int64(x), np.int64(y)]), value


SCALAR_PASSES = """-canonicalize -canonicalize -cse -inline -loop-invariant-code-motion -fold-memref-alias-ops -sccp
-remove-dead-values -mem2reg -control-flow-sink -buffer-hoisting -promote-buffers-to-stack -convert-linalg-to-loops
-convert-scf-to-cf -expand-strided-metadata -lower-affine -arith-expand -vectorize -optimize""".split()  # noqa: SIM905
scalar_pass_sequences = st.lists(st.sampled_from(SCALAR_PASSES), min_size=1, max_size=4).map(" ".join)

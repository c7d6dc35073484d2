"""Random graphs of products and their neighbours, large enough for -optimize to block, pack and fuse them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyopt

ADD, MAX, COPY = "%v = arith.addi %x0, %x1 : i32", "%v = arith.maxsi %x0, %x1 : i32", "%v = arith.addi %x0, %x0 : i32"
SUM = "%v = arith.addi %x1, %x0 : i32"
MULTIPLY_ADD = "%p = arith.muli %x0, %x1 : i32 %v = arith.addi %x2, %p : i32"
# Subscripts with the output's last, the body, and the same in NumPy on operands that are aligned to (i, j, k).
STEPS = [
    *(
        (formula, MULTIPLY_ADD, lambda a, b, c: c + np.einsum("ijk,ijk->ij", a, b)[..., None])
        for formula in ("ik kj ij", "ik kj ij", "ki kj ij", "ik jk ij", "ik kj ji")
    ),
    ("ij ij ij", ADD, lambda a, b, _: a + b),
    ("ij ji ij", MAX, lambda a, b, _: np.maximum(a, b)),
    ("ij j ij", ADD, lambda a, b, _: a + b),
    ("j ij", COPY, lambda a, _: a + a),
    ("ij ij", MAX, np.maximum),
    ("ji ij", COPY, lambda a, _: a + a),
    ("ij i", SUM, lambda a, c: c + a.sum(1, np.int32, keepdims=True)),
    ("ij j", SUM, lambda a, c: c + a.sum(0, np.int32, keepdims=True)),
]


def aligned(array, subscripts):
    return np.einsum(f"{subscripts}->{''.join(sorted(subscripts))}", array)[
        tuple(slice(None) if loop in subscripts else None for loop in "ijk")
    ]


class Model:
    """Writes the text, and works out the answer on the way. On memrefs, a temporary is freed after its last use."""

    def __init__(self, random, kind, sizes, dynamic):
        self.random, self.kind, self.sizes, self.dynamic = random, kind, sizes, dynamic
        self.values, self.parameters, self.arguments, self.lines, self.last_use = {}, [], [], [], {}

    def type(self, name):
        return f"{self.kind}<{''.join('?x' if n in self.dynamic else f'{n}x' for n in self.values[name].shape)}i32>"

    def operand(self, shape, unlike=None):
        fitting = [name for name, value in self.values.items() if value.shape == shape and name != unlike]
        if fitting and self.random.random() < 0.8:
            return fitting[-1] if self.random.random() < 0.6 else str(self.random.choice(fitting))
        name = f"%a{len(self.values)}"
        self.values[name] = self.random.integers(-9, 10, shape, np.int32)
        self.parameters.append(name)
        self.arguments.append(self.values[name].copy())
        return name

    def copy_of(self, source):
        name = f"%t{len(self.values)}"
        self.values[name] = self.values[source]
        sizes = [f"%n{n}" for n in self.values[name].shape if n in self.dynamic]
        self.emit(f"{name} = memref.alloc({', '.join(sizes)}) : {self.type(name)}")
        self.emit(f"linalg.copy ins({source} : {self.type(name)}) outs({name} : {self.type(name)})", source)
        return name

    def emit(self, line, *used):
        self.last_use |= dict.fromkeys(used, len(self.lines))
        self.lines.append(line)

    def add(self, formula, body, compute):
        subscripts, extents = formula.split(), {loop: int(self.random.choice(self.sizes)) for loop in "ijk"}
        *input_shapes, shape = (tuple(extents[loop] for loop in own) for own in subscripts)
        output = self.operand(shape)
        if self.kind == "memref" and self.random.random() < 0.6:
            output = self.copy_of(output)
        inputs = [self.operand(shape, output if self.kind == "memref" else None) for shape in input_shapes]
        names, loops = [*inputs, output], sorted(set(formula) - {" "})
        maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(own)})>" for own in subscripts)
        iterators = ", ".join('"parallel"' if loop in subscripts[-1] else '"reduction"' for loop in loops)
        text = f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}
          ins({", ".join(inputs)} : {", ".join(map(self.type, inputs))}) outs({output} : {self.type(output)}) {{
          ^bb0({", ".join(f"%x{at}: i32" for at in range(len(names)))}): {body} linalg.yield %v : i32 }}"""
        operands = [aligned(self.values[name], own) for name, own in zip(names, subscripts, strict=True)]
        answer = np.einsum(f"ijk->{subscripts[-1]}", np.broadcast_to(compute(*operands), operands[-1].shape))
        if self.kind == "tensor":
            result = f"%t{len(self.values)}"
            text, output = f"{result} = {text} -> {self.type(output)}", result
        self.values[output] = answer
        self.emit(text, *names)
        return output

    def text(self, results):
        for name, line in self.last_use.items():
            if self.kind == "memref" and name not in self.parameters + results:
                self.lines[line] += f"\nmemref.dealloc {name} : {self.type(name)}"
        parameters = [f"{name}: {self.type(name)}" for name in self.parameters] + [f"%n{n}: index" for n in self.sizes]
        types, body = ", ".join(map(self.type, results)), "\n".join(self.lines)
        return (
            f"func.func @f({', '.join(parameters)}) -> ({types}) {{\n{body}\nreturn {', '.join(results)} : {types} }}"
        )


def check(load, seed, kind, choices, flags):
    random = np.random.default_rng(seed)
    sizes = [int(n) for n in random.choice(choices, 2, replace=False)]
    model = Model(random, kind, sizes, {n for n in sizes if random.random() < 0.3})
    outputs = [model.add(*STEPS[random.integers(len(STEPS))]) for _ in range(random.integers(2, 7))]
    results = [outputs[random.integers(len(outputs))], outputs[-1]]
    text = model.text(results)
    got = load(text, flags).f(*model.arguments, *sizes)
    for array, name in zip(got, results, strict=True):
        np.testing.assert_array_equal(array, model.values[name], err_msg=f"{name} of {sizes} in\n{text}")
    for array, name in zip(model.arguments, model.parameters, strict=True):
        np.testing.assert_array_equal(array, model.values[name], err_msg=f"{name} of {sizes} in\n{text}")


SEEDS, KINDS = st.integers(0, 1 << 30), st.sampled_from(["tensor", "memref"])
FEW = settings(max_examples=settings.default.max_examples // 10)


@pytest.mark.fuzz
@FEW
@given(SEEDS, KINDS, st.sampled_from(["threads=1", "threads=4", "'depth=16 width=32'"]))
def test_compiled(seed, kind, options):
    check(pyopt.compile, seed, kind, [1, 5, 16, 37, 64, 130, 257], f"-optimize={options}")


@pytest.mark.fuzz
@FEW
@given(SEEDS, KINDS, st.sampled_from(["-optimize=rows=2", "-optimize='rows=2 depth=8'", "-tile='sizes=8,8 fuse'"]))
def test_interpreted(seed, kind, flags):
    """The interpreter also notices a use after free."""
    check(pyopt.interpret, seed, kind, [1, 3, 13, 17], flags)

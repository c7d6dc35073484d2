"""Random graphs like those of exported models: reshapes, transposes, pads and the like between layers with weights.

All numbers are small whole floats, so the order of a sum cannot show, and -optimize must give NumPy's answer exactly.
"""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyopt


def commas(items):
    return ", ".join(map(str, items))


class Graph:
    """Writes the text, and works out the answer on the way. Extents that equal `free` are dynamic."""

    def __init__(self, random, sizes, free):
        self.random, self.sizes, self.free = random, sizes, free
        self.values, self.shapes, self.parameters, self.lines = {}, {}, [], []

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def type(self, name):
        return f"tensor<{''.join(f'{n}x' for n in self.shapes[name])}f32>"

    def name(self, value, shape=None):
        name = f"%v{len(self.values)}"
        self.values[name] = value
        self.shapes[name] = shape or ["?" if n == self.free else n for n in value.shape]
        return name

    def define(self, value, text, shape=None):
        """In the text, TYPE stands for the new value's."""
        name = self.name(value, shape)
        self.lines.append(f"{name} = {text.replace('TYPE', self.type(name))}")
        return name

    def size(self, extent):
        self.lines.append(f"%n{len(self.lines)} = arith.constant {extent} : index")
        return "%free" if extent == self.free else f"%n{len(self.lines) - 1}"

    def empty(self, shape):
        sizes = ["%free"] * list(shape).count(self.free)
        return self.define(np.zeros(shape, "f"), f"tensor.empty({commas(sizes)}) : TYPE")

    def fill(self, shape, number):
        empty, scalar = self.empty(shape), f"%c{len(self.lines)}"
        self.lines.append(f"{scalar} = arith.constant {number:.1f} : f32")
        return self.define(np.full(shape, number, "f"), f"linalg.fill ins({scalar} : f32) outs({empty} : TYPE) -> TYPE")

    def fresh(self, shape):
        """An argument, a constant, a fill, or an earlier value of that shape."""
        value = self.random.integers(-1, 2, shape).astype("f")
        earlier = [name for name in self.results if self.values[name].shape == tuple(shape)]
        match self.pick(["argument", "constant", "constant", "fill", "earlier", "earlier"]):
            case "earlier" if earlier:
                return self.pick(earlier)
            case "constant" if self.free not in shape:
                return self.define(value, f'arith.constant dense<"0x{value.tobytes().hex()}"> : TYPE')
            case "fill":
                return self.fill(shape, 1)
        self.parameters.append(self.name(value))
        return self.parameters[-1]

    def generic(self, value, operands, subscripts, count, body):
        """The last operand is the output, and the body computes %y from %x0, %x1, ..."""
        loops = [f"d{loop}" for loop in range(count)]
        maps = commas(f"affine_map<({commas(loops)}) -> ({commas(own)})>" for own in subscripts)
        iterators = commas('"parallel"' if loop in subscripts[-1] else '"reduction"' for loop in loops)
        *inputs, output = operands
        return self.define(
            value,
            f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}
            ins({commas(inputs)} : {commas(map(self.type, inputs))}) outs({output} : TYPE) {{
            ^bb0({commas(f"%x{at}: f32" for at in range(len(operands)))}): {body} linalg.yield %y : f32 }} -> TYPE""",
        )

    def reshaped(self, name, value, kind, groups):
        """A reshape's types follow from its operand's, so it is cast to the usual ones where they differ."""
        extents = [self.shapes[name][dim] for dim in range(len(self.shapes[name]))]
        if kind == "collapse":
            parts = [[extents[dim] for dim in group] for group in groups]
            shape, sizes = ["?" if "?" in part else math.prod(part) for part in parts], ""
        else:
            shape = [
                "?" if extents[at] == "?" and dim == group[-1] else value.shape[dim]
                for at, group in enumerate(groups)
                for dim in group
            ]
            given = (self.size(n) if extent == "?" else n for n, extent in zip(value.shape, shape, strict=True))
            sizes = f"output_shape [{commas(given)}]"
        name = self.define(value, f"tensor.{kind}_shape {name} {groups} {sizes} : {self.type(name)} into TYPE", shape)
        return self.cast(name)

    def cast(self, name):
        usual = ["?" if n == self.free else n for n in self.values[name].shape]
        if self.shapes[name] == usual:
            return name
        return self.define(self.values[name], f"tensor.cast {name} : {self.type(name)} to TYPE")


def loops_of(x):
    return [f"d{dim}" for dim in range(x.ndim)]


def elementwise(g, name, x):
    kept = [dim for dim in range(x.ndim) if g.random.random() < 0.7]
    other = g.fresh([x.shape[dim] for dim in kept])
    y = np.expand_dims(g.values[other], [dim for dim in range(x.ndim) if dim not in kept])
    op, value = g.pick([("addf", x + y), ("maximumf", np.maximum(x, y))])
    subscripts = [loops_of(x), [f"d{dim}" for dim in kept], loops_of(x)]
    return g.generic(value, [name, other, g.empty(x.shape)], subscripts, x.ndim, f"%y = arith.{op} %x0, %x1 : f32")


def transpose(g, name, x):
    order = g.random.permutation(x.ndim).tolist()
    text = f"linalg.transpose ins({name} : {g.type(name)}) outs({g.empty(x.transpose(order).shape)} : TYPE)"
    return g.define(x.transpose(order), f"{text} permutation = {order}")


def broadcast(g, name, x):
    dim = int(g.random.integers(x.ndim + 1))
    value = np.repeat(np.expand_dims(x, dim), g.pick([1, 2, 3]), dim)
    text = f"linalg.broadcast ins({name} : {g.type(name)}) outs({g.empty(value.shape)} : TYPE) dimensions = [{dim}]"
    return g.define(value, text)


def collapse(g, name, x):
    if x.ndim < 2:
        return name
    dim = int(g.random.integers(x.ndim - 1))
    groups = [[at, at + 1] if at == dim else [at] for at in range(x.ndim) if at != dim + 1]
    return g.reshaped(name, x.reshape(*x.shape[:dim], -1, *x.shape[dim + 2 :]), "collapse", groups)


def expand(g, name, x):
    dim = int(g.random.integers(x.ndim))
    outer = g.pick([n for n in range(1, x.shape[dim] + 1) if x.shape[dim] % n == 0])
    groups = [[at, at + 1] if at == dim else [at + (at > dim)] for at in range(x.ndim)]
    return g.reshaped(name, x.reshape(*x.shape[:dim], outer, -1, *x.shape[dim + 1 :]), "expand", groups)


def take_slice(g, name, x):
    dim, stride = int(g.random.integers(x.ndim)), g.pick([1, 1, 2])
    starts = [int(g.random.integers(n)) if at == dim else 0 for at, n in enumerate(x.shape)]
    strides = [stride if at == dim else 1 for at in range(x.ndim)]
    value = x[tuple(slice(start, None, step) for start, step in zip(starts, strides, strict=True))]
    sizes = commas("%free" if n == g.free else n for n in value.shape)
    return g.define(value, f"tensor.extract_slice {name}{starts} [{sizes}] {strides} : {g.type(name)} to TYPE")


def pad(g, name, x):
    low, high = ([g.pick([0, 0, 1, 2]) for _ in x.shape] for _ in "lh")
    shape = [n if n == "?" else n + a + b for n, a, b in zip(g.shapes[name], low, high, strict=True)]
    body = f"^bb0({commas(f'%i{dim}: index' for dim in range(x.ndim))}): tensor.yield %minus_one : f32"
    value = np.pad(x, list(zip(low, high, strict=True)), constant_values=-1)
    return g.cast(
        g.define(value, f"tensor.pad {name} low{low} high{high} {{ {body} }} : {g.type(name)} to TYPE", shape)
    )


def spread(g, name, x):
    value = np.zeros([2 * n for n in x.shape], "f")
    value[(slice(1, None, 2),) * x.ndim] = x
    window = f"{[1] * x.ndim} [{commas('%free' if n == g.free else n for n in x.shape)}] {[2] * x.ndim}"
    zeros = g.fill(value.shape, 0)
    return g.define(value, f"tensor.insert_slice {name} into {zeros}{window} : {g.type(name)} into TYPE")


def concatenate(g, name, x):
    dim = int(g.random.integers(x.ndim))
    shape = [g.pick([1, 3, n]) if at == dim else n for at, n in enumerate(x.shape)]
    parts = g.random.permutation([name, *(g.fresh(shape) for _ in range(g.pick([1, 2])))]).tolist()
    value = np.concatenate([g.values[part] for part in parts], dim)
    return g.define(value, f"tensor.concat dim({dim}) {commas(parts)} : ({commas(map(g.type, parts))}) -> TYPE")


def reduce(g, name, x):
    """And perhaps subtract the result from each element, as a softmax or a normalization does."""
    dims = [x.ndim - 1] if g.random.random() < 0.6 else [dim for dim in range(x.ndim) if g.random.random() < 0.5]
    kept = [f"d{dim}" for dim in range(x.ndim) if dim not in dims]
    op, function = g.pick([("addf", np.sum), ("maximumf", np.max), ("minimumf", np.min)])
    value = function(x, tuple(dims), initial=0)
    start = g.fill(value.shape, 0)
    reduced = g.generic(value, [name, start], [loops_of(x), kept], x.ndim, f"%y = arith.{op} %x0, %x1 : f32")
    if kept and g.random.random() < 0.3:
        return reduced
    operands, subscripts = [name, reduced, g.empty(x.shape)], [loops_of(x), kept, loops_of(x)]
    return g.generic(x - np.expand_dims(value, dims), operands, subscripts, x.ndim, "%y = arith.subf %x0, %x1 : f32")


MULTIPLY_ADD = "%p = arith.mulf %x0, %x1 : f32 %y = arith.addf %x2, %p : f32"


def product(g, name, x):
    """Along the last dimension, with weights of its own for each batch or not."""
    batch, width, loops = g.pick([0, 0, x.ndim - 1, max(x.ndim - 2, 0)]), g.pick(g.sizes), loops_of(x)
    other = g.fresh([*x.shape[:batch], x.shape[-1], width])
    weights = np.expand_dims(g.values[other], list(range(batch, x.ndim - 1)))
    value = (x[..., None] * weights).sum(-2)
    start = g.fresh(value.shape) if g.random.random() < 0.3 else g.fill(value.shape, 0)
    subscripts = [loops, [*loops[:batch], loops[-1], f"d{x.ndim}"], [*loops[:-1], f"d{x.ndim}"]]
    return g.generic(g.values[start] + value, [name, other, start], subscripts, x.ndim + 1, MULTIPLY_ADD)


def convolve(g, name, x):
    """Or pool. The channels come second to last, and the window slides along the last dimension."""
    if x.ndim < 2:
        return name
    size, stride, rank = min(g.pick([1, 2, 3]), x.shape[-1]), g.pick([1, 2]), x.ndim
    windows = np.lib.stride_tricks.sliding_window_view(x, size, -1)[..., ::stride, :]
    *outer, channel, position = loops_of(x)
    image, own = [*outer, channel, f"{position} * {stride} + d{rank}"], [*outer, channel, position]
    match g.pick(["full", "full", "depthwise", "pool"]):
        case "full":
            weights = g.fresh([g.pick(g.sizes), x.shape[-2], size])
            value, body = np.einsum("...cpk,fck->...fp", windows, g.values[weights]), MULTIPLY_ADD
            subscripts = [image, [f"d{rank + 1}", channel, f"d{rank}"], [*outer, f"d{rank + 1}", position]]
            rank += 1
        case "depthwise":
            weights = g.fresh([x.shape[-2], size])
            value, body = np.einsum("...cpk,ck->...cp", windows, g.values[weights]), MULTIPLY_ADD
            subscripts = [image, [channel, f"d{rank}"], own]
        case _:
            weights, value, body = g.empty([size]), windows.max(-1, initial=0), "%y = arith.maximumf %x0, %x2 : f32"
            subscripts = [image, [f"d{rank}"], own]
    return g.generic(value, [name, weights, g.fill(value.shape, 0)], subscripts, rank + 1, body)


def reverse(g, name, x):
    """Along one dimension, by a gather."""
    dim = int(g.random.integers(x.ndim))
    body = " ".join(f"%i{at} = linalg.index {at} : index" for at in range(x.ndim))
    body += f" %last = arith.constant {x.shape[dim] - 1} : index %j = arith.subi %last, %i{dim} : index"
    point = commas("%j" if at == dim else f"%i{at}" for at in range(x.ndim))
    body += f" %y = tensor.extract {name}[{point}] : {g.type(name)}"
    return g.generic(np.flip(x, dim), [g.empty(x.shape), g.empty(x.shape)], [loops_of(x)] * 2, x.ndim, body)


LAYERS = [elementwise, elementwise, reduce, product, product, convolve, convolve]
MOVES = [
    transpose,
    transpose,
    broadcast,
    collapse,
    collapse,
    expand,
    expand,
    take_slice,
    pad,
    spread,
    concatenate,
    reverse,
]


def check(load, seed, sizes, flags):
    random = np.random.default_rng(seed)
    g = Graph(random, sizes, int(random.choice(sizes)) if random.random() < 0.3 else -1)
    g.results = []
    name = g.fresh([g.pick(sizes) for _ in range(g.pick([2, 2, 3]))])
    for _ in range(random.integers(3, 11)):
        x = g.values[name]
        if x.size > 100 * max(sizes) ** 2 or x.ndim > 5 or np.abs(x).max() > 10_000:
            break
        name = g.pick(g.pick([LAYERS, MOVES]))(g, name, x)
        g.results.append(name)
    results = [name, *([g.pick(g.results)] if g.results and random.random() < 0.3 else [])]
    parameters, types = commas(f"{name}: {g.type(name)}" for name in g.parameters), commas(map(g.type, results))
    lines = ["%minus_one = arith.constant -1.0 : f32", *g.lines, f"return {commas(results)} : {types}"]
    text = f"func.func @f(%free: index{', ' * bool(parameters)}{parameters}) -> ({types}) {{\n" + "\n".join(lines) + "}"
    got = load(text, flags).f(g.free, *(g.values[name] for name in g.parameters))
    for array, name in zip(got if len(results) > 1 else [got], results, strict=True):
        np.testing.assert_array_equal(array, g.values[name], err_msg=f"{name} with %free = {g.free} in\n{text}")


SEEDS = st.integers(0, 1 << 30)
FEW = settings(max_examples=settings.default.max_examples // 5)


@pytest.mark.fuzz
@FEW
@given(SEEDS, st.sampled_from(["threads=1", "threads=3"]))
def test_compiled(seed, options):
    check(pyopt.compile, seed, [1, 4, 12, 16, 35, 72], f"-optimize={options}")


@pytest.mark.fuzz
@FEW
@given(SEEDS)
def test_interpreted(seed):
    """The interpreter also notices an access out of bounds, or after a buffer is freed."""
    check(pyopt.interpret, seed, [1, 2, 6, 9, 18], "-optimize=threads=1")

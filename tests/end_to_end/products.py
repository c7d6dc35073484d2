"""Hypothesis strategies for matrix products and convolutions in every guise, with the answer that NumPy gives."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

# The inputs' type, the result's, and how each input is widened.
NUMBERS = [
    ("f32", "f32", None, None),
    ("f32", "f32", None, None),
    ("f64", "f64", None, None),
    ("i32", "i32", None, None),
    *(("i8", "i32", a, b) for a in ("extsi", "extui") for b in ("extsi", "extui")),
]
DTYPES = {"f32": "float32", "f64": "float64", "i32": "int32", "i8": "int8"}
FORMULAS = (
    "mk,kn->mn mk,kn->mn mk,nk->mn km,kn->mn mk,kn->nm bmk,bkn->bmn bmk,kn->bmn bmk,bkn->mn mk,k->m k,kn->n k,k->"
)


@dataclass
class Product:
    text: str
    arguments: list
    answer: np.ndarray

    def check(self, function):
        arguments = [argument.copy() if argument.flags.c_contiguous else argument for argument in self.arguments]
        result = function(*arguments)
        np.testing.assert_array_equal(arguments[2] if result is None else result, self.answer)

    def __repr__(self):
        return f"{self.text}\n// {[argument.shape for argument in self.arguments]}"


def numbers(rng, shape, element):
    """Small enough for floats to be exact, and with the extremes of a byte."""
    choices = [-128, -127, -1, 0, 1, 3, 77, 126, 127] if element == "i8" else range(-9, 10)
    return np.asarray(rng.choice(choices, shape), DTYPES[element])


def as_the_product_reads(array, cast):
    return (array.view("uint8") if cast == "extui" else array).astype("int64")


def multiply_add(narrow, wide, casts):
    """The body of a product."""
    widen = [f"%{v}w = arith.{cast} %{v} : {narrow} to {wide}" for v, cast in zip("xy", casts, strict=True) if cast]
    return f"""^bb0(%x: {narrow}, %y: {narrow}, %z: {wide}): {" ".join(widen)}
      %p = arith.mul{wide[0]} {"%xw, %yw" if widen else "%x, %y"} : {wide}
      %s = arith.add{wide[0]} %z, %p : {wide}
      linalg.yield %s : {wide}"""


@st.composite
def products(draw, most, on_tensors=None, kinds=NUMBERS, formulas=FORMULAS):
    narrow, wide, *casts = draw(st.sampled_from(kinds))
    formula = draw(st.sampled_from(formulas.split()))
    subscripts = formula.replace("->", ",").split(",")
    loops = draw(st.permutations(sorted(set("".join(subscripts)))))
    rng = np.random.default_rng(draw(st.integers(0, 1 << 16)))
    extents = {loop: int(rng.integers(1, 4 if loop == "b" else most + 1)) for loop in loops}
    if draw(st.integers(0, 3)) == 3:
        extents[draw(st.sampled_from(loops))] = draw(st.integers(0, 2))
    dynamic = draw(st.sets(st.sampled_from(loops)))
    kind = "tensor" if (draw(st.booleans()) if on_tensors is None else on_tensors) else "memref"
    elements = narrow, narrow, wide
    arrays = [numbers(rng, [extents[loop] for loop in own], e) for own, e in zip(subscripts, elements, strict=True)]
    shapes = ["".join("?x" if loop in dynamic else f"{extents[loop]}x" for loop in own) for own in subscripts]
    a, b, c = (f"{kind}<{shape}{element}>" for shape, element in zip(shapes, elements, strict=True))
    if kind == "memref" and draw(st.integers(0, 3)) == 3:  # B as every other element of something larger
        b = f"memref<{shapes[1]}{narrow}, strided<[{', '.join('?' * len(subscripts[1]))}], offset: ?>>"
        arrays[1] = np.repeat(arrays[1], 2, axis=-1)[..., ::2]

    def generic(name, own_loops, operands, body):
        """Each operand is a name, a type and subscripts. The last is the output."""
        maps = ", ".join(f"affine_map<({', '.join(own_loops)}) -> ({', '.join(own)})>" for *_, own in operands)
        iterators = ", ".join('"parallel"' if loop in subscripts[2] else '"reduction"' for loop in own_loops)
        *inputs, (output, _, _) = operands
        ins = f"ins({', '.join(x[0] for x in inputs)} : {', '.join(x[1] for x in inputs)})" if inputs else ""
        op = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}} {ins} outs({output} : {c})"
        return (f"{name} = {op} {{ {body} }} -> {c}", name) if kind == "tensor" else (f"{op} {{ {body} }}", output)

    family, lines, output = wide[0], [], "%c"
    answer = np.einsum(formula, *map(as_the_product_reads, arrays, casts))
    seven = f"%seven = arith.constant {'7.0' if family == 'f' else '7'} : {wide}"
    if draw(st.booleans()):
        body = f"^bb0(%old: {wide}): linalg.yield %seven : {wide}"
        line, output = generic("%filled", subscripts[2], [(output, c, subscripts[2])], body)
        lines, answer = [line], answer + 7
    else:
        answer = answer + arrays[2]
    body = multiply_add(narrow, wide, casts)
    line, output = generic("%product", loops, list(zip(["%a", "%b", output], [a, b, c], subscripts, strict=True)), body)
    lines.append(line)
    if draw(st.booleans()):
        maximum = "maximumf" if family == "f" else "maxsi"
        body = f"^bb0(%old: {wide}): %m = arith.{maximum} %old, %seven : {wide} linalg.yield %m : {wide}"
        line, output = generic("%clamped", subscripts[2], [(output, c, subscripts[2])], body)
        lines, answer = [*lines, line], np.maximum(answer, 7)
    result, ending = (f" -> {c}", f"return {output} : {c}") if kind == "tensor" else ("", "return")
    text = "\n  ".join([f"func.func @f(%a: {a}, %b: {b}, %c: {c}){result} {{", seven, *lines, ending]) + "\n}\n"
    return Product(text, arrays, answer)


@st.composite
def convolutions(draw, most, on_tensors=None):
    """As a linalg.generic, with the dimensions of each operand in any order. i and j are the window's loops."""
    narrow, wide, *casts = draw(st.sampled_from(NUMBERS))
    rng = np.random.default_rng(draw(st.integers(0, 1 << 16)))
    limits = {"n": 2, "h": 4, "w": most, "f": most, "c": most // 2, "i": 3, "j": 5}
    extents = {loop: int(rng.integers(1, limit + 1)) for loop, limit in limits.items()}
    stride, dilation = draw(st.integers(1, 2)), draw(st.integers(1, 2))
    usual = st.sampled_from([("nhwc", "ijcf", "nhwf"), ("nchw", "fcij", "nfhw"), ("nhwc", "fijc", "nhwf")])
    orders = draw(usual | st.tuples(*(st.permutations(own) for own in ("nhwc", "ijcf", "nhwf"))))
    reach = [(extents[loop] - 1) * dilation + 1 for loop in "ij"]
    image_extents = extents | {loop: (extents[loop] - 1) * stride + r for loop, r in zip("hw", reach, strict=True)}
    image = numbers(rng, [image_extents[loop] for loop in "nhwc"], narrow)
    weights = numbers(rng, [extents[loop] for loop in "ijcf"], narrow)
    start = numbers(rng, [extents[loop] for loop in "nhwf"], wide)

    x, w = map(as_the_product_reads, (image, weights), casts)
    windows = np.lib.stride_tricks.sliding_window_view(x, reach, (1, 2))
    answer = start + np.einsum("nhwcij,ijcf->nhwf", windows[:, ::stride, ::stride, :, ::dilation, ::dilation], w)

    def reordered(array, own, order):
        return array.transpose([own.index(loop) for loop in order]).copy()

    arrays = list(map(reordered, (image, weights, start), ("nhwc", "ijcf", "nhwf"), orders))
    kind = "tensor" if (draw(st.booleans()) if on_tensors is None else on_tensors) else "memref"
    dynamic = draw(st.sets(st.sampled_from("nhwfcij"), max_size=2))

    def type_of(array, order, element):
        sizes = ("?" if loop in dynamic else size for loop, size in zip(order, array.shape, strict=True))
        return f"{kind}<{'x'.join(map(str, sizes))}x{element}>"

    a, b, c = map(type_of, arrays, orders, (narrow, narrow, wide))
    in_image = {"h": f"h * {stride} + i * {dilation}", "w": f"w * {stride} + j * {dilation}"}
    subscripts = [[in_image.get(loop, loop) for loop in orders[0]], *orders[1:]]
    maps = ", ".join(f"affine_map<(n, h, w, f, i, j, c) -> ({', '.join(own)})>" for own in subscripts)
    iterators = ", ".join(['"parallel"'] * 4 + ['"reduction"'] * 3)
    name, result, ending = ("%r = ", f" -> {c}", f"return %r : {c}") if kind == "tensor" else ("", "", "return")
    text = f"""func.func @f(%a: {a}, %b: {b}, %c: {c}){result} {{
      {name}linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}
          ins(%a, %b : {a}, {b}) outs(%c : {c}) {{ {multiply_add(narrow, wide, casts)} }}{result}
      {ending} }}"""
    return Product(text, arrays, reordered(answer, "nhwf", orders[2]))

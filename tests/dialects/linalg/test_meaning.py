"""Linalg ops, compiled through loops, compute what NumPy does."""

import re

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import pyopt
from pyopt.dialects import linalg
from pyopt.ir import OPS

ELEMENTS = {"float32": "f32", "int8": "i8", "int32": "i32"}
NAMES = [name for name, kind in OPS.items() if issubclass(kind, linalg.Named)]
rng = np.random.default_rng(0)


def sample(*shape, dtype=np.int8):
    return rng.integers(-9, 10, shape).astype(dtype)


def type_of(value, dynamic=False):
    element = ELEMENTS[value.dtype.name]
    if not isinstance(value, np.ndarray):
        return element
    return f"tensor<{''.join('?x' if dynamic else f'{extent}x' for extent in value.shape)}{element}>"


def run(statement, arguments, types):
    """Compile one op on %x0, %x1, ..., whose result is like the last of them."""
    parameters = ", ".join(f"%x{at}: {type}" for at, type in enumerate(types))
    text = f"func.func @f({parameters}) -> {types[-1]} {{ %r = {statement} return %r : {types[-1]} }}"
    return pyopt.compile(text).f(*(value if isinstance(value, np.ndarray) else value.item() for value in arguments))


def run_named(op, inputs, output):
    types = [type_of(value) for value in (*inputs, output)]
    ins = f"ins({', '.join(f'%x{at}' for at in range(len(inputs)))} : {', '.join(types[:-1])})"
    return run(f"{op} {ins} outs(%x{len(inputs)} : {types[-1]}) -> {types[-1]}", [*inputs, output], types)


@pytest.mark.parametrize(
    ("name", "formula"),
    {
        "dot": "k,k->",
        "matvec": "mk,k->m",
        "vecmat": "k,kn->n",
        "matmul": "mk,kn->mn",
        "batch_matvec": "bmk,bk->bm",
        "batch_vecmat": "bk,bkn->bn",
        "batch_matmul": "bmk,bkn->bmn",
        "batch_reduce_matmul": "bmk,bkn->mn",
        "mmt4d": "MKmk,NKnk->MNmn",
        "batch_mmt4d": "bMKmk,bNKnk->bMNmn",
        "quantized_matmul": "mk,kn->mn",
        "quantized_batch_matmul": "bmk,bkn->bmn",
    }.items(),
)
def test_contraction(name, formula):
    extents = dict(zip("bmnkMNK", (2, 3, 4, 5, 2, 1, 3), strict=True))
    lhs, rhs, start = (sample(*map(extents.get, letters)) for letters in re.split(",|->", formula))
    zeros = [np.int32(3), np.int32(-2)] if "quantized" in name else []
    factors = [factor.astype(np.int32) - zero for factor, zero in zip((lhs, rhs), zeros or (0, 0), strict=True)]
    got = run_named(f"linalg.{name}", [lhs, rhs, *zeros], start.astype(np.int32))
    np.testing.assert_array_equal(got, start + np.einsum(formula, *factors))


EXTENTS = {"n": 1, "g": 2, "c": 2, "f": 3, "m": 3, "d": 3, "h": 6, "w": 9, "D": 2, "H": 2, "W": 3}
STRIDES, DILATIONS = {"d": 1, "h": 2, "w": 3}, {"d": 1, "h": 3, "w": 2}


def windows_of(image, layout):
    """A view with a further axis for each spatial one, and the attributes that ask for those windows."""
    spatial = [letter for letter in layout if letter in STRIDES]
    spans = [(EXTENTS[letter.upper()] - 1) * DILATIONS[letter] + 1 for letter in spatial]
    view = sliding_window_view(image, spans, [layout.index(letter) for letter in spatial])
    steps = [*(STRIDES.get(letter, 1) for letter in layout), *map(DILATIONS.get, spatial)]
    attributes = ", ".join(
        f"{key} = dense<{[table[letter] for letter in spatial]}> : vector<{len(spatial)}xi64>"
        for key, table in (("strides", STRIDES), ("dilations", DILATIONS))
    )
    return view[tuple(slice(None, None, step) for step in steps)], "".join(spatial).upper(), f"{{{attributes}}}"


@pytest.mark.parametrize("name", [name for name in NAMES if re.search(r"conv_\dd_", name)])
def test_convolution(name):
    """The layouts come from the op's name, not from its definition."""
    layout, filter_layout, quantized = re.search(r"\dd_([a-z]+)_([a-z]+)(_q)?", name).groups()
    filter_layout = re.sub("[dhw]", lambda letter: letter[0].upper(), filter_layout)
    image, kernel = sample(*map(EXTENTS.get, layout)), sample(*map(EXTENTS.get, filter_layout))
    windows, window_layout, attributes = windows_of(image, layout)
    zeros = [np.int32(3), np.int32(-2)] if quantized else []
    factors = [part.astype(np.int32) - zero for part, zero in zip((windows, kernel), zeros or (0, 0), strict=True)]
    result_layout = layout.replace("c", "f") if "f" in filter_layout else layout + "m" * ("m" in filter_layout)
    wanted = np.einsum(f"{layout}{window_layout},{filter_layout}->{result_layout}", *factors)
    got = run_named(f"{name} {attributes}", [image, kernel, *zeros], np.zeros(wanted.shape, np.int32))
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("name", [name for name in NAMES if "pooling" in name])
def test_pooling(name):
    _, layout, kind, *unsigned = name.split("_")
    image = sample(*map(EXTENTS.get, layout))
    windows, window_layout, attributes = windows_of(image.view(np.uint8) if unsigned else image, layout)
    wanted = getattr(np, kind)(windows.astype(np.int32), axis=tuple(range(image.ndim, windows.ndim)))
    start = np.full(wanted.shape, {"sum": 0, "max": 0 if unsigned else -128, "min": 255}[kind], np.int32)
    got = run_named(f"{name} {attributes}", [image, sample(*map(EXTENTS.get, window_layout))], start)
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize(
    ("name", "reference"),
    {
        "reciprocal": np.reciprocal,
        "square": np.square,
        "negf": np.negative,
        "sub": np.subtract,
        "div": np.divide,
        "max": np.maximum,
        "min": np.minimum,
    }.items(),
)
def test_function(name, reference):
    inputs = [sample(2, 3, dtype=np.float32) + np.float32(0.5) for _ in range(reference.nin)]
    np.testing.assert_array_equal(run_named(f"linalg.{name}", inputs, inputs[0]), reference(*inputs))


@pytest.mark.parametrize("dimension", [0, 1])
def test_softmax_does_not_overflow(dimension):
    x = sample(3, 4, dtype=np.float32) + 1000
    powers = np.exp(x - 1000)
    got = run_named(f"linalg.softmax dimension({dimension})", [x], x)
    np.testing.assert_allclose(got, powers / powers.sum(dimension, keepdims=True), rtol=1e-5)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("rows", [6, 5])
def test_pack_and_unpack(rows, dynamic):
    plain = sample(rows, 3, 8)
    padded = np.pad(plain, [(0, 6 - rows), (0, 0), (0, 0)], constant_values=77)
    packed = padded.reshape(3, 2, 3, 2, 4).transpose(2, 3, 0, 4, 1).copy()
    tiling = "outer_dims_perm = [1, 2, 0] inner_dims_pos = [2, 0] inner_tiles = [4, 2]"
    before, after = type_of(plain, dynamic), "tensor<?x?x?x4x2xi8>" if dynamic else type_of(packed)

    pack = f"linalg.pack %x0 padding_value(%x1 : i8) {tiling} into %x2 : {before} -> {after}"
    np.testing.assert_array_equal(run(pack, [plain, np.int8(77), packed * 0], [before, "i8", after]), packed)
    unpack = f"linalg.unpack %x0 {tiling} into %x1 : {after} -> {before}"
    np.testing.assert_array_equal(run(unpack, [packed, plain * 0], [after, before]), plain)

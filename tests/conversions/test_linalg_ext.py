"""Scans, sorts, scatters and attention give NumPy's answers, interpreted and compiled, on tensors and on memrefs."""

import numpy as np
import pytest

import pyopt

RANDOM = np.random.default_rng(0)
NAMES = {"float32": "f32", "int32": "i32", "bool": "i1"}


def floats(*shape):
    return RANDOM.integers(-4, 5, shape).astype(np.float32)  # few values, so that there are ties


def check(head, ins, outs, body, wanted, kind="tensor"):
    """Runs one op on dynamic shapes, but for extents of 1, and compares all its outputs."""
    arrays = [*ins, *outs]
    names = [f"%a{at}" for at in range(len(arrays))]
    types = [f"{kind}<{''.join('1x' if n == 1 else '?x' for n in a.shape)}{NAMES[a.dtype.name]}>" for a in arrays]
    given, updated = (f"{', '.join(names[part])} : {', '.join(types[part])}" for part in np.s_[: len(ins), len(ins) :])
    results = ", ".join(types[len(ins) :]) if kind == "tensor" else ""
    returned = ", ".join(f"%r#{at}" for at in range(len(outs)))
    op = f"{head} {f'ins({given})' if ins else ''} outs({updated}) {body}"
    text = f"""func.func @f({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> ({results}) {{
      {f"%r:{len(outs)} = {op} -> {results} return {returned} : {results}" if results else f"{op} return"} }}"""
    for program in pyopt.interpret(text), pyopt.compile(text, "-optimize" if results and body else ""):
        copies = [array.copy() for array in arrays]
        got = program.f(*copies)
        got = copies[len(ins) :] if not results else got if len(outs) > 1 else [got]
        for array, expected in zip(got, wanted, strict=True):
            np.testing.assert_allclose(array, expected, atol=1e-5)


def body(dialect, op, type="f32", more=""):
    return f"{{ ^bb0(%x: f32, %y: f32{more}): %z = arith.{op} %x, %y : f32  {dialect}.yield %z : {type} }}"


@pytest.mark.parametrize("kind", ["tensor", "memref"])
def test_scans(kind):
    x, start = floats(3, 5), floats(5)
    differences = np.subtract.accumulate(x, 1)
    head, subtract = "tm_tensor.scan dimension({}) inclusive({})".format, body("tm_tensor", "subf")
    check(head(1, "true"), [x], [x, floats(3)], subtract, [differences, differences[:, -1]], kind)
    differences = np.subtract.accumulate(np.vstack([start, x[:-1]]))
    check(head(0, "false"), [x], [x, start], subtract, [differences, differences[-1]], kind)


@pytest.mark.parametrize(("predicate", "dim", "shape"), [("ogt", 0, (37, 2)), ("oge", 1, (2, 16)), ("oge", 0, (0,))])
def test_sorts_are_stable(predicate, dim, shape):
    x, positions = floats(*shape), np.indices(shape, np.int32)[dim]
    order = np.argsort(-x, dim, kind="stable")
    compare = body("iree_linalg_ext", f"cmpf {predicate},", "i1", ", %i: i32, %j: i32")
    ins, outs = ([x, positions], [0 * x, 0 * positions]) if predicate == "ogt" else ([], [x, positions])
    check(f"iree_linalg_ext.sort dimension({dim})", ins, outs, compare, [np.take_along_axis(x, order, dim), order])


def test_top_k():
    x, head, compare = floats(2, 20), "tm_tensor.topk dimension(1)", body("tm_tensor", "cmpf olt,", "i1")
    x[:, 3] = np.nan
    outs = [np.full((2, 6), np.inf, np.float32), np.full((2, 6), 99, np.int32)]
    order = np.argsort(x, kind="stable")[:, :6]
    check(head, [x], outs, compare, [np.sort(x)[:, :6], order])
    backwards = 19 - np.indices(x.shape, np.int32)[1]
    check(head, [x, backwards], outs, compare, [np.sort(x)[:, :6], np.argsort(x[:, ::-1], kind="stable")[:, :6]])


def test_scatters():
    output, updates, subtract = floats(4, 3), floats(2, 2, 3), body("iree_linalg_ext", "subf")
    rows, mask = np.int32([[3, 0], [3, 1]]), np.array([[True, True], [True, False]])
    wanted = output.copy()
    for row, update in zip(rows[mask], updates[mask], strict=True):
        wanted[row] = update - wanted[row]
    head = "iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)"
    check(head, [updates, rows, mask], [output], subtract, [wanted])

    wanted = output.copy()
    wanted[1:3] = updates[0] - output[1:3]
    head = "iree_linalg_ext.scatter unique_indices(true)"
    check(head, [updates[:1], np.int32([[1]])], [output], subtract, [wanted], "memref")


@pytest.mark.parametrize("scale", [None, 0.25])
def test_attention(scale):
    q, k, v, keep = floats(2, 3, 4), floats(2, 5, 4), floats(2, 5, 6), floats(1, 3, 5) > -3
    keep[0, 1] = False
    weights = np.exp(q @ k.swapaxes(1, 2).astype(float) * (scale or 0.5)) * keep
    wanted = weights @ v / np.maximum(weights.sum(-1, keepdims=True), 1e-300)
    mask = np.where(keep, 0, -np.inf).astype(np.float32) if scale else keep
    head = f"tm_tensor.attention {{scale = {scale}}}" if scale else "tm_tensor.attention"
    check(head, [q, k, v, mask], [floats(2, 3, 6)], "", [wanted])


def test_a_global_lasts_between_calls():
    text = """ml_program.global private mutable @sum(dense<1> : tensor<i64>) : tensor<i64>
    ml_program.global private @step(dense<10> : tensor<i64>) : tensor<i64>
    func.func @f() -> tensor<i64> {
      %old = ml_program.global_load @sum : tensor<i64>
      %step = ml_program.global_load_const @step : tensor<i64>
      %new = arith.addi %old, %step : tensor<i64>
      ml_program.global_store @sum = %new : tensor<i64>
      return %old : tensor<i64>
    }"""
    for program in pyopt.interpret(text), pyopt.compile(text, "-optimize"):
        assert [program.f() for _ in range(3)] == [1, 11, 21]

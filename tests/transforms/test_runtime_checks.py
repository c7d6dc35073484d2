"""-generate-runtime-verification stops a bad index or size with a located message, and lets a good one by."""

import numpy as np
import pytest

import pyopt

M, T = "memref<?xf32>", "tensor<?xf32>"
VIEW = "memref<?xf32, strided<[2], offset: ?>>"
CASES = [  # on 8 elements: the op, a value of %i that passes, one that does not, and the message
    (f"%r = memref.load %m[%i] : {M}", 7, 8, "out-of-bounds access"),
    (f"memref.store %x, %m[%i] : {M}", 0, -1, "out-of-bounds access"),
    (f"affine.store %x, %m[symbol(%i) * 2 + 1] : {M}", 3, 4, "out-of-bounds access"),
    (f"%r = tensor.extract %t[%i] : {T}", 7, 8, "out-of-bounds access"),
    (f"%r = vector.load %m[%i] : {M}, vector<4xf32>", 4, 5, "out-of-bounds access"),
    ("%a = memref.alloca() : memref<3x2xf32>\n%r = vector.load %a[%i, %i] : memref<3x2xf32>, vector<4xf32>", 0, 1, ""),
    (f"%r = vector.load %m[%i] : {M}, vector<[1]xf32>", 0, 8, "out-of-bounds access"),
    (f"%r = vector.transfer_read %m[%i], %x {{in_bounds = [true]}} : {M}, vector<4xf32>", 4, 5, "in_bounds does not"),
    (f"%r = memref.subview %m[1] [%i] [2] : {M} to memref<?xf32, strided<[2], offset: 1>>", 4, 5, "subview runs out"),
    (f"%r = memref.subview %m[%i] [%i] [2] : {M} to {VIEW}", 0, 9, "offset 0 is out-of-bounds"),
    (f"%r = tensor.dim %t, %i : {T}", 0, 1, "index is out of bounds"),
    (f"%e = tensor.empty(%i) : {T}\n%r = tensor.cast %e : {T} to tensor<3xf32>", 3, 4, "size mismatch of dim 0"),
    (f"%v = memref.subview %m[%i] [%two] [2] : {M} to {VIEW}\n"
     f"%r = memref.cast %v : {VIEW} to memref<?xf32, strided<[2], offset: 1>>", 1, 2, "offset mismatch"),
    (f"%u = memref.cast %m : {M} to memref<*xf32>\n%c = arith.cmpi eq, %i, %two : index\n"
     f"scf.if %c {{ %r = memref.cast %u : memref<*xf32> to memref<?x?xf32> }}", 1, 2, "rank mismatch"),
    (f"%r = tensor.expand_shape %t [[0, 1]] output_shape [%i, 2] : {T} into tensor<?x2xf32>", 4, 3, "do not make"),
    (f"%a = memref.alloca(%i) : {M}\nmemref.copy %m, %a : {M} to {M}", 8, 7, "dim does not match"),
    (f"%e = tensor.empty(%i) : {T}\n%r = linalg.copy ins(%t : {T}) outs(%e : {T}) -> {T}", 8, 9, "operand #1"),
    (f"%e = tensor.empty(%i) : {T}\n%k = tensor.splat %x : tensor<3xf32>\n"
     f"%r = linalg.conv_1d ins(%t, %k : {T}, tensor<3xf32>) outs(%e : {T}) -> {T}", 6, 7, "operand #0"),
]  # fmt: skip

V, K, GRID = "vector<4xf32>", "vector<4xi1>", "memref<3x4xf32>"
ROWS = "memref<3x2xf32, strided<[4, 1]>>"
LANES = f"""%v = vector.broadcast %x : f32 to {V}  %k = arith.constant dense<[true, false, true, false]> : {K}
  %places = arith.constant dense<[-1, 99, 3, -99]> : vector<4xi32>  %g = memref.alloca() : {GRID}
  %rows = memref.subview %g[0, 0] [3, 2] [1, 1] : {GRID} to {ROWS}
"""
MASKED = [  # lanes 0 and 2 are active: the op, the least and the greatest value of %i that pass
    (f"%r = vector.maskedload %m[%i], %k, %v : {M}, {K}, {V} into {V}", 0, 5),
    (f"vector.maskedstore %g[%two, %i], %k, %v : {GRID}, {K}, {V}", -8, 1),
    (f"vector.maskedstore %g[%i, %two], %k, %v : {GRID}, {K}, {V}", 0, 1),
    (f"vector.compressstore %rows[%two, %i], %k, %v : {ROWS}, {K}, {V}", 0, 0),
    (f"%r = vector.expandload %m[%i], %k, %v : {M}, {K}, {V} into {V}", 0, 6),
    (f"%r = vector.gather %t[%i] [%places], %k, %v : {T}, vector<4xi32>, {K}, {V} into {V}", 1, 4),
    (f"vector.scatter %m[%i] [%places], %k, %v : {M}, vector<4xi32>, {K}, {V}", 1, 4),
    (f"vector.mask %k {{ vector.transfer_write %v, %m[%i] {{in_bounds = [true]}} : {V}, {M} }} : {K}", 0, 5),
    (f"%r = vector.transfer_read %g[%i, %two], %x, %k : {GRID}, {V}", 0, 2),
    ("%q = vector.constant_mask [2, 1] : vector<2x8xi1>\n%r = vector.transfer_read %g[%i, %two], %x, %q {in_bounds = "
     f"[true, true], permutation_map = affine_map<(i, j) -> (j, i)>}} : {GRID}, vector<8x2xf32>", 0, 1),
    (f"%q = vector.create_mask %two : vector<[4]xi1>\n%w = vector.broadcast %x : f32 to vector<[4]xf32>\n"
     f"vector.maskedstore %m[%i], %q, %w : {M}, vector<[4]xi1>, vector<[4]xf32>", 0, 6),
]  # fmt: skip


def program(ops):
    head = f"func.func @f(%m: {M}, %t: {T}, %i: index, %x: f32) {{ %two = arith.constant 2 : index"
    return f"{head}\n{ops}\nreturn }}"


@pytest.mark.parametrize(("ops", "good", "bad", "message"), CASES)
def test_check(ops, good, bad, message):
    function, data = pyopt.interpret(program(ops), "-generate-runtime-verification").f, np.zeros(8, np.float32)
    function(data, data.copy(), good, 1.0)
    with pytest.raises(pyopt.Error, match=rf"(?s)Runtime op verification failed.*{message}.*Location: .*:\d:"):
        function(data, data.copy(), bad, 1.0)


@pytest.mark.parametrize(
    ("run", "ops", "least", "greatest"),
    [(pyopt.interpret, *case) for case in MASKED] + [(pyopt.compile, *MASKED[at]) for at in (3, 6, 9)],
)
def test_only_active_lanes_are_checked(run, ops, least, greatest):
    function, data = run(program(LANES + ops), "-generate-runtime-verification").f, np.zeros(8, np.float32)
    for good, bad in (least, least - 1), (greatest, greatest + 1):
        function(data, data.copy(), good, 1.0)
        with pytest.raises(pyopt.Error, match="Runtime op verification failed"):
            function(data, data.copy(), bad, 1.0)


def test_compiled_code_is_checked():
    function = pyopt.compile(program(CASES[1][0]), "-generate-runtime-verification").f
    with pytest.raises(pyopt.Error, match=r"(?s)memref.store %x.*out-of-bounds access"):
        function(np.zeros(8, np.float32), np.zeros(8, np.float32), 1 << 40, 1.0)


def test_what_is_known_to_hold_is_not_checked():
    loop = (
        "%a = memref.alloca() : memref<8xf32>\naffine.for %j = 0 to 8 { affine.store %x, %a[7 - %j] : memref<8xf32> }"
    )
    assert "cf.assert" not in str(pyopt.run_passes(program(loop), "-generate-runtime-verification"))

"""The Python interface: values, ownership, and the checks that come before native code."""

import copy
import gc
import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import pyopt

KERNELS = """
!matrix = memref<?x?xf32>
!any = memref<?xi32, strided<[?], offset: ?>>
memref.global "private" constant @primes : memref<3xi32> = dense<[2, 3, 5]>

func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) {
  linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
  return
}
func.func @through_call(%x: !matrix, %y: !matrix, %z: !matrix) {
  call @matmul(%y, %x, %z) : (!matrix, !matrix, !matrix) -> ()
  return
}
func.func @repeat(%a: !matrix, %b: !matrix, %c: !matrix) {
  affine.for %i = 0 to 3 {
    linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
  }
  return
}
func.func @lone(%t: tensor<f32>) -> tensor<f32> {
  return %t : tensor<f32>
}
func.func @tiny(%x: f8E5M2) {
  return
}
func.func @double(%t: tensor<?xf64>) -> tensor<?xf64> {
  %r = linalg.add ins(%t, %t : tensor<?xf64>, tensor<?xf64>) outs(%t : tensor<?xf64>) -> tensor<?xf64>
  return %r : tensor<?xf64>
}
func.func @twice(%t: tensor<2xf64>) -> (tensor<2xf64>, tensor<2xf64>) {
  return %t, %t : tensor<2xf64>, tensor<2xf64>
}
func.func @copy(%from: !any, %to: !any) {
  linalg.copy ins(%from : !any) outs(%to : !any)
  return
}
func.func @blur(%signal: memref<?xf32>, %window: memref<3xf32>, %out: memref<?xf32>) {
  linalg.conv_1d ins(%signal, %window : memref<?xf32>, memref<3xf32>) outs(%out : memref<?xf32>)
  return
}
func.func @tail(%m: memref<4xi32>) -> memref<2xi32, strided<[1], offset: 2>> {
  %r = memref.subview %m[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  return %r : memref<2xi32, strided<[1], offset: 2>>
}
func.func @get_primes() -> memref<3xi32> {
  %r = memref.get_global @primes : memref<3xi32>
  return %r : memref<3xi32>
}
func.func @scalars(%flag: i1, %byte: i8, %half: f16, %n: index) -> (i1, i8, f16, index) {
  return %flag, %byte, %half, %n : i1, i8, f16, index
}
func.func @square(%v: vector<2x3xi16>) -> vector<2x3xi16> {
  %r = arith.muli %v, %v : vector<2x3xi16>
  return %r : vector<2x3xi16>
}
func.func @last(%m: memref<2xvector<4xf32>>) -> vector<4xf32> {
  %c1 = arith.constant 1 : index
  %v = memref.load %m[%c1] : memref<2xvector<4xf32>>
  return %v : vector<4xf32>
}
func.func @negate(%t: tensor<2xbf16>) -> tensor<2xbf16> {
  %r = arith.negf %t : tensor<2xbf16>
  return %r : tensor<2xbf16>
}
func.func @release(%m: memref<4xf32>) {
  memref.dealloc %m : memref<4xf32>
  return
}
func.func @spin(%n: index) -> f64 {
  %zero = arith.constant 0.0 : f64
  %r = affine.for %i = 0 to %n iter_args(%x = %zero) -> f64 {
    %y = math.cos %x : f64
    affine.yield %y : f64
  }
  return %r : f64
}
"""


@pytest.fixture(scope="module")
def compiled():
    return pyopt.compile(KERNELS)


@pytest.fixture(scope="module", params=["compiled", "interpreted"])
def program(request, compiled):
    return compiled if request.param == "compiled" else pyopt.interpret(KERNELS)


def matrix(rows, columns):
    return np.arange(rows * columns, dtype=np.float32).reshape(rows, columns)


def read_only(array):
    array.flags.writeable = False
    return array


def test_memrefs_are_written_in_place(program):
    a, b, c = read_only(matrix(3, 4)), matrix(4, 5), np.ones((3, 5), np.float32)
    assert program.matmul(a, b, c=c) is None
    assert (c == a @ b + 1).all()


def test_arrays_may_be_empty(program):
    c = np.ones((2, 3), np.float32)
    program.matmul(matrix(2, 0), matrix(0, 3), c)
    assert (c == 1).all()


def test_strided_memrefs_take_any_view(program):
    numbers = np.arange(8, dtype=np.int32)
    program.copy(numbers[::-2], numbers[::2])
    assert numbers.tolist() == [7, 1, 5, 3, 3, 5, 1, 7]


def test_tensor_arguments_stay_as_they_are(program):
    numbers = np.arange(6.0)
    assert program.double(numbers).tolist() == [0, 2, 4, 6, 8, 10]
    assert program.double(numbers[::2]).tolist() == [0, 4, 8]
    assert program.double(numbers[:0]).shape == (0,)
    assert numbers.tolist() == [0, 1, 2, 3, 4, 5]


def test_each_tensor_result_has_its_own_memory(program):
    given = np.ones(2)
    first, second = program.twice(given)
    first += 1
    assert (given.tolist(), first.tolist(), second.tolist()) == ([1, 1], [2, 2], [1, 1])


def test_other_values(program):
    assert program.scalars(True, 200, 0.1, -(2**40)) == (True, -56, float(np.float16(0.1)), -(2**40))
    assert program.square(np.int16([[1, 2, 3], [4, 5, -6]])).tolist() == [[1, 4, 9], [16, 25, 36]]
    assert program.negate(np.uint16([0x3F80, 0xC000])).tolist() == [0xBF80, 0x4000]
    assert program.last(matrix(2, 4)).tolist() == [4, 5, 6, 7]
    assert program.lone(matrix(2, 2).sum()) == 6
    assert program.get_primes().tolist() == [2, 3, 5]


def test_a_returned_view_shares_its_argument(compiled):
    numbers = np.arange(4, dtype=np.int32)
    compiled.tail(numbers)[:] = 9
    assert numbers.tolist() == [0, 1, 9, 9]
    assert not compiled.tail(read_only(numbers)).flags.writeable


def test_results_outlive_their_program():
    result = pyopt.compile(KERNELS, "-tile=sizes=2").double(np.ones(3))[1:]
    gc.collect()
    assert result.tolist() == [2, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat(compiled):
    def resident_pages():
        return int(Path("/proc/self/statm").read_text().split()[1])

    numbers = np.ones(4096)  # 8 pages, so a leak would cost 80,000
    before = resident_pages()
    for _ in range(10_000):
        compiled.double(numbers)
    assert resident_pages() - before < 2_000


SHARED = np.zeros(8, np.int32)
MISALIGNED = np.zeros(17, np.uint8)[1:].view(np.int32)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("matmul", (np.ones((2, 2)), matrix(2, 2), matrix(2, 2)), r"0 \(%a\).*dtype float64, but must have float32"),
        ("matmul", (matrix(2, 2), [[1.0]], matrix(2, 2)), r"%b.*must be an array, .* not list"),
        ("matmul", (matrix(2, 2), matrix(2, 2), matrix(1, 4)[0]), r"%c.*shape \(4,\), but must have \(\?, \?\)"),
        ("matmul", (matrix(2, 2).T, matrix(2, 2), matrix(2, 2)), r"%a.*must be contiguous"),
        ("matmul", (matrix(2, 2), matrix(2, 2), read_only(matrix(2, 2))), r"%c.*is read-only"),
        ("matmul", (matrix(2, 3), matrix(4, 2), matrix(2, 2)), r"%b.*extent 4 in dimension 0, but must have 3.*%a"),
        ("matmul", (matrix(2, 2),), r"takes 3 arguments \(a, b, c\)"),
        ("through_call", (matrix(2, 2), matrix(2, 2), read_only(matrix(2, 2))), r"%z.*is read-only"),
        ("through_call", (matrix(3, 2), matrix(2, 2), matrix(2, 2)), r"%y.*must have 3"),
        ("repeat", (matrix(2, 3), matrix(4, 2), matrix(2, 2)), r"%b.*must have 3"),
        ("blur", (matrix(1, 5)[0], matrix(1, 3)[0], matrix(1, 4)[0]), r"%signal.*at least 6"),
        ("copy", (SHARED[:4], SHARED[2:6]), r"%to.*partly overlaps argument 0"),
        ("copy", (MISALIGNED, SHARED[:4]), r"%from.*aligned to 4 bytes"),
        ("double", (np.ones(2, ">f8"),), r"%t.*dtype >f8"),
        ("scalars", (0, 256, 0.0, 0), r"%byte.*does not fit in i8"),
        ("scalars", (0, 1.5, 0.0, 0), r"%byte.*must be an integer"),
        ("scalars", (0, 0, "1", 0), r"%half.*must be a number"),
        ("release", (), r"frees argument 0"),
        ("tiny", (1.0,), r"no value for 'f8E5M2'"),
        ("matmull", (), r"did you mean 'matmul'"),
    ],
)
def test_bad_calls(compiled, name, arguments, message):
    with pytest.raises(pyopt.Error, match=message):
        getattr(compiled, name)(*arguments)


def test_the_gil_is_released(compiled):
    worker = threading.Thread(target=compiled.spin, args=(10_000_000,))
    worker.start()
    turns = 0
    while worker.is_alive():
        turns += 1
        time.sleep(0.001)
    assert turns > 3


def test_threads_compile_and_call_at_once():
    def answer(number):
        text = f"func.func @f() -> i32 {{ %c = arith.constant {number} : i32 return %c : i32 }}"
        return pyopt.compile(text, cpu="native" if number % 2 else None).f()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, range(8))) == list(range(8))


def test_compiling_does_not_disturb_a_thread_in_numpy():
    """Forking would hang here. So it is a script, which can be given a time limit."""
    script = """if True:
        import threading, numpy, pyopt
        worker = threading.Thread(target=lambda: [numpy.ones((400, 400)) @ numpy.ones((400, 400)) for _ in range(100)])
        pyopt.compile("")
        worker.start()
        pyopt.compile("", cpu="native")
        worker.join()"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_functions_may_have_any_name():
    program = pyopt.compile("""
    func.func @abs(%x: i32) -> i32 {
      return %x : i32
    }
    func.func @tanh(%x: f64) -> f64 {
      %r = math.tanh %x : f64
      return %r : f64
    }
    func.func @malloc(%t: tensor<1xf64>) -> tensor<1xf64> {
      return %t : tensor<1xf64>
    }
    func.func @"llvm.a b"(%x: i32) -> i32 {
      %r = call @abs(%x) : (i32) -> i32
      return %r : i32
    }""")
    assert list(program) == ["abs", "tanh", "malloc", "llvm.a b"]
    assert (program.abs(-4), program["llvm.a b"](-5)) == (-4, -5)
    assert program.tanh(1) == pytest.approx(np.tanh(1))
    assert program.malloc(np.ones(1)) == 1


def test_only_what_can_be_called_is_compiled():
    unused = "module @inner {} func.func private @gone() func.func private @f() { call @gone() : () -> () return }"
    assert pyopt.compile(unused + " func.func @g() { return }").g() is None


def test_a_program_refuses_to_be_copied(compiled):
    with pytest.raises(pyopt.Error, match="cannot be copied"):
        copy.copy(compiled)


def test_modules():
    module = pyopt.parse(KERNELS)
    assert pyopt.compile(module).spin(1) == 1.0
    assert "linalg.matmul" in str(module)
    assert pyopt.run_passes(module, "-convert-linalg-to-loops") is module
    assert "linalg.matmul" not in str(module)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("func.func @f(", {}, r"<string>:1:\d+: error"),
        ("", {"passes": "-tilt"}, "did you mean '-tile'"),
        ("", {"shared_libs": "absent.so"}, "cannot load the shared library 'absent.so'"),
        ("", {"shared_libs": [Path("absent.so")]}, "cannot load the shared library 'absent.so'"),
        (
            'func.func @f() { llvm.call_intrinsic "llvm.nope"() : () -> () return }',
            {},
            ":1:18: error: .* there is no intrinsic 'llvm.nope'",
        ),
        ("", {"cpu": "z80"}, "unknown CPU 'z80'"),
        ("func.func private @gone() func.func @f() { call @gone() : () -> () return }", {}, "unresolved symbol 'gone'"),
    ],
)
def test_bad_programs(text, options, message):
    with pytest.raises(pyopt.Error, match=message):
        pyopt.compile(text, **options)


def test_importing_is_cheap():
    script = "import pyopt, sys; print(*sorted({'numpy', 'llvmlite', 'pyopt.ir'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_forked_child_can_use_threads_too():
    text = """func.func @f(%m: memref<64xf32>, %x: f32) {
      scf.forall (%i) in (64) { memref.store %x, %m[%i] : memref<64xf32> }
      return }"""
    function, array = pyopt.compile(text).f, np.zeros(64, np.float32)
    function(array, 1)
    with multiprocessing.get_context("fork").Pool(1, initializer=function, initargs=(array, 2)) as pool:
        assert pool.apply_async(abs, [-3]).get(timeout=30) == 3


DOUBLE = "func.func @f(%x: i32) -> i32 {\n  %y = arith.addi %x, %x : i32\n  return %y : i32\n}"


def test_emit_leaves_the_module_unchanged():
    module = pyopt.parse(DOUBLE)
    assert "lsl\tw0, w0, #1" in pyopt.emit(module, "asm", triple="aarch64-linux-gnu")
    assert pyopt.emit(module, "obj", triple="x86_64-linux-gnu").startswith(b"\x7fELF")
    assert "arith.addi" in str(module)
    with pytest.raises(pyopt.Error, match="did you mean 'asm'"):
        pyopt.emit(module, "asmb")


def test_printing_options_and_unregistered_ops():
    assert "%y = arith.addi %x, %x" in pyopt.to_text(DOUBLE, keep_names=True)
    assert '"arith.addi"(%arg0, %arg0)' in pyopt.to_text(DOUBLE, generic=True)
    assert '"other.op"()' in str(pyopt.parse('"other.op"() : () -> ()', allow_unregistered=True))


def test_checking_semantics(capsys):
    pyopt.run_passes(DOUBLE, "builtin.module(func.func(cse))", verify_semantics=True)
    assert "functions that agree: 1" in capsys.readouterr().err
    with pytest.raises(pyopt.Error, match="differ in @f"):
        pyopt.check_against(DOUBLE, DOUBLE.replace("addi", "muli"))


def test_descriptions_and_remarks():
    text = (Path(__file__).parent.parent / "examples/matmul.mlir").read_text()
    assert "linalg.matmul" in pyopt.describe(text)
    with pyopt.diagnostics() as found:
        pyopt.run_passes(text, "-vectorize")
    assert any("linalg.matmul" in diagnostic.message for diagnostic in found)

"""Compiled code as a guest in its process: threads, forks, the CPU and the caller's data."""

import copy
import os
import pickle
import shutil
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest

import pyopt
from pyopt.target import Target
from pyopt.target.threads import cpu_quota

PARALLEL = """func.func @f(%m: memref<64xi32>, %x: i32) {
  scf.forall (%i) in (64) { memref.store %x, %m[%i] : memref<64xi32> }
  return
}"""


def python(code, **variables):
    head = f"import os, signal, threading, numpy as np, pyopt\nPARALLEL = {PARALLEL!r}\n"
    subprocess.run([sys.executable, "-c", head + code], env=os.environ | variables, check=True)


def test_threads_limits_the_team():
    code = """
fill = "func.func @f(%m: memref<?xi32>, %x: i32) { linalg.fill ins(%x : i32) outs(%m : memref<?xi32>) return }"
f = pyopt.compile(fill, "-optimize=threads=2").f
before = len(os.listdir("/proc/self/task"))
f(np.zeros(1 << 23, np.int32), 1)
assert len(os.listdir("/proc/self/task")) == before + 1"""
    python(code, OMP_NUM_THREADS="8")


def test_pinning_hides_no_cores():
    code = """
from pyopt.target.threads import available_threads
os.environ.pop("OMP_NUM_THREADS", None)
before = available_threads()
pyopt.compile(PARALLEL)
assert available_threads() == before"""
    python(code, OMP_PROC_BIND="true")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_child_compiles_and_uses_threads_whatever_its_parent_was_doing(tmp_path):
    source = b"void k(int *x) {\n#pragma omp parallel\n*x = 0; }"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-fopenmp", "-xc", "-", "-o", tmp_path / "k.so"], input=source, check=True
    )
    code = f"""
f, m = pyopt.compile(PARALLEL, shared_libs="{tmp_path}/k.so").f, np.zeros(64, np.int32)
def compile_for_ever():
    while True:
        pyopt.compile(PARALLEL)
threading.Thread(target=compile_for_ever, daemon=True).start()
for value in range(1, 4):
    f(m, 0)
    if not os.fork():
        signal.alarm(60)
        f(m, value)
        pyopt.compile("func.func @g() {{ return }}")
        os._exit(int(m[63] != value))
    assert os.wait()[1] == 0
os._exit(0)"""
    python(code, OMP_NUM_THREADS="2")


def test_each_thread_has_its_own_thread_local():
    count = pyopt.compile("""
    llvm.mlir.global internal thread_local @calls(40 : i32) : i32
    func.func @count() -> i32 {
      %at = llvm.mlir.addressof @calls : !llvm.ptr
      %old = llvm.load %at : !llvm.ptr -> i32
      %one = arith.constant 1 : i32
      %new = arith.addi %old, %one : i32
      llvm.store %new, %at : i32, !llvm.ptr
      return %new : i32
    }""").count
    counts = [count()]
    other = threading.Thread(target=lambda: counts.append(count()))
    other.start()
    other.join()
    assert [*counts, count()] == [41, 41, 42]


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000", "cpu.max": "800000 100000"}, 3),
        (
            "1:cpu,cpuacct:/gone",
            {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
    ],
)
def test_a_containers_quota_is_read(tmp_path, groups, files, cores):
    for name, text in ({"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{k}": v for k, v in files.items()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(tmp_path) == cores


@pytest.mark.parametrize(
    ("triple", "cpu", "attributes", "has", "lacks"),
    [
        ("aarch64-linux-gnu", "cortex-x925", None, {"i8mm", "sve2"}, set()),
        ("aarch64-linux-gnu", None, "+v9.5a,-bf16", {"dotprod", "i8mm"}, {"bf16"}),
        ("x86_64-linux-gnu", "diamondrapids", "-avx512bw", {"avx512f", "avx512vnni", "fma"}, {"avx512bw"}),
        ("x86_64-linux-gnu", "no-such-cpu", None, {"sse2"}, {"avx"}),
    ],
)
def test_llvm_says_what_a_cpu_has(triple, cpu, attributes, has, lacks):
    assert Target(triple, cpu, attributes).features & (has | lacks) == has


@pytest.mark.parametrize("wide", ["f128", *["f80"] * (Target().architecture == "x86_64")])
def test_the_widest_floats_become_bf16_with_one_rounding(wide):
    narrow_sum = pyopt.compile(f"""func.func @f(%a: f64, %b: f64) -> bf16 {{
      %x = arith.extf %a : f64 to {wide}
      %y = arith.extf %b : f64 to {wide}
      %sum = arith.addf %x, %y : {wide}
      %narrow = arith.truncf %sum : {wide} to bf16
      return %narrow : bf16
    }}""").f
    tie, step = 1 + 2**-8, 2**-7
    cases = [(tie, 0), (tie, 2**-60), (-tie - step, 2**-60), (1e308, 1e308)]
    assert [narrow_sum(a, b) for a, b in cases] == [1, 1 + step, -1 - step, float("inf")]


def test_modules_and_errors_can_be_copied_and_pickled():
    module = pyopt.parse(PARALLEL)
    for twin in copy.copy(module), copy.deepcopy(module), pickle.loads(pickle.dumps(module)):
        assert str(twin) == str(module)
        filled = np.zeros(64, np.int32)
        pyopt.interpret(pyopt.run_passes(twin, "-scf-forall-to-for")).f(m=filled, x=5)
        assert (filled == 5).all()
    assert "scf.forall" in str(module)
    for text, passes in ("%0 = nonsense", ""), ("", "-nonsense"):
        with pytest.raises(pyopt.Error) as raised:
            pyopt.run_passes(text, passes)
        assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_tensor_argument_is_never_written_whatever_its_attributes():
    f = pyopt.compile("""func.func @f(%x: f32, %t: tensor<4xf32>
        {bufferization.writable = true, bufferization.buffer_layout = affine_map<(i) -> (i * 2)>}) -> tensor<4xf32> {
      %last = arith.constant 3 : index
      %u = tensor.insert %x into %t[%last] : tensor<4xf32>
      return %u : tensor<4xf32>
    }""").f
    given = np.arange(4, dtype=np.float32)
    assert (f(9, given).tolist(), given.tolist()) == ([0, 1, 2, 9], [0, 1, 2, 3])


def test_a_function_may_free_what_its_callee_made_but_not_what_it_handed_back():
    program = pyopt.compile("""
    func.func private @both(%a: memref<i32>) -> (memref<i32>, memref<i32>) {
      %new = memref.alloc() : memref<i32>
      memref.copy %a, %new : memref<i32> to memref<i32>
      return %a, %new : memref<i32>, memref<i32>
    }
    func.func @frees_new(%a: memref<i32>) -> i32 {
      %same, %new = call @both(%a) : (memref<i32>) -> (memref<i32>, memref<i32>)
      %x = memref.load %new[] : memref<i32>
      memref.dealloc %new : memref<i32>
      return %x : i32
    }
    func.func @frees_same(%a: memref<i32>) {
      %same, %new = call @both(%a) : (memref<i32>) -> (memref<i32>, memref<i32>)
      memref.dealloc %same : memref<i32>
      return
    }""")
    assert list(program) == ["frees_new"]
    assert program.frees_new(np.array(6, np.int32)) == 6


def test_a_dropped_module_goes_before_large_texts_pile_up():
    text = f"// {'x' * (1 << 24)}\nfunc.func private @f()"
    source = weakref.ref(pyopt.parse(text).location.source)
    pyopt.parse("")
    assert source() is None


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_compiling_again_and_again_keeps_no_memory():
    python("""
import gc
def pages_after(compiles):
    for _ in range(compiles):
        pyopt.compile("func.func @f() { return }")
        gc.collect(1)
    return int(open("/proc/self/statm").read().split()[1])
settled = pages_after(40)
assert pages_after(120) < 1.03 * settled""")


def test_an_inferred_layout_takes_an_argument_of_any_strides():
    text = """func.func @f(%t: tensor<3xi32>, %i: index) -> i32 {
      %x = tensor.extract %t[%i] : tensor<3xi32>
      return %x : i32
    }"""
    passes = "-one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=infer-layout-map'"
    module = pyopt.run_passes(text, passes)
    assert "memref<3xi32, strided<[?], offset: ?>>" in str(module)
    assert pyopt.compile(module).f(np.arange(10, dtype=np.int32)[1::3], 2) == 7


@pytest.mark.skipif(not shutil.which("mlir-translate-22"), reason="needs mlir-translate-22")
@pytest.mark.parametrize("cpu", ["cascadelake", "alderlake"])
def test_mlir_translate_reads_our_vnni_calls(cpu):
    text = """func.func @f(%a: memref<8x32xi8>, %b: memref<32x32xi8>, %c: memref<8x32xi32>) {
      linalg.matmul ins(%a, %b : memref<8x32xi8>, memref<32x32xi8>) outs(%c : memref<8x32xi32>)
      return
    }"""
    lowered = str(pyopt.run_passes(text, "-optimize -lower-to-llvm", triple="x86_64-linux-gnu", cpu=cpu))
    done = subprocess.run(["mlir-translate-22", "-mlir-to-llvmir"], input=lowered, capture_output=True, text=True)
    assert done.stderr == "" and "vpdpbusd" in done.stdout

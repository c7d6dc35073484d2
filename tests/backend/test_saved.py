"""A saved program is the same program: its results, its checks and its failures. What is not one is refused."""

import ctypes
import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pyopt
from pyopt.calling.manifest import Manifest
from pyopt.target import Target

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

TABLE = np.random.default_rng(0).standard_normal(5000).astype("f")
TEXT = f"""
!any = memref<?xi32, strided<[?], offset: ?>, 3 : i32>
memref.global "private" @"a \\22name\\0A" : memref<300xi32> = dense<40>
memref.global "private" @zeros : memref<1000000xi32> = dense<0>

func.func @main(%i: index) -> f32 {{
  %table = arith.constant dense<"0x{TABLE.tobytes().hex()}"> : tensor<5000xf32>
  %end = arith.constant 5000 : index
  %fits = arith.cmpi ult, %i, %end : index
  cf.assert %fits, "no such row"
  %x = tensor.extract %table[%i] : tensor<5000xf32>
  return %x : f32
}}
func.func @count(%i: index) -> i32 {{
  %counts = memref.get_global @"a \\22name\\0A" : memref<300xi32>
  %zeros = memref.get_global @zeros : memref<1000000xi32>
  %one = arith.constant 1 : i32
  %a = memref.atomic_rmw addi %one, %counts[%i] : (i32, memref<300xi32>) -> i32
  %b = memref.atomic_rmw addi %one, %zeros[%i] : (i32, memref<1000000xi32>) -> i32
  %sum = arith.addi %a, %b : i32
  return %sum : i32
}}
func.func @blur(%signal: memref<?xf32>, %window: memref<3xf32>, %out: memref<?xf32>) {{
  linalg.conv_1d ins(%signal, %window : memref<?xf32>, memref<3xf32>) outs(%out : memref<?xf32>)
  return
}}
func.func @add(%a: tensor<?xf64>, %b: tensor<?xf64>) -> tensor<?xf64> {{
  %sum = arith.addf %a, %b : tensor<?xf64>
  return %sum : tensor<?xf64>
}}
func.func @fill(%m: !any, %x: i32, %unused: vector<2xf16>) {{
  scf.forall (%i) in (64) {{ memref.store %x, %m[%i] : !any }}
  return
}}
func.func @tiny(%x: f8E5M2) {{ return }}
"""


def constant(number, name="f"):
    return f"func.func @{name}() -> i32 {{ %c = arith.constant {number} : i32 return %c : i32 }}"


@pytest.fixture(scope="module")
def compiled():
    return pyopt.compile(TEXT)


@pytest.fixture(scope="module")
def path(compiled, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "a program.so"
    assert [compiled.count(7), compiled.count(7)] == [40, 42]
    compiled.save(path)
    return path


def test_it_gives_the_same_results(compiled, path):
    loaded = pyopt.load(path)
    assert [repr(loaded[name]) for name in loaded] == [repr(compiled[name]) for name in compiled]
    assert [loaded.main(i) for i in range(5000)] == TABLE.tolist()
    total = loaded.add(np.ones(20_000), b=np.ones(20_000))
    del loaded
    assert (total == 2).all()


def test_each_load_starts_with_the_globals_as_they_were_compiled(path):
    first, second = pyopt.load(path), pyopt.load(path)
    assert [first.count(7), first.count(7), second.count(7)] == [40, 42, 40]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("main", [5000]),
        ("add", [np.ones(2), np.ones(3)]),
        ("add", [np.ones(2), np.ones(2, "f")]),
        ("blur", [np.ones(5, "f"), np.ones(3, "f"), np.ones(4, "f")]),
        ("fill", [np.broadcast_to(np.int32(0), 64), 1, np.zeros(2, "e")]),
        ("tiny", [1.0]),
    ],
)
def test_it_raises_the_same_errors(compiled, path, name, arguments):
    messages = []
    for program in compiled, pyopt.load(path):
        with pytest.raises(pyopt.Error) as raised:
            program[name](*arguments)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]


def test_c_can_call_it(path):
    main = ctypes.CDLL(path)._mlir_ciface_main
    main.restype = ctypes.c_float
    assert main(ctypes.c_int64(4999)) == TABLE[4999]


def test_loading_needs_no_compiler_and_has_threads(path):
    script = """if True:
        import os, sys, numpy as np, pyopt
        program, numbers = pyopt.load(sys.argv[1]), np.zeros(64, np.int32)
        before = len(os.listdir("/proc/self/task"))
        program.fill(numbers, 5, np.zeros(2, "e"))
        del program  # while its threads still wait for work
        assert len(os.listdir("/proc/self/task")) == before + 2 and (numbers == 5).all()
        assert not {"lark", "pyopt.syntax", "pyopt.passes", "pyopt.dialects", "pyopt.backend"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script, path], env=os.environ | {"OMP_NUM_THREADS": "3"}, check=True)


def test_a_loaded_program_can_be_saved_and_is_unloaded_when_dropped(path, tmp_path):
    gc.collect()
    loaded = pyopt.load(path)
    loaded.count(0)
    loaded.save(tmp_path / "again.so")
    assert (tmp_path / "again.so").read_bytes() == path.read_bytes()
    assert "memfd:pyopt" in Path("/proc/self/maps").read_text()
    del loaded
    assert "memfd:pyopt" not in Path("/proc/self/maps").read_text()


def test_an_overwritten_file_gives_the_new_code_and_the_old_goes_on(tmp_path):
    programs = []
    for number in 1, 2:
        (tmp_path / "f.so").write_bytes(pyopt.emit(constant(number), "shared"))  # in place, as cp does it
        programs.append(pyopt.load(tmp_path / "f.so"))
    assert [program.f() for program in programs] == [1, 2]


def test_a_modules_own_save_comes_first(tmp_path):
    program = pyopt.compile(constant(3, "save"))
    pyopt.Program.save(program, tmp_path / "f.so")
    assert program.save() == pyopt.load(tmp_path / "f.so").save() == 3


def test_external_functions_come_from_shared_libs(tmp_path):
    text = "func.func private @given() -> i32  func.func @f() -> i32 { %x = call @given() : () -> i32 return %x : i32 }"
    (tmp_path / "f.so").write_bytes(pyopt.emit(text, "shared"))
    with pytest.raises(pyopt.Error, match="undefined symbol: given; give its library as shared_libs"):
        pyopt.load(tmp_path / "f.so")
    source = b"int given(void) { return 9; }"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "given.so"], input=source, check=True)
    assert pyopt.load(tmp_path / "f.so", shared_libs=tmp_path / "given.so").f() == 9
    with pytest.raises(pyopt.Error, match="not written by pyopt"):
        pyopt.load(tmp_path / "given.so")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"func.func @f()", "not a shared library"),
        (lambda data: data[:20], "damaged"),
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data.replace(b'{"format": 1', b'{"format": 9'), "has format 9.*upgrade pyopt"),
        (lambda data: data.replace(b'"Signature"', b'"os.system"'), "list of functions is damaged"),
        (
            lambda data: data.replace(b'"x86_64"', b'"mips64"').replace(b'"aarch64"', b'"riscv64"'),
            "cannot run code for",
        ),
    ],
)
def test_other_files_are_refused(path, tmp_path, change, message):
    (tmp_path / "other.so").write_bytes(change(path.read_bytes()))
    with pytest.raises(pyopt.Error, match=f"cannot load '.*other.so': .*{message}"):
        pyopt.load(tmp_path / "other.so")


def test_code_for_another_cpu_is_refused(tmp_path):
    lacked = next(name for name in ("xop", "avx512f") if name not in Target().features)
    feature = lacked if Target().architecture == "x86_64" else "sme"
    (tmp_path / "f.so").write_bytes(pyopt.emit(constant(1), "shared", attributes=f"+{feature}"))
    with pytest.raises(pyopt.Error, match=f"it lacks .*{feature}.*; compile it again for this CPU"):
        pyopt.load(tmp_path / "f.so")


def test_what_cannot_be_saved_or_found(compiled, tmp_path):
    with pytest.raises(pyopt.Error, match="no machine code"):
        pyopt.interpret(constant(1)).save(tmp_path / "f.so")
    with pytest.raises(pyopt.Error, match="cannot write"):
        compiled.save(tmp_path / "absent" / "f.so")
    with pytest.raises(pyopt.Error, match="No such file"):
        pyopt.load(tmp_path / "f.so")


def test_the_first_format_is_still_read():
    text = b"""{"format": 1, "manifest": {"Manifest": ["x86_64", ["avx2"], [{"Signature": ["f", {"FunctionType": [
        [{"MemRefType": [[null], {"FloatType": ["f32"]}, {"StridedLayout": [[2], null]}, null]}],
        [{"TensorType": [[3], {"VectorType": [[4], {"IntegerType": [8, "u"]}, {"set": []}]}, null]}]]},
        ["m"], [0], {"ExtentRules": [[{"SharedExtent": [[{"Axis": [0, 0]}], 3]}], []]}, false]}],
        [["g", "it is private"]], 0, false, true, false, []]}}"""
    (signature,) = Manifest.from_json(text).signatures
    assert str(signature.type) == "(memref<?xf32, strided<[2], offset: ?>>) -> tensor<3xvector<4xui8>>"
    with pytest.raises(pyopt.Error, match="extent 2 in dimension 0, but must have 3"):
        signature.check([np.zeros(4, "f")[::2]], {})

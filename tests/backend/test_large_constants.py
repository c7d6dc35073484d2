"""Large constants reach compiled code whole, without one literal for each element, and go when their users do."""

import ctypes
import gc
import shutil
import subprocess
import weakref

import numpy as np
import pytest

import pyopt
from pyopt.backend.compiler import emit
from pyopt.dialects import arith
from pyopt.target import Target

TABLE = np.random.default_rng(0).standard_normal(5000).astype("f")
HEX = TABLE.tobytes().hex()
BODY = """
memref.global "private" @twos : memref<300x300xf32> = dense<2.0>
func.func @at(%i: index) -> f32 {{
  %table = arith.constant {literal} : tensor<5000xf32>
  %x = tensor.extract %table[%i] : tensor<5000xf32>
  %twos = memref.get_global @twos : memref<300x300xf32>
  %last = arith.constant 299 : index
  %two = memref.load %twos[%last, %last] : memref<300x300xf32>
  %zero = arith.constant 0 : index
  %first = tensor.extract %table[%zero] : tensor<5000xf32>
  %y = arith.mulf %x, %two : f32
  %z = arith.addf %y, %first : f32
  return %z : f32
}}
"""
INLINE = BODY.format(literal=f'dense<"0x{HEX}">')
RESOURCE = (
    BODY.format(literal="dense_resource<w>") + f'{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{HEX}" }} }} #-}}'
)


@pytest.mark.parametrize("text", [INLINE, RESOURCE], ids=["inline", "resource"])
def test_loaded_code_sees_the_data(text):
    at = pyopt.compile(text).at
    assert [at(i) for i in (0, 77, 4999)] == list(TABLE[[0, 77, 4999]] * 2 + TABLE[0])
    assert str(pyopt.parse(str(pyopt.parse(text)))) == str(pyopt.parse(text))


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_an_object_file_holds_the_data(tmp_path):
    (tmp_path / "table.o").write_bytes(emit(pyopt.parse(RESOURCE), "obj", Target()))
    subprocess.run(["cc", "-shared", "table.o", "-o", "table.so"], cwd=tmp_path, check=True)
    at = ctypes.CDLL(str(tmp_path / "table.so")).at
    at.restype, at.argtypes = ctypes.c_float, [ctypes.c_int64]
    assert [at(i) for i in (0, 77, 4999)] == list(TABLE[[0, 77, 4999]] * 2 + TABLE[0])


def test_llvm_ir_has_a_string_of_bytes():
    assert b'[20000 x i8] c"' in emit(pyopt.parse(INLINE), "llvm", Target())


def test_a_dropped_module_gives_its_data_back():
    module = pyopt.parse(RESOURCE)
    data = weakref.ref(module.walk(arith.Constant)[0].value)
    program = pyopt.compile(module, "-optimize")
    del module
    gc.collect()
    assert data() is None
    assert program.at(0) == TABLE[0] * 2 + TABLE[0]

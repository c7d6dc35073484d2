"""The data of large globals goes around LLVM, and is written into the object file afterwards."""

import numpy as np

import pyopt
from pyopt.backend.machine_code import compile_module
from pyopt.target import Target


def test_an_object_file_holds_each_global_exactly():
    ramp, sevens = np.arange(300, dtype="i").tobytes(), np.full(5000, 7, "h").tobytes()
    module = pyopt.parse(f"""
      llvm.mlir.global @sevens(dense<7> : tensor<5000xi16>) : !llvm.array<5000 x i16>
      llvm.mlir.global constant @ramp(dense<"0x{ramp.hex()}"> : tensor<300xi32>) : !llvm.array<300 x i32>""")
    code = compile_module(module, Target(), "obj")
    assert ramp in code and sevens in code and sevens + sevens[:2] not in code
    headers, (size, count) = int.from_bytes(code[40:48], "little"), np.frombuffer(code[58:62], "<u2").tolist()
    assert headers + size * count == len(code)  # ELF's section headers still end the file

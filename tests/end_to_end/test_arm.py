"""Matrix products compiled for Neon and SVE: QEMU, the interpreter and NumPy agree at three vector lengths."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from products import NUMBERS, products

import pyopt

TRIPLE = "aarch64-linux-gnu"
FEATURES = ["+dotprod", "+i8mm", "+sve", "+sve,+i8mm"]
MATRICES = products(most=45, on_tensors=False, kinds=NUMBERS[1:2] + NUMBERS[4:], formulas="mk,kn->mn mk,nk->mn")


def with_main(product):
    """A program that calls @f on the product's arguments, and prints each element of the result."""
    types = re.findall(r"%[abc]: (memref<.*?>+)[,)]", product.text.partition("\n")[0])
    header, setup = [], []
    for name, array, type in zip("abc", product.arguments, types, strict=True):
        element = re.search(r"[fi]\d+", type)[0]
        static = f"memref<{array.shape[0]}x{array.shape[1]}x{element}>"
        header.append(f'memref.global @{name} : {static} = dense<"0x{array.tobytes().hex()}">')
        setup += [
            f"%{name}0 = memref.get_global @{name} : {static}",
            f"%{name} = memref.cast %{name}0 : {static} to {type}",
        ]
    rows, columns = product.answer.shape
    return (
        "\n".join(header)
        + product.text
        + f"""func.func @main() -> i32 {{ {" ".join(setup)}
      call @f(%a, %b, %c) : ({", ".join(types)}) -> ()
      affine.for %i = 0 to {rows} {{ affine.for %j = 0 to {columns} {{
        %x = affine.load %c0[%i, %j] : {static}
        vector.print %x : {element} }} }}
      %success = arith.constant 0 : i32
      return %success : i32 }}"""
    )


@pytest.mark.skipif(not all(map(shutil.which, ["qemu-aarch64", f"{TRIPLE}-gcc"])), reason="needs QEMU and a linker")
@pytest.mark.parametrize("features", FEATURES)
@settings(max_examples=settings.default.max_examples // 20)
@given(MATRICES)
def test_products(features, tmp_path_factory, product):
    target = {"triple": TRIPLE, "attributes": features}
    optimized = pyopt.run_passes(with_main(product), "-optimize", **target)

    # One binary serves every vector length.
    folder = tmp_path_factory.mktemp("arm")
    (folder / "main.o").write_bytes(pyopt.emit(optimized, "obj", "-lower-to-llvm=threads=false", **target))
    subprocess.run([f"{TRIPLE}-gcc", "-static", "main.o", "-lm", "-o", "main"], cwd=folder, check=True)
    for vscale in (1, 4, 16) if "sve" in features else (1,):
        product.check(pyopt.interpret(optimized, vscale=vscale).f)
        command = ["qemu-aarch64", "-cpu", f"max,sve-default-vector-length={16 * vscale}", folder / "main"]
        printed = subprocess.check_output(command, cwd=folder, text=True)
        np.testing.assert_array_equal(np.array(printed.split(), float), product.answer.ravel())

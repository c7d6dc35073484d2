"""llvm-mca's estimate for the inner loop of an i8 matmul on Arm server cores."""

from __future__ import annotations

import re
import shutil
import sys

from harness import Options, pipe, require, table

MCA = "llvm-mca-22"
TRIPLE = "-mtriple=aarch64-linux-gnu"
MULTIPLY_ADDS = {"sdot": 16, "smmla": 32}  # of one instruction, for each 128 bits of a register
CORES = {"neoverse-n2": (2, 128), "neoverse-v1": (4, 256)}  # 128-bit vector units, and the bits of an SVE register
FORMS = {
    ("Neon", "sdot"): "-sve,-i8mm",
    ("Neon", "smmla"): "-sve",
    ("SVE", "sdot"): "+sve,-i8mm",
    ("SVE", "smmla"): "+sve",
}
ITERATIONS = 1000


def assembly(size: int, flags: list[str]) -> str:
    factor, product = f"memref<{size}x{size}xi8>", f"memref<{size}x{size}xi32>"
    program = f"""func.func @kernel(%a: {factor}, %b: {factor}, %c: {product}) {{
      linalg.matmul ins(%a, %b : {factor}, {factor}) outs(%c : {product})
      return
    }}"""
    return pipe(program, [sys.executable, "-m", "pyopt", "-optimize=threads=1", "-emit=asm", *flags])


def inner_loop(text: str, instruction: str) -> str:
    """Of the blocks that branch back to their own label, the one that has the instruction most often."""
    loops = re.finditer(r"^(\.LBB\w+):.*\n(?:(?!\.LBB).*\n)*?\t(?:b\.|[ct]bn?z).*\s\1$", text, re.MULTILINE)
    loop = max((match[0] for match in loops), key=lambda loop: loop.count(instruction), default="")
    require(instruction in loop, f"no inner loop has {instruction}")
    return loop


def spills(loop: str, text: str) -> int:
    """The loop's stores and uses of the stack. A kernel whose sums stay in registers has neither."""
    has_frame_pointer = re.search(r"\bx29, sp\b", text)
    stack = "sp|x29" if has_frame_pointer else "sp"
    return len(re.findall(rf"^\t(?:st|.*\b(?:{stack})\b)", loop, re.MULTILINE))


def cycles(loop: str, flags: list[str]) -> float:
    summary = pipe(loop, [MCA, *flags, f"-iterations={ITERATIONS}", "-all-views=false", "-summary-view"])
    return int(summary.partition("Total Cycles:")[2].split()[0]) / ITERATIONS


def row(size: int, core: str, extension: str, instruction: str) -> dict[str, object]:
    units, sve_bits = CORES[core]
    flags = [TRIPLE, f"-mcpu={core}"]
    text = assembly(size, [*flags, f"-mattr={FORMS[extension, instruction]}"])
    loop = inner_loop(text, instruction)
    register, granules = ("z", sve_bits // 128) if extension == "SVE" else ("v", 1)
    count = loop.count(f"\t{instruction}\t{register}")
    rate = count * granules * MULTIPLY_ADDS[instruction] / cycles(loop, flags)
    peak = units * MULTIPLY_ADDS[instruction]
    return {
        "Core": core,
        "Instruction": f"{extension} `{instruction}`",
        "Multiply-adds a cycle": f"{rate:.1f}",
        "Model's peak": peak,
        "Of peak": f"{rate / peak:.0%}",
        "Spills": spills(loop, text),
    }


def report(options: Options) -> str:
    if not shutil.which(MCA):
        return f"Not measured: `{MCA}` is not installed."
    cases = [(core, *form) for core in CORES for form in FORMS]
    if options.quick:
        return table([row(64, *cases[0]), row(64, *cases[-1])])
    return table(row(1024, *case) for case in cases)

"""The helpers of MLIR's runner libraries, which a program may declare and call. They print as the originals do."""

from __future__ import annotations

import math
import re
import sys
import time
from collections.abc import Callable
from typing import Any, TextIO

import numpy as np

from pyopt.dialects import func
from pyopt.interpreter.errors import Unsupported
from pyopt.interpreter.memory import MemRef
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import (
    ComplexType,
    FloatType,
    MemRefType,
    ScalarType,
    Type,
    UnrankedMemRefType,
    bf16,
    element_of,
    f16,
    f32,
    f64,
    i1,
    i64,
    index,
)
from pyopt.syntax.helper_names import modern_helper_name

PUNCTUATION = {"no_punctuation": "", "newline": "\n", "comma": ", ", "open": "( ", "close": " )"}
SCALAR_PRINTERS = {
    "printI64": i64,
    "printU64": index,
    "printF16": f16,
    "printBF16": bf16,
    "printF32": f32,
    "printF64": f64,
}
MEMREF_PRINTER = re.compile(r"printMemref(?P<shape_only>Shape)?(\dd)?(B?F16|F32|F64|I8|I16|I32|I64|Ind|C32|C64)")
VERIFIER = re.compile(r"verifyMemRef(B?F16|F32|F64|I8|I16|I32|I64|Ind|C32|C64)")


def spell_float(x: Data, format: str) -> str:
    """As C's printf, which shows the sign of a NaN."""
    return "-nan" if math.isnan(x) and np.signbit(x) else f"{float(x):{format}}"


def spell_number(x: Data, type: Any) -> str:
    """As C's %g for floats. An index, an i1 and a `ui` type print unsigned."""
    if isinstance(type, ComplexType):
        return f"({spell_number(x.real, type.element)},{spell_number(x.imag, type.element)})"
    if isinstance(type, FloatType):
        return spell_float(x, "g")
    return str(int(x) % (1 << type.width) if type in (index, i1) or type.sign == "u" else int(x))


def _spell_rows(array: Data, spell: Callable[[Data], str], depth: int = 0) -> str:
    if not isinstance(array, np.ndarray):
        return spell(array)
    separator = (", \n" if array.ndim > 1 else ", ") + " " * (depth + 1)
    return f"[{separator.join(_spell_rows(row, spell, depth + 1) for row in array)}]"


def _spell_memref(memref: MemRef, type: Type, shape_only: bool) -> str:
    element = element_of(type)
    title = "Unranked Memref" if isinstance(type, UnrankedMemRefType) else "Memref"
    head = (
        f"{title} base@ = {memref.address:#x} "
        f"rank = {len(memref.sizes)} offset = {memref.offset} "
        f"sizes = {list(memref.sizes)} strides = {list(memref.strides)}"
    )
    if shape_only:
        return head
    # C++ streams print an int8_t as a character.
    spell = (lambda x: chr(int(x) % 256)) if getattr(element, "width", 0) == 8 else lambda x: spell_number(x, element)
    return f"{head} data = \n{_spell_rows(np.atleast_1d(memref.read()), spell)}\n"


def _count_differences(actual: MemRef, expected: MemRef, element: Type) -> int:
    if actual.sizes != expected.sizes:
        return -1
    a, b = actual.read(), expected.read()
    if isinstance(element, ComplexType):
        differs = _differ(a.real, b.real, element.element) | _differ(a.imag, b.imag, element.element)
        return int(np.count_nonzero(differs))
    return int(np.count_nonzero(_differ(a, b, element)))


def _differ(a: Data, b: Data, element: Any) -> Data:
    if not isinstance(element, FloatType):
        return a != b
    tolerance = 1e-6 if element.width <= 32 else 1e-12
    return ~(abs(a - b) <= tolerance * np.maximum(abs(a), abs(b)))


def call_helper(function: func.Func, arguments: list[Data], out: TextIO) -> list[Data]:
    """A helper is known by its name, and by how many scalars, memrefs, arguments in all and results it has."""
    name = modern_helper_name(function.sym_name).removeprefix("_mlir_ciface_")
    types, results = function.signature.inputs, function.signature.results
    buffers = [type for type in types if isinstance(type, MemRefType | UnrankedMemRefType)]
    scalars = [type for type in types if isinstance(type, ScalarType)]
    match len(scalars), len(buffers), len(types), len(results):
        case 0, 0, 0, 0 if name.removeprefix("print").lower() in PUNCTUATION:
            out.write(PUNCTUATION[name.removeprefix("print").lower()])
        case 1, 0, 1, 0 if name in SCALAR_PRINTERS:
            out.write(spell_number(arguments[0], SCALAR_PRINTERS[name]))
        case 1, 0, 1, 0 if name == "printFlops":
            print(f"{arguments[0] / 1e9:f} GFLOPS", file=sys.stderr)
        case 0, 1, 1, 0 if printer := MEMREF_PRINTER.fullmatch(name):
            out.write(_spell_memref(arguments[0], types[0], bool(printer["shape_only"])))
        case 0, 2, 2, 1 if VERIFIER.fullmatch(name):
            return [numbers(results[0]).fit(_count_differences(arguments[0], arguments[1], element_of(types[0])))]
        case 0, 0, 0, 1 if name == "rtclock":
            return [numbers(results[0]).fit(time.time())]
        case _:
            raise Unsupported(f"@{function.sym_name} has no body, and the interpreter has no such helper")
    return []

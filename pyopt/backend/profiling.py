"""Says where a compiled function's time goes: each kernel of -optimize reads the clock, and counts its own work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple

from pyopt.dialects import arith, func, memref, shaped
from pyopt.dialects.builtin import Module
from pyopt.explain.kernels import Record, recorded
from pyopt.ir import (
    Block,
    Builder,
    DenseElements,
    FunctionType,
    Index,
    MemRefType,
    Symbols,
    TensorType,
    Value,
    f64,
    i64,
)
from pyopt.target.tile_sizes import element_size

CLOCK = "rtclock"
COUNTERS = "calls", "seconds", "operations", "bytes"
MOST_LINES = 4  # that a row of the table names
WIDEST_OPS = 100


class KernelProfile(NamedTuple):
    """The figures are for one call of the function."""

    name: str
    lines: tuple[int, ...]  # of the source, one for each place that calls it
    ops: str  # with the extents of their loops
    calls: float
    seconds: float
    operations: float  # the multiplications and additions of its products
    bytes: float  # of its arguments

    @property
    def rate(self) -> str:
        """GFLOP/s where a kernel does several operations for each byte, and otherwise GB/s."""
        amount, unit = (self.operations, "GFLOP/s") if self.operations > self.bytes else (self.bytes, "GB/s")
        return f"{amount / self.seconds / 1e9:.1f} {unit}" if self.seconds else ""


class Profile(NamedTuple):
    """`str` gives a table."""

    seconds: float  # of one call of the function
    kernels: list[KernelProfile]  # slowest first

    def __str__(self) -> str:
        rest = max(self.seconds - sum(kernel.seconds for kernel in self.kernels), 0)
        rows = [["share", "ms", "calls", "rate", "kernel", "lines", "ops"]]
        for kernel in self.kernels:
            lines = ",".join(map(str, kernel.lines[:MOST_LINES]))
            if len(kernel.lines) > MOST_LINES:
                lines += ",..."
            ops = kernel.ops if len(kernel.ops) <= WIDEST_OPS else f"{kernel.ops[: WIDEST_OPS - 3]}..."
            rows.append([*self._time(kernel.seconds), f"{kernel.calls:g}", kernel.rate, f"@{kernel.name}", lines, ops])
        rows.append([*self._time(rest), "", "", "", "", "outside the kernels"])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        justify = [str.rjust] * 4 + [str.ljust] * 3
        return "\n".join(
            "  ".join(f(x, n) for f, x, n in zip(justify, row, widths, strict=True)).rstrip() for row in rows
        )

    def _time(self, seconds: float) -> list[str]:
        return [f"{seconds / self.seconds:.1%}", f"{seconds * 1e3:.3f}"]


class Profiler:
    """Adds counters to the kernels of a module that is not lowered yet, and a function `reader` that gives them."""

    def __init__(self, module: Module) -> None:
        symbols, b, calls = Symbols(), Builder(module.body), module.walk(func.Call)
        kernels = [(op, record) for op in module.body if isinstance(op, func.Func) and (record := recorded(op))]
        self.rows = [
            (op.sym_name, tuple(call.location.line for call in calls if call.callee == op.sym_name), record.ops)
            for op, record in kernels
        ]
        type = MemRefType((max(len(kernels), 1), len(COUNTERS)), f64)
        zeros = DenseElements.of(TensorType(type.shape, f64), [0])
        counters = symbols.fresh_name(module, "counters")
        b.insert(memref.Global(sym_name=counters, sym_visibility="private", type=type, initial_value=zeros))
        if symbols.lookup(module, CLOCK) is None:
            b.insert(func.Func(sym_name=CLOCK, sym_visibility="private", function_type=FunctionType((), (f64,))))
        name, body = symbols.fresh_name(module, "read_counters"), Block()
        self.reader = b.insert(func.Func(sym_name=name, function_type=FunctionType((), (type,)), region=body))
        b.at(body).insert(func.Return([b.at(body)(memref.GetGlobal(symbol=counters, result=type))]))
        for row, (op, record) in enumerate(kernels):
            _instrument(op, record, row, memref.GetGlobal(symbol=counters, result=type))

    def measure(self, call: Callable[[], object], read: Callable[[], Any], duration: float) -> Profile:
        """The fastest call within `duration` seconds. `read` calls the compiled reader."""
        call()
        best, end = None, perf_counter() + duration
        while best is None or perf_counter() < end:
            before, start = read(), perf_counter()
            call()
            seconds = perf_counter() - start
            if best is None or seconds < best[0]:
                best = seconds, (read() - before).tolist()
        kernels = [KernelProfile(*row, *counts) for row, counts in zip(self.rows, best[1], strict=False) if counts[0]]
        return Profile(best[0], sorted(kernels, key=lambda kernel: -kernel.seconds))


def _instrument(kernel: func.Func, record: Record, row: int, counters: memref.GetGlobal) -> None:
    """Have each call of the kernel add its COUNTERS to its row of the table."""
    b, arguments = Builder(kernel.body).at_start(kernel.body), kernel.body.arguments
    start = b(func.Call([], callee=CLOCK, outputs=[f64]))
    b = b.at(kernel.body.terminator)
    seconds = b(arith.SubF(b(func.Call([], callee=CLOCK, outputs=[f64])), start))

    def extent(position: int, dim: int | None) -> Index:
        return arguments[position] if dim is None else shaped.dim(b, arguments[position], dim)

    products = [[factor, *(extent(*source) for source in dynamic)] for factor, dynamic in record.operations]
    buffers = [[element_size(v), *shaped.sizes(b, v)] for v in arguments if isinstance(v.type, MemRefType)]
    amounts = b.constant(1, f64), seconds, _sum_of_products(b, products), _sum_of_products(b, buffers)
    table = b(counters)
    for column, amount in enumerate(amounts):
        place = b.indices([row, column])
        b.insert(memref.Store(b(arith.AddF(b(memref.Load(table, place)), amount)), table, place))


def _sum_of_products(b: Builder, terms: Sequence[Sequence[Index]]) -> Value:
    total = b.index(0)
    for factors in terms:
        product = b.index(1)
        for factor in factors:
            product = b(arith.MulI(product, b.index(factor)))
        total = b(arith.AddI(total, product))
    return b(arith.SIToFP(b(arith.IndexCast(total, result=i64)), result=f64))

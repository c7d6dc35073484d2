"""--explain: what one would work out about a structured op or an affine nest with pen and paper."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from string import ascii_uppercase

from pyopt.analysis.dependence import BufferOrigins
from pyopt.analysis.footprints import Footprint, largest_shape, slices_to, tile_footprints
from pyopt.analysis.structured import is_array
from pyopt.dialects import func, linalg
from pyopt.dialects.builtin import Module
from pyopt.dialects.shaped.extents import trace
from pyopt.explain.dependences import affine_nests, explain_nest
from pyopt.explain.kernels import recorded
from pyopt.explain.pseudocode import statements
from pyopt.ir import Operation, Shape, SymbolRef
from pyopt.ir.affine import Dim
from pyopt.ir.types import spell_extent
from pyopt.target import Target
from pyopt.target.machine import KIB, Machine, machine_of

LETTERS = "ijklmnpqrstuv"


def explain(module: Module, target: Target) -> str:
    machine, buffers, nests = machine_of(target), BufferOrigins(module), set(affine_nests(module))
    calls, texts = module.walk(func.Call), []
    for op in module.walk():
        if record := recorded(op):
            lines = sorted({call.location.line for call in calls if call.callee == op.properties["sym_name"]})
            texts.append(_text(op, {"Called at lines": [", ".join(map(str, lines))], "Plan": record.plan}))
        elif any(map(recorded, op.ancestors())):
            continue
        elif isinstance(op, linalg.Structured):
            texts.append(_text(op, _Explanation(op).sections(machine)))
        elif op in nests:
            texts.append(_text(op, {title: _table(rows) for title, rows in explain_nest(op, buffers).items()}))
    return "\n".join(texts) or "There are no structured linalg ops or affine loops to explain.\n"


def _text(op: Operation, sections: dict[str, list[str]]) -> str:
    function = op.enclosing(func.Function)
    name = f"kernel {SymbolRef(op.sym_name)}" if isinstance(op, func.Func) else op.name
    text = f"{op.location}: {name}" + (f" in {SymbolRef(function.sym_name)}\n" if function else "\n")
    for title, lines in sections.items():
        if lines:
            text += f"  {title}:\n" + "".join(f"    {line}\n" for line in lines)
    return text


class _Explanation:
    def __init__(self, op: linalg.Structured) -> None:
        self.op, self.names = op, _operand_names(op)
        is_lettered = len(op.iterators) <= (3 if isinstance(op, linalg.Named) else len(LETTERS))
        self.loops: Sequence[str] = LETTERS[: len(op.iterators)] if is_lettered else op.loop_names
        self.sources = [sources for _, sources in sorted(linalg.loop_sources(op.maps).items())]
        self.extents = tuple(self.known_extent(loop) for loop in range(len(self.loops)))

    def known_extent(self, loop: int) -> int | None:
        sizes = (trace(self.op.operands[at], dim) for at, dim in self.sources[loop])
        return next((size for size in sizes if isinstance(size, int)), None)

    def bounding(self, loop: int) -> tuple[int, int]:
        """The operand and dimension to take the loop's extent from: one with a static size, if there is one."""
        return min(self.sources[loop], key=lambda source: self.op.operands[source[0]].type.shape[source[1]] is None)

    def sections(self, machine: Machine) -> dict[str, list[str]]:
        op = self.op
        return {
            "Loops": _table(list(map(self.loop_row, range(len(self.loops))))),
            "Operands": _table(list(map(self.operand_row, range(len(op.operands))))),
            "Loop nest": list(self.nest()),
            "Footprints": _table([_level_row(n, level, machine) for n, level in enumerate(tile_footprints(op), 1)]),
        }

    def loop_row(self, loop: int) -> list[str]:
        (at, dim), extent = self.bounding(loop), self.extents[loop]
        most = largest_shape(self.op.operands[at])[dim]
        size = f"at most {most}" if extent is None and most is not None else spell_extent(extent)
        return [self.loops[loop], self.op.iterators[loop], size, f"from dimension {dim} of {self.names[at]}"]

    def operand_row(self, at: int) -> list[str]:
        operand, note = self.op.operands[at], ""
        if is_array(operand):
            pairs = zip(operand.type.shape, self.op.maps[at].results, strict=True)
            shape = tuple(self.extents[e.position] if n is None and isinstance(e, Dim) else n for n, e in pairs)
            note = f"can only be {_spell(shape)}" if shape != operand.type.shape else ""
        return [self.names[at], "in" if at < len(self.op.inputs) else "out", str(operand.type), note]

    def nest(self) -> Iterator[str]:
        for loop, name in enumerate(self.loops):
            (at, dim), extent = self.bounding(loop), self.extents[loop]
            yield f"{'  ' * loop}for {name} in range({f'{self.names[at]}.shape[{dim}]' if extent is None else extent}):"
        yield from ("  " * len(self.loops) + line for line in statements(self.op, self.names, self.loops))


def _operand_names(op: linalg.Structured) -> list[str]:
    """The author's names for what the operands are tiles of, or else A, B, C."""
    hints = [slices_to(operand)[0].hint for operand in op.operands]
    spare = (name for n in count() for letter in ascii_uppercase if (name := f"{letter}{n or ''}") not in hints)
    return [hint if hint and not hint.removeprefix("arg").isdigit() else next(spare) for hint in hints]


def _level_row(number: int, level: Footprint, machine: Machine) -> list[str]:
    row = [f"level {number}", _spell(level.extents)]
    if level.size is None:
        return [*row, "unbounded", ""]
    holders = (f"fits in L{n} ({_bytes(size)})" for n, size in enumerate(machine.caches, 1) if level.size <= size)
    return [*row, _bytes(level.size), next(holders, "fits in no cache")]


def _spell(shape: Shape) -> str:
    return "x".join(map(spell_extent, shape))


def _bytes(size: int) -> str:
    power = next(power for power in (3, 2, 1, 0) if size >= KIB**power or not power)
    return f"{size / KIB**power:.4g} {('B', 'KiB', 'MiB', 'GiB')[power]}"


def _table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]

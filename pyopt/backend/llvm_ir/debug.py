"""The metadata that ties instructions to lines of the source, for debuggers and profilers."""

from __future__ import annotations

import os

from pyopt.dialects import llvm
from pyopt.ir import Location
from pyopt.ir.attributes import quote
from pyopt.ir.locations import FileLocation
from pyopt.syntax.locations import as_attribute


class LineTable:
    def __init__(self, location: Location) -> None:
        self.nodes: dict[str, str] = {}
        file = self._file(_place(location))
        self.unit = self._node(
            f'distinct !DICompileUnit(language: DW_LANG_C, file: {file}, producer: "pyopt", '
            "isOptimized: true, emissionKind: LineTablesOnly)"
        )
        self.version = self._node('!{i32 2, !"Debug Info Version", i32 3}')
        self.type = self._node("!DISubroutineType(types: !{})")

    def subprogram(self, function: llvm.Func) -> str:
        place = _place(function.location)
        return self._node(
            f"distinct !DISubprogram(name: {quote(function.sym_name)}, file: {self._file(place)}, line: {place.line}, "
            f"type: {self.type}, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: {self.unit})"
        )

    def location(self, location: Location, subprogram: str) -> str:
        place = _place(location)
        scope = self._node(f"!DILexicalBlockFile(scope: {subprogram}, file: {self._file(place)}, discriminator: 0)")
        return self._node(f"!DILocation(line: {place.line}, column: {place.column}, scope: {scope})")

    def lines(self) -> list[str]:
        named = [f"!llvm.dbg.cu = !{{{self.unit}}}", f"!llvm.module.flags = !{{{self.version}}}"]
        return named + [f"{name} = {text}" for text, name in self.nodes.items()]

    def _file(self, place: FileLocation) -> str:
        return self._node(f"!DIFile(filename: {quote(place.file)}, directory: {quote(os.getcwd())})")

    def _node(self, text: str) -> str:
        return self.nodes.setdefault(text, f"!{len(self.nodes)}")


def _place(location: Location) -> FileLocation:
    """A line or a column that LLVM has no room for becomes 0, which stands for "unknown"."""
    written = as_attribute(location)
    if isinstance(written, FileLocation):
        file, line, column = written.file, written.line, written.column
    else:
        file, line, column = location.source.name, location.line, location.column
    return FileLocation(file, line if line < 1 << 32 else 0, column if column < 1 << 16 else 0)

"""Finding functions and globals by name."""

from __future__ import annotations

from pyopt.ir.attributes import StringAttr
from pyopt.ir.operation import Operation


def symbol_name(op: Operation) -> str | None:
    written = op.attributes.get("sym_name")
    return written.value if isinstance(written, StringAttr) else op.properties.get("sym_name")


class Symbols:
    """Indexes each symbol table when first asked. Keep one for the length of a pass, and add symbols through it."""

    def __init__(self) -> None:
        self._tables: dict[Operation, dict[str, Operation]] = {}

    def table(self, holder: Operation) -> dict[str, Operation]:
        if holder not in self._tables:
            table: dict[str, Operation] = {}
            for op in holder.regions[0].entry:
                if (name := symbol_name(op)) is not None and table.setdefault(name, op) is not op:
                    error = op.error(f"is a redefinition of symbol named '{name}'")
                    raise error.with_note("see existing symbol definition here", table[name].location)
            self._tables[holder] = table
        return self._tables[holder]

    def lookup(self, user: Operation, name: str) -> Operation | None:
        """The symbol that `name` means at `user`."""
        return self.table(_nearest_table(user)).get(name)

    def fresh_name(self, user: Operation, stem: str) -> str:
        table, name = self.table(_nearest_table(user)), stem
        number = len(table)
        while name in table:
            name, number = f"{stem}_{number}", number + 1
        return name

    def add(self, user: Operation, symbol: Operation) -> None:
        """Put a new symbol where `user` can see it, ahead of the function that `user` is in."""
        holder, name = _nearest_table(user), symbol_name(symbol)
        assert name is not None and name not in self.table(holder), name
        self.table(holder)[name] = symbol
        block = holder.regions[0].entry
        block.insert(symbol, user.ancestor_in(block))


def _nearest_table(op: Operation) -> Operation:
    return op if op.is_symbol_table else next(outer for outer in op.ancestors() if outer.is_symbol_table)

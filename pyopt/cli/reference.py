"""Prints docs/ops.md from the ops' classes: `make docs`."""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.ir import Dialect, Operation
from pyopt.ir.dialect import is_built_in
from pyopt.ir.documentation import describe_field, description, example

INTRODUCTION = """# Ops

<!-- `make docs` writes this page from the ops' classes and docstrings. -->

`pyopt --help-op=NAME` prints one entry with its [format](defining-ops.md#formats), or lists the ops of a dialect. An
example may use values that it does not define. Fields have the names that they have in Python.
"""


def reference() -> str:
    dialects = {dialect.name: [kind for kind in dialect.ops if is_built_in(kind)] for dialect in Dialect.all()}
    dialects = {name: kinds for name, kinds in dialects.items() if kinds}
    lines = [INTRODUCTION, ", ".join(f"[{name}](#{name})" for name in dialects) + "\n"]
    for name, kinds in dialects.items():
        lines.append(f"## {name}\n")
        lines += (part for kind in sorted(kinds, key=lambda kind: kind.name) for part in _entry(kind))
    return "\n".join(lines)


def _entry(kind: type[Operation]) -> Iterator[str]:
    yield f"### `{kind.name}`\n"
    yield from (f"{paragraph}\n" for paragraph in description(kind))
    yield f"```mlir\n{example(kind)}\n```\n"
    if kind.fields:
        items = "".join(f"- `{name}`, {describe_field(field)}\n" for name, field in kind.fields.items())
        yield items.replace("<", "\\<")


if __name__ == "__main__":
    print(reference(), end="")

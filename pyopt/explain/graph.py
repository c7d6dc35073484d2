"""The data flow of a module in Graphviz's language."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Operation, Value
from pyopt.progress import print_message

LONGEST_LINE = 60


def view_op_graph(module: Module) -> None:
    """Write the ops and the values between them as a Graphviz graph, on standard error as mlir-opt does."""
    print_message("\n".join(_Graph().lines(module)))


def _label(*lines: str) -> str:
    """Whatever the lines hold, Graphviz shows it as it is."""
    shortened = (line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}..." for line in lines)
    printable = ("".join(c if c.isprintable() else "?" for c in line) for line in shortened)
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in printable)
    return 'label="' + "\\n".join(escaped) + '"'


def _describe(op: Operation) -> list[str]:
    attributes = op.encoded_properties() | op.attributes
    shown = (key for key in attributes if key in op.attributes or op.property_fields[key].name in op.properties)
    return [op.name, *(f"{key} = {attributes[key]}" for key in shown)]


class _Graph:
    def __init__(self) -> None:
        self.numbers = count()
        self.nodes: dict[Operation | Value, str] = {}

    def lines(self, module: Module) -> Iterator[str]:
        yield "digraph G {"
        yield "  node [shape=box];"
        yield from self.op(module, "  ")
        for op in module.walk():
            for value in op.operands:
                source = self.nodes[value if isinstance(value.owner, Block) else value.owner]
                name = [f"%{value.hint}"] if value.hint and not isinstance(value.owner, Block) else []
                yield f"  {source} -> {self.nodes[op]} [{_label(*name, str(value.type))}];"
            for successor in op.successors:
                if successor.first:
                    yield f"  {self.nodes[op]} -> {self.nodes[successor.first]} [style=dashed];"
        yield "}"

    def node(self, item: Operation | Value, attributes: str) -> str:
        self.nodes[item] = f"n{next(self.numbers)}"
        return f"{self.nodes[item]} [{attributes}];"

    def op(self, op: Operation, indent: str) -> Iterator[str]:
        """An op with regions stands in a frame, together with what they hold."""
        if not op.regions:
            yield indent + self.node(op, _label(*_describe(op)))
            return
        yield f"{indent}subgraph cluster_{next(self.numbers)} {{"
        yield f"{indent}  {self.node(op, _label(*_describe(op)) + ', style=bold')}"
        for block in (block for region in op.regions for block in region.blocks):
            for at, argument in enumerate(block.arguments):
                yield f"{indent}  {self.node(argument, _label(f'%{argument.hint or at}') + ', shape=ellipse')}"
            for inner in block:
                yield from self.op(inner, indent + "  ")
        yield f"{indent}}}"

"""The forms in tensor.lark."""

from __future__ import annotations

from pyopt.dialects import tensor
from pyopt.ir import FunctionType, Operation, Type, split_indices
from pyopt.ir.constraints import TENSOR
from pyopt.syntax.dialects.common import cast_form
from pyopt.syntax.dialects.shaped import STATIC_LISTS, Mixed, from_to, print_window
from pyopt.syntax.forms import Kind, call_results, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, RegionNode

cast_form(tensor.Cast, tensor.Bitcast)
call_results(
    {
        tensor.Cast: "cast",
        tensor.CollapseShape: "collapsed",
        tensor.Concat: "concat",
        tensor.Dim: "dim",
        tensor.ExpandShape: "expanded",
        tensor.Extract: "extracted",
        tensor.ExtractSlice: "extracted_slice",
        tensor.FromElements: "from_elements",
        tensor.Generate: "generated",
        tensor.Insert: "inserted",
        tensor.InsertSlice: "inserted_slice",
        tensor.Pad: "padded",
        tensor.Rank: "rank",
        tensor.Reshape: "reshape",
        tensor.Splat: "splat",
    }
)


def _result_type(p: Printer, op: Operation) -> str:
    return f"{p.attrs(op)} : {p[op.result.type]}"


@reads("tensor_empty_form", tensor.Empty)
def read_empty(r: Reader, kind: Kind, sizes: list[Name], type: Type) -> Operation:
    return kind(r.indices(sizes), result=type)


@prints(tensor.Empty)
def print_empty(p: Printer, op: tensor.Empty) -> str:
    return f"({p.list(op.operands)}){_result_type(p, op)}"


@reads("tensor_splat_form", tensor.Splat)
def read_splat(r: Reader, kind: Kind, value: Name, sizes: list[Name] | None, type: Type) -> Operation:
    return kind(r.value(value, r.expect(type, TENSOR).element), r.indices(sizes or ()), result=type)


@prints(tensor.Splat)
def print_splat(p: Printer, op: tensor.Splat) -> str:
    sizes = f"[{p.list(op.dynamic_sizes)}]" if op.dynamic_sizes else ""
    return f" {p[op.input]}{sizes}{_result_type(p, op)}"


@reads("tensor_from_elements_form", tensor.FromElements)
def read_from_elements(r: Reader, kind: Kind, elements: list[Name], type: Type) -> Operation:
    return kind(r.values(elements, r.expect(type, TENSOR).element), result=type)


@prints(tensor.FromElements)
def print_from_elements(p: Printer, op: tensor.FromElements) -> str:
    return f" {p.list(op.elements)}{_result_type(p, op)}"


@reads("tensor_generate_form", tensor.Generate)
def read_generate(r: Reader, kind: Kind, sizes: list[Name], body: RegionNode, type: Type) -> Operation:
    return kind(r.indices(sizes), body=r.region(body), result=type)


@prints(tensor.Generate)
def print_generate(p: Printer, op: tensor.Generate) -> str:
    return f" {p.list(op.operands)} {p.region(op.body)}{_result_type(p, op)}"


@reads("tensor_pad_form", tensor.Pad)
def read_pad(
    r: Reader, kind: Kind, source: Name, nofold: list[str], low: Mixed, high: Mixed, body: RegionNode, *types: Type
) -> Operation:
    (static_low, lows), (static_high, highs) = split_indices(r.mixed(low)), split_indices(r.mixed(high))
    fields = {"static_low": static_low, "static_high": static_high, "nofold": bool(nofold)}
    return kind(r.value(source, types[0]), lows, highs, body=r.region(body), result=types[1], **fields)


@prints(tensor.Pad)
def print_pad(p: Printer, op: tensor.Pad) -> str:
    padding = f"{' nofold' * op.nofold} low[{p.list(op.mixed_low)}] high[{p.list(op.mixed_high)}]"
    return f" {p[op.source]}{padding} {p.region(op.body)}{from_to(p, op, *op.properties)}"


@reads("tensor_concat_form", tensor.Concat)
def read_concat(r: Reader, kind: Kind, dim: int, inputs: list[Name], type: FunctionType) -> Operation:
    op = tensor.Concat.assemble(r.values(inputs, type.inputs), type.results)
    op.dim = dim
    return op


@prints(tensor.Concat)
def print_concat(p: Printer, op: tensor.Concat) -> str:
    return f" dim({op.dim}) {p.list(op.inputs)}{p.attrs(op, 'dim')} : {p.signature(op.inputs, op.results)}"


@reads("tensor_insert_form", tensor.Insert)
def read_insert(r: Reader, kind: Kind, value: Name, dest: Name, indices: list[Name], type: Type) -> Operation:
    return kind(r.value(value, r.expect(type, TENSOR).element), r.value(dest, type), r.indices(indices))


@prints(tensor.Insert)
def print_insert(p: Printer, op: tensor.Insert) -> str:
    return f" {p[op.scalar]} into {p[op.dest]}[{p.list(op.indices)}]{_result_type(p, op)}"


@reads("tensor_insert_slice_form", tensor.Insertion)
def read_insert_slice(
    r: Reader, kind: type[tensor.Insertion], source: Name, dest: Name, window: list[Mixed], *types: Type
) -> Operation:
    return kind.of(r.values([source, dest], types), *map(r.mixed, window))


@prints(tensor.Insertion)
def print_insert_slice(p: Printer, op: tensor.Insertion) -> str:
    types = f"{p.attrs(op, *STATIC_LISTS)} : {p[op.source.type]} into {p[op.dest.type]}"
    return f" {p[op.source]} into {p[op.dest]}{print_window(p, op)}{types}"

"""The forms of reductions and contractions, and of the masks that they may stand under."""

from __future__ import annotations

from pyopt.dialects import arith, vector
from pyopt.dialects.vector.axes import ROW
from pyopt.dialects.vector.kinds import KIND
from pyopt.dialects.vector.reductions import ITERATORS
from pyopt.ir import ArrayAttr, Attribute, DictionaryAttr, Error, Operation, StringAttr, Type
from pyopt.ir.codecs import STRING, array_of, one_of
from pyopt.syntax.dialects.common import print_results, yield_form
from pyopt.syntax.dialects.vector.values import read_enum
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, RegionNode

yield_form(vector.Yield)


@reads("vector_reduction_form", vector.Reduction)
def read_reduction(
    r: Reader,
    kind: Kind,
    combining: str | Attribute,
    name: Name,
    acc: list[Name],
    flags: list[str] | None,
    *types: Type,
) -> Operation:
    source, result = types
    operands = [r.value(name, source), *r.values(acc, result)]
    fields = {"fastmath": arith.FASTMATH.notation.read(flags)} if flags else {}
    return kind(*operands, kind=read_enum(combining, "vector.kind", vector.KINDS), result=result, **fields)


@prints(vector.Reduction)
def print_reduction(p: Printer, op: vector.Reduction) -> str:
    flags = "" if op.fastmath == "none" else f" fastmath<{op.fastmath}>"
    head = f" <{op.kind}>, {p.list(op.operands)}{flags}{p.attrs(op, 'kind', 'fastmath')}"
    return f"{head} : {p[op.vector.type]} into {p[op.result.type]}"


@reads("vector_multi_reduction_form", vector.MultiDimReduction)
def read_multi_reduction(
    r: Reader, kind: Kind, combining: str | Attribute, name: Name, acc: Name, dims: list[int], *types: Type
) -> Operation:
    operands = r.values([name, acc], types)
    return kind(*operands, kind=read_enum(combining, "vector.kind", vector.KINDS), reduction_dims=dims)


@prints(vector.MultiDimReduction)
def print_multi_reduction(p: Printer, op: vector.MultiDimReduction) -> str:
    head = f" <{op.kind}>, {p.list(op.operands)}{p.attrs(op, 'kind', 'reduction_dims')} [{p.list(op.reduction_dims)}]"
    return f"{head} : {p[op.source.type]} to {p[op.result.type]}"


@reads("vector_outerproduct_form", vector.OuterProduct)
def read_outer_product(r: Reader, kind: Kind, names: list[Name], types: list[Type]) -> Operation:
    if len(names) not in (2, 3) or len(types) != 2:
        raise Error(f"'{r.name}' expects two or three operands, and the types of the first two")
    r.expect(types[0], ROW)
    op = vector.OuterProduct(*r.values(names[:2], types))
    op.acc = r.value(names[2], op.result.type) if names[2:] else None
    return op


@prints(vector.OuterProduct)
def print_outer_product(p: Printer, op: vector.OuterProduct) -> str:
    attributes = p.dictionary(op.attributes | {"kind": KIND.encode(op.kind)}) if op.acc else p.attrs(op)
    return f" {p.list(op.operands)}{attributes} : {p.types(op.operands[:2])}"


@reads("vector_contract_form", vector.Contraction)
def read_contraction(
    r: Reader, kind: Kind, traits: Attribute, names: list[Name], factors: list[Type], result: Type
) -> Operation:
    if not isinstance(traits, DictionaryAttr) or len(factors) < 2:
        raise Error(f"'{r.name}' expects a dictionary of traits, and the types of its two factors")
    r.attributes |= traits.entries
    iterators = array_of(STRING).decode(r.attributes.pop("iterator_types", None))
    if iterators is None:
        raise Error(f"'{r.name}' expects 'iterator_types' to be an array of strings")
    return kind(
        *r.values(names, [*factors[:2], result]), iterator_types=[one_of(word, ITERATORS) for word in iterators]
    )


@prints(vector.Contraction)
def print_contraction(p: Printer, op: vector.Contraction) -> str:
    traits = op.encoded_properties() | {"iterator_types": ArrayAttr(tuple(map(StringAttr, op.iterator_types)))}
    head = f"{p.dictionary(traits)} {p.list(op.operands)}{p.dictionary(op.attributes)}"
    return f"{head} : {p.types(op.operands[:2])} into {p[op.result.type]}"


@reads("vector_constant_mask_form", vector.ConstantMask)
def read_constant_mask(r: Reader, kind: Kind, sizes: list[int], type: Type) -> Operation:
    return kind(mask_dim_sizes=sizes, result=type)


@prints(vector.ConstantMask)
def print_constant_mask(p: Printer, op: vector.ConstantMask) -> str:
    return f" [{p.list(op.mask_dim_sizes)}]{p.attrs(op, 'mask_dim_sizes')} : {p[op.result.type]}"


@reads("vector_mask_form", vector.Mask)
def read_mask(
    r: Reader, kind: Kind, names: list[Name], body: RegionNode, mask: Type, results: list[Type] | None
) -> Operation:
    implied = vector.Yield()
    region = r.region(body, terminator=lambda: implied)
    if implied.previous:
        implied.values = implied.previous.results
    operands = r.values(names, [mask, *(results or ())][: min(len(names), 2)])
    return kind(*operands, outputs=results, body=region)


@prints(vector.Mask)
def print_mask(p: Printer, op: vector.Mask) -> str:
    inner = p.op_without_results(op.masked_op or op.body.terminator)
    return f" {p.list(op.operands)} {{ {inner} }}{p.attrs(op)} : {p[op.mask.type]}{print_results(p, op)}"

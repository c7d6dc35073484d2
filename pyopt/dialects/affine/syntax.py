"""The forms of the ops that apply affine maps, whose rules are in affine.lark."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from pyopt.dialects import affine
from pyopt.dialects.affine.arithmetic import print_application, read_application
from pyopt.dialects.memref.atomics import UPDATES
from pyopt.dialects.scf.syntax import (
    Branches,
    Carried,
    checked_i64,
    print_body,
    print_branches,
    print_carried,
    read_body,
    read_branches,
    variables,
)
from pyopt.ir import AffineMap, Attribute, Error, IntegerSet, Operation, Type, Value, index
from pyopt.ir.affine import Constant, Dim, Expr, Symbol
from pyopt.ir.codecs import one_of
from pyopt.ir.constraints import MEMREF
from pyopt.syntax.affine_maps import ExprNode, build_expression
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, RegionNode

Application = tuple[Attribute, list[Name], list[Name] | None]
Subscripted = tuple[Name, list[ExprNode]]
Groups = list[list[ExprNode]]

# A map written in terms of its operands: `%i + symbol(%n), 2`


def _read_inline_map(r: Reader, groups: Groups) -> tuple[AffineMap, list[Value]]:
    """Within a group, the first mention of a value decides whether it is a dimension or a symbol."""
    dims: dict[Value, Expr] = {}
    symbols: dict[Value, Expr] = {}
    in_group: dict[Value, Expr] = {}

    def leaf(node: Any) -> Expr:
        if isinstance(node, str):
            raise Error(f"expected a value such as %{node}, found '{node}'")
        is_symbol = node[0] == "symbol"
        value = r.value(node[1] if is_symbol else node, index)
        if value not in in_group:
            known, make = (symbols, Symbol) if is_symbol else (dims, Dim)
            in_group[value] = known.setdefault(value, make(len(known)))
        return in_group[value]

    results = []
    for group in groups:
        in_group.clear()
        results += [build_expression(node, leaf) for node in group]
    return AffineMap.of(len(dims), results, len(symbols)), [*dims, *symbols]


def _print_inline_map(p: Printer, map: AffineMap, operands: Sequence[Value]) -> str:
    def leaf(expr: Any) -> str:
        is_dim = isinstance(expr, Dim)
        return p[operands[expr.position]] if is_dim else f"symbol({p[operands[map.num_dims + expr.position]]})"

    return ", ".join([result.spell(leaf) for result in map.results])


def _is_legible(inline_map: str) -> bool:
    """MLIR cannot read `%1#0 + %1#1`, which mentions %1 twice. An op with such a map takes the generic form."""
    groups = re.findall(r"(%[\w$.-]+)#", inline_map)
    return len(set(groups)) == len(groups)


def _read_access(r: Reader, kind: type[affine.Access], access: Subscripted, types: list[Type]) -> tuple[Type, Any]:
    """The type that is loaded or stored, and the fields that say where."""
    if len(types) != 1 + kind.is_vector:
        raise Error(f"expected a memref type{' and a vector type' * kind.is_vector}, found {len(types)} types")
    buffer = r.value(access[0], r.expect(types[0], MEMREF))
    map, operands = _read_inline_map(r, [access[1]])
    moved_type = types[-1] if kind.is_vector else buffer.type.element
    return moved_type, {"memref": buffer, "map_operands": operands, "map": map}


def _print_access(p: Printer, op: affine.Access, hints: str = "") -> str | None:
    if not _is_legible(subscripts := _print_inline_map(p, op.map, op.map_operands)):
        return None
    types = [op.memref.type, op.moved_type] if op.is_vector else [op.memref.type]
    return f" {p[op.memref]}[{subscripts}]{hints}{p.attrs(op, *op.properties)} : {p.list(types)}"


@reads("affine_read_form", affine.Read)
def read_load(r: Reader, kind: type[affine.Read], access: Subscripted, types: list[Type]) -> Operation:
    type, fields = _read_access(r, kind, access, types)
    return kind(result=type, **fields)


prints(affine.Read)(_print_access)


@reads("affine_write_form", affine.Write)
def read_store(r: Reader, kind: type[affine.Write], value: Name, access: Subscripted, types: list[Type]) -> Operation:
    type, fields = _read_access(r, kind, access, types)
    return kind(r.value(value, type), **fields)


@prints(affine.Write)
def print_store(p: Printer, op: affine.Write) -> str | None:
    return (access := _print_access(p, op)) and f" {p[op.value]},{access}"


@reads("affine_prefetch_form", affine.Prefetch)
def read_prefetch(
    r: Reader, kind: type[affine.Prefetch], access: Subscripted, use: str, locality: int, cache: str, type: Type
) -> Operation:
    op = kind(**_read_access(r, kind, access, [type])[1], locality_hint=locality)
    op.is_write = one_of(use, ("read", "write")) == "write"
    op.is_data_cache = one_of(cache, ("instr", "data")) == "data"
    return op


@prints(affine.Prefetch)
def print_prefetch(p: Printer, op: affine.Prefetch) -> str | None:
    use, cache = "write" if op.is_write else "read", "data" if op.is_data_cache else "instr"
    return _print_access(p, op, f", {use}, locality<{op.locality_hint}>, {cache}")


def _read_bound(r: Reader, keyword: str | None, bound: Any) -> tuple[AffineMap, list[Value]]:
    if isinstance(bound, int):
        return AffineMap.of(0, [checked_i64(bound)]), []
    if isinstance(bound, tuple):
        return AffineMap.of(0, [Symbol(0)], 1), r.indices([bound])
    map, names = read_application(bound)
    if len(map.results) > 1 and not keyword:
        raise Error("a bound with several results needs 'max' before it if it is the lower one, or else 'min'")
    return map, r.indices(names)


def _print_bound(p: Printer, keyword: str, map: AffineMap, operands: Sequence[Value]) -> str:
    match map.results:
        case [Constant(number)] if not operands:
            return str(number)
        case [Symbol()] if len(operands) == 1:
            return p[operands[0]]
    return f"{keyword} " * (len(map.results) > 1) + print_application(p, map, operands)


@reads("affine_for_form", affine.For)
def read_for(
    r: Reader,
    kind: Kind,
    variable: Name,
    location: Attribute | None,
    lower: tuple[str | None, Any],
    upper: tuple[str | None, Any],
    step: int | None,
    carried: Carried,
    body: RegionNode,
) -> Operation:
    (lower_map, lowers), (upper_map, uppers) = _read_bound(r, *lower), _read_bound(r, *upper)
    inits, region = read_body(r, body, [(variable, index, location)], carried, affine.Yield)
    step = 1 if step is None else checked_i64(step)
    return kind(lowers, uppers, inits, lower_bound_map=lower_map, upper_bound_map=upper_map, step=step, body=region)


@prints(affine.For)
def print_for(p: Printer, op: affine.For) -> str:
    lower = _print_bound(p, "max", op.lower_bound_map, op.lower_bound_operands)
    upper = _print_bound(p, "min", op.upper_bound_map, op.upper_bound_operands)
    location = p.location(op.body.location_of(op.induction_variable)) if p.options.debug_info else ""
    head = f" {p[op.induction_variable]}{location} = {lower} to {upper}" + f" step {op.step}" * (op.step != 1)
    carried = print_carried(p, "iter_args", op.iter_args, op.init_args)
    return f"{head}{carried} {print_body(p, op, op.body)}{p.attrs(op, *op.fields)}"


@reads("affine_if_form", affine.If)
def read_if(r: Reader, kind: Kind, application: Application, branches: Branches) -> Operation:
    condition, names = read_application(application, IntegerSet)
    return kind(r.indices(names), condition=condition, **read_branches(r, branches, affine.Yield))


@prints(affine.If)
def print_if(p: Printer, op: affine.If) -> str:
    condition = print_application(p, op.condition, op.operands)
    return f" {condition}{p.arrow_types(op.results)} {print_branches(p, op)}{p.attrs(op, 'condition')}"


@reads("affine_parallel_form", affine.Parallel)
def read_parallel(
    r: Reader,
    kind: Kind,
    names: list[Name],
    ranges: tuple[Groups, Groups, list[ExprNode] | None],
    reductions: list[str] | None,
    types: list[Type],
    body: RegionNode,
) -> Operation:
    lowers, uppers, written_steps = ranges
    (lower_map, lower_operands), (upper_map, upper_operands) = _read_inline_map(r, lowers), _read_inline_map(r, uppers)
    steps, _ = _read_inline_map(r, [[1] * len(names) if written_steps is None else written_steps])
    if not all(isinstance(step, Constant) for step in steps.results):
        raise Error("steps must be constant integers")
    return kind(
        lower_operands + upper_operands,
        lower_bounds_map=lower_map,
        lower_bounds_groups=[*map(len, lowers)],
        upper_bounds_map=upper_map,
        upper_bounds_groups=[*map(len, uppers)],
        steps=steps.evaluate([]),
        reductions=[one_of(reduction, UPDATES) for reduction in reductions or ()],
        outputs=types,
        body=r.region(body, variables(names), affine.Yield),
    )


@prints(affine.Parallel)
def print_parallel(p: Printer, op: affine.Parallel) -> str | None:
    if not all(_is_legible(_print_inline_map(p, *bound)) for bound in op.lower_bounds + op.upper_bounds):
        return None

    def bounds(keyword: str, groups: list[tuple[AffineMap, list[Value]]]) -> str:
        texts = [(_print_inline_map(p, map, operands), len(map.results)) for map, operands in groups]
        return ", ".join(text if count == 1 else f"{keyword}({text})" for text, count in texts)

    text = f" ({p.list(op.body.arguments)}) = ({bounds('max', op.lower_bounds)}) to ({bounds('min', op.upper_bounds)})"
    if set(op.steps) - {1}:
        text += f" step ({p.list(op.steps)})"
    if op.outputs:
        reductions = ", ".join(f'"{reduction}"' for reduction in op.reductions)
        text += f" reduce ({reductions}) -> ({p.types(op.outputs)})"
    return f"{text} {print_body(p, op, op.body)}{p.attrs(op, *op.fields)}"

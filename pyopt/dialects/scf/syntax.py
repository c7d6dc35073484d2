"""The forms of loops and branches, whose rules are in scf.lark. The affine dialect shares some pieces."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pyopt.dialects import scf
from pyopt.ir import Block, Error, FunctionType, Index, Operation, Region, Type, Value, i1, index
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Argument, Name, RegionNode, builds

Assignments = list[tuple[Name, Name]]
Carried = tuple[Assignments, Sequence[Type]]
Branches = tuple[list[Type], RegionNode, RegionNode | None]

builds("scf_results")(lambda types=(): list(types))
builds("scf_iter_args", "scf_shared_outs")(lambda assignments=(), types=(): (assignments, types))


def variables(names: Iterable[Name], type: Type = index) -> list[Argument]:
    return [(name, type, None) for name in names]


def read_body(
    r: Reader, body: RegionNode, first: list[Argument], carried: Carried, terminator: Callable[[], Operation] | None
) -> tuple[list[Value], Region]:
    """The initial values of `(%a = %x, ...)`, and a body that takes them after its `first` arguments."""
    assignments, types = carried
    if not assignments and not types:
        return [], r.region(body, first, terminator)
    inits = r.values([value for _, value in assignments], types)
    arguments: list[Argument] = [(name, type, None) for (name, _), type in zip(assignments, types, strict=True)]
    return inits, r.region(body, first + arguments, terminator)


def print_carried(p: Printer, keyword: str, arguments: Sequence[Value], inits: Sequence[Value]) -> str:
    return f" {keyword}{p.assignments(arguments, inits)} -> ({p.types(inits)})" if inits else ""


def print_body(p: Printer, op: Operation, block: Block) -> str:
    """The terminator is implied where there are no results."""
    return p.region(block, arguments=False, terminator=bool(op.results))


def _print_ranges(p: Printer, op: scf.Forall | scf.Parallel) -> str:
    return f"= ({p.list(op.lower_bounds)}) to ({p.list(op.upper_bounds)}) step ({p.list(op.step_sizes)})"


def _bare_yield() -> Operation:
    return scf.Yield.assemble((), ())


@reads("scf_for_form", scf.For)
def read_for(
    r: Reader,
    kind: Kind,
    unsigned: list[str],
    variable: Name,
    lower: Name,
    upper: Name,
    step: Name,
    carried: Carried,
    type: Type | None,
    body: RegionNode,
) -> Operation:
    bounds = r.values([lower, upper, step], type or index)
    inits, region = read_body(r, body, variables([variable], type or index), carried, _bare_yield)
    op = scf.For.assemble(bounds + inits, carried[1], [region])
    if unsigned:
        op.unsigned_cmp = True
    return op


@prints(scf.For)
def print_for(p: Printer, op: scf.For) -> str:
    body, (lower, upper, step, *inits) = op.body, op.operands
    variable, *iter_args = body.arguments
    head = f"{' unsigned' * op.unsigned_cmp} {p[variable]} = {p[lower]} to {p[upper]}"
    carried = print_carried(p, "iter_args", iter_args, inits)
    type = "" if variable.type is index else f"  : {p[variable.type]}"
    return f"{head} step {p[step]}{carried}{type} {print_body(p, op, body)}{p.attrs(op, 'unsigned_cmp')}"


@reads("scf_forall_form", scf.Forall)
def read_forall(
    r: Reader, kind: Kind, names: list[Name], ranges: list[list[Name | int]], shared: Carried, body: RegionNode
) -> Operation:
    if len(ranges) == 1:
        ranges = [[0] * len(names), ranges[0], [1] * len(names)]
    bounds: list[list[Index]] = [r.mixed(items) for items in ranges]
    outs, region = read_body(r, body, variables(names), shared, lambda: scf.InParallel(body=Block()))
    op = scf.Forall(shared_outs=outs, body=region)
    op.set_ranges(*bounds)
    return op


@prints(scf.Forall)
def print_forall(p: Printer, op: scf.Forall) -> str:
    is_short = set(op.static_lower_bound) <= {0} and set(op.static_step) <= {1}
    ranges = f"in ({p.list(op.upper_bounds)})" if is_short else _print_ranges(p, op)
    shared = print_carried(p, "shared_outs", op.shared_args, op.shared_outs)
    head = f" ({p.list(op.induction_variables)}) {ranges}{shared} {print_body(p, op, op.body)}"
    return head + p.attrs(op, "static_lower_bound", "static_upper_bound", "static_step")


@reads("scf_parallel_form", scf.Parallel)
def read_parallel(
    r: Reader,
    kind: Kind,
    names: list[Name],
    lowers: list[Name],
    uppers: list[Name],
    steps: list[Name],
    inits: list[Name] | None,
    types: list[Type],
    body: RegionNode,
) -> Operation:
    operands = *map(r.indices, (lowers, uppers, steps)), r.values(inits or [], types)
    return kind(*operands, body=r.region(body, variables(names), scf.Reduce))


@prints(scf.Parallel)
def print_parallel(p: Printer, op: scf.Parallel) -> str:
    inits = f" init ({p.list(op.init_vals)})" if op.init_vals else ""
    head = f" ({p.list(op.induction_variables)}) {_print_ranges(p, op)}{inits}{p.arrow_types(op.results)}"
    return f"{head} {p.region(op.body, arguments=False)}{p.attrs(op)}"


@reads("scf_while_form", scf.While)
def read_while(
    r: Reader, kind: Kind, assignments: Assignments | None, type: FunctionType, before: RegionNode, after: RegionNode
) -> Operation:
    inits, region = read_body(r, before, [], (assignments or [], type.inputs), None)
    return kind(inits, outputs=type.results, before=region, after=r.region(after))


@prints(scf.While)
def print_while(p: Printer, op: scf.While) -> str:
    inits = f" {p.assignments(op.before.arguments, op.inits)}" if op.inits else ""
    head = f"{inits} : {p.signature(op.inits, op.outputs)}"
    return f"{head} {p.region(op.before, arguments=False)} do {p.region(op.after)}{p.attrs(op, keyword=True)}"


def read_branches(r: Reader, branches: Branches, terminator: Kind) -> dict[str, Any]:
    """The results and regions of an scf.if or affine.if, as fields."""
    types, *bodies = branches
    then_region, else_region = (r.region(body, terminator=terminator) for body in bodies)
    return {"outputs": types, "then_block": then_region, "else_block": else_region}


def print_branches(p: Printer, op: scf.Conditional) -> str:
    return " else ".join(print_body(p, op, block) for block in op.blocks)


@reads("scf_if_form", scf.If)
def read_if(r: Reader, kind: Kind, condition: Name, branches: Branches) -> Operation:
    return kind(r.value(condition, i1), **read_branches(r, branches, scf.Yield))


@prints(scf.If)
def print_if(p: Printer, op: scf.If) -> str:
    results = f" -> ({p.types(op.outputs)})" if op.outputs else ""
    return f" {p[op.condition]}{results} {print_branches(p, op)}{p.attrs(op)}"


def checked_i64(number: int) -> int:
    if not -(2**63) <= number < 2**63:
        raise Error(f"integer {number} does not fit in 64 bits")
    return int(number)


@reads("scf_switch_form", scf.IndexSwitch)
def read_switch(
    r: Reader, kind: Kind, arg: Name, types: list[Type] | None, cases: list[tuple[int, RegionNode]], default: RegionNode
) -> Operation:
    return kind(
        r.value(arg, index),
        outputs=types,
        cases=[checked_i64(value) for value, _ in cases],
        case_regions=[r.region(body) for _, body in cases],
        default_block=r.region(default, terminator=scf.Yield),
    )


@prints(scf.IndexSwitch)
def print_switch(p: Printer, op: scf.IndexSwitch) -> str:
    lines = [f" {p[op.arg]}{p.attrs(op, 'cases')}" + (f" -> {p.types(op.outputs)}" if op.outputs else "")]
    lines += [f"case {value} {p.region(region)}" for value, region in zip(op.cases, op.case_regions, strict=True)]
    return p.newline().join([*lines, f"default {print_body(p, op, op.default_block)}"])

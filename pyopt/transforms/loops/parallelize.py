"""Other kinds of loop for the same iterations: affine.parallel for affine.for, and scf.while for scf.for."""

from __future__ import annotations

from pyopt.analysis.dependence import BufferOrigins, analysing
from pyopt.dialects import affine, arith, scf
from pyopt.ir import Block, Builder, FloatType, IntegerType, Operation, types_of
from pyopt.rewrite import Refused
from pyopt.transforms.loops.bounds import check_step

# The reductions that affine.parallel takes on floats and signless integers. Each is named after its arith op.
REDUCTIONS = (arith.AddF, arith.MulF, arith.MaximumF, arith.MinimumF, arith.AddI, arith.MulI, arith.AndI, arith.OrI)
ACTION = "made parallel"


def parallelize(loop: affine.For, reductions: bool = False, buffers: BufferOrigins | None = None) -> affine.Parallel:
    """affine.for  →  affine.parallel, if no iteration touches what another writes.

    With `reductions`, a value that it carries may be a sum, a product or the like, whose order then changes.
    """
    check_step(loop, ACTION)
    if loop.results and not reductions:
        raise Refused(loop, "it carries values, and parallel-reductions is off", ACTION)
    combiners = [_combiner(loop, position) for position in range(len(loop.results))]
    with analysing(loop, ACTION, buffers) as analysis:
        statements = analysis.statements(loop)
        analysis.forbid(analysis.conflicts(statements, statements), lambda conflict: conflict.where("x0 < y0"))

    body, lower, upper = loop.body, loop.lower_bound_map, loop.upper_bound_map
    terms = [operand for op in combiners for operand in op.operands if operand not in loop.iter_args]
    body.terminator.set_operands(terms)
    del body.arguments[1:]
    loop.regions[0].take_blocks()
    b = Builder(loop)
    parallel = affine.Parallel(
        loop.lower_bound_operands + loop.upper_bound_operands,
        reductions=[op.name.removeprefix("arith.") for op in combiners],
        lower_bounds_map=lower,
        lower_bounds_groups=[len(lower.results)],
        upper_bounds_map=upper,
        upper_bounds_groups=[len(upper.results)],
        steps=[loop.step],
        outputs=types_of(terms),
        body=body,
    )
    b.insert(parallel).attributes = dict(loop.attributes)
    parts = zip(combiners, loop.init_args, parallel.results, strict=True)
    totals = [b(type(op)(initial, total)) for op, initial, total in parts]
    for op in combiners:
        op.erase()
    loop.replace_with(totals, successor=parallel)
    return parallel


def _combiner(loop: affine.For, position: int) -> Operation:
    """The one op that takes a carried value and gives its next."""
    argument, end = loop.iter_args[position], loop.body.terminator
    match argument.uses():
        case [(op, _)] if isinstance(op, REDUCTIONS) and isinstance(argument.type, FloatType | IntegerType):
            if op.result.uses() == [(end, position)]:
                return op
    raise Refused(loop, f"the value that it carries at position {position} is not a plain reduction", ACTION)


def for_to_while(loop: scf.For) -> scf.While:
    """for i = a to b step s { body }  →  while (i = a) { condition(i < b) } do { body; yield i + s }"""
    b, body = Builder(loop), loop.body
    before = Block(types_of(body.arguments))
    predicate = "ult" if loop.unsigned_cmp else "slt"
    is_in_range = b.at(before)(arith.CmpI(before.arguments[0], loop.upper_bound, predicate=predicate))
    b.at(before).insert(scf.Condition(is_in_range, before.arguments))
    end = body.terminator
    end.set_operands([b.at(end)(arith.AddI(loop.induction_variable, loop.step)), *end.operands])
    loop.regions[0].take_blocks()
    new = scf.While([loop.lower_bound, *loop.init_args], outputs=types_of(body.arguments), before=before, after=body)
    b.insert(new).attributes = dict(loop.attributes)
    loop.replace_with(new.results[1:], successor=new)
    return new

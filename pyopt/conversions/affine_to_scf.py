"""Lowers affine maps to arithmetic, and affine loops, branches and accesses to those of scf, memref and vector."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from pyopt.dialects import affine, arith, memref, scf, vector
from pyopt.dialects.affine.ranges import range_of, range_of_expr
from pyopt.dialects.builtin import Module
from pyopt.dialects.vector import kinds
from pyopt.ir import AffineMap, Block, Builder, Index, Operation, Type, Value, i1, types_of
from pyopt.ir.affine import Binary, Constant, Dim, Expr, Symbol, as_expr, dims
from pyopt.ir.constraints import FLOAT, SIGNLESS
from pyopt.rewrite import Outcome, Rules, apply_rules

RULES = Rules()


def lower_affine(module: Module) -> None:
    """Lower the affine dialect to arith, scf, memref and vector ops.

    Divisions round towards minus infinity and remainders are never negative. They become shifts and masks for powers
    of two, and unsigned ops where the operands cannot be negative.
    """
    apply_rules(module, RULES, backwards=True)  # so that each op still sees affine producers, with their ranges


class Expander:
    """Turns expressions over some operands into arith ops."""

    def __init__(self, b: Builder, num_dims: int, operands: Sequence[Index]) -> None:
        self.b, self.num_dims, self.operands = b, num_dims, operands
        self.known: dict[Expr, Value] = {}

    def __call__(self, expr: Expr) -> Value:
        if expr not in self.known:
            self.known[expr] = self.expand(expr)
        return self.known[expr]

    def expand(self, expr: Expr) -> Value:
        b = self.b
        match expr:
            case Dim(position):
                return b.index(self.operands[position])
            case Symbol(position):
                return b.index(self.operands[self.num_dims + position])
            case Binary("+", lhs, Binary("*", rhs, Constant(-1))):
                return b(arith.SubI(self(lhs), self(rhs), overflow_flags="nsw"))
            case Binary("+" | "*" as kind, lhs, rhs):
                return b((arith.AddI if kind == "+" else arith.MulI)(self(lhs), self(rhs), overflow_flags="nsw"))
            case Binary(kind, lhs, Constant(divisor)) if divisor > 0 and divisor.bit_count() == 1:
                return self.divide_by_power_of_two(kind, lhs, divisor)
            case Binary(kind, lhs, rhs):
                return self.divide(kind, lhs, rhs)
        assert isinstance(expr, Constant)
        return b.index(expr.value)

    def divide_by_power_of_two(self, kind: str, lhs: Expr, divisor: int) -> Value:
        b = self.b
        if kind == "mod":
            return b(arith.AndI(self(lhs), b.index(divisor - 1)))
        if kind == "floordiv":
            return b(arith.ShRSI(self(lhs), b.index(divisor.bit_length() - 1)))
        if not self.is_non_negative(lhs):  # subtracting 1 could overflow
            return self.divide(kind, lhs, Constant(divisor))
        return self(Binary("+", Binary("floordiv", lhs - 1, Constant(divisor)), Constant(1)))

    def is_non_negative(self, expr: Expr) -> bool:
        ranges = [range_of(operand) for operand in self.operands]
        return range_of_expr(expr, ranges, ranges[self.num_dims :]).low >= 0

    def divide(self, kind: str, lhs: Expr, rhs: Expr) -> Value:
        b, dividend, divisor = self.b, self(lhs), self(rhs)
        is_unsigned = self.is_non_negative(lhs) and self.is_non_negative(rhs)
        if kind == "floordiv":
            return b((arith.DivUI if is_unsigned else arith.FloorDivSI)(dividend, divisor))
        if kind == "ceildiv":
            return b((arith.CeilDivUI if is_unsigned else arith.CeilDivSI)(dividend, divisor))
        if is_unsigned:
            return b(arith.RemUI(dividend, divisor))
        remainder = b(arith.RemSI(dividend, divisor))
        is_negative = b(arith.CmpI(remainder, b.index(0), predicate="slt"))
        return b(arith.Select(is_negative, b(arith.AddI(remainder, divisor)), remainder))


def expand(b: Builder, map: AffineMap, operands: Sequence[Index]) -> list[Value]:
    expander = Expander(b, map.num_dims, operands)
    return [expander(result) for result in map.results]


def _combine(b: Builder, kind: type[Operation], values: Sequence[Value]) -> Value:
    return reduce(lambda lhs, rhs: b(kind(lhs, rhs)), values)


def _greatest(b: Builder, map: AffineMap, operands: Sequence[Value]) -> Value:
    return _combine(b, arith.MaxSI, expand(b, map, operands))


def _least(b: Builder, map: AffineMap, operands: Sequence[Value]) -> Value:
    return _combine(b, arith.MinSI, expand(b, map, operands))


@RULES.on(affine.Apply, affine.Extremum)
def lower_computation(op: affine.Apply | affine.Extremum, b: Builder) -> Outcome:
    """affine.min (i + 1, n)  →  minsi(addi(i, 1), n)"""
    return (_greatest if isinstance(op, affine.Max) else _least)(b, op.map, op.operands)


@RULES.on(affine.DelinearizeIndex)
def lower_delinearize(op: affine.DelinearizeIndex, b: Builder) -> Outcome:
    """delinearize i into (a, b, c)  →  i floordiv c floordiv b,  i floordiv c mod b,  i mod c"""
    operands = [op.linear_index, *op.inner_basis]
    number, *radices = (as_expr(item if isinstance(item, int) else Dim(at)) for at, item in enumerate(operands))
    return expand(b, AffineMap.of(len(operands), digits_of(number, radices)[: len(op.results)]), operands)


def digits_of(number: Expr, radices: Sequence[Expr]) -> list[Expr]:
    """The number in a mixed radix, most significant digit first. That digit has no radix, so it has no bound."""
    digits = []
    for radix in reversed(radices):
        digits.append(number % radix)
        number //= radix
    return [number, *reversed(digits)]


@RULES.on(affine.LinearizeIndex)
def lower_linearize(op: affine.LinearizeIndex, b: Builder) -> Outcome:
    """linearize [i, j, k] by (a, b, c)  →  (i * b + j) * c + k"""
    total, *digits = op.multi_index or [b.index(0)]
    d0, d1, d2 = dims(3)
    for digit, radix in zip(digits, op.inner_basis, strict=True):
        total = Expander(b, 3, [total, radix, digit])(d0 * d1 + d2)
    return total


@RULES.on(affine.Read)
def lower_read(op: affine.Read, b: Builder) -> Outcome:
    kind = vector.Load if op.is_vector else memref.Load
    return b.insert(kind(op.memref, expand(b, op.map, op.map_operands), result=op.result.type))


@RULES.on(affine.Write)
def lower_write(op: affine.Write, b: Builder) -> Outcome:
    kind = vector.Store if op.is_vector else memref.Store
    return b.insert(kind(op.value, op.memref, expand(b, op.map, op.map_operands)))


@RULES.on(affine.Prefetch)
def lower_prefetch(op: affine.Prefetch, b: Builder) -> Outcome:
    hints = {name: value for name, value in op.properties.items() if name != "map"}
    return b.insert(memref.Prefetch(op.memref, expand(b, op.map, op.map_operands), **hints))


def _take_body(b: Builder, block: Block, terminator: Operation | None = None) -> Block:
    """Take the block out of its op, and end it with another terminator: by default, an scf.yield."""
    assert block.parent is not None
    block.parent.take_blocks()
    old = block.terminator
    b.at(block).insert(terminator or scf.Yield(old.operands))
    old.erase()
    return block


@RULES.on(affine.For)
def lower_for(op: affine.For, b: Builder) -> Outcome:
    lower = _greatest(b, op.lower_bound_map, op.lower_bound_operands)
    upper = _least(b, op.upper_bound_map, op.upper_bound_operands)
    return b.insert(scf.For(lower, upper, b.index(op.step), op.init_args, body=_take_body(b, op.body)))


@RULES.on(affine.If)
def lower_if(op: affine.If, b: Builder) -> Outcome:
    """affine.if (i - 1 >= 0, j == 0)  →  scf.if andi(i - 1 >= 0, j == 0)"""
    expander = Expander(b, op.condition.num_dims, op.operands)
    tests = [
        b(arith.CmpI(expander(expr), b.index(0), predicate="eq" if is_equality else "sge"))
        for expr, is_equality in op.condition.constraints
    ]
    condition = _combine(b, arith.AndI, tests) if tests else b.constant(1, i1)
    then_block, else_block = _take_body(b, op.then_block), op.else_block and _take_body(b, op.else_block)
    return b.insert(scf.If(condition, outputs=types_of(op.outputs), then_block=then_block, else_block=else_block))


@RULES.on(affine.Parallel)
def lower_parallel(op: affine.Parallel, b: Builder) -> Outcome:
    """affine.parallel ... reduce ("addf")  →  scf.parallel ... init (0.0), ending in an scf.reduce that adds"""
    if not op.steps:
        return b.move_body(op.body, [])
    op.require(min(op.steps) > 0, "cannot be lowered, because its steps must be positive")
    inits, reductions = [], []
    for reduction, type in zip(op.reductions, types_of(op.outputs), strict=True):
        kind = reduction if reduction in kinds.KINDS else reduction[:-1]  # addf and addi are both add
        if kind not in kinds.KINDS or not (FLOAT | SIGNLESS).accepts(type):
            raise op.error(f"cannot be lowered, because arith has no \"{reduction}\" reduction for '{type}'")
        inits.append(b.constant(kinds.neutral(kind, type) or 0, type))  # an empty sum is 0.0, not -0.0
        reductions.append(_reduction(b, kind, type))
    lowers = [_greatest(b, *bound) for bound in op.lower_bounds]
    uppers = [_least(b, *bound) for bound in op.upper_bounds]
    body = _take_body(b, op.body, scf.Reduce(op.body.terminator.operands, reductions=reductions))
    return b.insert(scf.Parallel(lowers, uppers, b.indices(op.steps), inits, body=body))


def _reduction(b: Builder, kind: str, type: Type) -> Block:
    block = Block([type, type])
    b = b.at(block)
    b.insert(scf.ReduceReturn(kinds.combine(b, kind, *block.arguments)))
    return block

"""The body of a structured op as assignments, such as `C[i, j] += A[i, k] * B[k, j]`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.analysis.structured import is_array
from pyopt.dialects import arith, linalg
from pyopt.ir import Operation, ScalarAttr, Value

CHOICE, COMPARISON, BITWISE, SUM, PRODUCT, ATOM = range(6)  # how tightly each kind of expression binds
INFIX = {
    **dict.fromkeys(["arith.addf", "arith.addi"], ("+", SUM)),
    **dict.fromkeys(["arith.subf", "arith.subi"], ("-", SUM)),
    **dict.fromkeys(["arith.mulf", "arith.muli"], ("*", PRODUCT)),
    **dict.fromkeys(["arith.divf", "arith.divsi"], ("/", PRODUCT)),
    "arith.andi": ("&", BITWISE),
    "arith.ori": ("|", BITWISE),
    "arith.xori": ("^", BITWISE),
}
RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
FUNCTIONS = {"arith.maximumf": "max", "arith.maxsi": "max", "arith.minimumf": "min", "arith.minsi": "min"}
LONGEST_INLINE = 60


class Expression(NamedTuple):
    text: str
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def statements(op: linalg.Structured, operand_names: Sequence[str], loop_names: Sequence[str]) -> list[str]:
    expressions: dict[Value, Expression] = {}
    for operand, name, map, argument in zip(op.operands, operand_names, op.maps, op.body_arguments, strict=True):
        subscripts = ", ".join(expr.spell(lambda dim: loop_names[min(dim.dims)]) for expr in map.results)
        expressions[argument] = Expression(f"{name}[{subscripts}]" if is_array(operand) else name)
    lines: list[str] = []
    for inner in op.body.ops[:-1]:
        expression = (
            Expression(loop_names[inner.dim]) if isinstance(inner, linalg.Index) else _expression(inner, expressions)
        )
        if _can_be_inlined(inner, expression):
            expressions[inner.result] = expression
            continue
        names = [f"t{len(lines)}_{at}" for at in range(len(inner.results))]
        if len(names) == 1:
            names = [f"t{len(lines)}"]
        expressions.update(zip(inner.results, (Expression(name) for name in names), strict=True))
        lines.append(f"{', '.join(names)} = {expression.text}" if names else expression.text)
    olds, news = op.body_arguments[len(op.inputs) :], op.body.terminator.operands
    if len(olds) == 1:
        return [*lines, _assignment(olds[0], news[0], expressions)]
    places, values = (", ".join(_of(value, expressions).text for value in side) for side in (olds, news))
    return [*lines, f"{places} = {values}"] if olds else lines


def _can_be_inlined(op: Operation, expression: Expression) -> bool:
    """Whether its expression can stand where its result is used, rather than get a line and a name of its own."""
    if isinstance(op, linalg.Index | arith.Constant):
        return True
    is_used_once = len(op.results) == 1 and len(op.result.uses()) <= 1
    return is_used_once and len(expression.text) <= LONGEST_INLINE and not op.effects()


def _assignment(old: Value, new: Value, expressions: dict[Value, Expression]) -> str:
    last = new.owner
    if isinstance(last, Operation) and last.name in INFIX and _of(new, expressions).binding < ATOM:
        lhs, rhs = last.operands[::-1] if last.is_commutative and last.operands[1] is old else last.operands
        if lhs is old:
            return f"{expressions[old].text} {INFIX[last.name][0]}= {_of(rhs, expressions).text}"
    return f"{expressions[old].text} = {_of(new, expressions).text}"


def _of(value: Value, expressions: dict[Value, Expression]) -> Expression:
    """The expression for a value, which may also be defined outside the body."""
    if value in expressions:
        return expressions[value]
    return _number(value.constant) if isinstance(value.constant, ScalarAttr) else Expression(value.hint or "value")


def _number(constant: ScalarAttr) -> Expression:
    return Expression(f"{constant.value:.7g}" if isinstance(constant.value, float) else str(constant.value))


def _expression(op: Operation, expressions: dict[Value, Expression]) -> Expression:
    parts = [_of(operand, expressions) for operand in op.operands]
    if isinstance(constant := op.constant_value(), ScalarAttr):
        return _number(constant)
    if op.name in INFIX:
        symbol, binding = INFIX[op.name]
        left = binding if binding > BITWISE else SUM
        return Expression(f"{parts[0].within(left)} {symbol} {parts[1].within(binding + 1)}", binding)
    if isinstance(op, arith.Select):
        return Expression(
            f"{parts[1].within(COMPARISON)} if {parts[0].within(COMPARISON)} else {parts[2].text}", CHOICE
        )
    if isinstance(op, arith.CmpI | arith.CmpF):
        if relation := RELATIONS.get(op.predicate.lstrip("so")):
            return Expression(f"{parts[0].within(SUM)} {relation} {parts[1].within(SUM)}", COMPARISON)
        name = op.predicate
    elif isinstance(op, arith.NegF):
        return Expression(f"-{parts[0].within(ATOM)}", PRODUCT)
    elif isinstance(op, arith.ExtF | arith.TruncF | arith.ExtSI | arith.TruncI | arith.SIToFP | arith.IndexCast):
        name = str(op.result.type)
    else:
        name = FUNCTIONS.get(op.name) or (op.name.partition(".")[2] if op.is_elementwise else op.name)
    arguments = [part.text for part in parts]
    if op.regions:
        arguments.append("...")
    return Expression(f"{name}({', '.join(arguments)})")

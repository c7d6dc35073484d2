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


class Term(NamedTuple):
    text: str
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def statements(op: linalg.Structured, operand_names: Sequence[str], loop_names: Sequence[str]) -> list[str]:
    terms: dict[Value, Term] = {}
    for operand, name, map, argument in zip(op.operands, operand_names, op.maps, op.body_arguments, strict=True):
        subscripts = ", ".join(expr.spell(lambda dim: loop_names[min(dim.dims)]) for expr in map.results)
        terms[argument] = Term(f"{name}[{subscripts}]" if is_array(operand) else name)
    lines: list[str] = []
    for inner in op.body.ops[:-1]:
        term = Term(loop_names[inner.dim]) if isinstance(inner, linalg.Index) else _term(inner, terms)
        is_brief = isinstance(inner, linalg.Index | arith.Constant) or len(term.text) <= LONGEST_INLINE
        is_shared = not isinstance(inner, linalg.Index | arith.Constant) and any(
            len(r.uses()) > 1 for r in inner.results
        )
        if len(inner.results) == 1 and is_brief and not is_shared and not inner.effects():
            terms[inner.result] = term
            continue
        names = [f"t{len(lines)}" + f"_{at}" * (len(inner.results) > 1) for at in range(len(inner.results))]
        terms.update(zip(inner.results, (Term(name) for name in names), strict=True))
        lines.append(f"{', '.join(names)} = {term.text}" if names else term.text)
    olds, news = op.body_arguments[len(op.inputs) :], op.body.terminator.operands
    if len(olds) == 1:
        return [*lines, _assignment(olds[0], news[0], terms)]
    places, values = (", ".join(_of(value, terms).text for value in side) for side in (olds, news))
    return [*lines, f"{places} = {values}"] if olds else lines


def _assignment(old: Value, new: Value, terms: dict[Value, Term]) -> str:
    last = new.owner
    if isinstance(last, Operation) and last.name in INFIX and _of(new, terms).binding < ATOM:
        lhs, rhs = last.operands[::-1] if last.is_commutative and last.operands[1] is old else last.operands
        if lhs is old:
            return f"{terms[old].text} {INFIX[last.name][0]}= {_of(rhs, terms).text}"
    return f"{terms[old].text} = {_of(new, terms).text}"


def _of(value: Value, terms: dict[Value, Term]) -> Term:
    """Also for a value from outside the body."""
    if value in terms:
        return terms[value]
    return _number(value.constant) if isinstance(value.constant, ScalarAttr) else Term(value.hint or "value")


def _number(constant: ScalarAttr) -> Term:
    return Term(f"{constant.value:.7g}" if isinstance(constant.value, float) else str(constant.value))


def _term(op: Operation, terms: dict[Value, Term]) -> Term:
    parts = [_of(operand, terms) for operand in op.operands]
    if isinstance(constant := op.constant_value(), ScalarAttr):
        return _number(constant)
    if op.name in INFIX:
        symbol, binding = INFIX[op.name]
        left = binding if binding > BITWISE else SUM
        return Term(f"{parts[0].within(left)} {symbol} {parts[1].within(binding + 1)}", binding)
    if isinstance(op, arith.Select):
        return Term(f"{parts[1].within(COMPARISON)} if {parts[0].within(COMPARISON)} else {parts[2].text}", CHOICE)
    if isinstance(op, arith.CmpI | arith.CmpF):
        if relation := RELATIONS.get(op.predicate.lstrip("so")):
            return Term(f"{parts[0].within(SUM)} {relation} {parts[1].within(SUM)}", COMPARISON)
        name = op.predicate
    elif isinstance(op, arith.NegF):
        return Term(f"-{parts[0].within(ATOM)}", PRODUCT)
    elif isinstance(op, arith.ExtF | arith.TruncF | arith.ExtSI | arith.TruncI | arith.SIToFP | arith.IndexCast):
        name = str(op.result.type)
    else:
        name = FUNCTIONS.get(op.name) or (op.name.partition(".")[2] if op.is_elementwise else op.name)
    return Term(f"{name}({', '.join([part.text for part in parts] + ['...'] * bool(op.regions))})")

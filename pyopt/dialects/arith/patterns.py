"""The canonical patterns of arith. New ops carry no overflow flags, since a rewrite may break their promise."""

from __future__ import annotations

import math
import operator

from pyopt.dialects.arith.casts import (
    Bitcast,
    Cast,
    ExtF,
    ExtSI,
    ExtUI,
    IndexCast,
    IndexCastUI,
    SIToFP,
    TruncF,
    TruncI,
    UIToFP,
    convert,
)
from pyopt.dialects.arith.comparisons import NEGATED, CmpF, CmpI, Select
from pyopt.dialects.arith.elementwise import Elementwise, constant_bits, is_constant
from pyopt.dialects.arith.floats import DivF, MulF, NegF
from pyopt.dialects.arith.integers import AddI, AddUIExtended, AndI, IntBinary, MulExtended, MulI, OrI, SubI, XOrI
from pyopt.ir import Builder, Dialect, FloatAttr, Value, i1
from pyopt.ir.constraints import SIGNLESS
from pyopt.rewrite import Outcome

DIALECT = Dialect("arith")


def _is_known(value: Value) -> bool:
    return constant_bits(value) is not None


def negation_of(value: Value) -> Value | None:
    """x, if the value is `not x`."""
    return op.other_operand(-1) if isinstance(op := value.owner, XOrI) else None


@DIALECT.pattern(Elementwise)
def move_constant_right(op: Elementwise, b: Builder) -> Outcome:
    """1 + x  →  x + 1,  1 < x  →  x > 1"""
    if not (op.is_commutative or isinstance(op, CmpI)) or not op.operands[0].constant or op.operands[1].constant:
        return None
    op.set_operands(op.operands[::-1])
    if isinstance(op, CmpI):
        op.predicate = op.mirrored_predicate
    return op


@DIALECT.pattern(AddI, MulI, AndI, OrI, XOrI)
def merge_constants(op: IntBinary, b: Builder) -> Outcome:
    """(x op c) op d  →  x op (c op d)"""
    kind = type(op)
    if isinstance(inner := op.lhs.owner, kind) and _is_known(inner.rhs) and _is_known(op.rhs):
        return b(kind(inner.lhs, b(kind(inner.rhs, op.rhs))))
    return None


@DIALECT.pattern(AddI, SubI)
def merge_offsets(op: AddI | SubI, b: Builder) -> Outcome:
    """(c - x) + d  →  (c + d) - x,  d - (x + c)  →  (d - c) - x,  and so on"""
    adds = isinstance(op, AddI)
    if _is_known(op.rhs):
        match op.lhs.owner:
            case SubI(lhs=c, rhs=x) if _is_known(c):
                return b(SubI(b(type(op)(c, op.rhs)), x))
            case SubI(lhs=x, rhs=c) if _is_known(c):
                return b(AddI(x, b(SubI(op.rhs, c)))) if adds else b(SubI(x, b(AddI(c, op.rhs))))
            case AddI(lhs=x, rhs=c) if _is_known(c) and not adds:
                return b(AddI(x, b(SubI(c, op.rhs))))
    elif _is_known(op.lhs) and not adds:
        match op.rhs.owner:
            case AddI(lhs=x, rhs=c) if _is_known(c):
                return b(SubI(b(SubI(op.lhs, c)), x))
            case SubI(lhs=x, rhs=c) if _is_known(c):
                return b(SubI(b(AddI(op.lhs, c)), x))
            case SubI(lhs=c, rhs=x) if _is_known(c):
                return b(AddI(x, b(SubI(op.lhs, c))))
    return None


@DIALECT.pattern(AddI)
def subtract_negated(op: AddI, b: Builder) -> Outcome:
    """x + y * -1  →  x - y"""
    for x, other in (op.operands, op.operands[::-1]):
        if isinstance(product := other.owner, MulI) and (y := product.other_operand(-1)):
            return b(SubI(x, y))
    return None


@DIALECT.pattern(SubI)
def cancel_minuend(op: SubI, b: Builder) -> Outcome:
    """(x - y) - x  →  0 - y"""
    if isinstance(inner := op.lhs.owner, SubI) and inner.lhs is op.rhs and (zero := op.splat(0)):
        return b(SubI(b.materialize(zero), inner.rhs))
    return None


@DIALECT.pattern(AndI, OrI)
def absorb_repeated_operand(op: AndI | OrI, b: Builder) -> Outcome:
    """x & (x & y)  →  x & y,  x & ~x  →  0,  and likewise for |"""
    for x, other in (op.operands, op.operands[::-1]):
        if isinstance(other.owner, type(op)) and x in other.owner.operands:
            return other
        if negation_of(other) is x:
            return b.constant(op.absorbing or 0, x.type)
    return None


@DIALECT.pattern(XOrI)
def negate_comparison(op: XOrI, b: Builder) -> Outcome:
    """not (x < y)  →  x >= y"""
    if (negated := op.other_operand(-1)) and isinstance(test := negated.owner, CmpI):
        return b(CmpI(test.lhs, test.rhs, predicate=test.negated_predicate))
    return None


@DIALECT.pattern(AndI, OrI, XOrI, CmpI)
def work_before_extending(op: IntBinary | CmpI, b: Builder) -> Outcome:
    """ext x & ext y  →  ext (x & y),  ext x == ext y  →  x == y"""
    x, y = op.lhs.owner, op.rhs.owner
    if not (isinstance(x, ExtSI | ExtUI) and isinstance(y, type(x)) and x.source.type is y.source.type):
        return None
    if isinstance(op, CmpI):
        return b(CmpI(x.source, y.source, predicate=op.predicate)) if op.predicate in ("eq", "ne") else None
    return convert(b, b(type(op)(x.source, y.source)), op.result.type, x.is_unsigned)


@DIALECT.pattern(CmpI)
def compare_extended_bit(op: CmpI, b: Builder) -> Outcome:
    """ext (x : i1) != 0  →  x"""
    inner = op.lhs.owner
    if op.predicate == "ne" and isinstance(inner, ExtSI | ExtUI) and inner.from_element is i1 and op.other_operand(0):
        return inner.source
    return None


@DIALECT.pattern(AddUIExtended, MulExtended)
def drop_unused_extension(op: AddUIExtended | MulExtended, b: Builder) -> Outcome:
    """low, unused = mul_extended x, y  →  low = muli x, y"""
    if op.results[1].users:
        return None
    low = b((MulI if isinstance(op, MulExtended) else AddI)(op.lhs, op.rhs))
    return [low, low]  # the second stands for the result that has no users


@DIALECT.pattern(AddUIExtended)
def add_zero(op: AddUIExtended, b: Builder) -> Outcome:
    """addui_extended x, 0  →  x, false"""
    return [x, b.constant(0, op.overflow.type)] if (x := op.other_operand(0)) else None


@DIALECT.pattern(MulF, DivF)
def cancel_negations(op: MulF | DivF, b: Builder) -> Outcome:
    """-x * -y  →  x * y"""
    if isinstance(x := op.lhs.owner, NegF) and isinstance(y := op.rhs.owner, NegF):
        op.set_operands([x.operand, y.operand])
        return op
    return None


@DIALECT.pattern(ExtSI, ExtUI, TruncI, IndexCast, IndexCastUI, SIToFP, UIToFP)
def skip_extension(op: Cast, b: Builder) -> Outcome:
    """cast (ext x)  →  cast x, unless a sign-extended number is then read as unsigned"""
    inner = op.source.owner
    if isinstance(inner, ExtUI) or (isinstance(inner, ExtSI) and not op.is_unsigned):
        return convert(b, inner.source, op.result.type, inner.is_unsigned)
    return None


@DIALECT.pattern(TruncI, Bitcast)
def merge_casts(op: TruncI | Bitcast, b: Builder) -> Outcome:
    """trunci (trunci x)  →  trunci x"""
    kind = type(op)
    return b(kind(inner.source, result=op.result.type)) if isinstance(inner := op.source.owner, kind) else None


@DIALECT.pattern(TruncF)
def skip_float_extension(op: TruncF, b: Builder) -> Outcome:
    """truncf (extf x)  →  truncf x,  since extending is exact"""
    inner = op.source.owner
    if not isinstance(inner, ExtF) or inner.to_element.width < 32 or inner.from_element.width <= op.to_element.width:
        return None
    op.source = inner.source
    return op


@DIALECT.pattern(ExtF)
def skip_rounding(op: ExtF, b: Builder) -> Outcome:
    """extf (truncf x)  →  x,  if both allow `contract`"""
    inner = op.source.owner
    if not isinstance(inner, TruncF) or inner.source.type is not op.result.type:
        return None
    return inner.source if _allows_contraction(op) and _allows_contraction(inner) else None


def _allows_contraction(cast: ExtF | TruncF) -> bool:
    flags = (cast.fastmath or "").split(",")
    return "fast" in flags or "contract" in flags


@DIALECT.pattern(CmpF)
def compare_as_integers(op: CmpF, b: Builder) -> Outcome:
    """sitofp x < 2.5  →  x < 3,  if the conversion is exact"""
    source, bound, relation = op.lhs.owner, op.rhs.constant, op.predicate[1:]
    if not (isinstance(source, SIToFP | UIToFP) and isinstance(bound, FloatAttr) and relation in NEGATED):
        return None
    width = source.from_element.width
    if not math.isfinite(bound.value) or width > source.to_element.format.fraction_bits:
        return None
    if relation in ("eq", "ne") and bound.value % 1:
        return b.constant(relation == "ne", i1)
    number = math.ceil(bound.value) if relation in ("lt", "ge") else math.floor(bound.value)
    lowest = 0 if source.is_unsigned else -(1 << width - 1)
    if not lowest <= number < lowest + (1 << width):
        return b.constant(getattr(operator, relation)(lowest, number), i1)
    prefix = "" if relation in ("eq", "ne") else "u" if source.is_unsigned else "s"
    return b(CmpI(source.source, b.constant(number, source.source.type), predicate=prefix + relation))


@DIALECT.pattern(Select)
def simplify_choices(op: Select, b: Builder) -> Outcome:
    """select (not c), x, y  →  select c, y, x,  select c, (select c, x, y), z  →  select c, x, z"""
    if negated := negation_of(op.condition):
        op.set_operands([negated, op.false_value, op.true_value])
        return op
    for arm in (1, 2):
        if isinstance(inner := op.operands[arm].owner, Select) and inner.condition is op.condition:
            op.set_operand(arm, inner.operands[arm])
            return op
    return None


@DIALECT.pattern(Select)
def select_zero_or_one(op: Select, b: Builder) -> Outcome:
    """select c, 1, 0  →  extui c,  select c, 0, 1  →  extui (not c)"""
    condition, yes, no = op.operands
    if not (SIGNLESS.accepts(yes.type) and condition.type is i1):
        return None
    if is_constant(yes, 0) and is_constant(no, 1):
        condition = b(XOrI(condition, b.constant(1, i1)))
    elif not (is_constant(yes, 1) and is_constant(no, 0)):
        return None
    return convert(b, condition, yes.type, unsigned=True)

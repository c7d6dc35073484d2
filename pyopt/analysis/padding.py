"""Whether a structured op gives the same results when its operands are padded, and its loops get longer.

Extra iterations of a parallel loop only write padding, which is dropped afterwards. Those of a reduction loop must
contribute the neutral element: 0 to a sum, or -inf to a maximum.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from math import isnan

from pyopt.analysis import structured
from pyopt.dialects import arith, linalg, vector
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    Block,
    Builder,
    ComplexType,
    Operation,
    ScalarAttr,
    ScalarType,
    Value,
    as_int,
    constant_attribute,
)
from pyopt.ir.affine import Dim

Padding = Mapping[int, Attribute]  # the element that each operand is padded with, by position


def padding_obstacle(op: linalg.Structured, loops: Collection[int], padding: Padding) -> str | None:
    """Why the extra iterations along these loops would do harm, if they would."""
    for loop in loops:
        if problem := _loop_obstacle(op, loop, padding):
            return f"padding loop {op.loop_names[loop]} {problem}"
    return None


def harmless_padding(op: linalg.Structured, loops: Collection[int], given: Padding) -> Padding:
    """`given`, completed with a value for each other operand: one that changes no result if there is one, or else 0."""
    arrays = [at for at, operand in enumerate(op.operands) if structured.is_array(operand) and at not in given]
    elements = {at: element for at in arrays if isinstance(element := op.operands[at].type.element, ScalarType)}
    complex_zeros = {
        at: ArrayAttr((constant_attribute(0, element.element),) * 2)
        for at in arrays
        if isinstance(element := op.operands[at].type.element, ComplexType)
    }

    def candidates() -> Iterator[Padding]:
        yield {at: constant_attribute(0, element) for at, element in elements.items()}
        yield {at: constant_attribute(1, element) for at, element in elements.items()}
        for combiner, element in product(structured.combiners(op) or (), set(elements.values())):
            neutral = vector.neutral(combiner.kind, element)
            yield {at: constant_attribute(neutral if own is element else 0, own) for at, own in elements.items()}

    options = [{**complex_zeros, **candidate, **given} for candidate in candidates()]
    return next((option for option in options if not padding_obstacle(op, loops, option)), options[0])


def _loop_obstacle(op: linalg.Structured, loop: int, padding: Padding) -> str | None:
    if structured.has_side_effects(op):
        return "would repeat the side effects of its body"
    known = _constants_in_padding(op, loop, padding)
    for inner in op.body.walk():
        is_divisor_safe = isinstance(inner, arith.Elementwise) and (_number(known, inner.operands[-1]) or 0) > 0
        if (inner.can_trap() or inner.effects()) and not is_divisor_safe:
            return f"would run '{inner.name}' on padding, where it may be undefined"
    if structured.is_independent(op, loop):
        return None
    combiners = structured.combiners(op)
    if combiners is None:
        return "would add steps to a computation that is no plain reduction"
    for kind, _, contribution in combiners:
        number, neutral = _number(known, contribution), vector.neutral(kind, contribution.type)
        if number is None or not (number == neutral or (isnan(number) and isnan(neutral))):
            return f"would change its '{kind}' reduction: the padding does not make the neutral element"
    return None


def _number(known: Mapping[Value, Attribute], value: Value) -> float | None:
    constant = known.get(value) or value.constant
    return constant.value if isinstance(constant, ScalarAttr) else None


def _constants_in_padding(op: linalg.Structured, loop: int, padding: Padding) -> dict[Value, Attribute]:
    """The values of the body that are constant in the extra iterations, found by folding a scratch copy of it."""
    scratch = Block()
    b, copies = Builder(scratch), dict[Value, Value]()
    for at, (operand, map, argument) in enumerate(zip(op.inputs, op.maps, op.body_arguments, strict=False)):
        if not structured.is_array(operand):
            copies[argument] = operand
        elif at in padding and Dim(loop) in map.results:
            copies[argument] = b.materialize(padding[at])
    for inner in op.body.ops[:-1]:
        copy = b.insert(inner.clone(copies))
        copies.update(zip(inner.results, _folded(b, copy), strict=True))
    known = {value: copy.constant for value, copy in copies.items() if copy.constant}
    for copy in scratch:
        copy.erase()
    return known


def _folded(b: Builder, op: Operation) -> list[Value]:
    if isinstance(op, arith.MulI) and (zeros := [operand for operand in op.operands if as_int(operand) == 0]):
        return zeros[:1]
    return b.folded(op) or op.results

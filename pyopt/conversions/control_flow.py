"""Loops and branches around formulas. Each takes the terms that it carries, and gives their final values.

A body is a Python function that is called once, while the terms' builder stands inside the new op.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from pyopt.conversions.formulas import Term
from pyopt.dialects import scf
from pyopt.ir import Block, Builder, Index, Value, types_of

Body = Callable[..., Sequence[Term]]


def terms(b: Builder, values: Iterable[Value]) -> list[Term]:
    return [Term(b, value) for value in values]


def values_of(terms: Iterable[Term]) -> list[Value]:
    return [term.value for term in terms]


@contextmanager
def _inside(b: Builder, block: Block) -> Iterator[list[Term]]:
    outside, b.place = b.place, block
    yield terms(b, block.arguments)
    b.place = outside


def _block(b: Builder, arguments: Sequence[Value], body: Body) -> Block:
    block = Block(types_of(arguments))
    with _inside(b, block) as given:
        b.insert(scf.Yield(values_of(body(*given))))
    return block


def for_range(start: Term, stop: Term, carried: Sequence[Term], body: Body, step: Term | int = 1) -> list[Term]:
    """`body(position, *carried)` gives the next carried terms."""
    b, bounds, inits = start.b, values_of([start, stop, start.like(step)]), values_of(carried)
    return terms(b, b.insert(scf.For(*bounds, inits, body=_block(b, [start.value, *inits], body))).results)


def for_each(b: Builder, sizes: Sequence[Index], carried: Sequence[Term], body: Body) -> Sequence[Term]:
    """`body(point, *carried)` for each point of a shape, in row-major order."""

    def nest(point: list[Term], *carried: Term) -> Sequence[Term]:
        if len(point) == len(sizes):
            return body(point, *carried)
        start, stop = terms(b, b.indices([0, sizes[len(point)]]))
        return for_range(start, stop, carried, lambda position, *carried: nest([*point, position], *carried))

    return nest([], *carried)


def while_true(condition: Callable[..., Term], carried: Sequence[Term], body: Body) -> list[Term]:
    b, inits = carried[0].b, values_of(carried)
    before = Block(types_of(inits))
    with _inside(b, before) as given:
        b.insert(scf.Condition(condition(*given).value, before.arguments))
    loop = scf.While(inits, outputs=types_of(inits), before=before, after=_block(b, inits, body))
    return terms(b, b.insert(loop).results)


def if_else(condition: Term, then: Body, otherwise: Body) -> list[Term]:
    b = condition.b
    first, second = _block(b, [], then), _block(b, [], otherwise)
    choice = scf.If(condition.value, outputs=types_of(first.terminator.operands), then_block=first, else_block=second)
    return terms(b, b.insert(choice).results)

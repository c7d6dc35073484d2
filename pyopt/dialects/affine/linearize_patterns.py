"""Canonical patterns for affine.linearize_index and affine.delinearize_index, which mostly cancel each other."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.dialects.affine.arithmetic import Apply, DelinearizeIndex, LinearizeIndex
from pyopt.dialects.affine.builders import apply, compose
from pyopt.ir import AffineMap, Builder, Dialect, Index, Value, as_int, index, split_indices
from pyopt.ir.affine import Expr, dims
from pyopt.rewrite import Outcome

DIALECT = Dialect("affine")


def _linearize(b: Builder, digits: Sequence[Value], basis: Sequence[Index], disjoint: bool) -> Value:
    static, dynamic = split_indices(basis)
    return b(LinearizeIndex(digits, dynamic, static_basis=static, disjoint=disjoint))


def _delinearize(b: Builder, linear: Value, basis: Sequence[Index], count: int) -> list[Value]:
    if count == 1:
        return [linear]
    static, dynamic = split_indices(basis)
    return b.insert(DelinearizeIndex(linear, dynamic, static_basis=static, multi_index=[index] * count)).results


def _outer_bound(op: DelinearizeIndex | LinearizeIndex) -> list[Index]:
    """The radix of the outermost digit, if the op has it."""
    return op.basis[: len(op.basis) - len(op.inner_basis)]


def _product(radices: Sequence[Index]) -> int | None:
    numbers = [radix for radix in radices if isinstance(radix, int)]
    return math.prod(numbers) if len(numbers) == len(radices) and math.prod(numbers) < 2**63 else None


@DIALECT.pattern(DelinearizeIndex)
def zero_unit_digits(op: DelinearizeIndex, b: Builder) -> Outcome:
    """delinearize i into (4, 1, 8)  →  the same into (4, 8), with 0 in the middle"""
    if 1 not in op.inner_basis:
        return None
    kept = [radix for radix in op.inner_basis if radix != 1]
    digits = iter(_delinearize(b, op.linear_index, _outer_bound(op) + kept, 1 + len(kept)))
    return [next(digits), *(b.index(0) if radix == 1 else next(digits) for radix in op.inner_basis)]


@DIALECT.pattern(LinearizeIndex)
def drop_zero_digits(op: LinearizeIndex, b: Builder) -> Outcome:
    """linearize [0, x, y, z] by (2, 4, 1, 8)  →  linearize [x, z] by (4, 8),  if y must be 0"""
    if len(op.multi_index) < 2:
        return None
    first, *rest = op.multi_index
    if as_int(first) == 0 and not any(isinstance(user, DelinearizeIndex) for user in op.result.users):
        return _linearize(b, rest, op.inner_basis, op.disjoint)
    pairs = zip(rest, op.inner_basis, strict=True)
    kept = [(digit, radix) for digit, radix in pairs if radix != 1 or not (op.disjoint or as_int(digit) == 0)]
    if len(kept) == len(rest):
        return None
    digits, basis = [first, *(digit for digit, _ in kept)], _outer_bound(op) + [radix for _, radix in kept]
    return _linearize(b, digits, basis, op.disjoint)


@DIALECT.pattern(LinearizeIndex)
def join_digits_again(op: LinearizeIndex, b: Builder) -> Outcome:
    """linearize [x, (delinearize i into (2, 3))...] by (9, 2, 3)  →  linearize [x, i] by (9, 6)"""
    digits, bound = op.multi_index, _outer_bound(op)
    for start, digit in enumerate(digits):
        if not isinstance(split := digit.owner, DelinearizeIndex) or len(split.results) < 2:
            continue
        end, inner = start + len(split.results), op.inner_basis
        if digits[start:end] != split.results or inner[start : end - 1] != split.inner_basis:
            continue
        if start == 0:
            basis = inner[end - 1 :]
        elif (joined := _product(inner[start - 1 : end - 1])) is not None:
            basis = [*bound, *inner[: start - 1], joined, *inner[end - 1 :]]
        else:
            continue
        return _linearize(b, [*digits[:start], split.linear_index, *digits[end:]], basis, op.disjoint)
    return None


@DIALECT.pattern(DelinearizeIndex)
def split_last_digit(op: DelinearizeIndex, b: Builder) -> Outcome:
    """delinearize (linearize disjoint [x, y] by (4, 64)) into (4, 8, 8)  →  x, delinearize y into (8, 8)"""
    joined, inner = op.linear_index.owner, op.inner_basis
    if not isinstance(joined, LinearizeIndex) or not joined.disjoint:
        return None
    if not joined.inner_basis or len(joined.result.users) != 1:
        return None
    for count in range(1, len(inner) + 1):
        tail = inner[-count:]
        if joined.basis[-1] == (tail[0] if count == 1 else _product(tail)):
            head = _linearize(b, joined.multi_index[:-1], joined.basis[:-1], disjoint=True)
            leading = _delinearize(b, head, op.basis[:-count], len(op.results) - count)
            return leading + _delinearize(b, joined.multi_index[-1], tail, count)
    return None


@DIALECT.pattern(Apply)
def add_digits_up(op: Apply, b: Builder) -> Outcome:
    """apply (x * 8 + y) of x, y = delinearize i into (4, 8)  →  i"""
    for last in op.operands:
        split = last.owner
        if not isinstance(split, DelinearizeIndex) or last is not split.results[-1] or not _product(split.inner_basis):
            continue
        # Write the last digit as the index minus the other digits, and see whether those cancel.
        operands = list(dict.fromkeys([*op.operands, *split.results, split.linear_index]))
        leaves = dict(zip(operands, dims(len(operands)), strict=True))
        rest: Expr = leaves[split.linear_index]
        for at, digit in enumerate(split.results[:-1]):
            rest -= leaves[digit] * (_product(split.inner_basis[at:]) or 1)
        (expr,) = op.map.substitute([rest if value is last else leaves[value] for value in op.operands])
        if set(split.results).isdisjoint(compose(AffineMap.of(len(operands), [expr]), operands)[1]):
            return b.index(apply(b, expr, operands))
    return None

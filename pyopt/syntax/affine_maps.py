"""Builds affine expressions, maps and sets from their rules in attributes.lark."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pyopt.ir import AffineMap, Error, IntegerSet
from pyopt.ir.affine import OPERATORS, Constant, Dim, Expr, Symbol
from pyopt.ir.interned import MAX_NESTING, TOO_DEEP
from pyopt.syntax.tree import Name, builds

# An expression before its names are known: an int, an identifier, a %value, ("symbol", %value), or a chain.
ExprNode = Any
Inputs = tuple[list[str], list[str] | None]
CHAIN_OPERATORS = OPERATORS | {"-": operator.sub}

builds("affine_negation")(lambda operand: [operand, "*", -1])
builds("affine_symbol")(lambda value: ("symbol", value))


def build_expression(node: ExprNode, leaf: Callable[[Any], Expr], depth: int = 0) -> Expr:
    """`leaf` gives the dimension or symbol for an identifier, a %value or ("symbol", %value)."""
    if isinstance(node, int):
        if node >= 2**63:
            raise Error("constant too large for index")
        return Constant(int(node))
    if not isinstance(node, list):
        return leaf(node)
    if depth > MAX_NESTING:
        raise Error(TOO_DEEP)
    result = build_expression(node[0], leaf, depth + 1)
    for kind, operand in zip(node[1::2], node[2::2], strict=True):
        rhs = build_expression(operand, leaf, depth + 1)
        if rhs.dims and kind not in "+-" and (kind != "*" or result.dims):
            raise Error(f"non-affine expression: '{kind}' needs a constant or symbolic operand, on the right to divide")
        result = CHAIN_OPERATORS[kind](result, rhs)
    return result


def _scope(inputs: Inputs) -> tuple[int, int, Callable[[str | Name], Expr]]:
    dims, symbols = inputs[0], inputs[1] or []
    known: dict[object, Expr] = {name: Dim(at) for at, name in enumerate(dims)}
    known |= {name: Symbol(at) for at, name in enumerate(symbols)}
    if len(known) < len(dims) + len(symbols):
        raise Error("a dimension or symbol is named twice")

    def leaf(name: str | Name) -> Expr:
        if name not in known:
            raise Error(f"use of undeclared identifier '{name if isinstance(name, str) else name[0]}'")
        return known[name]

    return len(dims), len(symbols), leaf


@builds("affine_map")
def affine_map(inputs: Inputs, results: list[ExprNode]) -> AffineMap:
    num_dims, num_symbols, leaf = _scope(inputs)
    return AffineMap(num_dims, num_symbols, tuple(build_expression(node, leaf) for node in results))


@builds("SIMPLE_MAP")
@lru_cache(1024)
def _simple_map(text: str) -> AffineMap:
    if not (found := re.fullmatch(r"affine_map<\(([a-z]\d*(?:, [a-z]\d*)*)\) -> \(([a-z]\d*(?:, [a-z]\d*)*)\)>", text)):
        raise Error("expected a map that only picks dimensions")
    return affine_map((found[1].split(", "), None), found[2].split(", "))


@builds("affine_set")
def affine_set(inputs: Inputs, constraints: list[tuple[ExprNode, list[str], ExprNode]]) -> IntegerSet:
    num_dims, num_symbols, leaf = _scope(inputs)
    built = []
    for left, relation, right in constraints:
        lhs, rhs = build_expression(left, leaf), build_expression(right, leaf)
        built.append((rhs - lhs if relation[0] == "<" else lhs - rhs, relation[0] == "="))
    return IntegerSet(num_dims, num_symbols, tuple(built) or ((Constant(0), True),))

"""Seeded random arguments for a function."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from itertools import count, cycle

import numpy as np

from pyopt.analysis.arguments import ArgumentAxis, ExtentRules, extent_rules
from pyopt.dialects import func
from pyopt.interpreter import OutOfSteps
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import FloatType, ScalarType, Shape, ShapedType, Type, element_of, i32, index

LARGEST_EXTENT = 9
MOST_ELEMENTS = 1 << 22
SPECIAL_FLOATS = (np.nan, 0.0, -0.0, np.inf, -np.inf, 1.0)


def is_plain(type: Type) -> bool:
    """Whether its values are numbers, or ranked arrays of numbers."""
    return isinstance(type.element if isinstance(type, ShapedType) else type, ScalarType)


def random_arguments(function: func.Func, with_special_floats: bool) -> Iterator[list[Data]]:
    """An endless series of argument lists. The caller runs each, to learn whether the function is defined on it.

    Every other try has special values, in an order in which two arguments meet with each pair of them.
    Two in four give all free extents one size, which suits most functions.
    One in three has only small positive numbers, for shifts and roots. An index is mostly a position or a size.
    """
    random = np.random.default_rng(zlib.crc32(function.sym_name.encode(errors="replace")))
    rules, types = extent_rules(function), function.data_signature.inputs
    shapes = {_shape(value.type) for op in function.walk() for value in op.operands}
    mentioned = sorted({extent for shape in shapes for extent in shape if extent and extent <= 256})
    axes = [ArgumentAxis(at, dim) for at, type in enumerate(types) for dim, n in enumerate(_shape(type)) if n is None]
    for attempt in count():
        choices = list(range(1, LARGEST_EXTENT + 1))
        if attempt >= 8:  # the function may work only on the extents that its own types have
            choices += mentioned * 2
        sizes = random.choice(choices, 1 if attempt % 4 >= 2 else len(axes) + 1).tolist()
        extents = dict(zip(axes, cycle(sizes)))
        fit_extents(extents, rules)
        arguments = []
        for at, type in enumerate(types):
            known = [
                extents[ArgumentAxis(at, dim)] if extent is None else extent for dim, extent in enumerate(_shape(type))
            ]
            bounds = (1, 7) if attempt % 3 == 2 else (-20, 20)
            if element_of(type) is index:
                bounds = 0, sizes[-1]
            values = _random_array(random, known, element_of(type), bounds)
            if attempt % 2 and (with_special_floats or not isinstance(element_of(type), FloatType)):
                lap, turn = divmod(attempt // 2, len(SPECIAL_FLOATS))
                _add_special_values(random, values, element_of(type), first=turn + at * lap)
            arguments.append(values)
        yield arguments


def _shape(type: Type) -> Shape:
    return type.shape if isinstance(type, ShapedType) else ()


def fit_extents(extents: dict[ArgumentAxis, int], rules: ExtentRules) -> None:
    """Change the extents so that they meet the rules: those that must be equal are, and each window fits."""
    peers = {axis: axes for axes, _ in rules.shared for axis in axes}
    for axes, fixed in rules.shared:
        extents |= dict.fromkeys(axes, extents[axes[0]] if fixed is None else fixed)
    for axis, subscript, loops in rules.windows:
        last = subscript.evaluate([(loop if isinstance(loop, int) else extents[loop]) - 1 for loop in loops])
        extents |= dict.fromkeys(peers.get(axis, [axis]), max(extents[axis], last + 1))


def _random_array(random: np.random.Generator, shape: list[int], element: Type, bounds: tuple[int, int]) -> Data:
    if math.prod(shape) > MOST_ELEMENTS:
        raise OutOfSteps("an argument is too large")
    is_float = isinstance(element, FloatType)
    values = random.uniform(*bounds, shape) / 4 if is_float else random.integers(*bounds, shape, endpoint=True)
    return np.array(numbers(element).fit(values))


def _add_special_values(random: np.random.Generator, values: Data, element: Type, first: int) -> None:
    """Overwrite some elements with the type's special values, taken in turn from number `first` on.

    A large array gets only a few, or every sum over it would be NaN.
    """
    places = random.choice(values.size, round(values.size**0.25), replace=False)
    special = _special_values(element).take(first + np.arange(len(places)), mode="wrap")
    values.flat[places] = numbers(element).fit(special)


def _special_values(element: Type) -> Data:
    if isinstance(element, FloatType):
        return np.array(SPECIAL_FLOATS)
    # Passes may assume that index arithmetic does not overflow, so its extremes are those of 32 bits.
    held = numbers(i32 if element is index else element)
    return np.array([0, 1, -1, held.least, held.most, 2], object)

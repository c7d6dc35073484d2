"""Random vector ops give the same compiled as interpreted. The numbers are small integers, so all results are exact."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from random import Random

import numpy as np
import pytest

import pyopt

CASES = 30
FLAT = "memref<512xi32>"
STRIDED = "memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>"
KINDS = {"i32": "add mul and or xor minsi maxsi minui maxui", "f32": "add minnumf maxnumf minimumf maximumf"}


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def vector(shape: Sequence[int], element: str = "i32") -> str:
    return f"vector<{''.join(f'{extent}x' for extent in shape)}{element}>"


def shaped(shape: Sequence[int], element: str) -> str:
    return vector(shape, element) if shape else element


def picking(count: int, dims: Iterable[int | None]) -> str:
    inputs, results = listed(f"d{n}" for n in range(count)), listed(0 if n is None else f"d{n}" for n in dims)
    return f"affine_map<({inputs}) -> ({results})>"


class Case:
    """The text of a function that reads %input, and writes %output and perhaps one of two 3-D memrefs."""

    def __init__(self, random: Random) -> None:
        self.random, self.lines = random, list[str]()

    def add(self, op: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {op}")
        return f"%v{len(self.lines) - 1}"

    def index(self, number: int) -> str:
        constant = self.add(f"arith.constant {number} : index")
        return self.random.choice([constant, self.add(f"arith.addi {constant}, %zero : index")])

    def shape(self, least: int, most: int) -> list[int]:
        return [self.random.choice([1, 2, 3, 4, 5]) for _ in range(self.random.randint(least, most))]

    def value(self, shape: Sequence[int], element: str = "i32") -> str:
        row = vector([math.prod(shape)])
        value = self.add(f"vector.load %input[{self.index(self.random.randrange(99))}] : {FLAT}, {row}")
        if shape:
            value = self.add(f"vector.shape_cast {value} : {row} to {vector(shape)}")
        else:
            value = self.add(f"vector.extract {value}[0] : i32 from {row}")
        cast = {"f32": "sitofp", "i8": "trunci", "i1": "trunci"}.get(element)
        return self.add(f"arith.{cast} {value} : {shaped(shape, 'i32')} to {shaped(shape, element)}") if cast else value

    def mask(self, shape: Sequence[int]) -> str:
        if self.random.random() < 0.4:
            return self.value(shape, "i1")
        bounds = listed(self.index(self.random.randint(extent - 2, extent + 1)) for extent in shape)
        return self.add(f"vector.create_mask {bounds} : {vector(shape, 'i1')}")

    def maybe_masked(self, op: str, shape: Sequence[int], result: str) -> str:
        if self.random.random() < 0.6:
            return op
        return f"vector.mask {self.mask(shape)} {{ {op} }} : {vector(shape, 'i1')}{result and f' -> {result}'}"

    def keep(self, value: str, shape: Sequence[int], element: str = "i32") -> None:
        if element == "f32":
            value = self.add(f"arith.fptosi {value} : {shaped(shape, 'f32')} to {shaped(shape, 'i32')}")
        row = vector([math.prod(shape)])
        value = self.add(f"vector.{'shape_cast' if shape else 'broadcast'} {value} : {shaped(shape, 'i32')} to {row}")
        self.lines.append(f"vector.store {value}, %output[%zero] : {FLAT}, {row}")

    def text(self, name: str) -> str:
        parameters = f"%input: {FLAT}, %output: {FLAT}, %dense: memref<5x5x5xi32>, %strided: {STRIDED}, %zero: index"
        return "\n".join([f"func.func @{name}({parameters}) {{", *self.lines, "return }"])


def transfer(case: Case) -> None:
    random, shape = case.random, case.shape(1, 3)
    is_read = random.random() < 0.5
    dims = [None if is_read and random.random() < 0.2 else dim for dim in random.sample(range(3), len(shape))]
    starts = [random.randrange(5) for _ in range(3)]
    fits = [dim is None or (starts[dim] + n <= 5 and random.random() < 0.7) for dim, n in zip(dims, shape, strict=True)]
    base, type = random.choice([("%dense", "memref<5x5x5xi32>"), ("%strided", STRIDED)])
    place = f"{base}[{listed(map(case.index, starts))}]"
    attributes = f"{{permutation_map = {picking(3, dims)}, in_bounds = [{listed(fits).lower()}]}}"
    lanes = [shape[dims.index(dim)] for dim in range(3) if dim in dims] or [1]
    if is_read:
        read = f"vector.transfer_read {place}, {case.value([])} {attributes} : {type}, {vector(shape)}"
        case.keep(case.add(case.maybe_masked(read, lanes, vector(shape))), shape)
    else:
        write = f"vector.transfer_write {case.value(shape)}, {place} {attributes} : {vector(shape)}, {type}"
        case.lines.append(case.maybe_masked(write, lanes, ""))


def contraction(case: Case) -> None:
    random, extents = case.random, [min(extent, 3) for extent in case.shape(1, 4)]
    roles = ["lr", *(random.choice(["lr", "lra", "la", "ra"]) for _ in extents[1:])]  # which operands have each loop
    random.shuffle(roles)
    loops = [[loop for loop, role in enumerate(roles) if operand in role] for operand in "lra"]
    for own in loops:
        random.shuffle(own)
    lhs, rhs, acc = ([extents[loop] for loop in own] for own in loops)
    narrow, wide = random.choice([("i32", "i32"), ("i8", "i32"), ("f32", "f32")])

    def factor(shape: list[int]) -> str:
        if narrow != "i32" or len(shape) > 3:
            return case.value(shape, narrow)
        map = picking(3, random.sample(range(3), len(shape)))
        place = f"%dense[{listed(case.index(random.randrange(4)) for _ in range(3))}], {case.value([])}"
        return case.add(
            f"vector.transfer_read {place} {{permutation_map = {map}}} : memref<5x5x5xi32>, {vector(shape)}"
        )

    maps = listed(picking(len(roles), own) for own in loops)
    iterators = listed('"parallel"' if "a" in role else '"reduction"' for role in roles)
    kind = random.choice(["add", random.choice(KINDS[wide].split())])
    traits = f"{{indexing_maps = [{maps}], iterator_types = [{iterators}], kind = #vector.kind<{kind}>}}"
    types = f"{vector(lhs, narrow)}, {vector(rhs, narrow)} into {shaped(acc, wide)}"
    op = f"vector.contract {traits} {factor(lhs)}, {factor(rhs)}, {case.value(acc, wide)} : {types}"
    case.keep(case.add(case.maybe_masked(op, extents, shaped(acc, wide))), acc, wide)


def reduction(case: Case) -> None:
    random, shape = case.random, case.shape(1, 3)
    dims = random.sample(range(len(shape)), random.randint(1, len(shape)))
    kept, element = [extent for dim, extent in enumerate(shape) if dim not in dims], random.choice(list(KINDS))
    operands = f"<{random.choice(KINDS[element].split())}>, {case.value(shape, element)}, {case.value(kept, element)}"
    op = f"vector.multi_reduction {operands} {dims} : {vector(shape, element)} to {shaped(kept, element)}"
    case.keep(case.add(case.maybe_masked(op, shape, shaped(kept, element))), kept, element)


def rearrangement(case: Case) -> None:
    """A transpose, a slice, an insertion at a position that may be dynamic, a broadcast and a reshape."""
    random, source = case.random, case.shape(1, 3)
    order = random.sample(range(len(source)), len(source))
    whole = [source[dim] for dim in order]
    value = case.add(f"vector.transpose {case.value(source)}, {order} : {vector(source)} to {vector(whole)}")
    sizes = [random.randint(1, extent) for extent in whole]

    def window() -> str:
        offsets = [random.randint(0, extent - size) for extent, size in zip(whole, sizes, strict=True)]
        return f"offsets = {offsets}, strides = {[1] * len(sizes)}"

    part = case.add(
        f"vector.extract_strided_slice {value} {{{window()}, sizes = {sizes}}} : {vector(whole)} to {vector(sizes)}"
    )
    value = case.add(
        f"vector.insert_strided_slice {part}, {value} {{{window()}}} : {vector(sizes)} into {vector(whole)}"
    )
    depth = random.randint(1, len(whole))
    origin, target = (listed(case.index(random.randrange(extent)) for extent in whole[:depth]) for _ in range(2))
    part = case.add(f"vector.extract {value}[{origin}] : {shaped(whole[depth:], 'i32')} from {vector(whole)}")
    value = case.add(f"vector.insert {part}, {value}[{target}] : {shaped(whole[depth:], 'i32')} into {vector(whole)}")
    wide = [2, *(max(extent, 2) for extent in whole)]
    case.keep(case.add(f"vector.broadcast {value} : {vector(whole)} to {vector(wide)}"), wide)


@pytest.mark.parametrize("passes", ["", "-canonicalize"])
@pytest.mark.parametrize("build", [transfer, contraction, reduction, rearrangement])
def test_compiled_code_agrees_with_the_interpreter(build: Callable[[Case], None], passes: str) -> None:
    random = Random(build.__name__ + passes)
    cases = {f"case{number}": Case(random) for number in range(CASES)}
    for case in cases.values():
        build(case)
    text = "\n".join(case.text(name) for name, case in cases.items())
    programs = pyopt.compile(text, passes), pyopt.interpret(text)
    numbers = np.random.default_rng(0).integers(-9, 10, (4, 512), dtype=np.int32)
    for name, case in cases.items():
        compiled, interpreted = memories = numbers.copy(), numbers.copy()
        for program, (input, output, dense, strided) in zip(programs, memories, strict=True):
            program[name](input, output, dense[:125].reshape(5, 5, 5), strided[:250:2].reshape(5, 5, 5).T, 0)
        np.testing.assert_array_equal(compiled, interpreted, err_msg=case.text(name))

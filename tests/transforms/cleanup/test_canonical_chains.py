"""Random chains of ops that move elements about give the same after -canonicalize."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyopt

EXTENTS = (1, 1, 2, 3, 4)


def spell(kind, shape):
    return f"{kind}<{''.join(f'{extent}x' for extent in shape)}i32>"


def factors(random, number, count):
    """Random extents with that product."""
    shape = [1] * count
    for prime in 2, 3, 5, 7:
        while number % prime == 0:
            shape[random.randrange(count)] *= prime
            number //= prime
    shape[-1] *= number
    return shape


def vector_step(random, old, name, number):
    """Lines that make `%v{number}` from `name`, and its shape."""
    new, rank, was = f"%v{number}", len(old), spell("vector", old)
    sizes = [random.randint(1, extent) for extent in old]
    offsets = [random.randint(0, extent - size) for extent, size in zip(old, sizes, strict=True)]
    match random.randrange(8):
        case 0 if rank > 1:
            depth = random.randint(1, rank - 1)
            shape, position = old[depth:], [random.choice([str(at), "%zero"]) for at in offsets[:depth]]
            return f"{new} = vector.extract {name}[{', '.join(position)}] : {spell('vector', shape)} from {was}", shape
        case 1:
            window = f"offsets = {offsets}, sizes = {sizes}, strides = {[1] * rank}"
            return (
                f"{new} = vector.extract_strided_slice {name} {{{window}}} : {was} to {spell('vector', sizes)}",
                sizes,
            )
        case 2:
            order = random.sample(range(rank), rank)
            shape = [old[dim] for dim in order]
            return f"{new} = vector.transpose {name}, {order} : {was} to {spell('vector', shape)}", shape
        case 3 if rank < 4:
            shape = random.choices(EXTENTS, k=random.randrange(2)) + [
                random.choice(EXTENTS) if n == 1 else n for n in old
            ]
            return f"{new} = vector.broadcast {name} : {was} to {spell('vector', shape)}", shape
        case 4:
            mask = [random.randrange(2 * old[0]) for _ in range(random.randint(1, 3))]
            return f"{new} = vector.shuffle {name}, {name} {mask} : {was}, {was}", [len(mask), *old[1:]]
        case 5:
            part = spell("vector", sizes[random.randrange(rank) :])
            window = f"offsets = {offsets}, strides = {[1] * part.count('x')}"
            made = random.choice([f"arith.constant dense<{-number}>", "vector.broadcast %x : i32 to"]).replace(
                ">", "> :"
            )
            insertion = f"vector.insert_strided_slice {new}p, {name} {{{window}}} : {part} into {was}"
            return f"{new}p = {made} {part}\n{new} = {insertion}", old
        case 6:
            return f"{new} = vector.insert %x, {name} {offsets} : i32 into {was}", old
    shape = [extent for extent in old if extent != 1] if random.randrange(3) else factors(random, math.prod(old), 2)
    shape.insert(random.randint(0, len(shape)), 1)
    return f"{new} = vector.shape_cast {name} : {was} to {spell('vector', shape)}", shape


def vector_chain(random):
    first = random.choices(EXTENTS, k=random.randint(1, 3))
    type, numbers = spell("vector", first), np.arange(math.prod(first)).reshape(first)
    start = f"%c = arith.constant dense<{numbers.tolist()}> : {type}\n"
    choices = [f"{start} %b = vector.broadcast %x : i32 to {type}\n %v0 = arith.addi %c, %b : {type}"] * 3
    lines, shape = [random.choice([*choices, start.replace("%c", "%v0")])], first
    for number in range(1, random.randint(3, 6)):
        line, shape = vector_step(random, shape, f"%v{number - 1}", number)
        lines.append(line)
    lines.append(f"%e = tensor.empty() : {spell('tensor', shape)}")
    where = ", ".join(["%zero"] * len(shape))
    lines.append(
        f"%r = vector.transfer_write %v{number}, %e[{where}] : {spell('vector', shape)}, {spell('tensor', shape)}"
    )
    body, type = "\n".join(lines), spell("tensor", shape)
    text = f"func.func @f(%x: i32, %zero: index) -> {type} {{ {body}\n return %r : {type} }}"
    return text, [100, 0]


def regroup_chain(random):
    """A dimension is (its extent, whether its type hides that)."""

    def spelled(dims):
        return spell(kind, ["?" if is_hidden else extent for extent, is_hidden in dims])

    kind, lines = random.choice(["tensor", "memref"]), []
    first = dims = [(random.choice((1, 2, 4, 6)), not random.randrange(4)) for _ in range(random.randint(1, 4))]
    for number in range(1, random.randint(3, 5)):
        if random.randrange(2):
            cuts = sorted({0, len(dims), *random.choices(range(len(dims)), k=2)})
            groups = [list(range(start, end)) for start, end in pairwise(cuts)]
            new = [(math.prod(dims[at][0] for at in group), any(dims[at][1] for at in group)) for group in groups]
            text = f"collapse_shape %v{number - 1} {groups}"
        else:
            groups, new = [], []
            for extent, is_hidden in dims:
                parts = factors(random, extent, random.randint(1, 2))
                hidden = random.randrange(len(parts)) if is_hidden else None
                groups.append(list(range(len(new), len(new) + len(parts))))
                new += [(part, at == hidden) for at, part in enumerate(parts)]
            lines += [f"%s{number}_{at} = arith.addi %zero, %c{extent} : index" for at, (extent, _) in enumerate(new)]
            sizes = ", ".join(f"%s{number}_{at}" if is_hidden else str(n) for at, (n, is_hidden) in enumerate(new))
            text = f"expand_shape %v{number - 1} {groups} output_shape [{sizes}]"
        lines.append(f"%v{number} = {kind}.{text} : {spelled(dims)} into {spelled(new)}")
        dims = new
    array = np.arange(math.prod(extent for extent, _ in first), dtype=np.int32).reshape([n for n, _ in first])
    constants = [f"%c{n} = arith.constant {n} : index" for n in range(1, array.size + 1) if array.size % n == 0]
    body = "\n".join([*constants, *lines, f"return %v{number} : {spelled(dims)}"])
    text = f"func.func @f(%v0: {spelled(first)}, %zero: index) -> {spelled(dims)} {{ {body} }}"
    return text, [array, 0]


@pytest.mark.fuzz
@pytest.mark.parametrize("chain", [vector_chain, regroup_chain])
@given(random=st.randoms(use_true_random=True))
def test_chain_keeps_its_meaning(chain, random):
    text, arguments = chain(random)
    wanted, got = (pyopt.interpret(text, passes).f(*arguments) for passes in ("", "-canonicalize"))
    assert np.array_equal(got, wanted), text

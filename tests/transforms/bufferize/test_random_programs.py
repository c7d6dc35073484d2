"""Random programs on tensors mean the same once bufferized, leave their arguments alone, and leak nothing."""

import random

import numpy as np
import pytest

from pyopt.interpreter import Interpreter
from pyopt.ir import verify
from pyopt.rewrite import canonical_patterns, simplify
from pyopt.syntax import parse
from pyopt.transforms.bufferize import bufferize

SIZES = (2, 4, 8)
FUNCTIONS = """
#same = affine_map<(i) -> (i)>
func.func private @both(%a: tensor<4xi32>, %b: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %x = tensor.extract %b[%c0] : tensor<4xi32>
  %r = tensor.insert %x into %a[%c0] : tensor<4xi32>
  return %r, %b : tensor<4xi32>, tensor<4xi32>
}
"""


def typed(*sizes):
    return ", ".join(f"tensor<{size}xi32>" for size in sizes)


class Program:
    """Each `make_` method writes a few lines, and gives the name of a new tensor of the size that it is asked for."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.count, self.depth = [], 0, 0
        self.tensors = {size: [f"%t{size}"] for size in SIZES}
        self.bits = ["%c0", "%c1", "%bit"]  # indices that are 0 or 1

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def pick(self, size):
        """Mostly a recent tensor, so that there are chains to do in place."""
        return self.random.choice(self.tensors[size][-self.random.choice([1, 1, 2, 20]) :])

    def scalar(self):
        size = self.random.choice(SIZES)
        element = self.emit(f"tensor.extract {self.pick(size)}[{self.random.choice(self.bits)}] : {typed(size)}")
        return self.emit(f"arith.addi {element}, {self.emit(f'arith.constant {self.count} : i32')} : i32")

    def window(self, size):
        return f"[{self.random.choice(self.bits)}] [{size // 2}] [{self.random.choice([1, 2])}]"

    def grow(self, count):
        makers = [
            name for name in dir(self) if name.startswith("make_") or (name.startswith("nest_") and self.depth < 2)
        ]
        for _ in range(count):
            size = self.random.choice(SIZES)
            if name := getattr(self, self.random.choice(makers))(size):
                self.tensors[size].append(name)

    def region(self, arguments, sizes, ending, bit=None):
        outer = self.tensors, self.bits
        self.tensors = {size: list(names) for size, names in self.tensors.items()}
        self.bits = self.bits + [bit] * 3 if bit else self.bits
        for name, size in arguments:
            self.tensors[size].append(name)
        self.depth += 1
        self.grow(self.random.randrange(5))
        self.lines.append(ending([self.pick(size) for size in sizes]))
        self.depth -= 1
        self.tensors, self.bits = outer

    def make_constant(self, size):
        return self.emit(f"arith.constant dense<{list(range(self.count, self.count + size))}> : {typed(size)}")

    def make_insert(self, size):
        place = f"{self.pick(size)}[{self.random.choice(self.bits)}]"
        return self.emit(f"tensor.insert {self.scalar()} into {place} : {typed(size)}")

    def make_fill(self, size):
        out = self.random.choice([self.pick(size), f"%empty{size}"])
        return self.emit(f"linalg.fill ins({self.scalar()} : i32) outs({out} : {typed(size)}) -> {typed(size)}")

    def make_generic(self, size):
        map = self.random.choice(["#same", "#same", f"affine_map<(i) -> ({size - 1} - i)>"])
        return self.emit(
            f'linalg.generic {{indexing_maps = [{map}, #same], iterator_types = ["parallel"]}}'
            f" ins({self.pick(size)} : {typed(size)}) outs({self.pick(size)} : {typed(size)}) {{"
            f" ^bb0(%x: i32, %y: i32): %z = arith.addi %x, {self.random.choice(['%x', '%y'])} : i32"
            f" linalg.yield %z : i32 }} -> {typed(size)}"
        )

    def make_sum(self, size):
        return self.emit(f"arith.addi {self.pick(size)}, {self.make_fill(size)} : {typed(size)}")

    def make_copy(self, size):
        out, type = self.pick(size), typed(size)
        return self.emit(f"linalg.copy ins({self.make_sum(size)} : {type}) outs({out} : {type}) -> {type}")

    def take(self, whole, window, size):
        return self.emit(f"tensor.extract_slice {whole}{window} : {typed(size)} to {typed(size // 2)}")

    def put(self, part, whole, window, size):
        return self.emit(f"tensor.insert_slice {part} into {whole}{window} : {typed(size // 2)} into {typed(size)}")

    def make_slice(self, size):
        return size < 8 and self.take(self.pick(2 * size), self.window(2 * size), 2 * size)

    def make_insert_slice(self, size):
        return size > 2 and self.put(self.pick(size // 2), self.pick(size), self.window(size), size)

    def make_concat(self, size):
        half = size // 2
        return size > 2 and self.emit(
            f"tensor.concat dim(0) {self.pick(half)}, {self.pick(half)} : ({typed(half, half)}) -> {typed(size)}"
        )

    def make_cast(self, size):
        vague = self.emit(f"tensor.cast {self.pick(size)} : {typed(size)} to {typed('?')}")
        return self.emit(f"tensor.cast {vague} : {typed('?')} to {typed(size)}")

    def make_reshape(self, size):
        shape, flat = f"tensor<2x{size // 2}xi32>", typed(size)
        rows = self.emit(
            f"tensor.expand_shape {self.pick(size)} [[0, 1]] output_shape [2, {size // 2}] : {flat} into {shape}"
        )
        rows = self.emit(f"tensor.insert {self.scalar()} into {rows}[%c1, %c0] : {shape}")
        return self.emit(f"tensor.collapse_shape {rows} [[0, 1]] : {shape} into {flat}")

    def make_call(self, size):
        if size == 4:
            self.lines.append(f"{(name := self.name())}:2 = func.call @both({self.pick(4)}, {self.pick(4)})")
            self.lines.append(f": ({typed(4, 4)}) -> ({typed(4, 4)})")
            return f"{name}#{self.random.randrange(2)}"

    def condition(self):
        return self.emit(f"arith.cmpi eq, {self.random.choice(self.bits)}, %c1 : index")

    def make_select(self, size):
        return self.emit(f"arith.select {self.condition()}, {self.pick(size)}, {self.pick(size)} : {typed(size)}")

    def nest_tile(self, size):
        if size > 2:
            whole, window = self.pick(size), self.window(size)
            self.tensors[size // 2].append(self.take(whole, window, size))
            for _ in range(self.random.randrange(3)):
                update = self.random.choice([self.make_insert, self.make_copy, self.make_generic, self.nest_for])
                self.tensors[size // 2].append(update(size // 2))
            return self.put(self.pick(size // 2), whole, window, size)

    def results(self, name, sizes):
        for number, size in enumerate(sizes):
            self.tensors[size].append(f"{name}#{number}")
        return f"{name}#0"

    def carried(self, size):
        sizes = [size, *self.random.choices([size, *SIZES], k=self.random.randrange(3))]
        arguments = [(self.name(), size) for size in sizes]
        return sizes, arguments, ", ".join(f"{name} = {self.pick(size)}" for name, size in arguments)

    def nest_if(self, size):
        sizes, name = self.carried(size)[0], self.name()
        self.lines.append(f"{name}:{len(sizes)} = scf.if {self.condition()} -> ({typed(*sizes)}) {{")
        for tail in "} else {", "}":
            self.region([], sizes, lambda ts, tail=tail: f"scf.yield {', '.join(ts)} : {typed(*sizes)} {tail}")
        return self.results(name, sizes)

    def nest_for(self, size):
        (sizes, arguments, inits), name, i = self.carried(size), self.name(), self.name()
        bounds = f"%c0 to {self.random.choice(['%c2', '%c2', '%bit'])} step %c1"
        self.lines.append(f"{name}:{len(sizes)} = scf.for {i} = {bounds} iter_args({inits}) -> ({typed(*sizes)}) {{")
        self.region(arguments, sizes, lambda ts: f"scf.yield {', '.join(ts)} : {typed(*sizes)} }}", bit=i)
        return self.results(name, sizes)

    def nest_while(self, size):
        (sizes, arguments, inits), name, i = self.carried(size), self.name(), self.name()
        types = f"{typed(*sizes)}, index"
        self.lines.append(f"{name}:{len(sizes) + 1} = scf.while ({inits}, {i} = %c0) : ({types}) -> ({types}) {{")
        going = self.emit(f"arith.cmpi slt, {i}, %c2 : index")
        self.region(arguments, sizes, lambda ts: f"scf.condition({going}) {', '.join(ts)}, {i} : {types} }} do {{")
        self.lines.append(f"^bb0({', '.join(f'{name}: {typed(size)}' for name, size in arguments)}, {i}: index):")
        following = self.emit(f"arith.addi {i}, %c1 : index")
        self.region(arguments, sizes, lambda ts: f"scf.yield {', '.join(ts)}, {following} : {types} }}", bit=i)
        return self.results(name, sizes)

    def nest_forall(self, size):
        if size > 2:
            shared, i = self.name(), self.name()
            name = self.emit(f"scf.forall ({i}) in (2) shared_outs({shared} = {self.pick(size)}) -> ({typed(size)}) {{")
            window, types = f"[{i}] [{size // 2}] [2]", f"{typed(size // 2)} into {typed(size)}"
            tile = self.take(self.random.choice([shared, self.pick(size)]), window, size)
            opening = "scf.forall.in_parallel { tensor.parallel_insert_slice"
            self.region([(tile, size // 2)], [size // 2], lambda ts: f"{opening} {ts[0]}", bit=i)
            self.lines.append(f"into {shared}{window} : {types} }} }}")
            return name

    def nest_blocks(self, size):
        """A loop of branches, which runs twice."""
        type, carried, i = typed(size), self.name(), self.name()
        name = self.emit(f"scf.execute_region -> {type} {{")
        early = self.make_insert(size)
        self.lines += [f"cf.br ^head({early}, %c0 : {type}, index)", f"^head({carried}: {type}, {i}: index):"]
        going, following = self.emit(f"arith.cmpi slt, {i}, %c1 : index"), self.emit(f"arith.addi {i}, %c1 : index")
        back = f"cf.cond_br {going}, ^head({{}}, {following} : {type}, index), ^exit({{}} : {type})"
        self.region([(early, size), (carried, size)], [size, size], lambda ts: back.format(*ts), bit=i)
        self.lines.append(f"^exit({(last := self.name())}: {type}):")
        self.region([(carried, size), (last, size)], [size], lambda ts: f"scf.yield {ts[0]} : {type} }}")
        return name

    def text(self):
        self.lines += [f"%c{n} = arith.constant {n} : index" for n in range(3)]
        self.lines += [f"%empty{size} = tensor.empty() : {typed(size)}" for size in SIZES]
        self.grow(14)
        sizes, arguments = SIZES * 2, ", ".join(f"%t{size}: {typed(size)}" for size in SIZES)
        self.lines.append(f"return {', '.join(map(self.pick, sizes))} : {typed(*sizes)}")
        return "\n".join(
            [FUNCTIONS, f"func.func @f({arguments}, %bit: index) -> ({typed(*sizes)}) {{", *self.lines, "}"]
        )


class Accountant(Interpreter):
    def __init__(self, module):
        super().__init__(module, scramble=True)
        self.allocations = []

    def allocate(self, type, sizes):
        buffer = super().allocate(type, sizes)
        self.allocations.append(buffer.allocation)
        return buffer

    @property
    def live(self):
        return sum(allocation.kind == "heap" and not allocation.ended_at for allocation in self.allocations)


def arguments(bit):
    arrays = [np.arange(size, dtype=np.int32) + 100 * size for size in SIZES]
    for array in arrays:
        array.flags.writeable = False  # the interpreter then traps on a write
    return [*arrays, bit]


def at_once(module):
    bufferize(module, bufferize_function_boundaries=True)


def in_two_runs(module):
    bufferize(module)
    verify(module)
    at_once(module)


def between_canonicalizations(module):
    simplify(module, canonical_patterns())
    at_once(module)
    simplify(module, canonical_patterns())


@pytest.mark.parametrize("seed", range(60))
def test_meaning_and_memory(seed):
    text = Program(seed).text()
    before, after = parse(text), parse(text)
    (at_once, at_once, in_two_runs, between_canonicalizations)[seed % 4](after)
    verify(after)
    for bit in 0, 1:
        machine = Accountant(after)
        results = machine.call("f", *arguments(bit))
        for got, expected in zip(results, Interpreter(before).call("f", *arguments(bit)), strict=True):
            np.testing.assert_array_equal(got, expected)
        assert machine.live == len(results)

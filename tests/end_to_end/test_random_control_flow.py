"""Random loops, branches and calls that pass integers and buffers around, through the scalar and buffer passes."""

import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyopt
from pyopt.interpreter.machine import Interpreter
from pyopt.ir.diagnostics import reporting_to

INT, BUFFER = "i32", "memref<2xi32>"
PASSES = """-sccp -mem2reg -remove-dead-values -control-flow-sink -strip-debuginfo -canonicalize -cse -inline
-convert-scf-to-cf -convert-scf-to-cf -buffer-hoisting -buffer-loop-hoisting -promote-buffers-to-stack
-buffer-results-to-out-params -buffer-results-to-out-params=hoist-static-allocs -drop-equivalent-buffer-results
-generate-runtime-verification -buffer-deallocation-pipeline -ownership-based-buffer-deallocation""".split()  # noqa: SIM905


class Writer:
    """A scope is a list of (name, type) for the values that may be used."""

    def __init__(self, random):
        self.random, self.lines, self.callees = random, [], []
        self.names = (f"%v{number}" for number in itertools.count())

    def pick(self, scope, type):
        return self.random.choice([name for name, own in scope if own == type][-4:])

    def picks(self, scope, types):
        return ", ".join(self.pick(scope, type) for type in types)

    def define(self, scope, types, text):
        names = [next(self.names) for _ in types]
        self.lines.append(f"{', '.join(names)} = {text}")
        scope += zip(names, types, strict=True)
        return names[0]

    def some_types(self):
        return self.random.choices([INT, BUFFER], k=self.random.randint(1, 3))

    def condition(self, scope):
        return self.define(scope, ["i1"], f"arith.cmpi slt, {self.picks(scope, [INT, INT])} : i32")

    def body(self, outer, depth, types, terminator="scf.yield"):
        scope = list(outer)
        for _ in range(self.random.randint(1, 6 - 2 * depth)):
            self.random.choice([self.plain, self.plain, self.allocate, self.call] + [self.nested] * (2 - depth))(
                scope, depth
            )
        self.lines.append(f"{terminator} {self.picks(scope, types)} : {', '.join(types)}\n}}")

    def plain(self, scope, depth):
        x, y, m, other, slot = (self.pick(scope, type) for type in (INT, INT, BUFFER, BUFFER, "slot"))
        match self.random.randrange(8):
            case 0:
                self.define(scope, [INT], f"arith.constant {self.random.randint(-2, 3)} : i32")
            case 1:
                self.define(scope, [INT], f"arith.{self.random.choice(['addi', 'muli', 'subi'])} {x}, {y} : i32")
            case 2:
                self.define(scope, [INT], f"memref.load {m}[%c0] : {BUFFER}")
            case 3:
                self.lines.append(f"memref.store {x}, {m}[%c0] : {BUFFER}")
            case 4:
                self.define(scope, [INT], f"memref.load {slot}[] : memref<i32>")
            case 5:
                self.lines.append(f"memref.store {x}, {slot}[] : memref<i32>")
            case 6:
                self.define(scope, [BUFFER], f"arith.select {self.condition(scope)}, {m}, {other} : {BUFFER}")
            case 7:
                self.define(scope, [BUFFER], f"memref.assume_alignment {m}, 4 : {BUFFER}")

    def allocate(self, scope, depth):
        if self.random.randrange(3):
            new = self.define(scope, [BUFFER], f"memref.alloc() : {BUFFER}")
            self.lines.append(f"linalg.fill ins({self.pick(scope, INT)} : i32) outs({new} : {BUFFER})")
        else:
            self.slot(scope)

    def slot(self, scope):
        new = self.define(scope, ["slot"], "memref.alloca() : memref<i32>")
        self.lines.append(f"memref.store {self.pick(scope, INT)}, {new}[] : memref<i32>")

    def call(self, scope, depth):
        if self.callees:
            name, types = self.random.choice(self.callees)
            signature = f"(i32, i32, {BUFFER}) -> ({', '.join(types)})"
            self.define(scope, types, f"func.call @{name}({self.picks(scope, [INT, INT, BUFFER])}) : {signature}")

    def nested(self, scope, depth):
        types, before = self.some_types(), list(scope)
        listed = ", ".join(types)
        if self.random.randrange(2):
            self.define(scope, types, f"scf.if {self.condition(before)} -> ({listed}) {{")
            self.body(before, depth + 1, types)
            self.lines.append("else {")
            self.body(before, depth + 1, types)
            return
        carried = [(next(self.names), type) for type in types]
        inits = ", ".join(f"{name} = {self.pick(before, type)}" for name, type in carried)
        bound = self.random.choice(["%c0", "%c3", "%c3"])
        self.define(
            scope, types, f"scf.for {next(self.names)} = %c0 to {bound} step %c1 iter_args({inits}) -> ({listed}) {{"
        )
        self.body(before + carried, depth + 1, types)

    def function(self, visibility, name, types):
        self.lines.append(f"func.func {visibility} @{name}(%x: i32, %y: i32, %m: {BUFFER}) -> ({', '.join(types)}) {{")
        self.lines += [f"%c{number} = arith.constant {number} : index" for number in (0, 1, 3)]
        scope = [("%x", INT), ("%y", INT), ("%m", BUFFER)]
        self.slot(scope)
        self.body(scope, 0, types, "return")
        self.callees.append((name, types))


def program(random):
    writer = Writer(random)
    for number in range(random.randrange(3)):
        writer.function("private", f"helper{number}", writer.some_types())
    writer.function("", "f", [INT, INT])
    return "\n".join(writer.lines)


def run(text, passes):
    """What it gives on a few inputs, and the buffers that it has left unfreed."""
    made, outcomes, allocate = [], [], Interpreter.allocate

    def noting(*arguments):
        made.append(allocate(*arguments))
        return made[-1]

    with reporting_to(lambda warning: None), mock.patch.object(Interpreter, "allocate", noting):
        function = pyopt.interpret(text, passes).f
        for x, y in (1, 2), (2, -1), (0, 0):
            buffer = np.array([5, 7], np.int32)
            outcomes.append([*function(x, y, buffer), *buffer])
    return outcomes, [buffer for buffer in made if buffer.allocation.kind == "heap" and not buffer.allocation.ended_at]


@pytest.mark.fuzz
@given(st.randoms(use_true_random=True), st.lists(st.sampled_from(PASSES), max_size=4))
def test_passes_keep_meaning_and_every_buffer_is_freed_once(random, flags):
    text = program(random)
    got, leaks = run(text, " ".join([*flags, "-buffer-deallocation-pipeline"]))
    assert got == run(text, "")[0], text
    assert not leaks, text

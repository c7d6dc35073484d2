"""A plugin that is defined in the running process, as in a notebook."""

import subprocess
import sys
from pathlib import Path

POLY = Path(__file__).parents[2] / "examples/plugins/poly"
SESSION = f"""
import numpy as np, pytest, pyopt
from pyopt.dialects import arith
from pyopt.plugin import *

def cell(word):
    class Say(Operation, name="my.say"):
        result = Result()
        format = word + " attrs : type($result)"

    @register_pass
    def greet(module):
        print(word)

    return Say

for word in "hello", "again":
    Say = cell(word)
    assert pyopt.run_passes(f"%0 = my.say {{word}} : i32", "-greet").walk(Say)

with pytest.raises(Error, match="there is already an op 'linalg.matmul'"):
    class Matmul(Operation, name="linalg.matmul"): ...

text = "func.func @f() -> i32 {{\\n %0 = my.say again : i32\\n return %0 : i32\\n}}"
evaluates(Say)(lambda op: [1, 2])
with pytest.raises(Error, match="its @evaluates function gave"):
    pyopt.interpret(text).f()
lowers(Say)(lambda op, b: b.index(1))
with pytest.raises(Error, match="its lowering gave"):
    pyopt.compile(text)

class Twice(Operation, name="my.twice"):
    input = Operand()
    result = Result()
    body = Body()

class Yield(Operation, name="my.yield"):
    is_terminator = True
    values = Operands()

evaluates(Twice)(lambda op, x, *, run: run(op.body, run(op.body, [x]))[0])
evaluates(Yield)(lambda op, *values: values)
lowers(Twice)(lambda op, b: b.copy_body(op.body, b.copy_body(op.body, [op.input])))
squares = '''func.func @f(%x: i32) -> i32 {{
  %y = "my.twice"(%x) ({{ ^body(%a: i32): %b = arith.muli %a, %a : i32 "my.yield"(%b) : (i32) -> () }}) : (i32) -> i32
  return %y : i32 }}'''
assert pyopt.interpret(squares).f(3) == pyopt.compile(squares).f(3) == 81

for number in 1, 2:  # a rule that is defined again replaces the earlier one
    @lowers(arith.XOrI)
    def lower_xor(op, b, number=number):
        return b.constant(number, op.result.type)

    @Dialect("my").pattern(arith.OrI)
    def drop_or(op, b, number=number):
        return b.constant(10 * number, op.result.type)

text = "func.func @f(%a: i8, %b: i8) -> (i8, i8) {{ %0 = arith.xori %a, %b : i8 %1 = arith.ori %a, %b : i8"
assert pyopt.interpret(text + " return %0, %1 : i8, i8 }}", "-canonicalize -lower-plugin-ops").f(0, 0) == (2, 20)

load_plugin({str(POLY) + ".py"!r})
text = open({str(POLY) + ".mlir"!r}).read()
for program in pyopt.interpret(text), pyopt.compile(text):
    print(program.fifth_power(np.array([1, 1, 0, 0], np.int32)).tolist())
"""


def test_a_session():
    run = subprocess.run([sys.executable, "-c", SESSION], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["hello", "again", "[6, 6, 10, 10]", "[6, 6, 10, 10]"], run.stderr

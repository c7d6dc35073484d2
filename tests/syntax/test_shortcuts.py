"""A shortcut gives what the parser would: the same ops, at the same places, and the same errors."""

import pytest

from pyopt import syntax
from pyopt.ir import Error
from pyopt.syntax import PrintOptions, parse, print_ir, recorder, shortcuts

PLAIN = """
  %c{n} = arith.constant -{n} : index
  %k{n} = arith.constant {n}.5e+00 : f32
  %x{n} = memref.load %m[%c{n}, %i] : memref<?x8xf32>
  %less{n} = arith.cmpf olt, %x{n}, %k{n} : f32
  %y{n} = arith.select %less{n}, %x{n}, %k{n} : f32
  %d{n} = arith.divsi %i, %c{n} exact : index
  linalg.fill ins(%y{n} : f32) outs(%m : memref<?x8xf32>)
  memref.store %y{n}, %m[%i, %i] : memref<?x8xf32>  // a comment
  %r{n}:2 = scf.for %j = %i to %c{n} step %i iter_args(%p = %k{n}, %long.name = %x{n}) -> (f32, f32) {{
    // a line of its own

    %q = "arith.addf"(%p, %p) {{tag = "{n} \\22"}} : (f32, f32) -> f32 loc("file":{n}:1)
    scf.yield %q, %long.name : f32, f32
  }}
  %v{n} = memref.subview %m[{n}, 0] [1, 8] [1, 1] : memref<?x8xf32> to memref<8xf32, strided<[1], offset: {offset}>>
  %sum{n} = arith.addf %r{n}#0, %r{n}#1
    : f32
"""
LAST_LINES = [
    "%r = arith.addi %i, %i overflow<nsw> : index\n  %s = arith.addi %r, %r : index loc(unknown)",
    "%r = linalg.fill ins(%k1 : f32) outs(%t : tensor<8xf32>)\n  -> tensor<8xf32>",
    "%r = arith.constant 0x10 : index",
    "%r = arith.addf %k1, %k1 : f7",
    "%r = arith.addf %k1, %k1 : fancy",
    "%r#1 = arith.addf %k1, %k1 : f32",
    "%r = arith.addf %k1, %k1 : f32 }",
    "%r = memref.load %m[%i, %i] : memref<?xx8xf32>",
    "%r = memref.load %m[%i, %i] : matrix<?x8xf32>",
    "%r = addf %k1, %k1 : f32",
    "%r = arith.constant 300 : i8",
    "%r = arith.constant 1 : f32",
    "%r = arith.cmpf less, %k1, %k1 : f32",
    "%r = memref.load %m[%i, %nothing] : memref<?x8xf32>",
    "%r = memref.load %t[%i] : tensor<8xf32>",
    "linalg.fill ins(%k1 : f32) outs(%t : memref<8xf32>)",
]


def outcome(text):
    try:
        return print_ir(parse(text), PrintOptions(generic=True, debug_info=True))
    except Error as error:
        return str(error)


def test_lines_that_recur_are_not_lexed(monkeypatch):
    body = "".join(PLAIN.format(n=n, offset=8 * n).replace("\n    : f32", " : f32") for n in range(100))
    shifted, shift = [], shortcuts.LineParser.shift
    monkeypatch.setattr(shortcuts.LineParser, "shift", lambda *arguments: shifted.append(1) or shift(*arguments))
    parse(f"func.func @f(%m: memref<?x8xf32>, %i: index) {{{body}  return\n}}")
    assert 0 < len(shifted) < body.count("\n") / 2


@pytest.mark.parametrize("last", LAST_LINES)
def test_with_and_without(last, monkeypatch):
    body = "".join(PLAIN.format(n=n, offset=8 * n) for n in range(3))
    text = f"func.func @f(%m: memref<?x8xf32>, %t: tensor<8xf32>, %i: index) {{{body}  {last}\n  return\n}}"
    plain = outcome(text)
    recorded, add_to = [], recorder.Recorder.add_to
    monkeypatch.setattr(recorder.Recorder, "add_to", lambda *arguments: recorded.append(add_to(*arguments)))
    monkeypatch.setattr(syntax, "MANY_LINES", 0)
    monkeypatch.setattr(shortcuts, "RECORDED_MISSES", range(1, 50))
    assert outcome(text) == plain
    assert len(recorded) >= 10


def test_a_shortcut_that_gives_up_has_changed_nothing(monkeypatch):
    """`tuple<i1>` looks like a shaped type to the regex. The block that ends on its line must not be added twice."""
    op = '%r = "my.op"() ({{\n^a:\n"my.br"()[^b] : () -> ()\n^b:\n"my.end"() : () -> ()\n}}) : () -> {}\n'
    types = ["tensor<4xi1>"] * 8 + ["tuple<i1>"]
    text = "".join(op.format(type).replace("%r", f"%r{n}") for n, type in enumerate(types)) + '"my.last"() : () -> ()'
    plain = print_ir(parse(text, allow_unregistered=True))
    monkeypatch.setattr(syntax, "MANY_LINES", 0)
    assert print_ir(parse(text, allow_unregistered=True)) == plain


@pytest.mark.parametrize(
    "attribute",
    [
        f"array<i8:{','.join('1' * 400)}>",
        "[" * 300 + "]" * 300,
        f"affine_map<(d) -> ({'(1+' * 200}d{')' * 200})>",
    ],
    ids=["a long list", "nested builders", "nested lists"],
)
def test_lines_too_intricate_for_one_python_expression(attribute, monkeypatch):
    text = "".join(f"%c{n} = arith.constant {{my.a = {attribute}}} 1 : i8\n" for n in range(6))
    plain = outcome(text)
    monkeypatch.setattr(syntax, "MANY_LINES", 0)
    assert "my.a" in plain and "error" not in plain and outcome(text) == plain

"""A shortcut gives what the parser would: the same ops, at the same places, and the same errors."""

import pytest

from pyopt.ir import Error
from pyopt.syntax import PrintOptions, parse, print_ir, shortcuts
from pyopt.syntax.parser import parser_for
from pyopt.syntax.tables import whole_grammar

PLAIN = """
  %c{n} = arith.constant -{n} : index
  %k{n} = arith.constant {n}.5e+00 : f32
  %x{n} = memref.load %m[%c{n}, %i] : memref<?x8xf32>
  %less{n} = arith.cmpf olt, %x{n}, %k{n} : f32
  %y{n} = arith.select %less{n}, %x{n}, %k{n} : f32
  %d{n} = arith.divsi %i, %c{n} exact : index
  linalg.fill ins(%y{n} : f32) outs(%m : memref<?x8xf32>)
  memref.store %y{n}, %m[%i, %i] : memref<?x8xf32>
"""
LAST_LINES = [
    "%r = arith.addi %i, %i overflow<nsw> : index\n  %s = arith.addi %r, %r : index loc(unknown)",
    "%r = linalg.fill ins(%k1 : f32) outs(%t : tensor<8xf32>)\n  -> tensor<8xf32>",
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


@pytest.mark.parametrize("last", LAST_LINES)
def test_with_and_without(last, monkeypatch):
    body = "".join(PLAIN.format(n=n) for n in range(3))
    text = f"func.func @f(%m: memref<?x8xf32>, %t: tensor<8xf32>, %i: index) {{{body}  {last}\n  return\n}}"
    parser, outcomes = parser_for(whole_grammar()), []
    for least_uses in (1, -1):  # at once, and never
        monkeypatch.setattr(shortcuts, "LEAST_USES", least_uses)
        monkeypatch.setattr(parser, "shortcuts", shortcuts.Shortcuts(parser.tables))
        outcomes.append(outcome(text))
        assert bool(parser.shortcuts.by_form) == (least_uses == 1)
    assert outcomes[0] == outcomes[1]

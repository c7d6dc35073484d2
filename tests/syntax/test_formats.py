"""Each element of the format language, on a dialect that is defined here."""

import subprocess
import sys
from typing import Literal

import pytest

from pyopt.ir import (
    Body,
    CustomAttribute,
    CustomType,
    Dialect,
    Directive,
    Error,
    Flag,
    Operand,
    Operands,
    Operation,
    OptionalOperand,
    Property,
    Regions,
    Result,
    Results,
    Successor,
    Type,
    f32,
    i32,
)
from pyopt.ir.codecs import BOOL, EXTENTS, I32, I64, I64_ARRAY, STRING, SYMBOL, array_of, attribute, enum, numbered_enum
from pyopt.ir.constraints import INDEX, TENSOR, element_type_of, same_as
from pyopt.syntax import PrintOptions, parse, print_ir
from pyopt.syntax.formats.rules import rule_of


class Handle(CustomType, name="demo.handle"):
    pass


class Named(CustomType, name="demo.op"):
    op_name: str


class Box(CustomType, name="demo.box"):
    element: Type
    order: Literal["rows", "columns"] = "rows"
    format = "< $element (by $order)? >"


class Numbers(CustomAttribute, name="demo.numbers"):
    numbers: tuple[int, ...]
    format = "< [ $numbers ] >"


class Match(Operation, name="demo.structured.match"):
    target = Operand()
    names = Property(array_of(STRING), default=None)
    interface = Property(numbered_enum(("linalg", "loop")), default=None)
    result = Result()
    format = "(ops { $names })? (interface { $interface })? in $target attrs : functional_type($target, results)"


class Tile(Operation, name="demo.tile"):
    target = Operand()
    sizes = Operands(INDEX)
    static_sizes = Property(EXTENTS)
    interchange = Property(I64_ARRAY, default=())
    peel = Flag()
    unroll = Property(BOOL, default=False)
    tiled = Result()
    loops = Results()
    format = """
        $target mixed($sizes, $static_sizes) (interchange = $interchange | peel $peel | unroll = $unroll)* attrs
        : type($target) -> result_types(results)
    """


class End(Operation, name="demo.end"):
    is_terminator = True
    values = Operands()
    format = "attrs ($values : type($values))?"


class Sequence(Operation, name="demo.sequence"):
    root = OptionalOperand()
    mode = Property(enum("demo.mode", ("fast", "safe")))
    outputs = Results()
    body = Body()
    implied_terminator, default_dialect = "demo.end", "demo"
    format = "($root : type($root))? (-> type($outputs))? mode ~ $mode keyword_attrs $body"


class Choices(Operation, name="demo.choices"):
    choices = Regions()
    implied_terminator = "demo.end"
    format = "keyword_attrs $choices"


class Put(Operation, name="demo.put"):
    value = Operand(element_type_of("into"))
    into = Operand(TENSOR)
    first, last = Property(I32), Property(I64)
    result = Result(same_as("into"))
    span = Directive('integer "to" integer', tuple, lambda p, first, last: f"{first} to {last}")
    result_name = "put"
    format = "operands span($first, $last) attrs : type($into)"


class Count(Operation, name="demo.count"):
    callee = Property(SYMBOL)
    numbers = Property(attribute(Numbers, "numbers"))
    counts = Results()
    format = "$callee ( $numbers ) attrs"

    def infer_types(self):
        return [i32] * len(self.numbers.numbers)


class Go(Operation, name="demo.go"):
    is_terminator = True
    values = Operands()
    dest = Successor()
    format = "$dest (( $values : type($values) ))? attrs"

    def successor_operands(self):
        return [self.values]


HEAD = "func.func @f(%arg0: !demo.handle, %arg1: index, %arg2: f32, %arg3: tensor<4xf32>) {"
OPS = [
    '%0 = demo.structured.match ops{["a.b"]} interface{loop} in %arg0 : (!demo.handle) -> !demo.op<"a.b">',
    "%0 = demo.structured.match in %arg0 {note} : (!demo.handle) -> !demo.box<!demo.box<f32> by columns>",
    "%0 = demo.tile %arg0 [] : !demo.handle -> !demo.handle",
    "%0:3 = demo.tile %arg0 [4, %arg1] interchange = [1, 0] peel unroll = true : !demo.handle -> (i1, f32, f32)",
    "demo.sequence mode<fast> {\n    }",
    "%0 = demo.sequence %arg0 : !demo.handle -> f32 mode<safe> attributes {a} {\n      end %arg2 : f32\n    }",
    "demo.choices {\n    }, {\n    }",
    "%put = demo.put %arg2, %arg3 1 to 3 : tensor<4xf32>",
    "%0:2 = demo.count @f(#demo.numbers<[1, -2]>)",
    "demo.go ^bb1(%arg2 : f32)\n  ^bb1(%0: f32):  // pred: ^bb0",
]
MISREAD = {
    "%0 = demo.tile %arg0 [] peel peel : !demo.handle -> i1": "'peel' may appear only once",
    "demo.tile %arg0 [] : !demo.handle -> ()": "expected at least 1 result types, but found 0",
    "demo.sequence mode<slow> {}": "expected one of fast, safe, found 'slow'",
    "%0 = demo.put %arg2, %arg2 1 to 3 : f32": "operand 'into' must be a ranked tensor",
    '%0 = "demo.put"(%arg1, %arg3) {first = 0 : i32, last = 0} : (index, tensor<4xf32>) -> tensor<4xf32>': (
        "operand 'value' must have type 'f32' to match 'into'"
    ),
    "%0 = ub.poison : !demo.op<3>": "expected a string, found '3'",
    "%0 = ub.poison : !demo.handle<3>": "'!demo.handle' takes no parameters",
    "%0 = ub.poison : !demo.handel": "did you mean '!demo.handle'",
}
MISWRITTEN = {
    "$a attrs": "the type of 'a' is not written",
    "$a : type($a)": "must say where other attributes go",
    "$b attrs": "there is no field 'b'",
    "attrs": "'$a' must appear once",
    "($a)? attrs : type($a)": "'a' is always there",
    "( $a attrs": "never closed",
    "$a attrs : typo($a)": "there is no directive 'typo'; did you mean 'type'",
}


def function(op):
    return f"module {{\n  {HEAD}\n    {op}\n    return\n  }}\n}}\n"


@pytest.mark.parametrize("op", OPS)
def test_text_comes_back_from_both_forms(op):
    module = parse(function(op))
    assert print_ir(module) == function(op)
    assert print_ir(parse(print_ir(module, PrintOptions(generic=True)))) == function(op)


def test_clauses_come_in_any_order():
    module = parse(function("%0 = demo.tile %arg0 [] unroll = true interchange = [0] : !demo.handle -> i1"))
    [tile] = module.walk(Tile)
    assert (tile.interchange, tile.peel, tile.unroll) == ((0,), False, True)


def test_a_type_is_an_instance_of_its_class():
    [function] = parse("func.func private @f(!demo<box<f32 by columns>>)").body
    assert function.signature.inputs == (Box(f32, "columns"),)


@pytest.mark.parametrize("op", MISREAD)
def test_bad_text_is_refused(op):
    with pytest.raises(Error, match=MISREAD[op]):
        parse(function(op))


@pytest.mark.parametrize("format", MISWRITTEN)
def test_a_bad_format_names_its_op(format):
    kind = type("Bad", (Operation,), {"a": Operand(), "format": format}, name="demo.bad")
    del Dialect("demo").members["demo.bad"]
    with pytest.raises(Error) as caught:
        rule_of(kind)
    assert "in the format of 'demo.bad'" in str(caught.value)
    assert MISWRITTEN[format] in str(caught.value)


def test_a_text_loads_only_its_dialects():
    code = """import sys, pyopt
str(pyopt.parse('func.func @llvm.vector.sve() { %0 = arith.constant 1 : i32 return }'))
print(*(name.split(".")[2] for name in sys.modules if name.startswith(("pyopt.dialects.", "pyopt.syntax.legacy."))))"""
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert set(loaded.split()) == {"builtin", "func", "arith", "common"}


def test_an_enum_attribute_is_a_class():
    module = parse("module attributes {my.kind = #vector.kind<add>, my.flags = #arith.fastmath<ninf, nnan>} {}")
    kind, flags = module.attributes["my.kind"], module.attributes["my.flags"]
    assert (type(kind), kind.value) == (Dialect("vector").members["#vector.kind"], "add")
    assert flags is type(flags).of("nnan", "ninf") and str(flags) == "#arith.fastmath<nnan,ninf>"
    with pytest.raises(Error, match="found 'mult'; did you mean 'mul'"):
        parse("module attributes {my.kind = #vector.kind<mult>} {}")

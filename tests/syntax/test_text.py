"""Properties of reading and printing, and files as people save them."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyopt import ir
from pyopt.ir import affine
from pyopt.ir.attributes import scalar_from_bits
from pyopt.ir.diagnostics import UNKNOWN_LOCATION
from pyopt.ir.floats import FORMATS
from pyopt.ir.interned import MAX_NESTING
from pyopt.syntax import PrintOptions, parse, print_ir

TESTS = Path(__file__).parent.parent
SAMPLES = [
    re.sub(r"//.*\n", "", (TESTS / f"{name}.mlir").read_text(encoding="utf-8"))
    for name in ("dialects/func", *(f"syntax/legacy/{part}" for part in ("standard", "linalg", "parallel", "arm")))
]
SAMPLES += [print_ir(parse(text), PrintOptions(generic=generic)) for text in SAMPLES for generic in (False, True)]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def bits_of(type):
    return st.integers(0, 2**type.width - 1)


def literals_of(type):
    bits = st.lists(bits_of(type.element), min_size=type.size, max_size=type.size)
    return bits.map(lambda patterns: ir.DenseElements.from_bits(type, patterns))


number_types = st.sampled_from([ir.i1, ir.i8, ir.IntegerType(65, "u"), ir.index, *map(ir.FloatType, FORMATS)])
tensor_types = st.builds(ir.TensorType, st.sampled_from([(), (3,), (2, 0), (2, 1, 2), (101,)]), number_types)
d0, d1, s0 = *affine.dims(2), *affine.symbols(1)
sums = st.builds(lambda a, b, c, d: d0 * a + d1 * b + s0 * c + d, *[st.integers(-3, 3)] * 4)
divisions = st.sampled_from([affine.OPERATORS[kind] for kind in ("floordiv", "ceildiv", "mod")])
expressions = sums | st.builds(lambda divide, sum: divide(sum, 5), divisions, sums)
attributes = st.recursive(
    st.one_of(
        number_types.flatmap(lambda type: bits_of(type).map(lambda bits: scalar_from_bits(bits, type))),
        tensor_types,
        tensor_types.flatmap(literals_of),
        st.binary().map(lambda data: ir.StringAttr(data.decode(errors="surrogateescape"))),
        st.text(min_size=1).map(ir.SymbolRef),
        expressions.map(lambda expression: ir.AffineMap.of(2, [expression], 1)),
    ),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: ir.ArrayAttr(tuple(items)))
        | st.dictionaries(st.text(min_size=1), inner, max_size=3).map(ir.DictionaryAttr.of)
    ),
    max_leaves=4,
)


@seeded
@given(attributes)
def test_an_attribute_is_read_back_as_it_was(attribute):
    module = parse("")
    module.attributes["test.a"] = attribute
    assert parse(print_ir(module)).attributes["test.a"] is attribute


@seeded
@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=True))
def test_a_mutated_file_gives_a_result_or_a_located_error(text, random):
    tokens = re.findall(r"\s*(?:[%#@!^]?[\w.]+|\S)", text)
    at = random.randrange(len(tokens))
    tokens[at : at + random.randrange(3)] = random.sample(tokens, random.randrange(2))
    try:
        printed = print_ir(parse("".join(tokens)))
    except ir.Error as error:
        assert error.diagnostic.location is not UNKNOWN_LOCATION
    else:
        assert print_ir(parse(printed)) == printed


CLEAN = '// caf\xe9\nfunc.func private @f(i32) attributes {a = "b"}\n'


@pytest.mark.parametrize(
    "data",
    [
        *(
            CLEAN.encode(encoding)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1")
        ),
        *(CLEAN.replace(*change) for change in (("\n", "\r\n"), ("\n", "\r"), (" ", "\t"), (" ", "\xa0"))),
        CLEAN.replace(" ", "\xa0").encode("latin-1"),
    ],
)
def test_the_way_a_file_is_saved_does_not_matter(data):
    assert print_ir(parse(data)) == print_ir(parse(CLEAN))


def test_a_no_break_space_in_a_string_is_kept():
    assert parse('module attributes {a.b = "\xa0"} {}').attributes["a.b"].value == "\xa0"


def test_bytecode_is_named():
    with pytest.raises(ir.Error, match="is MLIR bytecode"):
        parse(b"ML\xefR\x01")


@pytest.mark.parametrize("nest", [lambda n: "module {" * n + "}" * n, lambda n: f"#a = {'[' * n}{']' * n}"])
def test_nesting_has_a_limit(nest):
    assert print_ir(parse(nest(MAX_NESTING - 1))).startswith("module {")
    with pytest.raises(ir.Error, match="nesting is too deep"):
        parse(nest(10_000))


def test_sparse_and_resource_literals_have_their_numbers():
    module = parse("""module attributes {a.sparse = sparse<[[1, 0]], [7]> : tensor<2x2xi8>,
        a.blob = dense_resource<w> : tensor<2xi8>} {} {-# dialect_resources: {builtin: {w: "0x010000000506"}} #-}""")
    assert module.attributes["a.sparse"].values == [0, 0, 7, 0]
    assert module.attributes["a.blob"].values == [5, 6]

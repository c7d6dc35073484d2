"""Random programs through random passes: the interpreter before, the interpreter after and the JIT agree.

And whatever the passes leave is printed so that pyopt and MLIR 22 read it.
"""

import shutil
import subprocess

import numpy as np
import pytest
from corner_programs import (
    affine_programs,
    aliasing_programs,
    mixed_extent_programs,
    narrow_float_programs,
    scalar_pass_sequences,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from random_programs import pass_sequences, programs

import pyopt
from pyopt.ir.diagnostics import reporting_to
from pyopt.syntax import PrintOptions, print_ir
from pyopt.syntax.round_trip import check_round_trip

pytestmark = pytest.mark.fuzz
fewer = settings(max_examples=settings().max_examples // 5)
CASES = {
    "narrow floats": st.tuples(narrow_float_programs(), pass_sequences),
    "mixed extents": st.tuples(mixed_extent_programs(), pass_sequences),
    "aliasing views": st.tuples(aliasing_programs(), scalar_pass_sequences),
}


@pytest.fixture(autouse=True, scope="module")
def no_warnings():
    with reporting_to(lambda warning: None):
        yield


def outcome(function, arguments):
    """The results, and the arguments as the call left them."""
    arguments = [argument.copy() for argument in arguments]
    results = function(*arguments)
    return [*(results if isinstance(results, tuple) else [] if results is None else [results]), *arguments]


def check_meaning(program, passes):
    wanted = outcome(pyopt.interpret(program.text).f, program.arguments)
    for load in pyopt.interpret, pyopt.compile:
        for got, want in zip(outcome(load(program.text, passes).f, program.arguments), wanted, strict=True):
            np.testing.assert_array_equal(got, want, err_msg=load.__name__)
    return wanted


@given(programs(), pass_sequences)
def test_passes_keep_meaning(program, passes):
    check_meaning(program, passes)


@pytest.mark.parametrize("kind", CASES)
@fewer
@given(data=st.data())
def test_passes_keep_meaning_in_corners(kind, data):
    check_meaning(*data.draw(CASES[kind]))


@fewer
@given(affine_programs(), scalar_pass_sequences)
def test_affine_maps_are_exact_at_the_extremes(case, passes):
    program, value = case
    assert check_meaning(program, passes)[0] == value


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")
@fewer
@given(
    st.one_of(
        *CASES.values(),
        st.tuples(programs(), pass_sequences),
        st.tuples(affine_programs().map(lambda case: case[0]), scalar_pass_sequences),
    ),
    st.sampled_from(["", "", "-lower-to-llvm"]),
    st.builds(PrintOptions, *[st.booleans()] * 4),
)
def test_what_we_print_is_read(case, lowering, options):
    module = pyopt.run_passes(case[0].text, f"{case[1]} {lowering}")
    check_round_trip(module, allow_unregistered=False)
    text = print_ir(module, options)
    assert str(pyopt.parse(text)) == str(module)
    theirs = subprocess.run(["mlir-opt-22", "-mlir-print-debuginfo"], input=text, text=True, capture_output=True)
    assert theirs.returncode == 0, theirs.stderr
    pyopt.parse(theirs.stdout)

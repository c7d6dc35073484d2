"""Random linalg programs through random passes: the interpreter before, the interpreter after and the JIT agree."""

import numpy as np
import pytest
from hypothesis import given
from random_programs import pass_sequences, programs

import pyopt
from pyopt.ir.diagnostics import reporting_to


def outcome(function, arguments):
    """The results, and the arguments as the call left them."""
    arguments = [argument.copy() for argument in arguments]
    results = function(*arguments)
    return [*(results if isinstance(results, tuple) else [] if results is None else [results]), *arguments]


@pytest.mark.fuzz
@given(programs(), pass_sequences)
def test_passes_keep_meaning(program, passes):
    wanted = outcome(pyopt.interpret(program.text).f, program.arguments)
    with reporting_to(lambda warning: None):
        for load in pyopt.interpret, pyopt.compile:
            for got, want in zip(outcome(load(program.text, passes).f, program.arguments), wanted, strict=True):
                np.testing.assert_array_equal(got, want, err_msg=load.__name__)

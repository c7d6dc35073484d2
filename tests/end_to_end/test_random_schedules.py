"""Random linalg programs through random transform scripts: each step is right, or is refused."""

import numpy as np
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st
from random_programs import Program, programs
from random_schedules import schedules
from test_random_passes import outcome

import pyopt
from pyopt.ir.diagnostics import reporting_to

NAMED = {
    "linalg.matmul": ["mk", "kn", "mn"],
    "linalg.matvec": ["mk", "k", "m"],
    "linalg.batch_matmul": ["bmk", "bkn", "bmn"],
    "linalg.conv_2d_nhwc_hwcf": ["bHWk", "ijkn", "bhwn"],
}


@st.composite
def layers(draw):
    """A product or a convolution that starts from a fill, and a maximum of it."""
    name, element = draw(st.sampled_from(list(NAMED))), draw(st.sampled_from(["f32", "i32"]))
    size = {loop: draw(st.integers(1, 6 if loop in "mkn" and "conv" not in name else 2)) for loop in "mknbhwij"}
    size |= {"H": size["h"] + size["i"] - 1, "W": size["w"] + size["j"] - 1}
    shapes = [[size[loop] for loop in loops] for loops in NAMED[name]]
    a, b, c = (f"tensor<{''.join(f'{n}x' for n in shape)}{element}>" for shape in shapes)
    text = f"""func.func @f(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
      %one = arith.constant {"1.0" if element == "f32" else "1"} : {element}
      %start = linalg.fill ins(%one : {element}) outs(%c : {c}) -> {c}
      %product = {name} ins(%a, %b : {a}, {b}) outs(%start : {c}) -> {c}
      %empty = tensor.empty() : {c}
      %r = linalg.max ins(%product, %c : {c}, {c}) outs(%empty : {c}) -> {c}
      return %r : {c} }}"""
    rng = np.random.default_rng(0)
    return Program(text, [rng.integers(-9, 10, s).astype(np.float32 if element == "f32" else np.int32) for s in shapes])


@pytest.mark.fuzz
@settings(max_examples=settings().max_examples // 4)
@given(programs() | layers(), st.data())
def test_scripts_keep_meaning(program, data):
    wanted = outcome(pyopt.interpret(program.text).f, program.arguments)
    with reporting_to(lambda warning: None):
        text = program.text + data.draw(schedules(program.text))
        note(text)
        for load in pyopt.interpret, pyopt.compile:
            got = outcome(load(text, "-transform-interpreter").f, program.arguments)
            for array, want in zip(got, wanted, strict=True):
                np.testing.assert_array_equal(array, want, err_msg=load.__name__)

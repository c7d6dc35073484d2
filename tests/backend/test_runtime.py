"""What the JIT supplies where the machine has nothing: 16-bit float conversions, and OpenMP."""

import functools
import platform

import numpy as np
import pytest

import pyopt
from pyopt.backend import jit

BASELINE = "x86-64" if platform.machine() == "x86_64" else None  # it has no instructions for 16-bit floats


def converted(numbers, op, source, result):
    text = f"""func.func @convert(%t: tensor<?x{source}>) -> tensor<?x{result}> {{
      %r = arith.{op} %t : tensor<?x{source}> to tensor<?x{result}>
      return %r : tensor<?x{result}>
    }}"""
    return pyopt.compile(text, cpu=BASELINE).convert(numbers)


def assert_same(given, wanted):
    np.testing.assert_array_equal(given, wanted)
    assert (np.signbit(given) == np.signbit(wanted))[~np.isnan(wanted)].all()


def test_every_half_widens():
    halves = np.arange(1 << 16).astype(np.uint16).view(np.float16)
    assert_same(converted(halves, "extf", "f16", "f32"), halves.astype(np.float32))


@pytest.mark.parametrize(("source", "dtype"), [("f32", np.float32), ("f64", np.float64)])
def test_rounding_to_half(source, dtype):
    exact = np.arange(0x7C00).astype(np.uint16).view(np.float16).astype(dtype)
    ties = np.append((exact[1:] + exact[:-1]) / 2, dtype(65520))
    extremes = np.array([np.finfo(dtype).max, np.finfo(dtype).tiny, 65536, np.inf, np.nan], dtype)
    numbers = np.concatenate([exact, ties, -ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), extremes])
    with np.errstate(over="ignore"):
        assert_same(converted(numbers, "truncf", source, "f16"), numbers.astype(np.float16))


def test_rounding_to_bfloat():
    bits = (np.arange(0x7F80, dtype=np.uint32)[:, None] << 16 | np.uint32([0, 0x7FFF, 0x8000, 0x8001])).ravel()
    nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    assert (converted(bits.view(np.float32), "truncf", "f32", "bf16") == nearest_even).all()


def test_parallel_loops_run_serially_without_openmp(monkeypatch, capsys):
    text = """func.func @count(%m: memref<?xindex>, %n: index) {
      scf.forall (%i) in (%n) { memref.store %i, %m[%i] : memref<?xindex> }
      return
    }"""
    monkeypatch.setattr(jit, "openmp", lambda: None)
    monkeypatch.setattr(jit, "_openmp", functools.cache(jit._openmp.__wrapped__))
    for _ in range(2):
        numbers = np.zeros(100_000, np.int64)
        pyopt.compile(text).count(numbers, len(numbers))
        assert (numbers == np.arange(len(numbers))).all()
    assert capsys.readouterr().err.count("warning: no OpenMP runtime") == 1

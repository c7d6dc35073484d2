"""Repeated calls fault in no fresh pages, and a dropped program gives its memory back."""

import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import pyopt

# The sum and the product are needed together, so there is a temporary as well as the result.
TEXT = """func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %x, %x : tensor<?xf32>
  %product = arith.mulf %sum, %x : tensor<?xf32>
  %result = arith.addf %product, %sum : tensor<?xf32>
  return %result : tensor<?xf32>
}"""
MEGABYTE = 1 << 18  # of f32

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has spares")


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() >> 20


def test_calls_fault_in_no_fresh_pages():
    """In a new process, since what glibc's allocator gives back depends on all that it has seen."""
    script = """if True:
        import resource, sys, numpy as np, pyopt
        f = pyopt.compile(sys.argv[1]).f
        for megabytes in 1, 8, 40:
            x = np.ones(megabytes << 18, np.float32)
            for call in range(6):
                if call == 3:
                    before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
                y = f(x)
            faults = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before
            assert faults < 20 and (y == 4).all(), (megabytes, faults)"""
    subprocess.run([sys.executable, "-c", script, TEXT], check=True)


def test_a_dropped_program_gives_its_spares_back():
    f, x = pyopt.compile(TEXT).f, np.ones(40 * MEGABYTE, np.float32)
    before = resident_megabytes()
    kept = f(x)
    f(x)
    assert resident_megabytes() - before > 100
    del f
    assert (kept[::1000] == 4).all() and resident_megabytes() - before < 50
    del kept
    assert resident_megabytes() - before < 10


def test_threads_never_share_a_buffer():
    f = pyopt.compile(TEXT).f

    def calls(number):
        sizes = [MEGABYTE // 8 + 997 * (number * turn % 50) for turn in range(200)]
        return all((f(np.full(size, number, np.float32)) == 2 * number * (number + 1)).all() for size in sizes)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(calls, range(1, 5)))

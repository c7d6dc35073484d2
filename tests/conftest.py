"""Settings for all of pytest's tests."""

import gc
import os

from hypothesis import HealthCheck, settings

import pyopt.ir  # noqa: F401 (it raises the recursion limit, which Hypothesis does not like to see change in a test)

# Idle threads of OpenBLAS and OpenMP spin by default, which takes a core from the tests that run meanwhile.
os.environ.update(OPENBLAS_THREAD_TIMEOUT="4", OMP_WAIT_POLICY="passive")

# Property tests are seeded and quick. `make fuzz` runs them long, with new seeds.
common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=40, derandomize=True, **common)
settings.register_profile("long", max_examples=20_000, **common)
settings.load_profile("quick")


def pytest_collection_finish():
    """Importing pyopt.cli has turned the garbage collector off. It is needed here, but seldom."""
    gc.freeze()  # all that exists by now lives to the end
    gc.set_threshold(50_000)
    gc.enable()

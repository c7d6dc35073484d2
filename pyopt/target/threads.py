"""The OpenMP runtime, and how many threads this process can usefully run."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pyopt.ir import IntegerAttr, Operation, i32, scalar

OPENMP_LIBRARIES = (
    "libgomp.so.1",
    "libomp.so.5",
    "libomp.so",
    "libomp.dylib",
    "/opt/homebrew/opt/libomp/lib/libomp.dylib",  # Homebrew keeps it off the search path
    "/usr/local/opt/libomp/lib/libomp.dylib",
)
PINNING_VARIABLES = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")
MOST_THREADS = "pyopt.most_threads"  # an attribute of a module


def limit_threads(module: Operation, most: int) -> None:
    """Limit the threads of the module's parallel loops, if it has any. 0 sets no limit.

    All its loops get one limit, since OpenMP ends the threads that a smaller team leaves out.
    """
    if most > 0 and any(op.name in ("scf.forall", "scf.parallel", "affine.parallel") for op in module.walk()):
        module.attributes[MOST_THREADS] = scalar(min(most, thread_limit(module) or most, 2**31 - 1), i32)


def thread_limit(op: Operation) -> int | None:
    """The limit of the nearest module around the op that has one."""
    limits = (outer.attributes.get(MOST_THREADS) for outer in (op, *op.ancestors()))
    return next((limit.value for limit in limits if isinstance(limit, IntegerAttr) and limit.value > 0), None)


def available_threads() -> int:
    """OMP_NUM_THREADS, or else the cores that this process may run on and has the quota for."""
    return _requested_threads() or quota_threads() or _cores()


def quota_threads() -> int | None:
    """The cores' worth of time that a container allows, if OpenMP would otherwise start more threads than that."""
    quota = cpu_quota()
    return quota if quota and quota < _cores() and not _requested_threads() else None


def _requested_threads() -> int:
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(wanted) if wanted.isdecimal() else 0


def _cores() -> int:
    if any(name in os.environ for name in PINNING_VARIABLES):
        import ctypes

        for name in OPENMP_LIBRARIES:  # once loaded, it pins this thread to one core, but remembers the others
            with suppress(OSError, AttributeError):
                return int(ctypes.CDLL(name, os.RTLD_NOLOAD).omp_get_num_procs())
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpu_quota(root: Path = Path("/")) -> int | None:
    """The tightest limit of this process's control groups, rounded up to whole cores."""
    quotas = []
    for folder in _control_groups(root):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:  # versions 2 and 1
            with suppress(OSError, ValueError):  # no limit is written as "max", or as -1
                time, period = (int(word) for name in names for word in (folder / name).read_text().split())
                if time > 0 and period > 0:
                    quotas.append(math.ceil(time / period))
    return min(quotas, default=None)


def _control_groups(root: Path) -> Iterator[Path]:
    """The folder of each group that controls this process's CPU time, and those of the groups around it."""
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(path.lstrip("/"))
                yield from (root / "sys/fs/cgroup" / controllers / part for part in (group, *group.parents))

"""The few numbers about a target that tile sizes follow from."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pyopt.ir import IntegerType, i8, i16
from pyopt.target.target import Target

KIB = 1024
LINE_BYTES = 64


class DotUnit(NamedTuple):
    """An instruction that adds the products of a `group` of narrow integers to each i32 lane."""

    group: int
    element: IntegerType
    signs: Literal["same", "mixed", "signed"]  # of its two inputs
    rows: int = 1  # the rows of A that one load brings in, which must therefore lie together


class Machine(NamedTuple):
    vector_bytes: int  # for scalable vectors, at vscale = 1
    registers: int
    is_scalable: bool
    has_fma: bool
    dot_unit: DotUnit | None
    l1_bytes: int
    l2_bytes: int
    l3_bytes: int = 32 * KIB * KIB
    has_float_maximum: bool = False  # one instruction that treats NaN and -0.0 as arith.maximumf does

    @property
    def caches(self) -> tuple[int, int, int]:
        return self.l1_bytes, self.l2_bytes, self.l3_bytes

    def lanes(self, bits: int) -> int:
        return max(self.vector_bytes * 8 // max(bits, 8), 1)


def machine_of(target: Target) -> Machine:
    has = target.features
    if target.architecture == "aarch64":
        machine = Machine(16, 32, "sve" in has, True, _arm_dot_unit(has), 64 * KIB, 1024 * KIB, has_float_maximum=True)
    elif "avx512f" in has:
        machine = Machine(64, 32, False, True, _x86_dot_unit(has), 32 * KIB, 1024 * KIB)
    else:
        unit = _x86_dot_unit(has) if target.architecture == "x86_64" else None
        machine = Machine(32 if "avx" in has else 16, 16, False, "fma" in has, unit, 32 * KIB, 512 * KIB)
    caches = _host_caches() if target.is_this_cpu else {}
    l1, l2, l3 = (caches.get(level, assumed) for level, assumed in enumerate(machine.caches, 1))
    return machine._replace(l1_bytes=l1, l2_bytes=l2, l3_bytes=l3)


def _x86_dot_unit(has: frozenset[str]) -> DotUnit:
    return DotUnit(4, i8, "mixed") if has & {"avx512vnni", "avxvnni"} else DotUnit(2, i16, "signed")


def _arm_dot_unit(has: frozenset[str]) -> DotUnit | None:
    if "i8mm" in has:
        return DotUnit(8, i8, "same", rows=2)
    return DotUnit(4, i8, "same", rows=4) if has & {"dotprod", "sve"} else None


def _host_caches() -> dict[int, int]:
    """The bytes of data cache at each level, where the system says."""
    found = {}
    for folder in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"):
        with suppress(OSError, ValueError):
            kind, level, size = ((folder / name).read_text().strip() for name in ("type", "level", "size"))
            if kind != "Instruction" and size != "0K":
                found[int(level)] = int(size.removesuffix("K")) * KIB
    return found

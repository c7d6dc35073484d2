"""Whether this machine can run code that was made for some CPU."""

from __future__ import annotations

import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from pyopt.ir import Error
from pyopt.target.features import FEATURES
from pyopt.target.target import Target

# Where Linux's name for a feature differs from LLVM's in more than its punctuation.
LINUX_NAMES = {
    "sse3": "pni",
    "bmi": "bmi1",
    "lzcnt": "abm",
    "neon": "asimd",
    "fullfp16": "asimdhp",
    "dotprod": "asimddp",
    "lse": "atomics",
}


def needed_features(target: Target) -> list[str]:
    """The features that the target's code may use. A CPU has many others, which only the operating system needs."""
    named = {attribute[1:] for attribute in target.named_attributes}
    return sorted(target.features & {*FEATURES.get(target.architecture, ()), *named})


def check_host_has(architecture: str, features: Iterable[str], advice: str) -> None:
    """Raise an Error if this machine lacks a feature. LLVM is slow to load, so it is asked only if Linux is silent."""
    listed = _linux_flags()
    doubtful = {feature for feature in features if _letters(LINUX_NAMES.get(feature, feature)) not in listed}
    if architecture == platform.machine() and not doubtful:
        return
    host = Target()
    if architecture != host.architecture:
        raise Error(f"this {host.architecture} machine cannot run code for {architecture}; {advice}")
    # Other names, such as architecture levels and tuning flags, are not among those that a machine reports.
    reported = {name[1:] for name in host.attributes} | set(FEATURES.get(architecture, ()))
    if missing := sorted((doubtful - host.features) & reported):
        raise Error(f"this machine cannot run the code: it lacks {', '.join(missing)}; {advice}")


@cache
def _linux_flags() -> set[str]:
    with suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as lines:
        for line in lines:
            if line.startswith(("flags", "Features")):
                return set(map(_letters, line.split()))
    return set()


def _letters(name: str) -> str:
    return re.sub(r"[._-]", "", name)

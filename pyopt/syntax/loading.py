"""Imports the modules that register forms. Those of the low-level dialects wait until they are wanted, since they
would add a seventh to a short run."""

from __future__ import annotations

from functools import cache

from pyopt.dialects import import_modules
from pyopt.ir import OPS

PACKAGES = ("pyopt.syntax.dialects", "pyopt.syntax.legacy")
LOW_LEVEL_MODULES = ("arm", "llvm", "vector")
# One of these is in any text that uses them, however old it is. A backslash could spell one in a quoted name.
LOW_LEVEL_SIGNS = ("llvm", "vector.", "#vector", "neon", "sve", "splat", "extract_element", "\\")


def load_common_forms() -> None:
    for package in PACKAGES:
        import_modules(package, but=LOW_LEVEL_MODULES)


@cache
def load_all_forms() -> None:
    """This also defines every op."""
    for package in PACKAGES:
        import_modules(package)


def load_forms_to_read(text: str) -> None:
    if any(sign in text for sign in LOW_LEVEL_SIGNS):
        load_all_forms()


def load_forms_to_print() -> None:
    if "vector.print" in OPS or "llvm.func" in OPS:  # a pass has imported the dialect
        load_all_forms()

"""pyopt: an MLIR compiler in Python.

The functions that users call are in api.py. To learn the code, start at ir/, and go on in the order that
docs/architecture.md gives. Each folder's __init__.py says what is in it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyopt.api import (
        Error,
        Function,
        Module,
        Program,
        check_against,
        compile,
        describe,
        diagnostics,
        emit,
        help_op,
        help_pass,
        interpret,
        parse,
        profile,
        reduce,
        run_passes,
        run_reproducer,
        split_input,
        to_text,
        translate,
        verify,
        verify_diagnostics,
    )
    from pyopt.calling.saved import load

__version__ = "0.1.0"
__all__ = [
    "Error",
    "Function",
    "Module",
    "Program",
    "check_against",
    "compile",
    "describe",
    "diagnostics",
    "emit",
    "help_op",
    "help_pass",
    "interpret",
    "load",
    "parse",
    "profile",
    "reduce",
    "run_passes",
    "run_reproducer",
    "split_input",
    "to_text",
    "translate",
    "verify",
    "verify_diagnostics",
]
_WITHOUT_COMPILER = {
    "Error": "pyopt.ir",
    "Function": "pyopt.calling.program",
    "Program": "pyopt.calling.program",
    "load": "pyopt.calling.saved",
}


def __getattr__(name: str) -> object:
    """The interface is loaded on first use, since every command imports this package."""
    if name not in __all__:
        raise AttributeError(f"module 'pyopt' has no attribute '{name}'")
    return getattr(import_module(_WITHOUT_COMPILER.get(name, "pyopt.api")), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

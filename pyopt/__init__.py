"""pyopt: an MLIR compiler in Python."""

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
        interpret,
        parse,
        profile,
        run_passes,
        to_text,
        verify,
    )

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
    "interpret",
    "parse",
    "profile",
    "run_passes",
    "to_text",
    "verify",
]


def __getattr__(name: str) -> object:
    """The interface is loaded on first use, since every command imports this package."""
    if name not in __all__:
        raise AttributeError(f"module 'pyopt' has no attribute '{name}'")
    from pyopt import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

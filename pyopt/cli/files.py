"""Input from a file or stdin, and output to a file or stdout. `-` names either stream."""

from __future__ import annotations

import os
import stat
import sys
from contextlib import suppress

from pyopt.ir import Error, Source
from pyopt.syntax import decode


def read_source(path: str) -> Source:
    name = "<stdin>" if path == "-" else path
    if path == "-" and os.isatty(0):
        print("reading MLIR from the terminal: end it with Ctrl-D, or see --help", file=sys.stderr)
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            return decode(file.read(), name)
    except OSError as error:
        raise Error(f"cannot read '{name}': {error.strerror}") from None


def write_output(path: str, content: str | bytes) -> None:
    """A file changes all at once or not at all."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    try:
        if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):  # a device or a pipe
            with open(1 if path == "-" else path, "wb", closefd=path != "-") as stream:
                stream.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"cannot write '{'<stdout>' if path == '-' else path}': {error.strerror}") from None


def _replace(path: str, data: bytes) -> None:
    draft = os.path.join(os.path.dirname(path), f".pyopt-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            file.write(data)
        with suppress(FileNotFoundError):
            os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)

"""Input from a file or stdin, and output to a file or stdout. `-` names either stream."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from pyopt.files import as_bytes, write_file, writing
from pyopt.ir import Error, Source
from pyopt.syntax import decode


def read_source(path: str) -> Source:
    name = "<stdin>" if path == "-" else path
    if path == "-" and os.isatty(0):
        print("reading MLIR from the terminal: end it with Ctrl-D, or see --help", file=sys.stderr)
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            source = decode(file.read(), name)
    except OSError as error:
        raise Error(f"cannot read '{name}': {error.strerror}") from None
    if blame := sys.modules.get("pyopt.plugin.blame"):  # it is loaded whenever a plugin is
        blame.suspect_classes_named_in(source)
    return source


def require_writable(path: str) -> None:
    """For a command that works a long time before it writes."""
    place = path if os.path.exists(path) else os.path.join(os.path.dirname(path), ".")
    if path != "-" and (os.path.isdir(path) or not os.access(place, os.W_OK)):
        raise Error(f"cannot write '{path}'")


def write_output(path: str, content: str | bytes) -> None:
    data = as_bytes(content)
    if path == "-":
        with writing("<stdout>"), open(1, "wb", closefd=False) as stream:
            stream.write(data)
    else:
        write_file(path, data)


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """For output that comes bit by bit. Unlike with `print`, a failed write is an Error."""
    with writing("<stdout>"), open(1, "w", encoding="utf-8", errors="surrogateescape", closefd=False) as stream:
        yield stream

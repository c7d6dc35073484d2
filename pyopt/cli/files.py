"""Input from a file or stdin, and output to a file or stdout. `-` names either stream."""

from __future__ import annotations

import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from pyopt.ir import Error, Source
from pyopt.syntax import decode

MARKER = "// -----"
MOST_LINKS = 40  # as many as the system follows


def read_source(path: str) -> Source:
    name = "<stdin>" if path == "-" else path
    if path == "-" and os.isatty(0):
        print("reading MLIR from the terminal: end it with Ctrl-D, or see --help", file=sys.stderr)
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            return decode(file.read(), name)
    except OSError as error:
        raise Error(f"cannot read '{name}': {error.strerror}") from None


def split_source(source: Source) -> Iterator[Source]:
    """The chunks between markers. Each keeps its line numbers."""
    line = 1
    for text in re.split(f"{MARKER}(?!-).*", source.text):
        yield Source(text, source.name, line)
        line += text.count("\n")


def write_output(path: str, content: str | bytes) -> None:
    """A file changes all at once or not at all."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    with _writing("<stdout>" if path == "-" else path):
        descriptor = 1 if path == "-" else _descriptor_named(path)
        if descriptor is not None or (os.path.exists(path) and not os.path.isfile(path)):  # or a device, or a pipe
            with open(path if descriptor is None else descriptor, "wb", closefd=descriptor is None) as stream:
                stream.write(data)
        else:
            _replace(os.path.realpath(path), data)


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """For output that comes bit by bit. Unlike with `print`, a failed write is an Error."""
    with _writing("<stdout>"), open(1, "w", encoding="utf-8", errors="surrogateescape", closefd=False) as stream:
        yield stream


@contextmanager
def _writing(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"cannot write '{name}': {error.strerror}") from None


def _descriptor_named(path: str) -> int | None:
    """The open file that a path such as /dev/stdout stands for. It is the shell's, so it must not be replaced."""
    for _ in range(MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name[:9])
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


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

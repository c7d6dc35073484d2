"""Splits an input into parts, writes a file all at once or not at all, and looks for installed plugins."""

from __future__ import annotations

import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyopt.ir import Error, Source

MARKER = "// -----"
MOST_LINKS = 40  # as many as the system follows
PLUGIN_GROUP = "pyopt.plugins"  # of entry points


def has_installed_plugins() -> bool:
    """Whether some package's entry_points.txt names any. importlib.metadata could tell too, but is slow to import."""
    for folder in () if os.environ.get("PYOPT_NO_PLUGINS") else sys.path:
        for name in _names_in(folder or "."):
            if name.endswith((".dist-info", ".egg-info")):
                with suppress(OSError), open(os.path.join(folder, name, "entry_points.txt"), "rb") as file:
                    if f"[{PLUGIN_GROUP}]".encode() in file.read():
                        return True
    return False


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def split_source(source: Source) -> Iterator[Source]:
    """The parts between markers. Each keeps its line numbers."""
    line = 1
    for text in re.split(f"{MARKER}(?!-).*", source.text):
        yield Source(text, source.name, line)
        line += text.count("\n")


def as_bytes(content: str | bytes) -> bytes:
    """Bytes of the input that were not UTF-8 go out as they came in."""
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def write_file(path: str, data: bytes) -> None:
    with writing(path):
        descriptor = _descriptor_named(path)
        is_device_or_pipe = os.path.exists(path) and not os.path.isfile(path)
        if descriptor is not None or is_device_or_pipe:  # these cannot be replaced, only written to
            with open(path if descriptor is None else descriptor, "wb", closefd=descriptor is None) as stream:
                stream.write(data)
        else:
            _replace(os.path.realpath(path), data)


@contextmanager
def writing(name: str) -> Iterator[None]:
    """Turns a failed write into an Error. A closed pipe is no fault of the run, and is left as it is."""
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
    """Write a draft beside the file, and rename it: that step is atomic."""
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

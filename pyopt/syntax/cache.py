"""Keeps what is slow to work out, such as the parser's tables, in the user's cache folder.

Any file there may be deleted at any time. One that is missing or damaged is made again.
"""

from __future__ import annotations

import marshal
import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TypeVar

T = TypeVar("T")


def cached(kind: str, key: str, make: Callable[[], T], most_files: int) -> T:
    """What `make` gives, which depends on the key alone and is fit for `marshal`. Each kind has a folder."""
    folder = f"{os.environ.get('XDG_CACHE_HOME') or _default_home()}/pyopt/{kind}"
    path = f"{folder}/{zlib.crc32(key.encode()):08x}-{sys.implementation.cache_tag}"
    with suppress(OSError, ValueError, EOFError, TypeError), open(path, "rb", buffering=0) as file:
        content = file.read()
        if zlib.crc32(data := content[4:]).to_bytes(4) == content[:4]:
            stored: tuple[str, T] = marshal.loads(data)
            if stored[0] == key:
                return stored[1]
    value = make()
    with suppress(OSError):  # a read-only cache costs only time
        _store(folder, path, marshal.dumps((key, value)), most_files)  # type: ignore[arg-type]
    return value


@cache
def _default_home() -> str:
    return os.path.expanduser("~/.cache")


def _store(folder: str, path: str, data: bytes, most_files: int) -> None:
    os.makedirs(folder, exist_ok=True)
    draft = f"{path}.{os.getpid()}"  # lit runs many of us at once
    with open(draft, "wb") as file:
        file.write(zlib.crc32(data).to_bytes(4) + data)
    os.replace(draft, path)
    if len(names := os.listdir(folder)) > most_files:
        for stale in sorted((f"{folder}/{name}" for name in names), key=os.path.getmtime)[: most_files // 2]:
            os.unlink(stale)

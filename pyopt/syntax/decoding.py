"""Files as people save and paste them: any usual encoding, line ending or kind of space gives the same text."""

from __future__ import annotations

import codecs
import re

from pyopt.ir import Error, Source
from pyopt.syntax.garbage import note_reading

BYTECODE = b"ML\xefR"
MARKS = {  # UTF-32's little-endian mark starts with UTF-16's, so it comes first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Unicode's other spaces, and Latin-1's no-break space. Strings are matched only to be kept as they are.
ODD_SPACE = r'"(?:[^"\\\n]|\\.)*+"|([\xa0\u2000-\u200d\u202f\u205f\u2060\u3000\ufeff\udca0])'


def decode(data: bytes | str, name: str = "<string>") -> Source:
    """Bytes that are not UTF-8, as in a Latin-1 comment, are kept as surrogate escapes."""
    note_reading(len(data))
    text = data if isinstance(data, str) else _text_of(data, name)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = re.sub(ODD_SPACE, lambda found: " " if found[1] else found[0], text)
    return Source(text, name)


def _text_of(data: bytes, name: str) -> str:
    if data.startswith(BYTECODE):
        raise Error(f"{name} is MLIR bytecode, and pyopt reads only text; `mlir-opt FILE` prints it as text")
    for mark, encoding in MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    if len(data) >= 4 and data[:4].count(0) == 2 and data[0:4:2].count(0) != 1:  # UTF-16 without a mark
        return data.decode("utf-16-le" if data[0] else "utf-16-be", errors="replace")
    return data.decode(errors="surrogateescape")

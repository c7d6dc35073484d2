"""The `{-# ... #-}` section at the end of a file, which holds the data of `dense_resource` literals."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pyopt.ir import Error, Location, Source
from pyopt.ir.attributes import spell_name
from pyopt.ir.elements import Blob, DenseResource
from pyopt.syntax.attributes import STRING, unquote
from pyopt.syntax.dense import decode_hex

BUILTIN_BLOBS = rf'\{{-#(?:{STRING}|[^"])*?\bbuiltin\s*:\s*\{{'
ENTRY_START = rf'(?:[\s,]++|//.*+)*+([\w$.]++|{STRING})\s*:\s*(?=")'
ALIGNMENT_END = len('"0x') + 8  # a blob starts with four bytes that give its alignment


def take_resources(source: Source) -> tuple[Source, dict[str, Blob]]:
    """The source without the builtin dialect's hex data, and that data by name.

    The parser needs the blobs before it gets to them. It never sees their text, so no location keeps that alive.
    """
    text, blobs = source.text, {}
    section = re.compile(BUILTIN_BLOBS).search(text, start) if (start := text.find("{-#")) >= 0 else None
    if section is None:
        return source, {}
    kept, position = [text[: section.end()]], section.end()
    while entry := re.compile(ENTRY_START).match(text, position):
        name, opening = entry[1], entry.end()
        closing = text.find('"', opening + 1)
        blob = _read_blob(text, opening, closing)
        if blob is None:
            raise Error(f"expected hex data for resource '{name}'", Location(source, opening))
        blobs[unquote(name) if name[0] == '"' else name] = blob
        kept.append(f'{entry[0]}""')
        position = closing + 1
    return Source("".join([*kept, text[position:]]), source.name, source.first_line), blobs


def _read_blob(text: str, opening: int, closing: int) -> Blob | None:
    """Of the string between two quotes."""
    if not text.startswith('"0x', opening) or closing < opening + ALIGNMENT_END:
        return None
    alignment = decode_hex(text, opening + len('"0x'), opening + ALIGNMENT_END)
    data = decode_hex(text, opening + ALIGNMENT_END, closing)
    return None if alignment is None or data is None else Blob(alignment, data)


def print_resources(printed: Iterable[object]) -> str:
    blobs = {item.name: item.blob for item in printed if isinstance(item, DenseResource) and item.blob}
    entries = ",\n".join(
        f'      {spell_name(name)}: "0x{blob.alignment.hex().upper()}{blob.data.hex().upper()}"'
        for name, blob in blobs.items()
    )
    return entries and f"\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{entries}\n    }}\n  }}\n#-}}\n"

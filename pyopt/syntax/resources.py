"""The `{-# ... #-}` section at the end of a file, which holds the data of `dense_resource` literals."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pyopt.ir import Error, Location, Source
from pyopt.ir.attributes import spell_name
from pyopt.ir.elements import DenseResource
from pyopt.syntax.attributes import STRING, unquote

SECTION = rf'\{{-#(?:{STRING}|[^"])*?\bbuiltin\s*:\s*\{{((?:{STRING}|[^"}}])*+)\}}'
ENTRY = rf'([\w$.]++|{STRING})\s*:\s*("[^"]*+")'


def read_resources(source: Source) -> dict[str, bytes]:
    """The builtin dialect's blobs by name. They are needed before the parser gets to them."""
    section = re.search(SECTION, source.text) if "{-#" in source.text else None
    blobs = {}
    for entry in re.compile(ENTRY).finditer(source.text, *section.span(1)) if section else ():
        name, text = entry.groups()
        if not re.fullmatch(r'"0x[0-9a-fA-F]{8,}"', text) or len(text) % 2:
            raise Error(f"expected hex data for resource '{name}'", Location(source, entry.start(2)))
        blobs[unquote(name) if name[0] == '"' else name] = bytes.fromhex(text[3:-1])
    return blobs


def print_resources(printed: Iterable[object]) -> str:
    blobs = {item.name: item.blob for item in printed if isinstance(item, DenseResource) and item.blob}
    entries = ",\n".join(f'      {spell_name(name)}: "0x{blob.hex().upper()}"' for name, blob in blobs.items())
    return entries and f"\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{entries}\n    }}\n  }}\n#-}}\n"

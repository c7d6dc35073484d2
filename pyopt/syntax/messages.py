"""Words for a syntax error: what was found, and what would have fitted."""

from __future__ import annotations

from collections.abc import Collection

from pyopt.ir.diagnostics import did_you_mean
from pyopt.syntax.lexer import STRAY
from pyopt.syntax.tables import END, Tables

# A rule or terminal that can start here, and what to call it. Each hides the terminals that it starts with.
DESCRIPTIONS = {
    "attribute": "an attribute",
    "type": "a type",
    "plain_type": "a type",
    "affine_atom": "an affine expression",
    "OP_NAME": "an operation",
    "VALUE": "a value such as %0",
    "SYMBOL": "a name such as @f",
    "LABEL": "a block such as ^bb1",
    "INTEGER": "an integer",
    "STRING": "a string",
    "NAME": "a name",
}
BROAD = ("attribute", "type", "plain_type", "affine_atom")
TYPE_WORDS = ("tensor", "memref", "vector", "complex", "tuple", "index")
MOST_ALTERNATIVES = 6
# What word processors and web pages make of the characters that MLIR uses.
LOOKALIKES = {"→⟶➔➝⇒": "->", "“”„″«»‘’′'`": '"', "−–—‐‑": "-", "×": "x", "≥": ">=", "≤": "<=", "⟨‹": "<", "⟩›": ">"}
NEEDS_NAME = "%@^#!"


def _stray(character: str) -> str:
    import unicodedata

    if character == '"':
        return "this string has no closing quote"
    if character == "\x1b":
        return "unexpected escape character; the text seems to have been saved with a terminal's colour codes"
    if character in NEEDS_NAME:
        return f"expected a name after '{character}'"
    if "\udc80" <= character <= "\udcff":
        return f"unexpected byte 0x{ord(character) & 0xFF:02X}; save the file as UTF-8"
    plain = unicodedata.normalize("NFKC", character)
    plain = next((meant for written, meant in LOOKALIKES.items() if character in written), plain)
    code = f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
    shown = f"'{character}'" if character.isprintable() else code
    message = f"unexpected character {shown}" + (f" ({code})" if shown != code and not character.isascii() else "")
    return f"{message}; type {plain} instead" if plain != character and plain.isascii() else message


def unexpected(word: str, terminals: Collection[str], acceptable: Collection[str], tables: Tables) -> str:
    if STRAY in terminals:
        return _stray(word)
    found = "the end of the input" if END in terminals else f"'{word.splitlines()[0][:40]}'"
    literals = [text for text, terminal in tables.literals.items() if terminal in acceptable]
    if broad := next((symbol for symbol in BROAD if symbol in acceptable), None):
        return f"expected {DESCRIPTIONS[broad]}, found {found}{did_you_mean(word, [*literals, *TYPE_WORDS])}"
    wanted = [name for symbol, name in DESCRIPTIONS.items() if symbol in acceptable] + [f"'{t}'" for t in literals]
    hint = did_you_mean(word, literals)
    if not 0 < len(wanted) <= MOST_ALTERNATIVES:
        return f"did not expect {found} here{hint}"
    return f"expected {', '.join(wanted[:-1])}{' or ' * (len(wanted) > 1)}{wanted[-1]}, found {found}{hint}"

"""Holds the printer and the parser against each other."""

from __future__ import annotations

from itertools import zip_longest

from pyopt.dialects.builtin import Module
from pyopt.ir import Error, Source
from pyopt.syntax import PrintOptions, parse, print_ir


def check_round_trip(module: Module, allow_unregistered: bool) -> None:
    """Raise an Error unless the module reads back the same from its custom form, and from its generic one."""
    wanted = print_ir(module, PrintOptions(generic=True))
    for form, text in ("custom", print_ir(module)), ("generic", wanted):
        try:
            again = parse(Source(text, f"<{form} form>"), allow_unregistered=allow_unregistered)
        except Error as error:
            raise error.with_note(f"this is the {form} form of the input, which cannot be read back") from None
        got = print_ir(again, PrintOptions(generic=True))
        for old, new in zip_longest(wanted.split("\n"), got.split("\n"), fillvalue=""):
            if old != new:
                change = Error(f"the {form} form is read back as something else")
                raise change.with_note(f"it was: {old.strip()[:400]}").with_note(f"it became: {new.strip()[:400]}")

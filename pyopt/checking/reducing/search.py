"""The search, which is delta debugging: make an edit at every place, then at each half of them, each quarter, ..."""

from __future__ import annotations

import hashlib
from collections.abc import Callable

from pyopt.checking.reducing.edits import EDITS, Edit, with_smaller_extents
from pyopt.dialects.builtin import Module
from pyopt.ir import Error, Source
from pyopt.syntax import PrintOptions, parse, print_ir

Judge = Callable[[str], bool]  # whether a text is interesting
WITH_NAMES = PrintOptions(keep_names=True)


class Reducer:
    """`best` is always the smallest interesting text so far, so the search may be stopped at any time."""

    def __init__(self, source: Source, is_interesting: Judge, allow_unregistered: bool = False) -> None:
        self.is_interesting, self.allow_unregistered = is_interesting, allow_unregistered
        self.module = parse(source, allow_unregistered=allow_unregistered)
        self.best = print_ir(self.module, WITH_NAMES)
        self.tried: set[bytes] = set()

    def run(self, on_progress: Callable[[str], None] = lambda _: None) -> None:
        """`on_progress` is told of each edit that is kept."""
        earlier = None
        while self.best != earlier:
            earlier = self.best
            for edit in EDITS:
                self._try_everywhere(edit, on_progress)
            while any(map(self._try, with_smaller_extents(self.best))):
                on_progress("shrank an extent")

    def _try_everywhere(self, edit: Edit, on_progress: Callable[[str], None]) -> None:
        """From the last place to the first, so that users go before their producers and no index shifts."""
        width = len(edit.places(self.module))
        while width:
            end = len(edit.places(self.module))
            while end > 0:
                start = max(end - width, 0)
                if (text := self._edited(edit, start, end)) and self._try(text):
                    on_progress(edit.summary)
                end = start
            width = min(width + 1, len(edit.places(self.module))) // 2 if width > 1 else 0

    def _edited(self, edit: Edit, start: int, end: int) -> str | None:
        module = self.module.clone()
        try:
            for place in reversed(edit.places(module)[start:end]):
                edit.make(place)
            return print_ir(module, WITH_NAMES)
        except Exception:  # edits are blunt, and may leave IR that cannot even be printed
            return None

    def _try(self, text: str) -> bool:
        """Keep the text if it is new, valid, smaller and interesting. The last question is the costly one."""
        digest = hashlib.sha256(text.encode(errors="surrogateescape")).digest()
        if digest in self.tried:
            return False
        self.tried.add(digest)
        try:
            module = parse(Source(text), allow_unregistered=self.allow_unregistered)
        except Error:
            return False
        text = print_ir(module, WITH_NAMES)
        if _size(module, text) >= _size(self.module, self.best) or not self.is_interesting(text):
            return False
        self.module, self.best = module, text
        return True


def _size(module: Module, text: str) -> tuple[int, int, str]:
    """What the search makes smaller: the number of ops, then the text's length, then the text, so that 32 beats 64."""
    return len(module.walk()), len(text), text

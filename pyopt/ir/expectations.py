"""-verify-diagnostics: compares what was reported with the `expected-error {{...}}` comments in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyopt.ir import Error, Location, Source
from pyopt.ir.diagnostics import UNKNOWN_LOCATION, Diagnostic

COMMENT = re.compile(
    r"expected-(error|warning|note|remark)(-re)? *(?:@ *([+-]\d{1,9}|above|below|unknown))? *\{\{(.*)\}\}"
)


class Expectation(NamedTuple):
    severity: str
    text: str
    pattern: re.Pattern[str]
    line: int | None  # None for a message without a place
    location: Location  # of the comment

    def is_met_by(self, diagnostic: Diagnostic) -> bool:
        line = None if diagnostic.location is UNKNOWN_LOCATION else diagnostic.location.line
        if (self.severity, self.line) != (diagnostic.severity, line):
            return False
        return self.pattern.search(diagnostic.message) is not None


def mismatches(source: Source, reported: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    """An error for each unexpected error or warning, and for each expectation that was not met.

    An unexpected note or remark is no fault: ours differ from MLIR's, and tests written for mlir-opt should pass.
    """
    unmet = list(_expectations(source))
    for diagnostic in (part for whole in reported for part in (whole, *whole.notes)):
        if met := next((expected for expected in unmet if expected.is_met_by(diagnostic)), None):
            unmet.remove(met)
        elif diagnostic.severity in ("error", "warning"):
            yield Diagnostic("error", f"unexpected {diagnostic.severity}: {diagnostic.message}", diagnostic.location)
    for expected in unmet:
        yield Diagnostic("error", f'expected {expected.severity} "{expected.text}" was not produced', expected.location)


def _expectations(source: Source) -> Iterator[Expectation]:
    comments = [(found, Location(source, found.start())) for found in COMMENT.finditer(source.text)]
    commented = {location.line for _, location in comments}
    for found, location in comments:
        severity, is_regex, where, text = found.groups()
        line = location.line
        if where in ("above", "below"):  # the nearest line that is not itself an expectation
            while line in commented:
                line += 1 if where == "below" else -1
        elif where and where != "unknown":
            line += int(where)
        pattern = _pattern(text, location) if is_regex else re.compile(re.escape(text))
        yield Expectation(severity, text, pattern, None if where == "unknown" else line, location)


def _pattern(text: str, location: Location) -> re.Pattern[str]:
    """Plain text, with regexes between {{ and }}."""
    pieces = re.split(r"\{\{(.*?)\}\}(?!\})", text)
    try:
        return re.compile("".join(f"(?:{piece})" if at % 2 else re.escape(piece) for at, piece in enumerate(pieces)))
    except re.error as error:
        raise Error(f"invalid regex in an expected diagnostic: {error.msg}", location) from None

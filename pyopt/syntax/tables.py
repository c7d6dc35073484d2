"""Has Lark turn the grammar into LALR(1) tables, and keeps them in the user's cache folder.

The tables are plain lists and dicts, so a run that finds them cached does not even import Lark.
"""

import marshal
import os
import re
import sys
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from pyopt.ir import Error
from pyopt.syntax.cache import cached

PACKAGE = os.path.dirname(os.path.dirname(__file__))  # pathlib would add a twentieth to a short run
GRAMMAR = f"{PACKAGE}/grammar" if os.path.isdir(f"{PACKAGE}/grammar") else f"{PACKAGE}/../grammar"
CORE = ("core.lark", "types.lark", "attributes.lark")
END = "$END"
PLUGIN_GRAMMARS: dict[str, str] = {}  # by path
ADDED_FORMATS: list[str] = []  # the rules that formats.lark lacks: those of plugins, and of ops that are newer than it


class Production(NamedTuple):
    symbol: str
    label: str  # the alias after `->`, or the symbol: what a builder is registered under
    expansion: tuple[str, ...]
    parts: tuple[tuple[int, str], ...]  # the position and symbol of each kept part; position -1 is an absent option
    collapses: bool  # a `?rule`, which stands for its part if it has only one


class Tables(NamedTuple):
    # For each state and symbol: the state to go to, or ~n to reduce by production n.
    # Each is a marshalled dict, since a run needs few of the thousands.
    rows: list[bytes]
    start: int
    productions: list[bytes]  # the fields of a Production, likewise
    literals: dict[str, str]  # text -> terminal
    patterns: list[tuple[str, str, int]]  # terminal, regex and priority, highest first


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


@cache
def builtin_grammar() -> str:
    """The core comes first and the legacy last, since a file may extend the rules of those before it."""
    names = sorted(os.listdir(GRAMMAR), key=lambda name: (name not in CORE, name == "legacy.lark", name))
    return "\n".join(_read(f"{GRAMMAR}/{name}").decode() for name in names if name.endswith(".lark"))


def whole_grammar() -> str:
    return _joined(*PLUGIN_GRAMMARS.values(), *ADDED_FORMATS)


@cache
def _joined(*additions: str) -> str:
    return "\n".join([builtin_grammar(), *additions])


def form_token(form: str) -> str:
    """The zero-width terminal that announces a form."""
    return f"_{form.upper()}"


def load_tables(grammar: str) -> Tables:
    key = grammar + _read(__file__).decode()
    return Tables._make(cached("tables", key, lambda: tuple(build_tables(grammar)), most_files=64))


class GrammarError(Error):
    """`form` is the rule at fault, where the grammar is well formed but has a conflict."""

    def __init__(self, message: str, form: str = "") -> None:
        super().__init__(message)
        self.form = form


def forms_in(grammar: str) -> list[str]:
    return re.findall(r"(?m)^!?(\w+_form)\s*:", grammar)


def _run_lark(grammar: str, forms: list[str]) -> Any:
    """Lark's parser for the grammar, in which ops may have these forms."""
    import lark

    class NoLexer(lark.lexer.Lexer):
        def __init__(self, configuration: object) -> None: ...
        def lex(self, *state: object) -> Any: ...

    grammar += f"\n%declare {' '.join(map(form_token, forms))}"
    grammar += f"\n?form: {' | '.join(f'{form_token(form)} {form}' for form in forms)}\n"
    try:
        return lark.Lark(grammar, parser="lalr", lexer=NoLexer, strict=True)
    except lark.LarkError as error:
        raise GrammarError(f"the grammar is invalid: {error}") from None


def _with_culprit(error: GrammarError, grammar: str) -> GrammarError:
    """Lark names the states that clash, which may be in rules that all forms use. Find the form that causes it."""
    from bisect import bisect_left

    def fails(forms: list[str]) -> bool:
        try:
            _run_lark(grammar, ["generic_form", *forms])
        except GrammarError:
            return True
        return False

    forms = [form for form in forms_in(grammar) if form != "generic_form"]
    detail = error.diagnostic.message.partition(": ")[2].replace(" [strict-mode]", "").strip()
    if not re.match(r"(Shift|Reduce)/Reduce", detail) or fails([]):
        return error
    forms.reverse()  # the newest rules come last, and a few forms are quick to try
    enough = next(2**power for power in count() if fails(forms[: 2**power]))
    form = forms[bisect_left(range(enough), True, enough // 2, enough - 1, key=lambda last: fails(forms[: last + 1]))]
    message = f"the grammar is invalid: in rule '{form}', one token is not enough to choose how to go on"
    culprit = GrammarError(message, form)
    culprit.with_note(f"Lark says: {detail}")
    return culprit


def build_tables(grammar: str) -> Tables:
    """Raises a GrammarError if the grammar is malformed or has any conflict."""
    from lark.parsers.lalr_analysis import Shift

    try:
        compiled = _run_lark(grammar, forms_in(grammar))
    except GrammarError as error:
        raise _with_culprit(error, grammar) from None
    table = compiled.parser.parser._parse_table
    numbers = {rule: number for number, rule in enumerate(compiled.rules)}
    rows = [
        {_plain(symbol): to if action is Shift else ~numbers[to] for symbol, (action, to) in table.states[n].items()}
        for n in range(len(table.states))
    ]
    terminals = sorted(compiled.terminals, key=lambda terminal: -terminal.priority)
    return Tables(
        [marshal.dumps(row) for row in rows],
        table.start_states["start"],
        [marshal.dumps(tuple(_production(rule))) for rule in compiled.rules],
        {t.pattern.value: _plain(t.name) for t in terminals if t.pattern.type == "str"},
        [(_plain(t.name), t.pattern.to_regexp(), t.priority) for t in terminals if t.pattern.type == "re"],
    )


def _plain(name: str) -> str:
    """Lark's names may be Tokens, which marshal refuses."""
    return sys.intern("".join(name))


def _production(rule: Any) -> Production:
    symbols = iter(enumerate(rule.expansion))
    parts = []
    for is_absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if is_absent:
            parts.append((-1, ""))
            continue
        position, symbol = next(symbols)
        if not (symbol.is_term and symbol.filter_out) or rule.options.keep_all_tokens:
            parts.append((position, _plain(symbol.name)))
    name = _plain(rule.origin.name)
    collapses = rule.options.expand1 and not rule.alias
    expansion = tuple(_plain(symbol.name) for symbol in rule.expansion)
    return Production(name, _plain(rule.alias or name), expansion, tuple(parts), collapses)

"""A rewrite is a small function, and a pass is a sum of rule sets."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from pyopt.ir import Dialect, Operation, Value

# What a rule answers:
#   None                 it does not apply, and has changed nothing
#   a value, or values   the op's results are these; so `[]` erases an op that has none
#   another op           that op's results are the op's results
#   the op itself        it was changed in place
Outcome = Value | Sequence[Value] | Operation | None
Rule = Callable[[Any, Any], Outcome]
RuleT = TypeVar("RuleT", bound=Rule)


class Rules:
    """Rules by op class. A rule for a family serves all its members, after their own rules."""

    def __init__(self, entries: Iterable[tuple[type[Operation], Rule]] = ()) -> None:
        self._entries = list(entries)
        self._by_class: dict[type[Operation], list[Rule]] = {}

    def on(self, *kinds: type[Operation]) -> Callable[[RuleT], RuleT]:
        """Decorates `rule(op, builder)`. The builder stands just before the op. Match first, then build."""

        def register(rule: RuleT) -> RuleT:
            self._entries += [(kind, rule) for kind in kinds]
            self._by_class.clear()
            return rule

        return register

    def where(self, condition: Callable[[Any], bool]) -> Rules:
        """The same rules, for only those ops that meet the condition."""

        def guarded(rule: Rule) -> Rule:
            return lambda op, b: rule(op, b) if condition(op) else None

        return Rules((kind, guarded(rule)) for kind, rule in self._entries)

    def __getitem__(self, kind: type[Operation]) -> list[Rule]:
        if kind not in self._by_class:
            self._by_class[kind] = [rule for base in kind.__mro__ for own, rule in self._entries if own is base]
        return self._by_class[kind]

    def __add__(self, other: Rules) -> Rules:
        return Rules(self._entries + other._entries)


def canonical_patterns() -> Rules:
    """What -canonicalize applies: the patterns of all dialects, since one may have some for the ops of another."""
    Dialect.load_all("patterns")
    return Rules(pattern for dialect in Dialect.loaded() for pattern in dialect.patterns)

"""Applies rules until none applies."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pyopt.ir import Attribute, Block, Builder, Effect, InternalError, Operation, Value
from pyopt.ir.symbols import symbol_name
from pyopt.rewrite.rules import Outcome, Rules

MAX_GENERATIONS = 10_000  # rewrites of rewrites of one op; past this, rules are undoing each other


def apply_rules(root: Operation, rules: Rules, builder: Callable[[Operation], Builder] = Builder) -> None:
    """Rewrite the ops within `root`, outer ones first, and then whatever the rules create. For lowerings."""
    pending = [(op, 0) for op in root.walk()[:0:-1]]
    while pending:
        op, generation = pending.pop()
        if op.parent is None or not (candidates := rules[type(op)]):
            continue
        if generation > MAX_GENERATIONS:
            raise InternalError(f"the rules for '{op.name}' do not settle", op.location)
        b = builder(op)
        for rule in candidates:
            if (outcome := rule(op, b)) is not None:
                if outcome is op:
                    b.created.append(op)
                _carry_out(op, outcome, b)
                pending += [(new, generation + 1) for new in _with_contents(b.created)[::-1]]
                break


def simplify(root: Operation, rules: Rules | None = None) -> None:
    """As `apply_rules`, but also fold, erase dead ops, share constants, and revisit the neighbours of each change."""
    _Simplifier(root, rules or Rules()).run()


def is_dead(op: Operation) -> bool:
    """Whether nothing would change if the op were gone."""
    if op.is_terminator or any(result.users for result in op.results) or symbol_name(op) is not None:
        return False
    return _is_harmless(op)


def _is_harmless(op: Operation) -> bool:
    if any(effect not in (Effect.READ, Effect.ALLOCATE) for effect, _ in op.effects()):
        return False
    return all(_is_harmless(inner) for region in op.regions for block in region.blocks for inner in block)


def _carry_out(op: Operation, outcome: Outcome, b: Builder) -> None:
    if outcome is not op and outcome is not None:
        values = outcome.results if isinstance(outcome, Operation) else outcome
        b.replace(op, [values] if isinstance(values, Value) else values)


def _with_contents(ops: Iterable[Operation]) -> list[Operation]:
    found: dict[Operation, None] = {}
    for op in ops:
        if op.parent is not None and op not in found:
            found.update(dict.fromkeys(op.walk() if op.regions else (op,)))
    return list(found)


class _Simplifier:
    def __init__(self, root: Operation, rules: Rules) -> None:
        self.root, self.rules = root, rules
        self.pending = dict.fromkeys(root.walk()[:0:-1], 0)  # a stack without repeats: op -> generation
        self.constants: dict[tuple[Block, str, Attribute], Operation] = {}
        self.last_constant: dict[Block, Operation] = {}

    def run(self) -> None:
        while self.pending:
            op, generation = self.pending.popitem()
            if op.parent is None or op is self.root:
                continue
            if generation > MAX_GENERATIONS:
                raise InternalError(f"the rules for '{op.name}' do not settle", op.location)
            for neighbour in self.visit(op):
                self.pending.setdefault(neighbour, generation + 1 if neighbour.location is op.location else 0)

    def visit(self, op: Operation) -> list[Operation]:
        """Make at most one change to the op. Returns the ops that deserve another look."""
        sources = [operand.owner for operand in op.operands if isinstance(operand.owner, Operation)]
        if is_dead(op):
            sources += [value.owner for value in op.captured_values() if isinstance(value.owner, Operation)]
            holder = op.parent_op if op.block.first is op and op.next is op.block.last else None
            op.erase()
            return [*sources, holder] if holder else sources
        b = Builder(op)
        outcome = self.rewrite(op, b)
        if outcome is None:
            return []
        users = [user for result in op.results for user in result.users]
        _carry_out(op, outcome, b)
        return [*sources, *users[::-1], op, *_with_contents(b.created)[::-1]]

    def rewrite(self, op: Operation, b: Builder) -> Outcome:
        if (constant := op.constant_value()) is not None:
            return self.share(op, constant)
        if folded := b.folded(op):
            return folded
        return next((outcome for rule in self.rules[type(op)] if (outcome := rule(op, b)) is not None), None)

    def share(self, op: Operation, value: Attribute) -> Operation | None:
        """Keep one op for each constant, at the top of its function. Returns that one, if it is another."""
        holder = op
        while holder.parent_op and holder.parent_op is not self.root and not holder.parent_op.is_isolated:
            holder = holder.parent_op
        assert holder.block.parent is not None
        top = holder.block.parent.entry
        first = self.constants.get((top, op.name, value))
        if first is not None and first.parent is top and first.result.type is op.result.type:
            if first is op:
                return None
            if holder.parent is not top or first.is_before(holder):
                return first
        last = self.last_constant.get(top)
        follows_last = last is not None and last.parent is top and (holder.parent is not top or last.is_before(holder))
        top.insert(op, last.next if last and follows_last else top.first)
        self.constants[top, op.name, value] = self.last_constant[top] = op
        return None

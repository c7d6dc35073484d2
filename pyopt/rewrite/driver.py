"""The two drivers, which apply rules until none applies: `apply_rules` for lowerings, and the greedy `simplify`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from pyopt.ir import Attribute, Block, Builder, Effect, InternalError, Operation, Type, Unregistered, Value
from pyopt.ir.interfaces.effects import Masking
from pyopt.ir.symbols import symbol_name
from pyopt.rewrite.rules import Outcome, Rules

MAX_GENERATIONS = 10_000  # rewrites in a row that stem from one op; with more than this, some rules undo each other


class Rewriter(Builder):
    """The builder that rules get.

    A rule that changes any op but its own does so through these methods, so that the driver visits that op again.
    """

    def __init__(self, place: Operation | Block) -> None:
        super().__init__(place)
        self.touched: list[Operation] = []

    def replace_uses(self, old: Value, new: Value) -> None:
        self.touched += old.users
        old.replace_uses(new)

    def set_operands(self, op: Operation, operands: list[Value]) -> None:
        dropped = op.operands
        op.set_operands(operands)
        self.touched += _producers_to_revisit(dropped)

    def erase(self, op: Operation) -> None:
        self.set_operands(op, [])
        op.erase()


def apply_rules(
    root: Operation, rules: Rules, builder: Callable[[Operation], Builder] = Rewriter, *, backwards: bool = False
) -> None:
    """Rewrite the ops within `root`, and then whatever the rules create. For lowerings.

    The order is that of the text, or with `backwards` its reverse: users before producers, inner ops before outer.
    """
    pending = [(op, 0) for op in (root.walk()[1:] if backwards else root.walk()[:0:-1])]
    while pending:
        op, generation = pending.pop()
        if op.parent is None or not (candidates := rules[type(op)]):
            continue
        _check_progress(op, generation)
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
    for result in op.results:  # not any(...), which is slower, and this is asked of every op
        if result.users:
            return False
    if op.is_terminator:
        return False
    if not op.results and (parent := op.parent_op) is not None and parent.is_terminator:
        return False  # it is part of that terminator, as an insertion in an scf.forall.in_parallel is
    return _is_harmless(op)


def has_own_purpose(op: Operation) -> bool:
    """Whether the op itself, leaving aside its regions, matters even if its results are unused."""
    if op.is_symbol_table or any(effect not in (Effect.READ, Effect.ALLOCATE) for effect, _ in op.effects()):
        return True
    return symbol_name(op) is not None


def is_masked(op: Operation) -> bool:
    """Whether it is the op in a vector.mask, which changes its meaning and has no room for other ops."""
    return isinstance(op.parent_op, Masking)


def _is_harmless(op: Operation) -> bool:
    """Whether neither the op nor any op inside it has a purpose of its own."""
    if has_own_purpose(op):
        return False
    return all(_is_harmless(inner) for region in op.regions for block in region.blocks for inner in block)


def _check_progress(op: Operation, generation: int) -> None:
    if generation > MAX_GENERATIONS:
        raise InternalError(f"the rules for '{op.name}' do not settle", op.location)


def _carry_out(op: Operation, outcome: Outcome, b: Builder) -> None:
    """Replace the op by what a rule has answered, unless the rule changed it in place."""
    if outcome is not op and outcome is not None:
        values = outcome.results if isinstance(outcome, Operation) else outcome
        b.replace(op, [values] if isinstance(values, Value) else values)


def _with_contents(ops: Iterable[Operation]) -> list[Operation]:
    """Those of the ops that are still in a block, and all the ops inside them, each once."""
    found: dict[Operation, None] = {}
    for op in ops:
        if op.parent is not None and op not in found:
            found.update(dict.fromkeys(op.walk() if op.regions else (op,)))
    return list(found)


def _all_used(op: Operation) -> list[Value]:
    """Its operands, and the values from outside that its regions use."""
    return op.operands + op.captured_values() if op.regions else op.operands


def _producers_to_revisit(values: Sequence[Value]) -> list[Operation]:
    """The ops that define these values, which have just lost a user, if at most one user is left.

    Such an op may now be dead, or a rule may be able to merge it with its last user.
    """
    return [value.owner for value in values if len(value.users) <= 1 and isinstance(value.owner, Operation)]


class _Simplifier:
    """A worklist of ops. Each change puts the ops around it back on the list, one generation later."""

    def __init__(self, root: Operation, rules: Rules) -> None:
        self.root, self.rules = root, rules
        self.pending = dict.fromkeys(root.walk()[:0:-1], 0)  # a stack without repeats: op -> generation
        # Ops with a change in their regions. Visiting one is costly, so they wait until everything else is done.
        self.deferred: dict[Operation, int] = {}
        self.constants: dict[tuple[Block, str, Attribute, Type], Operation] = {}

    def run(self) -> None:
        while self.pending:
            op, generation = self.pending.popitem()
            if (parent := op.parent_op) and op is not self.root and not is_masked(op):
                _check_progress(op, generation)
                if is_dead(op):
                    self.erase(op)
                    self.defer(parent)
                elif neighbours := self.visit(op):
                    for neighbour in neighbours:
                        # Only ops from the same line count as one chain: a change may run through a long function.
                        self.pending.setdefault(neighbour, generation + 1 if neighbour.location is op.location else 0)
                    self.defer(parent)
            if not self.pending:
                self.pending, self.deferred = self.deferred, {}

    def defer(self, parent: Operation | None) -> None:
        while parent is not None and parent is not self.root and parent not in self.deferred:
            self.deferred[parent] = 0
            parent = parent.parent_op

    def erase(self, op: Operation) -> None:
        used = _all_used(op)
        op.erase()
        self.pending.update(dict.fromkeys(_producers_to_revisit(used), 0))

    def visit(self, op: Operation) -> list[Operation]:
        """Make at most one change to the op. If there was one, returns the ops that deserve another look."""
        operands = op.operands
        b = Rewriter(op)
        outcome = self.rewrite(op, b)
        if outcome is None:
            return []
        used = operands if outcome is op else _all_used(op)
        users = [user for result in op.results for user in result.users]
        _carry_out(op, outcome, b)
        return [*_producers_to_revisit(used), *b.touched, *users[::-1], op, *_with_contents(b.created)[::-1]]

    def rewrite(self, op: Operation, b: Builder) -> Outcome:
        if (constant := op.constant_value()) is not None:
            return self.share(op, constant)
        if (folded := b.folded(op)) and folded != op.results:  # in a graph region, an op may be its own operand
            return folded
        for rule in self.rules[type(op)]:
            if (outcome := rule(op, b)) is not None:
                return outcome
        return None

    def share(self, op: Operation, value: Attribute) -> Operation | None:
        """Keep one op for each constant, at the top of its function. If `op` repeats an earlier one, return that."""
        top = constant_block(op.block, self.root)
        key = top, op.name, value, op.result.type
        first = self.constants.get(key)
        if first is op:
            return None
        if first is not None and first.parent is top:
            top.insert(first, top.first)  # a rule may have put ops ahead of it
            return first
        self.constants[key] = op
        if op.parent is not top or (op.previous and op.previous.constant_value() is None):
            top.insert(op, top.first)
        return None


def constant_block(block: Block, root: Operation) -> Block:
    """Where the constants that `block` uses belong: the entry of its function, or of `root` if that is nearer."""
    while (parent := block.parent_op) and not (parent is root or may_be_isolated(parent)):
        block = parent.block
    assert block.parent is not None
    return block.parent.entry


def may_be_isolated(op: Operation) -> bool:
    """Whether its regions might not be allowed to use values from outside. Of an unknown op we cannot tell."""
    return op.is_isolated or isinstance(op, Unregistered)

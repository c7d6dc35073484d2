"""Steps that run other steps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pyopt.dialects import func
from pyopt.dialects.transform.base import FUNCTIONAL, Step, consumers, numbered_keyword
from pyopt.dialects.transform.handles import HANDLE, OP_HANDLE, OpHandle, are_alike
from pyopt.ir import (
    AnyRegion,
    Block,
    Body,
    Directive,
    Error,
    Flag,
    FunctionType,
    Operand,
    Operands,
    Operation,
    OptionalOperand,
    Property,
    Regions,
    Result,
    Results,
    SymbolRef,
    Symbols,
    Type,
    Value,
    types_of,
)
from pyopt.ir.codecs import SYMBOL, array_of, attribute

FAILURES = numbered_keyword("propagate", "suppress", first=1)
MARKER = "transform.with_named_sequence"
CONSUMED, READONLY = "transform.consumed", "transform.readonly"


class Yield(Operation, name="transform.yield"):
    """Ends a sequence of steps, and gives its results.

    transform.sequence %root : !transform.any_op -> !transform.any_op failures(propagate) {
    ^bb0(%op: !transform.any_op):
      transform.yield %op : !transform.any_op
    }
    """

    is_terminator = True
    handles = Operands(HANDLE)
    format = "$handles attrs (: type($handles))?"


def _check_body(op: Operation, block: Block, results: Sequence[Type]) -> None:
    if stray := next((inner for inner in block.ops[:-1] if inner.dialect != "transform"), None):
        raise op.error("expected children ops to be transform ops").with_note("this one is not", stray.location)
    op.require(isinstance(block.terminator, Yield), "expected 'transform.yield' as terminator")
    if (given := types_of(block.terminator.operands)) != tuple(results):
        raise op.error(f"yields {list(given)}, but gives {list(results)}")


def _check_alike(op: Operation, what: str, given: Sequence[Type], wanted: Sequence[Type]) -> None:
    if len(given) != len(wanted) or not all(map(are_alike, given, wanted)):
        raise op.error(f"has mismatching {what}: {list(given)} and {list(wanted)}")


class NamedSequence(func.Symbol, Step, name="transform.named_sequence"):
    """A function of a script. The interpreter starts at the one named @__transform_main.

    Each argument says whether the sequence consumes it. Without a body, it stands for a sequence of a library.

    module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        transform.yield
      }
    }
    """

    is_isolated = True
    function_type = Property(attribute(FunctionType, "a function type"))
    arg_attrs = Property(func.DICTIONARIES, default=None)
    res_attrs = Property(func.DICTIONARIES, default=None)
    region = AnyRegion()

    # It is written like a func.Function, but is not one, since passes would then treat it as payload.
    @property
    def signature(self) -> FunctionType:
        return self.function_type

    @property
    def is_declaration(self) -> bool:
        return not self.region.blocks

    @property
    def body(self) -> Block:
        return self.region.entry

    def marked(self, mark: str) -> list[int]:
        """The arguments that have this attribute."""
        return [at for at, marks in enumerate(self.arg_attrs or ()) if mark in dict(marks.entries)]

    def verify(self) -> None:
        super().verify()
        inputs, parent = self.signature.inputs, self.parent_op
        if parent is not None and MARKER not in parent.attributes:
            raise self.error(f"expects the parent symbol table to have the '{MARKER}' attribute")
        self.require(not self.enclosing(Step), "cannot be defined inside another transform op")
        self.require(len(self.arg_attrs or inputs) == len(inputs), "needs attributes for all its arguments, or none")
        self.require(all(map(HANDLE.accepts, inputs + self.signature.results)), "can only take and give handles")
        if both := set(self.marked(CONSUMED)) & set(self.marked(READONLY)):
            raise self.error(f"argument #{min(both)} cannot be both readonly and consumed")
        if self.is_declaration:
            self.require_marks()
            return
        self.require(len(self.region.blocks) == 1, "must have one block")
        self.require(types_of(self.body.arguments) == inputs, "entry block must take the types in its signature")
        _check_body(self, self.body, self.signature.results)

    def verify_symbols(self, symbols: Symbols) -> None:
        for at, argument in enumerate([] if self.is_declaration else self.body.arguments):
            if at in self.marked(READONLY) and (steps := consumers(argument)):
                error = self.error(f"argument #{at} is consumed in the body but is not marked as such")
                raise error.with_note("consumed here", steps[0].location)
        self.require(self not in self.reachable(symbols), "calls itself: recursion is not allowed in named sequences")

    def require_marks(self) -> None:
        if len(self.marked(CONSUMED) + self.marked(READONLY)) < len(self.signature.inputs):
            raise self.error("must provide consumed/readonly status for arguments of external or called ops")

    def reachable(self, symbols: Symbols) -> set[Operation]:
        """The sequences that it includes, and those that they do."""
        found: set[Operation] = set()
        pending: list[Operation] = [self]
        while pending:
            for include in pending.pop().walk(Include):
                if (callee := symbols.lookup(include, include.target)) and callee not in found:
                    found.add(callee)
                    pending.append(callee)
        return found


def sequence_named(op: Operation, name: str, symbols: Symbols) -> NamedSequence:
    if not isinstance(found := symbols.lookup(op, name), NamedSequence):
        raise op.error(f"'{name}' does not reference a named transform sequence")
    found.require_marks()
    return found


def _matcher_named(op: Operation, name: str, arguments: Sequence[Value], symbols: Symbols) -> NamedSequence:
    matcher = sequence_named(op, name, symbols)
    _check_alike(op, f"operands and arguments of @{name}", types_of(arguments), matcher.signature.inputs)
    op.require(not matcher.marked(CONSUMED), f"does not expect the matcher @{name} to consume its operands")
    return matcher


class Compound(Step):
    """A step that leaves the work to other steps."""


class Nesting(Compound):
    """A step with a body, which takes the step's operands. It consumes those that the body consumes."""

    implied_terminator = "transform.yield"
    body = Body()

    def consumed(self) -> list[Value]:
        pairs = zip(self.operands, self.body.arguments, strict=False)
        return [operand for operand, argument in pairs if consumers(argument)]


def _read_bindings(parts: list[Any]) -> tuple[Any, ...]:
    [root, *others], types = parts
    if len(types) != len(others) + 1:
        raise Error(f"{len(others) + 1} operands are given, but {len(types)} types")
    return root, others, types[0], types[1:]


def _show_bindings(p: Any, root: Value, others: list[Value], *_: object) -> str:
    handles = [root, *others]
    return f"{p.list(handles)} : {p.result_types(types_of(handles))}"


class Steps(Nesting, name="transform.sequence"):
    """Runs its steps in order. With failures(suppress), it goes on after a silenceable failure.

    transform.sequence %root : !transform.any_op failures(suppress) {
    ^bb0(%op: !transform.any_op):
      transform.apply_cse to %op : !transform.any_op
    }
    """

    is_matcher = True
    default_dialect = "transform"
    failure_propagation_mode = Property(FAILURES)
    root = OptionalOperand(OP_HANDLE)
    extra_bindings = Operands(HANDLE)
    outputs = Results(OP_HANDLE)
    bindings = Directive('some{VALUE} ":" binding_types', _read_bindings, _show_bindings)
    format = """(bindings($root, $extra_bindings, type($root), type($extra_bindings)))? (-> type($outputs))?
        failures ( $failure_propagation_mode ) keyword_attrs $body"""

    def verify(self) -> None:
        arguments = types_of(self.body.arguments)
        self.require(arguments and isinstance(arguments[0], OpHandle), "expects a handle to ops as its first argument")
        if self.operands or self.enclosing(Steps):
            self.require(self.root, "expects operands to be provided for a nested op")
            self.require(arguments == types_of(self.operands), "expects block arguments of the types of its operands")
        _check_body(self, self.body, types_of(self.outputs))
        for handle in (*self.body.arguments, *(result for step in self.body for result in step.results)):
            if len(steps := consumers(handle)) > 1:
                error = self.error("has a handle with more than one potential consumer")
                raise error.with_note("consumed here", steps[0].location).with_note("and here", steps[1].location)


class Foreach(Nesting, name="transform.foreach"):
    """Runs its body once for each op of its operands, which it walks side by side, and joins what the body yields.

    transform.foreach %loops : !transform.any_op {
    ^bb0(%loop: !transform.any_op):
      transform.loop.unroll %loop {factor = 2} : !transform.any_op
    }
    """

    targets = Operands(HANDLE)
    with_zip_shortest = Flag()
    outputs = Results(HANDLE)
    format = "$targets (with_zip_shortest $with_zip_shortest)? : type($targets) (-> type($outputs))? $body attrs"

    def verify(self) -> None:
        self.require(self.targets, "expects at least one handle")
        fits = types_of(self.body.arguments) == types_of(self.targets)
        self.require(fits, "expects a block argument for each target")
        _check_body(self, self.body, types_of(self.outputs))


class Alternatives(Compound, name="transform.alternatives"):
    """Tries each region in turn until one succeeds. What a failed one did within the scope is undone.

    transform.alternatives %function : !transform.any_op {
    ^bb0(%scope: !transform.any_op):
      transform.match.operation_name %scope ["llvm.func"] : !transform.any_op
    }, {
    ^bb0(%scope: !transform.any_op):
      transform.apply_cse to %scope : !transform.any_op
    }
    """

    is_isolated = True
    consumes = ("scope",)
    implied_terminator = "transform.yield"
    scope = OptionalOperand(OP_HANDLE)
    outputs = Results(OP_HANDLE)
    alternatives = Regions()
    format = "($scope : type($scope))? (-> type($outputs))? keyword_attrs $alternatives"

    def verify(self) -> None:
        self.require(self.alternatives, "expects at least one region")
        for region in self.alternatives:
            self.require(len(region.blocks) == 1, "expects regions of one block")
            arguments = types_of(region.entry.arguments)
            self.require(
                len(arguments) == 1 and OP_HANDLE.accepts(arguments[0]), "expects each region to take one handle"
            )
            _check_body(self, region.entry, types_of(self.outputs))


class Include(Compound, name="transform.include"):
    """Runs a named sequence.

    module attributes {transform.with_named_sequence} {
      transform.named_sequence private @tidy(!transform.any_op {transform.readonly})
      transform.named_sequence @main(%op: !transform.any_op) {
        transform.include @tidy failures(propagate) (%op) : (!transform.any_op) -> ()
        transform.yield
      }
    }
    """

    is_matcher = True
    target = Property(SYMBOL)
    failure_propagation_mode = Property(FAILURES)
    arg_attrs = Property(func.DICTIONARIES, default=None)
    res_attrs = Property(func.DICTIONARIES, default=None)
    arguments = Operands(HANDLE)
    outputs = Results(HANDLE)
    format = f"$target failures ( $failure_propagation_mode ) _ ( $arguments ) {FUNCTIONAL}"

    def consumed(self) -> list[Value]:
        callee = Symbols().lookup(self, self.target)
        positions = callee.marked(CONSUMED) if isinstance(callee, NamedSequence) else []
        return [argument for at, argument in enumerate(self.arguments) if at in positions]

    def verify_symbols(self, symbols: Symbols) -> None:
        signature = sequence_named(self, self.target, symbols).signature
        if (given := types_of(self.arguments)) != signature.inputs:
            raise self.error(f"passes {list(given)}, but @{self.target} takes {list(signature.inputs)}")
        _check_alike(self, f"results and results of @{self.target}", types_of(self.outputs), signature.results)


class CollectMatching(Compound, name="transform.collect_matching"):
    """Runs a matcher on each op within the root, and gathers what it yields wherever it succeeds.

    module attributes {transform.with_named_sequence} {
      transform.named_sequence private @is_conv(!transform.any_op {transform.readonly}) -> !transform.any_op
      transform.named_sequence @main(%root: !transform.any_op) {
        %convs = transform.collect_matching @is_conv in %root : (!transform.any_op) -> !transform.any_op
        transform.yield
      }
    }
    """

    matcher = Property(SYMBOL)
    root = Operand(OP_HANDLE)
    outputs = Results(HANDLE)
    format = f"$matcher in $root {FUNCTIONAL}"

    def verify_symbols(self, symbols: Symbols) -> None:
        yielded = _matcher_named(self, self.matcher, self.operands, symbols).signature.results
        _check_alike(self, f"results and results of @{self.matcher}", types_of(self.outputs), yielded)


def _show_pairs(p: Any, matchers: Sequence[str], actions: Sequence[str]) -> str:
    pairs = (f"{SymbolRef(matcher)} -> {SymbolRef(action)}" for matcher, action in zip(matchers, actions, strict=True))
    return ", ".join(f"{p.newline()}    {pair}" for pair in pairs)


class ForeachMatch(Compound, name="transform.foreach_match"):
    """For each op within the root, runs the action of the first matcher that succeeds, on what that yields.

    module attributes {transform.with_named_sequence} {
      transform.named_sequence private @is_conv(!transform.any_op {transform.readonly}) -> !transform.any_op
      transform.named_sequence private @tile(!transform.any_op {transform.consumed})
      transform.named_sequence @main(%root: !transform.any_op) {
        %same = transform.foreach_match in %root @is_conv -> @tile : (!transform.any_op) -> !transform.any_op
        transform.yield
      }
    }
    """

    consumes = ("root",)
    allows_repeats = True
    root = Operand(OP_HANDLE)
    forwarded_inputs = Operands(HANDLE)
    restrict_root = Flag()
    flatten_results = Flag()
    matchers = Property(array_of(SYMBOL))
    actions = Property(array_of(SYMBOL))
    updated = Result(OP_HANDLE)
    forwarded_outputs = Results(HANDLE)
    symbols = Directive("some{matcher_and_action}", lambda pairs: tuple(zip(*pairs, strict=True)), _show_pairs)
    format = f"""(restrict_root $restrict_root | flatten_results $flatten_results)* in operands
        symbols($matchers, $actions) {FUNCTIONAL}"""

    def result_names(self) -> list[str | None]:
        return ["updated_root", *["yielded"] * len(self.forwarded_outputs)]

    def pairs(self) -> Iterator[tuple[str, str]]:
        return zip(self.matchers, self.actions, strict=True)

    def verify(self) -> None:
        self.require(len(self.matchers) == len(self.actions), "expected the same number of matchers and actions")
        self.require(self.matchers, "expected at least one match/action pair")

    def verify_symbols(self, symbols: Symbols) -> None:
        for matcher, action in self.pairs():
            yielded = _matcher_named(self, matcher, self.operands, symbols).signature.results
            signature = sequence_named(self, action, symbols).signature
            _check_alike(self, f"results of @{matcher} and arguments of @{action}", yielded, signature.inputs)
            _check_alike(self, f"results and results of @{action}", types_of(self.forwarded_outputs), signature.results)

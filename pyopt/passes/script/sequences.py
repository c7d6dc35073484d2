"""The steps that run other steps."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.transform import sequences
from pyopt.dialects.transform.base import Step
from pyopt.ir import Operation
from pyopt.passes.script.interpreter import Results, Script, Silenceable, failure, inner_first, joined, runs
from pyopt.passes.script.tracking import Payload


@runs(sequences.Steps)
def _sequence(step: sequences.Steps, script: Script) -> Results:
    arguments = [script[handle] for handle in step.operands] or [[script.root]]
    step.require(len(arguments) == len(step.body.arguments), "has no operands to bind its further arguments to")
    return script.run_block(step.body, arguments, suppress=step.failure_propagation_mode == "suppress")


@runs(sequences.Include)
def _include(step: sequences.Include, script: Script) -> Results:
    body, arguments = script.callee(step, step.target).body, [script[handle] for handle in step.arguments]
    return script.run_block(body, arguments, suppress=step.failure_propagation_mode == "suppress")


@runs(sequences.Foreach)
def _foreach(step: sequences.Foreach, script: Script) -> Results:
    payloads = [script[handle] for handle in step.targets]
    if len(lengths := set(map(len, payloads))) > 1 and not step.with_zip_shortest:
        raise failure(step, f"its targets have payloads of different lengths, {sorted(lengths)}")
    results: list[Payload] = [[] for _ in step.outputs]
    for items in zip(*payloads, strict=False):
        _extend(results, script.run_block(step.body, [[item] if _exists(item, script) else [] for item in items]))
    return results


def _exists(item: object, script: Script) -> bool:
    return not isinstance(item, Operation) or item.parent is not None or item is script.root


def _extend(results: Sequence[Payload], more: Results) -> None:
    for result, payload in zip(results, more, strict=True):
        result += payload


@runs(sequences.Alternatives)
def _alternatives(step: sequences.Alternatives, script: Script) -> Results:
    scopes: list[Operation] = script[step.scope] if step.scope else [script.root]
    for scope in scopes:
        if scope.contains(step):
            raise step.error("scope must not contain the transforms being applied").with_note("scope", scope.location)
        if not scope.is_isolated:
            raise step.error("only isolated-from-above ops can be scopes").with_note("scope", scope.location)
    error = failure(step, "all alternatives failed")
    for region in step.alternatives:
        backups = [scope.clone() for scope in scopes]
        try:
            return script.run_block(region.entry, [scopes])
        except Silenceable as reason:
            error.with_note(reason.diagnostic.message, reason.diagnostic.location)
            for scope, backup in zip(scopes, backups, strict=True):
                _restore(scope, backup)
    raise error


def _restore(op: Operation, backup: Operation) -> None:
    op.properties, op.attributes = backup.properties, backup.attributes
    for region, saved in zip(op.regions, backup.regions, strict=True):
        for block in region.take_blocks():
            for inner in block:
                inner.erase()
        for block in saved.take_blocks():
            region.insert(block)


def _matcher(step: Step, name: str, script: Script) -> sequences.NamedSequence:
    matcher = script.callee(step, name)
    if stray := next((op for op in matcher.body.ops[:-1] if not (isinstance(op, Step) and op.is_matcher)), None):
        raise stray.error("cannot stand in a matcher").with_note("the matcher is used here", step.location)
    return matcher


def _try_matching(matcher: sequences.NamedSequence, arguments: Sequence[Payload], script: Script) -> Results | None:
    try:
        return script.run_block(matcher.body, arguments)
    except Silenceable:
        return None


@runs(sequences.CollectMatching)
def _collect_matching(step: sequences.CollectMatching, script: Script) -> Results:
    matcher = _matcher(step, step.matcher, script)
    results: list[Payload] = [[] for _ in step.outputs]
    for root in script[step.root]:
        for op in inner_first(root):
            if (matched := _try_matching(matcher, [[op]], script)) is not None:
                if any(len(payload) != 1 for payload in matched):
                    raise failure(step, f"@{step.matcher} must yield exactly one payload in each handle", op)
                _extend(results, matched)
    return results


@runs(sequences.ForeachMatch)
def _foreach_match(step: sequences.ForeachMatch, script: Script) -> Results:
    pairs = [(_matcher(step, matcher, script), script.callee(step, action)) for matcher, action in step.pairs()]
    roots, forwarded = script[step.root], [script[handle] for handle in step.forwarded_inputs]
    results: list[Payload] = [[] for _ in step.forwarded_outputs]
    failures: list[Silenceable] = []

    def act_on(op: Operation) -> None:
        for matcher, action in pairs:
            if (matched := _try_matching(matcher, [[op], *forwarded], script)) is not None:
                yielded = script.run_block(action.body, matched)
                if not step.flatten_results and any(len(payload) != 1 for payload in yielded):
                    raise step.error(f"needs flatten_results, as @{action.sym_name} yields other than one payload")
                _extend(results, yielded)
                return

    for root in roots:
        ops = inner_first(root)
        for op in ops if step.restrict_root else ops[:-1]:  # as in MLIR, only restrict_root matches the root too
            try:
                if _exists(op, script):
                    act_on(op)
            except Silenceable as error:
                error.with_note("in the action for this op", op.location)
                failures.append(error)
    every = [[root for root in roots if _exists(root, script)], *results]
    if failures:
        raise joined(failures, every)
    return every

"""The steps that find ops, make handles, check and print."""

from __future__ import annotations

import operator
from collections.abc import Callable

from pyopt.dialects import linalg
from pyopt.dialects.transform import navigation
from pyopt.ir import Attribute, IntegerAttr, Operation, UnitAttr, i64, scalar, types_of, verify
from pyopt.ir.diagnostics import Answer, Location, report
from pyopt.ir.interfaces.loops import Loop
from pyopt.passes.script.interpreter import Made, Results, Script, failure, inner_first, runs, runs_on_each
from pyopt.passes.script.tracking import Payload, place_of
from pyopt.syntax.aliases import Aliases
from pyopt.syntax.printer import Printer, PrintOptions
from pyopt.transforms.tile.ops import tiling_of

INTERFACES: dict[str, Callable[[Operation], bool]] = {
    "LinalgOp": lambda op: isinstance(op, linalg.Structured),
    "TilingInterface": lambda op: tiling_of(op) is not None,
    "LoopLikeInterface": lambda op: isinstance(op, Loop),
}

# Finding ops and values.


@runs(navigation.Match)
def _match(step: navigation.Match, script: Script) -> Results:
    return [[op for op in inner_first(script.only(step, step.target)) if op is not step and _matches(step, op)]]


def _matches(step: navigation.Match, op: Operation) -> bool:
    if step.names is not None and op.name not in step.names:
        return False
    if step.interface and not INTERFACES[step.interface](op):
        return False
    if step.op_attrs and not set(step.op_attrs.entries) <= set((op.attributes | op.encoded_properties()).items()):
        return False
    if step.filter_result_type and types_of(op.results) != (step.filter_result_type,):
        return False
    wanted = step.filter_operand_types
    return wanted is None or types_of(op.operands) == (wanted * len(op.operands) if len(wanted) == 1 else wanted)


@runs_on_each(navigation.Select)
def _select(step: navigation.Select, op: Operation) -> Made:
    return [op] if op.name == step.op_name else None


@runs(navigation.GetParentOp)
def _get_parent(step: navigation.GetParentOp, script: Script) -> Results:
    parents = []
    for op in script[step.target]:
        named = [outer for outer in op.ancestors() if step.op_name in (None, outer.name)]
        fitting = [outer for outer in named if outer.is_isolated or not step.isolated_from_above]
        if len(fitting) < step.nth_parent:
            if step.allow_empty_results:
                return [[]]
            raise failure(step, "could not find a parent op that matches all requirements", op)
        parents.append(fitting[step.nth_parent - 1])
    return [_unique(parents) if step.deduplicate else parents]


def _unique(payload: Payload) -> Payload:
    return list(dict.fromkeys(payload))


@runs_on_each(navigation.GetProducerOfOperand)
def _get_producer(step: navigation.GetProducerOfOperand, op: Operation) -> Made:
    number = step.operand_number
    if not 0 <= number < len(op.operands) or not isinstance(producer := op.operands[number].owner, Operation):
        raise failure(step, f"could not find a producer for operand #{number}", op)
    return [producer]


@runs(navigation.GetConsumersOfResult)
def _get_consumers(step: navigation.GetConsumersOfResult, script: Script) -> Results:
    if not script[step.target]:
        return [[]]
    op = script.only(step, step.target)
    step.require(0 <= step.result_number < len(op.results), f"asks for a result that '{op.name}' does not have")
    return [[user for user, _ in reversed(op.results[step.result_number].uses())]]  # MLIR lists the latest use first


@runs(navigation.GetDefiningOp)
def _get_defining_op(step: navigation.GetDefiningOp, script: Script) -> Results:
    for value in script[step.target]:
        if not isinstance(value.owner, Operation):
            raise failure(step, "cannot get defining op of block argument", value)
    return [[value.owner for value in script[step.target]]]


@runs_on_each(navigation.GetOperand, navigation.GetResult)
def _get_values(step: navigation.GetValues, op: Operation) -> Made:
    values = op.operands if isinstance(step, navigation.GetOperand) else op.results
    if any(not -len(values) <= position < len(values) for position in step.raw_position_list):
        raise failure(step, f"there are only {len(values)} values to choose from", op)
    listed = [position % len(values) for position in step.raw_position_list]
    if len(set(listed)) < len(listed):
        raise failure(step, "a position is listed twice", op)
    if step.is_all or step.is_inverted:
        return [[value for position, value in enumerate(values) if position not in listed]]
    return [[values[position] for position in listed]]


# Making handles of handles.


@runs(navigation.Cast)
def _cast(step: navigation.Cast, script: Script) -> Results:
    return [script[step.input]]  # binding it checks the type


@runs(navigation.SplitHandle)
def _split_handle(step: navigation.SplitHandle, script: Script) -> Results:
    payload, count = script[step.handle], len(step.parts)
    may_be_short = not step.fail_on_payload_too_small or (step.pass_through_empty_handle and not payload)
    if (len(payload) < count and not may_be_short) or (len(payload) > count and step.overflow_result is None):
        raise failure(step, f"expected to contain {count} payloads but it contains {len(payload)} payloads")
    parts = [payload[at : at + 1] for at in range(count)]
    if step.overflow_result is not None:
        parts[step.overflow_result] += payload[count:]
    return parts


@runs(navigation.MergeHandles)
def _merge_handles(step: navigation.MergeHandles, script: Script) -> Results:
    payload = [item for handle in step.handles for item in script[handle]]
    return [_unique(payload) if step.deduplicate else payload]


@runs(navigation.Replicate)
def _replicate(step: navigation.Replicate, script: Script) -> Results:
    return [script[handle] * len(script[step.pattern]) for handle in step.handles]


# Parameters.


@runs(navigation.NumAssociations)
def _count(step: navigation.NumAssociations, script: Script) -> Results:
    return [[scalar(len(script[step.handle]), i64)]]


@runs(navigation.ParamConstant)
def _constant(step: navigation.ParamConstant, script: Script) -> Results:
    return [[step.value]]


# Checking and printing.


@runs(navigation.MatchOperationName)
def _match_name(step: navigation.MatchOperationName, script: Script) -> None:
    if (op := script.only(step, step.target)).name not in step.op_names:
        raise failure(step, f"wrong operation name '{op.name}'", op)


@runs(navigation.MatchParamCmpI)
def _compare(step: navigation.MatchParamCmpI, script: Script) -> None:
    numbers, references = script[step.param], script[step.reference]
    if len(numbers) != len(references):
        raise failure(step, f"parameters have different payload lengths ({len(numbers)} vs {len(references)})")
    for number, reference in zip(numbers, references, strict=True):
        are_integers = isinstance(number, IntegerAttr) and isinstance(reference, IntegerAttr)
        step.require(are_integers, "can only compare integers")
        step.require(number.type is reference.type, "can only compare integers of one type")
        if not getattr(operator, step.predicate)(number.value, reference.value):
            raise failure(step, f"expected {number.value} {step.predicate} {reference.value}")


@runs_on_each(navigation.Verify)
def _verify(step: navigation.Verify, op: Operation) -> None:
    verify(_scope_of(op))


def _scope_of(op: Operation) -> Operation:
    """The op itself or the nearest around it that uses no value from outside."""
    return next(outer for outer in (op, *op.ancestors()) if outer.is_isolated)


@runs(navigation.Annotate)
def _annotate(step: navigation.Annotate, script: Script) -> None:
    ops = script[step.target]
    values: list[Attribute] = script[step.param] if step.param else [UnitAttr()]
    if len(values) not in (1, len(ops)):
        raise failure(step, f"parameter and target have different payload lengths ({len(values)} vs {len(ops)})")
    for op, value in zip(ops, values * len(ops), strict=False):
        op.absorb({step.key: value})
        if step.key in op.property_fields or op.is_symbol_table:  # so that the step gets the blame, and not pyopt
            verify(_scope_of(op))


@runs(navigation.Print)
def _print(step: navigation.Print, script: Script) -> None:
    title = f"{step.title} " if step.title else ""
    print(f"[[[ IR printer: {title}{'' if step.target else 'top-level '}]]]")
    for op in script[step.target] if step.target else [script.root]:
        text = Printer(_scope_of(op), PrintOptions(local_scope=True), Aliases()).op(op)
        print(_without_regions(text) if step.skip_regions else text)


def _without_regions(text: str) -> str:
    """Of a printed op, keep the lines that are not indented."""
    lines = [line for line in text.split("\n") if not line.startswith((" ", "^"))]
    return "\n".join(lines).replace("{\n}", "{...}")


def _remark(message: str, location: Location) -> None:
    report(Answer("remark", message, location))


@runs(navigation.EmitRemarkAt)
def _remark_at(step: navigation.EmitRemarkAt, script: Script) -> None:
    for item in script[step.at]:
        _remark(step.message, place_of(item))


@runs(navigation.EmitParamAsRemark)
def _remark_parameter(step: navigation.EmitParamAsRemark, script: Script) -> None:
    attributes = ", ".join(map(str, script[step.param]))
    for op in script[step.anchor] if step.anchor else [step]:
        _remark(f"{step.message} {attributes}" if step.message else attributes, op.location)

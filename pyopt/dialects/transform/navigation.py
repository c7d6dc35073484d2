"""Steps that find ops, make handles, check and print. Only transform.annotate changes the payload."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.transform.base import FUNCTIONAL, InPlace, Step, Targeted, bool_option, numbered_keyword
from pyopt.dialects.transform.handles import HANDLE, OP_HANDLE, PARAMETER, VALUE_HANDLE, are_alike
from pyopt.ir import (
    DictionaryAttr,
    Directive,
    Flag,
    Folded,
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Result,
    Results,
    Type,
)
from pyopt.ir.codecs import ATTRIBUTE, I64, I64_ARRAY, STRING, array_of, attribute
from pyopt.ir.constraints import same_as

TYPE = attribute(Type, "a type")


class Query(Step):
    """A step that does not change the payload."""


class Matcher(Query):
    is_matcher = True


# Finding ops and values.


class Match(Query, Targeted, name="transform.structured.match"):
    """The ops within its target that meet all the conditions, inner ops before those that hold them.

    %matmuls = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    """

    names = Property(array_of(STRING), default=None, key="ops")
    interface = Property(numbered_keyword("LinalgOp", "TilingInterface", "LoopLikeInterface"), default=None)
    op_attrs = Property(attribute(DictionaryAttr, "a dictionary"), default=None)
    filter_result_type = Property(TYPE, default=None)
    filter_operand_types = Property(array_of(TYPE), default=None)
    found = Result(OP_HANDLE)
    format = f"""(ops {{ $names }})? (interface {{ $interface }})? (attributes $op_attrs)?
        (filter_result_type = $filter_result_type)? (filter_operand_types = $filter_operand_types)?
        in $target {FUNCTIONAL}"""


class Select(Query, Targeted, name="transform.select"):
    """Those ops of a handle that have this name.

    %fills = transform.select "linalg.fill" in %ops : (!transform.any_op) -> !transform.any_op
    """

    op_name = Property(STRING)
    result = Result(OP_HANDLE)
    format = f"$op_name in $target {FUNCTIONAL}"


class GetParentOp(Matcher, Targeted, name="transform.get_parent_op"):
    """For each op, the nearest op around it that meets the conditions, or the nth.

    %loop = transform.get_parent_op %op {op_name = "scf.for"} : (!transform.any_op) -> !transform.any_op
    """

    isolated_from_above = Flag()
    allow_empty_results = Flag()
    op_name = Property(STRING, default=None)
    deduplicate = Flag()
    nth_parent = Property(I64, default=1, always=True)
    result = Result(OP_HANDLE)

    def verify(self) -> None:
        self.require(self.nth_parent > 0, "attribute 'nth_parent' must be positive")


class GetProducerOfOperand(Matcher, Targeted, name="transform.get_producer_of_operand"):
    """For each op, the op that defines one of its operands.

    %fill = transform.get_producer_of_operand %matmul[2] : (!transform.any_op) -> !transform.any_op
    """

    operand_number = Property(I64)
    result = Result(OP_HANDLE)
    format = f"$target [ $operand_number ] {FUNCTIONAL}"


class GetConsumersOfResult(Query, Targeted, name="transform.get_consumers_of_result"):
    """The ops that use a result of one op.

    %users = transform.get_consumers_of_result %matmul[0] : (!transform.any_op) -> !transform.any_op
    """

    result_number = Property(I64)
    result = Result(OP_HANDLE)
    format = f"$target [ $result_number ] {FUNCTIONAL}"


class GetDefiningOp(Matcher, name="transform.get_defining_op"):
    """For each value, the op that defines it.

    %op = transform.get_defining_op %value : (!transform.any_value) -> !transform.any_op
    """

    target = Operand(VALUE_HANDLE)
    result = Result(OP_HANDLE)
    format = f"$target {FUNCTIONAL}"


def _read_positions(parts: list[Any]) -> tuple[Any, ...]:
    numbers = next((part for part in parts if isinstance(part, list)), [])
    return tuple(numbers), parts[0] == "except", parts[0] == "all"


def _show_positions(p: Any, positions: Sequence[int], is_inverted: bool, is_all: bool) -> str:
    return "all" if is_all else f"except({p.list(positions)})" if is_inverted else str(p.list(positions))


class GetValues(Query, Targeted):
    """A step that chooses operands or results by their positions.

    %values = {name} %op[0] : (!transform.any_op) -> !transform.any_value
    """

    raw_position_list = Property(I64_ARRAY)
    is_inverted = Flag()
    is_all = Flag()
    result = Result(VALUE_HANDLE)
    positions = Directive("chosen_positions", _read_positions, _show_positions)
    format = f"$target [ positions($raw_position_list, $is_inverted, $is_all) ] {FUNCTIONAL}"

    def verify(self) -> None:
        listed = self.raw_position_list
        self.require(not (self.is_all and (self.is_inverted or listed)), "cannot have both 'all' and specific values")
        self.require(self.is_all or listed, "must request specific values if 'all' is not specified")
        self.require(len(set(listed)) == len(listed), "expected the listed values to be unique")


class GetOperand(GetValues, name="transform.get_operand"):
    """The operands of each op at some positions. One below 0 counts from the end; `all` and `except(...)` work too."""

    is_matcher = True


class GetResult(GetValues, name="transform.get_result"):
    """The results of each op at some positions, which are written as for transform.get_operand."""


# Making handles of handles.


class Cast(Query, name="transform.cast"):
    """The same ops under another type of handle. It fails if they do not fit that.

    %loop = transform.cast %op : !transform.any_op to !transform.op<"scf.for">
    """

    input = Operand(OP_HANDLE)
    output = Result(OP_HANDLE)
    format = "$input attrs : type($input) to type($output)"


class SplitHandle(Query, name="transform.split_handle"):
    """A handle for each op of a handle. Any that are left over go to the `overflow_result`.

    %first, %second = transform.split_handle %both : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    handle = Operand(HANDLE)
    pass_through_empty_handle = bool_option(True)
    fail_on_payload_too_small = bool_option(True)
    overflow_result = Property(I64, default=None)
    parts = Results(HANDLE)
    format = f"$handle {FUNCTIONAL}"

    def verify(self) -> None:
        self.require(self.overflow_result in (None, *range(len(self.parts))), "overflow_result is not a valid result")
        self.require(all(are_alike(part.type, self.handle.type) for part in self.parts), "must keep the kind of handle")


class MergeHandles(Matcher, name="transform.merge_handles"):
    """One handle for the ops of several.

    %both = transform.merge_handles deduplicate %first, %second : !transform.any_op
    """

    handles = Operands(same_as("result"))
    deduplicate = Flag()
    result = Result(HANDLE)
    format = "(deduplicate $deduplicate)? $handles attrs : type($result)"

    def verify(self) -> None:
        self.require(self.handles, "expects at least one handle")

    def fold(self) -> Folded:
        return self.handles[0] if len(self.handles) == 1 and not self.deduplicate else None


class Replicate(Query, name="transform.replicate"):
    """Repeats the list of each handle, as many times as the first has ops.

    %sizes = transform.replicate num(%ops) %size : !transform.any_op, !transform.param<i64>
    """

    pattern = Operand(OP_HANDLE)
    handles = Operands(HANDLE)
    replicated = Results(HANDLE)
    format = "num ( $pattern ) $handles attrs : type(operands)"

    def infer_types(self) -> Sequence[Type]:
        return [handle.type for handle in self.handles]

    def verify(self) -> None:
        self.require([r.type for r in self.replicated] == self.infer_types(), "must give the types that it takes")


# Parameters.


class NumAssociations(Matcher, name="transform.num_associations"):
    """How many ops, values or attributes a handle stands for.

    %count = transform.num_associations %ops : (!transform.any_op) -> !transform.param<i64>
    """

    handle = Operand(HANDLE)
    result = Result(PARAMETER.where("a parameter that can hold an i64", lambda type: type.admits(I64.encode(0))))
    format = f"$handle {FUNCTIONAL}"


class ParamConstant(Matcher, name="transform.param.constant"):
    """A parameter with one attribute.

    %size = transform.param.constant 8 : i64 -> !transform.param<i64>
    """

    value = Property(ATTRIBUTE)
    result = Result(PARAMETER)
    format = "$value attrs -> type($result)"


# Checking and printing.


class MatchOperationName(Matcher, InPlace, name="transform.match.operation_name"):
    """Fails unless the op has one of these names.

    transform.match.operation_name %op ["linalg.add", "linalg.mul"] : !transform.any_op
    """

    op_names = Property(array_of(STRING))
    format = "$target $op_names attrs : type($target)"


class MatchParamCmpI(Matcher, name="transform.match.param.cmpi"):
    """Fails unless the comparison holds for each pair of integers.

    transform.match.param.cmpi le %count, %limit : !transform.param<i64>
    """

    predicate = Property(numbered_keyword("eq", "ne", "lt", "le", "gt", "ge"))
    param = Operand(PARAMETER)
    reference = Operand(same_as("param"))
    format = "$predicate $param , $reference attrs : type($param)"


class Verify(Query, InPlace, name="transform.verify"):
    """Runs the verifier on the ops.

    transform.verify %function : !transform.any_op
    """


class Annotate(Targeted, name="transform.annotate"):
    """Gives the ops an attribute, whose value is that of a parameter or else `unit`.

    transform.annotate %loop "rows" = %size : !transform.any_op, !transform.param<i64>
    """

    key = Property(STRING, key="name")
    param = OptionalOperand(PARAMETER)
    format = "$target $key attrs (= $param)? : type(operands)"


class Print(Matcher, name="transform.print"):
    """Prints the ops, or without a handle the whole payload, to stdout.

    transform.print %loop {name = "after tiling"} : !transform.any_op
    """

    target = OptionalOperand(OP_HANDLE)
    title = Property(STRING, default=None, key="name")
    assume_verified = Flag()
    use_local_scope = Flag()
    skip_regions = Flag()
    format = "($target)? attrs (: type($target))?"


class EmitRemarkAt(Matcher, name="transform.debug.emit_remark_at"):
    """Shows a remark at each op or value.

    transform.debug.emit_remark_at %op, "matched" : !transform.any_op
    """

    at = Operand(OP_HANDLE | VALUE_HANDLE)
    message = Property(STRING)
    format = "$at , $message attrs : type($at)"


class EmitParamAsRemark(Matcher, name="transform.debug.emit_param_as_remark"):
    """Shows the attributes of a parameter in a remark, at some ops or else at itself.

    transform.debug.emit_param_as_remark %count, "matmuls:" : !transform.param<i64>
    """

    param = Operand(PARAMETER)
    anchor = OptionalOperand(OP_HANDLE)
    message = Property(STRING, default=None)
    format = "$param (, $message)? (at $anchor)? attrs : type(operands)"

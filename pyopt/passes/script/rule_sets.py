"""The steps that apply rule sets and passes."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from pyopt.conversions.strided_metadata import expand_strided_metadata
from pyopt.conversions.vector import raising, stages
from pyopt.dialects.transform import rule_sets as steps
from pyopt.ir import ArrayAttr, Attribute, FloatAttr, IntegerAttr, Operation, StringAttr, UnitAttr, i1
from pyopt.ir.interfaces.loops import Loop
from pyopt.ir.symbols import Symbols, symbol_name
from pyopt.passes.runner import parse_step, run_steps_on
from pyopt.passes.script.interpreter import Made, Results, Script, require_outside, runs, runs_on_each
from pyopt.rewrite import Refused, Rules, is_dead, is_masked, simplify
from pyopt.transforms import loops
from pyopt.transforms.buffers.placement import promote_buffers_to_stack
from pyopt.transforms.cleanup.canonicalize import canonical_patterns
from pyopt.transforms.cleanup.cse import cse
from pyopt.transforms.structured import inputs, lowering, unit_dims
from pyopt.transforms.views import memref_aliases, tensor_slices

TILING_DIALECTS = ("affine", "arith", "linalg", "memref", "scf", "tensor")
MOST_ROUNDS = 50  # of simplifying and eliminating common subexpressions

# For each op in the body of apply_patterns: a function from that op to its rules. A few sets are no Rules here, but a
# function of the target, which runs before the rules do.
RULE_SETS: dict[type[steps.RuleSet], Callable[[Any], Rules | Callable[[Any], None]]] = {
    steps.Canonicalization: lambda _: canonical_patterns(),
    steps.ForLoopCanonicalization: lambda _: loops.FOR_LOOP_CANONICALIZATION,
    steps.TilingCanonicalization: lambda _: canonical_patterns().where(lambda op: op.dialect in TILING_DIALECTS),
    steps.FoldUnitDimsViaReshapes: lambda _: unit_dims.VIA_RESHAPES,
    steps.FoldUnitDimsViaSlices: lambda _: unit_dims.VIA_SLICES,
    steps.EraseUnnecessaryInputs: lambda _: inputs.ERASE_NEEDLESS,
    steps.DecomposePackUnpack: lambda _: lowering.SINGLE_TILES,
    steps.FoldTensorEmpty: lambda named: tensor_slices.FOLD_EMPTY.where(
        lambda op: not named.fold_single_use_only or len(op.operands[0].uses()) == 1
    ),
    steps.FoldTensorSubsetOps: lambda _: tensor_slices.INTO_TRANSFERS + tensor_slices.MERGE_SLICES,
    steps.FoldIntoTransfers: lambda _: tensor_slices.INTO_TRANSFERS,
    steps.MergeSlices: lambda _: tensor_slices.MERGE_SLICES,
    steps.FoldMemrefAliasOps: lambda _: memref_aliases.RULES,
    steps.ExpandStridedMetadata: lambda _: expand_strided_metadata,
    steps.AllocToAlloca: lambda named: partial(
        promote_buffers_to_stack, max_alloc_size_in_bytes=(named.size_limit or sys.maxsize) - 1
    ),
    steps.LowerContraction: lambda named: stages.contractions(named.lowering_strategy),
    steps.LowerMultiReduction: lambda named: stages.reductions(named.lowering_strategy),
    steps.LowerOuterProduct: lambda _: stages.OUTER_PRODUCTS,
    steps.LowerTranspose: lambda _: stages.TRANSPOSES,
    steps.LowerShapeCast: lambda _: stages.SHAPE_CASTS,
    steps.LowerBroadcast: lambda _: stages.BROADCASTS,
    steps.LowerTransfer: lambda named: stages.plain_transfers(named.max_transfer_rank),
    steps.TransferToSCF: lambda named: stages.transfers_above(named.max_transfer_rank),
    steps.LowerMasks: lambda _: stages.MASK_ROWS,
    steps.LowerCreateMask: lambda _: stages.MASK_COMPARISONS,
    steps.LowerMaskedTransfers: lambda _: stages.MASKED_TRANSFERS,
    steps.TransferPermutation: lambda _: stages.PERMUTATIONS,
    steps.ReductionToContract: lambda _: raising.TO_CONTRACTIONS,
    steps.CastAwayLeadingOneDim: lambda _: raising.LEADING_ONES,
    steps.FoldArithExtension: lambda _: raising.EXTENSIONS,
}


@runs_on_each(steps.ApplyPatterns)
def _apply_patterns(step: steps.ApplyPatterns, op: Operation) -> None:
    require_outside(step, op)
    rules = Rules()
    for named in step.patterns or ():
        assert isinstance(named, steps.RuleSet)
        if isinstance(found := RULE_SETS[type(named)](named), Rules):
            rules += found
        else:
            found(op)
    simplify(op, rules)
    for _ in range(MOST_ROUNDS if step.apply_cse else 0):
        count = len(op.walk())
        cse(op)
        if len(op.walk()) == count:
            break
        simplify(op, rules)


@runs_on_each(steps.ApplyCSE)
def _apply_cse(step: steps.ApplyCSE, op: Operation) -> None:
    require_outside(step, op)
    cse(op)


@runs_on_each(steps.ApplyDCE)
def _apply_dce(step: steps.ApplyDCE, op: Operation) -> None:
    require_outside(step, op)
    for inner in reversed(op.walk()[1:]):
        if inner.parent is not None and not is_masked(inner) and is_dead(inner):
            inner.erase()


@runs_on_each(steps.ApplyLICM)
def _apply_licm(step: steps.ApplyLICM, op: Operation) -> None:
    if not isinstance(op, Loop):
        raise Refused(op, "it is not a loop", "rid of its invariants")
    loops.hoist_invariants(op)


@runs(steps.ApplyRegisteredPass)
def _apply_pass(step: steps.ApplyRegisteredPass, script: Script) -> Results:
    def spell(value: Attribute) -> str:
        match value:
            case steps.ParamOperand():
                return ",".join(map(spell, script[step.dynamic_options[int(value.index.value)]]))
            case ArrayAttr():
                return ",".join(map(spell, value.items))
            case IntegerAttr() if value.type is i1:
                return str(bool(value.value))
            case StringAttr() | IntegerAttr() | FloatAttr():
                return str(value.value)
        return "true" if value is UnitAttr() else str(value)

    def transform(op: Operation) -> Made:
        require_outside(step, op)
        return [run_pass(op, f"{step.pass_name}={options}", script)]

    options = " ".join(f"{name}={{{spell(value)}}}" for name, value in step.options.entries)
    return script.each(step, transform)


def run_pass(op: Operation, flag: str, script: Script) -> Operation | None:
    """Gives the op, or the one that has taken its name."""
    holder, name = op.parent_op, symbol_name(op)
    run_steps_on(op, [parse_step(flag)], script.target)
    if op.parent_op is holder:
        return op
    return Symbols().table(holder).get(name) if holder and name else None

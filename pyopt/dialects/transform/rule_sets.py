"""Steps that apply rule sets and passes to all that is within an op."""

from __future__ import annotations

from typing import Any

from pyopt.dialects.transform.base import FUNCTIONAL, InPlace, Replacing, bool_option, numbered_keyword
from pyopt.dialects.transform.handles import PARAMETER
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    CustomAttribute,
    DictionaryAttr,
    Directive,
    Error,
    Flag,
    IntegerAttr,
    Operands,
    Operation,
    OptionalBody,
    Property,
    Value,
)
from pyopt.ir.attributes import quote
from pyopt.ir.codecs import I64, STRING, attribute


class Applying(InPlace):
    """Its target stays, and handles follow the ops that are replaced.

    {name} to %op : !transform.any_op
    """

    format = "to $target attrs : type($target)"


class ApplyCSE(Applying, name="transform.apply_cse"):
    """Eliminates common subexpressions within the target."""


class ApplyDCE(Applying, name="transform.apply_dce"):
    """Erases the dead ops within the target."""


class ApplyLICM(Applying, name="transform.apply_licm"):
    """Moves the invariant ops out of a loop."""


class ParamOperand(CustomAttribute, name="transform.param_operand"):
    """#transform.param_operand<index = 0>, which stands for an operand among the options of a pass."""

    index: IntegerAttr
    format = "< index = $index >"


def _read_options(entries: list[Any]) -> tuple[DictionaryAttr, list[Any]]:
    names: list[Any] = []

    def read(value: Any) -> Attribute:
        if isinstance(value, list):
            return ArrayAttr(tuple(map(read, value)))
        if isinstance(value, Attribute):
            return value
        names.append(value)
        return ParamOperand(I64.encode(len(names) - 1))  # type: ignore[arg-type]

    options = {key: read(value) for key, value in entries}
    if len(options) < len(entries):
        raise Error("duplicate keys found in options dictionary")
    return DictionaryAttr.of(options), names


def _show_options(p: Any, options: DictionaryAttr, parameters: list[Value]) -> str:
    def show(value: Attribute) -> str:
        if isinstance(value, ArrayAttr):
            return f"[{', '.join(map(show, value.items))}]"
        return str(p[parameters[int(value.index.value)] if isinstance(value, ParamOperand) else value])

    return f"{{{', '.join(f'{quote(key)} = {show(value)}' for key, value in options.entries)}}}"


def _operand_numbers(value: Attribute) -> list[int]:
    if isinstance(value, ArrayAttr):
        return [number for item in value.items for number in _operand_numbers(item)]
    return [int(value.index.value)] if isinstance(value, ParamOperand) else []


class ApplyRegisteredPass(Replacing, name="transform.apply_registered_pass"):
    """Runs a pass or a pipeline on the target. The value of an option is an attribute or a parameter.

    %tiled = transform.apply_registered_pass "tile" with options = {"sizes" = [4, 8]} to %function
      : (!transform.any_op) -> !transform.any_op
    """

    pass_name = Property(STRING)
    options = Property(attribute(DictionaryAttr, "a dictionary"), default=DictionaryAttr(()), always=True)
    dynamic_options = Operands(PARAMETER)
    settings = Directive('"{" any{pass_option} "}"', _read_options, _show_options)
    format = f"$pass_name (with options = settings($options, $dynamic_options))? to $target {FUNCTIONAL}"

    def verify(self) -> None:
        numbers = sorted(number for _, value in self.options.entries for number in _operand_numbers(value))
        self.require(numbers == list(range(len(self.dynamic_options))), "must use each parameter in one option")


class ApplyPatterns(InPlace, name="transform.apply_patterns"):
    """Applies some rule sets within the target until none applies, and meanwhile folds and erases dead ops.

    transform.apply_patterns to %function {
      transform.apply_patterns.canonicalization
    } {apply_cse} : !transform.any_op
    """

    needs_terminators = False
    apply_cse = Flag()
    max_iterations = Property(I64, default=-1, always=True)
    max_num_rewrites = Property(I64, default=-1, always=True)
    patterns = OptionalBody()
    format = "to $target $patterns attrs : type($target)"

    def verify(self) -> None:
        if stray := next((op for op in self.patterns or () if not isinstance(op, RuleSet)), None):
            raise self.error("expected children ops to name patterns").with_note("this one does not", stray.location)


class RuleSet(Operation):
    """Names some rules, in the body of an apply_patterns.

    transform.apply_patterns to %function {
      {name}
    } : !transform.any_op
    """

    format = "attrs"


class Canonicalization(RuleSet, name="transform.apply_patterns.canonicalization"):
    """The canonical patterns of all dialects."""


class ForLoopCanonicalization(RuleSet, name="transform.apply_patterns.scf.for_loop_canonicalization"):
    """Simplifies affine.min, affine.max and extents with what is known of the loops around them."""


# linalg


class TilingCanonicalization(RuleSet, name="transform.apply_patterns.linalg.tiling_canonicalization"):
    """The canonical patterns of the ops that tiling makes."""


class FoldUnitDimsViaReshapes(RuleSet, name="transform.apply_patterns.linalg.fold_unit_extent_dims_via_reshapes"):
    """Drops the loops and dimensions of extent 1 from each linalg.generic, by reshaping its operands."""


class FoldUnitDimsViaSlices(RuleSet, name="transform.apply_patterns.linalg.fold_unit_extent_dims_via_slices"):
    """Drops the loops and dimensions of extent 1 from each linalg.generic, by slicing its operands."""


class EraseUnnecessaryInputs(RuleSet, name="transform.apply_patterns.linalg.erase_unnecessary_inputs"):
    """Drops the inputs of a linalg.generic that it can do without."""


class DecomposePackUnpack(RuleSet, name="transform.apply_patterns.linalg.decompose_pack_unpack"):
    """Rewrites the pack or unpack of a single tile as a pad, a transpose and slices."""


# tensor


class FoldTensorEmpty(RuleSet, name="transform.apply_patterns.tensor.fold_tensor_empty"):
    """A slice or a reshape of a tensor.empty becomes a tensor.empty."""

    fold_single_use_only = bool_option()


class FoldTensorSubsetOps(RuleSet, name="transform.apply_patterns.tensor.fold_tensor_subset_ops"):
    """Folds slices into the transfers and the slices that use them."""


class FoldIntoTransfers(RuleSet, name="transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers"):
    """Folds slices into the transfers that use them."""


class MergeSlices(RuleSet, name="transform.apply_patterns.tensor.merge_consecutive_insert_extract_slice"):
    """Merges a slice of a slice, and an insertion of an insertion."""


# memref


class FoldMemrefAliasOps(RuleSet, name="transform.apply_patterns.memref.fold_memref_alias_ops"):
    """Makes loads, stores and transfers go straight to a buffer, rather than through views of it."""


class ExpandStridedMetadata(RuleSet, name="transform.apply_patterns.memref.expand_strided_metadata"):
    """Rewrites views as memref.reinterpret_cast of the whole buffer."""


class AllocToAlloca(RuleSet, name="transform.apply_patterns.memref.alloc_to_alloca"):
    """Puts on the stack each buffer that its own block frees, if it has fewer bytes than the limit."""

    size_limit = Property(I64, default=None)
    format = "(size_limit ( $size_limit ))? attrs"


# vector


class WithStrategy(RuleSet):
    format = "(lowering_strategy = $lowering_strategy)? attrs"


class LowerContraction(WithStrategy, name="transform.apply_patterns.vector.lower_contraction"):
    """Unrolls vector.contract to outer products, to dot products, or to elementwise ops."""

    lowering_strategy = Property(
        numbered_keyword("dot", "llvmintr", "outerproduct", "parallelarith"), default="outerproduct", always=True
    )


class LowerMultiReduction(WithStrategy, name="transform.apply_patterns.vector.lower_multi_reduction"):
    """Unrolls vector.multi_reduction to elementwise ops on rows, or to reductions of rows."""

    lowering_strategy = Property(
        numbered_keyword("innerparallel", "innerreduction"), default="innerparallel", always=True
    )


class LowerTranspose(RuleSet, name="transform.apply_patterns.vector.lower_transpose"):
    """Unrolls vector.transpose to shuffles of rows."""

    lowering_strategy = Property(
        numbered_keyword("eltwise", "llvmintr", "shuffle_1d", "shuffle_16x16"), default="eltwise", always=True
    )
    avx2_lowering_strategy = bool_option()
    format = "(lowering_strategy = $lowering_strategy | avx2_lowering_strategy = $avx2_lowering_strategy)* attrs"


class LowerOuterProduct(RuleSet, name="transform.apply_patterns.vector.lower_outerproduct"):
    """Unrolls vector.outerproduct to a multiply-add for each row."""


class LowerShapeCast(RuleSet, name="transform.apply_patterns.vector.lower_shape_cast"):
    """Unrolls vector.shape_cast to shuffles of rows."""


class LowerBroadcast(RuleSet, name="transform.apply_patterns.vector.lower_broadcast"):
    """Unrolls vector.broadcast to broadcasts of scalars to rows."""


class LowerTransfer(RuleSet, name="transform.apply_patterns.vector.lower_transfer"):
    """Rewrites the transfers on memrefs of at most this rank as loads and stores."""

    max_transfer_rank = Property(I64, default=1, always=True)
    format = "(max_transfer_rank = $max_transfer_rank)? attrs"


class TransferToSCF(RuleSet, name="transform.apply_patterns.vector.transfer_to_scf"):
    """Unrolls the transfers on memrefs of more than this rank."""

    max_transfer_rank = Property(I64, default=1, always=True)
    full_unroll = bool_option()
    format = "(max_transfer_rank = $max_transfer_rank | full_unroll = $full_unroll)* attrs"


class LowerMasks(RuleSet, name="transform.apply_patterns.vector.lower_masks"):
    """Unrolls vector.create_mask and vector.constant_mask to masks of rows."""


class LowerCreateMask(RuleSet, name="transform.apply_patterns.vector.lower_create_mask"):
    """Rewrites vector.create_mask of a row as a comparison."""


class LowerMaskedTransfers(RuleSet, name="transform.apply_patterns.vector.lower_masked_transfers"):
    """Gives a transfer or gather in a vector.mask the mask as an operand instead."""


class TransferPermutation(RuleSet, name="transform.apply_patterns.vector.transfer_permutation_patterns"):
    """Takes the transposes and broadcasts out of the maps of transfers."""


class ReductionToContract(RuleSet, name="transform.apply_patterns.vector.reduction_to_contract"):
    """Rewrites a sum of products as vector.contract, and folds transposes and broadcasts into that."""


class CastAwayLeadingOneDim(RuleSet, name="transform.apply_patterns.vector.cast_away_vector_leading_one_dim"):
    """Does transfers and elementwise ops without their leading dimensions of extent 1."""


class FoldArithExtension(RuleSet, name="transform.apply_patterns.vector.fold_arith_extension"):
    """Lets a vector.contract widen its factors itself."""

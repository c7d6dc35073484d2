"""The parallel loops that became scf.forall, and the older forms of scf.parallel and of the affine loops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from pyopt.dialects import affine, scf, tensor
from pyopt.dialects.affine import syntax as affine_syntax
from pyopt.dialects.gpu import PROCESSORS
from pyopt.dialects.scf.syntax import read_forall
from pyopt.ir import AffineMap, Block, Builder, Error, Operation, Region, TensorType, Type, Value
from pyopt.ir.codecs import one_of
from pyopt.ir.constraints import TENSOR
from pyopt.ir.verifier import check_fields
from pyopt.syntax.forms import Kind, reads
from pyopt.syntax.legacy.bundles import bundle, unbundle
from pyopt.syntax.legacy.shaped import modern_update
from pyopt.syntax.legacy.upgrades import Outcome, completes, older_format, upgrades
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, RegionNode, builds

TILE = "!gml_st.tile"
RESULTS_WITHOUT_OUTS = r"\([^()]*\)\s*in\s*\([^()]*\)\s*->"
REDUCES_BY_MAXF = r'[^{]*reduce\s*\([^()]*"(?:max|min)f"'
Update = tuple[Name, Name, Name, None, Type, Type, str]


@reads("old_parallel_form", scf.Forall, spelled=["gml_st.parallel"])
def read_parallel(
    r: Reader,
    kind: Kind,
    names: list[Name],
    ranges: list[list[Name | int]],
    outs: list[tuple[Name, Name, Type]],
    distribution: list[str],
    body: RegionNode,
    results: list[Type] | None,
) -> Operation:
    """distribution ("block")  →  mapping = [#gpu.block<y>, #gpu.block<x>], with x innermost"""
    types = [type for _, _, type in outs]
    if types != (results or []):
        raise Error(f"'{r.name}' gives {results or []}, but its outs are {types}")
    op = read_forall(r, kind, names, ranges, ([out[:2] for out in outs], types), body)
    assert isinstance(op, scf.Forall)
    for processor in distribution:
        axes = "xyz"[: len(names)] if len(names) <= 3 else [f"linear_dim_{dim}" for dim in range(len(names))]
        entry = PROCESSORS[one_of(processor, ["block", "warpgroup", "warp", "thread"])]
        op.mapping = tuple(map(entry, reversed(axes)))
    return op


@reads("old_tile_form", scf.Forall, spelled=["gml_st.tile"])
def read_tile(
    r: Reader, kind: Kind, offsets: list[Name | int], sizes: list[Name | int], strides: list[Name | int], _: str
) -> Sequence[Value]:
    return bundle(TILE, r.mixed(offsets), r.mixed(sizes), r.mixed(strides))


@reads("old_set_yield_form", scf.InParallel, spelled=["gml_st.set_yield"])
def read_set_yield(r: Reader, kind: Kind, updates: list[Update]) -> Operation:
    """set_yield %part into %out[%tile]  →  in_parallel { parallel_insert_slice %part into %out[...] }"""
    b, body = r.builder, Block()
    for source, dest, tile, _, source_type, dest_type, _ in updates:
        part, whole = r.value(source, source_type), r.value(dest, r.expect(dest_type, TENSOR))
        if not isinstance(source_type, TensorType):  # a single element
            part = b(tensor.Splat(part, result=TensorType((1,) * whole.type.rank, source_type)))
        Builder(body, b.location).insert(tensor.ParallelInsertSlice.of([part, whole], *unbundle(r, tile, TILE)))
    return kind(body=body)


@builds("OLD_ACCUMULATOR")
def _refuse_accumulator(_: str) -> NoReturn:
    raise Error(
        "'gml_st.set_yield' with an accumulator has no equivalent in MLIR 22: an scf.forall only inserts slices"
    )


@reads("old_foreach_form", scf.Forall, spelled=["scf.foreach_thread"], before=RESULTS_WITHOUT_OUTS)
def read_foreach(
    r: Reader, kind: Kind, names: list[Name], ranges: list[list[Name | int]], types: list[Type], body: RegionNode
) -> Operation:
    op = read_forall(r, kind, names, ranges, ([], []), body)
    assert isinstance(op, scf.Forall)
    op.results = [Value(type, op) for type in types]
    _share_destinations(op)
    return op


def _share_destinations(op: scf.Forall) -> None:
    """Before `shared_outs`, each result was the tensor from outside that one slice was inserted into."""
    check_fields(op)
    for insertion in op.in_parallel.body:
        check_fields(insertion)
        if not isinstance(insertion, tensor.ParallelInsertSlice) or insertion.dest.is_defined_in(op):
            raise Error("'scf.foreach_thread' must end by inserting slices into tensors from outside")
        op.shared_outs = [*op.shared_outs, insertion.dest]
        insertion.dest = op.body.add_argument(insertion.dest.type)


@completes(scf.Forall)
def add_ranges(op: scf.Forall, b: Builder) -> Outcome:
    """its operands were only the numbers of threads"""
    if "static_step" in op.properties or len(op.segments) not in (0, 2):
        return None
    rank = min(op.segments[0], len(op.operands)) if op.segments else len(op.operands)
    op.segments = (0, rank, 0, len(op.operands) - rank)
    op.static_lower_bound, op.static_upper_bound, op.static_step = (0,) * rank, (None,) * rank, (1,) * rank
    if op.results and not op.shared_outs:
        _share_destinations(op)
    return op


@older_format(before=r"\(\s*%[\w$.#-]+\s*\)")
class Reduce(scf.Reduce):
    format = "(( $values ) : type($values) $reductions)? attrs"


@upgrades(scf.Parallel)
def gather_reductions(op: scf.Parallel, b: Builder) -> Outcome:
    """its body had an scf.reduce for each result, and ended in an scf.yield"""
    end = op.body.last
    ends_in_yield = isinstance(end, scf.Yield) and not end.operands
    reductions = [inner for inner in op.body if isinstance(inner, scf.Reduce)]
    if not ends_in_yield and (len(reductions) < 2 or end is not reductions[-1]):
        return None
    values = [value for reduction in reductions for value in reduction.operands]
    regions = [Region(region.take_blocks()) for reduction in reductions for region in reduction.regions]
    assert end is not None
    Builder(op.body, end.location).insert(scf.Reduce.assemble(values, [], regions))
    for old in {*reductions, end}:
        old.erase()
    return op


@reads("affine_parallel_form", affine.Parallel, spelled=["affine.parallel"], before=REDUCES_BY_MAXF)
def read_affine_parallel(
    r: Reader, kind: Kind, names: list[Name], ranges: Any, reductions: list[str] | None, *parts: Any
) -> Operation:
    return affine_syntax.read_parallel(r, kind, names, ranges, list(map(modern_update, reductions or ())), *parts)


@completes(affine.For)
def count_bound_operands(op: affine.For, b: Builder) -> Outcome:
    """its maps tell which operands are whose"""
    maps = [op.lower_bound_map, op.upper_bound_map]
    if op.segments or not all(isinstance(map, AffineMap) for map in maps):
        return None
    lower, upper = (map.num_dims + map.num_symbols for map in maps)
    op.segments = (lower, upper, len(op.operands) - lower - upper)
    return op


@completes(affine.DelinearizeIndex)
def add_static_basis(op: affine.DelinearizeIndex, b: Builder) -> Outcome:
    """its basis was all operands"""
    if "static_basis" in op.properties:
        return None
    op.static_basis = (None,) * len(op.operands[1:])
    return op

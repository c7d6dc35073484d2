"""gml_st.parallel, which becomes an scf.forall. The other old parallel loops only had other names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from pyopt.dialects import scf, tensor
from pyopt.dialects.scf.syntax import read_forall
from pyopt.ir import Block, Builder, DialectAttr, Error, Operation, TensorType, Type, Value
from pyopt.ir.codecs import one_of
from pyopt.ir.constraints import TENSOR
from pyopt.syntax.forms import Kind, reads
from pyopt.syntax.legacy.bundles import bundle, unbundle
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, RegionNode, builds

TILE = "!gml_st.tile"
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
        name = f"gpu.{one_of(processor, ['block', 'warpgroup', 'warp', 'thread'])}"
        op.mapping = tuple(DialectAttr(name, axis) for axis in reversed(axes))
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
    raise Error("'gml_st.set_yield' with an accumulator has no twin in MLIR 22: an scf.forall only inserts slices")

"""Matrix products of every kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Self

from pyopt.dialects.linalg.named import Casting, Notated, read_notation
from pyopt.dialects.linalg.structured import MAPS, Maps, iterators_for
from pyopt.ir import Property


class NamedContraction(Notated):
    @classmethod
    def of(cls, name: str, loops: str, access: str) -> type[Self]:
        return cls.define(name, loops=loops, access=access)


Dot = NamedContraction.of("dot", "k", "[k] [k] -> []")
Matvec = NamedContraction.of("matvec", "m k", "[m,k] [k] -> [m]")
Vecmat = NamedContraction.of("vecmat", "n k", "[k] [k,n] -> [n]")
BatchMatvec = NamedContraction.of("batch_matvec", "b m k", "[b,m,k] [b,k] -> [b,m]")
BatchVecmat = NamedContraction.of("batch_vecmat", "b n k", "[b,k] [b,k,n] -> [b,n]")
Mmt4D = NamedContraction.of("mmt4d", "m n k m0 n0 k0", "[m,k,m0,k0] [n,k,n0,k0] -> [m,n,m0,n0]")
BatchMmt4D = NamedContraction.of("batch_mmt4d", "b m n k m0 n0 k0", "[b,m,k,m0,k0] [b,n,k,n0,k0] -> [b,m,n,m0,n0]")
QuantizedMatmul = NamedContraction.of("quantized_matmul", "m n k", "[m,k] [k,n] [] [] -> [m,n]")
QuantizedBatchMatmul = NamedContraction.of("quantized_batch_matmul", "b m n k", "[b,m,k] [b,k,n] [] [] -> [b,m,n]")


class Remappable(NamedContraction, Casting):
    """The user's `indexing_maps` may transpose an input, or broadcast it by keeping only some of its subscripts."""

    indexing_maps = Property(MAPS, default=None)
    broadcasts: ClassVar[tuple[str, str]]  # for each input, the subscripts that it may have when it is broadcast

    @property
    def iterators(self) -> tuple[str, ...]:
        return iterators_for(self.default_maps[-1])

    def verify(self) -> None:
        super().verify()
        if self.maps == self.default_maps:
            return
        _check_projected_permutations(self)
        for number, shorter in enumerate(self.broadcasts):
            map = self.maps[number]
            if map.dims != self.default_maps[number].dims and map not in read_notation(self.loops, shorter):
                raise self.error(f"indexing map #{number} must transpose the usual one, or be one of {shorter}")


class Matmul(Remappable, name="linalg.matmul"):
    """Adds the product of two matrices to its output. Indexing maps may transpose or broadcast an input."""

    loops, access = "m n k", "[m,k] [k,n] -> [m,n]"
    broadcasts = "[k]", "[k]"


class Batched(Remappable):
    broadcasts = "[k] [m,k] [b,k]", "[k] [k,n] [b,k]"

    def verify(self) -> None:
        super().verify()
        self.require(self.maps[-1] is self.default_maps[-1], "cannot change the indexing map of its output")
        for map, usual in zip(self.maps[:2], self.default_maps, strict=False):
            keeps_batch = len(map.results) < 3 or map.results[0] is usual.results[0]
            self.require(keeps_batch, "must index an input's first dimension with the batch loop")


BatchMatmul = Batched.of("batch_matmul", "b m n k", "[b,m,k] [b,k,n] -> [b,m,n]")
BatchReduceMatmul = Batched.of("batch_reduce_matmul", "b m n k", "[b,m,k] [b,k,n] -> [m,n]")


class Contract(NamedContraction, Casting, name="linalg.contract"):
    """Adds the products of its two inputs to its output, with the subscripts that its indexing maps give.

    linalg.contract
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>]
      ins(%a, %x : memref<4x8xf32>, memref<8xf32>) outs(%y : memref<4xf32>)
    """

    indexing_maps = Property(MAPS)

    @property
    def input_count(self) -> int:
        return 2

    @property
    def default_maps(self) -> Maps:
        return ()

    @property
    def loop_names(self) -> Sequence[str]:
        return super(Notated, self).loop_names  # d0, d1, ...: it has no index notation to name them

    def verify(self) -> None:
        self.require(len(self.maps) == 3, "needs 3 indexing maps")
        super().verify()
        _check_projected_permutations(self)
        lhs, rhs, output = (map.dims for map in self.maps)
        if unmatched := (lhs ^ rhs) - output:
            raise self.error(f"loop d{min(unmatched)} must index both inputs, or else the output")
        self.require((lhs & rhs) - output, "needs a loop to contract, which indexes both inputs but not the output")


def _check_projected_permutations(op: NamedContraction) -> None:
    op.require(all(map.is_projected_permutation for map in op.maps), "indexing maps must be projected permutations")

"""Loads and stores whose indices are the results of a map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.affine.arithmetic import SingleMap
from pyopt.dialects.memref.memory import Hint
from pyopt.ir import Effect, Operand, Operands, Result, Type, element_of
from pyopt.ir.constraints import INDEX, MEMREF, VECTOR
from pyopt.ir.interfaces.effects import Escaping

NONEMPTY_VECTOR = VECTOR.where("a vector of rank 1 or more", lambda t: t.rank > 0)


class Access(SingleMap):
    memref: Operand
    is_vector = False  # moves a vector of neighbouring elements, rather than one element

    @property
    def moved_type(self) -> Any:
        return (self.results or self.operands)[0].type

    def verify(self) -> None:
        super().verify()
        buffer = self.memref.type
        if len(self.map.results) != buffer.rank:
            raise self.error(f"has {len(self.map.results)} subscripts for a memref of rank {buffer.rank}")
        if (element := element_of(self.moved_type) if self.is_vector else self.moved_type) is not buffer.element:
            raise self.error(f"moves elements of type '{element}', but the memref holds '{buffer.element}'")


class Read(Access):
    memref = Operand(MEMREF, Effect.READ)
    map_operands = Operands(INDEX)
    result = Result()


class Write(Access, Escaping):
    value = Operand()
    memref = Operand(MEMREF, Effect.WRITE)
    map_operands = Operands(INDEX)


class Load(Read, name="affine.load"):
    """Reads the element of a buffer at affine subscripts.

    %x = affine.load %m[%i + 1, 2 * %j] : memref<64x64xf32>
    """

    def infer_types(self) -> Sequence[Type]:
        return [self.memref.type.element]


class Store(Write, name="affine.store"):
    """Writes the element of a buffer at affine subscripts.

    affine.store %x, %m[%i + 1, 2 * %j] : memref<64x64xf32>
    """


class VectorLoad(Read, name="affine.vector_load"):
    """Reads a vector of neighbouring elements at affine subscripts.

    %v = affine.vector_load %m[8 * %i] : memref<64xf32>, vector<8xf32>
    """

    is_vector = True
    result = Result(NONEMPTY_VECTOR)


class VectorStore(Write, name="affine.vector_store"):
    """Writes a vector to neighbouring elements at affine subscripts.

    affine.vector_store %v, %m[8 * %i] : memref<64xf32>, vector<8xf32>
    """

    is_vector = True
    value = Operand(NONEMPTY_VECTOR)


class Prefetch(Hint, Access, name="affine.prefetch"):
    """Hints that the element at affine subscripts will soon be used, as memref.prefetch does.

    affine.prefetch %m[%i + 16], read, locality<3>, data : memref<64xf32>
    """

    memref = Operand(MEMREF, Effect.PREFETCH)
    map_operands = Operands(INDEX)

    @property
    def moved_type(self) -> Any:
        return self.memref.type.element

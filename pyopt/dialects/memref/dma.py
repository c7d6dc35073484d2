"""Direct memory access: copies that may run in the background. pyopt finishes each one as soon as it is started.

Neither op lists its effects, so no pass moves an access past them, and what the passes print suits a real DMA engine.
"""

from __future__ import annotations

from collections.abc import Mapping

from pyopt.dialects.common.checks import check_indices, check_same_elements
from pyopt.ir import Attribute, IntegerAttr, MemRefType, Operand, Operands, Operation, Value, index
from pyopt.ir.constraints import INDEX, MEMREF

Element = tuple[Value, list[Value]]  # a memref and the indices of one of its elements


class DmaStart(Operation, name="memref.dma_start"):
    """Starts to copy a number of elements that follow each other in memory. The tag names this copy for a dma_wait.

    Two more operands give a stride and a chunk size. Then the buffer in the lower-numbered memory space is read or
    written in chunks of that size, which start one stride apart.

    memref.dma_start %from[%i], %to[%j], %count, %tag[%k] : memref<64xf32>, memref<8xf32, 1>, memref<1xi32>
    """

    values = Operands()  # as in the text: only the memrefs' ranks say where each list of indices ends

    def _element_at(self, start: int) -> tuple[Element, int]:
        """The memref at this operand with its indices, and the position of the operand after those."""
        if start >= len(self.operands) or not isinstance(type := self.operands[start].type, MemRefType):
            raise self.error(f"expects operand #{start} to be a ranked memref")
        end = start + 1 + type.rank
        return (self.operands[start], self.operands[start + 1 : end]), end

    def parts(self) -> tuple[Element, Element, Value, Element, list[Value]]:
        """The source, the target, the number of elements, the tag, and the stride and chunk size if it has them."""
        source, at = self._element_at(0)
        target, count_at = self._element_at(at)
        tag, at = self._element_at(count_at + 1)
        return source, target, self.operands[count_at], tag, self.operands[at:]

    def strided_sides(self) -> tuple[bool, bool]:
        """Whether the source, and whether the target, is in chunks. Raises an error if the copy has no one meaning."""
        (source, _), (target, _), _, _, striding = self.parts()
        check_same_elements(self, source, target)
        self.require(source.type.strided and target.type.strided, "can only copy between strided memrefs")
        if not striding:
            return False, False
        first, second = (self._space_number(buffer.type) for buffer in (source, target))
        self.require(first != second, "has a stride, but its memory spaces do not say which buffer that is for")
        return first < second, second < first

    def _space_number(self, type: MemRefType) -> int:
        space = type.memory_space
        self.require(space is None or isinstance(space, IntegerAttr), "has a stride, and needs numbered memory spaces")
        return space.value if isinstance(space, IntegerAttr) else 0

    def absorb(self, attributes: Mapping[str, Attribute]) -> None:
        """Some tools write segment sizes too. They add nothing, and MLIR could not read them back in this op's form."""
        super().absorb(attributes)
        self.attributes.pop("operandSegmentSizes", None)

    def verify(self) -> None:
        source, target, count, tag, striding = self.parts()
        check_indices(self, tag[1], tag[0].type)
        self.require(len(striding) in (0, 2), "needs both a stride and a chunk size, or neither")
        numbers = (*source[1], *target[1], count, *tag[1], *striding)
        self.require(all(number.type is index for number in numbers), "expects indices and sizes of type index")


class DmaWait(Operation, name="memref.dma_wait"):
    """Waits until the copy that a dma_start began under the same tag is done.

    memref.dma_wait %tag[%k], %count : memref<1xi32>
    """

    tag = Operand(MEMREF)
    tag_indices = Operands(INDEX)
    count = Operand(INDEX)
    format = "$tag [ $tag_indices ] , $count attrs : type($tag)"

    def verify(self) -> None:
        check_indices(self, self.tag_indices, self.tag.type)

"""The attributes of the gpu dialect that an scf.forall or a memref may carry. pyopt has none of its ops."""

from __future__ import annotations

from typing import Annotated

from pyopt.ir import CustomAttribute, Error, Notation
from pyopt.ir.codecs import array_of, attribute
from pyopt.ir.custom import EnumAttribute


class DeviceMapping(CustomAttribute):
    """An entry of a `mapping`, which says what on a GPU runs a loop or holds a buffer."""


class Processor(DeviceMapping, EnumAttribute):
    """Gives a variable of an scf.forall to one dimension of a GPU's processors, as in #gpu.block<x>."""

    cases = ("x", "y", "z", *(f"linear_dim_{n}" for n in range(10)))


PROCESSORS: dict[str, type[Processor]] = {
    name: type(name, (Processor,), {}, name=f"gpu.{name}") for name in ("block", "warpgroup", "warp", "thread", "lane")
}


class Mask(DeviceMapping, name="gpu.mask"):
    """A bit for each processor that takes part."""

    bits: Annotated[int, Notation("INTEGER", int, lambda bits, _: str(bits))]

    def check(self) -> None:
        if self.bits >> 64:
            raise Error(f"expected a mask of 64 bits, found '{self.bits}'")


class AddressSpace(EnumAttribute, name="gpu.address_space"):
    """The memory space of a memref."""

    cases = ("global", "workgroup", "private")


class MemorySpace(DeviceMapping, EnumAttribute, name="gpu.memory_space"):
    """Asks for a buffer in that address space."""

    cases = AddressSpace.cases


MAPPING = array_of(attribute(DeviceMapping, "a device mapping such as #gpu.thread<x>"))

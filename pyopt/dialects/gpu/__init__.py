"""The attributes of the gpu dialect that an scf.forall or a memref may carry. pyopt has none of its ops."""

import re

from pyopt.ir import DialectAttr, Error
from pyopt.ir.codecs import array_of, attribute, converted, dialect_attribute, enum

# A mapping gives each variable of an scf.forall to one dimension of a GPU's processors, as in #gpu.block<x>.
PROCESSORS = ("gpu.block", "gpu.warpgroup", "gpu.warp", "gpu.thread", "gpu.lane")
PROCESSOR_DIMENSIONS = ("x", "y", "z", *(f"linear_dim_{n}" for n in range(10)))
PROCESSOR_MASK, MEMORY_SPACE = "gpu.mask", "gpu.memory_space"
for processor in PROCESSORS:
    enum(processor, PROCESSOR_DIMENSIONS)
for space in MEMORY_SPACE, "gpu.address_space":  # the latter is how a memref's type names one
    enum(space, ("global", "workgroup", "private"))


def _normalize_mask(body: str) -> str:
    if not re.fullmatch(r"\s*(0x[0-9a-fA-F]{1,16}|[0-9]{1,20})\s*", body):
        raise Error(f"expected a mask of 64 bits, found '{body}'")
    return str(int(body, 16 if "x" in body else 10))


dialect_attribute(PROCESSOR_MASK, _normalize_mask)
MAPPING = array_of(
    converted(
        attribute(DialectAttr, ""),
        "a device mapping such as #gpu.thread<x>",
        lambda a: a if a.name in (*PROCESSORS, PROCESSOR_MASK, MEMORY_SPACE) else None,
        lambda a: a,
    )
)

"""The flags and keywords that ops of the llvm dialect carry."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated

from pyopt.ir import CustomAttribute, IntegerAttr, Notation, Property
from pyopt.ir.attributes import spell_name
from pyopt.ir.codecs import ATTRIBUTE, I32, I64, Codec, attribute, converted, enum, flags, numbered_enum, one_of
from pyopt.ir.notations import keyword, separated

_FAST = ("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc")
FRAME_POINTERS = ("none", "non-leaf", "all", "reserved", "non-leaf-no-reserve")
LINKAGES = (
    *("private", "internal", "available_externally", "linkonce", "weak", "common", "appending", "extern_weak"),
    *("linkonce_odr", "weak_odr", "external"),
)
INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_PREDICATES = (
    *("_false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "_true"),
)
ORDERINGS = ("not_atomic", "unordered", "monotonic", "consume", "acquire", "release", "acq_rel", "seq_cst")
ATOMIC_OPERATIONS = (
    *("xchg", "add", "sub", "_and", "nand", "_or", "_xor", "max", "min", "umax", "umin"),
    *("fadd", "fsub", "fmax", "fmin"),
)
ROUNDING_MODES = ("towardzero", "tonearest", "upward", "downward", "tonearestaway")
EXCEPTION_BEHAVIORS = ("ignore", "maytrap", "strict")
VISIBILITIES = ("default", "hidden", "protected")
UNNAMED_ADDRESSES = ("", "local_unnamed_addr", "unnamed_addr")
CALLING_CONVENTIONS = ("ccc", "fastcc", "coldcc")
TAIL_CALL_KINDS = ("none", "tail", "musttail", "notail")

# Sets of flags, by the number that the generic form writes.
OVERFLOW_FLAGS = {0: "none", 1: "nsw", 2: "nuw", 3: "nsw, nuw"}
NO_WRAP_FLAGS = {0: "none", 2: "nusw", 3: "inbounds", 4: "nuw", 6: "nusw|nuw", 7: "inbounds|nuw"}


def _flag_set(texts: Mapping[int, str]) -> Codec[str]:
    return converted(I32, f"one of {list(texts)}", texts.get, {text: n for n, text in texts.items()}.__getitem__)


def _joined_flags(words: Sequence[str], texts: Mapping[int, str]) -> str:
    """The canonical text of several flags."""
    bits = {text: number for number, text in texts.items()}
    total = 0
    for word in words:
        total |= bits[one_of(word, [text for text in bits if text.isalpha()])]
    return texts[total]


FASTMATH = flags("llvm.fastmath", _FAST, ", ", {"fast": _FAST})
NO_WRAP = _flag_set(NO_WRAP_FLAGS).written(
    Notation("llvm_flags", lambda words: _joined_flags(words, NO_WRAP_FLAGS), lambda text, _: text)
)
OVERFLOW = _flag_set(OVERFLOW_FLAGS).written(
    Notation('"<" some{NAME} ">"', lambda words: _joined_flags(words, OVERFLOW_FLAGS), lambda text, _: f"<{text}>")
)
LINKAGE = enum("llvm.linkage", LINKAGES)
CALLING_CONVENTION = enum("llvm.cconv", CALLING_CONVENTIONS)
TAIL_CALL_KIND = enum("llvm.tailcallkind", TAIL_CALL_KINDS)
ORDERING, VISIBILITY, UNNAMED_ADDRESS = map(numbered_enum, (ORDERINGS, VISIBILITIES, UNNAMED_ADDRESSES))
enum("llvm.uwtableKind", ("none", "sync", "async"))


class TargetFeatures(CustomAttribute, name="llvm.target_features"):
    features: tuple[str, ...]
    format = "< [ $features ] >"


class MemoryEffects(CustomAttribute, name="llvm.memory_effects"):
    """How a function may access each kind of memory: `<other = none, argMem = read>`."""

    accesses: Annotated[tuple[str, ...], separated(Notation("llvm_access", " = ".join, lambda access, _: access))]


class Dereferenceable(CustomAttribute, name="llvm.dereferenceable"):
    size: int
    may_be_null: bool = False
    format = "< bytes = $size (, mayBeNull = $may_be_null)? >"


class FramePointer(CustomAttribute, name="llvm.framePointerKind"):
    kind: Annotated[str, keyword(FRAME_POINTERS, spell_name)]


class VScaleRange(CustomAttribute, name="llvm.vscale_range"):
    least: IntegerAttr
    most: IntegerAttr
    format = "< minRange = $least , maxRange = $most >"


MEMORY_EFFECTS = attribute(MemoryEffects, "#llvm.memory_effects<...>")
TARGET_FEATURES = attribute(TargetFeatures, "#llvm.target_features<...>")

# Optional properties that no pass looks at, and that are kept as they were written. Each name in `a = b = HINT` becomes
# a field of its own. The translation to LLVM IR may leave out a HINT, and must honour or refuse a DEMAND.
HINT = DEMAND = Property(ATTRIBUTE, default=None)


def alignment_in(codec: Codec[int]) -> Codec[int]:
    """Zero asks for the type's own alignment."""
    return converted(codec, f"{codec.summary}, a power of two", lambda n: n if is_alignment(n) else None, int)


def is_alignment(number: int) -> bool:
    return 0 <= number <= 1 << 32 and number.bit_count() <= 1


ALIGNMENT = alignment_in(I64)

"""Binary floating-point formats: numbers to bit patterns and back, and MLIR's way of printing them."""

import math
import struct
from typing import Any, Literal, NamedTuple


class FloatFormat(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    bias: int
    # Which patterns are not numbers: IEEE's infinities and NaNs, only all-ones, only negative zero, or none.
    specials: Literal["ieee", "all-ones", "negative-zero", "none"] = "ieee"
    signed: bool = True
    explicit_one: bool = False  # x87 stores the leading bit of the significand

    @property
    def width(self) -> int:
        return self.signed + self.exponent_bits + self.explicit_one + self.fraction_bits

    @property
    def highest(self) -> float:
        """The greatest value, which is infinity in a format that has one."""
        if self.specials == "ieee":
            return math.inf
        all_ones = (1 << (self.exponent_bits + self.fraction_bits)) - 1
        return self.decode(all_ones - 1 if self.specials == "all-ones" else all_ones)

    @property
    def lowest(self) -> float:
        return -self.highest if self.signed else self.decode(0)

    def _pack(self, negative: bool, exponent: int, fraction: int) -> int:
        high = (negative and self.signed) << self.exponent_bits | exponent
        if self.explicit_one:
            high = high << 1 | (exponent != 0)
        return high << self.fraction_bits | fraction

    def _overflow(self, negative: bool, nan: bool = False) -> int:
        top, ones = (1 << self.exponent_bits) - 1, (1 << self.fraction_bits) - 1
        if self.specials == "ieee":
            return self._pack(negative, top, nan << (self.fraction_bits - 1))
        return self._pack(True, 0, 0) if self.specials == "negative-zero" else self._pack(negative, top, ones)

    def encode(self, number: float) -> int:
        """The bits of the nearest value, ties to even. An int of any size is rounded only once."""
        if isinstance(number, float):
            if self in NATIVE and abs(number) < 65504:  # the machine is quicker, where nothing can overflow
                return int.from_bytes(struct.pack(NATIVE[self], number))
            negative = math.copysign(1, number) < 0
            if not math.isfinite(number):
                return self._overflow(negative, math.isnan(number))
        else:
            negative = number < 0
        numerator, denominator = abs(number).as_integer_ratio()
        lowest = int(self.fraction_bits > 0)  # without a fraction there are no subnormals
        power = numerator.bit_length() - denominator.bit_length()
        power -= numerator << max(-power, 0) < denominator << max(power, 0)  # now the floor of the logarithm
        exponent = max(power + self.bias, lowest) if number else lowest
        shift = self.fraction_bits + self.bias - exponent
        denominator <<= max(-shift, 0)
        significand, rest = divmod(numerator << max(shift, 0), denominator)
        significand += 2 * rest + (significand & 1) > denominator
        magnitude = max(((exponent - 1) << self.fraction_bits) + significand, 0)
        unusable = {"ieee": 1 << self.fraction_bits, "all-ones": 1}.get(self.specials, 0)
        if magnitude >= (1 << (self.exponent_bits + self.fraction_bits)) - unusable:
            return self._overflow(negative)
        negative &= magnitude != 0 or self.specials != "negative-zero"
        return self._pack(negative, *divmod(magnitude, 1 << self.fraction_bits))

    def _split(self, bits: int) -> tuple[bool, int, int] | float:
        """(negative, m, e) for the number m * 2**e, or an infinity or NaN."""
        top, one = (1 << self.exponent_bits) - 1, 1 << self.fraction_bits
        negative = self.signed and bool(bits >> (self.width - 1))
        exponent, fraction = bits >> (self.fraction_bits + self.explicit_one) & top, bits & (one - 1)
        if self.specials == "ieee" and exponent == top:
            return math.copysign(math.nan if fraction else math.inf, -negative)
        if self.specials in ("all-ones", "negative-zero") and bits == self._overflow(negative):
            return math.nan
        if exponent or not self.fraction_bits:
            return negative, one + fraction, exponent - self.bias - self.fraction_bits
        return negative, fraction, 1 - self.bias - self.fraction_bits

    def decode(self, bits: int) -> float:
        parts = self._split(bits)
        if isinstance(parts, float):
            return parts
        negative, significand, exponent = parts
        try:
            magnitude = math.ldexp(significand, exponent)
        except OverflowError:
            magnitude = math.inf
        return -magnitude if negative else magnitude

    def spell(self, bits: int) -> str:
        """Six digits if they read back exactly, else all that the format has, else the bits in hex."""
        parts = self._split(bits)
        # Text is read through a double, so a wider number keeps its bits only in hex.
        if isinstance(parts, float) or (self.width > 64 and self.encode(self.decode(bits)) != bits):
            return f"0x{bits:X}"
        negative, significand, exponent = parts
        sign = "-" * negative
        digits, power = _decimal(significand, exponent, 6)
        text = f"{sign}{digits[0]}.{digits[1:]:0<6}e{power + len(digits) - 1:+03}"
        if self.encode(_exact(text) if self.width > 64 else float(text)) == bits:
            return text
        precision = 2 + (self.fraction_bits + 1) * 59 // 196
        digits, power = _decimal(significand, exponent, precision)
        point = power + len(digits)
        if power > 3 or point > precision or point < -2:
            return f"{sign}{digits[0]}.{digits[1:] or 0}E{point - 1:+}"
        if power >= 0:
            return f"0x{bits:X}"  # it would look like an integer
        return f"{sign}{digits[:point]}.{digits[point:]}" if point > 0 else f"{sign}0.{'0' * -point}{digits}"


def _exact(text: str) -> Any:
    from decimal import Decimal

    return Decimal(text) or float(text)  # only a float keeps the sign of zero


def _decimal(significand: int, exponent: int, precision: int) -> tuple[str, int]:
    """Digits d and a power p with d * 10**p near significand * 2**exponent.

    LLVM truncates to about `precision` digits before it rounds, which is why it prints 0.7 as 0.699999988.
    """
    if not significand:
        return "0", 0
    zeros = (significand & -significand).bit_length() - 1
    significand, exponent = significand >> zeros, exponent + zeros
    number, power = (significand << exponent, 0) if exponent >= 0 else (significand * 5**-exponent, exponent)
    truncated = max(number.bit_length() - (precision * 196 + 58) // 59, 0) * 59 // 196
    number //= 10**truncated
    rounded = max(len(str(number)) - precision, 0)
    text = str((number + 10**rounded // 2) // 10**rounded)
    digits = text.rstrip("0")
    return digits, power + truncated + rounded + len(text) - len(digits)


FORMATS = {
    "f16": FloatFormat(5, 10, 15),
    "bf16": FloatFormat(8, 7, 127),
    "tf32": FloatFormat(8, 10, 127),
    "f32": FloatFormat(8, 23, 127),
    "f64": FloatFormat(11, 52, 1023),
    "f80": FloatFormat(15, 63, 16383, explicit_one=True),
    "f128": FloatFormat(15, 112, 16383),
    "f8E5M2": FloatFormat(5, 2, 15),
    "f8E4M3": FloatFormat(4, 3, 7),
    "f8E3M4": FloatFormat(3, 4, 3),
    "f8E4M3FN": FloatFormat(4, 3, 7, "all-ones"),
    "f8E5M2FNUZ": FloatFormat(5, 2, 16, "negative-zero"),
    "f8E4M3FNUZ": FloatFormat(4, 3, 8, "negative-zero"),
    "f8E4M3B11FNUZ": FloatFormat(4, 3, 11, "negative-zero"),
    "f8E8M0FNU": FloatFormat(8, 0, 127, "all-ones", signed=False),
    "f6E2M3FN": FloatFormat(2, 3, 1, "none"),
    "f6E3M2FN": FloatFormat(3, 2, 3, "none"),
    "f4E2M1FN": FloatFormat(2, 1, 1, "none"),
}
NATIVE = {FORMATS["f16"]: ">e", FORMATS["f32"]: ">f", FORMATS["f64"]: ">d"}

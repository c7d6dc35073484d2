"""Convolutions and pooling. Passes know them only by their maps and bodies, so they need no Python names."""

from __future__ import annotations

from typing import ClassVar

from pyopt.dialects.linalg.arithmetic import compute, convert
from pyopt.dialects.linalg.named import Notated, read_notation
from pyopt.dialects.linalg.structured import Maps
from pyopt.ir import Builder, DenseElements, Property, Value, i64
from pyopt.ir.codecs import attribute

STEPS = attribute(DenseElements, "a dense literal")


class Convolution(Notated):
    """A convolution, which adds to its output the products of an image and a filter, as in `{access}`.

    Its windows have strides and dilations, which are 1 unless given. Any third and fourth inputs
    are the zero points of the image and the filter.
    """

    strides = Property(STEPS, default=None)
    dilations = Property(STEPS, default=None)

    @property
    def window_count(self) -> int:
        return self.access.count("+")

    @property
    def maps(self) -> Maps:
        return read_notation(self.loops, self.access, self._steps(self.strides), self._steps(self.dilations))

    def _steps(self, given: DenseElements | None) -> tuple[int, ...]:
        return tuple(given.all_values) if given else (1,) * self.window_count

    def verify(self) -> None:
        for noun, given in ("strides", self.strides), ("dilations", self.dilations):
            if given and (given.type.shape != (self.window_count,) or given.type.element is not i64):
                raise self.error(f"'{noun}' must hold {self.window_count} numbers of type i64")
            if given and 0 in given.values:
                raise self.error(f"'{noun}' must not be 0")
        super().verify()


class Pooling(Convolution):
    """Combines each window of its first input into its output by `{function}`, as in `{access}`.

    The shape of its second input gives the size of the window, and its elements are not used.
    """

    function: ClassVar[str]

    def payload(self, b: Builder, elements: list[Value]) -> Value:
        element, _, total = elements
        return compute(b, self.function, total, convert(b, element, total.type, self.function.endswith("unsigned")))


def conv(name: str, loops: str, access: str) -> type[Convolution]:
    return Convolution.define(f"conv_{name}", loops=loops, access=access)


def depthwise(name: str, loops: str, access: str) -> type[Convolution]:
    return Convolution.define(f"depthwise_conv_{name}", loops=loops, access=access)


def pooling(layout: str, loops: str, access: str, kinds: str) -> None:
    for kind in kinds.split():
        function = {"sum": "add", "max": "max_signed", "min": "min_signed"}.get(kind, kind)
        Pooling.define(f"pooling_{layout}_{kind}", loops=loops, access=access, function=function)


Notated.define("conv_1d", loops="w kw", access="[w+kw] [kw] -> [w]")
Notated.define("conv_2d", loops="h w kh kw", access="[h+kh,w+kw] [kh,kw] -> [h,w]")
Notated.define("conv_3d", loops="d h w kd kh kw", access="[d+kd,h+kh,w+kw] [kd,kh,kw] -> [d,h,w]")

conv("1d_nwc_wcf", "n w f kw c", "[n,w+kw,c] [kw,c,f] -> [n,w,f]")
conv("1d_ncw_fcw", "n f w c kw", "[n,c,w+kw] [f,c,kw] -> [n,f,w]")
conv("2d_nhwc_hwcf", "n h w f kh kw c", "[n,h+kh,w+kw,c] [kh,kw,c,f] -> [n,h,w,f]").quantized()
conv("2d_nhwc_fhwc", "n h w f kh kw c", "[n,h+kh,w+kw,c] [f,kh,kw,c] -> [n,h,w,f]").quantized()
conv("2d_nchw_fchw", "n f h w c kh kw", "[n,c,h+kh,w+kw] [f,c,kh,kw] -> [n,f,h,w]").quantized()
conv("2d_ngchw_fgchw", "n g f h w c kh kw", "[n,g,c,h+kh,w+kw] [f,g,c,kh,kw] -> [n,g,f,h,w]")
conv("2d_ngchw_gfchw", "n g f h w c kh kw", "[n,g,c,h+kh,w+kw] [g,f,c,kh,kw] -> [n,g,f,h,w]").quantized()
conv("2d_nhwgc_gfhwc", "n h w g f kh kw c", "[n,h+kh,w+kw,g,c] [g,f,kh,kw,c] -> [n,h,w,g,f]").quantized()
conv("3d_ndhwc_dhwcf", "n d h w f kd kh kw c", "[n,d+kd,h+kh,w+kw,c] [kd,kh,kw,c,f] -> [n,d,h,w,f]").quantized()
conv("3d_ncdhw_fcdhw", "n f d h w c kd kh kw", "[n,c,d+kd,h+kh,w+kw] [f,c,kd,kh,kw] -> [n,f,d,h,w]")

depthwise("1d_nwc_wc", "n w c kw", "[n,w+kw,c] [kw,c] -> [n,w,c]")
depthwise("1d_ncw_cw", "n w c kw", "[n,c,w+kw] [c,kw] -> [n,c,w]")
depthwise("1d_nwc_wcm", "n w c m kw", "[n,w+kw,c] [kw,c,m] -> [n,w,c,m]")
depthwise("2d_nhwc_hwc", "n h w c kh kw", "[n,h+kh,w+kw,c] [kh,kw,c] -> [n,h,w,c]").quantized()
depthwise("2d_nchw_chw", "n h w c kh kw", "[n,c,h+kh,w+kw] [c,kh,kw] -> [n,c,h,w]")
depthwise("2d_nhwc_hwcm", "n h w c m kh kw", "[n,h+kh,w+kw,c] [kh,kw,c,m] -> [n,h,w,c,m]").quantized()
depthwise("3d_ndhwc_dhwc", "n d h w kd kh kw c", "[n,d+kd,h+kh,w+kw,c] [kd,kh,kw,c] -> [n,d,h,w,c]")
depthwise("3d_ncdhw_cdhw", "n d h w kd kh kw c", "[n,c,d+kd,h+kh,w+kw] [c,kd,kh,kw] -> [n,c,d,h,w]")
depthwise("3d_ndhwc_dhwcm", "n d h w m kd kh kw c", "[n,d+kd,h+kh,w+kw,c] [kd,kh,kw,c,m] -> [n,d,h,w,c,m]")

pooling("nwc", "n w c kw", "[n,w+kw,c] [kw] -> [n,w,c]", "sum max min max_unsigned min_unsigned")
pooling("ncw", "n c w kw", "[n,c,w+kw] [kw] -> [n,c,w]", "sum max")
pooling("nhwc", "n h w c kh kw", "[n,h+kh,w+kw,c] [kh,kw] -> [n,h,w,c]", "sum max min max_unsigned min_unsigned")
pooling("nchw", "n c h w kh kw", "[n,c,h+kh,w+kw] [kh,kw] -> [n,c,h,w]", "sum max")
pooling("ndhwc", "n d h w c kd kh kw", "[n,d+kd,h+kh,w+kw,c] [kd,kh,kw] -> [n,d,h,w,c]", "sum max min")

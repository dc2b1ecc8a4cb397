"""Single int8 layers on the device."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from vtakit import _native
from vtakit._arguments import Padding, Pair, as_dense, geometry
from vtakit.config import Setting, as_config
from vtakit.errors import InputError
from vtakit.model import Network


@dataclass(frozen=True)
class Rescale:
    """The frameworks' output stage: int8 clamp(zero_point + round((sum + bias) * scale)).

    A scale is input scale * weight scale / output scale; give one, or one for each filter.
    """

    scales: ArrayLike
    zero_point: int = 0
    clamp: tuple[int, int] = (-128, 127)
    rounding: Literal["tflite", "onnx", "litert"] = "tflite"

    def _to_native(self) -> _native.Rescale:
        roundings = ("tflite", "onnx", "litert")  # In the order of the C++ enumeration.
        if self.rounding not in roundings:
            raise InputError(f"the rounding must be one of {roundings}, not {self.rounding!r}")
        scales = as_dense("the scales", np.atleast_1d(self.scales), np.float64, 1).tolist()
        return _native.Rescale(scales, self.zero_point, *self.clamp, roundings.index(self.rounding))


@dataclass(frozen=True)
class Shift:
    """TVM's output stage: int8 clamp((sum >> bits) + bias)."""

    bits: int
    clamp: tuple[int, int] = (0, 127)

    def _to_native(self) -> _native.Shift:
        return _native.Shift(self.bits, *self.clamp)


@dataclass(frozen=True)
class RawSums:
    """No output stage: int32 sum + bias."""

    def _to_native(self) -> _native.RawSums:
        return _native.RawSums()


class Convolution(Network):
    """One layer over NHWC int8 images of `input_shape`.

    `weights` are filters x height x width x (channels / groups), and `bias` is int32. With `sum`
    the sum of (input - its zero point) * (weight - its zero point), `stage` gives the result; by
    default it is RawSums. `padding` is "same", "valid", one number, or top, bottom, left and right.
    For a `transposed` layer it crops the output.
    """

    def __init__(
        self,
        input_shape: Sequence[int],
        weights: ArrayLike,
        bias: ArrayLike | None = None,
        *,
        stage: Rescale | Shift | RawSums | None = None,
        stride: Pair = 1,
        dilation: Pair = 1,
        padding: Padding = "valid",
        groups: int = 1,
        transposed: bool = False,
        output_padding: Pair = 0,
        input_zero_point: int = 0,
        weight_zero_points: ArrayLike = 0,
        config: Mapping[str, Setting] | None = None,
    ) -> None:
        machine = as_config(config)
        if not isinstance(stage, Rescale | Shift | RawSums | None):
            raise InputError(f"the stage is a Rescale, a Shift or RawSums, not {stage!r}")
        zero_points = as_dense(
            "the weights' zero points", np.atleast_1d(weight_zero_points), np.int8, 1
        )
        native = _native.Network.from_layer(
            geometry(input_shape, stride, dilation, padding, groups, transposed, output_padding),
            as_dense("the weights", weights, np.int8, 4),
            as_dense("the bias", [] if bias is None else bias, np.int32, 1),
            input_zero_point,
            zero_points.tolist(),
            (stage or RawSums())._to_native(),
            machine._machine,
        )
        super().__init__(native, machine)

"""Estimates of area and energy. They rank designs, and predict no chip."""

from dataclasses import dataclass, field

from vtakit import _native
from vtakit._arguments import StrPath, as_path


@dataclass(frozen=True)
class Area:
    """The size of vtakit's core: as a chip, and on a Xilinx 7-series FPGA."""

    mm2: float
    luts: int
    flip_flops: int
    dsps: int
    # Of 36 Kb each.
    brams: float
    # The square millimetres of the array, the ALU, each memory, the flip-flops and the bus.
    components: dict[str, float] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Energy:
    """For one sample. `components` has the joules of the array, the ALU, each buffer, the DRAM and
    the leakage. A back end without cycles gives no leakage, and so no total.
    """

    joules: float | None
    components: dict[str, float]


def load_technology(file: StrPath | None) -> _native.Technology:
    """Without a file, the table that vtakit ships."""
    return _native.Technology.shipped() if file is None else _native.Technology.load(as_path(file))

"""What the driver library has counted in this process."""

import ctypes
import os
from dataclasses import dataclass, fields

from vtakit.errors import Error
from vtakit.installation import driver_library


@dataclass(frozen=True)
class DriverCounters:
    """Sums over the launches since the last reset. `cycles` is None if the back end counts none."""

    launches: int
    faults: int
    cycles: int | None
    instructions: int
    gemm_steps: int
    alu_steps: int
    bytes_loaded: int
    bytes_stored: int


def _loaded_library() -> ctypes.CDLL:
    # By its bare name, which finds the copy that is loaded, wherever that came from.
    try:
        return ctypes.CDLL(driver_library().name, os.RTLD_NOLOAD)
    except OSError:
        raise Error(
            f"the driver library is not loaded; start Python with LD_PRELOAD={driver_library()}"
        ) from None


def driver_counters() -> DriverCounters:
    """Reads the counters of the driver library that this process has preloaded or opened."""
    read = _loaded_library().vtakit_counter
    read.restype = ctypes.c_int64
    values = {field.name: read(field.name.encode()) for field in fields(DriverCounters)}
    if values["cycles"] < 0:
        values["cycles"] = None
    return DriverCounters(**values)


def reset_driver_counters() -> None:
    """Sets them all to 0."""
    _loaded_library().vtakit_reset_counters()

"""The VTA tensor accelerator: run models, layers and programs on a model of it, and count cycles.

>>> result = vtakit.Model("model.tflite").run(samples)
>>> result.output, result.statistics.cycles
"""

from vtakit import _native
from vtakit.config import Config
from vtakit.convolution import Convolution, RawSums, Rescale, Shift
from vtakit.driver import DriverCounters, driver_counters, reset_driver_counters
from vtakit.errors import (
    DeviceError,
    Error,
    Fault,
    Finding,
    InputError,
    InputWarning,
    InternalError,
    RtlError,
    UnsupportedError,
)
from vtakit.estimates import Area, Energy
from vtakit.float_convolution import FloatConvolution
from vtakit.installation import driver_library
from vtakit.model import Model, Network, Port, Result
from vtakit.program import Execution, Program, Region, Verdict, assemble
from vtakit.statistics import CycleSplit, LayerStatistics, ModuleCycles, Statistics, Utilisation
from vtakit.sweeps.row import ModelFigures, SweepRow
from vtakit.sweeps.runner import sweep
from vtakit.sweeps.table import SweepTable
from vtakit.trace import Span, Trace

__version__ = _native.version

__all__ = [
    "Area",
    "Config",
    "Convolution",
    "CycleSplit",
    "DeviceError",
    "DriverCounters",
    "Energy",
    "Error",
    "Execution",
    "Fault",
    "Finding",
    "FloatConvolution",
    "InputError",
    "InputWarning",
    "InternalError",
    "LayerStatistics",
    "Model",
    "ModelFigures",
    "ModuleCycles",
    "Network",
    "Port",
    "Program",
    "RawSums",
    "Region",
    "Rescale",
    "Result",
    "RtlError",
    "Shift",
    "Span",
    "Statistics",
    "SweepRow",
    "SweepTable",
    "Trace",
    "UnsupportedError",
    "Utilisation",
    "Verdict",
    "assemble",
    "driver_counters",
    "driver_library",
    "reset_driver_counters",
    "sweep",
]

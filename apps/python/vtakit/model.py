"""Whole networks."""

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vtakit import _native
from vtakit._arguments import StrPath, as_bytes, as_ints, as_npy, as_path, from_npy, run_settings
from vtakit._files import Sources
from vtakit.config import Config, Setting, as_config
from vtakit.errors import InputError, InputWarning
from vtakit.program import Program
from vtakit.statistics import Statistics
from vtakit.trace import Trace, recorded

Arithmetic: TypeAlias = Literal["micro", "litert"]


@dataclass(frozen=True)
class Port:
    """An input or an output. If quantised, real value = scale * (stored value - zero_point)."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    scale: float | None = None
    zero_point: int | None = None
    # What a TFLite model's signature calls it.
    signature_name: str | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """What a network gave, and what that cost. Printing it shows the table of layers."""

    outputs: tuple[NDArray[Any], ...]
    statistics: Statistics
    _trace: Trace | None = field(repr=False)
    _text: str = field(repr=False)

    @property
    def trace(self) -> Trace:
        """Of a run with `trace=True`."""
        return recorded(self._trace)

    @property
    def output(self) -> NDArray[Any]:
        """The only output."""
        if not self.outputs:
            raise InputError(
                "there is no output: that needs inputs, and another back end than timing"
            )
        if len(self.outputs) != 1:
            raise InputError(f"there are {len(self.outputs)} outputs; see `outputs`")
        return self.outputs[0]

    def __str__(self) -> str:
        return self._text


class Network:
    """A Model or a Convolution: lowered once for `config`, and run as often as wanted."""

    def __init__(self, native: _native.Network, config: Config, sources: Sources = ()) -> None:
        self._native = native
        self._sources = (*sources, *config._sources)
        self.config = config
        ports = json.loads(native.ports())
        self.inputs = tuple(map(_port_of, ports["inputs"]))
        self.outputs = tuple(map(_port_of, ports["outputs"]))

    def run(
        self,
        *inputs: ArrayLike,
        backend: str = "model",
        trace: bool = False,
        report: StrPath | None = None,
        dump: StrPath | None = None,
        technology: StrPath | None = None,
    ) -> Result:
        """Runs it on an array for each input. Without any, it gives the figures and no outputs.

        An array may have several samples along axis 0. They fill the config's batch lanes, and
        their outputs are stacked.
        Real values are quantised for an input that has a scale, with an InputWarning if many of
        them saturate. Integers for such an input must have its own type.

        `backend` is "model", "fast", "rtl", "rtl:LIBRARY", "driver:LIBRARY", or "timing", which
        gives the model's cycles and no outputs. `trace` fills the result's trace. `report` names an
        HTML page on where the cycles go, and `dump` a folder that gets a program folder for each
        launch. `technology` is the file of a table for the estimates of area and energy.
        """
        settings = run_settings(backend, trace, report, dump, technology, self._sources)
        result, doubts = self._run(inputs, settings)
        for doubt in doubts:
            warnings.warn(doubt, InputWarning, stacklevel=2)
        return result

    def _lowered_for(self, shapes: list[tuple[int, ...]]) -> _native.Network:
        return self._native

    def _run(
        self, inputs: Sequence[ArrayLike], settings: _native.RunSettings
    ) -> tuple[Result, list[str]]:
        """Also gives the warnings about the inputs."""
        arrays = [np.asarray(array) for array in inputs]
        files = [as_npy(array) for array in arrays]
        outcome = self._lowered_for([array.shape for array in arrays]).run(files, settings)
        result = Result(
            tuple(map(from_npy, outcome.arrays)),
            Statistics.from_json(outcome.json),
            None if outcome.trace is None else Trace(outcome.trace, self._sources),
            outcome.text,
        )
        return result, outcome.warnings

    def programs(self) -> list[Program]:
        """The launches, in order. Their memory holds the weights and the last run's inputs."""
        return [Program(native, self._sources) for native in self._native.programs()]


class Model(Network):
    """A TFLite or ONNX model. Its quantised layers run on the device, and the rest on the host.

    `file` is a path or the file's contents; for the latter, `folder` is where an ONNX model's
    external data lies. Unpickling a model loads and lowers it again.

    `input_shapes` are those of the arrays to come, and size any axes that the model leaves free. A
    free axis 0 is cut into samples only if the graph shows it to be a batch. Otherwise `run` lowers
    the model anew for an array of another length; `inputs` and `programs()` stay as they were.

    A TFLite model runs its `signature`, by default "serving_default". Its results are those of
    TFLite's integer kernels, or with `arithmetic="litert"` of LiteRT 2's reference kernels.
    """

    def __init__(
        self,
        file: StrPath | bytes | bytearray,
        config: Mapping[str, Setting] | None = None,
        *,
        input_shapes: Sequence[Sequence[int]] = (),
        folder: StrPath | None = None,
        signature: str | None = None,
        arithmetic: Arithmetic = "micro",
    ) -> None:
        machine = as_config(config)
        if any(np.ndim(shape) != 1 for shape in input_shapes):
            raise InputError("input_shapes is a list with a shape for each input")
        shapes = [as_ints("a shape", shape, len(shape)) for shape in input_shapes]
        data_folder = None if folder is None else as_path(folder).absolute()
        if not isinstance(signature, str | None) or not isinstance(arithmetic, str):
            raise InputError("signature and arithmetic are names")
        options = _native.ImportOptions(shapes, data_folder, signature, arithmetic)
        if isinstance(file, bytes | bytearray):
            source: bytes | Path = bytes(file)
            lower = partial(_native.Network.from_bytes, as_bytes(file))
        else:
            source = as_path(file).absolute()
            lower = partial(_native.Network.from_file, file)
        native, sources = _native.watch_inputs(lambda: lower(options, machine._machine))
        super().__init__(native, machine, sources)

        load = partial(type(self), config=machine, signature=signature, arithmetic=arithmetic)
        self._remake = partial(load, source, input_shapes=shapes, folder=data_folder)
        self._resize: Callable[..., Model] | None = None
        self._resized = native
        if native.has_free_first_axis():
            # The file may be another by the time that an array needs it.
            if isinstance(source, Path):
                data_folder = data_folder or source.parent
                source = source.read_bytes()
            self._resize = partial(load, source, folder=data_folder)

    def _lowered_for(self, shapes: list[tuple[int, ...]]) -> _native.Network:
        if self._resize is None or len(shapes) != len(self.inputs) or self._native.takes(shapes):
            return self._native
        native = self._resized
        if not native.takes(shapes):
            native = self._resized = self._resize(input_shapes=shapes)._native
        return native

    def __reduce__(self) -> tuple[Callable[[], "Model"], tuple[()]]:
        return self._remake, ()


def _port_of(record: dict[str, Any]) -> Port:
    record.update(shape=tuple(record["shape"]), dtype=np.dtype(record["dtype"]))
    return Port(**record)

"""What a worker does for one config. All of it can be pickled, and needs no shared files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vtakit import _native
from vtakit._arguments import StrPath, run_settings
from vtakit._files import Sources
from vtakit.config import Config
from vtakit.errors import InputError, UnsupportedError
from vtakit.model import Arithmetic, Model, Port, Result


@dataclass(frozen=True)
class Measurement:
    """One sample's figures on one config, or the `reason` why there are none."""

    cycles: int | None = None
    instructions: int | None = None
    gemm_steps: int | None = None
    alu_steps: int | None = None
    exact: bool | None = None
    reason: str = ""
    launches: int | None = None
    host_layers: int | None = None
    host_macs: int | None = None


@dataclass(frozen=True, eq=False)
class Job:
    model: bytes
    folder: Path
    signature: str | None
    arithmetic: Arithmetic
    sources: Sources
    inputs: tuple[NDArray[Any], ...]
    expected: tuple[NDArray[Any], ...]
    # What the default config gives. It stands for the model's external data, and for changes to
    # vtakit.
    outputs: tuple[NDArray[Any], ...]
    cycles: int | None
    launches: int | None

    @classmethod
    def prepare(
        cls,
        file: StrPath,
        inputs: Sequence[ArrayLike] | None,
        expected: Sequence[ArrayLike] | None,
        signature: str | None = None,
        arithmetic: Arithmetic = "micro",
    ) -> Self:
        """Runs the model once, so that what is wrong with it is not taken for a config's fault."""
        given = [np.asarray(array) for array in inputs or ()]
        shapes = [array.shape for array in given]
        model = Model(file, input_shapes=shapes, signature=signature, arithmetic=arithmetic)
        arrays = tuple(given or _random_inputs(model.inputs))
        result = model.run(*arrays) if given else _run_quietly(model, arrays)
        if result.statistics.instructions == 0:
            raise InputError(f"nothing of {file} runs on the device; quantise it first")
        wanted = result.outputs if expected is None else tuple(map(np.asarray, expected))
        if _kinds(wanted) != _kinds(result.outputs):
            raise InputError(
                f"{_kinds(wanted)} is expected, but the model gives {_kinds(result.outputs)}"
            )

        return cls(
            Path(file).read_bytes(),
            Path(file).absolute().parent,
            signature,
            arithmetic,
            model._sources,
            arrays,
            wanted,
            result.outputs,
            result.statistics.cycles,
            result.statistics.launches,
        )

    def fingerprint(self) -> str:
        """The same for two jobs just when they would measure the same."""
        return self._digest(f"{_native.version} {self.launches} {self.cycles} ")

    def first_fingerprint(self, cycles: int | None) -> str:
        """What vtakit 0.1.0 called this job, if the default config then took `cycles`."""
        return self._digest(f"0.1.0 {cycles} ")

    def _digest(self, prefix: str) -> str:
        is_default = self.signature is None and self.arithmetic == "micro"
        choices = b"" if is_default else repr((self.signature, self.arithmetic)).encode()
        digest = hashlib.sha256(prefix.encode() + self.model + choices)
        for array in (*self.inputs, *self.expected, *self.outputs):
            digest.update(_kinds([array]).encode() + array.tobytes())
        return digest.hexdigest()

    def load(self, config: Config | None = None) -> Model:
        return Model(
            self.model,
            config,
            input_shapes=[array.shape for array in self.inputs],
            folder=self.folder,
            signature=self.signature,
            arithmetic=self.arithmetic,
        )

    @property
    def size(self) -> int:
        return len(self.model) + sum(array.nbytes for array in self.inputs + self.expected)


def measure(job: Job, config: Config) -> Measurement:
    result = _run_quietly(job.load(config), job.inputs)
    figures = result.statistics
    return Measurement(
        (figures.cycles or 0) // figures.samples,
        figures.instructions // figures.samples,
        figures.gemm_steps // figures.samples,
        figures.alu_steps // figures.samples,
        all(
            np.array_equal(a, b, equal_nan=True)
            for a, b in zip(result.outputs, job.expected, strict=True)
        ),
        launches=figures.launches,
        host_layers=figures.host_layers,
        host_macs=figures.host_macs,
    )


def measure_if_possible(job: Job, config: Config) -> Measurement:
    try:
        return measure(job, config)
    except UnsupportedError as error:
        # If this worker cannot take the model at all, that is no result to keep.
        job.load()
        return Measurement(reason=str(error))


def _run_quietly(model: Model, inputs: Sequence[ArrayLike]) -> Result:
    """For inputs that are not the user's, or that the user has been warned about."""
    settings = run_settings("model", trace=False, report=None, dump=None, sources=())
    return model._run(inputs, settings)[0]


def _random_inputs(ports: Sequence[Port]) -> list[NDArray[Any]]:
    random = np.random.default_rng(1)

    def one(port: Port) -> NDArray[Any]:
        if port.dtype.kind == "f":
            return random.standard_normal(port.shape).astype(port.dtype)
        lowest = 0 if port.dtype.kind == "u" else -128
        return random.integers(lowest, lowest + 256, port.shape).astype(port.dtype)

    return [one(port) for port in ports]


def _kinds(arrays: Sequence[NDArray[Any]]) -> str:
    return ", ".join(f"{array.dtype.name} {array.shape}" for array in arrays)

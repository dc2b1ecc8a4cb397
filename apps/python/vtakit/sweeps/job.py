"""One model of a sweep, with all that a worker needs of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vtakit import _native
from vtakit._arguments import StrPath, run_settings
from vtakit._files import Sources
from vtakit.errors import InputError
from vtakit.model import Arithmetic, Model, Port, Result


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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Job) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    @cached_property
    def fingerprint(self) -> str:
        """The same for two jobs just when they would measure the same."""
        return self._digest(f"{_native.version} {self.launches} {self.cycles} ")

    def first_fingerprint(self, cycles: int | None, with_launches: bool) -> str:
        """What vtakit 0.1.0 called this job, if the default config then took `cycles`."""
        return self._digest("0.1.0 " + with_launches * f"{self.launches} " + f"{cycles} ")

    def _digest(self, prefix: str) -> str:
        is_default = self.signature is None and self.arithmetic == "micro"
        choices = b"" if is_default else repr((self.signature, self.arithmetic)).encode()
        digest = hashlib.sha256(prefix.encode() + self.model + choices)
        for array in (*self.inputs, *self.expected, *self.outputs):
            digest.update(_kinds([array]).encode() + array.tobytes())
        return digest.hexdigest()

    @property
    def size(self) -> int:
        return len(self.model) + sum(array.nbytes for array in self.inputs + self.expected)


def _run_quietly(model: Model, inputs: Sequence[ArrayLike]) -> Result:
    """For inputs that are not the user's."""
    return model._run(inputs, run_settings("model"))[0]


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

"""What a worker does: one model on a few configs. It can be pickled, and needs no shared files."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from vtakit import _native
from vtakit._arguments import as_bytes, as_npy, from_npy, run_settings
from vtakit.config import Config
from vtakit.errors import UnsupportedError
from vtakit.sweeps.job import Job
from vtakit.sweeps.measurement import Measurement
from vtakit.sweeps.migration import completed

# Each task carries its model, so a large one takes several configs along. But there should be
# enough tasks to keep many workers busy.
_BYTES_FOR_A_CONFIG = 2**20
_FEWEST_TASKS = 16


@dataclass(frozen=True, eq=False)
class Task:
    job: Job
    # Each with its line from an earlier vtakit, if the journal has one.
    configs: Mapping[Config, Measurement | None]
    checks: bool


def tasks_for(
    job: Job, configs: Sequence[Config], known: Mapping[Config, Measurement], check: bool
) -> Iterator[Task]:
    """For the configs that `known` does not settle."""
    missing = [each for each in configs if each not in known or not known[each].settles(check)]
    old = {config: found for config, found in known.items() if not found.is_complete}
    size = max(min(job.size // _BYTES_FOR_A_CONFIG, len(missing) // _FEWEST_TASKS), 1)
    for first in range(0, len(missing), size):
        yield Task(job, {each: old.get(each) for each in missing[first : first + size]}, check)


def perform(task: Task) -> list[Measurement]:
    # If this worker cannot take the model at all, that is no result to keep.
    graph = _imported(task.job)
    measurements = []
    for config, old in task.configs.items():
        try:
            network = _native.Network.from_graph(graph, config._machine)
            kept = old and completed(old, _timed(network))
            measurements.append(
                kept or (_checked(network, task.job) if task.checks else _timed(network))
            )
        except UnsupportedError as error:
            measurements.append(Measurement(reason=str(error)))
    return measurements


# Tasks come model by model.
@lru_cache(maxsize=2)
def _imported(job: Job) -> _native.Graph:
    shapes = [array.shape for array in job.inputs]
    options = _native.ImportOptions(shapes, job.folder, job.signature, job.arithmetic)
    return _native.Graph.from_bytes(as_bytes(job.model), options)


def _timed(network: _native.Network) -> Measurement:
    outcome = network.run([], run_settings("timing", layers=False))
    return Measurement.of_run(json.loads(outcome.json), None)


def _checked(network: _native.Network, job: Job) -> Measurement:
    inputs = [as_npy(array) for array in job.inputs]
    outcome = network.run(inputs, run_settings("model", layers=False))
    exact = all(
        np.array_equal(from_npy(found), wanted, equal_nan=True)
        for found, wanted in zip(outcome.arrays, job.expected, strict=True)
    )
    return Measurement.of_run(json.loads(outcome.json), exact)

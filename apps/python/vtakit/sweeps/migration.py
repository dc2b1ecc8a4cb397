"""Resuming from a journal of vtakit 0.1.0.

Its lines have the device's figures, but not the launches and the host's work. Those are the same
for all configs that place the layers alike, so one config of each such group is measured again. If
the device does the steps that its line has, with the same verdict, the group's lines keep their
figures and are completed from it. If not, it was other work, and the group is measured anew.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable

from vtakit.config import Config, Setting
from vtakit.sweeps.job import Job, Measurement, measure_if_possible
from vtakit.sweeps.journal import Journal

# The core decides which operators it takes, and the lanes which concatenations.
_PLACING_KEYS = ("TARGET", "HW_VER", "LOG_BATCH", "LOG_BLOCK")


def complete_old_lines(journal: Journal, job: Job, configs: Iterable[Config]) -> None:
    groups: dict[tuple[Setting, ...], dict[Config, Measurement]] = defaultdict(dict)
    for config in configs:
        old = journal.incomplete.get(config)
        if old is not None and old.cycles is not None and config not in journal.measurements:
            groups[tuple(config[key] for key in _PLACING_KEYS)][config] = old

    for group in groups.values():
        first = next(iter(group))
        fresh = measure_if_possible(job, first)
        if _work_of(group[first]) != _work_of(fresh):
            journal.add(first, fresh)
            continue
        for config, old in group.items():
            journal.add(config, _completed(old, fresh))


def _work_of(measurement: Measurement) -> tuple[object, ...]:
    """What a better schedule leaves as it is."""
    return measurement.gemm_steps, measurement.alu_steps, measurement.exact


def _completed(old: Measurement, like: Measurement) -> Measurement:
    return dataclasses.replace(
        old, launches=like.launches, host_layers=like.host_layers, host_macs=like.host_macs
    )

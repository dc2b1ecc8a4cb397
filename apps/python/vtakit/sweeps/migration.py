"""Resuming from a journal of vtakit 0.1.0.

Its lines have the device's figures, but not the launches and the host's work. Those are the same
for all configs that place the layers alike, so one config of each such group is measured again. If
it gives the figures that its line has, the group's lines are completed from it. If not, that
machine's programs have changed, and the group is left to be measured anew.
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
        journal.add(first, fresh)
        if _completed(group.pop(first), fresh) == fresh:
            for config, old in group.items():
                journal.add(config, _completed(old, fresh))


def _completed(old: Measurement, like: Measurement) -> Measurement:
    return dataclasses.replace(
        old, launches=like.launches, host_layers=like.host_layers, host_macs=like.host_macs
    )

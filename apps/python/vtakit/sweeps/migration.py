"""Resuming from the journal of an earlier vtakit.

Its lines have the verdict on the outputs, but the cycles of its own schedules, and none of what the
seconds and the energy need. So all figures come from the `timing` back end, which is quick. If the
device does the steps that the line has, the line's verdict holds. If not, it was other work, and
counts for nothing.
"""

import dataclasses
from collections.abc import Iterator, Mapping

from vtakit.config import Config
from vtakit.sweeps.job import Job
from vtakit.sweeps.measurement import Measurement

# Each guess hashes the whole model. This many bytes take about a second.
_MOST_HASHED_BYTES = 2**30
# Today's schedules are within this share of the cycles of 0.1.0.
_MOST_DRIFT = 0.05


def completed(old: Measurement, timed: Measurement) -> Measurement | None:
    if old.cycles is None or timed.cycles is None:
        return None
    if (old.gemm_steps, old.alu_steps) != (timed.gemm_steps, timed.alu_steps):
        return None
    return dataclasses.replace(timed, exact=old.exact)


def first_fingerprints(job: Job, lines: Mapping[Config, Measurement]) -> Iterator[str]:
    """What vtakit 0.1.0 may have called the job, if it wrote `lines` for it; the likeliest first.

    That name has the cycles that the default config took then. Without a line for that config, the
    guesses are the other lines' cycles and those near today's, the nearest first.
    """
    # A journal whose lines count launches has them in its names too.
    with_launches = any(line.launches for line in lines.values())
    if default := lines.get(Config()):
        return iter([job.first_fingerprint(default.cycles, with_launches)])
    today, most = job.cycles or 0, max(_MOST_HASHED_BYTES // job.size, 1)
    reach = min(int(_MOST_DRIFT * today), most // 2)
    stored = {line.cycles for line in lines.values() if line.cycles is not None}
    guesses = [
        cycles
        for group in (stored, range(today - reach, today + reach + 1))
        for cycles in sorted(group, key=lambda cycles: abs(cycles - today))[:most]
    ]
    return (job.first_fingerprint(cycles, with_launches) for cycles in guesses)

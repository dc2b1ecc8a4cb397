"""Resuming from the journal of an earlier vtakit.

Its lines have the device's cycles and the verdict on the outputs, but none of what the seconds and
the energy need. The `timing` back end gives that quickly. If the device does the steps that the
line has, the line keeps its cycles and its verdict. If not, it was other work, and counts for
nothing.
"""

import dataclasses

from vtakit.config import Config
from vtakit.sweeps.measurement import Measurement


def completed(old: Measurement, timed: Measurement, config: Config) -> Measurement | None:
    if old.cycles is None or timed.cycles is None:
        return None
    if (old.gemm_steps, old.alu_steps) != (timed.gemm_steps, timed.alu_steps):
        return None
    if config["DRAM_MBPS"] or config["DRAM_BURST_NS"]:
        # A board's TARGET had an ideal memory then.
        return dataclasses.replace(timed, exact=old.exact)
    longer = (old.cycles - timed.cycles) / (1e6 * float(config["CLOCK_MHZ"]))
    return dataclasses.replace(
        timed,
        cycles=old.cycles,
        instructions=old.instructions,
        exact=old.exact,
        latency_seconds=timed.latency_seconds + longer,
    )

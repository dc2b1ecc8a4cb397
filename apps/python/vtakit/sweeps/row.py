"""A row of a sweep's table, and how it follows from the measurements."""

import dataclasses
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from vtakit import _native
from vtakit.config import Config, Setting
from vtakit.sweeps.measurement import Measurement
from vtakit.sweeps.suite import Member


@dataclass(frozen=True)
class ModelFigures:
    """Of one sample of one model, whatever its weight."""

    cycles: int
    seconds: float
    fps: float
    joules: float


@dataclass(frozen=True)
class SweepRow:
    """One point of the grid. It has the figures of one frame, or the `reason` for none.

    A frame runs each model as often as its weight says, so with one model it is a sample. `cycles`,
    `milliseconds` and `device_seconds` are the device's alone. `seconds` adds what the launches
    cost the host, and `host_work` is what it still leaves out. Area and energy are estimates.

    `exact` says that every output was the expected one; it is None if they were not checked.
    `over_limit` names the limits that the config breaks. `pareto` says that it breaks none, and
    that no other such row beats it; `rank` is then its place in the front.
    """

    settings: dict[str, Setting]
    cycles: int | None = None
    milliseconds: float | None = None
    on_chip_bytes: int | None = None
    multipliers: int | None = None
    instructions: int | None = None
    gemm_steps: int | None = None
    alu_steps: int | None = None
    exact: bool | None = None
    pareto: bool = False
    reason: str = ""
    device_seconds: float | None = None
    launches: float | None = None
    host_layers: float | None = None
    host_macs: float | None = None
    seconds: float | None = None
    fps: float | None = None
    latency_seconds: float | None = None
    joules: float | None = None
    watts: float | None = None
    mm2: float | None = None
    luts: int | None = None
    flip_flops: int | None = None
    dsps: int | None = None
    brams: float | None = None
    bytes_loaded: int | None = None
    bytes_stored: int | None = None
    bandwidth_mbps: float | None = None
    gemm_cycles: int | None = None
    rescale_cycles: int | None = None
    other_alu_cycles: int | None = None
    waiting_cycles: int | None = None
    bottleneck: str = ""
    over_limit: str = ""
    rank: int | None = None
    # By name, if there are several.
    models: dict[str, ModelFigures] = field(default_factory=dict)

    @property
    def host_work(self) -> tuple[float, ...]:
        """The MACs and the layers that are left on the host."""
        return (self.host_macs or 0, self.host_layers or 0)

    @property
    def possible(self) -> bool:
        """Whether the machine can exist, and can run every model."""
        return self.cycles is not None

    def given(self, base: Config) -> list[str]:
        """What must be set besides its own settings to get its machine, in a sweep over `base`."""
        words = base.replace(**self.settings)._machine.settings()
        return [w.removesuffix(".0") for w in words if w.partition("=")[0] not in self.settings]

    @property
    def label(self) -> str:
        """As in "LOG_BLOCK=5 LOG_BATCH=1"."""
        return " ".join(f"{key}={value}" for key, value in self.settings.items())

    @property
    def columns(self) -> dict[str, Any]:
        """Its cells by their names in the CSV, as in "LOG_BLOCK", "joules" or "resnet18.fps"."""
        of_models = {
            f"{name}.{column}": value
            for name, figures in self.models.items()
            for column, value in vars(figures).items()
        }
        return {**self.settings, **{name: getattr(self, name) for name in FIGURES}, **of_models}


FIGURES = [each.name for each in fields(SweepRow) if each.name not in ("settings", "models")]
_NO_MEASURES = ("exact", "pareto", "reason", "bottleneck", "over_limit", "rank")


def number_columns(members: Sequence[Member]) -> list[str]:
    """Those that a front or a limit may name, the config's keys apart."""
    several = members if len(members) > 1 else ()
    return [name for name in FIGURES if name not in _NO_MEASURES] + [
        f"{member.name}.{each.name}" for member in several for each in fields(ModelFigures)
    ]


def row_of(
    settings: dict[str, Setting],
    config: Config,
    measured: Mapping[Member, Measurement],
    technology: _native.Technology,
) -> SweepRow:
    is_suite = len(measured) > 1
    area = json.loads(technology.area(config._machine))
    del area["components"]
    sized = SweepRow(
        settings,
        on_chip_bytes=config.on_chip_bytes,
        multipliers=config.multipliers,
        **area,
    )
    for member, found in measured.items():
        if found.cycles is None:
            return dataclasses.replace(sized, reason=is_suite * f"{member.name}: " + found.reason)

    def weighted(name: str) -> float:
        return float(sum(m.weight * getattr(found, name) for m, found in measured.items()))

    def total(name: str) -> int:
        return math.ceil(weighted(name))

    hertz = 1e6 * float(config["CLOCK_MHZ"])
    each = {member: _figures_of(found, config, technology) for member, found in measured.items()}
    seconds = sum(member.weight * figures.seconds for member, figures in each.items())
    joules = sum(member.weight * figures.joules for member, figures in each.items())
    cycles, gemm, rescale, other_alu = map(
        total, ("cycles", "gemm_steps", "rescale_cycles", "other_alu_cycles")
    )
    waiting = max(cycles - gemm - rescale - other_alu, 0)
    stalled = min(total("stalled_cycles"), waiting)
    parts = {
        "GEMM": gemm,
        "rescaling": rescale,
        "other ALU work": other_alu,
        "memory": stalled,
        "starting instructions": waiting - stalled,
        "launches": seconds * hertz - cycles,
    }
    # In a stream of frames, lanes that one leaves free take the next. But each waits whole passes.
    passes = [(m.weight / found.samples_at_once, found) for m, found in measured.items()]
    launches = float(sum(count * found.launches for count, found in passes))
    verdicts = {found.exact for found in measured.values()}
    return dataclasses.replace(
        sized,
        cycles=cycles,
        milliseconds=1e3 * cycles / hertz,
        instructions=total("instructions"),
        gemm_steps=gemm,
        alu_steps=total("alu_steps"),
        exact=False if False in verdicts else None if None in verdicts else True,
        device_seconds=cycles / hertz,
        launches=_whole_if_it_is(launches),
        host_layers=_whole_if_it_is(weighted("host_layers")),
        host_macs=_whole_if_it_is(weighted("host_macs")),
        seconds=seconds,
        fps=1 / seconds,
        latency_seconds=sum(math.ceil(count) * found.latency_seconds for count, found in passes),
        joules=joules,
        watts=joules / seconds,
        bytes_loaded=total("bytes_loaded"),
        bytes_stored=total("bytes_stored"),
        bandwidth_mbps=(total("bytes_loaded") + total("bytes_stored")) * hertz / cycles / 1e6,
        gemm_cycles=gemm,
        rescale_cycles=rescale,
        other_alu_cycles=other_alu,
        waiting_cycles=waiting,
        bottleneck=max(parts, key=parts.__getitem__),
        models={member.name: figures for member, figures in each.items() if is_suite},
    )


def _whole_if_it_is(count: float) -> float:
    """For small counts, which a rare model's weight must not round to one value."""
    return int(count) if count.is_integer() else count


def _figures_of(found: Measurement, config: Config, technology: _native.Technology) -> ModelFigures:
    at_once = found.samples_at_once
    energy = json.loads(
        technology.energy(config._machine, found.accesses, found.latency_seconds, at_once)
    )
    seconds = found.latency_seconds / at_once
    return ModelFigures(found.cycles or 0, seconds, 1 / seconds, energy["joules"])

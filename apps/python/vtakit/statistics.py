"""The figures of a run: all those of the command's --json, under the same names."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from vtakit.errors import Finding, findings_of
from vtakit.estimates import Area, Energy


@dataclass(frozen=True)
class ModuleCycles:
    """Where one module's cycles went. The four add up to the run's."""

    busy: int
    token_wait: int
    memory_wait: int
    idle: int


@dataclass(frozen=True)
class CycleSplit:
    """What the compute module did with the run's cycles. The four add up to them."""

    gemm: int
    rescale: int
    other_alu: int
    waiting: int


@dataclass(frozen=True)
class Utilisation:
    """Shares, from 0 to 1, of what the device could have done in some cycles.

    `gemm` counts the cycles with a GEMM step, however many of its multipliers idle. `macs` is the
    MACs' share of the array's peak, and None for a program that states no MACs.
    """

    gemm: float
    macs: float | None
    alu: float
    read_bus: float
    write_bus: float


@dataclass(frozen=True)
class Work:
    """What the device did, summed over all samples.

    `cycles` are the device's alone, and None on a back end that does not count them.
    """

    cycles: int | None
    instructions: int
    gemm_steps: int
    alu_steps: int
    bytes_loaded: int
    bytes_stored: int


@dataclass(frozen=True)
class LayerStatistics(Work):
    """One layer's share. Its cycles count from the previous layer's last instruction to its own.

    `bytes_loaded` and `bytes_stored` moved within those cycles, the next layer's first loads
    included; the `own_` ones are those of its own instructions. `skipped_macs` are those of `macs`
    whose taps lie in the padding. `limit` is what has the most of its critical path. `shape`
    tells people of its window and its tensors.
    """

    name: str
    op: str
    where: Literal["device", "host"]
    macs: int
    tiling: str | None = None
    estimated_cycles: int | None = None
    launch: int | None = None
    skipped_macs: int | None = None
    own_bytes_loaded: int | None = None
    own_bytes_stored: int | None = None
    use: Utilisation | None = None
    energy: Energy | None = None
    limit: Literal["GEMM", "ALU", "loads", "stores", "waiting"] | None = None
    shape: str | None = None


@dataclass(frozen=True)
class Statistics(Work):
    """A whole run. `modules` has fetch, load, compute and store, on `model` and `timing`.

    `cycles` and `device_seconds` leave out the host's layers, and what each launch costs the host.
    `launches`, `device_macs` and the `host_` counts tell of those, and are for one sample. `macs`
    has the host's too, so do not divide it by the cycles: `use` has the shares. `latency_seconds`
    is one sample's time on the device, with the cost of its launches.

    `area` and `energy` are estimates by the table that `technology` names; the energy is for one
    sample, and follows from `accesses`, which are summed.

    What a file does not tell is None. `each_launch` is the list in the driver's VTAKIT_STATS.
    """

    clock_mhz: float
    run_seconds: float
    layers: tuple[LayerStatistics, ...]
    modules: dict[str, ModuleCycles] | None
    macs: int = 0
    samples: int = 1
    compile_seconds: float | None = None
    packing_seconds: float | None = None
    device_seconds: float | None = None
    launches: int | None = None
    device_macs: int | None = None
    host_layers: int | None = None
    host_macs: int | None = None
    host_elements: int | None = None
    use: Utilisation | None = None
    cycle_split: CycleSplit | None = None
    matches: bool | None = None
    mismatch: dict[str, Any] | None = None
    model_cycles: int | None = None
    rtl_cycles: int | None = None
    faults: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()
    each_launch: tuple["Statistics", ...] = ()
    isa: Literal["vta", "vtax"] | None = None
    latency_seconds: float | None = None
    samples_at_once: int = 1
    technology: str | None = None
    area: Area | None = None
    energy: Energy | None = None
    accesses: dict[str, int] | None = None

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Reads what --json or the driver's VTAKIT_STATS wrote."""
        return cls._of(json.loads(text))

    @classmethod
    def _of(cls, record: dict[str, Any]) -> Self:
        values = _fields_in(record, cls)
        values["layers"] = tuple(
            LayerStatistics(**_fields_in(layer, LayerStatistics))
            for layer in record.get("layers", ())
        )
        if isinstance(launches := record.get("launches"), list):
            values.update(launches=len(launches), each_launch=tuple(map(cls._of, launches)))
        return cls(**values)


_READERS: dict[str, Callable[[Any], object]] = {
    "modules": lambda modules: {name: ModuleCycles(**each) for name, each in modules.items()},
    "use": lambda shares: Utilisation(**shares),
    "cycle_split": lambda split: CycleSplit(**split),
    "area": lambda area: Area(**area),
    "energy": lambda energy: Energy(**energy),
    "faults": findings_of,
    "warnings": findings_of,
}


def _fields_in(record: dict[str, Any], kind: type[Work]) -> dict[str, Any]:
    values = {field.name: record[field.name] for field in fields(kind) if field.name in record}
    for name, read in _READERS.items():
        if values.get(name) is not None:
            values[name] = read(values[name])
    return values

"""What a sweep learns of one model on one config, and keeps in its journal."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Measurement:
    """One sample's figures with every batch lane filled, or the `reason` why there are none.

    It has no area and no energy, so that it holds for any technology.
    """

    cycles: int | None = None
    instructions: int = 0
    gemm_steps: int = 0
    alu_steps: int = 0
    # None if the outputs were not checked.
    exact: bool | None = None
    reason: str = ""
    launches: int = 0
    host_layers: int = 0
    host_macs: int = 0
    bytes_loaded: int = 0
    bytes_stored: int = 0
    rescale_cycles: int = 0
    other_alu_cycles: int = 0
    # Those in which compute waits for a token or for memory.
    stalled_cycles: int = 0
    samples_at_once: int = 1
    # These two are of a pass, which that many samples share.
    latency_seconds: float = 0
    accesses: dict[str, int] = dataclasses.field(default_factory=dict)

    @classmethod
    def of_run(cls, figures: Mapping[str, Any], exact: bool | None) -> Self:
        """`figures` are its JSON. Every pass costs the same, however many of its lanes are used."""
        at_once = figures["samples_at_once"]
        passes = -(-figures["samples"] // at_once)
        compute, split = figures["modules"]["compute"], figures["cycle_split"]

        def each(total: int) -> int:
            return int(total // (passes * at_once))

        return cls(
            cycles=each(figures["cycles"]),
            instructions=each(figures["instructions"]),
            gemm_steps=each(figures["gemm_steps"]),
            alu_steps=each(figures["alu_steps"]),
            exact=exact,
            launches=figures["launches"],
            host_layers=figures["host_layers"],
            host_macs=figures["host_macs"],
            bytes_loaded=each(figures["bytes_loaded"]),
            bytes_stored=each(figures["bytes_stored"]),
            rescale_cycles=each(split["rescale"]),
            other_alu_cycles=each(split["other_alu"]),
            stalled_cycles=each(compute["token_wait"] + compute["memory_wait"]),
            samples_at_once=at_once,
            latency_seconds=figures["latency_seconds"],
            accesses={name: count // passes for name, count in figures["accesses"].items()},
        )

    @property
    def is_complete(self) -> bool:
        """Not so if an earlier vtakit wrote it, which counted no accesses."""
        return self.cycles is None or bool(self.accesses)

    def settles(self, check: bool) -> bool:
        """Whether a sweep that checks outputs, or one that does not, can take it as it is."""
        return self.is_complete and (self.cycles is None or self.exact is not None or not check)

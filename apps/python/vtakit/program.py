"""VTA programs: assembling, checking and executing them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vtakit import _native
from vtakit._arguments import StrPath, as_bytes, as_path, read_bytes, run_settings
from vtakit._files import Sources, output_files
from vtakit.config import Config, Setting, as_config
from vtakit.errors import Finding, InputError, findings_of
from vtakit.statistics import Statistics
from vtakit.trace import Trace, recorded

# Room for a listing of the largest program.
_MAX_TEXT_BYTES = 2**33


@dataclass(frozen=True)
class Region:
    """A named part of a program's memory, which it has from the instruction `since` on."""

    name: str
    address: int
    size: int
    since: int = 0

    def takes_over(self, other: "Region") -> bool:
        """Whether it gets some of that one's bytes later in the program."""
        end = min(self.address + self.size, other.address + other.size)
        return self.since > other.since and max(self.address, other.address) < end


@dataclass(frozen=True)
class Verdict:
    """What the checker found."""

    faults: tuple[Finding, ...]
    warnings: tuple[Finding, ...]

    @property
    def ok(self) -> bool:
        """Whether the program ends, stays in range, and gives one result under any timing."""
        return not self.faults


@dataclass(frozen=True, eq=False)
class Execution:
    """A program's final memory, and what the run cost. Printing it shows the figures."""

    memory: bytes = field(repr=False)
    regions: tuple[Region, ...]
    statistics: Statistics
    warnings: tuple[Finding, ...]
    _trace: Trace | None = field(repr=False)
    _text: str = field(repr=False)

    @property
    def trace(self) -> Trace:
        """Of a run with `trace=True`."""
        return recorded(self._trace)

    def read(self, region: str, dtype: DTypeLike = np.int8) -> NDArray[Any]:
        """The final contents of a named region, as a flat array."""
        found = [each for each in self.regions if each.name == region]
        if len(found) != 1:
            raise InputError(f"the program has {len(found)} regions named {region!r}")
        if not self.memory:
            raise InputError("there is no memory to read; the back end timing computes no values")
        if later := [each.name for each in self.regions if each.takes_over(found[0])]:
            raise InputError(f"the memory of {region!r} is reused for {later[0]!r}")
        return (
            np.frombuffer(self.memory, np.uint8, found[0].size, found[0].address).view(dtype).copy()
        )

    def __str__(self) -> str:
        return self._text


class Program:
    """One launch: a config, instructions and the memory that they start from. It never changes.

    Get one from `assemble`, `Program.load` or a network's `programs`. Its length is the number of
    its instructions.
    """

    def __init__(self, native: _native.Program, sources: Sources = ()) -> None:
        self._native = native
        self._sources = sources

    @classmethod
    def load(cls, folder: StrPath) -> Self:
        """Reads a program folder."""
        return cls(*_native.watch_inputs(lambda: _native.Program.load(as_path(folder))))

    def save(self, folder: StrPath) -> None:
        """Writes a program folder, in place of any that vtakit wrote there but its own source."""
        with output_files(self._sources) as files:
            self._native.write(as_path(folder), files)

    @property
    def config(self) -> Config:
        """The machine that it is for."""
        return Config._of(self._native.config())

    @property
    def memory(self) -> bytes:
        """The memory from address 0, as the launch finds it."""
        return self._native.memory()

    @property
    def regions(self) -> tuple[Region, ...]:
        """The named parts of its memory."""
        return tuple(Region(*record) for record in json.loads(self._native.regions()))

    def with_memory(self, memory: bytes | bytearray) -> Self:
        """The same instructions on other data of the same size."""
        return type(self)(self._native.with_memory(as_bytes(memory)), self._sources)

    def disassemble(self, *, data: bool = True) -> str:
        """Text that `assemble` takes. Without `data`, the contents of memory are left out."""
        return self._native.listing(data)

    def check(self, *, portable: bool = False) -> Verdict:
        """Finds races and other faults. `portable` warns of what other cores do differently."""
        record = json.loads(self._native.check(portable))
        return Verdict(findings_of(record["faults"]), findings_of(record["warnings"]))

    def execute(
        self,
        *,
        backend: str = "model",
        check: bool = True,
        trace: bool = False,
        report: StrPath | None = None,
        technology: StrPath | None = None,
    ) -> Execution:
        """Runs it on a fresh device. The options are those of a network's `run`.

        Raises Fault for the first fault. Without `check`, only those that stop the run are sought.
        """
        settings = run_settings(backend, trace, report, None, technology, self._sources)
        outcome = self._native.execute(settings, check)
        statistics = Statistics.from_json(outcome.json)
        return Execution(
            outcome.arrays[0],
            self.regions,
            statistics,
            statistics.warnings,
            None if outcome.trace is None else Trace(outcome.trace, self._sources),
            outcome.text,
        )

    def __len__(self) -> int:
        return self._native.count()


def assemble(source: str | Path, config: Mapping[str, Setting] | None = None) -> Program:
    """Makes a program of assembly text, or of the file that a Path names.

    Data files are sought beside that file, or else in the current folder. `config` stands in for
    the text's .config lines. A mistake raises InputError with its line and column.
    """
    machine = None if config is None else as_config(config)._machine
    sources = list(as_config(config)._sources)
    if isinstance(source, str):
        if "\n" not in source and source.endswith(".vta"):
            raise InputError(f"a string is assembly text; for a file, give Path({source!r})")
        text, name, folder = source.encode(), "text", Path()
    else:
        text, name, folder = read_bytes(source, _MAX_TEXT_BYTES), str(source), source.parent
        sources.append(source.absolute())
    native, data_files = _native.watch_inputs(
        lambda: _native.Program.assemble(as_bytes(text), name, folder, machine)
    )
    return Program(native, sources + data_files)

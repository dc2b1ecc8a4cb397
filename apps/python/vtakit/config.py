"""Machines."""

import json
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Self, TypeAlias

from vtakit import _native
from vtakit._arguments import StrPath, as_bytes, as_path, read_bytes
from vtakit._files import Sources
from vtakit.errors import InputError, InputWarning
from vtakit.estimates import Area, load_technology

Setting: TypeAlias = int | float | str

_MAX_FILE_BYTES = 2**20


class Config(Mapping[str, Setting]):
    """A machine, with the keys of VTA's vta_config.json. It is a read-only mapping of them.

    >>> Config(LOG_BLOCK=5, DRAM_LATENCY=100)["LOG_BATCH"]
    0

    Config(ISA="vtax") has the extended core.

    Keys that are left out have their defaults. An impossible machine raises InputError.
    """

    _sources: Sources = ()

    def __init__(self, **settings: Setting) -> None:
        # What was given is kept, since another TARGET changes the defaults of the rest.
        self._text = b"{}"
        self._settings = settings
        self._checked()._warn()

    @classmethod
    def load(cls, file: StrPath) -> Self:
        """Reads a vta_config.json."""
        config = cls.__new__(cls)
        config._text, config._settings = read_bytes(file, _MAX_FILE_BYTES), {}
        config._sources = (as_path(file).absolute(),)
        try:
            config._checked()._warn()
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        return config

    def replace(self, **settings: Setting) -> Self:
        """The same machine with other values for some keys."""
        return self._with(settings)._checked()

    def to_json(self) -> str:
        """The text of its vta_config.json."""
        return self._machine.to_json()

    @property
    def multipliers(self) -> int:
        """The size of the GEMM array."""
        return self._machine.multipliers()

    @property
    def on_chip_bytes(self) -> int:
        """The UOP, INP, WGT, ACC and OUT buffers together, and on vtax SCALE and TABLE too."""
        return self._machine.buffer_bytes()

    def area(self, technology: StrPath | None = None) -> Area:
        """An estimate of its core's size. `technology` is the file of a table for `mm2`."""
        return Area(**json.loads(load_technology(technology).area(self._machine)))

    @classmethod
    def _of(cls, native: _native.Config) -> Self:
        config = cls.__new__(cls)
        config._text, config._settings = native.to_json().encode(), {}
        return config

    def _with(self, settings: Mapping[str, Setting]) -> Self:
        """Unchecked, since later settings may make it possible again."""
        config = type(self).__new__(type(self))
        # The new ones go last, since the later of DRAM_LATENCY and DRAM_LATENCY_NS counts.
        kept = {key: value for key, value in self._settings.items() if key not in settings}
        config._text, config._settings = self._text, {**kept, **settings}
        config._sources = self._sources
        return config

    def _checked(self) -> Self:
        self.to_json()
        return self

    def _warn(self) -> None:
        if doubt := self._machine.warning():
            warnings.warn(doubt, InputWarning, stacklevel=3)

    @cached_property
    def _machine(self) -> _native.Config:
        words = [f"{key}={value}" for key, value in self._settings.items()]
        return _native.Config.parse(as_bytes(self._text), words)

    @cached_property
    def _values(self) -> dict[str, Setting]:
        written = json.loads(self.to_json())
        # It must follow DRAM_LATENCY, for Config(**config) to keep it.
        written.pop("DRAM_LATENCY_NS", None)
        return {
            "ISA": "vta",
            **written,
            "LOG_BUS_WIDTH": (8 * self._machine.bus_bytes()).bit_length() - 1,
            "CLOCK_MHZ": self._machine.clock_mhz(),
            "DRAM_LATENCY": self._machine.dram_latency(),
            "MAX_BURST": self._machine.max_burst(),
            "DRAM_LATENCY_NS": self._machine.dram_latency_ns(),
            "DRAM_MBPS": self._machine.dram_mbps(),
            "DRAM_BURST_NS": self._machine.dram_burst_ns(),
            "LAUNCH_US": self._machine.launch_us(),
        }

    def __getitem__(self, key: str) -> Setting:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        changed = (word.partition("=")[0] for word in self._machine.settings())
        return f"Config({', '.join(f'{key}={self[key]!r}' for key in changed)})"

    def __getstate__(self) -> dict[str, object]:
        return {"_text": self._text, "_settings": self._settings, "_sources": self._sources}


def as_mapping(config: Mapping[str, Setting] | None) -> Mapping[str, Setting]:
    if not isinstance(config, Mapping | None):
        raise InputError(
            f"a config is a Config or a dict, not {config!r}; Config.load reads a file"
        )
    return {} if config is None else config


def as_config(config: Mapping[str, Setting] | None) -> Config:
    return config if isinstance(config, Config) else Config(**as_mapping(config))

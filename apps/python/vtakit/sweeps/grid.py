"""The points of a sweep."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from vtakit.config import Config, Setting
from vtakit.errors import InputError

Point: TypeAlias = dict[str, Setting]
Axes: TypeAlias = Mapping[str, Setting | Iterable[Setting]]
Grid: TypeAlias = Axes | Iterable[Axes]

MAX_POINTS = 100_000
_KEYS = tuple(Config())
NUMBER_KEYS = tuple(key for key, value in Config().items() if not isinstance(value, str))
# For these keys 0 is no amount, but stands for this.
ZERO_MEANS = {"DRAM_MBPS": "no cap", "DRAM_LATENCY_NS": "in cycles"}


def points_of(grid: Grid) -> list[Point]:
    """Every combination of each mapping's values, once, with its last key varying fastest."""
    points: dict[frozenset[tuple[str, Setting]], Point] = {}
    count = 0
    for axes in [grid] if isinstance(grid, Mapping) else grid:
        if not isinstance(axes, Mapping):
            raise InputError(
                "a grid maps config keys to their values, or is a list of such mappings"
            )
        values = {key: _values_of(key, given) for key, given in axes.items()}
        if "DRAM_LATENCY" in values and any(map(float, values.get("DRAM_LATENCY_NS", ()))):
            raise InputError(
                "the grid has both DRAM_LATENCY and DRAM_LATENCY_NS, but each replaces the other; "
                "give one of them"
            )
        count += math.prod(map(len, values.values()))
        if count > MAX_POINTS:
            raise InputError(f"the grid is over the limit of {MAX_POINTS:,} configs")
        for combination in itertools.product(*values.values()):
            point = dict(zip(axes, combination, strict=True))
            points.setdefault(frozenset(point.items()), point)
    if not points:
        raise InputError("the grid is empty")
    return list(points.values())


def settings_in(settings: Mapping[str, object]) -> Point:
    return {key: _checked(key, value) for key, value in settings.items()}


def is_no_amount(key: str, value: object) -> bool:
    return key in ZERO_MEANS and value == 0


def amounts_of(config: Config) -> dict[str, Setting]:
    """Its keys as fronts and limits compare them: a memory without a cap is the fastest of all."""
    nanoseconds = 1e3 * float(config["DRAM_LATENCY"]) / float(config["CLOCK_MHZ"])
    return {
        **config,
        "DRAM_MBPS": config["DRAM_MBPS"] or math.inf,
        "DRAM_LATENCY_NS": config["DRAM_LATENCY_NS"] or nanoseconds,
    }


def _values_of(key: str, given: Setting | Iterable[Setting]) -> list[Setting]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    values = [_checked(key, value) for value in itertools.islice(given, MAX_POINTS + 1)]
    if not values:
        raise InputError(f"the grid has no values for {key}")
    return values


def _checked(key: str, value: object) -> Setting:
    # A misspelt key or word must not pass for a grid of impossible machines.
    if key not in _KEYS:
        raise InputError(f"unknown config key {key!r}; the keys are {', '.join(_KEYS)}")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise InputError(f"{value!r} is no value for {key}")
    if key not in NUMBER_KEYS:
        Config()._with({key: value})._checked()
    elif isinstance(value, str):
        try:
            float(value)
        except ValueError:
            raise InputError(f"{key} is {value!r}, but must be a number") from None
    return value

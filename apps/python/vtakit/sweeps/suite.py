"""The models of a sweep."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from vtakit._arguments import StrPath, as_path
from vtakit.errors import InputError

Models: TypeAlias = StrPath | Iterable[StrPath] | Mapping[str, float] | Mapping[Path, float]

_MAX_WEIGHT = 1e9


@dataclass(frozen=True)
class Member:
    """A model, and how often one frame runs it."""

    file: Path
    name: str
    weight: float


def members_of(models: Models) -> list[Member]:
    if isinstance(models, str | bytes | PathLike) or not isinstance(models, Iterable):
        models = [models]
    given: list[StrPath] = list(models)
    weights = list(models.values()) if isinstance(models, Mapping) else [1] * len(given)
    files = [as_path(file) for file in given]
    if not files:
        raise InputError("a sweep needs a model")
    check_distinct(files)
    return [
        Member(file, name, _checked_weight(file, weight))
        for file, name, weight in zip(files, _names_of(files), weights, strict=True)
    ]


def check_distinct(files: Sequence[Path]) -> None:
    seen = set()
    for file in files:
        if file.absolute() in seen:
            raise InputError(f"{file} is given twice; give it a weight instead")
        seen.add(file.absolute())


def _checked_weight(file: Path, weight: object) -> float:
    value = float(weight) if isinstance(weight, Real) else math.nan
    if not 0 < value <= _MAX_WEIGHT:
        raise InputError(
            f"the weight of {file} is {weight!r}, but must be over 0, and at most {_MAX_WEIGHT:g}"
        )
    return value


def _names_of(files: Sequence[Path]) -> list[str]:
    """A file goes by its stem; or by its folder if the stem is `model`, or another's too."""
    stems = [file.stem for file in files]
    names = [
        file.absolute().parent.name if stem == "model" or stems.count(stem) > 1 else stem
        for file, stem in zip(files, stems, strict=True)
    ]
    names = ["".join(c if c.isprintable() else "?" for c in name) for name in names]
    if len(set(names)) == len(names):
        return names
    return [f"{name}_{place}" for place, name in enumerate(names, 1)]

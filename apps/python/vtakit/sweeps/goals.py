"""What a study is after: the columns of its front, and the limits that a design must keep."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from vtakit.errors import InputError

Costs: TypeAlias = tuple[float, ...]

DEFAULT_FRONT = ("seconds", "mm2", "joules")
# Its time and energy are in no column, so a config must not win by leaving more to the host.
HOST_WORK = ("host_macs", "host_layers")

_FPGA_COLUMNS = ("luts", "flip_flops", "dsps", "brams")
CHIPS = {
    "xc7z010": (17_600, 35_200, 80, 60),
    "xc7z020": (53_200, 106_400, 220, 140),
    "xc7z045": (218_600, 437_200, 900, 545),
    "xczu3eg": (70_560, 141_120, 360, 216),
    "xczu7ev": (230_400, 460_800, 1_728, 312),
}


@dataclass(frozen=True)
class Objective:
    column: str
    is_maximised: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        column = text.strip().removeprefix("max:")
        is_rate = column.rpartition(".")[2] == "fps"
        return cls(column, is_rate or column != text.strip())

    def cost(self, columns: Mapping[str, Any]) -> float:
        return (-1 if self.is_maximised else 1) * float(columns[self.column])

    def __str__(self) -> str:
        return f"most {self.column}" if self.is_maximised else self.column


@dataclass(frozen=True)
class Limit:
    column: str
    is_upper: bool
    bound: float

    @classmethod
    def parse(cls, text: str) -> Self:
        number = r"(?:\d{1,18}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?"
        parts = re.fullmatch(rf"(.+)([<>])= *({number})", text.strip())
        if not parts:
            raise InputError(f"{text!r} is no limit; write it as in 'fps>=30' or 'mm2<=2.5'")
        return cls(parts[1].strip(), parts[2] == "<", float(parts[3]))

    def admits(self, columns: Mapping[str, Any]) -> bool:
        value = float(columns[self.column])
        return value <= self.bound if self.is_upper else value >= self.bound

    def __str__(self) -> str:
        return f"{self.column}{'<=' if self.is_upper else '>='}{self.bound:.12g}"


@dataclass(frozen=True)
class Goals:
    objectives: tuple[Objective, ...] = tuple(map(Objective, DEFAULT_FRONT))
    limits: tuple[Limit, ...] = ()
    # Whether HOST_WORK are costs too.
    spares_host: bool = True

    @classmethod
    def parse(
        cls,
        front: str | Iterable[str] | None,
        limits: str | Iterable[str],
        chip: str | None,
        columns: Collection[str],
    ) -> Self:
        """`columns` are those that hold numbers."""
        names = DEFAULT_FRONT if front is None else _texts("front", front)
        if not names:
            raise InputError("the front needs a column")
        objectives = tuple(dict.fromkeys(map(Objective.parse, names)))
        bounds = (*map(Limit.parse, _texts("limits", limits)), *_limits_of(chip))
        for column in [each.column for each in objectives] + [each.column for each in bounds]:
            if column not in columns:
                raise InputError(
                    f"{column!r} is no column of numbers; those are {', '.join(columns)}"
                )
        return cls(objectives, bounds, spares_host=front is None)

    def costs(self, columns: Mapping[str, Any]) -> Costs:
        """In the order by which the front is listed."""
        on_host = [columns[name] for name in HOST_WORK if self.spares_host]
        return (*on_host, *(objective.cost(columns) for objective in self.objectives))

    def broken(self, columns: Mapping[str, Any]) -> str:
        """As in "dsps<=220 fps>=30"."""
        return " ".join(str(limit) for limit in self.limits if not limit.admits(columns))

    def __str__(self) -> str:
        text = f"over {', '.join(map(str, self.objectives))}"
        return f"{text}, within {' '.join(map(str, self.limits))}" if self.limits else text


def pareto_front(points: Iterable[Costs]) -> list[Costs]:
    """Those that no other matches in every cost and beats in one, sorted."""
    front: list[Costs] = []
    # In this order, only an earlier point can beat a later one.
    for point in sorted(set(points)):
        if not any(_is_within(other, point) for other in front):
            front.append(point)
    return front


def _is_within(costs: Costs, bounds: Costs) -> bool:
    return all(cost <= bound for cost, bound in zip(costs, bounds, strict=True))


def _texts(role: str, given: str | Iterable[str]) -> Sequence[str]:
    is_one = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    texts: list[Any] = [given] if is_one else list(given)
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{role} is a list of texts, not {given!r:.60}")
    return texts


def _limits_of(chip: str | None) -> list[Limit]:
    if chip is None:
        return []
    sizes = CHIPS.get(str(chip).lower())
    if sizes is None:
        raise InputError(
            f"unknown chip {chip!r}; choose {', '.join(CHIPS)}, "
            f"or give limits on {', '.join(_FPGA_COLUMNS)}"
        )
    return [Limit(column, True, size) for column, size in zip(_FPGA_COLUMNS, sizes, strict=True)]

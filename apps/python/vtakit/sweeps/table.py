"""The results of a sweep."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import TypeAlias

from vtakit._arguments import StrPath, as_path
from vtakit._files import Sources, write_file
from vtakit.config import Setting

Costs: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class SweepRow:
    """One point of the grid. It has the figures of one sample, or the `reason` for none.

    The cycles, the milliseconds and the seconds are the device's alone; `host_work` is what they
    leave out. `exact` says that every output was the expected one. `pareto` says that no other row
    is at least as good in cycles, on-chip bytes, multipliers and all of the host's work, and better
    in one of them.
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
    launches: int | None = None
    host_layers: int | None = None
    host_macs: int | None = None

    @property
    def host_work(self) -> Costs:
        """The MACs and the layers that are left on the host, and the launches that it starts."""
        return (self.host_macs or 0, self.host_layers or 0, self.launches or 0)

    @property
    def possible(self) -> bool:
        """Whether the machine can exist, and can run the model."""
        return self.cycles is not None

    @property
    def label(self) -> str:
        """As in "LOG_BLOCK=5 LOG_BATCH=1"."""
        return " ".join(f"{key}={value}" for key, value in self.settings.items())


@dataclass(frozen=True)
class SweepTable:
    """A row for each point, in the order of the grid. Printing it gives a summary."""

    rows: tuple[SweepRow, ...]
    _sources: Sources = field(default=(), repr=False, compare=False)

    @property
    def front(self) -> list[SweepRow]:
        """The rows on the Pareto front, the fastest first.

        Cycles compare only among rows that leave the host the same work, so those that leave it
        more come after all that leave it less.
        """
        chosen = (row for row in self.rows if row.pareto)
        return sorted(chosen, key=lambda row: (row.host_work, row.cycles or 0))

    @property
    def impossible(self) -> list[SweepRow]:
        """The rows that have a reason in place of figures."""
        return [row for row in self.rows if not row.possible]

    def write_csv(self, file: StrPath) -> None:
        """Writes a column for each key of the grid, and then one for each field of a row."""
        write_file(file, self._csv(), "the table", self._sources)

    def plot(self, file: StrPath) -> None:
        """Draws device cycles against on-chip memory and multipliers, as .png, .svg or .pdf."""
        path = as_path(file)
        path = path if path.suffix else path.with_suffix(".png")
        write_file(path, self._picture(path.suffix[1:]), "the plot", self._sources)

    def _csv(self) -> bytes:
        keys = list(dict.fromkeys(key for row in self.rows for key in row.settings))
        figures = [each.name for each in fields(SweepRow)[1:]]
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(keys + figures)
        for row in self.rows:
            cells = [row.settings.get(key) for key in keys] + [
                getattr(row, name) for name in figures
            ]
            writer.writerow(map(_as_cell, cells))
        return text.getvalue().encode()

    def _picture(self, kind: str) -> bytes:
        # Matplotlib takes longer to import than most runs do.
        from vtakit.sweeps.plot import draw

        contents = io.BytesIO()
        draw(self.rows).savefig(contents, format=kind, dpi=120)
        return contents.getvalue()

    def __iter__(self) -> Iterator[SweepRow]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        wrong = [row for row in self.rows if row.exact is False]
        lines = [
            f"{len(self)} configs: {len(self) - len(self.impossible) - len(wrong)} exact, "
            f"{len(wrong)} with other outputs, {len(self.impossible)} impossible"
        ]
        if self.front:
            lines += ["", *_front_lines(self.front)]
        if wrong:
            lines += ["", "MISMATCH:", *(f"  {row.label}" for row in wrong)]
        if self.impossible:
            lines += [
                "",
                "Impossible:",
                *(f"  {row.label}: {row.reason}" for row in self.impossible),
            ]
        return "\n".join(lines)


def pareto_front(points: Iterable[Costs]) -> list[Costs]:
    """Those that no other matches in every cost and beats in one, sorted."""
    front: list[Costs] = []
    # In this order, only an earlier point can beat a later one.
    for point in sorted(set(points)):
        if not any(_is_within(other, point) for other in front):
            front.append(point)
    return front


def _front_lines(front: Sequence[SweepRow]) -> Iterator[str]:
    yield "The Pareto front:"
    yield "device cycles      on chip  multipliers  launches  host layers      host MACs  config"
    for earlier, row in pairwise([front[0], *front]):
        if row.host_work != earlier.host_work:
            yield "With more work on the host, which the cycles leave out:"
        yield (
            f"{row.cycles:>13,}  {(row.on_chip_bytes or 0) / 1024:>7,.0f} KiB  "
            f"{row.multipliers:>11,}  {row.launches:>8,}  {row.host_layers:>11,}  "
            f"{row.host_macs:>13,}  {row.label}"
        )


def _is_within(costs: Sequence[int], bounds: Sequence[int]) -> bool:
    return all(cost <= bound for cost, bound in zip(costs, bounds, strict=True))


def _as_cell(value: object) -> object:
    """A spreadsheet would take some text for a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value

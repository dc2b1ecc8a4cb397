"""The picture of a sweep."""

from collections.abc import Callable, Sequence
from itertools import cycle, groupby
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullFormatter

from vtakit.sweeps.table import SweepRow, pareto_front

_FRONT, _BEATEN, _STEPS = "tab:blue", "silver", "tab:orange"
# A marker and a line for each amount of work that configs leave on the host, from the least.
_STYLES: list[tuple[str, Literal["-", "--", ":", "-."]]] = [
    ("o", "-"),
    ("^", "--"),
    ("s", ":"),
    ("D", "-."),
    ("v", "--"),
    ("P", ":"),
    ("X", "-."),
]


def draw(rows: Sequence[SweepRow]) -> Figure:
    figure = Figure(figsize=(11, 5), layout="constrained")
    memory, multipliers = figure.subplots(1, 2, sharey=True)
    possible = sorted((row for row in rows if row.possible), key=lambda row: row.host_work)
    if not possible:
        figure.suptitle("No config of the grid is possible")
        return figure
    # Cycles compare only within one of these.
    groups = [list(group) for _, group in groupby(possible, lambda row: row.host_work)]
    _draw_panel(memory, groups, lambda row: row.on_chip_bytes or 0, 1024)
    _draw_panel(multipliers, groups, lambda row: row.multipliers or 0, 1)
    memory.set(xlabel="on-chip memory (KiB)", ylabel="device cycles a sample", yscale="log")
    multipliers.set(xlabel="multipliers")
    memory.xaxis.set_major_locator(LogLocator(2, (1, 1.5)))
    keys = dict.fromkeys(key for row in possible for key in row.settings)
    figure.supxlabel(f"Labels give {', '.join(keys)}", size=8)
    memory.yaxis.set_major_formatter(EngFormatter())
    cycles = [row.cycles or 0 for row in possible]
    # Within a decade, only the minor ticks can say anything.
    memory.yaxis.set_minor_formatter(
        EngFormatter() if max(cycles) < 20 * min(cycles) else NullFormatter()
    )
    figure.legend(handles=_legend(groups), loc="outside upper center", ncols=2, frameon=False)
    return figure


def _legend(groups: Sequence[Sequence[SweepRow]]) -> list[Line2D]:
    entries = [
        Line2D([], [], color=_FRONT, linewidth=6, label="on the Pareto front"),
        Line2D([], [], color=_BEATEN, linewidth=6, label="beaten by another config"),
        Line2D([], [], color=_STEPS, label="fewest cycles within that cost"),
    ]
    for (row, *_), (marker, line) in zip(groups, cycle(_STYLES)):
        label = (
            f"not in the cycles: launches {row.launches:,}, host layers {row.host_layers:,}, "
            f"host MACs {row.host_macs:,}"
        )
        entries.append(Line2D([], [], color="dimgray", marker=marker, linestyle=line, label=label))
    return entries


def _draw_panel(
    axes: Axes, groups: Sequence[Sequence[SweepRow]], cost_of: Callable[[SweepRow], int], unit: int
) -> None:
    highest = max(cost_of(row) for group in groups for row in group)
    for rows, (marker, line) in zip(groups, cycle(_STYLES)):
        # The front is drawn last, so that nothing hides it.
        by_point = {
            (cost_of(row), row.cycles or 0): row for row in sorted(rows, key=lambda row: row.pareto)
        }
        axes.scatter(
            [x / unit for x, _ in by_point],
            [y for _, y in by_point],
            color=[_FRONT if row.pareto else _BEATEN for row in by_point.values()],
            marker=marker,
            zorder=2,
        )
        steps = pareto_front(by_point)
        for x, y in steps:
            _label(axes, x / unit, y, by_point[x, y])
        steps.append((highest, steps[-1][1]))
        axes.step(
            [x / unit for x, _ in steps],
            [y for _, y in steps],
            where="post",
            color=_STEPS,
            linestyle=line,
            zorder=1,
        )
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.margins(0.12, 0.2)
    axes.grid(alpha=0.3)


def _label(axes: Axes, x: float, y: float, row: SweepRow) -> None:
    values = ",".join(map(str, row.settings.values()))
    axes.text(
        x, y, f"{values}   ", size=7, rotation=50, rotation_mode="anchor", ha="right", va="center"
    )

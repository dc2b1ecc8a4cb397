"""The picture of a sweep."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from vtakit.sweeps.goals import DEFAULT_FRONT, Goals
from vtakit.sweeps.grid import is_no_amount
from vtakit.sweeps.row import SweepRow

# In the order of drawing, so that nothing hides the front.
_COLORS = {
    "over a limit": "navajowhite",
    "beaten by another config": "darkgray",
    "on the Pareto front, with its rank": "tab:blue",
}
# One for each amount of work that configs leave on the host, from the least.
_MARKERS = "o^sDvPX"
_MOST_RANKS = 200


def draw(rows: Sequence[SweepRow], goals: Goals) -> Figure:
    figure = Figure(figsize=(11, 5), layout="constrained")
    possible = [row for row in rows if row.possible]
    if not possible:
        figure.suptitle("No config of the grid is possible")
        return figure
    names = [*(objective.column for objective in goals.objectives), *DEFAULT_FRONT]
    y, *xs = [name for name in dict.fromkeys(names) if _can_be_an_axis(name, possible)][:3]
    markers = dict(zip(sorted({row.host_work for row in possible}), cycle(_MARKERS)))
    panels = dict(zip(xs, figure.subplots(1, 2, sharey=True), strict=True))
    for x, axes in panels.items():
        _draw_points(axes, possible, x, y, markers)
    panels[xs[0]].set_ylabel(y, parse_math=False)
    figure.legend(handles=_legend(possible, markers), loc="outside upper center", ncols=3)

    # Only now is it known where each point lies on the paper.
    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    front = sorted((row for row in possible if row.rank), key=lambda row: row.rank or 0)
    for x, axes in panels.items():
        _write_ranks(axes, front[:_MOST_RANKS], x, y)
    return figure


def _can_be_an_axis(name: str, rows: Sequence[SweepRow]) -> bool:
    return all(name in row.columns and not is_no_amount(name, row.columns[name]) for row in rows)


def _standing(row: SweepRow) -> str:
    return list(_COLORS)[2 if row.pareto else 0 if row.over_limit else 1]


def _draw_points(
    axes: Axes, rows: Sequence[SweepRow], x: str, y: str, markers: dict[tuple[float, ...], str]
) -> None:
    points = [(_standing(row), row.host_work, row.columns[x], row.columns[y]) for row in rows]
    for standing, color in _COLORS.items():
        for work, marker in markers.items():
            if chosen := [point[2:] for point in points if point[:2] == (standing, work)]:
                across, up = zip(*chosen, strict=True)
                axes.scatter(across, up, s=24, color=color, marker=marker, zorder=2)
    for axis, set_scale, values in (
        (axes.xaxis, axes.set_xscale, [point[2] for point in points]),
        (axes.yaxis, axes.set_yscale, [point[3] for point in points]),
    ):
        if 0 < 8 * min(values) < max(values):
            set_scale("log")
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_minor_formatter(NullFormatter())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.4g}"))
    axes.set_xlabel(x, parse_math=False)
    if axes.get_xscale() == "linear":
        axes.locator_params(axis="x", nbins=6)
    axes.margins(0.08)
    axes.grid(alpha=0.3)


def _write_ranks(axes: Axes, front: Sequence[SweepRow], x: str, y: str) -> None:
    """Leaves out each that would touch an earlier one."""
    taken: list[Bbox] = []
    for row in front:
        point = (row.columns[x], row.columns[y])
        label = axes.annotate(
            str(row.rank), point, (-3, -3), textcoords="offset points", ha="right", va="top", size=8
        )
        box = label.get_window_extent().padded(2)
        if box.count_overlaps(taken):
            label.remove()
        else:
            taken.append(box)


def _legend(rows: Sequence[SweepRow], markers: dict[tuple[float, ...], str]) -> list[Line2D]:
    standings = set(map(_standing, rows))
    entries = [
        Line2D([], [], color=color, linewidth=6, label=standing)
        for standing, color in reversed(_COLORS.items())
        if standing in standings
    ]
    for (macs, layers), marker in list(markers.items())[: len(_MARKERS)]:
        label = f"not counted: host layers {layers:,.12g}, host MACs {macs:,.0f}"
        entries.append(Line2D([], [], color="dimgray", marker=marker, linestyle="", label=label))
    return entries

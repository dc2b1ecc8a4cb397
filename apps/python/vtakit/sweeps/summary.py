"""A sweep in a screenful. The front comes last, so that it is what stays in view."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vtakit.config import Config
from vtakit.sweeps.goals import Goals, Limit
from vtakit.sweeps.row import SweepRow

_MOST_EXAMPLES = 3
_MOST_OF_FRONT = 20


def summary_of(
    rows: Sequence[SweepRow], front: Sequence[SweepRow], goals: Goals, base: Config
) -> str:
    wrong = [row.label for row in rows if row.exact is False]
    impossible = [f"{row.label}: {row.reason}" for row in rows if not row.possible]
    sections = [[count_of(rows)]]
    if impossible:
        sections.append(["Impossible:", *_examples(impossible)])
    limits = dict.fromkeys(goals.limits)
    if broken := Counter(limit for row in rows for limit in limits if _breaks(row, limit)):
        counts = ", ".join(
            f"{count} {'breaks' if count == 1 else 'break'} {limit}"
            for limit, count in broken.most_common()
        )
        sections.append([f"Over the limits: {counts}"])
    if front:
        given = [row.given(base) for row in front]
        if shared := [word for word in given[0] if all(word in words for words in given)]:
            sections.append([f"Each config below also has {' '.join(shared)}"])
        sections.append(list(_front_lines(front, goals)))
        if warning := host_warning(rows):
            sections.append([warning])
    elif broken:
        sections.append(["No config is within the limits.", *_nearest_misses(rows, goals)])
    if wrong:
        sections.append(["MISMATCH:", *_examples(wrong)])
    return "\n\n".join("\n".join(lines) for lines in sections)


def _breaks(row: SweepRow, limit: Limit) -> bool:
    return f" {limit} " in f" {row.over_limit} "


def host_warning(rows: Sequence[SweepRow]) -> str:
    """Empty unless a config is on the front with more host work than another needs."""
    least = min((row for row in rows if row.possible), key=lambda row: row.host_work, default=None)
    if least is None:
        return ""
    ranks = sorted(row.rank for row in rows if row.rank and row.host_work > least.host_work)
    if not ranks:
        return ""
    named = ", ".join(map(str, ranks[:_MOST_OF_FRONT])) + (len(ranks) > _MOST_OF_FRONT) * ", ..."
    subject = f"Rank {named} leaves" if len(ranks) == 1 else f"Ranks {named} leave"
    return (
        f"{subject} the host more work than {least.label} does. "
        "The seconds and the joules do not count it."
    )


def _nearest_misses(rows: Sequence[SweepRow], goals: Goals) -> Iterator[str]:
    """Of each of the table's columns whose limit no config keeps."""
    possible = [row for row in rows if row.possible]
    is_too_large = False
    for limit in goals.limits:
        is_missed = all(_breaks(row, limit) for row in possible)
        if is_missed and limit.column in possible[0].columns:
            best = min if limit.is_upper else max
            nearest = best(possible, key=lambda row: float(row.columns[limit.column]))
            yield f"  nearest to {limit}: {nearest.columns[limit.column]:.3g}, with {nearest.label}"
            is_too_large |= limit.is_upper and limit.column in ("mm2", "brams")
    if is_too_large and not any(key.endswith("_BUFF_SIZE") for row in rows for key in row.settings):
        yield "Smaller buffers take less: sweep LOG_WGT_BUFF_SIZE and LOG_ACC_BUFF_SIZE too."


def count_of(rows: Sequence[SweepRow]) -> str:
    """As in "8 configs: 6 exact, 0 with other outputs, 2 impossible"."""
    verdicts = Counter(row.exact for row in rows if row.possible)
    parts = [f"{verdicts[None]} with outputs unchecked"] if verdicts[None] else []
    if verdicts[True] or verdicts[False] or not parts:
        parts += [f"{verdicts[True]} exact", f"{verdicts[False]} with other outputs"]
    configs = "1 config" if len(rows) == 1 else f"{len(rows)} configs"
    return f"{configs}: {', '.join(parts)}, {len(rows) - verdicts.total()} impossible"


def _examples(lines: Sequence[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MOST_EXAMPLES])
    if len(lines) > _MOST_EXAMPLES:
        yield f"  and {len(lines) - _MOST_EXAMPLES} more, in the table"


def _front_lines(front: Sequence[SweepRow], goals: Goals) -> Iterator[str]:
    shown = front[:_MOST_OF_FRONT]
    wanted = [objective.column for objective in goals.objectives]
    numbers = [
        name
        for name in dict.fromkeys(["rank", *wanted, "fps", "cycles", "launches", "host_layers"])
        if name in front[0].columns and name not in front[0].settings
    ]
    cells = [[*numbers, "bottleneck", "config"]]
    for row in shown:
        cells.append(
            [*(_text_of(row.columns[name]) for name in numbers), row.bottleneck, row.label]
        )
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]

    yield f"The Pareto front {goals}; area and energy are estimates:"
    yield from (
        "  ".join([*map(str.rjust, figures, widths), bottleneck.ljust(widths[-2]), label])
        for *figures, bottleneck, label in cells
    )
    if len(front) > len(shown):
        yield f"and {len(front) - len(shown)} more, in the table"


def _text_of(value: float) -> str:
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1000 else f"{value:#.4g}"

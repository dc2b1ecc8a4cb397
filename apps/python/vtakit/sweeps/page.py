"""The page of a sweep: page.html, with its style, its script and the table inside it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from vtakit.config import Config
from vtakit.sweeps.goals import Goals
from vtakit.sweeps.grid import ZERO_MEANS
from vtakit.sweeps.row import SweepRow
from vtakit.sweeps.summary import count_of, host_warning


def page_of(
    rows: Sequence[SweepRow], names: Sequence[str], goals: Goals, subject: str, base: Config
) -> bytes:
    columns = [name for name in names if name != "reason"]
    data = {
        "subject": subject,
        "count": count_of(rows),
        "goals": str(goals),
        "hostWarning": host_warning(rows),
        "objectives": [objective.column for objective in goals.objectives],
        "limits": [[limit.column, limit.bound] for limit in goals.limits],
        "keys": list(dict.fromkeys(key for row in rows for key in row.settings)),
        "columns": columns,
        "rows": [list(map(row.columns.get, columns)) for row in rows if row.possible],
        "given": [row.given(base) for row in rows if row.possible],
        "zeroMeans": ZERO_MEANS,
        "impossible": [[row.label, row.reason] for row in rows if not row.possible],
    }
    parts = {
        "STYLE": _text_of("page.css"),
        "SCRIPT": _text_of("page.js"),
        # Nothing in it can end the script element, or begin a comment there.
        "DATA": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    return re.sub(r"%([A-Z]+)%", lambda name: parts[name[1]], _text_of("page.html")).encode()


def _text_of(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")

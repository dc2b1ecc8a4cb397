"""The results of a sweep."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field

from vtakit._arguments import StrPath, as_path
from vtakit._files import Sources, write_file
from vtakit.config import Config
from vtakit.sweeps.goals import Goals
from vtakit.sweeps.page import page_of
from vtakit.sweeps.row import FIGURES, SweepRow
from vtakit.sweeps.summary import summary_of


@dataclass(frozen=True)
class SweepTable:
    """A row for each point, in the order of the grid. Printing it gives a summary."""

    rows: tuple[SweepRow, ...]
    _sources: Sources = field(default=(), repr=False, compare=False)
    _goals: Goals = field(default=Goals(), repr=False)
    # What a frame is, and the technology.
    _subject: str = field(default="", repr=False, compare=False)
    # The keys that a row's settings leave alone.
    _base: Config = field(default_factory=Config, repr=False, compare=False)

    @property
    def front(self) -> list[SweepRow]:
        """The rows on the Pareto front, the best in its first column first.

        On the default front, seconds compare only among rows that leave the host the same work, so
        those that leave it more come after all that leave it less.
        """
        return sorted((row for row in self.rows if row.pareto), key=lambda row: row.rank or 0)

    @property
    def impossible(self) -> list[SweepRow]:
        """The rows that have a reason in place of figures."""
        return [row for row in self.rows if not row.possible]

    def write_csv(self, file: StrPath) -> None:
        """Writes a column for each key of the grid, and then one for each field of a row."""
        write_file(file, self._csv(), "the table", self._sources)

    def write_html(self, file: StrPath) -> None:
        """Writes a page that needs no other file, on which any column can be an axis."""
        write_file(file, self._page(), "the page", self._sources)

    def plot(self, file: StrPath) -> None:
        """Draws the front's first column against the next two, as .png, .svg or .pdf."""
        path = as_path(file)
        path = path if path.suffix else path.with_suffix(".png")
        write_file(path, self._picture(path.suffix[1:]), "the plot", self._sources)

    def _column_names(self) -> list[str]:
        keys = [key for row in self.rows for key in row.settings]
        of_models = next((row.columns for row in self.rows if row.possible), {})
        return list(dict.fromkeys([*keys, *FIGURES, *of_models]))

    def _csv(self) -> bytes:
        names = self._column_names()
        text = io.StringIO()
        writer = csv.writer(text)
        for cells in (names, *(map(row.columns.get, names) for row in self.rows)):
            writer.writerow(map(_as_cell, cells))
        return text.getvalue().encode(errors="replace")

    def _page(self) -> bytes:
        return page_of(self.rows, self._column_names(), self._goals, self._subject, self._base)

    def _picture(self, kind: str) -> bytes:
        # Matplotlib takes longer to import than most runs do.
        from vtakit.sweeps.plot import draw

        contents = io.BytesIO()
        draw(self.rows, self._goals).savefig(contents, format=kind, dpi=120)
        return contents.getvalue()

    def __iter__(self) -> Iterator[SweepRow]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        return summary_of(self.rows, self.front, self._goals, self._base)


def _as_cell(value: object) -> object:
    """A spreadsheet would take some text for a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value

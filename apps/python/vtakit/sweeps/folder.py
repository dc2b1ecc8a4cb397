"""A sweep's folder, and what may be written in it."""

import csv
import io
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vtakit import _native
from vtakit._arguments import as_bytes
from vtakit._files import Sources, output_files
from vtakit.errors import InputError
from vtakit.sweeps.table import SweepTable

TABLE, PAGE, PICTURE, JOURNAL = "sweep.csv", "sweep.html", "sweep.png", "journal.jsonl"

# How vtakit 0.1.0, which kept no record of its files, wrote them.
_FIRST_COLUMNS = [
    *("cycles", "milliseconds", "on_chip_bytes", "multipliers", "instructions"),
    *("gemm_steps", "alu_steps", "exact", "pareto", "reason"),
]
_FIRST_PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 1320, 540)


def check_folder(folder: Path, sources: Sources) -> None:
    """Raises InputError if a sweep there would replace or add to anything but a sweep's files."""
    with output_files(sources) as files:
        _claim(folder, files)


def write_results(folder: Path, table: SweepTable) -> None:
    with output_files(table._sources) as files:
        _claim(folder, files)
        files.write(folder / TABLE, as_bytes(table._csv()))
        files.write(folder / PAGE, as_bytes(table._page()))
        files.write(folder / PICTURE, as_bytes(table._picture("png")))


def _claim(folder: Path, files: _native.OutputFiles) -> None:
    journal = folder / JOURNAL
    files.reserve(journal, "the sweep's journal")
    lines = _contents(journal).splitlines()
    is_foreign = any(map(bytes.strip, lines)) and not any(map(_begins_as_ours, lines))
    if is_foreign or (journal.exists() and not journal.is_file()):
        raise InputError(f"{journal} is not a sweep's; move it away, or choose another folder")
    recognized = list(_first_version_files(folder, lines)) if journal.exists() else []
    files.claim_folder(folder, "sweep", [TABLE, PAGE, PICTURE], "the sweep", recognized)


def _contents(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def _begins_as_ours(line: bytes) -> bool:
    """An interruption may have torn it. Of a later version, the journal itself complains."""
    start = b'{"version": 1, "job": "'
    is_later = line.startswith(b'{"version": ') and not line.startswith(b'{"version": 1')
    return is_later or (line != b"" and line[: len(start)] == start[: len(line)])


def _first_version_files(folder: Path, journal: list[bytes]) -> Iterator[str]:
    table, picture = folder / TABLE, folder / PICTURE
    if not table.is_symlink() and _is_table_of(_contents(table), journal):
        yield TABLE
    head = _contents(picture)[:100]
    if not picture.is_symlink() and head.startswith(_FIRST_PICTURE) and b"Matplotlib" in head:
        yield PICTURE


def _is_table_of(contents: bytes, journal: list[bytes]) -> bool:
    """Whether it has the columns, the quoting and the journal's figures, and nothing else."""
    keys = ("cycles", "instructions", "gemm_steps", "alu_steps")
    measured = {tuple(str(found.get(key)) for key in keys) for found in _measurements(journal)}
    try:
        header, *rows = csv.reader(io.StringIO(contents.decode(), newline=""))
        cells = [dict(zip(header, row, strict=True)) for row in rows]
    except (ValueError, csv.Error):
        return False
    rewritten = io.StringIO()
    csv.writer(rewritten).writerows([header, *rows])
    return (
        header[-len(_FIRST_COLUMNS) :] == _FIRST_COLUMNS
        and all(key.isupper() for key in header[: -len(_FIRST_COLUMNS)])
        and rewritten.getvalue().encode() == contents
        and all(
            not row["cycles"] if row["reason"] else tuple(row[key] for key in keys) in measured
            for row in cells
        )
    )


def _measurements(journal: list[bytes]) -> Iterator[dict[str, Any]]:
    for line in journal:
        try:
            yield dict(json.loads(line)["measurement"])
        except (ValueError, KeyError, TypeError):
            continue

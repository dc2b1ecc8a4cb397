"""Adds up Verilator's coverage counts, and prints the holes and the totals.

A point is a place in the source. It is covered if any instance reached it, in any config.

Usage: coverage_report.py SOURCE_FOLDER COUNTS_FOLDER
"""

import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

LEAST_SHARE = 0.95


class Point(NamedTuple):
    file: str
    line: int
    column: int
    kind: str  # "line" or "branch"
    side: str  # Such as "block", "else" or "cond_then".


def read_counts(folder: Path) -> Counter[Point]:
    counts: Counter[Point] = Counter()
    for file in folder.glob("*.dat"):
        for record in file.read_text().splitlines():
            if record.startswith("C '"):
                key, count = record.removeprefix("C '\x01").rsplit("' ", 1)
                at = dict(field.split("\x02") for field in key.split("\x01"))
                point = Point(Path(at["f"]).name, int(at["l"]), int(at["n"]), at["t"], at["o"])
                counts[point] += int(count)
    return counts


def main(sources: Path, counts_folder: Path) -> int:
    def text(point: Point) -> str:
        return (sources / point.file).read_text().splitlines()[point.line - 1].strip()

    counts = read_counts(counts_folder)
    unreached = sorted(point for point, count in counts.items() if count == 0)
    # Verilator counts at the end of an arm, so never in one that returns.
    returning = [p for p in unreached if p.side in ("case", "if") and " return " in text(p)]
    holes = [point for point in unreached if point not in returning]
    for title, points in ("Not measurable", returning), ("Holes", holes):
        print(f"{title}: {len(points)}")
        for point in points:
            print(f"  {point.file}:{point.line}: {point.side}: {text(point)}")

    shares = []
    for kind in ("line", "branch"):
        total = sum(point.kind == kind for point in counts.keys() - returning)
        covered = total - sum(hole.kind == kind for hole in holes)
        shares.append(covered / total)
        print(f"{kind} coverage: {covered} of {total}, {shares[-1]:.1%}")
    return int(min(shares) < LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))

"""Fits the parts of the area's formula to Yosys, and holds the estimate against it."""

import csv
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from vtakit.installation import BINARIES

SYNTHESES = Path(__file__).parents[2] / "estimate/yosys.csv"
FITTED = ("luts", "flip_flops")
FIGURES = (*FITTED, "dsps", "brams")


def estimate(settings: str) -> dict[str, Any]:
    words = [word for setting in settings.split() for word in ("--set", setting)]
    command = [str(BINARIES / "vtakit"), "area", *words, "--json", "/dev/stdout"]
    return dict(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))


def fit(counts: list[list[float]], measured: list[float]) -> list[float]:
    """Least squares of the relative errors. A part that would cost less than nothing is free."""
    shares = np.array(counts) / np.array(measured)[:, None]
    while True:
        costs = np.linalg.lstsq(shares, np.ones(len(measured)), rcond=None)[0]
        if costs.min() > -1e-6:
            return [abs(round(float(cost), 3)) for cost in costs]
        shares[:, costs.argmin()] = 0


def main() -> None:
    with SYNTHESES.open(newline="") as stream:
        rows = [(row, estimate(row["settings"])) for row in csv.DictReader(stream)]
    fitting = [(row, ours["parts"]) for row, ours in rows if row["use"] == "fit"]
    counts = [[part["count"] for part in parts.values()] for _, parts in fitting]
    costs = [fit(counts, [float(row[figure]) for row, _ in fitting]) for figure in FITTED]
    print(f"{'The best fit':<30}{'LUTs':>10}{'flip-flops':>12}")
    for name, luts, flip_flops in zip(fitting[0][1], *costs, strict=True):
        print(f"{name:<30}{luts:>10.4g}{flip_flops:>12.4g}")

    print("\nThe errors of the estimate as it is")
    print("use  " + "".join(f"{figure:>12}" for figure in FIGURES))
    for row, ours in rows:
        errors = (ours["area"][figure] / float(row[figure]) - 1 for figure in FIGURES)
        print(
            f"{row['use']:<5}{''.join(f'{error:>+12.1%}' for error in errors)}  {row['settings']}"
        )


if __name__ == "__main__":
    main()

"""Runs vtakit's programs, and prints figures."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Run:
    """One command: its --json, and what the whole process took."""

    figures: dict[str, Any]
    seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Bench:
    build: Path
    data: Path
    scratch: Path
    flatc: Path
    # By the name that the programs of their config have in `data`.
    drivers: dict[str, Path]
    # Only to see that it all works: little of everything, and once.
    brief: bool

    @property
    def peer(self) -> list[str]:
        """What to check results against: the driver, or without one the plain executor."""
        if driver := self.drivers.get("resnet18"):
            return ["--backend", f"driver:{driver}"]
        return ["--backend", "fast", "--kernels", "reference"]

    def repeats(self, count: int) -> int:
        return 1 if self.brief else count

    def programs(self, family: str) -> list[Path]:
        folders = (self.data / "programs").glob(f"tvm-{family}-c*")
        ordered = sorted(folders, key=lambda folder: (len(folder.name), folder.name))
        check(bool(ordered), f"{self.data} has no tvm-{family} programs")
        return ordered[-2:-1] if self.brief else ordered

    def vtakit(self, *arguments: object) -> Run:
        report = self.scratch / "figures.json"
        words = [str(word) for word in (self.build / "vtakit", *arguments, "--json", report)]
        start = time.perf_counter()
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        check(status == 0, f"this failed: {' '.join(words)}")
        return Run(json.loads(report.read_text()), seconds, usage.ru_maxrss * 1024 / 1e6)


def check(condition: bool, complaint: str) -> None:
    if not condition:
        raise SystemExit(f"bench: {complaint}")


def quickest(runs: list[Run]) -> Run:
    return min(runs, key=lambda run: run.seconds)


def heading(title: str) -> None:
    print(f"\n{title}", flush=True)


def show(what: str, value: float, *, note: str = "") -> None:
    figure = f"{value:.3f}" if isinstance(value, float) else str(value)
    print(f"  {what:<34}{figure:>9}  {note}".rstrip(), flush=True)

"""The time of a whole study, beside what a driver takes only to execute its networks."""

import argparse
import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

from distributed import Client

import vtakit

MADE_CASES = Path(__file__).parents[2] / "build/cases"
NETWORKS = ("networks/resnet18", "networks/mobilenet_v2", "modern/detector")
# That of docs/sweeps.md.
GRID: dict[str, list[int | str]] = {
    "ISA": ["vta", "vtax"],
    "LOG_BLOCK": [4, 5],
    "LOG_BATCH": [0, 1],
    "LOG_WGT_BUFF_SIZE": [14, 15, 16, 17, 18],
    "LOG_ACC_BUFF_SIZE": [13, 14, 15, 16, 17],
}
BASE = {"CLOCK_MHZ": 400, "LOG_BUS_WIDTH": 7, "DRAM_MBPS": 3200, "DRAM_LATENCY_NS": 100}
CORES = 2


def driver_seconds(file: Path, driver: Path) -> float:
    """For the network's programs on the default config, at best."""
    programs = vtakit.Model(file).programs()
    backend = f"driver:{driver.resolve()}"
    return min(
        sum(each.execute(backend=backend, check=False).statistics.run_seconds for each in programs)
        for _ in range(3)
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench-study", description=__doc__)
    add = parser.add_argument
    add(
        "--data", type=Path, default=MADE_CASES, help="other cases than those of scripts/make-cases"
    )
    add("--driver", type=Path, help="a library with VTA's C driver API")
    add("--check", action="store_true", help="compute and check the outputs too")
    add("--every", type=int, default=1, metavar="N", help="take only each Nth config")
    options = parser.parse_args()
    files = [options.data / name / "model.tflite" for name in NETWORKS]
    points = [dict(zip(GRID, each, strict=True)) for each in itertools.product(*GRID.values())]
    chosen = points[:: options.every]

    if options.driver:
        once = sum(driver_seconds(file, options.driver) for file in files)
        print(f"The driver executes the networks once in {once:.3f} s.\n")
    with tempfile.TemporaryDirectory() as folder:
        start, before = time.perf_counter(), sum(os.times()[:4])
        table = vtakit.sweep(
            files, chosen, base=BASE, check=options.check, output=folder, jobs=CORES
        )
        seconds, busy = time.perf_counter() - start, sum(os.times()[:4]) - before
    print(
        f"{table}\n\n{len(chosen)} configs on {CORES} cores: {seconds:.1f} s ({busy:.1f} s of CPU)"
    )

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=CORES, threads_per_worker=1, **local) as client:
        start = time.perf_counter()
        on_dask = vtakit.sweep(
            files, chosen, base=BASE, check=options.check, executor=client.get_executor()
        )
        verdict = "the same table" if on_dask == table else "ANOTHER TABLE"
        print(f"On Dask: {time.perf_counter() - start:.1f} s, and {verdict}")
    return int(on_dask != table or any(row.exact is False for row in table))


if __name__ == "__main__":
    sys.exit(main())

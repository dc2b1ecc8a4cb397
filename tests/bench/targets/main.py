"""Measures the cycles of vtakit's programs, and how quickly it simulates them.

A wrong result ends the run with status 1.
"""

import argparse
import tempfile
from pathlib import Path

import cycles
import ethos_u
import speed
from harness import Bench, heading

MADE_CASES = Path(__file__).parents[3] / "build/cases"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add(
        "--data", type=Path, default=MADE_CASES, help="other cases than those of scripts/make-cases"
    )
    add(
        "--only",
        choices=("ethos-u", "cores"),
        help="just both cores' cycles beside Vela's estimates, or just the time to simulate each",
    )
    add("--driver", type=Path, help="the peer: a library with VTA's C driver API")
    add("--block32-driver", type=Path, help="the peer, built with LOG_BLOCK 5")
    add("--batch2-driver", type=Path, help="the peer, built with LOG_BATCH 1")
    add("--brief", action="store_true", help="only show that it works; the figures mean nothing")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    add("--flatc", type=Path, default="flatc", help=argparse.SUPPRESS)
    add("--vela", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()

    given = {
        "resnet18": options.driver,
        "block32": options.block32_driver,
        "batch2": options.batch2_driver,
    }
    drivers = {family: library.resolve() for family, library in given.items() if library}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            options.build, options.data, Path(scratch), options.flatc, drivers, options.brief
        )
        if not options.only:
            on_vta(bench)
        if options.only != "cores":
            ethos_u.networks(bench, options.vela.absolute())
        if options.only != "ethos-u":
            speed.cores(bench)


def on_vta(bench: Bench) -> None:
    network = bench.data / "networks" / ("kws" if bench.brief else "resnet18")
    cycles.stem(bench)
    cycles.networks(bench)
    if (bench.data / "programs").is_dir():
        cycles.against_tvm(bench)
        speed.back_ends(bench)
    else:
        heading("Skipped: cycles and speed on TVM's streams, which need --data with programs/")
    # Before `jobs`: a child's peak memory is at least this process's.
    speed.growth(bench)
    if "resnet18" in bench.drivers:
        speed.whole_command(bench, network)
    else:
        heading("Skipped: the whole command beside a driver, which needs --driver")
    speed.jobs(bench, network)


if __name__ == "__main__":
    main()

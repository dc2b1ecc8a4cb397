"""How quickly vtakit simulates, beside a peer on the same machine."""

import json
import math
import random
import subprocess
from pathlib import Path

from cycles import run_network
from harness import Bench, Run, check, heading, quickest, show
from models import read_npy, write_chain, write_npy


def back_ends(bench: Bench) -> None:
    for family in ("resnet18", "block32", "batch2"):
        folders = bench.programs(family)
        macs = sum(json.loads((folder / "case.json").read_text())["macs"] for folder in folders)
        words = [bench.build / "vtakit_bench", *folders, "--json", "--repeats", bench.repeats(7)]
        if family in bench.drivers:
            words += ["--driver", bench.drivers[family]]
        output = subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE).stdout
        seconds: dict[str, float] = json.loads(output)

        base = "driver" if "driver" in seconds else "fast/portable"
        heading(f"Speed over that of {base}, on {len(folders)} tvm-{family} programs")
        for label, taken in seconds.items():
            note = f"{1e3 * taken:.2f} ms, {macs / taken / 1e9:.1f} GMAC/s"
            show(label, seconds[base] / taken, note=note)


def cores(bench: Bench) -> None:
    heading("Time to simulate a network on vtax over that on vta")
    for name in ["kws"] if bench.brief else ["resnet18", "mobilenet_v2"]:
        folder = bench.data / "networks" / name
        for backend, repeats in {"model": 9, "rtl": 2}.items():
            seconds = {"vta": math.inf, "vtax": math.inf}
            # In turns, so that a busy moment of the machine slows both.
            for isa in bench.repeats(repeats) * list(seconds):
                figures = run_network(bench, folder, "--set", f"ISA={isa}", "--backend", backend)
                seconds[isa] = min(seconds[isa], figures["run_seconds"])
            note = f"{1e3 * seconds['vtax']:,.1f} / {1e3 * seconds['vta']:,.1f} ms"
            show(f"{name} on {backend}", seconds["vtax"] / seconds["vta"], note=note)


def whole_command(bench: Bench, network: Path) -> None:
    heading(f"The whole of `vtakit run` on {network.name}, on one core")
    command = ["run", network / "model.tflite", "-i", network / "input.npy", "--jobs", 1]
    dump = bench.scratch / "dump"
    bench.vtakit(*command, "--dump", dump)

    def on_peer(launch: Path) -> float:
        expect = ["--no-check", "--expect", launch / "expected.bin"]
        return float(bench.vtakit("exec", launch, *bench.peer, *expect).figures["run_seconds"])

    runs, peer = [], math.inf
    for _ in range(bench.repeats(5)):
        runs.append(bench.vtakit(*command))
        peer = min(peer, sum(on_peer(launch) for launch in dump.iterdir()))
    best = quickest(runs)
    note = (
        f"{1e3 * best.seconds:.0f} / {1e3 * peer:.0f} ms; "
        f"compiling {1e3 * best.figures['compile_seconds']:.0f} ms, "
        f"simulating {1e3 * best.figures['run_seconds']:.0f} ms"
    )
    show("time over the driver's execution", best.seconds / peer, note=note)
    show("peak memory, MB", max(run.peak_megabytes for run in runs))


def jobs(bench: Bench, network: Path) -> None:
    shape, values = read_npy(network / "samples.npy")
    copies = bench.repeats(max(1, 48 // shape[0]))
    heading(f"{copies * shape[0]} samples of {network.name}, with the same outputs and cycles")
    samples, output = bench.scratch / "samples.npy", bench.scratch / "output.npy"
    write_npy(samples, (copies * shape[0], *shape[1:]), copies * values)
    expected = copies * read_npy(network / "samples_expected.npy")[1]

    runs: dict[int, list[Run]] = {1: [], 2: []}
    for count in bench.repeats(3) * list(runs):
        options = ["-i", samples, "-o", output, "--jobs", count]
        runs[count].append(bench.vtakit("run", network / "model.tflite", *options))
        check(read_npy(output)[1] == expected, f"the outputs are wrong with --jobs {count}")
    check(len({run.figures["cycles"] for run in runs[1] + runs[2]}) == 1, "--jobs changes cycles")
    one, two = quickest(runs[1]).seconds, quickest(runs[2]).seconds
    show("speed of --jobs 2 over --jobs 1", one / two, note=f"{one:.2f} / {two:.2f} s")


def run_chain(bench: Bench, layers: int, height: int, width: int, samples: int) -> Run:
    """Runs a generated model, and holds its output against the driver's."""
    model, images = bench.scratch / "chain.tflite", bench.scratch / "images.npy"
    ours, theirs = bench.scratch / "ours.npy", bench.scratch / "theirs.npy"
    shape = (samples, height, width, 32)
    write_chain(model, bench.flatc, (1, *shape[1:]), layers)
    write_npy(images, shape, random.Random(0).randbytes(math.prod(shape)))
    command = ["run", model, "-i", images, "--jobs", 1]
    best = quickest([bench.vtakit(*command, "-o", ours) for _ in range(bench.repeats(5))])
    bench.vtakit(*command, "-o", theirs, *bench.peer)
    check(read_npy(ours) == read_npy(theirs), "the driver disagrees on a generated model")
    return best


def growth(bench: Bench) -> None:
    layers, side = (1, 8) if bench.brief else (10, 56)
    heading(f"Growth from one sample through {layers} 3x3 layers of {side}x{side}x32")
    base = run_chain(bench, layers, side, side, 1)
    for what, sizes in {
        "layers": (10 * layers, side, side, 1),
        "area": (layers, side * 5 // 2, side * 4, 1),
        "samples": (layers, side, side, 10),
    }.items():
        run = run_chain(bench, *sizes)
        note = f"{1e3 * run.seconds:.0f} / {1e3 * base.seconds:.0f} ms"
        show(f"time at ten times the {what}", run.seconds / base.seconds, note=note)
        note = f"{run.peak_megabytes:.1f} / {base.peak_megabytes:.1f} MB"
        show("  memory", run.peak_megabytes / base.peak_megabytes, note=note)

"""How few cycles vtakit's programs take. These figures are the same on every machine."""

import json
import statistics
from pathlib import Path
from typing import Any

from harness import Bench, check, heading, show
from models import read_npy


def against_tvm(bench: Bench) -> None:
    heading("Cycles of `vtakit conv --shift 8` over those of TVM's tuned stream")
    ratios = []
    for folder in bench.programs("resnet18"):
        layer = json.loads((folder / "case.json").read_text())["workload"]
        options = (
            "--input {batch}x{height}x{width}x{in_filter} --filters {out_filter} "
            "--kernel {hkernel}x{wkernel} --stride {hstride}x{wstride} --pad {hpad} --shift 8"
        ).format(**layer)
        ours = bench.vtakit("conv", *options.split()).figures["cycles"]
        theirs = bench.vtakit("exec", folder, "--expect", folder / "expected.bin").figures["cycles"]
        ratios.append(ours / theirs)
        show(folder.name, ratios[-1], note=f"{ours:,} / {theirs:,}")
    show("geometric mean", statistics.geometric_mean(ratios))


def stem(bench: Bench) -> None:
    size = 32 if bench.brief else 224
    heading(f"A 7x7 layer of stride 2, from {size}x{size}x3 to 64 channels")
    options = f"--input 1x{size}x{size}x3 --filters 64 --kernel 7x7 --stride 2x2 --pad 3".split()
    runs = [bench.vtakit("conv", *options).figures for _ in range(bench.repeats(3))]
    show("GEMM steps over MACs / 256", runs[0]["gemm_steps"] * 256 / runs[0]["macs"])
    show("packing on the host, ms", 1e3 * min(run["packing_seconds"] for run in runs))


def run_network(bench: Bench, folder: Path, *options: object) -> dict[str, Any]:
    """The figures of one sample, whose output must be the expected one."""
    output = bench.scratch / "output.npy"
    files = [folder / "model.tflite", "-i", folder / "input.npy", "-o", output]
    figures = bench.vtakit("run", *files, *options).figures
    check(read_npy(output) == read_npy(folder / "expected.npy"), f"{folder.name} is wrong")
    return figures


def networks(bench: Bench) -> None:
    heading("Millions of cycles of each network")
    for model in sorted(bench.data.glob("networks/*/model.tflite")):
        folder = model.parent
        figures = run_network(bench, folder)
        cycles, split = figures["cycles"], figures["cycle_split"]
        check(sum(split.values()) == cycles, f"the cycles of {folder.name} do not add up")
        shares = ", ".join(f"{kind} {part / cycles:.1%}" for kind, part in split.items())
        show(folder.name, cycles / 1e6, note=shares)

"""The cycles of both cores, beside the estimates of Vela, Arm's compiler for the Ethos-U."""

import re
import subprocess
from pathlib import Path

from cycles import run_network
from harness import Bench, check, heading

# Each has 256 MACs: its --accelerator-config, --system-config and --memory-mode.
PEERS = {
    "U55": ("ethos-u55-256", "Ethos_U55_High_End_Embedded", "Sram_Only"),
    "U65": ("ethos-u65-256", "Ethos_U65_Mid_End", "Dedicated_Sram_384KB"),
    "U85": ("ethos-u85-256", "Ethos_U85_SYS_DRAM_Low", "Sram_Only"),
}
MOST_CYCLES_ON_VTAX = {
    "networks/resnet18": 7_250_000,
    "networks/mobilenet_v2": 2_450_000,
    "networks/vww": 108_000,
    "networks/resnet8": 72_000,
    "networks/kws": 28_000,
    "networks/autoencoder": 40_000,
    "modern/efficientnet": 4_200_000,
    "modern/detector": 4_200_000,
    "modern/mobilenet_v3": 1_000_000,
    "modern/segmenter": 1_300_000,
    "modern/transformer": 6_000_000,
}


def output_of(vela: Path, scratch: Path, *arguments: object) -> str:
    words = [str(word) for word in (vela, *arguments)]
    done = subprocess.run(words, cwd=scratch, capture_output=True, text=True, check=False)
    check(done.returncode == 0, f"this failed: {' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


def estimate(vela: Path, scratch: Path, model: Path, peer: str) -> tuple[int, int]:
    """The cycles, and how many operators Vela leaves to the CPU and out of those."""
    accelerator, system, memory = PEERS[peer]
    options = (
        f"--config Arm/vela.ini --verbose-cycle-estimate --accelerator-config {accelerator} "
        f"--system-config {system} --memory-mode {memory}"
    ).split()
    text = output_of(vela, scratch, model.resolve(), *options, "--output-dir", scratch / "vela")
    left_out = re.findall(r"^CPU operators = (\d+) ", text, re.MULTILINE)
    totals = re.findall(r"^Total cycles +(\d+) cycles/batch", text, re.MULTILINE)
    check(len(totals) == len(left_out) == 1, f"Vela gives no total for {model}")
    return int(totals[0]), int(left_out[0])


def networks(bench: Bench, vela: Path) -> None:
    version = output_of(vela, bench.scratch, "--version").strip()
    heading(f"Cycles of each network, beside the estimates of Vela {version} for 256 MACs")
    titles = ["vta", "vtax", *PEERS, "best / vtax"]
    print(f"  {'':<14}{''.join(f'{title:>13}' for title in titles)}  target for vtax")
    for name in ["networks/kws"] if bench.brief else MOST_CYCLES_ON_VTAX:
        folder = bench.data / name
        vta, vtax = (
            run_network(bench, folder, "--set", f"ISA={isa}")["cycles"] for isa in ("vta", "vtax")
        )
        model = folder / "model.tflite"
        peers, left_out = zip(
            *(estimate(vela, bench.scratch, model, peer) for peer in PEERS), strict=True
        )
        figures = "".join(f"{cycles:>13,}" for cycles in (vta, vtax, *peers))
        most = MOST_CYCLES_ON_VTAX[name]
        target = f"<= {most:,} {'met' if vtax <= most else 'MISSED'}"
        note = f"; Vela leaves {left_out} operators to the CPU" if any(left_out) else ""
        print(f"  {folder.name:<14}{figures}{min(peers) / vtax:>13.2f}  {target}{note}", flush=True)

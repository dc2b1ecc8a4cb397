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
NETWORKS = [
    *(
        f"networks/{name}"
        for name in ("resnet18", "mobilenet_v2", "vww", "resnet8", "kws", "autoencoder")
    ),
    *(
        f"modern/{name}"
        for name in ("efficientnet", "detector", "mobilenet_v3", "segmenter", "transformer")
    ),
]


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
    print(f"  {'':<14}{''.join(f'{title:>13}' for title in titles)}")
    for name in ["networks/kws"] if bench.brief else NETWORKS:
        folder = bench.data / name
        vta, vtax = (
            run_network(bench, folder, "--set", f"ISA={isa}")["cycles"] for isa in ("vta", "vtax")
        )
        model = folder / "model.tflite"
        peers, left_out = zip(
            *(estimate(vela, bench.scratch, model, peer) for peer in PEERS), strict=True
        )
        figures = "".join(f"{cycles:>13,}" for cycles in (vta, vtax, *peers))
        note = f"  Vela leaves {left_out} operators to the CPU" if any(left_out) else ""
        print(f"  {folder.name:<14}{figures}{min(peers) / vtax:>13.2f}{note}", flush=True)

"""Prints the gist of nextpnr's report, and fails if the clock misses its aim.

Usage: routing_report.py REPORT.json
"""

import json
import re
import sys
from pathlib import Path

RESOURCES = {
    "TRELLIS_COMB": "LUT4s",
    "TRELLIS_FF": "flip-flops",
    "MULT18X18D": "multipliers",
    "DP16KD": "18 Kb BRAM",
}


def in_rtl_words(name: str) -> str:
    """Yosys names a cell or a net after a nearby signal, and appends the cells between them."""
    return re.split(r"_[A-Z]|\$", name)[0]


def main(report_file: str) -> None:
    report = json.loads(Path(report_file).read_text())
    ((clock, mhz),) = report["fmax"].items()
    edge = f"posedge {clock}"
    path = next(p["path"] for p in report["critical_paths"] if p["from"] == p["to"] == edge)
    wires = [step for step in path if step["type"] == "routing"]
    total_ns, wire_ns = (sum(step["delay"] for step in steps) for steps in (path, wires))
    signals = [path[0]["from"]["cell"], *(wire["net"] for wire in wires), path[-1]["to"]["cell"]]
    print(f"The critical path takes {total_ns:.2f} ns, {wire_ns:.2f} of them in wires")
    for signal in dict.fromkeys(map(in_rtl_words, signals)):
        print(f"    {signal}")

    print(f"\n{'':<12}{'used':>8}{'ECP5-85':>9}")
    for cell, name in RESOURCES.items():
        used, available = (report["utilization"][cell][key] for key in ("used", "available"))
        print(f"{name:<12}{used:>8}{available:>9}{used / available:>6.0%}")

    print(f"\n{mhz['achieved']:.1f} MHz")
    if mhz["achieved"] < mhz["constraint"]:
        sys.exit(f"route: that is below {mhz['constraint']:g} MHz")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Prints the worst register-to-register paths of a 7-series netlist, by cell delay alone.

A cell has three kinds of delay: from the clock to an output, from an input through to an output,
and an input's setup before the clock. A path is one of the first, any number of the second, and
one of the third; the module's own ports count as registers without delay. For example, a block RAM
(2.454 ns) that feeds a DSP slice's multiplier, with the register behind its adder (2.739 ns),
makes 5.193 ns.

The delays are those of Yosys's cell library. Yosys's `sta` cannot serve: it loses paths from LUT
RAM, and times a DSP slice that has a C register from that register, though the way from its A
register through the multiplier is longer.

Usage: worst_paths.py NETLIST.json CELLS_SIM.v LIMIT_NS [COUNT]
"""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

Cell = dict[str, Any]  # As in Yosys's JSON.
Pin = str  # A port, as "CO", or one of its bits, as "CO[3]".


@dataclass
class Delays:
    """In picoseconds."""

    clock_to_out: dict[Pin, int] = field(default_factory=dict)
    through: dict[tuple[Pin, Pin], int] = field(default_factory=dict)
    setup: dict[Pin, int] = field(default_factory=dict)


def read_library(verilog: str) -> dict[str, Delays]:
    """Of several figures for one pin it keeps the largest: a block RAM has no output register."""
    pin = r"(\w+(?:\[\d+\])?)"
    library = {}
    verilog = re.sub(r"//.*|/\*.*?\*/", "", verilog)
    for name, body in re.findall(r"^module (\w+)(.*?)^endmodule", verilog, re.M | re.S):
        delays = Delays()
        for out, ps in re.findall(rf"edge \w+ => \({pin} :[^)]*\)\) *= *(\d+)", body):
            delays.clock_to_out[out] = max(int(ps), delays.clock_to_out.get(out, 0))
        for source, out, ps in re.findall(rf"\({pin} *[=*]> *{pin}\) *= *(\d+)", body):
            delays.through[source, out] = int(ps)
        for source, ps in re.findall(rf"\$setup\({pin} *,[^,]*, *(\d+)\)", body):
            delays.setup[source] = max(int(ps), delays.setup.get(source, 0))
        if delays != Delays():
            library[name] = delays
    return library


@cache
def dsp_delays(registers: frozenset[str]) -> Delays:
    """The library's figures for a DSP48E1 with these registers, of A, B, C, M and P.

    A and B pass their own registers, the multiplier, M, the adder and P. C joins at the adder after
    its register, and the neighbour's PCIN directly. No path inside a slice takes over 3.1 ns.
    """
    # The input, and its delay to each register on its way, and to the output P.
    ways = (
        ("A", {"A": 254, "M": 1416, "P": 2739}, 2823),
        ("B", {"B": 324, "M": 1285, "P": 2608}, 2690),
        ("C", {"C": 168, "P": 1244}, 1325),
        ("PCIN", {"P": 1025}, 1107),
    )
    from_register = {"A": 2952, "B": 2813, "C": 1687, "M": 1671, "P": 329}
    to_neighbour = 148
    delays = Delays()
    launches = []
    for source, setups, through in ways:
        if passed := [register for register in setups if register in registers]:
            delays.setup[source] = setups[passed[0]]
            launches.append(from_register[passed[-1]])
        else:
            delays.through |= {(source, "P"): through, (source, "PCOUT"): through + to_neighbour}
    if launches:
        delays.clock_to_out = {"P": max(launches), "PCOUT": max(launches) + to_neighbour}
    return delays


def delays_of(cell: Cell, library: dict[str, Delays]) -> Delays:
    if cell["type"] != "DSP48E1":
        return library[cell["type"]]
    parameters = cell["parameters"]
    if "TRUE" in parameters.get("USE_DPORT", "") or "CASCADE" in str(parameters.values()):
        raise ValueError("no delays for a DSP48E1 with its pre-adder, or with A or B cascaded")
    return dsp_delays(frozenset(r for r in "ABCMP" if "1" in parameters.get(f"{r}REG", "1")))


def nets_of(cell: Cell, pin: Pin) -> list[int]:
    port, _, bit = pin.rstrip("]").partition("[")
    bits = cell["connections"].get(port, [])
    if bit:
        bits = bits[int(bit) : int(bit) + 1]
    return [net for net in bits if isinstance(net, int)]  # Constants are strings.


@dataclass(frozen=True)
class Step:
    """The end of a path: a cell's pin, when the signal is there, and how it came."""

    ps: int
    cell: str
    pin: Pin
    net: int
    before: "Step | None" = None

    def path(self) -> list["Step"]:
        return [*self.before.path(), self] if self.before else [self]


class Netlist:
    def __init__(self, module: dict[str, Any], library: dict[str, Delays]) -> None:
        self.ports: dict[str, Any] = module["ports"]
        self.cells: dict[str, Cell] = {
            name: cell for name, cell in module["cells"].items() if cell["connections"]
        }
        self.delays = {name: delays_of(cell, library) for name, cell in self.cells.items()}
        # A net has a name in each module that it passes. A register's own says most.
        named = [(name, net) for name, net in module["netnames"].items() if not net["hide_name"]]
        named.sort(key=lambda item: ("_q" in item[0], "_o" in item[0], item[0].count(".")))
        self.names = {bit: name for name, net in named for bit in net["bits"]}

    def arrivals(self) -> dict[int, Step]:
        """For each net, the last step of the longest path to it."""
        latest = {
            net: Step(0, "", name, net)
            for name, port in self.ports.items()
            if port["direction"] == "input"
            for net in port["bits"]
        }
        arcs: dict[int, list[tuple[int, int, str, Pin]]] = {}
        for name, cell in self.cells.items():
            for pin, ps in self.delays[name].clock_to_out.items():
                latest |= {net: Step(ps, name, pin, net) for net in nets_of(cell, pin)}
            for (input_pin, pin), ps in self.delays[name].through.items():
                sources = [(net, ps, name, pin) for net in nets_of(cell, input_pin)]
                for net in nets_of(cell, pin):
                    arcs.setdefault(net, []).extend(sources)

        order = TopologicalSorter({net: {arc[0] for arc in into} for net, into in arcs.items()})
        for net in order.static_order():
            for source, ps, name, pin in arcs.get(net, ()):
                before = latest.get(source)
                if before and (net not in latest or before.ps + ps > latest[net].ps):
                    latest[net] = Step(before.ps + ps, name, pin, net, before)
        return latest

    def ends(self) -> Iterator[Step]:
        """The longest path to each bit of each register's inputs, and of the module's outputs."""
        latest = self.arrivals()
        for name, cell in self.cells.items():
            delays = self.delays[name]
            if not delays.setup:
                continue
            # The library has no setup for the enables of RAM and DSP cells. They get the cell's
            # largest, or the 0.6 ns of a block RAM's address if that is less.
            timed = [*delays.setup, *(source for source, _ in delays.through)]
            known = {pin.partition("[")[0] for pin in timed}
            others = {
                port: min(600, max(delays.setup.values()))
                for port, direction in cell["port_directions"].items()
                if direction == "input" and port not in known
            }
            for pin, ps in (others | delays.setup).items():
                for net in latest.keys() & nets_of(cell, pin):
                    yield Step(latest[net].ps + ps, name, pin, net, latest[net])
        for name, port in self.ports.items():
            if port["direction"] == "output":
                for net in latest.keys() & port["bits"]:
                    yield Step(latest[net].ps, "", name, net, latest[net])

    def register_of(self, step: Step) -> str:
        """In the RTL's words, and without indices, so that all lanes have the same name."""
        if not step.cell:
            return f"port {step.pin}"
        cell = self.cells[step.cell]
        outputs = (net for pin in ("Q", "P") for net in nets_of(cell, pin))
        name = next((self.names[net] for net in outputs if net in self.names), step.cell)
        if name.startswith("$"):
            name = Path(cell["attributes"].get("src", name).partition("|")[0]).name
        name = re.sub(r"\[\d+\]|(\.\d+)+$", "", name)
        return name if cell["type"].startswith("FD") else f"{name} ({cell['type']})"

    def describe(self, end: Step) -> str:
        """Has a line for each step at a named signal, and for each run of other steps."""
        first, *middle, _ = end.path()
        lines = [f"{end.ps / 1000:.2f} ns  {self.register_of(first)} -> {self.register_of(end)}"]
        lines.append(f"    {first.ps / 1000:5.2f}  clock to {first.pin}")
        run: list[str] = []
        for step in middle:
            run.append(self.cells[step.cell]["type"])
            if step.net in self.names or step is middle[-1]:
                cells = ", ".join(f"{run.count(kind)} {kind}" for kind in dict.fromkeys(run))
                lines.append(f"    {step.ps / 1000:5.2f}  {cells}  {self.names.get(step.net, '')}")
                run = []
        lines.append(f"    {end.ps / 1000:5.2f}  setup of {end.pin}")
        return "\n".join(line.rstrip() for line in lines)

    def worst_paths(self) -> list[Step]:
        """One for each register, the longest first."""
        worst: dict[str, Step] = {}
        for end in sorted(self.ends(), key=lambda step: -step.ps):
            worst.setdefault(self.register_of(end), end)
        return list(worst.values())


def main(netlist_file: str, library_file: str, limit_ns: str, count: str = "5") -> None:
    modules = json.loads(Path(netlist_file).read_text())["modules"].values()
    top = next(module for module in modules if "top" in module["attributes"])
    netlist = Netlist(top, read_library(Path(library_file).read_text()))
    paths = netlist.worst_paths()
    print("The worst paths, by cell delay")
    for path in paths[: int(count)]:
        print(netlist.describe(path))
    if too_long := sum(path.ps > 1000 * float(limit_ns) for path in paths):
        sys.exit(f"synthesize: the paths to {too_long} registers take more than {limit_ns} ns")


if __name__ == "__main__":
    main(*sys.argv[1:])

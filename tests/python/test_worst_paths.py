"""The timing analysis of scripts/synthesize, on netlists small enough to add up by hand."""

import json
import subprocess
import sys

import pytest
from conftest import ROOT

LIBRARY = """
module FDRE (output Q, input C, input D);
  specify
    $setup(D , posedge C &&& CE, /*-46*/ 10);
    if (CE) (posedge C => (Q : D ^ IS_D_INVERTED)) = 300;
  endspecify
endmodule
module LUT2(output O, input I0, I1);
  specify
    (I0 => O) = 200;
    (I1 => O) = 100;
    // (I1 => O) = 900;
  endspecify
endmodule
module RAM32M (output [1:0] DOA, input [4:0] ADDRA, input [1:0] DIA);
  specify
    $setup(DIA[0], posedge WCLK &&& WE, 450);
    if (WE) (posedge WCLK => (DOA[0] : DIA[0])) = 1150;
    (ADDRA[0] *> DOA) = 640; (ADDRA[1] *> DOA) = 630;
  endspecify
endmodule
"""


def cell(kind, registers="", **connections):
    outputs = ("Q", "O", "P", "PCOUT", "DOA")
    return {
        "type": kind,
        "parameters": {f"{r}REG": f"{r in registers:032b}" for r in "ABCMP"},
        "attributes": {},
        "port_directions": {port: "output" if port in outputs else "input" for port in connections},
        "connections": connections,
    }


def analyse(tmp_path, *between):
    """The cells lie between a register that drives net 1 and one that takes net 9."""
    cells = [cell("FDRE", Q=[1]), *between, cell("FDRE", D=[9], Q=[10])]
    module = {
        "attributes": {"top": "1"},
        "ports": {},
        "cells": {f"cell{i}": each for i, each in enumerate(cells)},
        "netnames": {
            "from_q": {"hide_name": 0, "bits": [1]},
            "g_lane[3].to_q": {"hide_name": 0, "bits": [10]},
        },
    }
    (tmp_path / "netlist.json").write_text(json.dumps({"modules": {"top": module}}))
    (tmp_path / "cells.v").write_text(LIBRARY)
    command = [sys.executable, ROOT / "hw/synthesis/worst_paths.py", "netlist.json", "cells.v"]
    return subprocess.run([*command, "6.5"], cwd=tmp_path, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("cells", "picoseconds"),
    [
        ([cell("LUT2", I0=["0"], I1=[1], O=[2]), cell("LUT2", I0=[1], I1=[2], O=[9])], 510),
        ([cell("RAM32M", ADDRA=[1], DOA=[9])], 1150 + 10),
        ([cell("RAM32M", DOA=[2]), cell("RAM32M", ADDRA=["0", 2], DOA=[9])], 1150 + 630 + 10),
        ([cell("DSP48E1", A=[1], P=[9])], 300 + 2823 + 10),
        ([cell("DSP48E1", "P", A=[1], P=[9])], 300 + 2739),
        ([cell("DSP48E1", "ABC", A=[1], P=[9])], 2952 + 10),
        ([cell("DSP48E1", "M", PCOUT=[2]), cell("DSP48E1", "MP", PCIN=[2], P=[9])], 1819 + 1025),
    ],
)
def test_a_path_is_the_sum_of_its_cells(tmp_path, cells, picoseconds):
    result = analyse(tmp_path, *cells)
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[1].startswith(f"{picoseconds / 1000:.2f} ns")


def test_a_long_path_fails_and_is_named(tmp_path):
    chain = [cell("DSP48E1", A=[source], P=[out]) for source, out in ((1, 2), (2, 3), (3, 9))]
    result = analyse(tmp_path, *chain)
    assert result.returncode == 1
    assert "8.78 ns  from_q -> g_lane.to_q" in result.stdout
    assert "more than 6.5 ns" in result.stderr

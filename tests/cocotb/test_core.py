"""Both cores under Icarus Verilog, in four states, on bench.py. scripts/check-axi runs this."""

import functools
import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from cocotb_tools.runner import get_runner

ROOT = Path(__file__).parents[2]
RTL = ROOT / "hw/rtl"
BUILD = ROOT / "build"

# Elements narrower than the bus leave bytes of a beat unstrobed.
BLOCK8_BUS128 = ["LOG_BLOCK=3", "LOG_BUS_WIDTH=7", "LOG_INP_BUFF_SIZE=12", "LOG_WGT_BUFF_SIZE=13"]
BLOCK8_BUS128 += ["LOG_ACC_BUFF_SIZE=13", "LOG_UOP_BUFF_SIZE=12"]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def options(settings):
    return [word for setting in settings for word in ("--set", setting)]


@pytest.fixture(scope="session")
def data():
    if "VTAKIT_TEST_DATA" not in os.environ:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs VTAKIT_TEST_DATA")
    return Path(os.environ["VTAKIT_TEST_DATA"])


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """A function that runs a program on a fresh core, and gives the bench's complaint, if any."""

    @functools.cache
    def simulator(rtl, macros):
        folder = tmp_path_factory.mktemp("core")
        # Icarus cannot read the RTL, so Yosys translates it. It must not optimise: that would take
        # an X for whatever suits it.
        defines = " ".join(f"-DVTA_{macro}" for macro in macros)
        script = f"read_slang --top vta_top {defines} -F vta_core.f; bwmuxmap; opt_clean -purge"
        netlist = folder / "vta_top.v"
        subprocess.run(["yosys", "-q", "-p", script, "-o", netlist], cwd=rtl, check=True)
        runner = get_runner("icarus")
        runner.build(
            sources=[netlist], hdl_toplevel="vta_top", build_dir=folder, timescale=("1ns", "1ns")
        )
        return runner

    def run(program, settings=(), rtl=RTL):
        config = ["--config", program / "config.json", *options(settings)]
        macros = output_of(BUILD / "hw/vtakit_rtl_settings", *config).splitlines()[1:]
        results = tmp_path_factory.mktemp("run") / "results.xml"
        try:
            simulator(rtl, tuple(macros)).test(
                "bench", "vta_top", plusargs=[f"+program={program}"], seed=1, results_xml=results
            )
        except SystemExit:
            return ElementTree.tostring(ElementTree.parse(results).find(".//failure"), "unicode")
        return None

    return run


def with_expected_memory(program):
    execute = [BUILD / "vtakit", "exec", program, "--backend", "fast", "--kernels", "reference"]
    output_of(*execute, "-o", program / "expected.bin")
    return program


@pytest.fixture
def lone_entry(tmp_path):
    source = Path(__file__).with_name("lone_entry.vta")
    output_of(BUILD / "vtakit", "asm", source, "-o", tmp_path / "program", *options(BLOCK8_BUS128))
    return with_expected_memory(tmp_path / "program")


@pytest.mark.parametrize("isa", ["vta", "vtax"])
@pytest.mark.parametrize(
    "name",
    [
        "double-buffer",
        "tvm-alu-acc8-add",
        "tvm-alu-mul",
        "tvm-insn-gemm-vthread",
        "tvm-insn-padded-load-all",
    ],
)
def test_reference_programs(run, data, name, isa):
    assert run(data / "programs" / name, [f"ISA={isa}"]) is None


@pytest.mark.parametrize("isa", ["vta", "vtax"])
@pytest.mark.parametrize("seed", [1, 6])
def test_generated_programs(run, tmp_path, isa, seed):
    soak = [BUILD / "vtakit_soak", "--first", str(seed), "--count", "1", "--save", tmp_path]
    output_of(*soak, *options([f"ISA={isa}", *BLOCK8_BUS128]))
    assert run(with_expected_memory(tmp_path / f"{seed:04}")) is None


@pytest.mark.parametrize("name", ["dw_3x3_s2", "maxpool_2x2_valid", "conv_1x1_s2", "add"])
def test_layers_compiled_for_vtax(run, data, tmp_path, name):
    case = data / "ops" / name
    command = [BUILD / "vtakit", "run", case / "model.tflite", "--dump", tmp_path / "dump"]
    command += [word for file in sorted(case.glob("input*.npy")) for word in ("-i", file)]
    output_of(*command, "-o", tmp_path / "out.npy", *options(["ISA=vtax", *BLOCK8_BUS128]))
    # The dump's memory is as good as TFLite's word for it.
    assert np.array_equal(np.load(tmp_path / "out.npy"), np.load(case / "expected.npy"))
    assert run(tmp_path / "dump/0000") is None


@pytest.mark.parametrize("isa", ["vta", "vtax"])
def test_unstrobed_bytes_are_known(run, lone_entry, isa):
    assert run(lone_entry, [f"ISA={isa}"]) is None


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (
            "w_strobe_o[way*Lanes] ? shifted[way] : '0",
            "shifted[way]",
            "unknown bits on m_axi_wdata",
        ),
        ("? shifted[way] :", "? ~shifted[way] :", "8 bytes differ"),
    ],
    ids=["unmasked", "inverted"],
)
def test_a_planted_fault_is_found(run, lone_entry, tmp_path, old, new, complaint):
    store = shutil.copytree(RTL, tmp_path / "rtl") / "vta_store.sv"
    assert old in store.read_text()
    store.write_text(store.read_text().replace(old, new))
    assert complaint in run(lone_entry, rtl=store.parent)

"""Assembling, checking and executing."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import vtakit

EXAMPLES = ROOT / "examples/assembly"


def test_a_program_computes_what_numpy_does():
    program = vtakit.assemble(EXAMPLES / "matmul.vta")
    run = program.execute(trace=True)
    a, bias = run.read("a").reshape(16, 32), run.read("bias", np.int32)
    w = np.load(EXAMPLES / "w.npy").reshape(2, 2, 16, 16).transpose(0, 2, 1, 3).reshape(32, 32)
    product = np.clip((a.astype(int) @ w.T + bias) >> 4, -128, 127)
    np.testing.assert_array_equal(run.read("c").reshape(16, 32), product)
    assert run.statistics.instructions == len(run.trace.instructions)
    assert "matmul.vta:" in run.trace.instructions[0].origin
    assert run.warnings == ()

    without_a = program.with_memory(bytes(a.size) + program.memory[a.size :])
    np.testing.assert_array_equal(without_a.execute().read("c")[:32], bias >> 4)


def test_the_extended_core_blurs_as_numpy_does():
    program = vtakit.assemble(EXAMPLES / "blur.vta")
    run = program.execute(trace=True)
    padded = np.pad(run.read("image").reshape(4, 8, 16).astype(int), ((1, 1), (1, 1), (0, 0)))
    kernel = np.outer([1, 2, 1], [1, 2, 1])
    sums = sum(kernel[y, x] * padded[y : y + 4, x : x + 8] for y, x in np.ndindex(3, 3))
    squares = np.minimum(((sums + 8) >> 4) ** 2, 127)
    assert len(np.unique(squares)) > 4
    np.testing.assert_array_equal(run.read("result").reshape(4, 8, 16), squares)
    assert run.statistics.isa == program.config["ISA"] == "vtax"
    assert len(program) == run.statistics.instructions == len(run.trace.instructions) == 12
    assert vtakit.assemble(program.disassemble()).execute().memory == run.memory


def test_a_config_names_its_core():
    stock, extended = vtakit.Config(), vtakit.Config(ISA="vtax")
    assert (stock["ISA"], repr(extended)) == ("vta", "Config(ISA='vtax')")
    assert extended.replace(ISA="vta") == vtakit.Config(**stock) == stock != extended
    assert pickle.loads(pickle.dumps(extended)) == extended
    assert extended.on_chip_bytes - stock.on_chip_bytes == 32 * 16 * 16 + 2 * 256


def test_text_and_folders_round_trip():
    program = vtakit.assemble(EXAMPLES / "matmul.vta")
    program.save("saved")
    for copy in (vtakit.Program.load("saved"), vtakit.assemble(program.disassemble())):
        assert (len(copy), copy.config, copy.memory) == (
            len(program),
            program.config,
            program.memory,
        )
        assert copy.execute(backend="fast").memory == program.execute().memory
    assert len(program.disassemble(data=False)) < len(program.disassemble())
    assert vtakit.assemble("FINISH", {"LOG_BLOCK": 5}).config["LOG_BLOCK"] == 5


def test_a_race_is_found_and_raised():
    program = vtakit.assemble(EXAMPLES / "race.vta")
    verdict = program.check()
    assert not verdict.ok
    assert [(fault.kind, fault.instructions) for fault in verdict.faults] == [("race", (1, 4))]
    with pytest.raises(vtakit.Fault, match="race: instruction 4") as caught:
        program.execute()
    assert pickle.loads(pickle.dumps(caught.value)).finding == verdict.faults[0]
    assert program.execute(check=False).statistics.cycles > 0


def test_mistakes_are_named():
    with pytest.raises(vtakit.InputError, match="text:2:1"):
        vtakit.assemble("FINISH\nJUMP")
    with pytest.raises(vtakit.InputError, match="give Path"):
        vtakit.assemble("matmul.vta")
    with pytest.raises(vtakit.InputError, match="cannot read"):
        vtakit.assemble(Path("absent.vta"))
    with pytest.raises(vtakit.InputError, match="0 bytes, not 1"):
        vtakit.assemble("FINISH").with_memory(b"x")
    with pytest.raises(vtakit.InputError, match="0 regions"):
        vtakit.assemble("FINISH").execute().read("result")


def test_a_region_whose_memory_is_reused_is_not_read():
    text = """
        .region first at=64 bytes=8
        .region second at=68 bytes=8 since=1
        LOAD UOP
        FINISH"""
    Path("t.vta").write_text(text)
    execution = vtakit.assemble(Path("t.vta")).execute()
    assert execution.read("second").tolist() == [0] * 8
    with pytest.raises(vtakit.InputError, match="'first' is reused for 'second'"):
        execution.read("first")


def test_the_old_hardware_version_gives_a_warning():
    with pytest.warns(vtakit.InputWarning, match="narrower memory_type"):
        vtakit.Config(HW_VER="0.0.1")

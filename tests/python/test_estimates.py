import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from conftest import DIGITS, MODEL, ROOT, command

import vtakit

with (ROOT / "estimate/yosys.csv").open(newline="") as stream:
    SYNTHESES = list(csv.DictReader(stream))

NOTHING = {"pj": 0, "um2": 0, "leakage_uw": 0}
ROUND_TABLE = {
    "name": "round",
    "mac": {"pj": 1, "um2": 100, "leakage_uw": 1000},
    "adder": NOTHING | {"pj": 2},
    "multiplier": NOTHING | {"pj": 30},
    "flip_flop_um2": 0,
    "bus_um2_per_bit": 10,
    "dram_pj_per_byte": 50,
    "sram": [
        {"rows": 512, "read_pj": 1, "write_pj": 10, "um2": 1, "leakage_uw": 0},
        {"rows": 2048, "read_pj": 3, "write_pj": 30, "um2": 1, "leakage_uw": 0},
    ],
}


def table_with(**changes):
    table = {key: value for key, value in (ROUND_TABLE | changes).items() if value is not None}
    Path("table.json").write_text(json.dumps(table))
    return "table.json"


@pytest.mark.parametrize("row", SYNTHESES, ids=lambda row: row["settings"])
def test_the_fpga_estimate_is_near_yosys(row):
    area = vtakit.Config(**dict(word.split("=") for word in row["settings"].split())).area()
    for figure, tolerance in {"luts": 0.1, "flip_flops": 0.1, "dsps": 0.05, "brams": 0.05}.items():
        assert getattr(area, figure) == pytest.approx(float(row[figure]), rel=tolerance), figure


def test_a_program_costs_what_its_table_says():
    program = vtakit.assemble(ROOT / "examples/assembly/matmul.vta")
    figures = program.execute(technology=table_with()).statistics
    counts, steps = figures.accesses, figures.gemm_steps
    assert (counts["wgt_reads"], counts["macs"]) == (steps, 256 * steps)
    assert counts["dram_bytes_written"] == figures.bytes_stored == 16 * 32
    picojoules = {
        "array": 256 * steps,
        "alu": 2 * counts["lane_operations"] + 30 * counts["lane_multiplications"],
        # Beyond the table's last size; two banks are read together.
        "uop": 8 * 3 * counts["uop_reads"] + 4 * 30 * counts["uop_writes"],
        # 1,024 rows lie halfway between its sizes.
        "wgt": 256 * (2 * steps + 20 * counts["wgt_writes"]),
        "inp": 16 * (3 * steps + 30 * counts["inp_writes"]),
        "acc": 64 * (3 * counts["acc_reads"] + 30 * counts["acc_writes"]),
        "out": 16 * (3 * counts["out_reads"] + 30 * counts["out_writes"]),
        "scale": 0,
        "table": 0,
        "dram": 50 * (counts["dram_bytes_read"] + 16 * 32),
        # 256 mW, for 10 ns a cycle.
        "leakage": 2560 * figures.cycles,
    }
    assert {k: 1e12 * v for k, v in figures.energy.components.items()} == pytest.approx(picojoules)
    assert 1e12 * figures.energy.joules == pytest.approx(sum(picojoules.values()))
    queues = 3 * 512 * (128 + 32 + 2 * 17) / 8
    assert 1e6 * figures.area.mm2 == pytest.approx(256 * 100 + 64 * 10 + 480 * 1024 + queues)
    um2 = {name: 1e6 * mm2 for name, mm2 in figures.area.components.items()}
    buffers = {"uop": 32, "wgt": 256, "inp": 32, "acc": 128, "out": 32}
    assert um2 == pytest.approx(
        {"array": 256 * 100, "alu": 0, "queues": queues, "flip_flops": 0, "bus": 64 * 10}
        | {name: 1024 * kib for name, kib in buffers.items()}
    )
    assert (figures.technology, figures.area) == ("round", vtakit.Config().area("table.json"))


def test_the_core_leaks_while_it_waits_for_a_launch(samples):
    model = vtakit.Model(MODEL, {"LAUNCH_US": 500})
    figures = model.run(samples[:2], technology=table_with()).statistics
    seconds = figures.cycles / 2 / 1e8 + 500e-6
    assert figures.energy.components["leakage"] == pytest.approx(0.256 * seconds)


@pytest.mark.parametrize("config", [{}, {"ISA": "vtax"}, {"TARGET": "pynq"}], ids=str)
def test_the_energy_is_one_samples_and_the_sum_of_its_layers(config, samples):
    model = vtakit.Model(MODEL, config)
    one, three = (model.run(samples[:count]).statistics for count in (1, 3))
    assert 1e9 * three.energy.joules == pytest.approx(1e9 * one.energy.joules)
    assert three.accesses == {name: 3 * count for name, count in one.accesses.items()}
    for name, joules in three.energy.components.items():
        of_layers = sum(layer.energy.components[name] for layer in three.layers)
        assert 1e9 * of_layers == pytest.approx(1e9 * joules), name
    for layer in three.layers:
        assert (layer.energy.joules > 0) == (layer.launch is not None)

    untimed = model.run(samples[0], backend="fast").statistics.energy
    assert untimed.joules is None
    assert (
        untimed.components | {"leakage": one.energy.components["leakage"]} == one.energy.components
    )


def test_the_commands_show_the_estimates():
    Path("shipped.json").write_text(command("technology").stdout)
    outcome = command("run", MODEL, "--technology", "shipped.json", "--json", "run.json")
    figures = vtakit.Statistics.from_json(Path("run.json").read_text())
    assert figures.energy == vtakit.Model(MODEL).run().statistics.energy
    assert re.search(rf"\ntotal +device .* {1e6 * figures.energy.joules:.2f}\n", outcome.stdout)
    assert f"Estimated energy: {1e3 * figures.energy.joules:.4g} mJ: " in outcome.stdout

    alone = command("area", "--json", "area.json").stdout
    assert f"{figures.area.mm2:.2f} mm2 in 40 nm; or {figures.area.luts:,} LUTs" in alone
    assert f"that area: {figures.area.components['wgt'] / figures.area.mm2:.1%} wgt, " in alone
    assert alone in outcome.stdout
    assert vtakit.Area(**json.loads(Path("area.json").read_text())["area"]) == figures.area

    for words in (["area"], ["run", MODEL]):
        refused = command(*words, "--technology", "shipped.json", "--json", "shipped.json")
        assert (refused.returncode, "input" in refused.stderr) == (2, True)
    with pytest.raises(vtakit.InputError, match="input"):
        vtakit.Model(MODEL).run(technology="shipped.json", report="shipped.json")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"mac": None}, "mac is missing"),
        ({"macs": NOTHING}, 'unknown key "macs"'),
        ({"name": 40}, "name must be a text"),
        ({"name": "\x1b[2J"}, "must be printable"),
        ({"name": "40\0nm"}, "must be printable"),
        ({"mac": 1}, "mac: it must be an object with pj, um2"),
        ({"adder": NOTHING | {"pj": "0,2"}}, 'adder: pj is "0,2", but must be a number'),
        ({"dram_pj_per_byte": -1}, "dram_pj_per_byte is -1"),
        ({"flip_flop_um2": 1e300}, "must be a number from 0 to"),
        ({"sram": []}, "sram must be a list"),
        ({"sram": ROUND_TABLE["sram"][::-1]}, "sram, entry 2: it must have more rows"),
        ({"sram": [ROUND_TABLE["sram"][0] | {"rows": 0}]}, "entry 1: rows is 0"),
    ],
)
def test_a_bad_table_is_refused(changes, message):
    with pytest.raises(vtakit.InputError, match=f"table.json: .*{message}"):
        vtakit.Config().area(table_with(**changes))


def test_a_model_needs_no_input_to_give_its_figures():
    given = vtakit.Model(MODEL).run(np.load(DIGITS / "sample.npy")).statistics
    result = vtakit.Model(MODEL).run()
    assert (result.outputs, result.statistics.layers) == ((), given.layers)
    outcome = command("run", MODEL)
    assert f"{given.cycles:,} cycles" in outcome.stdout
    assert "Output" not in outcome.stdout
    refused = command("run", MODEL, "-o", "out.npy")
    assert (refused.returncode, "-o needs -i" in refused.stderr) == (2, True)

"""Sweeps over several models, their fronts and limits, and what they show."""

import csv
import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import MODEL, command, seen_in_a_browser
from test_figures import Chain

import vtakit
from vtakit.sweeps.plot import draw

PROBE = Path(__file__).with_name("sweep_probe.js")
GRID = {
    "ISA": ["vta", "vtax"],
    "LOG_BLOCK": [3, 4, 5],
    "LOG_BUS_WIDTH": [6, 7],
    "CLOCK_MHZ": [100, 800],
}


def sweep(models, grid=GRID, **options):
    with ThreadPoolExecutor(1) as one:
        return vtakit.sweep(models, grid, executor=one, **{"check": False} | options)


def beats(a, b, costs):
    pairs = list(zip(costs(a), costs(b), strict=True))
    return all(x <= y for x, y in pairs) and any(x < y for x, y in pairs)


def unbeaten(rows, costs):
    return [row for row in rows if not any(beats(other, row, costs) for other in rows)]


@pytest.fixture
def chain():
    return Chain(16, 4).quantize().conv(32, 3).save()[0]


@pytest.fixture(scope="module")
def table():
    return sweep(MODEL)


def test_a_frame_is_the_weighted_sum_of_its_models(chain):
    grid = {"LOG_BATCH": [0, 1], "LAUNCH_US": [0, 500]}
    weights = {MODEL: 2, chain: 0.5}
    for row in sweep(weights, grid, output="out"):
        runs = {w: vtakit.Model(m, row.settings).run().statistics for m, w in weights.items()}
        lanes = 2 ** row.settings["LOG_BATCH"]

        def total(of, runs=runs):
            return sum(weight * of(figures) for weight, figures in runs.items())

        assert row.seconds == pytest.approx(total(lambda run: run.latency_seconds) / lanes)
        # Half a sample still waits for a whole pass.
        waits = 2 / lanes * runs[2].latency_seconds + runs[0.5].latency_seconds
        assert row.latency_seconds == pytest.approx(waits)
        assert row.launches == total(lambda run: run.launches) / lanes
        assert row.joules == pytest.approx(total(lambda run: run.energy.joules), rel=1e-4)
        assert row.cycles == pytest.approx(total(lambda run: run.cycles) / lanes, abs=2)
        moved = total(lambda run: run.bytes_loaded + run.bytes_stored) / lanes
        assert row.bandwidth_mbps == pytest.approx(moved / row.device_seconds / 1e6, rel=1e-4)
        rescale = total(lambda run: run.cycle_split.rescale) / lanes
        assert row.rescale_cycles == pytest.approx(rescale, abs=2)
        assert (row.mm2, row.luts, row.exact) == (runs[2].area.mm2, runs[2].area.luts, None)
        assert row.models["digits"].cycles == runs[2].cycles // lanes
        assert (row.bottleneck == "launches") == (row.settings["LAUNCH_US"] > 0)
    assert ",digits.fps,digits.joules,chain.cycles," in Path("out/sweep.csv").read_text()


def test_a_models_frame_rate_is_maximised(chain):
    table = sweep([MODEL, chain], {"CLOCK_MHZ": [100, 200]}, front="chain.fps")
    assert [row.label for row in table.front] == ["CLOCK_MHZ=200"]


def test_a_limit_on_a_model_with_a_space_in_its_name_is_counted_whole(chain):
    shutil.copy(MODEL, "my digits.tflite")
    text = str(sweep(["my digits.tflite", chain], {"LOG_BLOCK": 4}, limits="my digits.fps>=1e9"))
    assert "Over the limits: 1 breaks my digits.fps>=1000000000\n" in text
    assert "nearest to my digits.fps" in text


WITH_AND_WITHOUT_MUL = {
    "TARGET": ["sim", "pynq"],
    "DRAM_MBPS": 0,
    "DRAM_BURST_NS": 0,
    "LAUNCH_US": 0,
}


def test_a_small_weight_hides_no_work_on_the_host():
    each, rare = (sweep({MODEL: weight}, WITH_AND_WITHOUT_MUL) for weight in (1, 0.01))
    assert [row.rank for row in rare] == [row.rank for row in each] == [1, 2]
    assert [100 * row.host_layers for row in rare] == pytest.approx([r.host_layers for r in each])


def test_a_front_that_wins_by_work_on_the_host_says_so():
    whole, _ = sweep(MODEL, WITH_AND_WITHOUT_MUL)
    warning = f"Rank 1 leaves the host more work than {whole.label} does."
    for goal in ({"front": "seconds"}, {"limits": f"cycles<={whole.cycles - 1}"}):
        table = sweep(MODEL, WITH_AND_WITHOUT_MUL, **goal)
        assert warning in str(table)
    table.write_html("page.html")
    assert warning in seen_in_a_browser(Path("page.html"), PROBE)["goals"]
    assert "the host" not in str(sweep(MODEL, WITH_AND_WITHOUT_MUL, front="host_layers"))


def test_a_frame_waits_for_whole_passes():
    base = {"LAUNCH_US": 100}
    table = sweep({MODEL: 101}, {"LOG_BATCH": [0, 1, 2]}, base=base, limits="latency_seconds<=0.01")
    for row, passes in zip(table, (101, 51, 26), strict=True):
        one = vtakit.Model(MODEL, base | row.settings).run().statistics
        assert row.latency_seconds == pytest.approx(passes * one.latency_seconds)
    assert [row.launches for row in table] == [101, 50.5, 25.25]
    assert [row.label for row in table if not row.over_limit] == ["LOG_BATCH=2"]


def test_a_memory_without_a_cap_is_the_dearest():
    grid = {"DRAM_MBPS": [0, 100, 1000]}
    table = sweep(MODEL, grid, front=["seconds", "DRAM_MBPS"])
    assert table.front[-1].label == "DRAM_MBPS=100"
    assert "DRAM_MBPS=1000" in [row.label for row in table.front]
    assert "DRAM_MBPS" not in [axes.get_xlabel() for axes in draw(table.rows, table._goals).axes]
    for limit, kept in (("DRAM_MBPS<=500", [100]), ("DRAM_MBPS>=500", [0, 1000])):
        rows = sweep(MODEL, grid, limits=limit)
        assert [row.settings["DRAM_MBPS"] for row in rows if not row.over_limit] == kept


def test_a_latency_in_cycles_has_its_nanoseconds():
    table = sweep(MODEL, {"DRAM_LATENCY_NS": [0, 100]}, limits="DRAM_LATENCY_NS<=239")
    assert [bool(row.over_limit) for row in table] == [True, False]
    assert "1 breaks DRAM_LATENCY_NS<=239" in str(table)


def test_a_limit_that_none_keeps_has_its_nearest_config():
    table = sweep(MODEL, {"LOG_WGT_BUFF_SIZE": [16, 14]}, limits=["mm2<=0.1", "MAX_BURST<=4"])
    assert str(table).endswith(
        f"limits.\n  nearest to mm2<=0.1: {table.rows[1].mm2:.3g}, with LOG_WGT_BUFF_SIZE=14"
    )


def test_a_starved_bus_is_the_bottleneck():
    free, starved = sweep(MODEL, {"DRAM_LATENCY": 1, "DRAM_MBPS": [0, 20]})
    assert free.bottleneck != starved.bottleneck == "memory"
    assert 15 < starved.bandwidth_mbps <= 20


def test_the_front_is_over_seconds_area_and_energy(table):
    possible = [row for row in table if row.possible]
    best = unbeaten(possible, lambda row: (row.seconds, row.mm2, row.joules))
    assert table.front == sorted(best, key=lambda row: row.seconds)
    assert [row.rank for row in table.front] == list(range(1, len(best) + 1))
    # A faster clock wins, and a wider bus is not free.
    assert {row.settings["CLOCK_MHZ"] for row in best} == {800}
    assert {row.settings["LOG_BUS_WIDTH"] for row in best} == {6, 7}


def test_the_user_names_the_front_and_its_limits(table):
    least = sorted(row.fps for row in table if row.possible)[3]
    limits = [f"fps >= {least}", "LOG_BUS_WIDTH<=6"]
    named = sweep(MODEL, front=["luts", "fps", "CLOCK_MHZ"], limits=limits, chip="XC7Z020")
    within = [
        row
        for row in named
        if row.possible
        and row.fps >= least
        and row.settings["LOG_BUS_WIDTH"] == 6
        and (row.luts <= 53_200 and row.dsps <= 220 and row.brams <= 140)
    ]
    assert [row for row in named if row.possible and not row.over_limit] == within
    best = unbeaten(within, lambda row: (row.luts, -row.fps, row.settings["CLOCK_MHZ"]))
    assert [row for row in named if row.pareto] == best
    assert "break dsps<=220" in str(named)
    none = str(sweep(MODEL, {"LOG_BLOCK": 4}, limits="mm2<=0"))
    assert none.startswith("1 config: ")
    assert "No config is within the limits." in none
    assert "Smaller buffers take less" in none
    assert "Smaller" not in str(sweep(MODEL, {"LOG_WGT_BUFF_SIZE": 14}, limits="mm2<=0"))


def test_the_summary_names_the_keys_that_the_grid_leaves_alone():
    grid = {"LOG_BLOCK": [4, 5]}
    assert "also has" not in str(sweep(MODEL, grid))
    text = str(sweep(MODEL, grid, base={"LOG_BLOCK": 5, "LOG_ACC_BUFF_SIZE": 15}))
    assert "\nEach config below also has LOG_ACC_BUFF_SIZE=15\n" in text


def test_another_technology_needs_no_new_measurement():
    (before,) = sweep(MODEL, {"LOG_BLOCK": 4}, output="out")
    journal = Path("out/journal.jsonl").read_text()
    prices = json.loads(command("technology").stdout) | {"dram_pj_per_byte": 1000}
    Path("dear.json").write_text(json.dumps(prices))
    (after,) = sweep(MODEL, {"LOG_BLOCK": 4}, output="out", technology="dear.json")
    assert after.joules > 2 * before.joules
    assert Path("out/journal.jsonl").read_text() == journal

    (checked,) = sweep(MODEL, {"LOG_BLOCK": 4}, output="out", check=True)
    assert (before.exact, checked.exact) == (None, True)
    assert vars(checked) | {"exact": None} == vars(before)


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([], {}, "needs a model"),
        ([MODEL, str(MODEL)], {}, "given twice"),
        ({MODEL: 0}, {}, "must be over 0"),
        ({MODEL: float("nan")}, {}, "must be over 0"),
        ({MODEL: "2"}, {}, "must be over 0"),
        (MODEL, {"front": ["speed"]}, "'speed' is no column"),
        (MODEL, {"front": ["bottleneck"]}, "no column of numbers"),
        (MODEL, {"front": []}, "needs a column"),
        (MODEL, {"limits": ["fps=30"]}, "is no limit"),
        (MODEL, {"limits": ["luts<=53,200"]}, "is no limit"),
        (MODEL, {"limits": {"fps": 30}}, "list of texts"),
        (MODEL, {"chip": "xc7"}, "unknown chip"),
        (MODEL, {"technology": "absent.json"}, "absent.json"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(models, options, message):
    with pytest.raises(vtakit.InputError, match=message):
        sweep(models, output="out", **options)
    assert not Path("out").exists()


def test_the_command_takes_a_suite(chain):
    grid = ("--grid", "LOG_BLOCK=4,5", "-j", "1")
    options = ("--weights", "3,1", "--front", "chain.seconds,dsps", "--limit", "digits.fps>=1")
    outcome = command("sweep", MODEL, chain, *grid, *options, "--no-check")
    assert "2 with outputs unchecked" in outcome.stdout
    assert "over chain.seconds, dsps, within digits.fps>=1" in outcome.stdout
    with Path("sweep/sweep.csv").open(newline="") as stream:
        for row in csv.DictReader(stream):
            assert int(row["cycles"]) == 3 * int(row["digits.cycles"]) + int(row["chain.cycles"])
    for bad in (["--weights", "1"], ["-i", "input.npy"]):
        outcome = command("sweep", MODEL, chain, *grid, *bad)
        assert (outcome.returncode, outcome.stderr.count("\n")) == (2, 1), outcome.stderr


def test_the_front_stays_in_view_and_its_labels_apart():
    crowded = sweep(MODEL, {"LOG_BLOCK": range(4, 30), "DRAM_LATENCY": [24, 25, 26]}, front="mm2")
    lines = str(crowded).splitlines()
    assert len(crowded.impossible) > len(lines) * 3
    assert lines[-1].endswith(crowded.front[-1].label)
    figure = draw(crowded.rows, crowded._goals)
    figure.draw_without_rendering()
    for axes in figure.axes:
        boxes = [label.get_window_extent() for label in axes.texts]
        assert boxes
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_the_page_shows_any_column_and_text_as_text(chain):
    name = "=<img src=x>$^$<!--%STYLE%" + 20 * "long"
    shutil.copy(chain, f"{name}.onnx")
    markup = "</script><script>document.body.remove()</script>"
    prices = json.loads(command("technology").stdout) | {"name": markup}
    Path("prices.json").write_text(json.dumps(prices))
    grid = [GRID, {"TARGET": "pynq"}]
    front = ["seconds", "mm2", f"{name}.joules"]
    table = sweep(
        [MODEL, f"{name}.onnx"],
        grid,
        front=front,
        limits="luts<=100000",
        output="out",
        technology="prices.json",
    )
    with Path("out/sweep.csv").open(newline="") as stream:
        heading = next(csv.reader(stream))
    assert f"'{name}.fps" in heading

    seen = seen_in_a_browser(Path("out/sweep.html"), PROBE)
    assert (seen["flaws"], seen["loading"]) == ([], 0)
    assert name in seen["subject"]
    assert markup in seen["subject"]
    assert table.impossible[0].reason in seen["impossible"]
    assert seen["columns"] == [each.lstrip("'") for each in heading if each != "reason"]
    assert (seen["points"], seen["front"]) == (len(table) - len(table.impossible), len(table.front))
    assert seen["tip"].startswith(table.front[0].label)
    assert f"bottleneck: {table.front[0].bottleneck}" in seen["tip"]
    assert seen["chosen"].replace("--set ", "") == table.front[-1].label
    assert len(seen["frontAcross"]) == len(table.front)
    assert np.all(np.diff(seen["frontAcross"]) >= 0)


def test_the_page_gives_all_settings_of_a_machine():
    # The base is impossible without the grid, and overrides what its TARGET implies.
    base = {"TARGET": "pynq", "LAUNCH_US": 0, "LOG_BLOCK": 3, "DRAM_LATENCY_NS": 100}
    base |= {"LOG_INP_BUFF_SIZE": 13, "LOG_WGT_BUFF_SIZE": 14}
    grid = {"LOG_ACC_BUFF_SIZE": 15, "DRAM_MBPS": [0, 100]}
    table = sweep(MODEL, grid, base=base, front=["DRAM_MBPS", "seconds"])
    table.write_html("page.html")
    seen = seen_in_a_browser(Path("page.html"), PROBE)
    settings = dict(word.split("=") for word in seen["chosen"].split()[1::2])
    assert vtakit.Config(**settings) == vtakit.Config(**base, LOG_ACC_BUFF_SIZE=15, DRAM_MBPS=0)
    assert (seen["flaws"], seen["upTicks"]) == ([], ["100", "no cap"])

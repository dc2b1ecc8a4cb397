import csv
import json
import os
import re
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND, DIGITS, MODEL, ROOT, case_folder, command
from distributed import Client, LocalCluster

import vtakit
from vtakit.sweeps.goals import pareto_front
from vtakit.sweeps.plot import draw
from vtakit.sweeps.workers import local_processes

GRID = {"LOG_BLOCK": [3, 4, 5], "DRAM_LATENCY": [24, 100]}


class Counting(ThreadPoolExecutor):
    """Counts its tasks, and is interrupted after `limit` of them."""

    def __init__(self, limit=None):
        super().__init__(1)
        self.tasks, self.limit = 0, limit

    def submit(self, function, *arguments):
        def interrupt():
            time.sleep(0.5)
            raise KeyboardInterrupt

        self.tasks += 1
        if self.limit is not None and self.tasks > self.limit:
            return super().submit(interrupt)
        return super().submit(function, *arguments)


def rows_of(file):
    with Path(file).open(newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as workers:
        yield workers


def test_each_row_is_what_a_run_gives(samples, expected):
    table = vtakit.sweep(MODEL, GRID, samples[:2], expected=[expected[:2]], output="out")
    assert [row.label for row in table.impossible] == [
        "LOG_BLOCK=3 DRAM_LATENCY=24",
        "LOG_BLOCK=3 DRAM_LATENCY=100",
    ]
    assert "overflows" in table.impossible[0].reason
    for row, written in zip(table.rows[2:], rows_of("out/sweep.csv")[2:], strict=True):
        alone = vtakit.Model(MODEL, row.settings).run(samples[0]).statistics
        for key in ("cycles", "device_seconds", "launches", "host_layers", "host_macs"):
            assert getattr(row, key) == getattr(alone, key) == float(written[key])
        assert row.exact
        assert row.multipliers == 4 ** row.settings["LOG_BLOCK"]
        assert (written["cycles"], written["pareto"]) == (str(row.cycles), str(row.pareto))
    assert table.front[0].settings["DRAM_LATENCY"] == 24
    assert Path("out/sweep.png").read_bytes().startswith(b"\x89PNG")


def test_resnet8_gives_one_table_locally_and_on_dask(cluster):
    folder = case_folder("networks/resnet8")
    grid = {
        "LOG_BLOCK": [3, 4, 5],
        "LOG_BATCH": [0, 1],
        "LOG_INP_BUFF_SIZE": [12, 14],
        "LOG_WGT_BUFF_SIZE": [14, 16],
        "LOG_ACC_BUFF_SIZE": [14, 16],
    }
    arguments = (folder / "model.tflite", grid, np.load(folder / "samples.npy")[:4])
    expected = [np.load(folder / "samples_expected.npy")[:4]]
    local = vtakit.sweep(*arguments, expected=expected)
    with Client(cluster) as client:
        assert vtakit.sweep(*arguments, expected=expected, executor=client.get_executor()) == local
    assert sum(row.exact is True for row in local) == len(local) == 48


def test_it_resumes_and_measures_nothing_twice(samples):
    with pytest.raises(KeyboardInterrupt):
        vtakit.sweep(MODEL, GRID, output="out", executor=Counting(limit=3))
    journal = Path("out/journal.jsonl")
    journal.write_text(journal.read_text()[:-9])

    rest = Counting()
    assert vtakit.sweep(MODEL, GRID, output="out", executor=rest) == vtakit.sweep(
        MODEL, GRID, executor=Counting()
    )
    assert rest.tasks == 2
    vtakit.sweep(MODEL, [GRID, {"MAX_BURST": 4}], output="out", executor=rest)
    assert rest.tasks == 3
    vtakit.sweep(MODEL, GRID, samples[0], output="out", executor=rest)
    assert rest.tasks == 7

    journal.write_text(json.dumps({"version": 2}))
    with pytest.raises(vtakit.InputError, match="format version 2"):
        vtakit.sweep(MODEL, GRID, output="out")


def test_the_core_is_a_key_of_the_grid():
    vtakit.sweep(MODEL, {"LOG_BLOCK": [4]}, output="out", executor=Counting())
    assert "ISA" not in Path("out/journal.jsonl").read_text()
    # That line is the stock core's, so only the other is measured, and then neither.
    for tasks in (1, 0):
        executor = Counting()
        stock, extended = vtakit.sweep(
            MODEL, {"ISA": ["vta", "vtax"]}, output="out", executor=executor
        )
        assert executor.tasks == tasks
    assert stock.exact
    assert extended.exact
    assert extended.cycles < stock.cycles
    assert extended.on_chip_bytes > stock.on_chip_bytes
    assert command("sweep", MODEL, "--grid", "ISA=vta,vtax", "-o", "out").returncode == 0
    assert [row["ISA"] for row in rows_of("out/sweep.csv")] == ["vta", "vtax"]


@pytest.fixture
def checked_configs(monkeypatch):
    """Those whose outputs a sweep in this process has computed."""
    configs, check = [], vtakit.sweeps.task._checked

    def spy(network, job):
        configs.append(vtakit.Config._of(network.programs()[0].config()))
        return check(network, job)

    monkeypatch.setattr("vtakit.sweeps.task._checked", spy)
    return configs


def test_a_folder_from_before_the_estimates_resumes(checked_configs):
    shutil.copytree(ROOT / "tests/python/stored/sweep-without-estimates", "out")
    old = rows_of("out/sweep.csv")
    grid = {"ISA": ["vta", "vtax"], "LOG_BATCH": [0, 1], "DRAM_LATENCY": [24, 100]}
    table = vtakit.sweep(
        MODEL, grid, np.load(DIGITS / "sample.npy"), output="out", executor=Counting()
    )
    # Those lines are of one sample in two lanes.
    assert [config["LOG_BATCH"] for config in checked_configs] == 4 * [1]
    for row, before, after in zip(table, old, rows_of("out/sweep.csv"), strict=True):
        assert row.exact
        assert row.joules > 0
        assert list(after)[: len(before)] == list(before)
        if row.settings["LOG_BATCH"] == 0:
            assert row.cycles == vtakit.Model(MODEL, row.settings).run().statistics.cycles
        else:
            assert row.cycles < 0.6 * int(before["cycles"])


def test_a_folder_of_the_first_release_resumes(checked_configs):
    stored = ROOT / "tests/python/stored/journal-0.1.0.jsonl"
    Path("out").mkdir()
    journal = Path(shutil.copy(stored, "out/journal.jsonl"))
    grid = {"TARGET": ["sim", "pynq"], "LOG_BLOCK": [4, 5], "DRAM_LATENCY": [24, 100]}
    arguments = (MODEL, grid, np.load(DIGITS / "sample.npy"))

    rest = Counting()
    resumed = vtakit.sweep(*arguments, output="out", executor=rest)
    assert resumed == vtakit.sweep(*arguments, executor=Counting())
    # Only pynq's work has changed.
    assert [config["TARGET"] for config in checked_configs[:-8]] == 4 * ["pynq"]
    completed = journal.read_text()
    assert completed.startswith(stored.read_text())
    assert vtakit.sweep(*arguments, output="out", executor=rest) == resumed
    assert journal.read_text() == completed


def resume_first_release(lines, grid, sample):
    """From that slice of the stored journal, which must stay as it is."""
    stored = (ROOT / "tests/python/stored/journal-0.1.0.jsonl").read_text().splitlines(True)
    old = "".join(stored[lines])
    Path("out").mkdir()
    Path("out/journal.jsonl").write_text(old)
    table = vtakit.sweep(MODEL, grid, sample, output="out", executor=Counting())
    assert Path("out/journal.jsonl").read_text().startswith(old)
    return table


@pytest.mark.filterwarnings("error::vtakit.InputWarning")
def test_the_first_release_resumes_without_a_line_for_the_default_config(checked_configs):
    grid = {"LOG_BLOCK": 5, "DRAM_LATENCY": [24, 100]}
    table = resume_first_release(slice(2, 4), grid, np.load(DIGITS / "sample.npy"))
    assert ([row.exact for row in table], checked_configs) == ([True, True], [])


def test_lines_of_the_first_release_that_match_nothing_get_a_warning(checked_configs):
    with pytest.warns(vtakit.InputWarning, match="measured anew"):
        resume_first_release(slice(2, 4), {"LOG_BLOCK": 5}, ~np.load(DIGITS / "sample.npy"))
    assert len(checked_configs) == 1


def test_a_resumed_front_has_only_todays_cycles(checked_configs):
    grid = {"LAUNCH_US": [0, 0.01]}
    table = resume_first_release(slice(4), grid, np.load(DIGITS / "sample.npy"))
    free, charged = table
    assert [config["LAUNCH_US"] for config in checked_configs] == [0.01]
    assert free.cycles == charged.cycles
    assert table.front == [free]


@pytest.mark.parametrize("bug", [vtakit.InternalError, vtakit.InputError])
def test_only_what_is_not_supported_makes_a_config_impossible(monkeypatch, bug):
    def fails_with(error):
        def measure(_network, _job):
            raise error("planted")

        monkeypatch.setattr("vtakit.sweeps.task._checked", measure)
        return vtakit.sweep(MODEL, {"MAX_BURST": [8]}, output="out", executor=Counting())

    with pytest.raises(bug, match="planted"):
        fails_with(bug)
    assert [row.reason for row in fails_with(vtakit.UnsupportedError)] == ["planted"]


def test_leaving_work_to_the_host_beats_no_config():
    ideal = {"DRAM_MBPS": 0, "DRAM_BURST_NS": 0, "LAUNCH_US": 0}
    table = vtakit.sweep(MODEL, {"TARGET": ["pynq", "sim"]}, base=ideal, executor=Counting())
    pynq, whole = table
    assert pynq.seconds < whole.seconds
    assert pynq.host_layers > whole.host_layers
    assert table.front == [whole, pynq]
    assert re.search(
        r"seconds.*host_layers.*\n.*TARGET=sim\n.*TARGET=pynq\n\nRank 2 leaves the host more",
        str(table),
    )
    legend = " ".join(text.get_text() for text in draw(table.rows, table._goals).legends[0].texts)
    for row in table:
        assert f"host layers {row.host_layers}," in legend


def test_the_base_counts_only_together_with_the_grid():
    small = {"LOG_INP_BUFF_SIZE": 13, "LOG_WGT_BUFF_SIZE": 14, "LOG_ACC_BUFF_SIZE": 15}
    base = {"LOG_BLOCK": 3, "LOG_BUS_WIDTH": 6}
    table = vtakit.sweep(
        MODEL, small | {"TARGET": ["sim", "intelfocl", "ultra96"]}, base=base, executor=Counting()
    )
    for row in table:
        sample = np.load(DIGITS / "sample.npy")
        assert row.cycles == vtakit.Model(MODEL, base | row.settings).run(sample).statistics.cycles


def test_the_front_keeps_what_nothing_beats():
    points = [(1, 9, 9), (2, 2, 9), (2, 2, 9), (2, 3, 9), (3, 3, 1), (4, 3, 1), (9, 9, 9)]
    assert pareto_front(points) == [(1, 9, 9), (2, 2, 9), (3, 3, 1)]


def test_text_stays_text_in_the_csv():
    vtakit.SweepTable((vtakit.SweepRow({"LOG_BATCH": -1}, reason="=1+1"),)).write_csv("table.csv")
    (row,) = rows_of("table.csv")
    assert (row["reason"], row["LOG_BATCH"], row["cycles"]) == ("'=1+1", "-1", "")


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"LOG_BLOK": [4]}, "unknown config key"),
        ({"LOG_BLOCK": []}, "no values"),
        ({"LOG_BLOCK": [None]}, "no value for"),
        ({"DRAM_LATENCY": range(10**12)}, "over the limit"),
        ([], "empty"),
        ({"ISA": ["vta", "vtx"]}, 'ISA is "vtx", but must be one of vta, vtax'),
        ({"TARGET": ["pinq"]}, 'TARGET is "pinq"'),
        ({"LOG_BLOCK": [4, "five"]}, "LOG_BLOCK is 'five', but must be a number"),
        ({"DRAM_LATENCY": [24, 100], "DRAM_LATENCY_NS": [0, 50]}, "each replaces the other"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(vtakit.InputError, match=message):
        vtakit.sweep(MODEL, grid)


def test_a_float_model_is_refused(float_model):
    with pytest.raises(vtakit.InputError, match="quantise it first"):
        vtakit.sweep("float.onnx", GRID)


def test_the_command(cluster, expected):
    arguments = ("sweep", MODEL, "--grid", "LOG_BLOCK=3..4, 5", "--set", "DRAM_LATENCY=100")
    outcome = command(*arguments)
    assert outcome.returncode == 0
    assert "3 configs: 2 exact, 0 with other outputs, 1 impossible" in outcome.stdout
    assert "LOG_BLOCK=3: impossible config" in outcome.stdout
    assert "2/2" in outcome.stderr
    assert (
        command(*arguments, "--scheduler", cluster.scheduler_address, "-o", "remote").returncode
        == 0
    )
    assert rows_of("remote/sweep.csv") == rows_of("sweep/sweep.csv")

    np.save("wrong.npy", expected[:1] ^ 1)
    outcome = command(*arguments, "-i", DIGITS / "sample.npy", "--expect", "wrong.npy")
    assert (outcome.returncode, "MISMATCH" in outcome.stdout) == (1, True)
    for bad in (
        ["--grid", "LOG_BATCH"],
        ["--grid", "LOG_BATCH=0;1"],
        ["-i", MODEL],
        ["-j", "0"],
        ["-o", MODEL],
    ):
        outcome = command(*arguments, *bad)
        assert (outcome.returncode, outcome.stderr.count("\n")) == (2, 1), outcome.stderr


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_the_command_ends_with_its_workers(ending, status):
    words = [*COMMAND, "sweep", MODEL, "--grid", "DRAM_LATENCY=1..5000"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as child:
        journal = Path("sweep/journal.jsonl")
        while child.poll() is None and not (journal.exists() and journal.stat().st_size > 0):
            time.sleep(0.05)
        child.send_signal(ending)
        try:
            # The pipe stays open for as long as a worker lives.
            errors = child.communicate(timeout=30)[1]
        finally:
            child.kill()
    assert child.returncode == status
    assert ("resumes" in errors) == (ending == signal.SIGINT)
    assert "Traceback" not in errors


def test_a_worker_whose_heap_grows_is_not_replaced():
    def grow():
        os.kept = np.ones(2**29, np.uint8)
        # loky looks at most once a second.
        time.sleep(1.2)

    with local_processes(1, 1) as pool:
        first = pool.submit(os.getpid).result()
        pool.submit(grow).result()
        assert pool.submit(os.getpid).result() == first

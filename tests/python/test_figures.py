"""What a time stands for, what it leaves out, and the shares of the machine."""

import dataclasses
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import DIGITS, MODEL, ROOT, case_folder, command, seen_in_a_browser
from onnx import helper, numpy_helper

import vtakit

WIDE = {"LOG_BLOCK": 6, "LOG_BUS_WIDTH": 7}
CONFIGS = [{}, WIDE, {"LOG_BLOCK": 5, "LOG_BATCH": 1, "DRAM_LATENCY": 1}, {"TARGET": "pynq"}]
on_each_config = pytest.mark.parametrize("config", CONFIGS, ids=str)


class Chain:
    """An ONNX model whose layers each read the one before, with a scale of 1 throughout."""

    def __init__(self, channels, size):
        self.shape, self.channels = (1, channels, size, size), channels
        self.nodes, self.constants, self.last = [], [], "image"
        self.grid = [self.constant(np.float32(1)), self.constant(np.int8(0))]

    def constant(self, values):
        self.constants.append(numpy_helper.from_array(np.array(values), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, op, *inputs, **attributes):
        name = f"{op}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, [self.last, *inputs], [name], name, **attributes))
        self.last = name
        return self

    def weights(self, filters, kernel, dtype):
        shape, self.channels = (filters, self.channels, kernel, kernel), filters
        return self.constant(np.random.default_rng(1).integers(-1, 2, shape).astype(dtype))

    def quantize(self):
        return self.add("QuantizeLinear", *self.grid)

    def conv(self, filters, kernel, **attributes):
        weights = self.weights(filters, kernel, np.int8)
        return self.add("QLinearConv", *self.grid, weights, *self.grid, *self.grid, **attributes)

    def float_conv(self, filters, kernel):
        self.add("DequantizeLinear", *self.grid)
        return self.add("Conv", self.weights(filters, kernel, np.float32), pads=[kernel // 2] * 4)

    def save(self):
        """Writes chain.onnx, and input.npy with three samples for it."""
        self.add("DequantizeLinear", *self.grid)
        ports = [
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
            for name, shape in (("image", self.shape), (self.last, None))
        ]
        graph = helper.make_graph(self.nodes, "chain", *ports, self.constants)
        opsets = [helper.make_opsetid("", 21)]
        onnx.save(helper.make_model(graph, ir_version=10, opset_imports=opsets), "chain.onnx")
        np.save("input.npy", np.ones((3, *self.shape[1:]), np.float32))
        return "chain.onnx", "input.npy"


def figures_of(*arguments):
    outcome = command(*arguments, "--json", "figures.json")
    return outcome.stdout, json.loads(Path("figures.json").read_text())


def test_a_float_layers_macs_are_the_hosts():
    chain = Chain(16, 8).quantize().conv(16, 1).float_conv(256, 7).quantize().conv(16, 1)
    model, samples = chain.save()
    on_device, on_host = 64 * 16 * 16 + 64 * 256 * 16, 64 * 49 * 16 * 256
    text, figures = figures_of("run", model, "-i", samples)

    hosted = [layer for layer in figures["layers"] if layer["where"] == "host"]
    assert (figures["samples"], figures["launches"], figures["host_layers"]) == (3, 2, len(hosted))
    assert (figures["device_macs"], figures["host_macs"]) == (on_device, on_host)
    assert figures["macs"] == 3 * (on_device + on_host)
    assert figures["host_elements"] >= 64 * 256
    assert [layer["launch"] for layer in figures["layers"] if layer["macs"]] == [0, None, 1]
    assert all(layer["use"] is None for layer in hosted)
    cycles = figures["cycles"] // 3
    assert figures["device_seconds"] == pytest.approx(3 * cycles / 100e6)
    assert figures["use"]["macs"] == pytest.approx(on_device / 256 / cycles)

    assert re.search(
        rf"\ntotal +device +{on_device:,} +{cycles:,} .*\ntotal +host +{on_host:,} ", text
    )
    assert "MHz, on the device alone, in 2 launches\n" in text
    assert re.search(rf"not in that time: {len(hosted)} layers \(.*with {on_host:,} MACs", text)
    untimed, _ = figures_of("run", model, "-i", samples, "--backend", "fast")
    assert re.search(rf"2 launches.*\nLeft on the host: .* {on_host:,} MACs", untimed)


def test_the_counts_are_zero_where_there_is_nothing(float_model):
    vtakit.assemble(ROOT / "examples/assembly/matmul.vta").save("program")
    layer = ("conv", "--input", "1x4x4x16", "--filters", "16", "--kernel", "1")
    for arguments, launches in ((layer, 1), (("exec", "program"), 1), (("check", "program"), 0)):
        _, figures = figures_of(*arguments)
        assert [figures[key] for key in ("launches", "host_layers", "host_macs")] == [
            launches,
            0,
            0,
        ]

    figures = vtakit.Model("float.onnx").run(float_model).statistics
    assert (figures.launches, figures.device_macs, figures.use) == (0, 0, None)
    assert (figures.host_layers, 16 * figures.host_macs) == (len(figures.layers), figures.macs)


def test_idle_multipliers_count_for_gemm_use_alone():
    # 4 of 16 filters, and 12 of 16 channels.
    layer = vtakit.Convolution((1, 8, 8, 12), np.ones((4, 1, 1, 12), np.int8))
    result = layer.run(np.ones((1, 8, 8, 12), np.int8))
    figures = result.statistics
    assert figures.use == figures.layers[0].use
    assert figures.use.gemm == 64 / figures.cycles
    assert figures.use.macs == pytest.approx(figures.use.gemm * 4 * 12 / 256)
    assert re.search(rf" {figures.use.gemm:.1%} +{figures.use.macs:.1%} ", str(result))


@pytest.mark.parametrize("transposed", [False, True])
def test_skipped_macs_are_those_without_a_step(transposed):
    """Where every multiplier has work, the steps tell how many MACs were done."""
    random = np.random.default_rng(3)
    skipped = 0
    for _ in range(20):
        shape = (int(random.integers(1, 3)), *random.integers(5, 9, 2).tolist(), 32)
        layer = vtakit.Convolution(
            shape,
            np.ones((16, *random.integers(1, 4, 2), 32), np.int8),
            stride=random.integers(1, 4, 2).tolist(),
            dilation=random.integers(1, 3, 2).tolist(),
            padding=random.integers(0, 3, 4).tolist(),
            transposed=transposed,
        )
        (figures,) = layer.run(np.ones(shape, np.int8), backend="fast").statistics.layers
        assert figures.macs - figures.skipped_macs == 256 * figures.gemm_steps
        skipped += figures.skipped_macs
    assert skipped > 0


def test_the_taps_in_an_absorbed_pad_are_skipped_too():
    chain = Chain(16, 2).quantize()
    model, samples = chain.add("Pad", chain.constant([0, 0, 1, 1] * 2)).conv(16, 3).save()
    figures = vtakit.Model(model).run(np.load(samples)[0]).statistics
    (layer,) = (layer for layer in figures.layers if layer.macs)
    assert (layer.macs, layer.skipped_macs) == (36 * 256, 20 * 256)


def assert_within_the_machine(model, array, config):
    """Returns the statistics."""
    network = vtakit.Model(model, config)
    result = network.run(np.load(array)[:2], report="page.html")
    figures = result.statistics
    bus = 2 ** network.config["LOG_BUS_WIDTH"] // 8
    cap = network.config["DRAM_MBPS"] / network.config["CLOCK_MHZ"]
    for span in (figures, *figures.layers):
        assert max(span.bytes_loaded, span.bytes_stored) <= bus * span.cycles
        if span.cycles:
            assert 0 <= span.use.macs <= span.use.gemm <= span.use.gemm + span.use.alu <= 1
            moved = span.bytes_loaded + span.bytes_stored
            most = max(cap * span.cycles, moved) if 0 < cap < bus else bus * span.cycles
            assert span.use.read_bus == pytest.approx(span.bytes_loaded / most, rel=1e-12)
            assert span.use.write_bus == pytest.approx(span.bytes_stored / most, rel=1e-12)
    for key in ("bytes_loaded", "bytes_stored", "own_bytes_loaded", "own_bytes_stored"):
        whole = getattr(figures, key.removeprefix("own_"))
        assert sum(getattr(layer, key) for layer in figures.layers) == whole
    assert max(map(float, re.findall(r"([\d.]+)%", str(result)))) <= 100

    # The page draws its table and its roofline from these.
    page = re.search(r'type="application/json">(.*?)</script>', Path("page.html").read_text())
    listed = [each for each in figures.layers if each.where == "host" or each.launch is not None]
    for row, layer in zip(json.loads(page[1])["layers"], listed, strict=True):
        assert (row["name"], row["where"]) == (layer.name, layer.where)
        assert row.get("use") == (layer.use and pytest.approx(dataclasses.asdict(layer.use)))
    return figures


def test_the_page_shows_a_starved_memory_and_the_launches():
    config = {"DRAM_MBPS": 20, "DRAM_BURST_NS": 50, "LAUNCH_US": 1000}
    figures = vtakit.Model(MODEL, config).run(report="page.html").statistics
    # 20 MB/s at 100 MHz are 0.2 bytes a cycle.
    assert figures.use.read_bus == pytest.approx(figures.bytes_loaded / (0.2 * figures.cycles))
    assert 0.5 < figures.use.read_bus + figures.use.write_bus <= 1

    seen = seen_in_a_browser(Path("page.html"), ROOT / "tests/apps/page_probe.js")
    for words in ("share 20 MB/s", "at least 50 ns", "the host 1000 µs"):
        assert words in seen["machine"]
    assert seen["summary"]["latency"] == f"{figures.cycles / 1e5 + 1:#.4g} ms"
    assert seen["roof"] == "256 MACs a cycle, 0.2 bytes a cycle"
    assert seen["points"] > seen["pointsAboveRoof"] == 0


def test_the_summary_has_the_latency_if_launches_cost(samples):
    assert "latency" not in str(vtakit.Model(MODEL).run())
    result = vtakit.Model(MODEL, {"LAUNCH_US": 1000, "LOG_BATCH": 1}).run(samples[:4])
    milliseconds = result.statistics.cycles / 2 / 1e5 + 1
    assert f"1000 us for each launch, the latency is {milliseconds:.4f} ms\n" in str(result)


@on_each_config
def test_no_share_passes_the_whole(config):
    # The first has many taps in the padding, and the second's weights arrive while it computes.
    chain = Chain(64, 8).quantize().conv(64, 7, pads=[3] * 4).conv(64, 2, strides=[8, 8])
    figures = assert_within_the_machine(*chain.save(), config)
    if config == WIDE:
        assert any(layer.own_bytes_loaded > 16 * layer.cycles for layer in figures.layers)
    assert_within_the_machine(MODEL, DIGITS / "sample.npy", config)


@on_each_config
@pytest.mark.parametrize(
    "case",
    [
        "modern/efficientnet",
        "modern/mobilenet_v3",
        "networks/autoencoder",
        "networks/kws",
        "networks/mobilenet_v2",
        "networks/resnet8",
        "networks/resnet18",
        "networks/vww",
        "public/dense_rounding",
    ],
)
def test_no_share_of_a_real_network_passes_the_whole(case, config):
    folder = case_folder(case)
    assert_within_the_machine(folder / "model.tflite", folder / "input.npy", config)


def test_efficientnets_time_tells_what_it_leaves_out():
    folder = case_folder("modern/efficientnet")
    result = vtakit.Model(folder / "model.tflite").run(np.load(folder / "input.npy"))
    # Each of the 49 swishes is one table, and each of the 16 gates a LOGISTIC.
    assert (result.statistics.launches, result.statistics.host_layers) == (66, 65)
    assert "65 layers (49 MUL, 16 LOGISTIC)" in str(result)


def assert_has_all(ours, record, place="the statistics"):
    if isinstance(record, dict):
        members = ours if isinstance(ours, dict) else vars(ours)
        for key, value in record.items():
            name = "each_launch" if key == "launches" and isinstance(value, list) else key
            assert name in members, f"{place} lack {key}"
            assert_has_all(members[name], value, f"{place}.{key}")
    elif isinstance(record, list):
        for i, (item, value) in enumerate(zip(ours, record, strict=True)):
            assert_has_all(item, value, f"{place}[{i}]")
    else:
        assert ours == record, place


def test_pythons_statistics_have_all_that_the_json_has():
    for name in ("matmul", "race"):
        vtakit.assemble(ROOT / f"examples/assembly/{name}.vta").save(name)
    keys = set()
    for arguments in (
        ("run", MODEL, "-i", DIGITS / "samples.npy"),
        ("run", MODEL, "-i", DIGITS / "sample.npy", "--backend", "fast"),
        ("cosim", "matmul"),
        ("exec", "matmul", "--expect", "matmul/dram.bin"),
        ("check", "race", "--portable"),
    ):
        _, record = figures_of(*arguments)
        assert_has_all(vtakit.Statistics.from_json(json.dumps(record)), record)
        keys |= {key for key, value in record.items() if value}
    assert {"cycle_split", "rtl_cycles", "matches", "mismatch", "faults"} <= keys


def test_pythons_statistics_have_the_drivers_list_of_launches():
    backend = f"driver:{vtakit.driver_library()}"
    script = f"import vtakit; vtakit.assemble('FINISH').execute(backend={backend!r})"
    environment = os.environ | {"VTAKIT_STATS": "driver.json"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    text = Path("driver.json").read_text()
    figures = vtakit.Statistics.from_json(text)
    assert_has_all(figures, json.loads(text))
    assert (figures.launches, figures.host_layers) == (1, None)
    assert figures.each_launch[0].cycles == figures.cycles > 0

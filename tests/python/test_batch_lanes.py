"""With LOG_BATCH above 0, samples share the launches."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import MODEL, case_folder, command

import vtakit


@pytest.mark.parametrize("core", [{}, {"ISA": "vtax"}, {"TARGET": "pynq"}], ids=str)
def test_each_doubling_makes_a_sample_cheaper(core, samples, expected):
    cycles = []
    for log_batch in range(3):
        model = vtakit.Model(MODEL, core | {"LOG_BATCH": log_batch})
        one, some = model.run(samples[0]).statistics, model.run(samples[:7])
        np.testing.assert_array_equal(some.output, expected[:7])
        figures, passes = some.statistics, (7, 4, 2)[log_batch]
        assert (figures.samples_at_once, figures.cycles) == (2**log_batch, passes * one.cycles)
        assert (figures.launches, figures.device_macs) == (one.launches, one.device_macs)
        assert figures.latency_seconds == pytest.approx(one.latency_seconds)
        assert 7e9 * figures.energy.joules == pytest.approx(passes * 1e9 * one.energy.joules)
        assert figures.cycle_split.waiting == passes * one.cycle_split.waiting
        assert model.run().statistics.samples == 2**log_batch
        cycles.append(figures.cycles)
    assert cycles[0] > cycles[1] > cycles[2]


@pytest.mark.parametrize("more", [["-j", "1"], ["-j", "3"], ["--dump", "dump"]], ids=" ".join)
def test_the_command_fills_them_too(more, samples, expected):
    np.save("in.npy", samples[:9])
    arguments = ("-i", "in.npy", "-o", "out.npy", "--set", "LOG_BATCH=2", "--json", "run.json")
    assert "9 samples in 3 passes" in command("run", MODEL, *arguments, *more).stdout
    np.testing.assert_array_equal(np.load("out.npy"), expected[:9])
    one = vtakit.Model(MODEL, {"LOG_BATCH": 2}).run(samples[0]).statistics
    assert json.loads(Path("run.json").read_text())["cycles"] == 3 * one.cycles
    assert len(list(Path("dump").glob("0*"))) == 3 * ("--dump" in more)


def test_a_layer_with_several_images_keeps_the_lanes_to_itself():
    random = np.random.default_rng(1)
    weights = random.integers(-128, 128, (8, 3, 3, 8), np.int8)
    images = random.integers(-128, 128, (6, 4, 4, 8), np.int8)
    plain, wide = (
        vtakit.Convolution((3, 4, 4, 8), weights, config={"LOG_BATCH": log_batch}).run(images)
        for log_batch in (0, 1)
    )
    assert (wide.statistics.samples, wide.statistics.samples_at_once) == (2, 1)
    np.testing.assert_array_equal(wide.output, plain.output)


@pytest.mark.parametrize("isa", ["vta", "vtax"])
@pytest.mark.parametrize("case", ["detector", "mobilenet_v3", "segmenter", "transformer"])
def test_no_lane_of_a_real_network_sees_another(case, isa):
    folder = case_folder("modern") / case
    image = np.load(folder / "input.npy")
    both = np.concatenate([np.flip(image, -1), image])
    model = vtakit.Model(folder / "model.tflite", {"ISA": isa, "LOG_BATCH": 1})
    together = model.run(both, backend="fast")
    assert together.statistics.samples_at_once == 2
    first, second = np.split(together.output, 2)
    np.testing.assert_array_equal(first, model.run(both[:1], backend="fast").output)
    np.testing.assert_array_equal(second, np.load(folder / "expected.npy"))

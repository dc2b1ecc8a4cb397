"""Models and single layers."""

import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import DIGITS, MODEL, command

import vtakit


def window_sums(image, weights, stride=1):
    """Without padding, in the widest types."""
    windows = np.lib.stride_tricks.sliding_window_view(image, weights.shape[1:3], axis=(1, 2))
    return np.einsum("nhwcij,fijc->nhwf", windows[:, ::stride, ::stride].astype(float), weights)


def int8s(seed, *shape):
    return np.random.default_rng(seed).integers(-128, 128, shape, np.int8)


def test_a_model_gives_tflites_outputs_and_the_commands_figures(samples, expected):
    result = vtakit.Model(MODEL).run(samples)
    np.testing.assert_array_equal(result.output, expected, strict=True)
    command("run", MODEL, "-i", DIGITS / "samples.npy", "--json", "run.json")
    theirs = vtakit.Statistics.from_json(Path("run.json").read_text())
    ours = result.statistics
    assert (ours.samples, ours.cycles, ours.layers, ours.modules) == (
        100,
        theirs.cycles,
        theirs.layers,
        theirs.modules,
    )
    assert sum(layer.cycles for layer in ours.layers) == ours.cycles > 0


def test_inputs_may_come_in_any_form(samples, expected):
    model = vtakit.Model(MODEL.read_bytes(), {"LOG_BATCH": 1})
    (port,) = model.inputs
    assert (port.shape, port.dtype) == ((1, 8, 8, 1), np.int8)
    some = samples[:6:2]
    reals = port.scale * (some.astype(float) - port.zero_point)
    for form in (
        some,
        np.asfortranarray(some),
        reals,
        reals.tolist(),
        reals.astype(">f4"),
        np.float16(reals),
    ):
        np.testing.assert_array_equal(model.run(form, backend="fast").output, expected[:6:2])


def test_back_ends(samples, expected):
    model = vtakit.Model(MODEL)
    results = [
        model.run(samples[0], backend=name)
        for name in ("model", "rtl", "fast", f"driver:{vtakit.driver_library()}")
    ]
    assert all(np.array_equal(result.output, expected[:1]) for result in results)
    cycles = results[0].statistics.cycles
    assert [result.statistics.cycles for result in results] == [cycles, cycles, None, None]


def test_trace_report_and_dump(samples):
    model = vtakit.Model(MODEL)
    result = model.run(samples[:2], trace=True, report="page.html", dump="dump")
    assert len(result.trace.instructions) == result.statistics.instructions
    assert max(span.end for span in result.trace.spans) == result.statistics.cycles
    assert "wait for memory" in {span.name for span in result.trace.stalls}
    result.trace.save("trace.json")
    assert vtakit.Trace.load("trace.json").spans == result.trace.spans
    assert "<html" in Path("page.html").read_text()
    dumped = vtakit.Program.load("dump/0001")
    assert dumped.execute().memory == Path("dump/0001/expected.bin").read_bytes()
    assert dumped.memory == model.programs()[0].memory


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda m: m.run([0], [0]), "gives 2 arrays"),
        (lambda m: m.run(np.zeros((1, 1, 8, 8), np.int8)), "looks like NCHW"),
        (lambda m: m.run(np.zeros((1, 8, 8, 1), np.uint8)), "the model takes int8"),
        (lambda m: m.run(np.zeros((1, 8, 8, 1), np.int64)), "as int8, or real values as float32"),
        (lambda m: m.run(np.zeros((1, 8, 8, 1), bool)), "the type is bool"),
        (lambda m: m.run(np.zeros((1, 8, 8, 1), complex)), "not complex128"),
        (lambda m: m.run(np.zeros((8, 8, 1), np.int8), backend="slow"), "unknown back end"),
        (
            lambda m: m.run(np.zeros((8, 8, 1), np.int8), backend="fast", trace=True),
            "trace: this needs",
        ),
        (lambda _: vtakit.Model("absent.onnx"), "cannot read absent.onnx"),
        (lambda _: vtakit.Model(b"\xff" * 9), "model"),
        (lambda _: vtakit.Config(LOG_BLOCK=3), "impossible config"),
        (lambda _: vtakit.Config(BLOCK=3), "unknown config key"),
        (lambda _: vtakit.Convolution((1, 1, 1, 1), [[[[300]]]]), "must fit in int8"),
        (lambda _: vtakit.Convolution((1, 1, 1, 1), [[[[0.5]]]]), "must be int8"),
        (lambda _: vtakit.Convolution((1, 1, 1, 1), [1]), "must have 4 axes"),
        (lambda _: vtakit.Convolution((1, 1, 1, 1), [[[[1]]]], padding="full"), "the padding"),
        (lambda _: vtakit.Convolution((1, 1, 1, 2), [[[[1]]]]), "the weight tensor"),
        (lambda m: m.run(np.zeros((8, 8, 1), np.int8)).trace, "trace=True"),
        (lambda m: m.run(np.zeros((8, 8, 1), np.int8), dump=""), "not the name of"),
        (lambda m: vtakit.Model(m), "not the name of"),
        (lambda _: vtakit.Model(MODEL, "vta_config.json"), "Config.load"),
        (lambda _: vtakit.Model(MODEL, input_shapes=(1, 8, 8, 1)), "a shape for each input"),
        (lambda _: vtakit.Config.load(MODEL), "model.tflite: not JSON"),
        (lambda _: vtakit.Convolution((1, 1, 1, 1), [[[[1]]]], stage=0.5), "the stage is"),
        (lambda _: vtakit.Trace("[]").spans, "not a trace"),
    ],
)
def test_bad_input_raises_a_value_error(action, message):
    with pytest.raises(vtakit.InputError, match=message) as caught:
        action(vtakit.Model(MODEL))
    assert isinstance(caught.value, ValueError)


def test_a_config_is_a_value():
    config = vtakit.Config(TARGET="ultra96").replace(LOG_BLOCK=np.int64(5))
    assert (config["LOG_BUS_WIDTH"], config["CLOCK_MHZ"], config.multipliers) == (7, 333, 1024)
    assert vtakit.Config().on_chip_bytes == 1024 * (32 + 32 + 256 + 128 + 32)
    assert vtakit.Config(LOG_BUS_WIDTH=6).replace(TARGET="ultra96")["LOG_BUS_WIDTH"] == 6
    assert repr(config) == "Config(TARGET='ultra96', LOG_BLOCK=5)"
    Path("config.json").write_text(config.to_json())
    assert {config} == {
        pickle.loads(pickle.dumps(config)),
        vtakit.Config.load("config.json"),
        vtakit.Config(**config),
    }


def test_a_layer_with_each_output_stage():
    image, weights, bias = int8s(1, 2, 9, 9, 20), int8s(2, 5, 3, 3, 20), [1, -2, 3, 0, 50]
    padded = np.pad(image.astype(int) - 3, ((0, 0), (1, 1), (1, 1), (0, 0)))
    sums = window_sums(padded, weights, 2).astype(int)

    def output(stage):
        layer = vtakit.Convolution(
            (1, 9, 9, 20), weights, bias, stage=stage, stride=2, padding="same", input_zero_point=3
        )
        return layer.run(image).output

    np.testing.assert_array_equal(output(None), np.int32(sums + bias), strict=True)
    np.testing.assert_array_equal(output(vtakit.Shift(10)), np.clip((sums >> 10) + bias, 0, 127))
    rescale = vtakit.Rescale(2**-10, -5, (-100, 100), "onnx")
    np.testing.assert_array_equal(
        output(rescale), np.clip(((sums + bias + 512) >> 10) - 5, -100, 100)
    )


def test_float_layers_on_views():
    image, weights = np.float32(int8s(1, 1, 6, 6, 20)), np.float32(int8s(2, 7, 3, 3, 20))
    layer = vtakit.FloatConvolution(image.shape, weights, clip=(0, np.inf))
    sums = window_sums(image, weights)
    np.testing.assert_array_equal(layer.run(image), np.maximum(sums, 0))

    array = np.full((1, 9, 4, 8), 1000, np.float32)
    layer.run(
        image.transpose(0, 3, 1, 2), order="nchw", out=array[:, 1:8, :, ::-2], accumulate=True
    )
    np.testing.assert_array_equal(
        array[:, 1:8, :, ::-2], np.maximum(sums + 1000, 0).transpose(0, 3, 1, 2)
    )
    assert (array[..., ::2] == 1000).all()
    with pytest.raises(vtakit.InputError, match="float32"):
        layer.run(image, out=np.zeros(layer.output_shape()))

    pair = layer.then(
        vtakit.FloatConvolution(layer.output_shape(), np.eye(7)[:1].reshape(1, 1, 1, 7), [2])
    )
    np.testing.assert_array_equal(pair.run(image), np.maximum(sums[..., :1], 0) + 2)


def test_threads_share_models_of_different_configs(samples, expected):
    models = [vtakit.Model(MODEL, config) for config in ({}, {"LOG_BLOCK": 5}, {"LOG_BATCH": 1})]
    with ThreadPoolExecutor(6) as threads:
        for result in threads.map(lambda model: model.run(samples), 2 * models):
            np.testing.assert_array_equal(result.output, expected)


def test_models_and_results_can_be_pickled(samples, expected):
    model = pickle.loads(pickle.dumps(vtakit.Model(MODEL, {"LOG_BLOCK": 5})))
    assert model.config["LOG_BLOCK"] == 5
    result = pickle.loads(pickle.dumps(model.run(samples[:1], trace=True)))
    np.testing.assert_array_equal(result.output, expected[:1])


def test_python_exits_cleanly_while_a_daemon_thread_runs():
    script = """
import threading, time, vtakit
def work():
    while True:
        vtakit.assemble("FINISH").execute()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60, check=False).returncode == 0


def test_other_threads_run_meanwhile(samples):
    model, many, steps = vtakit.Model(MODEL), np.tile(samples, (20, 1, 1, 1)), 0
    thread = threading.Thread(target=model.run, args=[many])
    # A thread then gives up the GIL only of its own accord.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    thread.start()
    while thread.is_alive():
        steps += 1
        time.sleep(0)
    sys.setswitchinterval(interval)
    assert steps > 10


# One launch of 2^36 steps, which takes minutes at best.
ENDLESS = """
import sys, vtakit
gemm = "GEMM uop_end=1024 iter_out=128 iter_in=16\\n"
program = vtakit.assemble(gemm * 2**15 + "FINISH")
try:
    print("running", flush=True)
    program.execute(backend=sys.argv[1], check=False)
except KeyboardInterrupt:
    print("then", vtakit.assemble("FINISH").execute(backend=sys.argv[1]).statistics.instructions)
"""


@pytest.mark.parametrize("backend", ["model", "fast", "rtl"])
def test_ctrl_c_stops_a_launch(backend):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS, backend], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            assert child.stdout.readline() == "running\n"
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=20)[0] == "then 1\n"
        finally:
            child.kill()


def test_the_stubs_describe_the_native_module():
    stubs = Path(vtakit.__file__).with_name("_native.pyi").read_text()
    for kind in (value for value in vars(vtakit._native).values() if isinstance(value, type)):
        body = stubs.split(f"class {kind.__name__}:")[1].split("\nclass ")[0]
        assert [name for name in vars(kind) if name[0] != "_" and f"def {name}(" not in body] == []


def test_all_that_is_public_has_a_docstring():
    for name in vtakit.__all__:
        value = getattr(vtakit, name)
        members = [
            m
            for n, m in vars(value).items()
            if n[0] != "_" and (callable(m) or isinstance(m, property))
        ]
        assert all(each.__doc__ for each in [value, *members]), name

"""What a model makes of its arrays and options, through the command and through Python."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from conftest import MODEL, case_folder, command
from onnx_oracle import onnx_runtime
from onnxruntime import quantization
from small_models import assert_all_near, by_command, write_model

import vtakit


def test_every_reported_case_is_right():
    folders = sorted(case_folder("reported").iterdir())
    assert len(folders) >= 9
    for folder in folders:
        (file,) = folder.glob("model.*")
        inputs, expected = (
            [np.load(path) for path in sorted(folder.glob(f"{kind}*.npy"))]
            for kind in ("input", "expected")
        )
        tolerance = json.loads((folder / "case.json").read_text())["tolerance"]
        model = vtakit.Model(file, input_shapes=[array.shape for array in inputs])
        assert_all_near(model.run(*inputs).outputs, expected, tolerance)
        assert_all_near(by_command(file, inputs, len(expected)), expected, tolerance)


LENGTH = "n = Shape<end = 1>(x)"
QUANTISED = "q = QuantizeLinear(x, step, middle) d = DequantizeLinear(q, step, middle)"
# Each is from x, of Nx2x4, to y.
BATCHES = [
    "y = Softmax<axis = 1>(x)",
    "y = MatMul(x, w)",
    "t = Transpose<perm = [0, 2, 1]>(x) y = MatMul(x, t)",
    "r = Reshape(x, rows) s = Unsqueeze(w, i0) p = MatMul(r, s) y = Squeeze(p, i0)",
    "r = Reshape(x, rows) t = Transpose(r) p = MatMul(w, t) y = Transpose(p)",
    "y = Mul(x, step)",
    "y = Flatten(x)",
    "y = ReduceMean(x, i1)",
    "y = ReduceL2(x, m1)",
    "y = LogSoftmax<axis = 1>(x)",
    "g = Gather<axis = 0>(w, i0) y = LayerNormalization(x, g)",
    "y = PRelu(x, step)",
    "y = ReduceMax<keepdims = 0>(x, m1)",
    "y = Concat<axis = 1>(x, x)",
    "y = Slice(x, i1, i2, i1)",
    "y = MaxPool<kernel_shape = [2]>(x)",
    "m = ReduceMean(x, m1) y = Sub(x, m)",
    "r = Reshape(x, rows) y = Gemm(r, w)",
    "t = Transpose(x) s = Softmax<axis = 0>(t) y = Transpose(s)",
    """t = Transpose<perm = [1, 0, 2]>(x) r = Reshape(t, rows) g = Gemm(r, w)
       b = Reshape(g, by_sample) y = Transpose<perm = [1, 0, 2]>(b)""",
    f"{LENGTH} s = Concat<axis = 0>(n, m1) y = Reshape(x, s)",
    "s = Shape<start = 2>(x) f = Cast<to = 1>(s) y = Div(x, f)",
    f"{QUANTISED} y = Add(d, d)",
    "k1, i = TopK(x, i2) y = Identity(k1)",
    "i = ArgMax<axis = 1>(x) y = GatherElements<axis = 1>(x, i)",
    "i = ArgMax<axis = 2>(x) y = Gather(w, i)",
    "c = Less(x, step) y = Where(c, x, step)",
]
NO_BATCHES = [
    "y = Softmax<axis = 0>(x)",
    "y = ReduceMean(x, i0)",
    "y = ReduceSum(x, i0)",
    "y = LogSoftmax<axis = 0>(x)",
    "y = ReduceMax(x)",
    "r = Reshape(x, rows) t = Transpose(r) y = MatMul(r, t)",
    "r = Reshape(x, rows) t = Transpose(r) y = MatMul(t, r)",
    "m = ReduceMean(x, i0) y = Sub(x, m)",
    "y = Concat<axis = 0>(x, x)",
    "y = Pad(x, front)",
    "p = Pad(x, front) y = Slice(p, i0, m1, i0)",
    "y = Slice(x, i0, i4, i0)",
    "y = Slice(x, i0, i300, i0)",
    "y = Slice(x, i1, i300, i0)",
    "e = Constant<value_ints = [-99999999]>() y = Slice(x, m1, e, i0, m1)",
    "y = Gather(x, m1)",
    "k1, i = TopK<axis = 0>(x, i1) y = Identity(k1)",
    "i = ArgMax<axis = 1>(x) y = GatherElements(x, i)",
    "i = ArgMax<axis = 1>(x) y = Gather(x, i)",
    "i = ArgMax<axis = 1>(x) y = Gather<axis = 2>(x, i)",
    "y = Flatten<axis = 0>(x)",
    "y = Squeeze(x)",
    "y = Unsqueeze(x, i0)",
    "y = Transpose<perm = [1, 0, 2]>(x)",
    "t = Transpose<perm = [1, 0, 2]>(x) y = Reshape(t, rows)",
    "r = Reshape(x, by_sample) s = Softmax<axis = 0>(r) y = Reshape(s, rows)",
    "a = Unsqueeze(x, i0) b = Unsqueeze(x, i1) c = Sub(a, b) y = ReduceMax<keepdims = 0>(c, i0)",
    """r = Reshape(x, m1) a = Unsqueeze(r, i0) b = Unsqueeze(a, i0)
       c = Conv<pads = [1, 1]>(b, k) y = Reshape(c, rows)""",
    "t = Transpose(x) p = MaxPool<kernel_shape = [3], pads = [1, 1]>(t) y = Transpose(p)",
    f"{LENGTH} f = Cast<to = 1>(n) y = Div(x, f)",
    f"{LENGTH} y = Cast<to = 1>(n)",
    f"{LENGTH} y = Slice(x, i0, n, i2)",
    "q, s, z = DynamicQuantizeLinear(x) y = DequantizeLinear(q, s, z)",
]


@pytest.mark.parametrize("body", BATCHES + NO_BATCHES)
def test_a_free_axis_0_gives_onnx_runtimes_result_and_is_cut_only_if_a_batch(body):
    file = write_model("float[N, 2, 4] x", body)
    random = np.random.default_rng(2)
    x = random.standard_normal((6, 2, 4), np.float32)
    model = vtakit.Model(file, input_shapes=[x.shape])
    for array in (x, x[:3]):
        result = model.run(array)
        assert_all_near(result.outputs, onnx_runtime(file, array))
        assert result.statistics.samples == (len(array) if body in BATCHES else 1)


@pytest.mark.parametrize(
    ("second", "shape", "samples"), [("M, 4", (3, 4), 3), ("M, 4", (1, 4), 1), ("4", (4,), 1)]
)
def test_an_input_may_be_meant_for_all_rows_of_another(second, shape, samples):
    file = write_model(f"float[N, 4] x, float[{second}] z", "y = Sub(x, z)")
    random = np.random.default_rng(3)
    inputs = [random.standard_normal(each, np.float32) for each in ((3, 4), shape)]
    result = vtakit.Model(file).run(*inputs)
    assert result.statistics.samples == samples
    assert_all_near(result.outputs, onnx_runtime(file, *inputs))
    assert_all_near(by_command(file, inputs), result.outputs, 0)


def test_a_model_is_lowered_anew_from_the_file_that_it_was_made_of():
    file = write_model("float[N] x", "y = Softmax(x)")
    model = vtakit.Model(file)
    write_model("float[N] x", "y = Relu(x)")
    for length in (4, 2, 1, 4):
        np.testing.assert_allclose(model.run(np.ones(length)).output, np.ones(length) / length)
    stacked = model.run(np.ones((3, 4)))
    assert (stacked.statistics.samples, stacked.output.tolist()) == (3, [0.25] * 12)


def test_a_model_without_shapes_proves_its_batch_again_for_a_long_array():
    # Rows so long that the first proof takes fewer of them than the slice keeps.
    model = vtakit.Model(write_model("float[N, 20000] x", "y = Slice(x, i0, i300, i0)"))
    assert model.run(np.zeros((3, 20000), np.float32)).statistics.samples == 3
    assert model.run(np.zeros((301, 20000), np.float32)).output.shape == (300, 20000)


def test_compare_and_sweeps_take_a_dynamically_quantised_batch_whole():
    file = write_model("float[N, 2, 4] x", "y = MatMul(x, w)")
    quantization.quantize_dynamic(file, "int8.onnx")
    x = np.random.default_rng(4).standard_normal((5, 2, 4), np.float32)
    np.save("x.npy", x)
    outcome = command("compare", file, "int8.onnx", "-i", "x.npy", "--json", "compare.json")
    assert outcome.returncode == 0, outcome.stderr
    (exact,), (rounded,) = onnx_runtime(file, x), onnx_runtime("int8.onnx", x)
    error = json.loads(Path("compare.json").read_text())["outputs"][0]["relative_error"]
    assert error == pytest.approx(np.linalg.norm(rounded - exact) / np.linalg.norm(exact), 1e-3)
    (row,) = vtakit.sweep("int8.onnx", {"LOG_BLOCK": [4]}, x, jobs=1)
    assert row.cycles == vtakit.Model("int8.onnx").run(x).statistics.cycles


@pytest.mark.parametrize("stored", [np.uint8, np.int8])
def test_the_oracles_integer_sums_do_not_saturate(stored):
    most = np.iinfo(stored).max
    weights = np.full((4, 4), 127, np.int8)
    port = f"{stored.__name__}[4, 4] x"
    file = write_model(port, "y = MatMulInteger(x, b)", result="int32", b=weights)
    (y,) = onnx_runtime(file, np.full((4, 4), most, stored))
    assert y.tolist() == [[4 * most * 127] * 4] * 4


FACTORS = [
    ((40, 24), (24, 50)),
    ((2, 1, 9, 16), (3, 16, 7)),
    ((2, 5, 8), (8,)),
    ((8,), (2, 8, 5)),
    ((8,), (8,)),
]


def ports_for(kind, shapes):
    return ", ".join(
        f"{kind}{list(shape)} {name}" for name, shape in zip("ab", shapes, strict=True)
    )


@pytest.mark.parametrize("shapes", FACTORS, ids=str)
def test_a_float_product_of_two_tensors_matches_onnx_runtime(shapes):
    file = write_model(ports_for("float", shapes), "y = MatMul(a, b)")
    random = np.random.default_rng(6)
    inputs = [random.standard_normal(shape, np.float32) for shape in shapes]
    assert_all_near(vtakit.Model(file).run(*inputs).outputs, onnx_runtime(file, *inputs))


@pytest.mark.parametrize("shapes", FACTORS, ids=str)
@pytest.mark.parametrize("stored", [np.uint8, np.int8])
def test_a_quantised_product_of_two_tensors_is_that_of_qlinear_mat_mul(stored, shapes):
    random = np.random.default_rng(7)
    kind, limits = stored.__name__, np.iinfo(stored)

    def integers(shape=()):
        return random.integers(limits.min, limits.max, shape, stored, endpoint=True)

    scales = {"sa": np.float32(0.03), "sb": np.float32(0.07), "sy": np.float32(1.5)}
    numbers = scales | {"za": integers(), "zb": integers(), "zy": stored(limits.min + 120)}
    inputs = [integers(shape) for shape in shapes]
    ports = ports_for(kind, shapes)
    body = "y = QLinearMatMul(a, sa, za, b, sb, zb, sy, zy)"
    expected = onnx_runtime(write_model(ports, body, result=kind, **numbers), *inputs)
    qdq = """u = DequantizeLinear(a, sa, za) v = DequantizeLinear(b, sb, zb)
        p = MatMul(u, v) y = QuantizeLinear(p, sy, zy)"""
    for form in (body, qdq):
        model = vtakit.Model(write_model(ports, form, result=kind, **numbers))
        assert_all_near(model.run(*inputs).outputs, expected, 0)


@pytest.mark.parametrize("opset", [10, 18, 19])
@pytest.mark.parametrize("counts_pads", [0, 1])
@pytest.mark.parametrize("form", ["float", "QDQ", "QLinear"])
def test_average_pools_with_ceil_mode_match_onnx_runtime(form, counts_pads, opset):
    attributes = f"""<ceil_mode = 1, count_include_pad = {counts_pads}, kernel_shape = [3, 2],
        strides = [2, 2], pads = [1, 0, 0, 0]>"""
    back = "y = DequantizeLinear(r, step, middle)"
    body = {
        "float": f"y = AveragePool{attributes}(x)",
        "QDQ": f"""{QUANTISED} p = AveragePool{attributes}(d)
            r = QuantizeLinear(p, step, middle) {back}""",
        "QLinear": f"""q = QuantizeLinear(x, step, middle)
            r = com.microsoft.QLinearAveragePool{attributes}(q, step, middle, step, middle)
            {back}""",
    }[form]
    file = write_model("float[1, 2, 5, 5] x", body, opset)
    # Multiples of 12 steps, so that no average needs rounding.
    x = np.float32(np.random.default_rng(5).integers(1, 10, (1, 2, 5, 5)) * 1.5)
    assert_all_near(vtakit.Model(file).run(x).outputs, onnx_runtime(file, x))


def test_pixels_are_refused_as_integers_and_doubted_as_floats(samples):
    (port,) = vtakit.Model(MODEL).inputs
    reals = np.float32(port.scale * (samples.astype(int) - port.zero_point))
    pixels = np.round(16 * reals / reals.max())
    for name, array in {"reals": reals, "pixels": pixels, "int64": np.int64(pixels)}.items():
        np.save(f"{name}.npy", array)
    for words in (["run"], ["sweep", "--grid", "LOG_BLOCK=4", "-j1"]):
        refused, doubted, taken = (
            command(*words, MODEL, "-i", f"{name}.npy") for name in ("int64", "pixels", "reals")
        )
        assert (refused.returncode, doubted.returncode, taken.returncode) == (2, 0, 0)
        assert "quantised values as int8, or real values as float32" in refused.stderr
        assert doubted.stderr.count("vtakit: warning") == doubted.stderr.count("saturate") == 1
        assert "warning" not in taken.stderr
    with pytest.warns(vtakit.InputWarning, match="of the values saturate"):
        vtakit.Model(MODEL).run(pixels)


def test_a_float_input_that_the_model_quantises_is_doubted_too():
    model = vtakit.Model(write_model("float[N, 4] x", f"{QUANTISED} y = Relu(d)"))
    with pytest.warns(vtakit.InputWarning, match="50% of the values saturate.* -16 to 15.88"):
        model.run([[0.0, 1.0, 200.0, 255.0]])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.run([[-16.0, 0.0, 1.0, 16.0]])


def test_every_front_takes_the_arithmetic():
    folder = case_folder("public/dense_rounding")
    file, x = folder / "model.tflite", np.load(folder / "input.npy")
    litert = np.load(folder / "expected_litert.npy")
    assert_all_near(by_command(file, [x]), [np.load(folder / "expected.npy")], 0)
    assert_all_near(by_command(file, [x], 1, "--arithmetic", "litert"), [litert], 0)
    model = pickle.loads(pickle.dumps(vtakit.Model(file, arithmetic="litert")))
    assert_all_near(model.run(x).outputs, [litert], 0)
    sweep = ["sweep", file, "--grid", "LOG_BLOCK=4,5", "-j1", "-i", folder / "input.npy"]
    sweep += ["--expect", folder / "expected_litert.npy"]
    assert [command(*sweep, "--arithmetic", name).returncode for name in ("micro", "litert")] == [
        1,
        0,
    ]


def test_every_front_takes_a_signature():
    folder = case_folder("reported/two_signatures")
    file, x = folder / "model.tflite", np.load(folder / "input.npy")
    with pytest.raises(vtakit.InputError, match="name one of its signatures") as told:
        vtakit.Model(file, signature="lost")
    (other,) = set(str(told.value).rpartition(": ")[2].split(", ")) - {"serving_default"}
    result = vtakit.Model(file, signature=other).run(x)
    assert not np.array_equal(result.output, np.load(folder / "expected.npy"))
    assert_all_near(by_command(file, [x], 1, "--signature", other), result.outputs, 0)


@pytest.mark.parametrize(
    "words", [["run"], ["cosim"], ["compare", MODEL], ["sweep", "--grid", "LOG_BLOCK=4"]]
)
def test_every_command_refuses_a_wrong_signature_or_arithmetic(words):
    for option, message in (("--signature", 'no signature "lost"'), ("--arithmetic", "litert")):
        outcome = command(*words, MODEL, "-i", MODEL.with_name("sample.npy"), option, "lost")
        assert outcome.returncode == 2
        assert message in outcome.stderr


def test_a_layer_rounds_as_litert_does():
    stage = vtakit.Rescale(1 / 98, rounding="litert")
    layer = vtakit.Convolution(
        (1, 1, 1, 1), np.ones((3, 1, 1, 1), int), [49, 245, -245], stage=stage
    )
    assert layer.run([[[[0]]]]).output.ravel().tolist() == [0, 3, -3]

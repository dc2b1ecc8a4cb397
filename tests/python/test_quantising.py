"""Float and mixed models, and `vtakit compare`, against ONNX Runtime and its quantiser."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnx_oracle
import pytest
from conftest import command
from onnxruntime import quantization

import vtakit


class Reader(quantization.CalibrationDataReader):
    def __init__(self, images):
        self.feeds = ({"image": image[None]} for image in images)

    def get_next(self):
        return next(self.feeds, None)


def quantise(images, **options):
    quantization.quantize_static("float.onnx", "int8.onnx", Reader(images), **options)


def onnx_runtime(file, images, tensor=None):
    return onnx_oracle.onnx_runtime(file, images, tensor=tensor)[0]


def places(result):
    return {layer.name: layer.where for layer in result.statistics.layers if layer.macs}


def test_a_float_model_runs_on_the_host(float_model):
    result = vtakit.Model("float.onnx").run(float_model)
    np.testing.assert_allclose(result.output, onnx_runtime("float.onnx", float_model), atol=1e-5)
    assert set(places(result).values()) == {"host"}
    assert "Nothing was offloaded" in str(result)


def test_a_layer_tells_its_shape_on_either_side(float_model):
    quantise(float_model)
    for file in ("float.onnx", "int8.onnx"):
        layers = vtakit.Model(file).run(float_model[:1]).statistics.layers
        shapes = {each.name: each.shape for each in layers if each.macs or each.op == "Add"}
        assert shapes["dense"] == "1x40 to 1x10"
        assert shapes["residual"] == "1x8x8x24, 1x8x8x24 to 1x8x8x24"
        assert shapes["stem"] == "5x5, stride 2x2: 1x32x32x3 to 1x16x16x24"
        assert shapes["depthwise"] == "3x3 depthwise: 1x8x8x24 to 1x8x8x24"


@pytest.mark.parametrize("per_channel", [False, True])
def test_a_float_first_layer_and_an_int8_body_match_to_one_step(float_model, per_channel):
    quantise(float_model, nodes_to_exclude=["stem"], per_channel=per_channel)
    result = vtakit.Model("int8.onnx").run(float_model)
    (step,) = (
        onnx.numpy_helper.to_array(tensor)
        for tensor in onnx.load("int8.onnx").graph.initializer
        if tensor.name == "dense_out_scale"
    )
    steps = (result.output - onnx_runtime("int8.onnx", float_model)) / step
    assert np.abs(np.round(steps)).max() <= 1
    assert places(result) == {"stem": "host"} | dict.fromkeys(
        ["depthwise", "pointwise", "head", "dense"], "device"
    )


def compare():
    outcome = command(
        "compare", "float.onnx", "int8.onnx", "-i", "samples.npy", "--json", "compare.json"
    )
    assert outcome.returncode == 0, outcome.stderr
    return json.loads(Path("compare.json").read_text())


def real_values(images, tensor):
    """Of the quantised model, in either format."""
    graph = onnx.load("int8.onnx").graph
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    writers = {node.output[0]: node for node in graph.node}
    for stored in {f"{tensor}_quantized", f"{tensor}_QuantizeLinear_Output"} & set(writers):
        writer = writers[stored]
        while writer.op_type in ("MaxPool", "Flatten"):
            writer = writers[writer.input[0]]
        name = [name for name in writer.input if name.endswith("_scale")][-1]
        zero_point = constants[name.replace("_scale", "_zero_point")]
        return constants[name] * (
            np.float32(onnx_runtime("int8.onnx", images, stored)) - zero_point
        )
    return onnx_runtime("int8.onnx", images, tensor)


@pytest.mark.parametrize("kind", list(quantization.QuantFormat))
@pytest.mark.parametrize("stored", [quantization.QuantType.QInt8, quantization.QuantType.QUInt8])
def test_compare_gives_the_errors_between_onnx_runtimes_tensors(float_model, kind, stored):
    quantise(float_model, reduce_range=True, quant_format=kind, activation_type=stored)
    figures = compare()
    clips = {"stem_out": (0, None), "depthwise_out": (0, 6), "head_out": (0, None)}
    assert len(figures["layers"]) >= 8
    for layer in figures["layers"]:
        name = layer["name"]
        exact, rounded = (
            np.clip(values, *clips.get(name, (-np.inf, None)))
            for values in (
                onnx_runtime("float.onnx", float_model, name),
                real_values(float_model, name),
            )
        )
        error = np.linalg.norm(rounded - exact) / np.linalg.norm(exact)
        assert error < 0.1
        assert layer["relative_error"] == pytest.approx(error, rel=0.03), name
        assert layer["snr_db"] == pytest.approx(-20 * np.log10(error), abs=0.3)
    classes = [onnx_runtime(file, float_model).argmax(1) for file in ("float.onnx", "int8.onnx")]
    assert figures["outputs"][0]["top1_agreement"] == np.mean(classes[0] == classes[1])


def test_compare_points_at_a_badly_calibrated_layer(float_model):
    quantise(
        float_model,
        extra_options={
            "TensorQuantOverrides": {
                "pointwise_out": [{"rmin": np.float32(-200), "rmax": np.float32(200)}]
            }
        },
    )
    assert compare()["worst"][0] == "pointwise"


# Each is from "image" to "t", which a convolution reads.
AWKWARD = {
    "a dropped Relu behind a float node": """
        c = Conv(image, w)
        n = BatchNormalization(c, one, zero, zero, one)
        t = Relu(n)""",
    "a Relu behind a pool": """
        c = Conv(image, w)
        p = MaxPool<kernel_shape = [1, 2]>(c)
        t = Relu(p)""",
    "tensors that are stored in another order": """
        s = Sigmoid(image)
        t = Mul(image, s)""",
    "a pool with a narrower range than its float input": """
        h = HardSwish(image)
        t = MaxPool<kernel_shape = [5, 5]>(h)""",
}


@pytest.mark.parametrize("body", AWKWARD.values(), ids=AWKWARD)
def test_compare_sees_no_error_that_is_not_there(body):
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 21]>
        net (float[N, 8, 8, 8] image) => (float[N, 8, H, W] y) {{ {body}
            y = Conv(t, w2) }}""")
    random = np.random.default_rng(2)
    constants = {name: random.normal(0, 0.3, (8, 8, 1, 1)) for name in ("w", "w2")}
    for name, values in (constants | {"one": np.ones(8), "zero": np.zeros(8)}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(values), name))
    onnx.save(model, "float.onnx")
    images = random.standard_normal((8, 8, 8, 8), np.float32)
    np.save("samples.npy", images)
    quantise(images)

    errors = {layer["name"]: layer["relative_error"] for layer in compare()["layers"]}
    exact = onnx_runtime("float.onnx", images, "t")
    error = np.linalg.norm(real_values(images, "t") - exact) / np.linalg.norm(exact)
    assert errors["t"] == pytest.approx(error, rel=0.03)
    assert max(errors.values()) < 0.05

"""Writes the ONNX cases: float32 layers, as they are and quantised, with ONNX Runtime's answers.

python make_onnx.py FOLDER
"""

import logging
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
from case_folder import write_case
from onnx_oracle import onnx_runtime
from onnxruntime.quantization import QuantFormat, QuantType, quantize_dynamic, quantize_static

ORACLE = f"ONNX Runtime {onnxruntime.__version__}, graph optimisations off"
SCRATCH = tempfile.TemporaryDirectory()
SOURCE, QUANTISED = Path(SCRATCH.name, "source.onnx"), Path(SCRATCH.name, "quantised.onnx")


def graph(shape, body, ports=None, outputs="float[] y", dtype=np.float32, **constants):
    """A model from `x` to `y`, and an input. A constant that is given as a shape is drawn."""
    random = np.random.default_rng(list(body.encode()))

    def draw(shape, spread=1):
        if dtype == np.float32:
            return random.standard_normal(shape, dtype) * np.float32(spread)
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)

    ports = ports or f"{'float' if dtype == np.float32 else np.dtype(dtype)}{list(shape)} x"
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 17]> case ({ports}) => ({outputs}) {{ {body} }}'
    )
    for name, value in constants.items():
        values = draw(value, np.prod(value[1:]) ** -0.5) if isinstance(value, tuple) else value
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), name))
    return onnx.shape_inference.infer_shapes(model), draw(shape)


def conv(shape, weights, attributes, then=None):
    layer = f"Conv<{attributes}>(x, w, b)"
    body = f"c = {layer} y = {then}" if then else f"y = {layer}"
    return graph(shape, body, w=weights, b=weights[:1])


IMAGE, SAME = (1, 18, 9, 11), "pads = [1, 1, 1, 1]"
LAYERS = {
    "conv3x3": conv(IMAGE, (20, 18, 3, 3), SAME, "Relu(c)"),
    "conv_add": conv(IMAGE, (18, 18, 3, 3), SAME, "Add(c, x)"),
    "pointwise": conv((1, 33, 6, 7), (50, 33, 1, 1), "group = 1"),
    "stem_7x7": conv((1, 3, 30, 30), (24, 3, 7, 7), "pads = [3, 3, 3, 3], strides = [2, 2]"),
    "depthwise": conv(IMAGE, (18, 1, 3, 3), f"{SAME}, group = 18, strides = [2, 2]", "Relu(c)"),
    "depthwise_dilation": conv(IMAGE, (36, 1, 3, 3), "group = 18, dilations = [2, 2]"),
    "dilation": conv(IMAGE, (20, 18, 3, 3), f"{SAME}, dilations = [2, 3]"),
    "groups": conv((2, 18, 6, 7), (21, 6, 3, 3), f"{SAME}, group = 3"),
    "asymmetric_pads": conv(IMAGE, (20, 18, 3, 5), "pads = [0, 3, 2, 1], strides = [2, 1]"),
    "same_upper": conv((1, 18, 8, 10), (20, 18, 3, 3), 'auto_pad = "SAME_UPPER", strides = [2, 2]'),
    "same_lower": conv(IMAGE, (20, 18, 2, 4), 'auto_pad = "SAME_LOWER"'),
    "residual": graph(
        (1, 3, 16, 16),
        f"""s = Conv<{SAME}>(x, w0) r = Relu(s)
        p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r)
        a = Conv<{SAME}>(p, w1) b = Relu(a) c = Conv<{SAME}>(b, w2) d = Add(c, p) e = Relu(d)
        m = GlobalAveragePool(e) f = Flatten(m) y = Gemm<transB = 1>(f, w3, bias)""",
        w0=(16, 3, 3, 3),
        w1=(16, 16, 3, 3),
        w2=(16, 16, 3, 3),
        w3=(10, 16),
        bias=(10,),
    ),
}

S8, U8 = QuantType.QInt8, QuantType.QUInt8
# The format, the types of activations and of weights, and whether each channel has a scale.
QUANTISATIONS = {
    "qdq_s8": ((QuantFormat.QDQ, S8, S8, True), "conv3x3 depthwise dilation residual same_upper"),
    "qdq_u8": ((QuantFormat.QDQ, U8, S8, False), "asymmetric_pads groups residual"),
    "qop_s8": ((QuantFormat.QOperator, S8, S8, False), "same_lower"),
    "qop_u8": ((QuantFormat.QOperator, U8, S8, True), "conv3x3 depthwise_dilation residual"),
    "qop_u8_u8": ((QuantFormat.QOperator, U8, U8, False), "asymmetric_pads"),
}

INTEGER_LAYERS = {
    f"convinteger_{name}": graph(
        IMAGE,
        f"y = ConvInteger<{attributes}>(x, w, x_zero, w_zero)",
        outputs="int32[] y",
        dtype=dtype,
        w=(20, 18, 3, 3),
        x_zero=dtype(zeros[0]),
        w_zero=dtype(zeros[1]),
    )
    for name, dtype, attributes, zeros in (
        ("s8", np.int8, "strides = [2, 2]", (-7, 0)),
        ("u8", np.uint8, SAME, (101, 140)),
    )
}

CEILING = "kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1, count_include_pad = 1"
# Valid models that are easily read wrongly.
ODDITIES = {
    "average_ceil": graph((1, 2, 6, 6), f"y = AveragePool<{CEILING}>(x)"),
    "batch_moves": graph((4, 3), "y = Transpose(x)", "float[N, 3] x"),
    "free_softmax": graph((7,), "y = Softmax(x)", "float[N] x"),
    "free_length": graph(
        (9,),
        "u = Unsqueeze(x, axes) c = Conv(u, w) y = Squeeze(c, axes)",
        "float[N] x",
        w=(1, 1, 3),
        axes=np.int64([0, 1]),
    ),
    "free_height_onnx": graph(
        (6, 5, 1),
        f"t = Transpose<perm = [2, 0, 1]>(x) u = Unsqueeze(t, axes) y = Conv<{SAME}>(u, w)",
        "float[H, W, 1] x",
        w=(2, 1, 3, 3),
        axes=np.int64([0]),
    ),
}


def write(folder, model, x, tolerance):
    onnx.save(model, SOURCE)
    outputs = onnx_runtime(SOURCE, x)
    write_case(folder, "model.onnx", SOURCE.read_bytes(), [x], outputs, ORACLE, tolerance)


def write_quantised(folder, model, x, form, activations, weights, per_channel):
    """ONNX leaves the rounding of a requantised sum open, so one step of the output is allowed."""
    onnx.save(model, SOURCE)
    batches = iter([{"x": x}])
    reader = SimpleNamespace(get_next=lambda: next(batches, None))
    types = {"activation_type": activations, "weight_type": weights}
    quantize_static(SOURCE, QUANTISED, reader, form, per_channel=per_channel, **types)
    model = onnx.load(QUANTISED)
    (last,) = (node for node in model.graph.node if "y" in node.output)
    (step,) = (each for each in model.graph.initializer if each.name == last.input[1])
    write(folder, model, x, 1.001 * onnx.numpy_helper.to_array(step).item())


def write_two_readers(folder):
    """A convolution and a transpose read what one DynamicQuantizeLinear writes."""
    body = "y = Conv(x, w) t = Transpose<perm = [0, 2, 3, 1]>(x) z = MatMul(t, m)"
    model, x = graph((1, 4, 5, 6), body, outputs="float[] y, float[] z", w=(3, 4, 3, 3), m=(4, 5))
    onnx.save(model, SOURCE)
    quantize_dynamic(SOURCE, QUANTISED, op_types_to_quantize=["Conv", "MatMul", "Transpose"])
    write(folder, onnx.load(QUANTISED), x, 1e-4)


def main(folder):
    # The quantiser advises pre-processing, for each model.
    logging.disable(logging.WARNING)
    for name, case in LAYERS.items():
        write(folder / "float" / name, *case, 1e-5)
    for prefix, (options, names) in QUANTISATIONS.items():
        for name in names.split():
            write_quantised(folder / "onnx" / f"{prefix}_{name}", *LAYERS[name], *options)
    for name, case in INTEGER_LAYERS.items():
        write(folder / "onnx" / name, *case, 0)
    for name, case in ODDITIES.items():
        write(folder / "reported" / name, *case, 1e-5)
    write_two_readers(folder / "reported/dynamic_two_readers")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

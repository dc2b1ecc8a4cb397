"""Writes seeded random models of one TFLite operator, with the reference kernels' answers.

    python make_random_tflite.py FOLDER COUNT

It needs TensorFlow. The converter no longer writes uint8 layers, so the files are built directly.
"""

import sys
from pathlib import Path

import numpy as np
from tensorflow.lite.python import schema_py_generated as schema
from tflite_file import operator_code, packed, reference_outputs


class Model:
    """Tensors are known by their indices."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.tensors, self.buffers, self.inputs = [], [schema.BufferT()], {}

    def size(self, least, most):
        return int(self.random.integers(least, most + 1))

    def choice(self, *options):
        return options[self.size(0, len(options) - 1)]

    def quantization(self, scale=0.05):
        return scale * 2 ** self.random.uniform(-1, 1), self.choice(0, 128, self.size(0, 255))

    def image_shape(self, least=1):
        return [1, self.size(least, 12), self.size(least, 12), self.size(1, 40)]

    def tensor(self, dtype, quantization=None, shape=()):
        name = np.dtype(dtype).name.upper()
        tensor = schema.TensorT()
        tensor.type, tensor.shape = getattr(schema.TensorType, name), list(shape)
        if quantization:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = [quantization[0]]
            tensor.quantization.zeroPoint = [quantization[1]]
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def input(self, values, quantization=None):
        index = self.tensor(values.dtype, quantization, values.shape)
        self.inputs[index] = values
        return index

    def constant(self, values, quantization=None):
        index = self.tensor(values.dtype, quantization, values.shape)
        self.tensors[index].buffer = len(self.buffers)
        self.buffers.append(schema.BufferT())
        self.buffers[-1].data = np.frombuffer(values.tobytes(), np.uint8)
        return index

    def integers(self, values):
        return self.constant(np.array(values, np.int32))

    def bytes(self, shape):
        return self.random.integers(0, 256, shape, np.uint8)

    def numbers(self, dtype, shape):
        """Few different ones, so that some are equal."""
        return self.random.integers(0, 9, shape).astype(dtype)

    def file(self, code, inputs, outputs, options_type=None, **options):
        operator, graph, model = schema.OperatorT(), schema.SubGraphT(), schema.ModelT()
        operator.inputs, operator.outputs = inputs, outputs
        if options_type:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options_type)
            operator.builtinOptions = getattr(schema, options_type + "T")()
            vars(operator.builtinOptions).update(options)
        graph.tensors, graph.operators = self.tensors, [operator]
        graph.inputs, graph.outputs = list(self.inputs), outputs
        model.version, model.buffers, model.subgraphs = 3, self.buffers, [graph]
        model.operatorCodes = [operator_code(code)]
        return packed(model)


def sliding(m):
    return {"padding": m.size(0, 1), "strideH": m.size(1, 2), "strideW": m.size(1, 2)}


def layer(m, code):
    """The weights are like trained ones, with a few outliers, or else fill the whole range."""
    shape, filters, kernel = m.image_shape(least=5), m.size(1, 70), [m.size(1, 3), m.size(1, 3)]
    options = sliding(m) | {"fusedActivationFunction": m.choice(0, 1, 3)}
    weights_shape, options_type = [filters, *kernel, shape[3]], "Conv2DOptions"
    if code == "DEPTHWISE_CONV_2D":
        shape[3] = m.size(1, 70)
        options["depthMultiplier"] = m.choice(1, 1, 2)
        filters = shape[3] * options["depthMultiplier"]
        weights_shape, options_type = [1, *kernel, filters], "DepthwiseConv2DOptions"
    if code == "FULLY_CONNECTED":
        weights_shape, options_type = [filters, shape[3]], "FullyConnectedOptions"
    x, w = m.quantization(), m.quantization(0.01)
    spread = m.choice(10, 10, 100)
    weights = np.uint8(m.random.normal(w[1], spread, weights_shape).clip(0, 255))
    weights.flat[m.random.integers(0, weights.size, 2)] = [0, 255]
    inputs = [
        m.input(m.bytes(shape), x),
        m.constant(weights, w),
        m.constant(m.random.integers(-999, 999, filters, np.int32), (x[0] * w[0], 0)),
    ]
    if code == "TRANSPOSE_CONV":
        size = [1, shape[1] * options["strideH"], shape[2] * options["strideW"], filters]
        inputs = [m.integers(size), inputs[1], inputs[0], inputs[2]]
        options["padding"], options_type = 0, "TransposeConvOptions"
    output = m.tensor(np.uint8, m.quantization(x[0] * w[0] * spread * 8))
    return m.file(code, inputs, [output], options_type, **options)


def pool(m, code):
    q = m.quantization()
    options = sliding(m) | {"filterHeight": m.size(1, 4), "filterWidth": m.size(1, 4)}
    options["fusedActivationFunction"] = m.choice(0, 0, 3)
    x = m.input(m.bytes(m.image_shape(least=4)), q)
    return m.file(code, [x], [m.tensor(np.uint8, q)], "Pool2DOptions", **options)


def binary(m, code):
    shape, q = m.image_shape(), m.quantization()
    keeps_scale = code in ("MAXIMUM", "MINIMUM")
    other = m.choice(m.input, m.constant)(
        m.bytes(m.choice(shape, shape[3:], [1])), q if keeps_scale else m.quantization()
    )
    inputs = [m.input(m.bytes(shape), q), other]
    output = m.tensor(np.uint8, q if keeps_scale else m.quantization(0.15))
    options_type = code.title() + "Options" if code in ("ADD", "SUB", "MUL") else None
    return m.file(code, inputs, [output], options_type, fusedActivationFunction=m.choice(0, 1))


def unary(m, code):
    fixed = {
        "SOFTMAX": (1 / 256, 0),
        "LOG_SOFTMAX": (1 / 16, 255),
        "LOGISTIC": (1 / 256, 0),
        "TANH": (1 / 128, 128),
    }
    x = m.input(m.bytes([20, m.size(13, 40)]), m.quantization())
    output = m.tensor(np.uint8, fixed.get(code, m.quantization()))
    options_type = {"SOFTMAX": "SoftmaxOptions", "LEAKY_RELU": "LeakyReluOptions"}.get(code)
    return m.file(code, [x], [output], options_type, beta=1.0, alpha=0.2)


def function_of_int8(m, code):
    x, y = ((m.quantization()[0], m.size(-128, 127)) for _ in range(2))
    return m.file(code, [m.input(np.arange(-128, 128, dtype=np.int8), x)], [m.tensor(np.int8, y)])


def reduction(m, code):
    q = m.quantization()
    inputs = [m.input(m.bytes(m.image_shape()), q), m.integers(m.choice([1, 2], [3], [1, 3]))]
    output = m.tensor(np.uint8, m.quantization() if code in ("MEAN", "SUM") else q)
    return m.file(code, inputs, [output], "ReducerOptions", keepDims=m.choice(False, True))


def concatenation(m, code):
    shape, q = m.image_shape(), m.quantization()
    inputs = [m.input(m.bytes(shape), m.choice(q, m.quantization())) for _ in range(3)]
    return m.file(code, inputs, [m.tensor(np.uint8, q)], "ConcatenationOptions", axis=m.size(1, 3))


def pad(m, code):
    q = m.quantization()
    inputs = [m.input(m.bytes(m.image_shape()), q), m.integers(m.random.integers(0, 3, (4, 2)))]
    if code == "PADV2":
        inputs.append(m.constant(m.bytes([1]), q))
    return m.file(code, inputs, [m.tensor(np.uint8, q)])


def resize(m, code):
    shape, q = m.image_shape(), m.quantization()
    size = m.choice([2 * shape[1], 4 * shape[2]], [m.size(1, 30), m.size(1, 30)])
    inputs = [m.input(m.bytes(shape), q), m.integers(size)]
    options = m.choice({}, {"alignCorners": True}, {"halfPixelCenters": True})
    options_type = code.title().replace("_", "") + "Options"
    return m.file(code, inputs, [m.tensor(np.uint8, q)], options_type, **options)


def any_numbers(m, shape):
    dtype = m.choice(np.uint8, np.float32, np.int32)
    q = m.quantization() if dtype == np.uint8 else None
    return m.input(m.numbers(dtype, shape), q), dtype, q


def arg_max(m, code):
    inputs = [any_numbers(m, m.image_shape())[0], m.integers([m.size(-3, 3)])]
    dtype, kind = m.choice((np.int32, schema.TensorType.INT32), (np.int64, schema.TensorType.INT64))
    options_type = code.title().replace("_", "") + "Options"
    return m.file(code, inputs, [m.tensor(dtype)], options_type, outputType=kind)


def top_k(m, code):
    x, dtype, q = any_numbers(m, [3, 20])
    return m.file(code, [x, m.integers(m.size(1, 20))], [m.tensor(dtype, q), m.tensor(np.int32)])


def gather(m, code):
    shape, axis = m.image_shape(), m.size(1, 3)
    x, dtype, q = any_numbers(m, shape)
    if code == "GATHER":
        indices = m.random.integers(0, shape[axis], (2, 3))
    else:
        indices = m.random.integers(0, shape[: axis + 1], (2, 3, axis + 1))
    inputs = [x, m.choice(m.input, m.constant)(indices.astype(m.choice(np.int32, np.int64)))]
    options_type = "GatherOptions" if code == "GATHER" else None
    return m.file(code, inputs, [m.tensor(dtype, q)], options_type, axis=axis)


def cast(m, code):
    types = np.uint8, np.int8, np.int32, np.int64, np.float32
    source = m.choice(*types)
    # A float beyond the result's range has no defined cast.
    values = m.random.uniform(0, 127, 50) if source == np.float32 else m.bytes(50) * np.int64(3)
    return m.file(code, [m.input(values.astype(source))], [m.tensor(m.choice(*types))])


def floor_div(m, code):
    values = m.random.integers(-(2**31), 2**31, 200, np.int32) >> m.choice(0, 20)
    divisor = m.integers(m.choice(1, 48, m.size(1, 2**22)))
    return m.file(code, [m.input(values), divisor], [m.tensor(np.int32)])


def comparison(m, code):
    dtype = m.choice(np.float32, np.int32, np.int64)
    inputs = [m.input(m.numbers(dtype, shape)) for shape in ([6, 9], [9])]
    return m.file(code, inputs, [m.tensor(bool)])


def select(m, code):
    condition = m.constant(m.bytes([5]) > 127)
    x, dtype, q = any_numbers(m, [5, 5])
    other = m.input(m.numbers(dtype, [5, 5]), q)
    return m.file(code, [condition, x, other], [m.tensor(dtype, q)])


OPERATORS = {
    layer: "CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV FULLY_CONNECTED",
    pool: "AVERAGE_POOL_2D MAX_POOL_2D",
    binary: "ADD SUB MUL PRELU MAXIMUM MINIMUM",
    unary: "SOFTMAX LOG_SOFTMAX LOGISTIC TANH RELU RELU6 LEAKY_RELU HARD_SWISH QUANTIZE",
    function_of_int8: "LOG",
    reduction: "MEAN SUM REDUCE_MAX REDUCE_MIN",
    concatenation: "CONCATENATION",
    pad: "PAD PADV2",
    resize: "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR",
    arg_max: "ARG_MAX ARG_MIN",
    top_k: "TOPK_V2",
    gather: "GATHER GATHER_ND",
    cast: "CAST",
    floor_div: "FLOOR_DIV",
    comparison: "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL",
    select: "SELECT SELECT_V2",
}


def main(folder, count):
    for write, codes in OPERATORS.items():
        for code in codes.split():
            for seed in range(count):
                model = Model([seed, *code.encode()])
                file = write(model, code)
                stem = Path(folder, f"{code}-{seed}")
                stem.with_suffix(".tflite").write_bytes(file)
                np.savez(f"{stem}-inputs", *model.inputs.values())
                np.savez(f"{stem}-outputs", *reference_outputs(file, model.inputs.values()))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))

"""Builds an int8 TFLite model with seeded weights, a layer at a time.

TensorFlow's converter takes seconds for each model, so this does its job directly. Each layer is
computed in float32 on one input as it is added. That gives its shape, the gain that keeps its
values near 1, and the range from which its scale and zero point follow:

    n = Network(seed=0)
    y = n.dense(n.mean(n.conv(n.input(1, 8, 8, 3), 16, 3, activation="RELU")), 10)
    file = n.file(y)
"""

from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema
from tflite_file import operator_code, packed

CLAMPS = {"NONE": (-np.inf, np.inf), "RELU": (0, np.inf), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}
PROBABILITIES = (0, 255 / 256)
FUNCTIONS = {
    "GELU": tf.nn.gelu,
    "HARD_SWISH": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "RSQRT": tf.math.rsqrt,
}
BINARY = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "SQUARED_DIFFERENCE": tf.math.squared_difference,
}


@dataclass(eq=False)
class Tensor:
    values: np.ndarray
    dtype: type = np.int8
    is_constant: bool = False
    # What the 256 steps cover, if that is not to follow from the values.
    span: tuple[float, float] | None = None
    # For what has no zero point, such as weights: gives one scale, or one for each channel.
    scales: object = None
    channel_axis: int = 0
    # Those that must have the same scale and zero point, itself included.
    peers: list = field(default_factory=list)

    def __post_init__(self):
        self.values = np.asarray(self.values)
        self.peers.append(self)

    @property
    def shape(self):
        return self.values.shape

    @property
    def channels(self):
        return self.shape[-1]

    def quantization(self):
        """The scales and the zero points; None for plain numbers."""
        if self.scales:
            scales = np.float32(self.scales()).ravel()
            return scales, np.zeros(len(scales), np.int64)
        if self.dtype not in (np.int8, np.uint8):
            return None
        spans = [peer.span or (peer.values.min(), peer.values.max()) for peer in self.peers]
        least, most = min(0, np.min(spans)), max(0, np.max(spans))
        scale = (most - least) / 255
        return np.float32([scale]), np.int64([np.iinfo(self.dtype).min + round(-least / scale)])

    def stored(self, values):
        """Real values as this tensor holds them."""
        if not (quantization := self.quantization()):
            return np.asarray(values, self.dtype)
        along = [-1 if axis == self.channel_axis else 1 for axis in range(values.ndim)]
        scales, zeros = (each.reshape(along) for each in quantization)
        limits = np.iinfo(self.dtype)
        return np.asarray(
            (np.round(values / scales) + zeros).clip(limits.min, limits.max), self.dtype
        )


def pair(size):
    return size if isinstance(size, tuple) else (size, size)


def integers(values):
    return Tensor(np.int32(values), np.int32, is_constant=True)


def constant(values):
    return Tensor(np.float32(values), is_constant=True)


def sliding(stride, padding):
    down, across = pair(stride)
    return {"strideH": down, "strideW": across, "padding": getattr(schema.Padding, padding)}


def dilated(dilation):
    return dict(zip(("dilationHFactor", "dilationWFactor"), pair(dilation), strict=True))


def fused(activation):
    return {"fusedActivationFunction": getattr(schema.ActivationFunctionType, activation)}


def options_named(name, **fields):
    options = getattr(schema, f"{name}OptionsT")()
    vars(options).update(fields)
    return options


class Network:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.inputs, self.operators = [], []
        self.has_free_batch = False

    def noise(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def sample(self, shape):
        """Noise on a level for each channel, so that samples still differ once averaged."""
        return self.noise(*shape) + self.noise(shape[-1]) / 2

    def input(self, *shape, dtype=np.int8, mean=0):
        self.inputs.append(Tensor(self.sample(shape) * self.random.uniform(0.7, 1.4) + mean, dtype))
        return self.inputs[-1]

    def add(self, code, inputs, values, options=None, **result):
        output = Tensor(values, **result)
        self.operators.append((code, inputs, output, options))
        return output

    def move(self, code, inputs, values, options=None, sources=1):
        """An operator that keeps the scale of its first inputs."""
        output = self.add(code, inputs, values, options)
        peers = list(dict.fromkeys(peer for x in (*inputs[:sources], output) for peer in x.peers))
        for peer in peers:
            peer.peers = peers
        return output

    def weighted(
        self, x, shape, apply, axis=0, activation="NONE", gain=1, per_channel=True, bias=True
    ):
        """The weights, bias and result of a layer whose sums have a spread of `gain`."""
        others = tuple(each for each in range(len(shape)) if each != axis)
        sizes = np.exp2(self.random.uniform(-0.5, 0.5, shape[axis]), dtype=np.float32)
        drawn = self.noise(*shape) * np.expand_dims(sizes, others)
        sums = np.asarray(apply(drawn))
        factor = gain / sums.std()
        offsets = self.noise(shape[axis]) * gain / 4 * bias
        scales = np.abs(drawn * factor).max(others if per_channel else None) / 127
        return (
            Tensor(drawn * factor, np.int8, True, scales=lambda: scales, channel_axis=axis),
            Tensor(offsets, np.int32, True, scales=lambda: x.quantization()[0] * scales)
            if bias
            else None,
            np.clip(sums * factor + offsets, *CLAMPS[activation]),
        )

    def conv(
        self,
        x,
        filters,
        kernel=1,
        stride=1,
        padding="SAME",
        dilation=1,
        groups=1,
        activation="NONE",
        **more,
    ):
        def apply(w):
            parts = zip(np.split(x.values, groups, 3), np.split(w, groups), strict=True)
            geometry = {"strides": pair(stride), "padding": padding, "dilations": pair(dilation)}
            return tf.concat(
                [tf.nn.conv2d(a, b.transpose(1, 2, 3, 0), **geometry) for a, b in parts], 3
            )

        shape = (filters, *pair(kernel), x.channels // groups)
        *constants, y = self.weighted(x, shape, apply, 0, activation, **more)
        fields = sliding(stride, padding) | dilated(dilation) | fused(activation)
        return self.add("CONV_2D", [x, *constants], y, options_named("Conv2D", **fields))

    def depthwise(
        self,
        x,
        kernel=3,
        stride=1,
        padding="SAME",
        dilation=1,
        multiplier=1,
        activation="NONE",
        **more,
    ):
        def apply(w):
            w = w.reshape(*pair(kernel), x.channels, multiplier)
            strides = (1, *pair(stride), 1)
            return tf.nn.depthwise_conv2d(x.values, w, strides, padding, dilations=pair(dilation))

        shape = (1, *pair(kernel), x.channels * multiplier)
        *constants, y = self.weighted(x, shape, apply, 3, activation, **more)
        fields = sliding(stride, padding) | dilated(dilation) | fused(activation)
        options = options_named("DepthwiseConv2D", depthMultiplier=multiplier, **fields)
        return self.add("DEPTHWISE_CONV_2D", [x, *constants], y, options)

    def transposed_conv(
        self, x, filters, kernel, stride, padding="SAME", activation="NONE", **more
    ):
        beyond = 0 if padding == "SAME" else kernel - stride
        size = [x.shape[0], *(side * stride + beyond for side in x.shape[1:3]), filters]

        def apply(w):
            return tf.nn.conv2d_transpose(x.values, w.transpose(1, 2, 0, 3), size, stride, padding)

        shape = (filters, kernel, kernel, x.channels)
        weights, bias, y = self.weighted(x, shape, apply, 0, activation, **more)
        options = options_named("TransposeConv", **sliding(stride, padding), **fused(activation))
        inputs = [integers(size), weights, x, *([bias] if bias else [])]
        return self.add("TRANSPOSE_CONV", inputs, y, options)

    def dense(self, x, units, activation="NONE", **more):
        shape = (units, x.channels)
        *constants, y = self.weighted(x, shape, lambda w: x.values @ w.T, 0, activation, **more)
        options = options_named("FullyConnected", keepNumDims=y.ndim > 2, **fused(activation))
        return self.add("FULLY_CONNECTED", [x, *constants], y, options)

    def matmul(self, a, b, transposed=False):
        y = tf.matmul(a.values, b.values, transpose_b=transposed)
        return self.add("BATCH_MATMUL", [a, b], y, options_named("BatchMatMul", adjY=transposed))

    def pool(self, kind, x, kernel, stride=None, padding="VALID"):
        stride = stride or kernel
        apply = {"MAX": tf.nn.max_pool2d, "AVERAGE": tf.nn.avg_pool2d}[kind]
        height, width = pair(kernel)
        options = options_named(
            "Pool2D", filterHeight=height, filterWidth=width, **sliding(stride, padding)
        )
        return self.move(f"{kind}_POOL_2D", [x], apply(x.values, kernel, stride, padding), options)

    def mean(self, x, axes=(1, 2), keep=False):
        y = x.values.mean(axes, keepdims=keep)
        return self.add("MEAN", [x, integers(axes)], y, options_named("Reducer", keepDims=keep))

    def binary(self, code, a, b, activation="NONE"):
        y = np.clip(BINARY[code](a.values, b.values), *CLAMPS[activation])
        options = options_named(code.title().replace("_", ""), **fused(activation))
        return self.add(code, [a, b], y, options)

    def function(self, code, x):
        return self.add(code, [x], FUNCTIONS[code](x.values))

    def logistic(self, x):
        return self.add("LOGISTIC", [x], tf.sigmoid(x.values), span=PROBABILITIES)

    def swish(self, x):
        return self.binary("MUL", x, self.logistic(x))

    def leaky_relu(self, x, slope):
        y = tf.nn.leaky_relu(x.values, slope)
        return self.add("LEAKY_RELU", [x], y, options_named("LeakyRelu", alpha=slope))

    def prelu(self, x):
        slopes = constant(self.random.uniform(-0.4, 0.4, (1, 1, x.channels)))
        slopes.scales = lambda: np.abs(slopes.values).max() / 127
        y = np.where(x.values < 0, x.values * slopes.values, x.values)
        return self.add("PRELU", [x, slopes], y)

    def softmax(self, x):
        options = options_named("Softmax", beta=1)
        return self.add("SOFTMAX", [x], tf.nn.softmax(x.values), options, span=PROBABILITIES)

    def convert(self, x, dtype=np.int8):
        """To another type, or to a scale of its own."""
        code = "DEQUANTIZE" if dtype == np.float32 else "QUANTIZE"
        return self.add(code, [x], x.values, dtype=dtype)

    def reshape(self, x, *shape):
        return self.move("RESHAPE", [x, integers(shape)], x.values.reshape(shape))

    def transpose(self, x, *order):
        return self.move("TRANSPOSE", [x, integers(order)], x.values.transpose(order))

    def pad(self, x, *widths):
        return self.move("PAD", [x, integers(widths)], np.pad(x.values, widths))

    def channels(self, x, begin, end):
        bounds = [0, 0, 0, begin], [*x.shape[:3], end], [1, 1, 1, 1]
        inputs = [x, *map(integers, bounds)]
        return self.move(
            "STRIDED_SLICE", inputs, x.values[..., begin:end], options_named("StridedSlice")
        )

    def concatenate(self, *parts, axis=-1):
        y = np.concatenate([part.values for part in parts], axis)
        options = options_named("Concatenation", axis=axis)
        return self.move("CONCATENATION", parts, y, options, sources=len(parts))

    def resize(self, kind, x, factor):
        size = [side * factor for side in x.shape[1:3]]
        y = tf.image.resize(x.values, size, kind.split("_")[0].lower())
        options = options_named("Resize" + kind.title().replace("_", ""), halfPixelCenters=True)
        return self.move(f"RESIZE_{kind}", [x, integers(size)], y, options)

    def file(self, output):
        graph, model = schema.SubGraphT(), schema.ModelT()
        model.version, model.subgraphs, model.buffers = 3, [graph], [schema.BufferT()]
        graph.tensors, graph.operators, indices = [], [], {None: -1}

        def index_of(tensor):
            if tensor not in indices:
                indices[tensor] = len(graph.tensors)
                graph.tensors.append(self.record(tensor, f"t{indices[tensor]}", model.buffers))
            return indices[tensor]

        graph.inputs = [index_of(x) for x in self.inputs]
        codes = list(dict.fromkeys(code for code, *_ in self.operators))
        for code, inputs, result, options in self.operators:
            operator = schema.OperatorT()
            operator.opcodeIndex, operator.builtinOptions = codes.index(code), options
            operator.inputs, operator.outputs = [index_of(x) for x in inputs], [index_of(result)]
            if options:
                name = type(options).__name__.removesuffix("T")
                operator.builtinOptionsType = getattr(schema.BuiltinOptions, name)
            graph.operators.append(operator)
        graph.outputs = [index_of(output)]
        model.operatorCodes = [operator_code(code) for code in codes]
        return packed(model)

    def record(self, tensor, name, buffers):
        record = schema.TensorT()
        record.name, record.shape = name, list(tensor.shape)
        record.type = getattr(schema.TensorType, np.dtype(tensor.dtype).name.upper())
        if quantization := tensor.quantization():
            record.quantization = schema.QuantizationParametersT()
            record.quantization.scale, record.quantization.zeroPoint = quantization
            record.quantization.quantizedDimension = tensor.channel_axis
        if tensor.is_constant:
            record.buffer = len(buffers)
            buffers.append(schema.BufferT())
            buffers[-1].data = np.frombuffer(tensor.stored(tensor.values).tobytes(), np.uint8)
        elif self.has_free_batch:
            record.shapeSignature = [-1, *tensor.shape[1:]]
        return record

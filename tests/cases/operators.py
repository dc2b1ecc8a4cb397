"""Models of one TFLite operator or a few, at the shapes where lowering has a choice or an edge."""

import numpy as np
from tflite_network import constant

IMAGE = (1, 9, 11, 19)


def conv(*layer, on=IMAGE, **more):
    return lambda n: n.conv(n.input(*on), *layer, **more)


def depthwise(*layer, on=IMAGE, **more):
    return lambda n: n.depthwise(n.input(*on), *layer, **more)


def transposed(*layer, **more):
    return lambda n: n.transposed_conv(n.input(1, 5, 6, 19), *layer, **more)


def dense(on, *layer, **more):
    return lambda n: n.dense(n.input(*on), *layer, **more)


def pool(kind, *window, on=IMAGE, mean=0):
    return lambda n: n.pool(kind, n.input(*on, mean=mean), *window)


def binary(code, activation="NONE"):
    return lambda n: n.binary(code, n.input(*IMAGE), n.input(*IMAGE, mean=1), activation)


def spanning(least, most, build):
    """With a range of one's choice for the output."""

    def changed(n):
        y = build(n)
        y.span = least, most
        return y

    return changed


def between(dtype, build):
    return lambda n: n.convert(build(n, n.convert(n.input(*IMAGE, dtype=dtype))), dtype)


def residual(activation):
    def build(n):
        x = n.input(*IMAGE)
        y = n.conv(n.conv(x, 24, 3, activation="RELU"), x.channels, 3)
        return n.binary("ADD", x, y, activation)

    return build


def joined(*branches):
    def build(n):
        x = n.input(*IMAGE)
        return n.concatenate(*(branch(n, x) for branch in branches))

    return build


def squeeze_and_excite(n):
    x = n.input(*IMAGE)
    gate = n.conv(n.conv(n.mean(x, keep=True), 6, activation="RELU"), x.channels)
    return n.binary("MUL", x, n.logistic(gate))


def detection_head(n):
    x = n.input(1, 8, 10, 16)
    coarse = n.resize("NEAREST_NEIGHBOR", n.conv(x, 24, 3, 2), 2)
    return n.conv(n.concatenate(coarse, n.conv(x, 20)), 255)


def free_batch(n):
    n.has_free_batch = True
    return n.dense(n.mean(n.conv(n.input(*IMAGE), 20, 3)), 10)


def quantize_ties(n):
    """Inputs at each tie between two steps of 1/16, and at the floats on either side of it."""
    x = n.input(1, 3, 255, 1, dtype=np.float32)
    ties = np.arange(-127.5, 127, dtype=np.float32) / 16
    x.values[0, ..., 0] = np.nextafter(ties, -np.inf), ties, np.nextafter(ties, np.inf)
    y = n.pool("MAX", n.convert(x), 1)
    y.span = -128 / 16, 127 / 16
    return n.convert(y, np.float32)


def wide_softmax(n):
    x = n.input(24, 100)
    x.values *= 5
    return n.softmax(x)


OPERATORS = {
    "conv_1x1": conv(16, on=(1, 8, 8, 16)),
    "conv_1x1_c100": conv(33, on=(1, 6, 5, 100), activation="RELU"),
    "conv_1x1_s2": conv(20, 1, 2),
    "conv_1x7": conv(20, (1, 7)),
    "conv_7x1": conv(20, (7, 1)),
    "conv_2x2_same": conv(20, 2),
    "conv_3x3_same": conv(20, 3),
    "conv_3x3_valid_relu": conv(33, 3, 1, "VALID", activation="RELU"),
    "conv_3x3_relu6": conv(20, 3, activation="RELU6", gain=4),
    "conv_3x3_relu_n1_to_1": conv(20, 3, activation="RELU_N1_TO_1"),
    "conv_3x3_s2_even": conv(20, 3, 2, on=(1, 10, 12, 16)),
    "conv_3x3_s2_odd": conv(17, 3, 2, on=(1, 9, 11, 33)),
    "conv_3x3_s2x1": conv(20, 3, (2, 1)),
    "conv_3x3_s3": conv(20, 3, 3, "VALID", on=(1, 10, 11, 19)),
    "conv_4x4_s2": conv(20, 4, 2),
    "conv_5x3_s1x3": conv(20, (5, 3), (1, 3)),
    "conv_5x5_c1": conv(20, 5, 1, "VALID", on=(1, 14, 14, 1)),
    "conv_5x5_to_c1": conv(1, 5),
    "conv_7x7_s2_c3": conv(32, 7, 2, on=(1, 30, 30, 3)),
    "conv_10x4_s2": conv(24, (10, 4), 2, on=(1, 25, 10, 1)),
    "conv_batch3": conv(20, 3, on=(3, 6, 7, 19)),
    "conv_big_weights": conv(64, 3, on=(1, 4, 4, 640)),
    "conv_deep_reduction": conv(16, 3, on=(1, 3, 4, 2100)),
    "conv_dilation2": conv(20, 3, dilation=2),
    "conv_dilation3x2_valid": conv(20, 3, 1, "VALID", dilation=(3, 2)),
    "conv_groups2": conv(32, 3, on=(1, 7, 8, 32), groups=2),
    "conv_groups3": conv(21, 3, 2, on=(1, 9, 11, 15), groups=3),
    "conv_kernel_over_image": conv(20, 5, on=(1, 3, 2, 19)),
    "conv_long_row": conv(4, 3, on=(1, 3, 2600, 4)),
    "conv_pad17_dilation": conv(8, 3, on=(1, 20, 20, 8), dilation=17),
    "conv_pad17_kernel": conv(8, (1, 35), on=(1, 3, 40, 8)),
    "conv_per_tensor": conv(20, 3, per_channel=False),
    "dw_3x3": depthwise(activation="RELU6", gain=4),
    "dw_3x3_s2": depthwise(3, 2),
    "dw_3x3_valid": depthwise(3, 1, "VALID", on=(2, 7, 8, 16), activation="RELU"),
    "dw_5x5": depthwise(5, on=(1, 8, 9, 40)),
    "dw_dilation2": depthwise(dilation=2),
    "dw_mult2": depthwise(multiplier=2),
    "dw_mult3_s2": depthwise(3, 2, multiplier=3),
    "separable": lambda n: n.conv(depthwise(3, 2)(n), 24),
    "tconv_2x2_s2": transposed(20, 2, 2),
    "tconv_3x3_s2_same": transposed(20, 3, 2, activation="RELU"),
    "tconv_3x3_s2_valid_no_bias": transposed(20, 3, 2, "VALID", bias=False),
    "tconv_4x4_s2_same": transposed(20, 4, 2),
    "fc": dense((1, 256), 64),
    "fc_batch5_no_bias": dense((5, 77), 33, bias=False),
    "fc_per_tensor_relu": dense((1, 100), 70, "RELU", per_channel=False),
    "avgpool_2x2_valid": pool("AVERAGE", 2),
    "avgpool_3x3_same": pool("AVERAGE", 3, 1, "SAME"),
    "avgpool_3x3_s2_same": pool("AVERAGE", 3, 2, "SAME"),
    "avgpool_global": pool("AVERAGE", 7, on=(1, 7, 7, 40)),
    "maxpool_2x2_valid": pool("MAX", 2),
    "maxpool_3x3_s2_same": pool("MAX", 3, 2, "SAME", mean=-3),
    "maxpool_global": pool("MAX", 7, on=(1, 7, 7, 40)),
    "mean_hw": lambda n: n.mean(n.input(*IMAGE)),
    "mean_hw_keepdims": lambda n: n.mean(n.input(2, 5, 7, 19), keep=True),
    "add": binary("ADD"),
    "add_broadcast_const": lambda n: n.binary("ADD", n.input(*IMAGE), constant(n.noise(IMAGE[3]))),
    "add_residual": residual("NONE"),
    "add_residual_relu": residual("RELU"),
    "mul": binary("MUL"),
    "mul_squeeze_excite": squeeze_and_excite,
    "hard_swish": lambda n: n.function("HARD_SWISH", n.input(*IMAGE)),
    "leaky_relu": lambda n: n.leaky_relu(n.input(*IMAGE), 0.1),
    "logistic": lambda n: n.logistic(n.input(*IMAGE)),
    "softmax": lambda n: n.softmax(n.input(24, 10)),
    "softmax_wide": wide_softmax,
    "concat_channels": joined(lambda n, x: n.conv(x, 17, 3), lambda n, x: n.conv(x, 7)),
    "concat_height_inputs": lambda n: n.concatenate(n.input(*IMAGE), n.input(*IMAGE), axis=1),
    "concat_requantize": joined(
        lambda n, x: n.convert(n.logistic(n.conv(x, 8))), lambda n, x: n.conv(x, 12)
    ),
    "concat_three": joined(
        lambda n, x: n.pool("MAX", x, 3, 1, "SAME"), lambda n, x: n.conv(x, 9), lambda n, x: x
    ),
    "pad": lambda n: n.pad(n.input(*IMAGE), (0, 0), (1, 2), (3, 0), (2, 1)),
    "pad_conv": lambda n: n.conv(
        n.pad(n.input(*IMAGE), (0, 0), (1, 1), (1, 1), (0, 0)), 20, 3, 2, "VALID"
    ),
    "reshape": lambda n: n.reshape(n.input(*IMAGE), 1, 33, 57),
    "reshape_fc": lambda n: n.dense(n.reshape(conv(6, 3, 2)(n), 1, -1), 20),
    "upsample_2x": lambda n: n.resize("NEAREST_NEIGHBOR", conv(20)(n), 2),
    "upsample_concat_255": detection_head,
    "dynamic_batch": free_batch,
    "float_io": between(np.float32, lambda n, x: n.conv(x, 20, 3)),
    "uint8_io": between(np.uint8, lambda n, x: n.conv(x, 20, 3)),
    # The range is wider than the activation's, so that saturating is not enough.
    "clamp_add_relu6": spanning(-4, 9, binary("ADD", "RELU6")),
    "clamp_conv_relu": spanning(-2, 4, conv(20, 3, activation="RELU")),
    "clamp_dw_relu6": spanning(-4, 9, depthwise(activation="RELU6", gain=4)),
    "clamp_fc_n1_to_1": spanning(-2, 3, dense((4, 50), 40, "RELU_N1_TO_1")),
    # Short sums and fine steps give a small shift, at which rounding twice often differs from once.
    "rounding_conv": spanning(-0.2, 0.2, conv(32, on=(1, 24, 24, 2))),
    "rounding_fc_per_channel": spanning(-0.2, 0.2, dense((500, 2), 32)),
    "rounding_fc_per_tensor": spanning(-0.2, 0.2, dense((500, 2), 32, per_channel=False)),
    "rounding_mul": spanning(-0.5, 0.5, binary("MUL")),
    "rounding_quantize_ties": quantize_ties,
}

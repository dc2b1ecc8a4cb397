"""Whole networks. Each function adds one to a `Network`, and returns its output."""

import numpy as np
from tflite_network import constant


def with_softmax(n, x, classes):
    """How three of MLPerf Tiny's networks end."""
    x = n.reshape(n.pool("AVERAGE", x, x.shape[1:3]), -1, x.channels)
    return n.softmax(n.dense(x, classes, per_channel=False))


def residual_block(n, x, filters, stride):
    y = n.conv(n.conv(x, filters, 3, stride, activation="RELU"), filters, 3)
    shortcut = x if stride == 1 else n.conv(x, filters, 1, stride)
    return n.binary("ADD", y, shortcut, "RELU")


def separable(n, x, filters, stride=1):
    return n.conv(n.depthwise(x, 3, stride, activation="RELU"), filters, activation="RELU")


def plus_input(n, x, y):
    """A residual sum, wherever a block keeps the shape."""
    return n.binary("ADD", x, y) if x.shape == y.shape else y


def resnet18(n):
    """ResNet-18 at 224x224."""
    x = n.pad(n.input(1, 224, 224, 3), (0, 0), (3, 3), (3, 3), (0, 0))
    x = n.pool("MAX", n.conv(x, 64, 7, 2, "VALID", activation="RELU"), 3, 2, "SAME")
    for filters, stride in (64, 1), (128, 2), (256, 2), (512, 2):
        x = residual_block(n, residual_block(n, x, filters, stride), filters, 1)
    return n.dense(n.mean(x), 1000)


def mobilenet_v2(n):
    """MobileNetV2 at 224x224."""
    x = n.conv(n.input(1, 224, 224, 3), 32, 3, 2, activation="RELU6")
    x = n.conv(n.depthwise(x, activation="RELU6"), 16)
    for filters, blocks, stride in (
        (24, 2, 2),
        (32, 3, 2),
        (64, 4, 2),
        (96, 3, 1),
        (160, 3, 2),
        (320, 1, 1),
    ):
        for block in range(blocks):
            y = n.conv(x, 6 * x.channels, activation="RELU6")
            y = n.depthwise(y, 3, stride if block == 0 else 1, activation="RELU6")
            x = plus_input(n, x, n.conv(y, filters))
    return n.dense(n.mean(n.conv(x, 1280, activation="RELU6")), 1000)


def resnet8(n):
    """MLPerf Tiny's architecture for image classification."""
    x = n.conv(n.input(1, 32, 32, 3), 16, 3, activation="RELU")
    for filters, stride in (16, 1), (32, 2), (64, 2):
        x = residual_block(n, x, filters, stride)
    return with_softmax(n, x, 10)


def vww(n):
    """MLPerf Tiny's architecture for visual wake words: MobileNetV1 of a quarter the width."""
    x = separable(n, n.conv(n.input(1, 96, 96, 3), 8, 3, 2, activation="RELU"), 16)
    for filters, blocks in (32, 2), (64, 2), (128, 6), (256, 2):
        for block in range(blocks):
            x = separable(n, x, filters, 2 if block == 0 else 1)
    return with_softmax(n, x, 2)


def kws(n):
    """MLPerf Tiny's architecture for keyword spotting."""
    x = n.conv(n.input(1, 49, 10, 1), 64, (10, 4), 2, activation="RELU")
    for _ in range(4):
        x = separable(n, x, 64)
    return with_softmax(n, x, 12)


def autoencoder(n):
    """MLPerf Tiny's architecture for anomaly detection."""
    x = n.input(1, 640)
    for units in *[128] * 4, 8, *[128] * 4:
        x = n.dense(x, units, "RELU", per_channel=False)
    return n.dense(x, 640, per_channel=False)


def efficientnet(n):
    """EfficientNet-B0 at 224x224, with 100 classes."""
    x = n.swish(n.conv(n.input(1, 224, 224, 3), 32, 3, 2))
    for expansion, filters, kernel, stride, blocks in (
        (1, 16, 3, 1, 1),
        (6, 24, 3, 2, 2),
        (6, 40, 5, 2, 2),
        (6, 80, 3, 2, 3),
        (6, 112, 5, 1, 3),
        (6, 192, 5, 2, 4),
        (6, 320, 3, 1, 1),
    ):
        for block in range(blocks):
            y = x if expansion == 1 else n.swish(n.conv(x, expansion * x.channels))
            y = n.swish(n.depthwise(y, kernel, stride if block == 0 else 1))
            squeezed = n.swish(n.conv(n.mean(y, keep=True), x.channels // 4))
            y = n.binary("MUL", y, n.logistic(n.conv(squeezed, y.channels)))
            x = plus_input(n, x, n.conv(y, filters))
    return n.dense(n.mean(n.swish(n.conv(x, 1280))), 100)


def mobilenet_v3(n):
    """MobileNetV3 Small at 224x224, with a rescaling of its input and 100 classes."""

    def activated(layer, x, activation, *shape):
        if activation == "RELU":
            return layer(x, *shape, activation=activation)
        return n.function(activation, layer(x, *shape))

    pixels = n.input(1, 224, 224, 3)
    pixels.values = np.clip(128 + 48 * pixels.values, 0, 255)
    x = n.binary("MUL", pixels, constant(2 / 255))
    x.span = -1, 2  # As in the converter's file of Keras's model.
    x = n.binary("ADD", x, constant(-1))
    x = activated(n.conv, x, "HARD_SWISH", 16, 3, 2)
    for expanded, squeezed, filters, kernel, stride, activation in (
        (16, 8, 16, 3, 2, "RELU"),
        (72, None, 24, 3, 2, "RELU"),
        (88, None, 24, 3, 1, "RELU"),
        (96, 24, 40, 5, 2, "HARD_SWISH"),
        *[(240, 64, 40, 5, 1, "HARD_SWISH")] * 2,
        (120, 32, 48, 5, 1, "HARD_SWISH"),
        (144, 40, 48, 5, 1, "HARD_SWISH"),
        (288, 72, 96, 5, 2, "HARD_SWISH"),
        *[(576, 144, 96, 5, 1, "HARD_SWISH")] * 2,
    ):
        y = x if expanded == x.channels else activated(n.conv, x, activation, expanded)
        y = activated(n.depthwise, y, activation, kernel, stride)
        if squeezed:
            gate = n.conv(n.mean(y, keep=True), squeezed, activation="RELU")
            gate = n.conv(gate, expanded, activation="RELU6", gain=3)
            y = n.binary("MUL", y, n.binary("MUL", gate, constant(1 / 6)))
        x = plus_input(n, x, n.conv(y, filters))
    x = n.mean(activated(n.conv, x, "HARD_SWISH", 576), keep=True)
    return n.reshape(n.conv(activated(n.conv, x, "HARD_SWISH", 1024), 100), 1, 100)


def detector(n):
    """A detector shaped like YOLOv8n, at 320x320."""

    def conv(x, filters, kernel=1, stride=1):
        return n.swish(n.conv(x, filters, kernel, stride))

    def split_block(x, filters, repeats=1, residual=False):
        half = filters // 2
        x = conv(x, filters)
        parts = [n.channels(x, half, filters)]
        for _ in range(repeats):
            y = conv(conv(parts[-1], half, 3), half, 3)
            parts.append(n.binary("ADD", parts[-1], y) if residual else y)
        return conv(n.concatenate(n.channels(x, 0, half), *parts), filters)

    def up(x, skip):
        larger = n.resize("NEAREST_NEIGHBOR", n.convert(x), 2)
        return split_block(n.concatenate(larger, skip), skip.channels)

    def down(x, skip):
        return split_block(n.concatenate(conv(x, x.channels, 3, 2), skip), skip.channels)

    def head(x):
        return n.reshape(n.conv(conv(conv(x, 64, 3), 64, 3), 24), 1, x.shape[1] * x.shape[2], 24)

    stages = [conv(n.input(1, 320, 320, 3), 16, 3, 2)]
    for filters, repeats in (32, 1), (64, 2), (128, 2), (256, 1):
        stages.append(split_block(conv(stages[-1], filters, 3, 2), filters, repeats, True))
    pyramid = [conv(stages[4], 128)]
    for _ in range(3):
        pyramid.append(n.pool("MAX", pyramid[-1], 5, 1, "SAME"))
    coarse = conv(n.concatenate(*pyramid), 256)
    middle = up(coarse, stages[3])
    fine = up(middle, stages[2])
    middle = down(fine, middle)
    heads = [head(x) for x in (down(middle, coarse), middle, fine)]
    return n.logistic(n.concatenate(*reversed(heads), axis=1))


def segmenter(n):
    """A segmenter shaped like DeepLab, at 192x192."""

    def block(x, filters, **geometry):
        return n.prelu(n.conv(n.depthwise(x, activation="RELU6", **geometry), filters))

    x = block(n.prelu(n.conv(n.input(1, 192, 192, 3), 32, 3, 2)), 64, stride=2)
    detail = n.conv(x, 32, activation="RELU")
    x = block(block(block(x, 128, stride=2), 256, stride=2), 256)
    branches = [block(x, 64, dilation=dilation) for dilation in (1, 2, 4)]
    whole = n.resize("BILINEAR", n.conv(n.mean(x, keep=True), 64, activation="RELU"), 12)
    x = n.resize("BILINEAR", n.conv(n.concatenate(whole, *branches), 128, activation="RELU"), 4)
    return n.resize("BILINEAR", n.conv(block(n.concatenate(x, detail), 64), 8), 4)


def transformer(n):
    """Four blocks of a ViT-Tiny: 196 tokens, a width of 192, three heads and 100 classes."""
    tokens, width, heads = 196, 192, 3

    def normalised(x):
        mean = n.mean(x, (2,), keep=True)
        variance = n.mean(n.binary("SQUARED_DIFFERENCE", x, mean), (2,), keep=True)
        scale = n.function("RSQRT", n.binary("ADD", variance, constant(1e-3)))
        scale = n.binary("MUL", scale, constant(1 + n.noise(width) / 8))
        return n.binary("MUL", n.binary("SUB", x, mean), scale)

    def by_head(x):
        return n.transpose(
            n.reshape(n.dense(x, width), 1, tokens, heads, width // heads), 0, 2, 1, 3
        )

    def attention(x):
        scores = n.matmul(by_head(x), by_head(x), transposed=True)
        shares = n.softmax(n.binary("MUL", scores, constant(np.sqrt(heads / width))))
        y = n.transpose(n.matmul(shares, by_head(x)), 0, 2, 1, 3)
        return n.dense(n.reshape(y, tokens, width), width)

    x = n.reshape(n.conv(n.input(1, 224, 224, 3), width, 16, 16, "VALID"), 1, tokens, width)
    x = n.binary("ADD", x, constant(n.noise(1, tokens, width) / 4))
    for _ in range(4):
        x = n.binary("ADD", x, attention(normalised(x)))
        hidden = n.function("GELU", n.dense(normalised(x), 4 * width))
        x = n.binary("ADD", x, n.dense(hidden, width))
    x = n.binary("ADD", normalised(x), constant(n.noise(width) / 8))
    return n.dense(n.mean(x, (1,)), 100)


# With how many samples each.
CLASSIC = {resnet18: 2, mobilenet_v2: 2, resnet8: 16, vww: 16, kws: 16, autoencoder: 16}
MODERN = [efficientnet, mobilenet_v3, detector, segmenter, transformer]

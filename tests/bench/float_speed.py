"""Times the float convolutions of ResNet-18 and MobileNetV2 beside ONNX Runtime's.

Each side has one thread, and they take turns. A figure is ONNX Runtime's time over vtakit's, so
above 1 vtakit is the faster. "kernel" leaves both in their channel-blocked layouts, and "NCHW" has
each convert its input and output. A wrong result ends the run with status 1.
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

import vtakit

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Layer:
    side: int
    channels: int
    filters: int
    kernel: int = 1
    stride: int = 1
    groups: int = 1

    def __str__(self) -> str:
        window = f"{self.kernel}x{self.kernel}/{self.stride}"
        return f"{self.side}x{self.side}x{self.channels} to {self.filters}, {window}"


def resnet18() -> Iterator[Layer]:
    yield Layer(224, 3, 64, 7, 2)
    for side, channels in ((56, 64), (28, 128), (14, 256), (7, 512)):
        if channels > 64:
            yield Layer(2 * side, channels // 2, channels, 3, 2)
            yield Layer(2 * side, channels // 2, channels, 1, 2)
        yield Layer(side, channels, channels, 3)


def mobilenet_v2() -> Iterator[Layer]:
    yield Layer(224, 3, 32, 3, 2)
    side, channels = 112, 32
    stages = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
    for filters, blocks, first_stride in stages:
        for stride in [first_stride] + [1] * (blocks - 1):
            wide = channels if filters == 16 else 6 * channels
            if wide > channels:
                yield Layer(side, channels, wide)
            yield Layer(side, wide, wide, 3, stride, wide)
            side //= stride
            yield Layer(side, wide, filters)
            channels = filters
    yield Layer(side, channels, 1280)


def aligned(shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    """Random values that start on a cache line, as either library's own tensors do."""
    size = int(np.prod(shape))
    room = random.standard_normal(size + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][:size].reshape(shape)


def conv_model(layer: Layer, weights: Floats, bias: Floats) -> onnx.ModelProto:
    conv = helper.make_node(
        "Conv",
        ["x", "w", "b"],
        ["sums"],
        kernel_shape=[layer.kernel] * 2,
        strides=[layer.stride] * 2,
        pads=[layer.kernel // 2] * 4,
        group=layer.groups,
    )
    shape = (1, layer.channels, layer.side, layer.side)
    graph = helper.make_graph(
        [conv, helper.make_node("Relu", ["sums"], ["y"])],
        "layer",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "w"), numpy_helper.from_array(bias, "b")],
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])


def session_of(
    model: onnx.ModelProto, optimised: Path | None = None
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.optimized_model_filepath = str(optimised or "")
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )


def without_reordering(model: onnx.ModelProto) -> onnx.ModelProto:
    """Cuts an optimised model down to its convolution, which then takes and gives blocked data."""
    (conv,) = (node for node in model.graph.node if node.op_type.endswith("Conv"))
    conv.input[0], conv.output[0] = "x", "y"
    ports = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in "xy"]
    graph = helper.make_graph([conv], "kernel", ports[:1], ports[1:], model.graph.initializer)
    return helper.make_model(graph, ir_version=10, opset_imports=model.opset_import)


def bound(session: onnxruntime.InferenceSession, x: Floats, y: Floats) -> Callable[[], object]:
    """A call that neither allocates nor copies its input and output."""
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    return lambda: (session.run_with_iobinding(binding), x, y)


def best_times(calls: list[Callable[[], object]], seconds: float) -> list[float]:
    best = [float("inf")] * len(calls)
    end = time.perf_counter() + seconds
    while True:
        for i, call in enumerate(calls):
            for _ in range(3):
                start = time.perf_counter()
                call()
                best[i] = min(best[i], time.perf_counter() - start)
        if time.perf_counter() > end:
            return best


def measure(layer: Layer, seconds: float, scratch: Path) -> tuple[str, list[float]]:
    """Returns the kind of kernel, and the times: theirs and ours blocked, then the two in NCHW."""
    random = np.random.default_rng(1)
    depth = layer.channels // layer.groups
    weights = aligned((layer.filters, depth, layer.kernel, layer.kernel), random) / np.float32(
        depth**0.5 * layer.kernel
    )
    bias = aligned((layer.filters,), random)
    ours = vtakit.FloatConvolution(
        (1, layer.side, layer.side, layer.channels),
        weights.transpose(0, 2, 3, 1),
        bias,
        clip=(0, np.inf),
        stride=layer.stride,
        padding=layer.kernel // 2,
        groups=layer.groups,
    )
    whole = session_of(conv_model(layer, weights, bias), scratch / "optimised.onnx")
    kernel = session_of(without_reordering(onnx.load(scratch / "optimised.onnx")))

    planes = aligned((1, layer.channels, layer.side, layer.side), random)
    found, wanted = (aligned(ours.output_shape("nchw"), random) for _ in range(2))
    blocks = aligned((1, -(-layer.channels // 16), layer.side, layer.side, 16), random)
    results = aligned(ours.output_shape("nchwc"), random)
    is_direct = ours.kernel == "direct"
    # Its blocks are as wide as the CPU's vectors, and its weights say how far it has padded them.
    padded = onnx.load(scratch / "optimised.onnx").graph.initializer
    their_filters, their_depth = next(t.dims[:2] for t in padded if len(t.dims) == 4)
    their_input = aligned(
        (1, their_filters if layer.groups > 1 else their_depth, layer.side, layer.side), random
    )
    times = best_times(
        [
            bound(kernel, their_input, aligned((1, their_filters, *found.shape[2:]), random)),
            lambda: ours.run(
                planes if is_direct else blocks,
                order="nchw" if is_direct else "nchwc",
                output_order="nchwc",
                out=results,
            ),
            bound(whole, planes, wanted),
            lambda: ours.run(planes, order="nchw", out=found),
        ],
        seconds,
    )
    if not np.allclose(found, wanted, atol=1e-4):
        raise SystemExit(f"bench-float: {layer} differs by {np.abs(found - wanted).max()}")
    return ours.kernel, times


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-float", description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each layer (default: 0.5)")
    seconds = parser.parse_args().seconds

    print(f"ONNX Runtime {onnxruntime.__version__}")
    print(f"{'layer':<28}{'kind':<10}{'us':>8}{'kernel':>8}{'NCHW':>8}")
    ratios: dict[str, list[tuple[float, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for layer in dict.fromkeys([*resnet18(), *mobilenet_v2()]):
            kind, times = measure(layer, seconds, Path(scratch))
            pair = times[0] / times[1], times[2] / times[3]
            ratios[kind].append(pair)
            print(
                f"{layer!s:<28}{kind:<10}{1e6 * times[1]:>8.0f}{pair[0]:>8.2f}{pair[1]:>8.2f}",
                flush=True,
            )

    print(f"\n{'geometric mean':<38}{'shapes':>8}{'kernel':>8}{'NCHW':>8}")
    everything = [pair for pairs in ratios.values() for pair in pairs]
    for kind, pairs in [*ratios.items(), ("all", everything)]:
        means = [statistics.geometric_mean(column) for column in zip(*pairs, strict=True)]
        print(f"{kind:<38}{len(pairs):>8}{means[0]:>8.2f}{means[1]:>8.2f}")


if __name__ == "__main__":
    main()

"""ONNX models of a few nodes, and ways to run and check them."""

import numpy as np
import onnx
from conftest import command


def by_command(model, inputs, outputs=1, *options):
    arguments = []
    for i, array in enumerate(inputs):
        np.save(f"in{i}.npy", array)
        arguments += ["-i", f"in{i}.npy"]
    files = [f"out{i}.npy" for i in range(outputs)]
    outcome = command("run", model, *arguments, *(f"--output={file}" for file in files), *options)
    assert outcome.returncode == 0, outcome.stderr
    return [np.load(file) for file in files]


def assert_all_near(found, expected, tolerance=1e-5):
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        np.testing.assert_allclose(np.float64(ours), theirs, rtol=0, atol=tolerance)


def write_model(ports, body, opset=18, result="float", **more):
    """`w` is a 4x4 matrix, `k` a kernel of 3 taps, and `i0` and `m1` the lists [0] and [-1]."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1]>
        net ({ports}) => ({result}[] y) {{ {body} }}""")
    random = np.random.default_rng(1)
    constants = {
        "w": random.standard_normal((4, 4), np.float32),
        "k": np.float32([[[1, 2, 3]]]),
        "step": np.float32(0.125),
        "middle": np.uint8(128),
        "m1": np.int64([-1]),
        "rows": np.int64([-1, 4]),
        "by_sample": np.int64([2, -1, 4]),
        "front": np.int64([1, 0, 0, 0, 0, 0]),
    } | {f"i{n}": np.int64([n]) for n in (0, 1, 2, 4, 300)}
    constants |= more
    used = {name for node in model.graph.node for name in node.input}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(constants[name]), name)
        for name in used & set(constants)
    )
    onnx.save(model, "model.onnx")
    return "model.onnx"

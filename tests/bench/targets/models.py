"""Writes int8 arrays and generated models, with the standard library alone."""

import ast
import json
import random
import subprocess
from pathlib import Path
from typing import Any

SCHEMA = Path(__file__).parents[3] / "runtime/import/src/tflite/schema.fbs"
NPY_MAGIC = b"\x93NUMPY\x01\x00"


def read_npy(file: Path) -> tuple[tuple[int, ...], bytes]:
    contents = file.read_bytes().removeprefix(NPY_MAGIC)
    end = 2 + int.from_bytes(contents[:2], "little")
    return ast.literal_eval(contents[2:end].decode())["shape"], contents[end:]


def write_npy(file: Path, shape: tuple[int, ...], values: bytes) -> None:
    header = f"{ {'descr': '|i1', 'fortran_order': False, 'shape': shape} }\n".encode()
    file.write_bytes(NPY_MAGIC + len(header).to_bytes(2, "little") + header + values)


def write_chain(file: Path, flatc: Path, image: tuple[int, ...], layers: int) -> None:
    """A .tflite model of 3x3 convolutions in a row, each with weights and scales of its own."""
    rng = random.Random(0)
    channels = image[-1]
    tensors: list[dict[str, Any]] = []
    buffers: list[dict[str, bytes]] = [{}]

    def add_tensor(shape: tuple[int, ...], scales: list[float], values: bytes = b"") -> int:
        quantization = {"scale": scales, "zero_point": [0] * len(scales)}
        buffer = len(buffers) if values else 0
        if values:
            buffers.append({"data": values})
        name = f"t{len(tensors)}"
        tensors.append(
            {"name": name, "type": "INT8", "shape": shape, "buffer": buffer}
            | {"quantization": quantization}
        )
        return len(tensors) - 1

    # Random bytes are about 74 in size, so this scale keeps the values alive from layer to layer.
    taps = 9 * channels
    scale = 1.2 / 74 / taps**0.5
    latest = add_tensor(image, [1])
    operators = []
    for _ in range(layers):
        scales = [scale * rng.uniform(0.8, 1.2) for _ in range(channels)]
        weights = add_tensor((channels, 3, 3, channels), scales, rng.randbytes(channels * taps))
        inputs = [latest, weights, -1]
        latest = add_tensor(image, [1])
        operators.append(
            {
                "inputs": inputs,
                "outputs": [latest],
                "options_type": "Conv2DOptions",
                "options": {"stride_w": 1, "stride_h": 1},
            }
        )
    graph = {"inputs": [0], "outputs": [latest], "tensors": tensors, "operators": operators}
    model = {
        "version": 3,
        "operator_codes": [{"code": "CONV_2D"}],
        "buffers": buffers,
        "subgraphs": [graph],
    }
    text = file.with_suffix(".json")
    with text.open("w") as stream:
        json.dump(model, stream, default=list)
    subprocess.run([flatc, "--binary", "-o", file.parent, SCHEMA, text], check=True)
    file.with_suffix(".bin").rename(file)

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

pytest.register_assert_rewrite("fronts")

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "examples/digits"
MODEL = DIGITS / "model.tflite"
MADE_CASES = ROOT / "build/cases"
COMMAND = [sys.executable, "-m", "vtakit"]


def case_folder(name):
    """Of the reference cases. Without it a test skips, or in CI with VTAKIT_TEST_DATA fails."""
    chosen = os.environ.get("VTAKIT_TEST_DATA")
    folder = Path(chosen or MADE_CASES, name)
    if not folder.is_dir():
        (pytest.fail if chosen and os.environ.get("CI") == "true" else pytest.skip)(
            f'no {folder}; see "Reference cases" in docs/building.md'
        )
    return folder


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def samples():
    return np.load(DIGITS / "samples.npy")


@pytest.fixture
def expected():
    return np.load(DIGITS / "samples_expected.npy")


def command(*arguments):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False
    )


def seen_in_a_browser(page, probe):
    """`probe` is the file of a script that uses the page, and replaces it with what it saw."""
    browser = Path(os.environ.get("VTAKIT_TEST_BROWSER", "/usr/bin/chromium-headless-shell"))
    if not browser.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"no browser at {browser}")
    probed = Path("probed.html").absolute()
    probed.write_text(f"{page.read_text()}<script>{probe.read_text()}</script>")
    # The sandbox needs privileges that containers lack, and the page is our own.
    words = ["--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
    words += ["--enable-logging=stderr", "--user-data-dir=profile", "--window-size=1200,900"]
    quiet = {f"DBUS_{bus}_BUS_ADDRESS": "disabled:" for bus in ("SYSTEM", "SESSION")}
    shown = subprocess.run(
        [browser, *words, "--dump-dom", probed.as_uri()],
        capture_output=True,
        text=True,
        check=True,
        env=os.environ | quiet,
        timeout=120,
    )
    assert ":CONSOLE" not in shown.stderr
    return json.loads(re.search("<pre>(.*)</pre>", shown.stdout)[1])


@pytest.fixture
def float_model():
    """Writes float.onnx, with what ResNets and MobileNets are made of, and samples.npy for it."""
    random = np.random.default_rng(1)
    nodes, constants = [], []

    def constant(values):
        constants.append(numpy_helper.from_array(np.float32(values), f"c{len(constants)}"))
        return constants[-1].name

    def node(op, name, *inputs, **attributes):
        nodes.append(helper.make_node(op, inputs, [f"{name}_out"], name, **attributes))
        return f"{name}_out"

    def conv(name, x, shape, **attributes):
        weights = constant(random.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape))
        bias = constant(random.normal(0, 0.1, shape[0]))
        return node("Conv", name, x, weights, bias, pads=[shape[2] // 2] * 4, **attributes)

    x = node("Relu", "stem_relu", conv("stem", "image", (24, 3, 5, 5), strides=[2, 2]))
    x = node("MaxPool", "pool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    y = node(
        "Clip", "relu6", conv("depthwise", x, (24, 1, 3, 3), group=24), constant(0), constant(6)
    )
    y = node("Add", "residual", conv("pointwise", y, (24, 24, 1, 1)), x)
    y = node("Relu", "head_relu", conv("head", y, (40, 24, 3, 3)))
    y = node("Flatten", "flat", node("GlobalAveragePool", "mean", y))
    y = node(
        "Gemm",
        "dense",
        y,
        constant(random.normal(0, 0.2, (10, 40))),
        constant(np.zeros(10)),
        transB=1,
    )
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
        for name, shape in (("image", ("batch", 3, 32, 32)), (y, ("batch", 10)))
    ]
    graph = helper.make_graph(nodes, "small", *ports, constants)
    onnx.save(
        helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)]),
        "float.onnx",
    )
    images = random.normal(0, 1, (16, 3, 32, 32)) + random.normal(0, 1, (16, 3, 1, 1))
    np.save("samples.npy", np.float32(images))
    return np.float32(images)

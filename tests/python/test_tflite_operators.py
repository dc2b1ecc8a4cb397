"""TFLite's operators on uint8 and on indices, against the reference kernels on random cases."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import vtakit

CASES_OF_EACH = 5


def test_random_cases_match_the_reference_kernels():
    python = os.environ.get("VTAKIT_TEST_TENSORFLOW")
    if not python:
        pytest.skip("VTAKIT_TEST_TENSORFLOW names no Python with TensorFlow")
    script = ROOT / "tests/cases/make_random_tflite.py"
    subprocess.run([python, script, ".", str(CASES_OF_EACH)], check=True)
    files = sorted(Path().glob("*.tflite"))
    assert files
    for file in files:
        with np.load(f"{file.stem}-inputs.npz") as x, np.load(f"{file.stem}-outputs.npz") as y:
            inputs, answers = list(x.values()), list(y.values())
        for isa in ("vta", "vtax"):
            result = vtakit.Model(file, {"ISA": isa}).run(*inputs, backend="fast")
            for output, answer in zip(result.outputs, answers, strict=True):
                expected = answer.astype(np.int8) if answer.dtype == bool else answer
                np.testing.assert_array_equal(output, expected, f"{file} on {isa}", strict=True)
            assert all(layer.where == "device" for layer in result.statistics.layers if layer.macs)

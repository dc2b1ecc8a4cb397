"""Writes the TFLite cases, with the reference kernels' answers.

python make_tflite.py FOLDER
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from case_folder import write_case
from networks import CLASSIC, MODERN
from operators import OPERATORS
from tflite_file import ORACLE, reference_interpreter, reference_outputs
from tflite_network import Network


def write(folder, build, samples=0):
    network = Network(seed=list(folder.name.encode()))
    file = network.file(build(network))
    inputs = [x.stored(x.values) for x in network.inputs]
    outputs = reference_outputs(file, inputs)
    write_case(folder, "model.tflite", file, inputs, outputs, ORACLE)
    if samples:
        (x,) = network.inputs
        for _ in range(samples - 1):
            inputs.append(x.stored(network.sample(x.shape)))
            outputs += reference_outputs(file, inputs[-1:])
        np.save(folder / "samples.npy", np.concatenate(inputs))
        np.save(folder / "samples_expected.npy", np.concatenate(outputs))


def write_free_height(folder):
    """Axis 0 of the input is free, and is no batch."""
    random = np.random.default_rng(0)
    weights, x = (random.standard_normal(shape, np.float32) for shape in ((3, 3, 1, 2), (6, 5, 1)))

    @tf.function(autograph=False)
    def function(x):
        return tf.squeeze(tf.nn.conv2d(tf.expand_dims(x, 0), weights, 1, "SAME"), 0)

    traced = function.get_concrete_function(tf.TensorSpec([None, None, 1]))
    file = tf.lite.TFLiteConverter.from_concrete_functions([traced], function).convert()
    write_case(folder, "model.tflite", file, [x], reference_outputs(file, [x]), ORACLE, 1e-5)


def write_two_signatures(folder):
    """The default one is the second subgraph."""
    x = np.float32([[1, -2, 3, 0.5]])
    signatures = {
        name: tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec(x.shape))
        for name, function in {
            "double": lambda x: x * 2,
            "serving_default": lambda x: x + 1,
        }.items()
    }
    with tempfile.TemporaryDirectory() as saved:
        tf.saved_model.save(tf.Module(), saved, signatures)
        file = tf.lite.TFLiteConverter.from_saved_model(saved, list(signatures)).convert()
    outputs = reference_interpreter(file).get_signature_runner("serving_default")(x=x)
    write_case(folder, "model.tflite", file, [x], list(outputs.values()), ORACLE)


def main(folder):
    for name, build in OPERATORS.items():
        write(folder / "ops" / name, build)
    for build, samples in CLASSIC.items():
        write(folder / "networks" / build.__name__, build, samples)
    for build in MODERN:
        write(folder / "modern" / build.__name__, build)
    write(folder / "reported/mean_apart", lambda n: n.mean(n.input(1, 5, 6, 7), (1, 3)))
    write_free_height(folder / "reported/free_height_tflite")
    write_two_signatures(folder / "reported/two_signatures")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Writes a TFLite file from the schema's objects, and runs one on the reference kernels."""

import warnings

import flatbuffers
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema

ORACLE = f"TensorFlow Lite {tf.__version__}, reference kernels"


def operator_code(name):
    code = schema.OperatorCodeT()
    code.builtinCode = getattr(schema.BuiltinOperator, name)
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    return code


def packed(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def reference_interpreter(file):
    """The default kernels, XNNPACK's, round differently and are no oracle."""
    with warnings.catch_warnings(action="ignore"):  # It points to LiteRT, which rounds otherwise.
        return tf.lite.Interpreter(
            model_content=file,
            experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
        )


def reference_outputs(file, inputs):
    interpreter = reference_interpreter(file)
    ports = [port["index"] for port in interpreter.get_input_details()]
    for port, values in zip(ports, inputs, strict=True):
        interpreter.resize_tensor_input(port, values.shape)
    interpreter.allocate_tensors()
    for port, values in zip(ports, inputs, strict=True):
        interpreter.set_tensor(port, values)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]

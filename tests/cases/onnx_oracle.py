"""ONNX Runtime as an oracle that gives the same integers on every CPU.

Without VNNI, its x86 kernels for int8 weights add pairs of products in 16 bits, and saturate. Those
for uint8 times uint8 are exact everywhere. So each integer layer gets all its bytes as uint8, with
128 added to values and zero points alike, which leaves the sums as they are. With optimisations
off, no other node turns into such a layer.
"""

import onnx
import onnxruntime
from onnx import TensorProto, helper

# For each operator, the positions of its operands with their zero points, and that of the result's
# zero point, if it has one.
QLINEAR = ([(0, 2), (3, 5)], 7)
INTEGER = ([(0, 2), (1, 3)], None)
LAYERS = {
    "ConvInteger": INTEGER,
    "MatMulInteger": INTEGER,
    "QLinearConv": QLINEAR,
    "QLinearMatMul": QLINEAR,
    "QGemm": ([(0, 2), (3, 5)], 8),
}


def with_unsigned_layers(model):
    graph = onnx.shape_inference.infer_shapes(model).graph
    types = {each.name: each.data_type for each in graph.initializer} | {
        each.name: each.type.tensor_type.elem_type
        for each in (*graph.input, *graph.value_info, *graph.output)
    }
    nodes = []

    def add(op, *inputs, result=None, **attributes):
        result = result or f"unsigned_{len(nodes)}"
        nodes.append(helper.make_node(op, inputs, [result], **attributes))
        return result

    def scalar(value, kind):
        return add("Constant", value=helper.make_tensor("", kind, [], [value]))

    def shifted(name, by, kind, result=None):
        wide = add("Add", add("Cast", name, to=TensorProto.INT32), scalar(by, TensorProto.INT32))
        return add("Cast", wide, result=result, to=kind)

    def unsigned(name):
        return shifted(name, 128, TensorProto.UINT8) if name else scalar(128, TensorProto.UINT8)

    for node in model.graph.node:
        operands, result_zero = LAYERS.get(node.op_type, ([], None))
        for positions in operands:
            node.input.extend([""] * (positions[1] + 1 - len(node.input)))
            # Inference knows nothing of what com.microsoft gives, but a zero point has its type.
            if TensorProto.INT8 in (types.get(node.input[i]) for i in positions):
                for i in positions:
                    node.input[i] = unsigned(node.input[i])
        zero = node.input[result_zero] if result_zero and result_zero < len(node.input) else ""
        if types.get(zero) == TensorProto.INT8:
            result = node.output[0]
            node.input[result_zero], node.output[0] = unsigned(zero), f"{result}_unsigned"
            nodes.append(node)
            shifted(node.output[0], -128, TensorProto.INT8, result)
        else:
            nodes.append(node)
    rewritten = onnx.ModelProto()
    rewritten.CopyFrom(model)
    del rewritten.graph.node[:]
    rewritten.graph.node.extend(nodes)
    return rewritten


def onnx_runtime(file, *inputs, tensor=None):
    """The model's outputs, after the inner `tensor` if one is named."""
    model = with_unsigned_layers(onnx.load(file))
    if tensor:
        model.graph.output.insert(0, onnx.ValueInfoProto(name=tensor))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    names = [port.name for port in session.get_inputs()]
    return session.run(None, dict(zip(names, inputs, strict=True)))

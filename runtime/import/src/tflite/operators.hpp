#pragma once

#include "tflite/operator_reader.hpp"

namespace vtakit::tflite {

bool is_supported(BuiltinOperator code);

/// Adds a supported operator to `graph`, of which `tensors` keeps track.
void translate(BuiltinOperator code, const Operator& op, TensorReader& tensors, Graph& graph,
               TfliteArithmetic arithmetic);

// layers.cpp
Translation conv_2d(OperatorReader& op);
Translation depthwise_conv_2d(OperatorReader& op);
Translation transpose_conv(OperatorReader& op);
Translation fully_connected(OperatorReader& op);
Translation max_pool_2d(OperatorReader& op);
Translation average_pool_2d(OperatorReader& op);
Translation mean(OperatorReader& op);
Translation reduce_max(OperatorReader& op);

// elementwise.cpp
Translation add(OperatorReader& op);
Translation sub(OperatorReader& op);
Translation divide(OperatorReader& op);
Translation extreme(OperatorReader& op, Arithmetic kind);
Translation mul(OperatorReader& op);
Translation softmax(OperatorReader& op);
Translation quantize(OperatorReader& op);
Translation dequantize(OperatorReader& op);
Translation clip(OperatorReader& op, float least, float most);
Translation leaky_relu(OperatorReader& op);
Translation hard_swish(OperatorReader& op);
Translation logistic(OperatorReader& op);
Translation tanh(OperatorReader& op);
Translation neg(OperatorReader& op);
Translation elu(OperatorReader& op);
Translation gelu(OperatorReader& op);

// movement.cpp
Translation reshape(OperatorReader& op);
Translation squeeze(OperatorReader& op);
Translation expand_dims(OperatorReader& op);
Translation transpose(OperatorReader& op);
Translation concatenation(OperatorReader& op);
Translation pack(OperatorReader& op);
Translation pad(OperatorReader& op);
Translation slice(OperatorReader& op);
Translation strided_slice(OperatorReader& op);
Translation tile(OperatorReader& op);
Translation resize_nearest_neighbor(OperatorReader& op);
Translation space_to_batch_nd(OperatorReader& op);
Translation batch_to_space_nd(OperatorReader& op);

// shapes.cpp
Translation shape(OperatorReader& op);
Translation gather(OperatorReader& op);
Translation reduce_prod(OperatorReader& op);

}  // namespace vtakit::tflite

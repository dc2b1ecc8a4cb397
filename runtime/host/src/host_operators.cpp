// Each operator's kernel is an overload of `run` in kernels/. Those files are headers, which only
// this one includes, so that a kernel needs no declaration and a missing one fails to compile.

#include "host_operators.hpp"

#include "kernels/conditions.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/indices.hpp"
#include "kernels/interpolation.hpp"
#include "kernels/mat_mul.hpp"
#include "kernels/movement.hpp"
#include "kernels/quantization.hpp"
#include "kernels/reductions.hpp"
#include "kernels/softmax.hpp"
#include "kernels/windows.hpp"

namespace vtakit::host {

AnyTensor evaluate(const Operator& operation, Tensors inputs) {
  return std::visit(
      [&]<class Op>(const Op& op) -> AnyTensor {
        static_assert(
            requires { run(op, inputs); }, "this operator needs its `run` in host/src/kernels");
        return run(op, inputs);
      },
      operation);
}

}  // namespace vtakit::host

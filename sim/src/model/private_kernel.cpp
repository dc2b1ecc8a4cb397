#include "model/private_kernel.hpp"

// The SystemC library refers to this, though only its own main() calls it. A program's own wins.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return EXIT_FAILURE; }

namespace vtakit::model {
namespace {

// Recursive, since a tracer may make or destroy another back end.
std::recursive_mutex kernel_mutex;

}  // namespace

PrivateKernel::Turn::Turn(PrivateKernel& kernel)
    : lock_(kernel_mutex), outer_(sc_core::sc_curr_simcontext) {
  if (!kernel.context_) kernel.context_ = std::make_unique<sc_core::sc_simcontext>();
  sc_core::sc_curr_simcontext = kernel.context_.get();
}

PrivateKernel::Turn::~Turn() { sc_core::sc_curr_simcontext = outer_; }

PrivateKernel::~PrivateKernel() {
  const Turn turn(*this);
  context_.reset();
}

}  // namespace vtakit::model

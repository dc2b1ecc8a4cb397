#pragma once

#include <memory>
#include <mutex>
#include <systemc>

namespace vtakit::model {

/// SystemC has one global kernel, which elaborates once and is not thread-safe. This is another,
/// which stands in for it during a Turn. Its modules are made, run and destroyed only then.
class PrivateKernel {
 public:
  /// While it lives, the calling thread has SystemC to itself.
  class Turn {
   public:
    explicit Turn(PrivateKernel& kernel);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    std::unique_lock<std::recursive_mutex> lock_;
    sc_core::sc_simcontext* outer_;
  };

  PrivateKernel() = default;
  PrivateKernel(const PrivateKernel&) = delete;
  PrivateKernel& operator=(const PrivateKernel&) = delete;
  ~PrivateKernel();

 private:
  /// Made in the first turn.
  std::unique_ptr<sc_core::sc_simcontext> context_;
};

}  // namespace vtakit::model

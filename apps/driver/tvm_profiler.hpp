#pragma once

#include <string>

namespace vtakit::apps::driver {

/// If this library is the driver of a TVM in this process, puts the two functions behind
/// `simulator.stats()` and `simulator.clear_stats()`. FSIM's own would count nothing.
void replace_tvm_profiler(std::string (*status)(), void (*clear)());

}  // namespace vtakit::apps::driver

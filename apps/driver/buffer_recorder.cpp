#include "driver/buffer_recorder.hpp"

#include <algorithm>
#include <cstring>

#include "vtakit/isa/footprint.hpp"

namespace vtakit::apps::driver {

void BufferRecorder::begin_launch(const Program& /*program*/, const ValidStream& stream) {
  stream_ = &stream;
}

void BufferRecorder::retire(const Retirement& retirement, const MachineState& state) {
  const Instruction& instruction = stream_->instructions[retirement.index];
  // A broken core may hold uops that lead out of the buffers.
  check_ranges({retirement.index, instruction}, config_, state.buffers.uop,
               std::ssize(state.memory));
  for (const auto [space, begin, end, writes] :
       exact_footprint(instruction.operation, config_, state.buffers.uop)) {
    if (!writes || space == Space::dram) continue;
    const auto type = memory_type_of(space);
    auto& [contents, defined] = saved_[type];
    std::fill(defined.begin() + begin, defined.begin() + end, true);
    if (type != MemoryType::uop) {
      std::ranges::copy(state.buffers.bytes(type, begin, end),
                        &contents[begin * config_.element_bytes(type)]);
      continue;
    }
    for (int64_t entry = begin; entry < end; ++entry) {
      const uint32_t word = encode(state.buffers.uop[entry], config_);
      std::memcpy(&contents[entry * uop_bytes], &word, uop_bytes);
    }
  }
}

}  // namespace vtakit::apps::driver

#include <algorithm>
#include <cctype>
#include <map>
#include <ostream>

#include <fmt/format.h>

#include "vtakit/isa/disassembly.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/sim/trace/trace_files.hpp"

namespace vtakit {
namespace trace {
namespace {

/// FNV-1a, which is the same everywhere and in every release.
class Digest {
 public:
  void add(std::span<const uint8_t> bytes) {
    for (const uint8_t byte : bytes) value_ = (value_ ^ byte) * 0x0100'0193;
    empty_ = false;
  }
  std::string text() const { return empty_ ? "-" : fmt::format("{:08x}", value_); }

 private:
  uint32_t value_ = 0x811c'9dc5;
  bool empty_ = true;
};

class CommitLog final : public Tracer {
 public:
  explicit CommitLog(std::ostream& out) : out_(out) {}

  Visibility needs() const override { return Visibility::instructions; }

  void begin_launch(const Program& program, const ValidStream& stream) override {
    flush();
    ++launch_;
    next_ = 0;
    config_ = &program.config;
    stream_ = &stream;
  }

  void retire(const Retirement& retirement, const MachineState& state) override {
    const Instruction& instruction = stream_->instructions[retirement.index];
    // A broken core may hold uops that lead out of the buffers.
    check_ranges({retirement.index, instruction}, *config_, state.buffers.uop,
                 std::ssize(state.memory));
    Digest digest;
    for (const Access& access :
         exact_footprint(instruction.operation, *config_, state.buffers.uop)) {
      if (!access.writes) continue;
      digest.add(access.space == Space::dram
                     ? state.memory.subspan(access.begin, access.end - access.begin)
                     : state.buffers.bytes(memory_type_of(access.space), access.begin, access.end));
    }
    ahead_[retirement.index] =
        line_for(retirement.index, module_of(instruction.operation), digest.text()) + '\n';
    for (; ahead_.contains(next_); ++next_) out_ << ahead_.extract(next_).mapped();
  }

  void hang(const Stall& stall) override {
    flush();
    out_ << line_for(stall.stalled.index, stall.module(), "deadlock") << "  # waits for "
         << awaited_by(stall) << '\n';
  }

  void flush() override {
    for (const auto& [index, line] : ahead_) out_ << line;
    ahead_.clear();
  }

 private:
  std::string line_for(int64_t index, Module module, std::string_view outcome) const {
    return fmt::format("{} {:>5} {:<7} {:<8} {}", launch_, index, name_of(module), outcome,
                       disassemble(stream_->instructions[index]));
  }

  std::ostream& out_;
  int64_t launch_ = -1;
  const Config* config_ = nullptr;
  const ValidStream* stream_ = nullptr;
  int64_t next_ = 0;
  /// The lines of instructions that have overtaken the next one.
  std::map<int64_t, std::string> ahead_;
};

}  // namespace
}  // namespace trace

std::unique_ptr<Tracer> make_commit_log(std::ostream& out) {
  return std::make_unique<trace::CommitLog>(out);
}

std::unique_ptr<Tracer> make_trace_for(const std::filesystem::path& file, std::ostream& out) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  const bool is_log =
      std::ranges::equal(file.extension().string(), std::string_view(".log"), {}, lower);
  return is_log ? make_commit_log(out) : make_perfetto_trace(out);
}

}  // namespace vtakit

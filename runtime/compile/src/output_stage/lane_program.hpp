#pragma once

#include <algorithm>
#include <functional>
#include <variant>
#include <vector>

#include "vtakit/isa/instruction.hpp"
#include "vtakit/isa/output_stage.hpp"

namespace vtakit::compiler {

/// A tile's worth of accumulators.
enum class Register : uint8_t {};

/// Where a sliding window leaves what it has gathered.
inline constexpr Register sums{0};

/// A number for each channel, or one for all. Only the low 32 bits count.
using PerChannel = std::vector<int64_t>;

template <class Channels, class Function>
PerChannel each(const Channels& channels, Function function) {
  PerChannel values;
  values.reserve(channels.size());
  for (const auto& channel : channels) values.push_back(std::invoke(function, channel));
  return values;
}

/// What the ALU does to every value of a tile, written as if for one lane. Each step becomes one
/// pass over the tile. Where vtax's output stage does the work, the only step is the store.
class LaneProgram {
 public:
  struct ConstantIndex {
    int64_t index;
  };
  struct Clear {
    Register target;
  };
  struct Apply {
    AluOp op;
    Register target;
    std::variant<Register, int16_t, ConstantIndex> operand;
    /// Of a number, for printing.
    const char* name = "";
  };
  /// Stores the low byte.
  struct Store {
    Register source;
    int64_t plane;
  };
  using Step = std::variant<Clear, Apply, Store>;

  /// The first `inputs` registers arrive with values.
  explicit LaneProgram(int inputs) : live_(inputs, true) {}

  void apply(AluOp op, Register target, Register operand);
  /// These add no step if it would change nothing, and use an immediate where one will do.
  void apply(AluOp op, Register target, const PerChannel& operand, const char* name = "");
  void apply(AluOp op, Register target, int64_t operand) { apply(op, target, PerChannel{operand}); }
  void store(Register source, int64_t plane = 0) { steps_.emplace_back(Store{source, plane}); }

  /// A step that changes nothing, but writes OUT as every step does.
  void touch(Register target) { steps_.emplace_back(Apply{AluOp::add, target, int16_t{0}}); }
  /// In place of all other steps. There is a scale for each channel, or one for all.
  void store_through_output_stage(std::vector<ChannelScale> scales) {
    scales_ = std::move(scales);
    store(sums);
  }

  Register copy(Register source);
  Register constant(int64_t value);
  /// Makes room for a register that the tile needs before the first step.
  void reserve(Register scratch) {
    live_.resize(std::max(live_.size(), static_cast<std::size_t>(scratch) + 1));
  }
  /// Lets a later `copy` use the register.
  void release(Register dead) { live_[static_cast<std::size_t>(dead)] = false; }

  const std::vector<Step>& steps() const { return steps_; }
  /// In the order of their use; each is used once.
  const std::vector<PerChannel>& constants() const { return constants_; }
  const std::vector<ChannelScale>& scales() const { return scales_; }
  int64_t registers() const { return std::ssize(live_); }
  /// What the steps cost the compute module for one entry.
  int64_t cycles_per_entry() const;

 private:
  Register cleared_register();

  std::vector<Step> steps_;
  std::vector<PerChannel> constants_;
  std::vector<ChannelScale> scales_;
  std::vector<bool> live_;
};

}  // namespace vtakit::compiler

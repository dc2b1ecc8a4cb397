#include "debug/reduction.hpp"

#include <algorithm>

namespace vtakit::debug {
namespace {

using Part = Derivation::Part;

class Explainer {
 public:
  Explainer(const Reduce& reduce, int64_t lane, OperandFinder& operands)
      : reduce_(reduce),
        lane_(lane),
        operands_(operands),
        replay_(operands.replay()),
        block_(replay_.program().config.block()),
        last_(step_before(0)) {}

  Derivation::Reduction explain() {
    Derivation::Reduction reduction{reduce_.uses_window() ? window_parts() : matrix_parts()};
    int32_t term = reduce_.kind == Reduce::Kind::maximum ? INT32_MIN : 0;
    const AluOp among_parts = reduce_.kind == Reduce::Kind::maximum ? AluOp::max : AluOp::add;
    for (const Part& part : reduction.parts)
      term = description_of(among_parts).meaning(term, part.value);
    reduction.term = reduce_.wide ? term << wide_shift : term;

    const AluOp with_acc = reduce_.kind == Reduce::Kind::product ? AluOp::mul : among_parts;
    const Buffers& buffers = replay_.buffers();
    const int32_t before = buffers.acc[*last_.dst * buffers.lanes + lane_];
    reduction.sum =
        reduce_.clear ? reduction.term : description_of(with_acc).meaning(before, reduction.term);
    if (last_.scale) reduction.output = output_stage(reduction.sum);
    return reduction;
  }

 private:
  int64_t channel() const { return lane_ % block_; }

  ReduceStep step_before(int64_t steps) const {
    return reduce_step(reduce_, replay_.position().step - steps, replay_.buffers().uop);
  }

  int32_t input(const Part& part, int64_t k) const {
    return part.input ? part.input->values[k] - static_cast<int32_t>(reduce_.zero_point) : 0;
  }

  std::vector<Part> matrix_parts() {
    std::vector<Part> parts;
    for (int64_t steps = reduce_.uop_count - 1; steps >= 0; --steps) {
      const ReduceStep step = step_before(steps);
      Part& part = parts.emplace_back(Part{step.uop});
      if (!step.src) continue;
      part.input = operands_.find(MemoryType::inp, *step.src, lane_ / block_, block_);
      part.weights = operands_.find(MemoryType::wgt, *step.wgt, channel(), block_);
      for (int64_t k = 0; k < block_; ++k) part.value += input(part, k) * part.weights->values[k];
    }
    return parts;
  }

  std::vector<Part> window_parts() {
    std::vector<Part> parts;
    for (int64_t k = 0; k < (last_.wgt ? block_ : reduce_.taps); ++k) {
      Part part{k};
      if (last_.wgt) {
        part.weights = operands_.find(MemoryType::wgt, *last_.wgt, channel() * block_ + k, 1);
      }
      const int32_t weight = part.weights ? part.weights->values.front() : 1;
      if (weight == 0) continue;
      if (const auto src = k <= last_.in_row ? step_before(k).src : std::nullopt) {
        part.input = operands_.find(MemoryType::inp, *src, lane_, 1);
      }
      part.value = input(part, 0) * weight;
      parts.push_back(std::move(part));
    }
    return parts;
  }

  Derivation::OutputStage output_stage(int32_t sum) {
    const ChannelScale scale = replay_.buffers().channel_scale(*last_.scale, channel());
    Derivation::OutputStage stage{
        scale, operands_.find(MemoryType::scale, *last_.scale, channel(), channel_scale_bytes),
        scale.scaled(sum), scale.byte(sum)};
    if (reduce_.result == Reduce::Result::table) {
      stage.table =
          operands_.find(MemoryType::table, reduce_.table, static_cast<uint8_t>(stage.byte), 1);
    }
    return stage;
  }

  const Reduce& reduce_;
  int64_t lane_;
  OperandFinder& operands_;
  const Replay& replay_;
  int64_t block_;
  /// The step that completes the term.
  ReduceStep last_;
};

}  // namespace

Derivation::Reduction explain(const Reduce& reduce, int64_t lane, OperandFinder& operands) {
  return Explainer(reduce, lane, operands).explain();
}

}  // namespace vtakit::debug

#include "output_stage/add_stage.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "arithmetic/exact_sum.hpp"
#include "memo.hpp"
#include "output_stage/limb_rescale.hpp"

namespace vtakit::compiler {
namespace {

int sign_of(const Add& add) { return add.subtracts ? -1 : 1; }

LaneProgram stepwise_stage(const Add& add) {
  const ExactSum exact(add);
  LaneProgram program(2);
  ScaledChannel sum{exact.to_output, 0, 0};
  const auto to_common_scale = [&](Register x, const Quantization& from, int sign) {
    sum.least += sign * exact.widened(from, sign > 0 ? -128 : 127);
    sum.most += sign * exact.widened(from, sign > 0 ? 127 : -128);
    program.apply(AluOp::add, x, -from.zero_point);
    return emit_widening_scale(program, x, ExactSum::extra_bits, exact.to_common(from));
  };
  const Register total = to_common_scale(first_input, add.a, 1);
  const Register addend = to_common_scale(second_input, add.b, sign_of(add));
  if (add.subtracts) program.apply(AluOp::mul, addend, -1);
  program.apply(AluOp::add, total, addend);
  program.release(addend);
  program.store(emit_rescale(program, total, {&sum, 1}, add.sum.zero_point, add.clamp));
  return program;
}

/// Looks for clamp((a * ma + b * mb + c) >> shift) with the exact sum at all 65,536 pairs of bytes.
class PlaneFitter {
 public:
  PlaneFitter(const Add& add, int shift)
      : add_(add), shift_(shift), ma_(factor_of(add.a)), mb_(sign_of(add) * factor_of(add.b)) {
    const ExactSum exact(add);
    std::array<int64_t, 256> second{};
    for (int b = -128; b < 128; ++b) second[b + 128] = sign_of(add) * exact.widened(add.b, b);
    for (int a = -128; a < 128; ++a) {
      const int64_t first = exact.widened(add.a, a);
      for (int b = -128; b < 128; ++b) {
        const int8_t sum = exact.stored(first + second[b + 128]);
        const int64_t floor = sum * (int64_t{1} << shift) - a * ma_ - b * mb_;
        if (sum > add.clamp.min) below_.note(a, b, floor);
        if (sum < add.clamp.max) above_.note(-a, -b, -(floor + (int64_t{1} << shift) - 1));
      }
    }
  }

  std::optional<LaneProgram> fit() const {
    for (int distance = 0; distance <= farthest; ++distance) {
      for (int da = -distance; da <= distance; ++da) {
        for (int db = -distance; db <= distance;
             db += std::abs(da) == distance ? 1 : 2 * distance) {
          const int64_t c = below_.with(da, db);
          if (c <= -above_.with(da, db)) return program_for(ma_ + da, mb_ + db, c);
        }
      }
    }
    return std::nullopt;
  }

 private:
  /// How far the factors may move from the true ones.
  static constexpr int farthest = 4;

  /// A lower bound that each pair puts on a number. Only the pairs that come close to the highest
  /// are kept, since no change of the factors makes the others matter.
  class Bounds {
   public:
    void note(int a, int b, int64_t bound) {
      if (bound < highest_ - margin) return;
      highest_ = std::max(highest_, bound);
      pairs_.push_back({a, b, bound});
    }
    int64_t with(int da, int db) const {
      int64_t highest = no_bound;
      for (const auto& [a, b, bound] : pairs_) {
        highest = std::max(highest, bound - (a * da + b * db));
      }
      return highest;
    }

   private:
    static constexpr int64_t margin = int64_t{4} * 128 * farthest;
    static constexpr int64_t no_bound = -(int64_t{1} << 40);
    struct Pair {
      int a;
      int b;
      int64_t bound;
    };

    std::vector<Pair> pairs_;
    int64_t highest_ = no_bound;
  };

  int64_t factor_of(const Quantization& from) const {
    return std::llround(std::ldexp(double{from.scale} / add_.sum.scale, shift_));
  }

  std::optional<LaneProgram> program_for(int64_t ma, int64_t mb, int64_t c) const {
    const int64_t least = c + std::min(-128 * ma, 127 * ma) + std::min(-128 * mb, 127 * mb);
    const int64_t most = c + std::max(-128 * ma, 127 * ma) + std::max(-128 * mb, 127 * mb);
    if (least < int32_min || most > int32_max) return std::nullopt;
    LaneProgram program(2);
    // One factor for both saves a pass.
    if (ma != mb) program.apply(AluOp::mul, first_input, ma);
    if (ma != mb) program.apply(AluOp::mul, second_input, mb);
    program.apply(AluOp::add, first_input, second_input);
    if (ma == mb) program.apply(AluOp::mul, first_input, ma);
    program.apply(AluOp::add, first_input, c);
    program.apply(AluOp::shr, first_input, shift_);
    if (least >> shift_ < add_.clamp.min) program.apply(AluOp::max, first_input, add_.clamp.min);
    if (most >> shift_ > add_.clamp.max) program.apply(AluOp::min, first_input, add_.clamp.max);
    program.store(first_input);
    return program;
  }

  const Add& add_;
  int shift_;
  int64_t ma_;
  int64_t mb_;
  Bounds below_;
  /// Of -c.
  Bounds above_;
};

LaneProgram shortest_stage(const Add& add) {
  const auto real_sum = [&](int32_t stored) {
    return (double{add.a.scale} * (stored - add.a.zero_point) +
            sign_of(add) * double{add.b.scale} *
                ((add.subtracts ? -1 - stored : stored) - add.b.zero_point)) /
               add.sum.scale +
           add.sum.zero_point;
  };
  // As many fractional bits as the largest sum leaves.
  const int longest =
      30 - std::ilogb(std::max(std::abs(real_sum(-128)), std::abs(real_sum(127))) + 2);
  for (int shift = longest; shift >= std::max(longest - 1, 0); --shift) {
    if (auto program = PlaneFitter(add, shift).fit()) return *std::move(program);
  }
  return stepwise_stage(add);
}

}  // namespace

LaneProgram add_stage(const Add& add) {
  const auto& [a, b, sum, clamp, subtracts] = add;
  const std::tuple key{a.scale,        a.zero_point, b.scale,   b.zero_point, sum.scale,
                       sum.zero_point, clamp.min,    clamp.max, subtracts};
  constexpr int64_t most_layers = 1 << 12;
  thread_local Memo<std::remove_const_t<decltype(key)>, LaneProgram> known(most_layers);
  return known.get(key, 1, [&] { return shortest_stage(add); });
}

}  // namespace vtakit::compiler

// The ALU has no 64-bit product, but it does not need one to give the same bytes.
//
// A rescale to int8 is a *staircase*: as the sum rises, the result climbs through at most 256
// *steps*. Any formula that never falls, and is right at both ends of every step, is right
// everywhere. So we choose a short one, and solve for its constant. The simplest *form* is
//
//   y = (u * coarse + c) >> 24
//
// where u is the sum, clamped to where the result still changes, and `coarse` is the scale times
// 2^24. With 4 bits in place of 24, take the scale 0.3 and the sums 0 to 8, so coarse = 5:
//
//   sums     result   its first sum needs   its last sum needs
//   0 to 1   0         0 + c >=  0           5 + c < 16
//   2 to 4   1        10 + c >= 16          20 + c < 32
//   5 to 8   2        25 + c >= 32          40 + c < 48
//
// Only c = 7 meets all six. Where no c does, the next form adds more of the full formula:
//
//   t = ((u >> p) * fine) >> s
//   y = (u * coarse + t + (t >> 31) * jump + c) >> 24
//
// `fine` is the fraction that `coarse` leaves out, and `p` makes room for more bits of it. Moving u
// to an *origin* in the middle of its range does so too. `jump` gives each side of the origin a c
// of its own, which TFLite needs: its ties go away from zero, and that shifts the staircase's
// negative half. The sum may wrap, since only its top byte is stored.
//
// The bias takes no pass: it moves the clamp's bounds, `low` and `high`, and `c`, which also has
// the output's zero point.
#include "output_stage/fitted_rescale.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace vtakit::compiler {
namespace {

using Form = FittedRescale::Form;
using Fit = FittedRescale::Fit;

constexpr int fraction_bits = 24;

/// The cheapest first.
constexpr std::array<Form, 6> forms{
    {{.has_fine = false},
     {},
     {.has_early_shift = true},
     {.has_early_shift = true, .has_origin = true},
     {.has_origin = true, .has_jump = true},
     {.has_early_shift = true, .has_origin = true, .has_jump = true}}};

class Staircase {
 public:
  explicit Staircase(const LiveChannel& channel)
      : channel_(channel),
        scale_(channel.multiplier.scale()),
        lowest_(channel.unclamped(channel.least)) {
    const LiveChannel c = channel;
    const int64_t highest = c.unclamped(c.most);
    starts_.reserve(highest - lowest_ + 2);
    starts_.push_back(c.least);
    // A guess that allows for the first of two roundings is nearly always right.
    const bool rounds_twice = c.multiplier.rounding == Rounding::tflite && c.right_shift() > 0;
    const double first_rounding = rounds_twice ? std::ldexp(0.5, -c.right_shift()) : 0;
    const double step_length = 1 / scale_;
    for (int64_t y = lowest_ + 1; y <= highest; ++y) {
      const double tie = static_cast<double>(y - c.offset) - 0.5;
      auto start = static_cast<int64_t>((tie > 0 ? tie - first_rounding : tie + first_rounding) *
                                        step_length) +
                   (tie > 0 ? 1 : 0);
      while (c.unclamped(start - 1) >= y) --start;
      while (c.unclamped(start) < y) ++start;
      starts_.push_back(start);
    }
    starts_.push_back(channel.most + 1);
  }

  std::optional<Fit> fit(const Form& form) const {
    Fit fit{.origin = origin_for(form)};
    if (channel_.least == channel_.most) return with_c(fit, {});
    const double slope = std::ldexp(scale_, fraction_bits);
    if (!form.has_fine) {
      fit.coarse = std::llround(slope);
      return with_c(fit, form);
    }
    fit.coarse = static_cast<int64_t>(slope);

    // An early shift blurs t, but makes room for more bits of `fine`. The two balance near here.
    const int64_t reach = std::max(fit.origin - channel_.least, channel_.most - fit.origin) + 1;
    const int reach_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(reach)));
    for (const int nudge : {0, 1, -1, 2, -2, 3}) {
      fit.p = form.has_early_shift ? std::max(reach_bits - 16 + nudge, 0) : 0;
      if (const auto found =
              with_fine(fit, form, slope - std::floor(slope), (reach >> fit.p) + 1)) {
        return found;
      }
      if (!form.has_early_shift) break;
    }
    return std::nullopt;
  }

 private:
  int64_t origin_for(const Form& form) const {
    if (!form.has_origin) return channel_.bias;
    const bool has_two_halves =
        channel_.multiplier.rounding != Rounding::onnx && starts_[1] <= 0 && channel_.most > 0;
    return form.has_jump && has_two_halves ? 0 : (channel_.least + channel_.most + 1) / 2;
  }

  /// Tries the slopes around `fraction`, as finely as a factor of up to `reach` lets them differ.
  std::optional<Fit> with_fine(Fit fit, const Form& form, double fraction, int64_t reach) const {
    constexpr int64_t farthest = 6;
    const int64_t most = int32_max / reach - farthest;
    if (most < 1) return std::nullopt;
    const int bits = std::ilogb(static_cast<double>(most) / std::max(fraction, 0x1p-31));
    fit.s = std::min<int64_t>(bits - fit.p, 31);
    if (fit.s < 0) return std::nullopt;
    const auto nearest =
        static_cast<int64_t>(std::ldexp(fraction, static_cast<int>(fit.p + fit.s)));
    for (int64_t attempt = 0; attempt <= 2 * farthest; ++attempt) {
      fit.fine = nearest + (attempt % 2 == 0 ? -attempt / 2 : (attempt + 1) / 2);
      if (fit.fine < 1) continue;
      if (const auto found = with_c(fit, form)) return found;
    }
    return std::nullopt;
  }

  std::optional<Fit> with_c(Fit fit, const Form& form) const {
    const int64_t divide = form.has_jump ? fit.origin : channel_.least;
    const auto above = offset_for(fit, divide, channel_.most + 1);
    const auto below =
        above && divide > channel_.least ? offset_for(fit, channel_.least, divide) : above;
    if (!below) return std::nullopt;
    fit.c = *above;
    fit.jump = *above - *below;
    return fit;
  }

  /// What must be added to the product for the values from `begin` up to `end`, if anything will
  /// do.
  std::optional<int64_t> offset_for(const Fit& fit, int64_t begin, int64_t end) const {
    constexpr int64_t unit = int64_t{1} << fraction_bits;
    int64_t least = std::numeric_limits<int64_t>::min();
    int64_t most = std::numeric_limits<int64_t>::max();
    int64_t step = std::ranges::upper_bound(starts_, begin) - starts_.begin() - 1;
    for (; starts_[step] < end && least <= most; ++step) {
      const int64_t level = (lowest_ + step) * unit;
      least = std::max(least, level - fit.product(std::max(starts_[step], begin)));
      most = std::min(most, level + unit - 1 - fit.product(std::min(starts_[step + 1], end) - 1));
    }
    return least <= most ? std::optional(least) : std::nullopt;
  }

  const LiveChannel& channel_;
  double scale_;
  int64_t lowest_;
  /// The first value of each step, and then the end of the last.
  std::vector<int64_t> starts_;
};

}  // namespace

std::optional<FittedRescale> fit_rescale(std::span<const LiveChannel> live, Clamp clamp) {
  // A scale over 1 may step past a bound, which clamping the value alone does not prevent.
  const auto is_beyond_it = [&](const LiveChannel& c) {
    return c.wraps || c.unclamped(c.least) < clamp.min || c.unclamped(c.most) > clamp.max;
  };
  if (std::ranges::any_of(live, is_beyond_it)) return std::nullopt;

  const std::vector<Staircase> staircases(live.begin(), live.end());
  std::size_t hardest = 0;
  for (const Form& form : forms) {
    // The channel that defeated one form is the likeliest to defeat the next.
    std::vector<Fit> fits(live.size());
    const std::size_t first = hardest;
    bool fitted = true;
    for (std::size_t i = 0; i < live.size() && fitted; ++i) {
      hardest = (first + i) % live.size();
      const std::optional<Fit> fit = staircases[hardest].fit(form);
      fitted = fit.has_value();
      fits[hardest] = fit.value_or(Fit{});
    }
    if (fitted) return FittedRescale{form, std::move(fits)};
  }
  return std::nullopt;
}

void emit_fitted_rescale(LaneProgram& program, Register x, std::span<const LiveChannel> live,
                         const FittedRescale& fitted) {
  const auto& [form, fits] = fitted;
  program.apply(
      AluOp::max, x,
      each(live, [](const auto& c) { return c.cut_below ? c.least - c.bias : int32_min; }), "low");
  program.apply(AluOp::min, x,
                each(live, [](const auto& c) { return c.cut_above ? c.most - c.bias : int32_max; }),
                "high");
  PerChannel to_origin = each(live, &LiveChannel::bias);
  for (std::size_t i = 0; i < fits.size(); ++i) to_origin[i] -= fits[i].origin;
  program.apply(AluOp::add, x, to_origin, "origin");

  if (form.has_fine) {
    const Register t = program.copy(x);
    program.apply(AluOp::shr, t, each(fits, &Fit::p), "p");
    program.apply(AluOp::mul, t, each(fits, &Fit::fine), "fine");
    program.apply(AluOp::shr, t, each(fits, &Fit::s), "s");
    program.apply(AluOp::mul, x, each(fits, &Fit::coarse), "coarse");
    program.apply(AluOp::add, x, t);
    if (std::ranges::any_of(fits, &Fit::jump)) {
      program.apply(AluOp::shr, t, 31);
      program.apply(AluOp::mul, t, each(fits, &Fit::jump), "jump");
      program.apply(AluOp::add, x, t);
    }
    program.release(t);
  } else {
    program.apply(AluOp::mul, x, each(fits, &Fit::coarse), "coarse");
  }
  program.apply(AluOp::add, x, each(fits, &Fit::c), "c");
  program.apply(AluOp::shr, x, fraction_bits);
}

}  // namespace vtakit::compiler

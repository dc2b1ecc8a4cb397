#pragma once

#include "vtakit/isa/output_stage.hpp"

namespace vtakit::kernels {

/// The output stage for a vector of channels, where products of 64 bits take a *pair* of lanes: the
/// even lanes are multiplied in one vector, and the odd in another.
///
/// The rounding is one addition and one shift: scaled = (p + nudge + 2^(shift - 1)) >> shift. Pairs
/// have no signed shift, so they shift by at most 32, which leaves the low half right, and the
/// lanes do the rest. A shift of 40 is 32 and then 8; one of 30 is 30 and then 0.
///
/// `Isa` provides Lanes and Pairs, which are Vectors of int32 and of uint64, and multiply_even.
template <class Isa>
class PairedScales {
  using Vector = typename Isa::Vector;
  using Lanes = typename Isa::Lanes;
  using Pairs = typename Isa::Pairs;
  using Sums = typename Isa::Sums;

 public:
  void set(const ChannelScale* channels) {
    may_overflow_ = false;
    for (int lane = 0; lane < Isa::width; ++lane) set_lane(lane, channels[lane]);
  }

  Vector scaled(Vector sums) const { return Vector(low_bits(product(sums))); }

  Vector byte(Vector sums) const {
    const Product rounded = product(sums);
    Lanes value = low_bits(rounded);
    if (may_overflow_) {
      const Lanes high = join(rounded.even >> 32, rounded.odd);
      value = (high >> sign_shift_) == (value >> 31) ? value : (high >> 31) ^ INT32_MAX;
    }
    value = value > min_ ? value : min_;
    value = value < max_ ? value : max_;
    return Vector(value + zero_point_);
  }

 private:
  struct Product {
    Pairs even;
    Pairs odd;
  };
  /// For the even lanes, or the odd.
  struct Half {
    Vector multiplier;
    /// What a product gets if it is not negative, and how much less if it is.
    Pairs rounding;
    Pairs less;
    /// Brings the bits to their lane: rightwards for the even, and leftwards for the odd.
    Pairs shift;

    Pairs rounded(Vector values) const {
      const Vector exact = Isa::multiply_even(values, multiplier);
      return Pairs(exact) + rounding - (Pairs(exact >> 63) & less);
    }
  };

  void set_lane(int lane, ChannelScale channel) {
    if (channel.shift == max_scale_shift) {
      // The rounding could overflow. Only (-2^31)^2 gives other than 0, and so it does halved.
      channel.multiplier /= 2;
      --channel.shift;
      channel.twice = false;
    }
    const int pair_shift = channel.shift < 32 ? channel.shift : 32;
    const uint64_t nudge = channel.twice ? uint64_t{1} << 30 : 0;
    Half& half = halves_[lane % 2];
    half.multiplier[lane / 2] = channel.multiplier;
    half.rounding[lane / 2] = nudge + (uint64_t{1} << channel.shift) / 2;
    half.less[lane / 2] = 2 * nudge;
    half.shift[lane / 2] = lane % 2 == 0 ? pair_shift : 32 - pair_shift;
    bias_[lane] = channel.bias;
    lane_shift_[lane] = channel.shift - pair_shift;
    sign_shift_[lane] = pair_shift > 0 ? pair_shift - 1 : 0;
    min_[lane] = channel.min - channel.zero_point;
    max_[lane] = channel.max - channel.zero_point;
    zero_point_[lane] = channel.zero_point;
    may_overflow_ = may_overflow_ || (pair_shift < 32 && channel.multiplier != 0);
  }

  Product product(Vector sums) const {
    const auto values = Pairs(Sums(sums) + bias_);
    return {halves_[0].rounded(Vector(values)), halves_[1].rounded(Vector(values >> 32))};
  }

  Lanes low_bits(const Product& rounded) const {
    return join(rounded.even >> halves_[0].shift, rounded.odd << halves_[1].shift) >> lane_shift_;
  }

  static Lanes join(Pairs even, Pairs odd) {
    constexpr uint64_t low = UINT32_MAX;
    return Lanes((even & low) | (odd & ~low));
  }

  Half halves_[2];
  Sums bias_;
  Lanes lane_shift_;
  /// If the result fits in a lane, this leaves of a product's high half just that lane's sign.
  Lanes sign_shift_;
  /// Less the zero point, which is added last so that it cannot overflow.
  Lanes min_;
  Lanes max_;
  Lanes zero_point_;
  bool may_overflow_;
};

}  // namespace vtakit::kernels

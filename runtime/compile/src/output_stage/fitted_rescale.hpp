#pragma once

#include <optional>

#include "output_stage/rescale.hpp"

namespace vtakit::compiler {

/// A rescale is a staircase of at most 255 steps, and a short formula can usually be found that has
/// the very same steps. fitted_rescale.cpp gives the formula, and explains the names.
struct FittedRescale {
  /// The parts of the formula that a layer pays for.
  struct Form {
    bool has_fine = true;
    bool has_early_shift = false;
    /// Otherwise u is the register as it lies.
    bool has_origin = false;
    bool has_jump = false;
  };

  /// One channel's constants.
  struct Fit {
    /// u is the value less this.
    int64_t origin = 0;
    int64_t coarse = 0;
    int64_t p = 0;
    int64_t fine = 0;
    int64_t s = 0;
    int64_t jump = 0;
    int64_t c = 0;

    int64_t product(int64_t value) const {
      const int64_t u = value - origin;
      return u * coarse + (((u >> p) * fine) >> s);
    }
  };

  Form form;
  std::vector<Fit> fits;
};

/// The cheapest form that fits every channel, if one does.
std::optional<FittedRescale> fit_rescale(std::span<const LiveChannel> live, Clamp clamp);

/// Leaves the result in the low byte of `x`.
void emit_fitted_rescale(LaneProgram& program, Register x, std::span<const LiveChannel> live,
                         const FittedRescale& fitted);

}  // namespace vtakit::compiler

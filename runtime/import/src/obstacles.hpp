#pragma once

#include <map>
#include <string>
#include <vector>

#include "vtakit/base/errors.hpp"

namespace vtakit::importer {

/// Gathers all that keeps a model from running, so that one refusal names it all:
///
///     operators that are not supported: LSTM (2 times), SIGN
///       CONV_2D "stem": tensor "x": the type INT16 is not supported (and 7 more like it)
///       PAD "edge": its input "pads" must be a constant
///
/// Complaints are alike if they end in the same words, apart from names and numbers.
class Obstacles {
 public:
  /// Call it for each node whose operator is missing.
  void add_operator(const std::string& name) { ++operators_[name]; }
  void add(const UnsupportedError& complaint);

  /// Whether `action` succeeded. An UnsupportedError is an obstacle. Another InputError passes
  /// through if it is the first trouble, and is otherwise dropped: it may only be a consequence.
  template <class Action>
  bool attempt(Action&& action) {
    try {
      action();
      return true;
    } catch (const UnsupportedError& complaint) {
      add(complaint);
    } catch (const InputError&) {
      if (empty()) throw;
    }
    // So that a huge model is still refused quickly.
    if (++failures_ == max_failures) refuse_if_any();
    return false;
  }

  bool empty() const { return operators_.empty() && kinds_.empty(); }
  /// Throws UnsupportedError, with a line for the operators and one for each kind of complaint.
  void refuse_if_any() const;

 private:
  static constexpr int max_failures = 4096;

  struct Kind {
    std::string words;
    std::string first;
    int count = 0;
  };

  std::map<std::string, int> operators_;
  /// In the order in which they were met.
  std::vector<Kind> kinds_;
  int failures_ = 0;
};

}  // namespace vtakit::importer

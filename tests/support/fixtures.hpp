#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json_fwd.hpp>

#include "vtakit/isa/fault.hpp"
#include "vtakit/isa/program.hpp"
#include "vtakit/runtime/tensor.hpp"

namespace vtakit::test {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

fs::path source_dir();
/// The reference cases: VTAKIT_TEST_DATA, or else those that scripts/make-cases has made.
fs::path data_dir();
/// A folder in there. If it is missing the test ends as skipped, or in CI with VTAKIT_TEST_DATA as
/// failed.
fs::path case_folder(const fs::path& name);

/// For tests of the reference cases. The kinds that scripts/make-cases makes are there.
class WithData : public testing::Test {
 protected:
  void SetUp() override;
  /// The folders of one kind, sorted.
  static std::vector<fs::path> cases(const std::string& kind);
};

struct NamedConfig {
  std::string name;
  Config config;
};

/// The six of the reference programs.
std::vector<NamedConfig> reference_configs();
/// Those, and the extremes: the narrowest and widest blocks, and the smallest buffers.
std::vector<NamedConfig> all_configs();
/// With ISA=vtax, from the smallest buffers to the deepest.
std::vector<NamedConfig> extended_configs();

class OnEachConfig : public testing::TestWithParam<NamedConfig> {
 protected:
  static const Config& config() { return GetParam().config; }
};
inline std::string config_name(const testing::TestParamInfo<NamedConfig>& info) {
  return info.param.name;
}

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(engine_() % static_cast<uint64_t>(most - least + 1));
  }
  int32_t int32(int64_t least, int64_t most) { return static_cast<int32_t>(between(least, most)); }
  bool one_in(int64_t n) { return between(1, n) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  /// Between 2^least and 2^most, evenly in the exponent.
  double scale(int least, int most);
  /// A quarter of the values are the extremes.
  Tensor<int8_t> tensor(const Shape& shape);

 private:
  std::mt19937_64 engine_;
};

/// A fresh folder that is removed with this object.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }
  fs::path write(const std::string& name, std::string_view contents) const;

 private:
  fs::path path_;
};

Bytes file_bytes(const fs::path& file);
std::string file_text(const fs::path& file);
nlohmann::json file_json(const fs::path& file);
AnyTensor file_tensor(const fs::path& file);

Program program_of(const std::vector<Instruction>& stream, Bytes memory = Bytes(1 << 16),
                   const Config& config = {});

/// The message of the InputError that `action` throws; empty if it throws none.
std::string refusal(const std::function<void()>& action);
/// The Fault that `action` throws. The test fails if there is none.
Finding fault_of(const std::function<void()>& action);

/// As ==, but a failure names the first difference and does not print everything.
template <class Sequence>
testing::AssertionResult same(const Sequence& found, const Sequence& expected) {
  if (found.size() != expected.size()) {
    return testing::AssertionFailure() << found.size() << " elements, expected " << expected.size();
  }
  const auto [a, b] = std::ranges::mismatch(found, expected);
  if (a == found.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "element " << a - found.begin() << " is " << +*a << ", expected " << +*b;
}

template <class T>
testing::AssertionResult same(const Tensor<T>& found, const Tensor<T>& expected) {
  if (found.shape == expected.shape) return same(found.values, expected.values);
  return testing::AssertionFailure()
         << to_string(found.shape) << ", expected " << to_string(expected.shape);
}

testing::AssertionResult same(const AnyTensor& found, const AnyTensor& expected);

}  // namespace vtakit::test

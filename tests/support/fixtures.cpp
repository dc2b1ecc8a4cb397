#include "support/fixtures.hpp"

#include <cmath>
#include <cstdlib>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "vtakit/base/files.hpp"
#include "vtakit/runtime/npy.hpp"

namespace vtakit::test {
namespace {

NamedConfig sized(const char* name, int batch, int block, int uop, int inp, int wgt, int acc) {
  return {
      name,
      Config().with(
          {fmt::format("LOG_BATCH={}", batch), fmt::format("LOG_BLOCK={}", block),
           fmt::format("LOG_UOP_BUFF_SIZE={}", uop), fmt::format("LOG_INP_BUFF_SIZE={}", inp),
           fmt::format("LOG_WGT_BUFF_SIZE={}", wgt), fmt::format("LOG_ACC_BUFF_SIZE={}", acc)})};
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

fs::path source_dir() { return VTAKIT_SOURCE_DIR; }

fs::path data_dir() {
  const std::string chosen = variable("VTAKIT_TEST_DATA");
  return chosen.empty() ? source_dir() / "build/cases" : fs::path(chosen);
}

fs::path case_folder(const fs::path& name) {
  fs::path folder = data_dir() / name;
  if (fs::is_directory(folder)) return folder;
  [&] {
    ASSERT_FALSE(variable("CI") == "true" && !variable("VTAKIT_TEST_DATA").empty())
        << "CI needs " << folder;
    GTEST_SKIP() << "no " << folder << "; see \"Reference cases\" in docs/building.md";
  }();
  // GoogleTest ends a test on this, and adds nothing to what has been reported.
  throw testing::AssertionException({testing::TestPartResult::kSkip, __FILE__, __LINE__, ""});
}

void WithData::SetUp() { case_folder("networks"); }

std::vector<fs::path> WithData::cases(const std::string& kind) {
  std::vector<fs::path> folders(fs::directory_iterator(case_folder(kind)), {});
  std::ranges::sort(folders);
  EXPECT_FALSE(folders.empty());
  return folders;
}

std::vector<NamedConfig> reference_configs() {
  return {sized("default", 0, 4, 15, 15, 18, 17), sized("small", 0, 4, 13, 13, 16, 16),
          sized("batch2", 1, 4, 15, 16, 18, 18),  sized("batch2_tvm", 1, 4, 15, 15, 18, 17),
          sized("block32", 0, 5, 15, 16, 19, 18), sized("block32_tvm", 0, 5, 15, 15, 18, 17)};
}

std::vector<NamedConfig> all_configs() {
  std::vector<NamedConfig> configs = reference_configs();
  configs.insert(configs.end(), {
                                    sized("smallest", 0, 4, 3, 5, 9, 8),
                                    sized("tiny", 0, 4, 6, 9, 12, 11),
                                    sized("block1", 0, 0, 10, 8, 6, 10),
                                    sized("block4_batch4", 2, 2, 11, 13, 10, 15),
                                    sized("block8", 0, 3, 13, 13, 14, 15),
                                    sized("block64", 0, 6, 15, 15, 18, 17),
                                    sized("deep_uop", 0, 4, 18, 10, 12, 12),
                                    sized("deep_inp", 0, 4, 12, 20, 12, 12),
                                    sized("deep_acc", 0, 4, 6, 8, 12, 20),
                                });
  return configs;
}

std::vector<NamedConfig> extended_configs() {
  const auto with = [](const char* name, Config::Settings settings) {
    settings.emplace_back("ISA=vtax");
    return NamedConfig{std::string("vtax_") + name, Config().with(settings)};
  };
  return {
      with("default", {}),
      with("batch2", {"LOG_BATCH=1"}),
      with("block32", {"LOG_BLOCK=5"}),
      with("block1",
           {"LOG_BLOCK=0", "LOG_INP_BUFF_SIZE=8", "LOG_WGT_BUFF_SIZE=6", "LOG_ACC_BUFF_SIZE=10"}),
      with("smallest", {"LOG_UOP_BUFF_SIZE=3", "LOG_INP_BUFF_SIZE=5", "LOG_WGT_BUFF_SIZE=9",
                        "LOG_ACC_BUFF_SIZE=8"}),
      with("deep_inp", {"LOG_INP_BUFF_SIZE=16"}),
      with("largest", {"LOG_BLOCK=3", "LOG_UOP_BUFF_SIZE=18", "LOG_INP_BUFF_SIZE=19",
                       "LOG_WGT_BUFF_SIZE=22", "LOG_ACC_BUFF_SIZE=21"}),
  };
}

double Random::scale(int least, int most) {
  constexpr int64_t steps = int64_t{1} << 40;
  return std::exp2(least + (most - least) * static_cast<double>(between(0, steps)) / steps);
}

Tensor<int8_t> Random::tensor(const Shape& shape) {
  auto result = Tensor<int8_t>::zeros(shape);
  for (int8_t& value : result.values) {
    value = static_cast<int8_t>(one_in(4) ? pick({-128, 127}) : between(-128, 127));
  }
  return result;
}

TempDir::TempDir() {
  std::string name = fs::temp_directory_path() / "vtakit test XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempDir::write(const std::string& name, std::string_view contents) const {
  std::ofstream(path_ / name, std::ios::binary) << contents;
  return path_ / name;
}

Bytes file_bytes(const fs::path& file) { return read_file(file, max_memory_bytes); }
std::string file_text(const fs::path& file) { return std::string(as_text(file_bytes(file))); }
nlohmann::json file_json(const fs::path& file) { return nlohmann::json::parse(file_text(file)); }

AnyTensor file_tensor(const fs::path& file) {
  const NpyArray array = load_npy(file);
  for (const ElementType type : {ElementType::int8, ElementType::uint8, ElementType::int32,
                                 ElementType::float32, ElementType::int64}) {
    if (name_of(type) != array.type_name()) continue;
    AnyTensor tensor = zeros(type, array.shape);
    std::ranges::copy(std::as_bytes(std::span(array.data)), storage_of(tensor).begin());
    return tensor;
  }
  throw std::runtime_error(file.string() + " is " + array.type_name());
}

testing::AssertionResult same(const AnyTensor& found, const AnyTensor& expected) {
  if (type_of(found) != type_of(expected)) {
    return testing::AssertionFailure()
           << name_of(type_of(found)) << ", expected " << name_of(type_of(expected));
  }
  return std::visit([&]<class T>(const T& typed) { return same(typed, std::get<T>(expected)); },
                    found);
}

Program program_of(const std::vector<Instruction>& stream, Bytes memory, const Config& config) {
  return {config, encode_stream(stream, config), std::move(memory)};
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

Finding fault_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Fault& fault) {
    return fault.finding();
  }
  ADD_FAILURE() << "no fault";
  return {};
}

}  // namespace vtakit::test

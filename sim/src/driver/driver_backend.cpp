#include <fmt/format.h>

#include "backends.hpp"
#include "driver/driver_library.hpp"
#include "driver/portable_stream.hpp"
#include "driver/relocation.hpp"
#include "vtakit/base/files.hpp"
#include "vtakit/base/stopwatch.hpp"

namespace vtakit::backends {
namespace {

/// Even an empty image has one.
template <class Byte>
std::vector<std::span<Byte>> pieces_of(std::span<Byte> image) {
  std::vector<std::span<Byte>> pieces;
  for (; std::ssize(image) > driver::max_allocation_bytes;
       image = image.subspan(driver::max_allocation_bytes)) {
    pieces.push_back(image.first(driver::max_allocation_bytes));
  }
  pieces.push_back(image);
  return pieces;
}

class DriverBackend final : public Backend {
 public:
  DriverBackend(const Config& config, const std::filesystem::path& library)
      : Backend(config), driver_(library) {}

  bool counts_cycles() const override { return false; }
  Visibility visibility() const override { return Visibility::result; }

 private:
  RunResult execute(const Program& program, const ValidStream& stream,
                    Tracer& /*tracer*/) override {
    if (!driver_.has_extended_core()) refuse_extension(stream);
    driver::check_uops_fit(stream, config());
    // Only a trial can tell whether such uops would crash the other core.
    if (stream.computes_uops) make_fast_backend(config(), default_kernel_set())->run(program);
    std::vector<driver::DriverLibrary::Allocation> pieces;
    std::vector<uint32_t> addresses;
    for (const auto piece : pieces_of(std::span(program.memory))) {
      addresses.push_back(pieces.emplace_back(driver_.upload(piece)).address);
    }
    const auto words = driver::portable_stream(stream, config(), addresses);
    check_limit(std::ssize(words), driver::max_allocation_bytes / instruction_bytes,
                "instructions for a driver");
    const auto instructions = driver_.upload(bytes_of(words));

    RunResult result{Bytes(program.memory.size())};
    const Stopwatch stopwatch;
    driver_.run(instructions, std::ssize(words));
    result.statistics.run_seconds = stopwatch.seconds();
    for (std::size_t i = 0; const auto piece : pieces_of(std::span(result.memory))) {
      driver_.download(pieces[i++], piece);
    }
    return result;
  }

  /// Another core would hang on these, or take a REDUCE's second slot for an instruction.
  void refuse_extension(const ValidStream& stream) const {
    for (const Instruction& instruction : stream.instructions) {
      if (!needs_extended_core(instruction.operation)) continue;
      throw UnsupportedError(fmt::format(
          "the program uses {}, which needs ISA=vtax, but the core behind {} is a vta one; compile "
          "with ISA=vta, or give vtakit's own driver library this config in VTAKIT_CONFIG",
          missing_feature(instruction.operation, standard_core.features), driver_.name()));
    }
  }

  driver::DriverLibrary driver_;
};

}  // namespace

std::unique_ptr<Backend> make_driver_backend(const Config& config,
                                             const std::filesystem::path& library) {
  return std::make_unique<DriverBackend>(config, library);
}

}  // namespace vtakit::backends

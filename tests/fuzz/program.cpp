// Any program folder is refused, reported as faulty, or run. The input is the folder's files, each
// after a line such as "@@insn.bin".

#include <fstream>

#include <unistd.h>

#include "vtakit/isa/check.hpp"
#include "vtakit/isa/program_folder.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit {
namespace {

namespace fs = std::filesystem;

class Folder {
 public:
  explicit Folder(std::string_view archive) {
    fs::create_directory(path_);
    for (const std::string name :
         {"config.json", "insn.bin", "dram.bin", "program.json", "buffers.bin"}) {
      const std::string heading = "\n@@" + name + '\n';
      const std::size_t start = archive.find(heading);
      if (start == std::string_view::npos) continue;
      const std::string_view rest = archive.substr(start + heading.size());
      std::ofstream(path_ / name, std::ios::binary) << rest.substr(0, rest.find("\n@@"));
    }
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(path_); }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_ = fs::temp_directory_path() / ("vtakit-fuzz-" + std::to_string(getpid()));
};

bool is_quick(const Program& program) {
  constexpr int64_t budget = 1 << 22;
  const Config& config = program.config;
  int64_t work = config.depth(MemoryType::acc) * config.lanes() +
                 config.depth(MemoryType::inp) * config.lanes() +
                 config.depth(MemoryType::wgt) * config.macs_per_step();
  for (const Instruction& instruction : decode_stream(program)) {
    work += std::min(steps_of(instruction.operation), budget) * config.macs_per_step();
  }
  return work < budget;
}

}  // namespace
}  // namespace vtakit

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, std::size_t size) {
  using namespace vtakit;
  try {
    const Program program = read_program(Folder(as_text({data, size})).path());
    validate(program);
    if (!is_quick(program)) return 0;
    check(program, {.portable = true});
    make_backend(size % 4 == 0 ? "model" : "fast", program.config)->run(program);
  } catch (const InputError&) {
    return 0;
  } catch (const Fault&) {
    return 0;
  }
  return 0;
}

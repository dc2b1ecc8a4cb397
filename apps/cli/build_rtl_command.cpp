#include <csignal>
#include <cstdlib>
#include <cstring>

#include <fmt/format.h>
#include <unistd.h>

#include "invocation.hpp"
#include "vtakit/hw/rtl_files.hpp"

namespace vtakit::apps {
namespace {

/// The script takes over this process, and with it the signals and the exit status.
[[noreturn]] void become_script(std::vector<std::string> words) {
  words.insert(words.begin(), "bash");
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  execvp(argv[0], argv.data());
  throw InputError(fmt::format("cannot run bash: {}", std::strerror(errno)));
}

}  // namespace

ExitStatus build_rtl_command(Invocation& invocation, const BuildRtlOptions& options) {
  const Path script = rtl::source_folder() / "harness/build_library.sh";
  if (!std::filesystem::exists(script)) {
    throw InputError(printable(script.string()) + " is missing from this installation");
  }
  if (options.print_sources) {
    fmt::print("{}\n", (rtl::source_folder() / "rtl/vta_core.f").string());
    return success;
  }

  const Config config = invocation.config();
  const auto cached = rtl::cached_library(config);
  if (!cached && !options.output && !options.sources) {
    throw InputError("the library needs a place: set HOME or XDG_CACHE_HOME, or give -o");
  }
  std::vector<std::string> words{script, cached.value_or(rtl::shipped_library(config)),
                                 fmt::to_string(fmt::join(rtl::macros_of(config), " "))};
  if (options.sources) words.insert(words.end(), {*options.sources, options.top});
  if (options.output) words.insert(words.end(), {"-o", *options.output});
  if (options.no_observe) words.emplace_back("--no-observe");
  if (options.coverage) words.emplace_back("--coverage");
  if (options.any_cpu) words.emplace_back("--any-cpu");
  setenv("VTAKIT_TRAINER", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
  become_script(std::move(words));
}

}  // namespace vtakit::apps

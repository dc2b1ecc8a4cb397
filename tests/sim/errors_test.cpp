// What is valid but beyond vtakit or a core is told apart from what is wrong.

#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "vtakit/base/files.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/sim/backend.hpp"
#include "vtakit/sim/trace/profile.hpp"

namespace vtakit::test {
namespace {

std::string class_of_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const UnsupportedError&) {
    return "unsupported";
  } catch (const InputError&) {
    return "input";
  }
  return "none";
}

TEST(Errors, ALimitOrAMissingFeatureIsUnsupported) {
  const Gemm endless{{.uop_end = 8192, .iter_out = 16383, .iter_in = 16383}};
  const Program multiplies = program_of({{with_immediate(AluOp::mul, 2)}, {Finish{}}});
  const TempDir folder;
  Profiler profiler;
  int number = 0;
  for (const auto& action : std::initializer_list<std::function<void()>>{
           [&] { validate(program_of({{endless}, {Finish{}}})); },
           [&] { make_backend("fast", Config().with({"TARGET=pynq"}))->run(multiplies); },
           [&] { make_backend("fast")->add_tracer(profiler); },
           [&] { read_file(folder.write("long", "12345"), 4); },
           [] { assemble(".zero 60\n.zero 60\nFINISH", {.memory_limit = 100}); },
           [] { assemble(".config LOG_INP_WIDTH=2\nFINISH"); }}) {
    EXPECT_EQ(class_of_error(action), "unsupported") << "case " << number;
    ++number;
  }
}

TEST(Errors, AMistakeIsBadInput) {
  Program overreaching = program_of({{Finish{}}});
  overreaching.layers = {{.name = "long", .end = 2}};
  int number = 0;
  for (const auto& action : std::initializer_list<std::function<void()>>{
           [&] { make_backend("fast")->run(overreaching); }, [] { assemble("ALU NAND"); },
           [] { Config().with({"LOG_INP_WIDTH=wide"}); }, [] { parse_kernel_set("neon"); }}) {
    EXPECT_EQ(class_of_error(action), "input") << "case " << number;
    ++number;
  }
}

}  // namespace
}  // namespace vtakit::test

#include <cstdlib>

#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "support/random_layers.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"
#include "support/token_programs.hpp"
#include "vtakit/runtime/convolution.hpp"
#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit::test {
namespace {

const std::string mock = "driver:" VTAKIT_MOCK_DRIVER;

TEST(Driver, RebasesAndCleansAnyLegalProgram) {
  const auto backend = make_backend(mock);
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Program program = random_program(Config(), seed);
    const RunResult result = backend->run(program);
    ASSERT_TRUE(same(result.memory, run_in_stream_order(program))) << "seed " << seed;
    EXPECT_FALSE(result.statistics.cycles);
    EXPECT_EQ(result.statistics.work.instructions, std::ssize(program.instructions));
  }
}

TEST(Driver, FinishesLastAndLeavesNoToken) {
  const Program program = program_of({{Finish{}, push_prev},
                                      {with_immediate(AluOp::max, 9), push_next},
                                      {store_row(0, 1, 1), both(pop_prev, push_prev)}});
  EXPECT_EQ(make_backend(mock)->run(program).memory[16], 9);
}

TEST(Driver, RefusesWhatTheTargetsCoreLacks) {
  const auto on = [](const std::string& target, const Operation& operation) {
    return refusal([&] {
      make_backend(mock, Config().with({"TARGET=" + target}))
          ->run(program_of({{operation}, {Finish{}}}));
    });
  };
  EXPECT_THAT(on("pynq", with_immediate(AluOp::mul, 2)),
              HasSubstr("TARGET pynq has no MUL, which instruction 0 uses"));
  EXPECT_THAT(on("de10nano", load_row(MemoryType::acc_8bit, 0, 0, 1)),
              HasSubstr("has no ACC_8BIT"));
  EXPECT_EQ(on("pynq", with_immediate(AluOp::add, 2)), "");
  EXPECT_EQ(on("intelfocl", with_immediate(AluOp::mul, 2)), "");
}

TEST(Driver, RunsTheExtensionOnlyWhereTheLibraryHasIt) {
  const Config vtax = Config().with({"ISA=vtax"});
  const auto refusal_on = [&](const Config& device, const Operation& operation) {
    try {
      make_backend(mock, device)->run(program_of({{operation}, {Finish{}}}, Bytes(256), vtax));
    } catch (const UnsupportedError& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  const Reduce reduce = one_entry(Reduce::Kind::window);
  EXPECT_THAT(refusal_on(Config().with({"TARGET=pynq"}), reduce),
              AllOf(HasSubstr("TARGET pynq has no REDUCE"), HasSubstr("with ISA=vtax")));
  EXPECT_THAT(refusal_on(vtax, reduce), AllOf(HasSubstr("uses REDUCE"), HasSubstr("is a vta one")));
  EXPECT_THAT(refusal_on(vtax, load_row(MemoryType::table, 0, 0, 1)), HasSubstr("uses TABLE"));
  EXPECT_EQ(refusal_on(vtax, with_immediate(AluOp::mul, 2)), "");

  setenv("VTAKIT_MOCK_VTAX", "1", 1);
  const auto backend = make_backend(mock, vtax);
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Program program = random_program(vtax, seed);
    EXPECT_TRUE(same(backend->run(program).memory, run_in_stream_order(program))) << seed;
  }
  unsetenv("VTAKIT_MOCK_VTAX");
}

TEST(Backend, CountsNoCyclesForWhatTheTargetsCoreLacks) {
  const Config pynq = Config().with({"TARGET=pynq"});
  const Program program = program_of({{with_immediate(AluOp::mul, 2)}, {Finish{}}}, {}, pynq);
  EXPECT_THAT(refusal([&] { make_backend("model", pynq)->run(program); }),
              HasSubstr("TARGET pynq has no MUL"));
  EXPECT_THAT(fault_of([&] { validate(program); }).message,
              AllOf(HasSubstr("illegal-instruction"), HasSubstr("TARGET pynq lacks")));
}

TEST(Driver, RefusesUopsThatTheChiselCoreWouldAlias) {
  const auto loading_at = [](const std::string& target, int64_t entry) {
    return refusal([&] {
      make_backend(mock, Config().with({"TARGET=" + target}))
          ->run(program_of({{load_row(MemoryType::uop, entry, 1, 2)}, {Finish{}}}));
    });
  };
  EXPECT_THAT(loading_at("de10nano", 2047), HasSubstr("TARGET de10nano holds 2048 uops"));
  EXPECT_EQ(loading_at("de10nano", 2046), "");
  EXPECT_EQ(loading_at("pynq", 8190), "");
}

TEST(Driver, SuppliesTheTokensThatAProgramStartsWith) {
  Program program = program_that_takes_tokens(2);
  program.tokens = {{2, 2, 2, 3}};
  const auto backend = make_backend(mock);
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(backend->run(program).tokens, ElementsAre(0, 0, 0, 1));
  }
}

// The mock aborts on an allocation over 32 MiB, and leaves a gap after each.
TEST(Driver, CutsMemoryAndTransfersAt32MiB) {
  constexpr int64_t cut = (1 << 25) / 64;
  Random random(4);
  Bytes memory((1 << 25) + (1 << 20));
  for (auto byte = memory.end() - (1 << 20) - 8192; byte != memory.end() - (1 << 19); ++byte) {
    *byte = static_cast<uint8_t>(random.between(1, 255));
  }
  std::vector<Instruction> stream{{load_row(MemoryType::uop, 0, 0, 1)}};
  for (int64_t round = 0; round < 200; ++round) {
    const auto near_the_cut = [&](MemoryType type, int64_t first) {
      return Transfer{type,
                      0,
                      first - random.between(0, 12),
                      random.between(1, 4),
                      random.between(1, 5),
                      random.between(0, 7)};
    };
    Load load{near_the_cut(MemoryType::acc, cut)};
    for (int64_t* pad : {&load.pad_top, &load.pad_bottom, &load.pad_left, &load.pad_right}) {
      *pad = random.between(0, 1);
    }
    const int64_t entries = load.buffer_entries();
    stream.insert(stream.end(),
                  {{load},
                   {with_immediate(AluOp::add, 1, std::max<int64_t>(entries, 20)), push_next},
                   {store_row(0, 4 * cut + 4096 + 64 * round, entries), pop_prev},
                   {Store{near_the_cut(MemoryType::out, 4 * cut)}, push_prev},
                   tokens_only(Module::compute, pop_next)});
  }
  stream.push_back({Finish{}});
  const Program program = program_of(stream, std::move(memory));
  EXPECT_TRUE(same(make_backend(mock)->run(program).memory, run_in_stream_order(program)));
}

TEST(Driver, RefusesAStreamOverOneAllocation) {
  Program program = program_of({{Finish{}}});
  program.instructions.insert(program.instructions.begin(), 1 << 21,
                              encode(no_op(Module::compute), Config()));
  EXPECT_THAT(refusal([&] { make_backend(mock)->run(program); }),
              HasSubstr("limit of 2097152 instructions for a driver"));
}

TEST(Driver, ReportsALibraryThatFails) {
  EXPECT_THAT(refusal([] { make_backend("driver:/no/such/library.so"); }),
              HasSubstr("cannot load the driver"));
  EXPECT_THAT(refusal([] { make_backend("driver:libm.so.6"); }),
              HasSubstr("it has no VTAMemAlloc"));
  setenv("VTAKIT_MOCK_TIMEOUT", "1", 1);
  EXPECT_THAT([] { make_backend(mock)->run(program_of({{Finish{}}})); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("VTADeviceRun returned 1")));
  unsetenv("VTAKIT_MOCK_TIMEOUT");
}

// VTAKIT_TEST_DRIVER and VTAKIT_TEST_DRIVER_CONFIG put a real driver in the mock's place.
TEST(Driver, GivesTheSameMemoryForEmittedPrograms) {
  const char* library = std::getenv("VTAKIT_TEST_DRIVER");
  const char* config_file = std::getenv("VTAKIT_TEST_DRIVER_CONFIG");
  const Config config = config_file != nullptr ? Config::load(config_file) : Config();
  const auto driver =
      make_backend(library != nullptr ? std::string("driver:") + library : mock, config);
  const auto model = make_backend("model", config);
  int launches = 0;
  model->observe_launches([&](const Program& program, const RunResult& result) {
    EXPECT_TRUE(same(driver->run(program).memory, result.memory)) << "launch " << launches;
    ++launches;
  });

  Random random(3);
  for (int round = 0; round < 40; ++round) {
    const Convolution layer = random_convolution(random);
    const Tensor<int8_t> input = random.tensor(layer.input.shape());
    CompiledConvolution(layer, random_rescale(random, layer), config).run(*model, input);
    CompiledConvolution(layer, Shift{random.int32(0, 20)}, config).run(*model, input);
    CompiledConvolution(layer, RawSums{}, config).run(*model, input);
  }
  const fs::path digits = source_dir() / "examples/digits";
  CompiledNetwork(load_model(digits / "model.tflite"), config)
      .run(*model, std::vector{file_tensor(digits / "sample.npy")});
  EXPECT_GT(launches, 120);
}

}  // namespace
}  // namespace vtakit::test

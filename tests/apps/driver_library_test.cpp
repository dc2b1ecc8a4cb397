// libvtakit_driver.so, under a C program that knows only VTA's driver functions.
// tests/python/test_driver.py calls them one by one.

#include <nlohmann/json.hpp>

#include "apps/command.hpp"
#include "support/instructions.hpp"
#include "support/random_programs.hpp"
#include "support/stream_order.hpp"
#include "support/token_programs.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit::test {
namespace {

Outcome run_client(std::vector<std::string> variables, const std::vector<fs::path>& folders,
                   const char* client = VTAKIT_DRIVER_CLIENT) {
  variables.insert(variables.begin(), "/usr/bin/env");
  variables.emplace_back(client);
  variables.insert(variables.end(), folders.begin(), folders.end());
  return run_process(variables);
}

class DriverLibrary : public testing::Test {
 protected:
  fs::path add(const Program& program, const Bytes& expected) {
    const fs::path& folder = folders_.emplace_back(dir_ / std::to_string(folders_.size()));
    OutputFiles files;
    write_program(program, folder, files);
    files.write(folder / "expected.bin", expected);
    files.commit();
    return folder;
  }
  fs::path add(const Program& program) { return add(program, run_in_stream_order(program)); }

  /// The second launch has no uops of its own, and adds 5 to what the first left in ACC.
  void add_dependent_launches() {
    Bytes memory(8192);
    std::fill_n(&memory[4096], 64, 1);
    add(program_of(
        {{load_row(MemoryType::uop, 0, 0, 1)}, {load_row(MemoryType::acc, 0, 64, 1)}, {Finish{}}},
        memory));
    Bytes expected(8192);
    std::fill_n(&expected[4096], 16, 6);
    add(program_of({{with_immediate(AluOp::add, 5), push_next},
                    {store_row(0, 256, 1), both(pop_prev, push_prev)},
                    {Finish{}, pop_next}},
                   Bytes(8192)),
        expected);
  }

  std::string variable(const std::string& name, const std::string& file) const {
    return name + "=" + (dir_ / file).string();
  }

  TempDir dir_;
  std::vector<fs::path> folders_;
};

TEST_F(DriverLibrary, CountsTheModelsCyclesOnAnyBackEnd) {
  std::vector<int64_t> cycles;
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const Program program = random_program(Config(), seed);
    add(program);
    cycles.push_back(make_backend("model")->run(program).statistics.cycles.value());
  }
  for (const char* backend : {"", "rtl", "rtl:" VTAKIT_UNOBSERVED_RTL}) {
    const Outcome outcome = run_client(
        {variable("VTAKIT_STATS", "stats"), std::string("VTAKIT_BACKEND=") + backend}, folders_);
    ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    const nlohmann::json figures = file_json(dir_ / "stats");
    for (std::size_t i = 0; i < cycles.size(); ++i) {
      EXPECT_EQ(figures["launches"].at(i)["cycles"], cycles[i]);
    }
    EXPECT_EQ(figures["cycles"], cycles[0] + cycles[1] + cycles[2] + cycles[3]);
  }
  EXPECT_THAT(run_client({"VTAKIT_BACKEND=fast"}, folders_).err, HasSubstr("4 launches"));
}

TEST_F(DriverLibrary, RunsAndDumpsProgramsOfTheExtendedCore) {
  const Config config = Config().with({"ISA=vtax"});
  const Program first = random_program(config, 1);
  add(first);
  const auto extended = [](const std::string& text) {
    return assemble(".config ISA=vtax\n" + text);
  };
  add(extended(R"(.region triple
      .scale bias=7 multiplier=3 channels=BLOCK
      .region negate
      .table -x
      .uops blank
      .uop dst=1
      LOAD UOP uops=blank
      LOAD SCALE sram_base=31 dram_base=triple x_size=1
      LOAD TABLE sram_base=1 dram_base=negate x_size=1 push_next
      FINISH pop_prev)"));
  // This one has no scale, table or uop of its own.
  add(extended(R"(.memory 16
      REDUCE MATRIX TABLE clear uop_count=1 scale=31 table=1 push_next
      STORE x_size=1 pop_prev push_prev
      FINISH pop_next)"),
      Bytes(16, static_cast<uint8_t>(-21)));
  dir_.write("vtax.json", config.to_json());
  const Outcome outcome =
      run_client({variable("VTAKIT_CONFIG", "vtax.json"), variable("VTAKIT_DUMP", "dump"),
                  variable("VTAKIT_STATS", "stats")},
                 folders_);
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_EQ(outcome.err, "");

  const nlohmann::json figures = file_json(dir_ / "stats");
  EXPECT_EQ(figures["isa"], "vtax");
  EXPECT_EQ(figures["launches"][0]["cycles"],
            make_backend("model", config)->run(first).statistics.cycles.value());
  EXPECT_EQ(figures["launches"][2]["instructions"], 3);
  for (const fs::path& launch : {dir_ / "dump/0000", dir_ / "dump/0002"}) {
    EXPECT_EQ(vtakit({"exec", launch, "--expect", launch / "expected.bin"}).status, 0) << launch;
  }
}

TEST_F(DriverLibrary, PointsToTheConfigWhenItMeetsTheExtendedCoresCodes) {
  for (const char* text : {"REDUCE MATRIX", "LOAD SCALE x_size=1"}) {
    const fs::path folder =
        add(assemble(std::string(".config ISA=vtax\n.memory 256\n") + text + "\nFINISH"));
    EXPECT_THAT(run_client({}, {folder}).err,
                AllOf(HasSubstr("illegal-instruction"), HasSubstr("ISA=vtax"),
                      HasSubstr("VTAKIT_CONFIG is not set")));
  }
}

TEST_F(DriverLibrary, QuotesAFaultBehindAReduceAsItWasGiven) {
  add(assemble(R"(.config ISA=vtax
      .memory 64
      REDUCE MATRIX
      LOAD ACC x_size=1 sram_base=2048
      FINISH)"),
      Bytes(64));
  dir_.write("vtax.json", R"({"ISA": "vtax"})");
  // The client's pools take the first 64 MiB.
  EXPECT_THAT(
      run_client({variable("VTAKIT_CONFIG", "vtax.json")}, folders_).err,
      testing::ContainsRegex("instruction 1 .*LOAD ACC sram_base=2048 dram_base=[0-9]{7} "));
}

TEST_F(DriverLibrary, TakesThePlaceOfAnotherWhenPreloaded) {
  add_dependent_launches();
  EXPECT_EQ(run_client({}, folders_, VTAKIT_PRELOADED_CLIENT).err, "");
  const Outcome outcome =
      run_client({"LD_PRELOAD=" VTAKIT_DRIVER}, folders_, VTAKIT_PRELOADED_CLIENT);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(
      outcome.err,
      testing::MatchesRegex("vtakit: in all: 2 launches, 6 instructions, [0-9]+ device cycles\n"));
  // Those of another library in the process would be replaced by it.
  EXPECT_THAT(run_client({"LD_TRACE_LOADED_OBJECTS=1"}, {}).out,
              AllOf(HasSubstr("libsystemc"), testing::Not(HasSubstr("protobuf"))));
}

TEST_F(DriverLibrary, ChecksAndDumpsWithTheBuffersOfEarlierLaunches) {
  add_dependent_launches();
  for (const char* backend : {"model", "fast", "rtl", "rtl:" VTAKIT_UNOBSERVED_RTL}) {
    const Outcome outcome = run_client(
        {variable("VTAKIT_DUMP", "dump"), std::string("VTAKIT_BACKEND=") + backend}, folders_);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    // An empty page, the one that it touches, and nothing of the pools.
    const fs::path second = dir_ / "dump/0001";
    EXPECT_EQ(file_bytes(second / "expected.bin").at(4096 + 15), 6);
    EXPECT_EQ(fs::file_size(second / "dram.bin"), 8192U);
    EXPECT_EQ(vtakit({"exec", second, "--expect", second / "expected.bin"}).status, 0);
  }

  const Outcome alone = run_client(
      {variable("VTAKIT_DUMP", "dump"), variable("VTAKIT_STATS", "stats")}, {folders_[1]});
  EXPECT_THAT(alone.out, HasSubstr("status 0"));
  EXPECT_THAT(alone.err,
              AllOf(HasSubstr("launch 0: warning"), HasSubstr("undefined-read: instruction 0")));
  EXPECT_EQ(file_json(dir_ / "stats")["warnings"][0]["kind"], "undefined-read");
  EXPECT_EQ(vtakit({"check", dir_ / "dump/0000"}).status, 1);
  EXPECT_FALSE(fs::exists(dir_ / "dump/0001"));
}

TEST_F(DriverLibrary, FindsARaceBehindUopsThatNothingLoaded) {
  add(assemble(R"(.memory 64
      ALU ADD imm=1 uop_end=1
      STORE x_size=1 push_prev
      FINISH pop_next)"));
  const Outcome outcome = run_client({}, folders_);
  EXPECT_THAT(outcome.out, HasSubstr("status 1"));
  EXPECT_THAT(outcome.err, HasSubstr("launch 0: race"));
  EXPECT_THAT(run_client({"VTAKIT_CHECK=0"}, folders_).out, HasSubstr("status 0"));
}

TEST_F(DriverLibrary, HandsTokensOnAndDumpsLaunchesThatRunAlone) {
  // As TVM does it: the pop of the first one's last token opens the second.
  add(assemble("STORE push_prev\nFINISH"));
  Program second = program_that_relies_on_empty_queues();
  second.instructions.insert(second.instructions.begin(),
                             encode(tokens_only(Module::compute, pop_next), Config()));
  second.source = {};
  add(second);
  for (const char* backend : {"fast", "model", "rtl", "rtl:" VTAKIT_UNOBSERVED_RTL}) {
    for (const char* checks : {"VTAKIT_CHECK=0", "VTAKIT_CHECK=1"}) {
      const Outcome outcome = run_client(
          {variable("VTAKIT_DUMP", "dump"), std::string("VTAKIT_BACKEND=") + backend, checks},
          {folders_[0], folders_[1], folders_[0], folders_[1]});
      EXPECT_EQ(outcome.status, 0) << backend << outcome.out << outcome.err;
    }
  }

  const fs::path dumped = dir_ / "dump/0003";
  EXPECT_THAT(read_program(dumped).tokens, ElementsAre(0, 0, 0, 1));
  ASSERT_EQ(vtakit({"disasm", dumped, "-o", dir_ / "again.vta"}).status, 0);
  ASSERT_EQ(vtakit({"asm", dir_ / "again.vta", "-o", dir_ / "again"}).status, 0);
  for (const fs::path& folder : {dumped, dir_ / "again"}) {
    EXPECT_EQ(vtakit({"exec", folder, "--expect", dumped / "expected.bin"}).status, 0);
    EXPECT_EQ(vtakit({"cosim", folder}).status, 0);
  }
  const std::string script = dir_.write("script", "tokens\n");
  EXPECT_THAT(
      run_process({"/bin/sh", "-c", R"("$0" debug "$1" < "$2")", VTAKIT_CLI, dumped, script}).out,
      HasSubstr("store to compute: 1, 1 left by an earlier launch"));
}

TEST_F(DriverLibrary, KeepsTokensThatPileUpFromHarmingAnyLaunch) {
  const fs::path leaver = add(program_that_leaves_tokens(600));
  const fs::path self_contained = add(program_that_relies_on_empty_queues());
  const fs::path taker = add(program_that_takes_tokens(900));
  // Its pop comes before the push that it waits for.
  Bytes sevens(64);
  std::fill_n(sevens.begin(), 16, 7);
  const fs::path out_of_order = add(assemble(R"(.memory 64
      STORE x_size=1 pop_prev push_prev
      LOAD UOP dram_base=8 x_size=1
      LOAD ACC x_size=1
      ALU ADD imm=7 uop_end=1 push_next
      FINISH pop_next)"),
                                    sevens);
  for (const char* backend : {"fast", "model", "rtl"}) {
    for (const char* checks : {"VTAKIT_CHECK=0", "VTAKIT_CHECK=1"}) {
      const Outcome outcome = run_client(
          {std::string("VTAKIT_BACKEND=") + backend, checks, variable("VTAKIT_STATS", "stats")},
          {self_contained, leaver, leaver, leaver, self_contained, out_of_order, taker, taker});
      EXPECT_EQ(outcome.status, 0) << backend << outcome.out << outcome.err;
    }
    const nlohmann::json launches = file_json(dir_ / "stats")["launches"];
    EXPECT_EQ(launches[4]["cycles"], launches[0]["cycles"]);
    EXPECT_THAT(launches[4]["warnings"][0].value("message", ""),
                AllOf(HasSubstr("not-portable: earlier launches left 7200 tokens more"),
                      HasSubstr("race")));
  }
  EXPECT_THAT(run_client({}, {leaver, taker}).err, HasSubstr("launch 1: deadlock"));
}

TEST_F(DriverLibrary, ClearsTheTokensAtAFault) {
  add(program_that_leaves_tokens());
  add(assemble("LOAD INP"));
  add(program_that_takes_tokens());
  EXPECT_THAT(run_client({}, folders_).err,
              AllOf(HasSubstr("launch 1: no-finish"), HasSubstr("launch 2: deadlock")));
}

TEST_F(DriverLibrary, DumpsAPortableLaunchAsAPortableProgram) {
  add(assemble(R"(.memory 256
      LOAD UOP dram_base=8 x_size=1
      LOAD ACC dram_base=1 x_size=1
      ALU ADD imm=1 uop_end=1 push_next
      STORE x_size=1 pop_prev push_prev
      FINISH pop_next)"));
  ASSERT_EQ(run_client({variable("VTAKIT_DUMP", "dump")}, {folders_[0], folders_[0]}).status, 0);
  for (const char* launch : {"dump/0000", "dump/0001"}) {
    EXPECT_THAT(vtakit({"check", dir_ / launch, "--portable"}).out,
                HasSubstr("faults: 0, warnings: 0"));
  }
}

TEST_F(DriverLibrary, SuspectsTheConfigOnlyIfNoneIsGivenAndItCouldBeTheCause) {
  const fs::path for_another =
      add(assemble(".config LOG_BLOCK=5\n.memory 4096\n"
                   "GEMM reset uop_end=1 iter_in=2 dst_factor_in=1 src_factor_out=1023\nALU MUL "
                   "imm=-1 uop_end=1\nFINISH"));
  const fs::path deadlocked = add(program_that_takes_tokens());
  const std::string hint = "VTAKIT_CONFIG is not set";
  EXPECT_THAT(run_client({}, {for_another}).err,
              AllOf(HasSubstr("launch 0: illegal-instruction"), HasSubstr(hint)));
  EXPECT_THAT(run_client({}, {deadlocked}).err, testing::Not(HasSubstr(hint)));
  EXPECT_THAT(
      run_client({"VTAKIT_CONFIG=" + (deadlocked / "config.json").string()}, {for_another}).err,
      AllOf(HasSubstr("illegal-instruction"), testing::Not(HasSubstr(hint))));
}

TEST_F(DriverLibrary, TracesEveryLaunch) {
  add_dependent_launches();
  run_client({variable("VTAKIT_TRACE", "trace.json")}, folders_);
  const nlohmann::json events = file_json(dir_ / "trace.json")["traceEvents"];
  EXPECT_EQ(std::ranges::count(events, "instruction",
                               [](const auto& event) { return event.value("cat", ""); }),
            6);
  run_client({variable("VTAKIT_TRACE", "trace.log"), "VTAKIT_BACKEND=fast"}, folders_);
  EXPECT_EQ(std::ranges::count(file_text(dir_ / "trace.log"), '\n'), 6);
}

TEST_F(DriverLibrary, TracesALaunchUpToItsDeadlock) {
  add(program_that_deadlocks(), Bytes(4096));
  EXPECT_THAT(run_client({variable("VTAKIT_TRACE", "trace.log")}, folders_).out,
              HasSubstr("status 1"));
  EXPECT_THAT(file_text(dir_ / "trace.log"),
              AllOf(HasSubstr("GEMM"), HasSubstr("3 store   deadlock")));
}

TEST_F(DriverLibrary, ShowsItsCountersToCAndToTvm) {
  const Program same = assemble(".memory 4096\nLOAD ACC_8BIT x_size=3\nFINISH");
  const std::string cycles =
      std::to_string(make_backend("model")->run(same).statistics.cycles.value());
  const std::string counts =
      R"({"inp_load_nbytes":0,"wgt_load_nbytes":0,"acc_load_nbytes":192,"uop_load_nbytes":0,)"
      R"("out_store_nbytes":0,"gemm_counter":0,"alu_counter":0)";
  EXPECT_EQ(run_client({}, {}, VTAKIT_COUNTERS_CLIENT).out,
            cycles + " 48 -1\n" + counts + R"(,"cycle_count":)" + cycles + "}\n0\n");
  EXPECT_EQ(run_client({"VTAKIT_BACKEND=fast"}, {}, VTAKIT_COUNTERS_CLIENT).out,
            "-1 48 -1\n" + counts + "}\n0\n");
}

TEST_F(DriverLibrary, StillRunsWhileTheProcessExits) {
  add_dependent_launches();
  EXPECT_EQ(
      run_client({"DRIVER_CLIENT_LAUNCHES_AT_EXIT=1", variable("VTAKIT_STATS", "stats")}, folders_)
          .status,
      0);
  EXPECT_EQ(file_json(dir_ / "stats")["launches"].size(), 3U);
}

TEST_F(DriverLibrary, NamesTheVariableThatItCannotUse) {
  for (const std::string& setting :
       {variable("VTAKIT_CONFIG", "absent"), variable("VTAKIT_STATS", "no/folder"),
        variable("VTAKIT_TRACE", ""), variable("VTAKIT_BACKEND", ""),
        variable("VTAKIT_CHECK", "")}) {
    const Outcome outcome = run_client({setting}, {});
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err,
                HasSubstr("vtakit: VTAMemAlloc: " + setting.substr(0, setting.find('='))));
  }
}

using DriverLibraryWithData = WithData;

TEST_F(DriverLibraryWithData, GivesFsimsMemoryForEverySequence) {
  for (const fs::path& sequence : cases("sequences")) {
    std::vector<fs::path> launches = cases("sequences/" + sequence.filename().string());
    std::erase(launches, sequence / "case.json");
    ASSERT_GT(launches.size(), 1U);
    for (const char* backend : {"fast", "model", "rtl"}) {
      const Outcome outcome = run_client({std::string("VTAKIT_BACKEND=") + backend}, launches);
      EXPECT_EQ(outcome.status, 0) << backend << outcome.out << outcome.err;
    }
  }
}

TEST_F(DriverLibraryWithData, RunsEveryReferenceProgram) {
  std::vector<fs::path> of_default_config;
  for (const fs::path& folder : cases("programs")) {
    const fs::path config = folder / "config.json";
    if (Config::load(config).geometry() == Geometry()) of_default_config.push_back(folder);
    const Outcome outcome = run_process(
        {"/usr/bin/env", "VTAKIT_CONFIG=" + config.string(), VTAKIT_CLI, "exec", folder, "--expect",
         folder / "expected.bin", "--backend", std::string("driver:") + VTAKIT_DRIVER});
    EXPECT_EQ(outcome.status, 0) << folder << outcome.err;
  }
  ASSERT_FALSE(of_default_config.empty());
  const Outcome outcome = run_client({}, of_default_config);
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace vtakit::test

#include <csignal>

#include <fmt/format.h>
#include <sys/stat.h>

#include "apps/command.hpp"
#include "support/instructions.hpp"
#include "support/tflite_json.hpp"
#include "vtakit/runtime/npy.hpp"

namespace vtakit::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::Not;

TEST_F(Cli, RunPrintsTheResultTheLayersAndTheTime) {
  const Outcome outcome = vtakit({"run", model, "-i", sample, "--set", "CLOCK_MHZ=250"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out, ContainsRegex("top index 7 .*stem +CONV_2D +device +9,216 +[0-9,]+ "
                                         "+[0-9.]+% .*softmax +SOFTMAX +host.* ms at 250 MHz"));
}

TEST_F(Cli, RunStacksSamplesAndSumsTheirFigures) {
  ASSERT_EQ(vtakit({"run", model, "-i", sample, "--json", json_}).status, 0);
  const json one = file_json(json_);
  ASSERT_EQ(
      vtakit({"run", "-i", digits / "samples.npy", "-o", output_, model, "--json", json_}).status,
      0);
  EXPECT_TRUE(same(file_bytes(output_), file_bytes(digits / "samples_expected.npy")));

  const json all = file_json(json_);
  EXPECT_EQ(all["samples"], 100);
  EXPECT_GT(all["run_seconds"], 0);
  EXPECT_GT(all["compile_seconds"], 0);
  for (const char* key : {"cycles", "macs", "instructions", "gemm_steps", "alu_steps"}) {
    int64_t sum = 0;
    for (const json& layer : all["layers"]) sum += layer[key].get<int64_t>();
    EXPECT_EQ(all[key], sum) << key;
    EXPECT_EQ(sum, 100 * one[key].get<int64_t>()) << key;
    EXPECT_GT(sum, 0) << key;
  }
  EXPECT_EQ(all["layers"][0]["name"], "stem");
  EXPECT_EQ(all["layers"][0]["where"], "device");
  EXPECT_EQ(all["layers"].back()["where"], "host");
}

TEST_F(Cli, TimingGivesTheModelsFiguresAndNoValues) {
  const auto figures_on = [&](const char* backend) {
    const Outcome outcome =
        vtakit({"run", model, "-i", sample, "--backend", backend, "--json", json_});
    EXPECT_EQ(outcome.out.find("top index") == std::string::npos, backend[0] == 't');
    return file_json(json_);
  };
  const json expected = figures_on("model");
  const json found = figures_on("timing");
  for (const char* key : {"cycles", "modules", "layers", "latency_seconds"}) {
    EXPECT_EQ(found.at(key), expected.at(key)) << key;
  }
  EXPECT_THAT(refused({"run", model, "-i", sample, "--backend", "timing", "-o", output_}),
              HasSubstr("-o needs values"));
  EXPECT_THAT(refused({"compare", model, model, "-i", sample, "--backend", "timing"}),
              HasSubstr("needs values"));
}

TEST_F(Cli, EachLayerHasItsLimit) {
  const auto limit_with = [&](const char* setting, const char* kernel, const char* backend) {
    const Outcome outcome =
        vtakit({"conv", "--input", "1x16x16x64", "--filters", "64", "--kernel", kernel, "--set",
                setting, "--backend", backend, "--json", json_});
    const json limit = file_json(json_)["layers"][0].at("limit");
    if (!limit.is_null()) {
      EXPECT_THAT(outcome.out, HasSubstr(" " + limit.get<std::string>() + " "));
    }
    return limit;
  };
  // For each entry of the output: 36 or 4 GEMM steps, and about a dozen ALU steps.
  EXPECT_EQ(limit_with("ISA=vta", "3x3", "model"), "GEMM");
  EXPECT_EQ(limit_with("ISA=vta", "1x1", "timing"), "ALU");
  EXPECT_EQ(limit_with("DRAM_LATENCY=10000", "3x3", "timing"), "waiting");
  EXPECT_EQ(limit_with("ISA=vta", "3x3", "fast"), nullptr);
}

TEST_F(Cli, TheLatencyIsOneSamplesWithItsLaunches) {
  ASSERT_EQ(vtakit({"run", model, "-i", digits / "samples.npy", "--backend", "timing", "--set",
                    "TARGET=pynq", "--set", "LAUNCH_US=1000", "--json", json_})
                .status,
            0);
  const json all = file_json(json_);
  EXPECT_GT(all["launches"], 1);
  EXPECT_NEAR(all["latency_seconds"].get<double>(),
              all["device_seconds"].get<double>() / 100 + all["launches"].get<double>() / 1e3,
              1e-12);
}

TEST_F(Cli, AnUntimedBackendHasNoCycles) {
  for (const char* backend : {"fast", "driver:" VTAKIT_MOCK_DRIVER}) {
    EXPECT_THAT(vtakit({"run", model, "-i", sample, "--backend", backend, "--kernels", "portable",
                        "--json", json_})
                    .out,
                HasSubstr("top index 7"));
    EXPECT_TRUE(file_json(json_).at("cycles").is_null());
    EXPECT_TRUE(file_json(json_)["layers"][0].at("cycles").is_null());
  }
}

TEST_F(Cli, DumpedLaunchesReplayWithTheSameCycles) {
  const fs::path dump = dir_ / "new/dump";
  const fs::path three = dir_.write("three.npy", as_text(to_npy(Random(1).tensor({3, 8, 8, 1}))));
  ASSERT_EQ(vtakit({"run", model, "-i", three, "--dump", dump, "--json", json_, "--set",
                    "DRAM_LATENCY=50"})
                .status,
            0);
  int64_t cycles = file_json(json_)["cycles"];
  for (const char* launch : {"0000", "0001", "0002"}) {
    EXPECT_THAT(
        vtakit({"exec", dump / launch, "--expect", dump / launch / "expected.bin", "--json", json_})
            .out,
        HasSubstr("Memory matches"));
    cycles -= file_json(json_)["cycles"].get<int64_t>();
  }
  EXPECT_EQ(cycles, 0);
  EXPECT_EQ(
      run_process({VTAKIT_BENCH, dump / "0000", "--driver", VTAKIT_MOCK_DRIVER, "--repeats", "1"})
          .status,
      0);

  // A shorter dump replaces it, but for a folder that holds something of the user's.
  dir_.write("new/dump/0002/notes.txt", "mine");
  ASSERT_EQ(
      vtakit({"conv", "--input", "1x4x4x4", "--filters", "4", "--kernel", "1", "--dump", dump})
          .status,
      0);
  EXPECT_FALSE(fs::exists(dump / "0001"));
  EXPECT_TRUE(fs::exists(dump / "0002/insn.bin"));
}

TEST_F(Cli, ConvVerifiesTheLayerThatItIsGiven) {
  const auto conv = [&](std::vector<std::string> more) {
    more.insert(more.begin(), {"conv", "--input", "2x9x12x20", "--filters", "10", "--kernel", "3x2",
                               "--json", json_});
    const Outcome outcome = vtakit(more);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  };
  EXPECT_THAT(conv({}), HasSubstr("The 2x9x12x10 output matches"));
  EXPECT_EQ(file_json(json_)["macs"], 2 * 9 * 12 * 10 * 3 * 2 * 20);
  EXPECT_THAT(conv({"--pad", "valid", "--stride", "2x1", "--shift", "8"}), HasSubstr("2x4x11x10"));
  EXPECT_EQ(file_json(json_)["alu_steps"], 4 * 2 * 4 * 11);
  EXPECT_THAT(conv({"--pad", "2", "--dilation", "1x3", "--groups", "5"}), HasSubstr("2x11x13x10"));
  EXPECT_THAT(
      conv({"--pad", "0,1,2,3", "--config", dir_.write("wide.json", R"({"LOG_BLOCK": 5})")}),
      HasSubstr("2x8x16x10"));
  // Inside the image are 23 taps along the rows, and 24 along the columns.
  EXPECT_EQ(file_json(json_)["gemm_steps"], 2 * 23 * 24);
}

TEST_F(Cli, ShowsATilingAndTakesOne) {
  const auto conv = [&](const std::string& tiling) {
    return vtakit({"conv", "--input", "1x14x14x64", "--filters", "64", "--kernel", "3", "--tiling",
                   tiling, "--json", json_});
  };
  const std::string forced =
      "pixels=2x7,filters=1,channels=2,taps=1x3,outer=pixels,inp=1,wgt=3,out=1";
  EXPECT_THAT(conv(forced).out, HasSubstr("Tiling: " + forced));
  EXPECT_EQ(file_json(json_)["layers"][0]["tiling"], forced);
  EXPECT_THAT(conv("pixels=14x14,filters=4,out=2").err,
              HasSubstr("entries of ACC, which has 2048"));

  EXPECT_THAT(vtakit({"run", model, "-i", sample, "--tiling", "1:pixels=3x2", "-v"}).err,
              ContainsRegex("layer 1, CONV_2D [^\n]*: pixels=3x2,"));
  EXPECT_THAT(refused({"run", model, "-i", sample, "--tiling", "pixels=3x2"}),
              HasSubstr("a layer's number"));
  EXPECT_THAT(refused({"run", model, "-i", sample, "--tiling", "1:out=1", "--tiling", "1:inp=1"}),
              HasSubstr("given twice"));
  EXPECT_THAT(refused({"run", model, "-i", sample, "--tiling", "99:out=1"}),
              HasSubstr("layer 99 is not a convolution"));
}

TEST_F(Cli, SplitsTheCyclesByWhatComputeDoes) {
  ASSERT_EQ(vtakit({"conv", "--input", "1x8x8x32", "--filters", "16", "--kernel", "1", "--shift",
                    "8", "--json", json_})
                .status,
            0);
  // Each of the 64 entries takes a reset, two GEMM steps and four passes.
  const json figures = file_json(json_);
  EXPECT_EQ(figures["cycle_split"], json({{"gemm", 128},
                                          {"rescale", 256},
                                          {"other_alu", 64},
                                          {"waiting", figures["cycles"].get<int>() - 448}}));
  EXPECT_GT(figures["packing_seconds"], 0);
}

TEST_F(Cli, OnTheExtendedCoreRescalingTakesNoCycles) {
  ASSERT_EQ(vtakit({"run", model, "-i", sample, "--set", "ISA=vtax", "--json", json_}).status, 0);
  const json figures = file_json(json_);
  const int64_t waiting = figures["cycles"].get<int64_t>() - figures["gemm_steps"].get<int64_t>() -
                          figures["alu_steps"].get<int64_t>();
  EXPECT_GT(waiting, 0);
  EXPECT_EQ(figures["cycle_split"], json({{"gemm", figures["gemm_steps"]},
                                          {"rescale", 0},
                                          {"other_alu", figures["alu_steps"]},
                                          {"waiting", waiting}}));
  for (const json& layer : figures["layers"]) {
    for (const json& share : layer["use"]) EXPECT_LE(share, 1) << layer;
  }
}

TEST_F(Cli, JobsGiveTheSameOutputsAndCycles) {
  const auto figures_with = [&](const char* jobs) {
    const Outcome outcome = vtakit({"run", model, "-i", digits / "samples.npy", "-o", output_,
                                    "--jobs", jobs, "--json", json_});
    EXPECT_EQ(outcome.err, "");
    EXPECT_TRUE(same(file_tensor(output_), file_tensor(digits / "samples_expected.npy")));
    json figures = file_json(json_);
    for (const char* key : {"run_seconds", "compile_seconds", "packing_seconds"}) {
      figures.erase(key);
    }
    return figures;
  };
  const json alone = figures_with("1");
  EXPECT_EQ(figures_with("3"), alone);
  EXPECT_EQ(figures_with("500"), alone);
  EXPECT_THAT(
      vtakit({"run", model, "-i", digits / "samples.npy", "--jobs", "2", "--dump", dir_ / "all"})
          .err,
      HasSubstr("one job only"));
}

TEST_F(Cli, ATerminalGetsAProgressBar) {
  const std::string command =
      fmt::format("'{}' run '{}' -i '{}'", VTAKIT_CLI, model, (digits / "samples.npy").string());
  EXPECT_THAT(run_process({"/usr/bin/script", "--quiet", "--command", command, "/dev/null"}).out,
              ContainsRegex("\\[ +\\] 0 of [0-9]+ samples"));
}

TEST_F(Cli, ExecWritesAndComparesMemory) {
  const fs::path program = save(program_of({{load_row(MemoryType::uop, 0, 0, 1)},
                                            {Gemm{over_entries(1), {}, true}},
                                            {with_immediate(AluOp::add, 'a'), push_next},
                                            {store_row(0, 0, 1), both(pop_prev, push_prev)},
                                            {Finish{}, pop_next}},
                                           Bytes(16)));
  const Outcome wrong = vtakit({"exec", program, "-o", output_, "--expect",
                                dir_.write("wrong", "aaabaaaaaaaaaaab"), "--json", json_});
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.out, ContainsRegex("2 bytes differ .* at 0x3, is 0x61 and should be 0x62"));
  EXPECT_EQ(file_json(json_)["matches"], false);
  EXPECT_EQ(file_text(output_), "precious");
  EXPECT_EQ(vtakit({"exec", program, "--expect", dir_.write("short", "aaaa")}).status, 1);

  EXPECT_EQ(vtakit({"exec", program, "-o", output_}).status, 0);
  EXPECT_EQ(file_text(output_), std::string(16, 'a'));
}

TEST_F(Cli, AFaultIsReportedAndWritesOnlyTheJson) {
  const fs::path program =
      save(program_of({no_op(Module::load), {store_row(0, 1 << 20, 1)}, {Finish{}}}));
  const Outcome outcome =
      vtakit({"exec", program, "-o", output_, "--json", json_, "--dump", dir_ / "dump"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              ContainsRegex("dram-range: instruction 1 .* STORE OUT dram_base=1048576"));
  EXPECT_EQ(file_json(json_)["faults"][0]["kind"], "dram-range");
  EXPECT_EQ(file_json(json_)["faults"][0]["instructions"], json({1}));
  EXPECT_EQ(file_text(output_), "precious");
  EXPECT_FALSE(fs::exists(dir_ / "dump"));
  EXPECT_EQ(vtakit({"exec", program, "--dump", dir_ / "dump", "--json", dir_ / "dump/json"}).status,
            1);
  EXPECT_EQ(file_json(dir_ / "dump/json")["faults"].size(), 1U);
}

TEST_F(Cli, AWarningLeavesTheStatusZero) {
  const fs::path program = save(program_of({{Finish{}, push_prev}}));
  const Outcome outcome = vtakit({"exec", program, "--json", json_});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("warning: leftover-token"));
  EXPECT_EQ(file_json(json_)["warnings"][0]["kind"], "leftover-token");
  EXPECT_EQ(vtakit({"exec", program, "--no-check"}).err, "");
}

TEST_F(Cli, BadFilesGetOneMessageAndChangeNothing) {
  const auto run = [&](const std::string& model_file, const std::string& input_file) {
    return refused({"run", model_file, "-i", input_file, "-o", output_, "--json", output_});
  };
  EXPECT_THAT(run(dir_ / "none.tflite", sample), HasSubstr("none.tflite: No such file"));
  EXPECT_THAT(run(dir_.write("empty", ""), sample), HasSubstr("empty: the file is empty"));
  EXPECT_THAT(run(dir_.write("half", file_text(model).substr(0, 9000)), sample),
              HasSubstr("half: the model is truncated"));
  EXPECT_THAT(run(sample, sample), HasSubstr("sample.npy: the file is neither a TFLite"));
  EXPECT_THAT(run(model, model), HasSubstr("model.tflite: not a NumPy"));
  EXPECT_THAT(run(model, digits / "samples_expected.npy"),
              HasSubstr("the shape is 100x10, but the input \"image\" takes 1x8x8x1"));
  EXPECT_THAT(refused({"run", model, "-i", sample, "-o", output_, "--json", dir_ / "no/folder"}),
              HasSubstr("cannot write"));
  EXPECT_THAT(refused({"exec", dir_.path(), "-o", output_}),
              HasSubstr("config.json: No such file"));
  EXPECT_EQ(file_text(output_), "precious");
  EXPECT_EQ(std::distance(fs::directory_iterator(dir_.path()), {}), 3);
}

TEST_F(Cli, NoOutputDestroysAnotherOrAnInput) {
  const auto status_with = [&](const std::string& json_file) {
    return vtakit({"run", model, "-i", sample, "-o", output_, "--json", json_file}).status;
  };
  EXPECT_EQ(status_with(output_), 2);
  EXPECT_EQ(status_with("/dev/full"), 2);
  EXPECT_EQ(status_with(""), 2);
  EXPECT_EQ(file_text(output_), "precious");
  EXPECT_THAT(
      vtakit({"run", model, "-i", sample, "--json", "/dev/stdout", "--dump", dir_.path()}).out,
      ContainsRegex("^\\{.*\"cycles\""));
  EXPECT_THAT(refused({"exec", dir_ / "0000", "--dump", dir_.path()}),
              HasSubstr("--dump would replace"));
  EXPECT_TRUE(fs::exists(dir_ / "0000/insn.bin"));
}

TEST_F(Cli, AnInterruptLeavesNothingBehind) {
  // Opening a pipe that nobody reads blocks, once everything else is ready to be committed.
  ASSERT_EQ(mkfifo((dir_ / "pipe").c_str(), 0600), 0);
  const Outcome outcome = run_process({VTAKIT_CLI, "run", model, "-i", sample, "-o", output_,
                                       "--dump", dir_ / "dump", "--json", dir_ / "pipe"},
                                      [&](pid_t child, const fs::path& out) {
                                        for (int i = 0; i < 6000 && fs::is_empty(out); ++i) {
                                          usleep(10'000);
                                        }
                                        usleep(100'000);
                                        kill(child, SIGTERM);
                                      });
  EXPECT_EQ(outcome.status, -1);
  EXPECT_EQ(file_text(output_), "precious");
  EXPECT_EQ(std::distance(fs::directory_iterator(dir_.path()), {}), 2);
}

TEST_F(Cli, BadUsageGetsOneMessage) {
  EXPECT_THAT(refused({}), HasSubstr("A command is required"));
  EXPECT_THAT(refused({"walk"}), HasSubstr("walk"));
  EXPECT_THAT(refused({"run", model, "-o", output_}), HasSubstr("-o needs -i"));
  EXPECT_THAT(refused({"run", model, "-i", sample, "-i", sample}),
              HasSubstr("-i gives 2 arrays, but the model needs 1"));
  EXPECT_THAT(refused({"run", model, "-i", sample, "--set", "LOG_BLOCK=3"}),
              HasSubstr("impossible config"));
  EXPECT_THAT(refused({"run", model, "-i", sample, "--backend", "gpu"}),
              HasSubstr("unknown back end"));
  const auto conv = [](const char* input, const char* kernel, const char* pad) {
    return refused({"conv", "--input", input, "--filters", "8", "--kernel", kernel, "--pad", pad});
  };
  EXPECT_THAT(conv("8x8x8", "3x3", "same"), HasSubstr("must be NxHxWxC"));
  EXPECT_THAT(conv("1x8x8x8", "3x", "same"), HasSubstr("--kernel is \"3x\""));
  EXPECT_THAT(conv("1x8x8x8", "9x9", "valid"), HasSubstr("the window spans 9x9"));
  EXPECT_THAT(conv("1x8x8x8", "3x3", "1,2"), HasSubstr("same, valid, N or T,B,L,R"));
  EXPECT_THAT(conv("1x99999x99999x8", "3x3", "same"), HasSubstr("over the limit"));
  EXPECT_THAT(conv("1x2000x2000x1", "200", "same"), HasSubstr("GEMM and ALU steps"));
  EXPECT_THAT(conv("999999x1x1x9", "2", "same"), HasSubstr("instructions in one launch"));
  EXPECT_EQ(vtakit({"conv", "--help"}).status, 0);
}

TEST_F(Cli, NamesFromAModelStayText) {
  json contents = one_convolution_model();
  contents["subgraphs"][0]["tensors"][3]["name"] = "\x1b[2J{}\n";
  const fs::path input = dir_.write("x.npy", as_text(to_npy(Tensor<int8_t>::zeros({1, 2, 2, 2}))));
  const Outcome outcome = vtakit({"run", dir_.write("m.tflite", as_text(tflite_file(contents))),
                                  "-i", input, "--json", json_});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(R"(\x1b[2J{}\n)"), Not(HasSubstr("\x1b"))));
  EXPECT_EQ(file_json(json_)["layers"][0]["name"], "\x1b[2J{}\n");
}

TEST_F(Cli, TheManualHasTheOperatorsOfTheCode) {
  EXPECT_EQ(vtakit({"operators"}).out, file_text(source_dir() / "docs/operators.md"))
      << "run: build/vtakit operators > docs/operators.md";
}

using CliWithData = WithData;

TEST_F(CliWithData, ClassifiesAllImagesAsTfliteDoes) {
  const TempDir dir;
  for (const char* name : {"resnet8", "autoencoder"}) {
    const fs::path folder = data_dir() / "networks" / name;
    ASSERT_EQ(vtakit({"run", folder / "model.tflite", "-i", folder / "samples.npy", "-o",
                      dir / "out.npy", "--json", dir / "out.json"})
                  .status,
              0);
    EXPECT_TRUE(same(file_tensor(dir / "out.npy"), file_tensor(folder / "samples_expected.npy")));
    const json figures = file_json(dir / "out.json");
    for (const json& layer : figures["layers"]) {
      EXPECT_EQ(layer["where"], layer["op"] == "SOFTMAX" ? "host" : "device");
    }
  }
}

}  // namespace
}  // namespace vtakit::test

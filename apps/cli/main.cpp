#include <csignal>
#include <new>

#include <CLI/CLI.hpp>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "commands.hpp"
#include "common/backend_choice.hpp"
#include "invocation.hpp"
#include "vtakit/runtime/model_file.hpp"

namespace vtakit::apps {
namespace {

/// An unset shell variable leaves an empty name, which must not mean the current folder.
const CLI::Validator file_name(
    [](const std::string& text) {
      return text.empty() || text == "-" ? "needs the name of a file or folder" : "";
    },
    "");

/// CLI11 would take a leading zero for octal.
const CLI::Validator decimal(
    [](std::string& text) {
      while (text.size() > 1 && text[0] == '0') text.erase(0, 1);
      return "";
    },
    "");

/// CLI11 would read a path as a stream does, up to its first space.
CLI::Option* add_path(CLI::App& command, const char* name, auto& path, const char* kind,
                      const char* help) {
  return command
      .add_option_function<std::string>(
          name, [&path](const std::string& text) { path = Path(text); }, help)
      ->type_name(kind)
      ->check(file_name);
}

CLI::Option* add_paths(CLI::App& command, const char* name, std::vector<Path>& paths,
                       const char* kind, const char* help) {
  const auto assign = [&paths](const std::vector<std::string>& texts) {
    paths.assign(texts.begin(), texts.end());
  };
  return command.add_option_function<std::vector<std::string>>(name, assign, help)
      ->type_name(kind)
      ->check(file_name)
      ->allow_extra_args(false);
}

void add_config_options(CLI::App& command, CommonOptions& options) {
  add_path(command, "--config", options.config, "FILE", "The machine, as a vta_config.json");
  command.add_option("--set", options.settings, "Override a key of the config")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_device_options(CLI::App& command, CommonOptions& options) {
  const auto choose = [&options](const std::string& name) {
    with_context("--backend", [&] { check_backend_name(name); });
    options.backend = name;
  };
  command.add_option_function<std::string>(
      "--backend", choose, "model (the default), timing, fast, rtl[:LIBRARY] or driver:LIBRARY");
  command.add_option("--kernels", options.kernels,
                     "reference, portable, avx2 or avx512-vnni; by default the fastest");
  add_config_options(command, options);
  add_path(command, "--json", options.json, "FILE", "Write the figures as JSON");
}

void add_verbose(CLI::App& command) {
  command.add_flag_callback(
      "-v,--verbose", [] { spdlog::set_level(spdlog::level::debug); },
      "Log tilings, launches, and why layers are on the host");
}

void add_technology(CLI::App& command, CommonOptions& options) {
  add_path(command, "--technology", options.technology, "FILE",
           "The table for estimates of area and energy; `vtakit technology` prints the default");
}

void add_common_options(CLI::App& command, CommonOptions& options) {
  add_device_options(command, options);
  add_technology(command, options);
  add_path(command, "--dump", options.dump, "DIR", "Write a program folder for each launch");
  add_path(command, "--trace", options.trace, "FILE",
           "Write a trace for Perfetto, or with a .log name a line for each instruction");
  add_path(command, "--report", options.page, "FILE.html", "Write a page on where the cycles go");
  add_verbose(command);
}

void add_rtl_options(CLI::App& command, RtlOptions& options) {
  const auto set_window = [&options](const std::pair<int64_t, int64_t>& window) {
    std::tie(options.first_cycle, options.last_cycle) = window;
    if (window.first < 0 || window.second < window.first) {
      throw CLI::ValidationError("--wave-cycles", "needs 0 <= FIRST <= LAST");
    }
  };
  CLI::Option* waves = add_path(command, "--waves", options.waves, "FILE.fst", "Write waveforms");
  for (CLI::Option* option :
       {waves,
        command
            .add_option_function<std::pair<int64_t, int64_t>>("--wave-cycles", set_window,
                                                              "Only for these cycles")
            ->type_name("FIRST:LAST")
            ->delimiter(':')
            ->transform(decimal)
            ->needs(waves),
        command.add_option("--stalls", options.stall_seed, "Stall every AXI channel at random")
            ->type_name("SEED"),
        command
            .add_option("--random-start", options.start_seed,
                        "Start from random buffers and registers")
            ->type_name("SEED")}) {
    option->group("RTL");
  }
}

void add_import_options(CLI::App& command, ImportOptions& options) {
  command
      .add_option("--signature", options.signature,
                  "The TFLite signature to run; by default serving_default")
      ->type_name("NAME");
  const auto choose = [&options](const std::string& name) {
    options.arithmetic = parse_arithmetic(name);
  };
  command
      .add_option_function<std::string>(
          "--arithmetic", choose, "Match TFLite's integer kernels (the default), or LiteRT 2's")
      ->type_name("micro|litert");
}

void add_tilings(CLI::App& command, std::vector<std::string>& tilings) {
  command
      .add_option("--tiling", tilings,
                  "Force a layer's tiling, or part of it; -v shows numbers and tilings")
      ->type_name("LAYER:KEY=VALUE,...")
      ->allow_extra_args(false);
}

CLI::App& add_run(CLI::App& app, RunOptions& options) {
  CLI::App& command = *app.add_subcommand("run", "Run a TFLite or ONNX model");
  add_path(command, "model", options.model, "FILE", "The .tflite or .onnx file")->required();
  add_paths(command, "-i,--input", options.inputs, "IN.npy",
            "One for each input, with samples along axis 0; without any, only the figures");
  add_paths(command, "-o,--output", options.outputs, "OUT.npy", "One for each output");
  add_import_options(command, options.import);
  add_tilings(command, options.tilings);
  command
      .add_option("-j,--jobs", options.jobs,
                  "Processes that share the samples; by default one for each core")
      ->transform(decimal)
      ->check(CLI::Range(1, 1024));
  return command;
}

CLI::App& add_compile(CLI::App& app, CompileOptions& options) {
  CLI::App& command =
      *app.add_subcommand("compile", "Compile a model without running it, and show each stage");
  add_path(command, "model", options.model, "FILE", "The .tflite or .onnx file")->required();
  add_paths(command, "-i,--input", options.inputs, "IN.npy", "To size the axes that are free");
  add_path(command, "-o,--output", options.output, "DIR", "Write a program folder for each launch");
  const std::string known = fmt::format("{} or all", fmt::join(stage_names, ", "));
  const auto choose = [&options, known](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (name != "all" && std::ranges::count(stage_names, name) == 0) {
        throw CLI::ValidationError("--print", fmt::format("{} is not {}", name, known));
      }
      for (std::size_t i = 0; i < stage_names.size(); ++i) {
        if (name == "all" || name == stage_names.at(i))
          options.stages.insert(static_cast<Stage>(i));
      }
    }
  };
  command.add_option_function<std::vector<std::string>>("--print", choose, "Print " + known)
      ->type_name("STAGE,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_import_options(command, options.import);
  add_tilings(command, options.tilings);
  add_verbose(command);
  return command;
}

CLI::App& add_compare(CLI::App& app, CompareOptions& options, CommonOptions& common) {
  CLI::App& command =
      *app.add_subcommand("compare", "Show what quantising a model loses, layer by layer");
  add_path(command, "float", options.reference, "FILE", "The original model")->required();
  add_path(command, "quantised", options.other, "FILE", "What was made of it")->required();
  add_paths(command, "-i,--input", options.inputs, "IN.npy", "As for run")->required();
  add_import_options(command, options.import);
  add_device_options(command, common);
  return command;
}

CLI::App& add_conv(CLI::App& app, ConvOptions& options) {
  CLI::App& command =
      *app.add_subcommand("conv", "Run one convolution on random data, and verify it");
  const CLI::Range count(int64_t{1}, max_tensor_elements, "");
  command.add_option("--input", options.input, "The input's shape")
      ->type_name("NxHxWxC")
      ->required();
  command.add_option("--filters", options.filters, "Output channels")
      ->transform(decimal)
      ->check(count)
      ->required();
  command.add_option("--kernel", options.kernel, "The kernel's size")->type_name("HxW")->required();
  command.add_option("--stride", options.stride)->type_name("HxW")->capture_default_str();
  command.add_option("--pad", options.pad, "same, valid, N or T,B,L,R")->capture_default_str();
  command.add_option("--dilation", options.dilation)->type_name("HxW")->capture_default_str();
  command.add_option("--groups", options.groups)
      ->transform(decimal)
      ->check(count)
      ->capture_default_str();
  command
      .add_option("--shift", options.shift,
                  "TVM's output stage in place of a rescale: shift, add a bias, clip")
      ->transform(decimal)
      ->check(CLI::Range(0, 31));
  command.add_option("--seed", options.seed, "For the random data")->capture_default_str();
  command.add_option("--tiling", options.tiling, "Force the tiling, or part of it")
      ->type_name("KEY=VALUE,...");
  return command;
}

void add_program(CLI::App& command, Path& folder) {
  add_path(command, "program", folder, "DIR", "With config.json, insn.bin and dram.bin")
      ->required();
}

void add_no_check(CLI::App& command, bool& no_check) {
  command.add_flag("--no-check", no_check, "Look only for the faults that would stop the run");
}

CLI::App& add_exec(CLI::App& app, ExecOptions& options) {
  CLI::App& command = *app.add_subcommand("exec", "Run a program folder");
  add_program(command, options.program);
  add_path(command, "-o,--output", options.output, "MEMORY.bin", "Write the final memory");
  add_path(command, "--expect", options.expect, "MEMORY.bin", "Compare the final memory");
  add_no_check(command, options.no_check);
  return command;
}

CLI::App& add_cosim(CLI::App& app, CosimOptions& options) {
  CLI::App& command =
      *app.add_subcommand("cosim", "Compare the RTL with the model, instruction by instruction");
  add_path(command, "subject", options.subject, "PROGRAM|MODEL", "A program folder or a model file")
      ->required();
  add_paths(command, "-i,--input", options.inputs, "IN.npy", "For a model, as for run");
  add_import_options(command, options.import);
  add_no_check(command, options.no_check);
  return command;
}

CLI::App& add_check(CLI::App& app, CheckCommandOptions& options, CommonOptions& common) {
  CLI::App& command =
      *app.add_subcommand("check", "Find races, deadlocks and other faults, for every timing");
  add_program(command, options.program);
  command.add_flag("--portable", options.portable,
                   "Warn of what other VTA cores would run differently");
  add_path(command, "--json", common.json, "FILE", "Write the findings as JSON");
  return command;
}

CLI::App& add_area(CLI::App& app, AreaOptions& options, CommonOptions& common) {
  CLI::App& command = *app.add_subcommand("area", "Estimate the size of a config's core");
  add_technology(command, common);
  add_path(command, "--json", options.json, "FILE", "Write the figures as JSON");
  return command;
}

CLI::App& add_build_rtl(CLI::App& app, BuildRtlOptions& options) {
  CLI::App& command = *app.add_subcommand(
      "build-rtl", "Build RTL for cosim and --backend rtl, with Verilator and a C++ compiler");
  CLI::Option* sources = add_path(command, "sources", options.sources, "DIR|FILE.f",
                                  "Your own core: a folder of .sv and .v files, or a list of them");
  sources->needs(command.add_option("top", options.top, "Its top module"));
  add_path(command, "-o,--output", options.output, "LIBRARY",
           "By default libTOP.so, or for vtakit's core where --backend rtl finds it");
  command.add_flag("--no-observe", options.no_observe, "Leave VTA_OBSERVE undefined");
  command.add_flag("--coverage", options.coverage, "Count the lines and branches that run");
  command.add_flag("--any-cpu", options.any_cpu, "Do without this machine's AVX2");
  command.add_flag("--print-sources", options.print_sources,
                   "Only print where the list of vtakit's own RTL is");
  return command;
}

CLI::App& add_asm(CLI::App& app, AsmOptions& options) {
  CLI::App& command = *app.add_subcommand("asm", "Make a program folder from assembly text");
  add_path(command, "source", options.source, "FILE", "The text")->required();
  add_path(command, "-o,--output", options.output, "DIR", "The folder to write")->required();
  return command;
}

CLI::App& add_disasm(CLI::App& app, DisasmOptions& options) {
  CLI::App& command = *app.add_subcommand("disasm", "Print a program folder as assembly text");
  add_program(command, options.program);
  add_path(command, "-o,--output", options.output, "FILE", "Write the text there instead");
  command.add_flag("--no-data", options.no_data, "Leave out the contents of memory");
  return command;
}

CLI::App& add_debug(CLI::App& app, DebugOptions& options) {
  CLI::App& command =
      *app.add_subcommand("debug", "Step through a program, with commands from standard input");
  add_program(command, options.program);
  return command;
}

ExitStatus dispatch(int argc, char** argv) {
  CLI::App app("Runs int8 networks and VTA programs on a model of the VTA accelerator.", "vtakit");
  app.set_version_flag("--version", "vtakit " VTAKIT_VERSION);
  app.require_subcommand(0, 1);

  CommonOptions common;
  std::function<ExitStatus(Invocation&)> chosen;
  const auto choose_on = [&](CLI::App& command, auto function, const auto& options) {
    command.callback([&chosen, function, &options] {
      chosen = [function, &options](Invocation& invocation) {
        return function(invocation, options);
      };
    });
  };
  const auto bind = [&](CLI::App& command, auto function, const auto& options) {
    add_common_options(command, common);
    add_rtl_options(command, common.rtl);
    choose_on(command, function, options);
  };
  const auto bind_without_device = [&](CLI::App& command, auto function, const auto& options) {
    add_config_options(command, common);
    choose_on(command, function, options);
  };
  RunOptions run;
  ConvOptions conv;
  ExecOptions exec;
  CosimOptions cosim;
  bind(add_run(app, run), run_command, run);
  CompileOptions compilation;
  bind_without_device(add_compile(app, compilation), compile_command, compilation);
  CompareOptions compare;
  choose_on(add_compare(app, compare, common), compare_command, compare);
  bind(add_conv(app, conv), conv_command, conv);
  bind(add_exec(app, exec), exec_command, exec);
  bind(add_cosim(app, cosim), cosim_command, cosim);
  app.get_subcommand("cosim")
      ->get_option("--backend")
      ->description("rtl (the default) or rtl:LIBRARY");
  BuildRtlOptions rtl_build;
  bind_without_device(add_build_rtl(app, rtl_build), build_rtl_command, rtl_build);
  const auto print_on = [&chosen](CLI::App& command, auto text) {
    command.callback([&chosen, text] {
      chosen = [text](Invocation& /*invocation*/) {
        fmt::print("{}", text());
        return success;
      };
    });
  };
  print_on(*app.add_subcommand("operators", "List the operators and their limits"),
           operator_manual);
  print_on(*app.add_subcommand("technology", "Print the table behind the area and the energy"),
           Technology::shipped_text);
  AreaOptions area;
  bind_without_device(add_area(app, area, common), area_command, area);
  CheckCommandOptions check;
  DisasmOptions disassembly;
  AsmOptions assembly;
  DebugOptions debug;
  bind_without_device(add_check(app, check, common), check_command, check);
  bind_without_device(add_disasm(app, disassembly), disasm_command, disassembly);
  bind_without_device(add_asm(app, assembly), asm_command, assembly);
  bind_without_device(add_debug(app, debug), debug_command, debug);

  app.add_subcommand("sweep", "Run models over a grid of configs; needs the Python package")
      ->prefix_command()
      ->set_help_flag();
  app.get_subcommand("sweep")->callback([] {
    throw InputError(
        "sweep is part of the Python package: use the vtakit command that pip installs, or "
        "scripts/sweep in the source folder");
  });

  try {
    app.parse(argc, argv);
    if (!chosen) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& request) {
    app.exit(request);
    return success;
  } catch (const CLI::ParseError& error) {
    throw InputError(printable(error.what()) + "; see --help");
  }
  return Invocation(common).perform(chosen);
}

}  // namespace
}  // namespace vtakit::apps

int main(int argc, char** argv) {
  namespace apps = vtakit::apps;
  vtakit::reserve_standard_streams();
  // A closed pipe is then an error like any other, after which drafts are removed.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    spdlog::set_default_logger(spdlog::stderr_color_mt("vtakit"));
    spdlog::set_pattern("vtakit: %^%l%$: %v");
    return apps::dispatch(argc, argv);
  } catch (const vtakit::InputError& error) {
    spdlog::error("{}", error.what());
    return apps::unusable_input;
  } catch (const std::bad_alloc&) {
    spdlog::error("out of memory");
    return apps::unusable_input;
  } catch (const vtakit::InternalError& error) {
    spdlog::error("{}", error.what());
    return apps::own_bug;
  } catch (const std::runtime_error& error) {
    spdlog::error("{}", error.what());
    return apps::wrong_result;
  } catch (const std::exception& error) {
    spdlog::error("{}", vtakit::InternalError(error.what()).what());
    return apps::own_bug;
  }
}

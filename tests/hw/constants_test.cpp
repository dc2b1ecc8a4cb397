// Holds the RTL's packages to the C++ description of the machine. From that description it writes a
// module of elaboration-time checks, and has Verilator elaborate it.

#include <cctype>
#include <cstdlib>
#include <map>

#include <fmt/format.h>

#include "hw/built_configs.hpp"
#include "rtl_library.hpp"
#include "vtakit/isa/extended_timing.hpp"
#include "vtakit/isa/registers.hpp"

namespace vtakit::test {
namespace {

/// `ACC_8BIT` becomes `Acc8bit`.
std::string camel_case(std::string_view name) {
  std::string result;
  for (bool starts_word = true; const unsigned char c : name) {
    const bool is_gap = std::isalnum(c) == 0;
    if (!is_gap) result += static_cast<char>(starts_word ? std::toupper(c) : std::tolower(c));
    starts_word = is_gap;
  }
  return result;
}

/// Empty for an address without a register.
std::string_view rtl_name_of(Register address) {
  switch (address) {
    case Register::control: return "RegControl";
    case Register::cycles: return "RegCycles";
    case Register::count: return "RegCount";
    case Register::stream: return "RegStream";
    case Register::uop_base: return "RegUopBase";
    case Register::inp_base: return "RegInpBase";
    case Register::wgt_base: return "RegWgtBase";
    case Register::acc_base: return "RegAccBase";
    case Register::out_base: return "RegOutBase";
    case Register::steps: return "RegSteps";
    case Register::fault: return "RegFault";
    case Register::fault_index: return "RegFaultIndex";
    case Register::irq_enable: return "RegIrqEnable";
    case Register::irq_pending: return "RegIrqPending";
  }
  return "";
}

/// The parameter that has each field's first bit, by the field's name, with the instruction's in
/// front where they differ. Any other field, and any of REDUCE, is a member of its slot's type.
const std::map<std::string, std::string> position_parameters{{"reset", "ResetAt"},
                                                             {"uop_bgn", "UopBeginAt"},
                                                             {"uop_end", "UopEndAt"},
                                                             {"iter_out", "IterOutAt"},
                                                             {"iter_in", "IterInAt"},
                                                             {"dst_factor_out", "DstOuterAt"},
                                                             {"dst_factor_in", "DstInnerAt"},
                                                             {"GEMM src_factor_out", "InpOuterAt"},
                                                             {"GEMM src_factor_in", "InpInnerAt"},
                                                             {"wgt_factor_out", "WgtOuterAt"},
                                                             {"wgt_factor_in", "WgtInnerAt"},
                                                             {"ALU src_factor_out", "SrcOuterAt"},
                                                             {"ALU src_factor_in", "SrcInnerAt"},
                                                             {"alu_opcode", "AluOpAt"},
                                                             {"use_imm", "UseImmAt"},
                                                             {"imm", "ImmAt"}};
/// Those members that are not named as in assembly text.
const std::map<std::string, std::string> renamed_members{
    {"memory_type", "memory"}, {"y_pad_0", "pad_top"},    {"y_pad_1", "pad_bottom"},
    {"x_pad_0", "pad_left"},   {"x_pad_1", "pad_right"},  {"table", "table_index"},
    {"spare_15", "spare_low"}, {"spare_47", "spare_high"}};

class ElaborationChecks {
 public:
  explicit ElaborationChecks(const Config& config) {
    check_codes();
    check_host_interface();
    check_sizes(config);
    check_timing(config);
    for (const InstructionDescription& row : instruction_set) {
      for (const FieldPlace& field : layout_of(row.blank, config)) check_field(row.name, field);
    }
    for (const FieldPlace& field : uop_layout(config)) {
      if (field.first_bit > 0) equal("Uop" + camel_case(field.name) + "At", field.first_bit);
    }
  }

  std::string text() const {
    return "module checks;\nimport vta_pkg::*;\nimport vta_pkg_isa::*;\nimport vtax_pkg::*;\n" +
           body_ + "endmodule\n";
  }

 private:
  using Members = std::map<std::string, int64_t>;

  void equal(const std::string& expression, int64_t value) {
    body_ += fmt::format(
        "if (int'({0}) != {1}) $error(\"{0} is %0d in hw/rtl, but {1} in C++\", int'({0}));\n",
        expression, value);
  }

  void has_just(const std::string& type, const Members& members) {
    for (const auto& [name, value] : members) equal(name, value);
    body_ += fmt::format("{0} any_{0};\n", type);
    equal("any_" + type + ".num()", std::ssize(members));
  }

  static Members members_for(const char* prefix, const auto& codes) {
    Members members;
    for (const auto code : codes) {
      members[prefix + camel_case(name_of(code))] = static_cast<int64_t>(code);
    }
    return members;
  }

  void check_codes() {
    Members opcodes;
    for (const auto& row : instruction_set) opcodes["Op" + camel_case(row.name)] = row.opcode;
    has_just("opcode_e", opcodes);
    has_just("memory_e", members_for("Mem", all_memory_types));
    has_just("alu_op_e", members_for("Alu", all_alu_ops));
    equal("$bits(alu_op_e)", alu_opcode_bits);
    has_just("kind_e", members_for("Kind", all_reduce_kinds));
    has_just("result_e", members_for("Result", all_reduce_results));
  }

  void check_host_interface() {
    Members registers;
    for (int address = 0; address <= UINT16_MAX; ++address) {
      const std::string_view name = rtl_name_of(static_cast<Register>(address));
      if (!name.empty()) registers[std::string(name)] = address;
    }
    has_just("register_e", registers);

    Members faults{{"FaultNone", 0}};
    for (int kind = 0; kind <= static_cast<int>(FindingKind::no_finish); ++kind) {
      faults["Fault" + camel_case(name_of(static_cast<FindingKind>(kind)))] = kind + 1;
    }
    has_just("fault_e", faults);
  }

  void check_sizes(const Config& config) {
    equal("Extended", config.core().features.extended ? 1 : 0);
    equal("Batch", config.batch());
    equal("Block", config.block());
    equal("$bits(instruction_t)", 8 * instruction_bytes);
    for (const MemoryType buffer : all_buffers) {
      if (buffer == MemoryType::out) continue;
      const std::string name = camel_case(name_of(buffer));
      equal(name + "Bits", config.index_bits(buffer));
      equal("1 << Log" + name + "Bytes", config.element_bytes(buffer));
      if (buffer == MemoryType::scale || buffer == MemoryType::table) continue;
      equal(name + "FieldBits", config.field_bits(buffer));
    }
    equal("InstructionQueueDepth", instruction_queue_depth);
    equal("TokenQueueDepth", token_queue_depth);
  }

  /// The rest of Timing is the depth of pipelines, which only a comparison of cycles can hold.
  void check_timing(const Config& config) {
    const Timing& timing = config.timing();
    equal("BeatBytes", config.bus_bytes());
    equal("MaxBurst", timing.max_burst);
    equal("FetchBatch", timing.fetch_batch);
    equal("MaxPendingBursts", timing.max_pending_bursts);
    equal("MaxPendingBeats", timing.max_pending_beats);
    equal("DrainCycles", extended_timing::drain_cycles);
    equal("ReuseCycles", extended_timing::reuse_cycles);
  }

  void check_field(std::string_view instruction, const FieldPlace& field) {
    const std::string name(field.name);
    const bool is_reduce = instruction == "REDUCE";
    for (const std::string& key : {fmt::format("{} {}", instruction, name), name}) {
      if (!is_reduce && position_parameters.contains(key)) {
        return equal(position_parameters.at(key), field.first_bit);
      }
    }
    const std::string member = renamed_members.contains(name) ? renamed_members.at(name) : name;
    constexpr int slot_bits = 8 * instruction_bytes;
    const char* reduce_slot = field.first_bit < slot_bits ? "reduce_t" : "reduce_tail_t";
    body_ += fmt::format(
        "localparam {4} {0}_{1} = '{{{1}: '1, default: '0}};\n"
        "if ({0}_{1} != (128'd1 << {2}) - 1 << {3})\n"
        "  $error(\"{1} of {4} must have {2} bits from bit {3}\");\n",
        instruction, member, field.bits, field.first_bit % slot_bits,
        is_reduce ? reduce_slot : "instruction_t");
  }

  std::string body_;
};

/// What Verilator has against the packages in `folder`; empty if nothing.
std::string disagreements(const fs::path& folder, const Config& config,
                          const Config::Settings& macros) {
  const TempDir work;
  std::string command = fmt::format(
      "VERILATOR_ROOT='{}' '{}' --lint-only -Wno-lint -Wno-ENUMVALUE '{}' '{}' '{}' '{}'",
      VTAKIT_VERILATOR_ROOT, VTAKIT_VERILATOR, (folder / "vta_pkg.sv").string(),
      (folder / "vta_pkg_isa.sv").string(), (folder / "vtax_pkg.sv").string(),
      work.write("checks.sv", ElaborationChecks(config).text()).string());
  for (const std::string& macro : macros) command += " +define+VTA_" + macro;
  command += fmt::format(" >'{}' 2>&1", (work / "log").string());
  // NOLINTNEXTLINE(bugprone-command-processor): every part is the build's or this test's own.
  if (std::system(command.c_str()) == 0) return "";
  return "Verilator says:\n" + file_text(work / "log");
}

fs::path rtl_folder() { return source_dir() / "hw/rtl"; }

TEST(RtlConstants, AreThoseOfTheDescription) {
  const std::string by_default = disagreements(rtl_folder(), Config(), {});
  ASSERT_TRUE(by_default.empty()) << by_default;
  for (const auto& [name, config] : built_configs()) {
    const std::string found = disagreements(rtl_folder(), config, rtl::macros_of(config));
    EXPECT_TRUE(found.empty()) << "For the config " << name << ", " << found;
  }
}

TEST(RtlConstants, EachKindOfSlipIsNamed) {
  struct Slip {
    std::string right;
    std::string wrong;
    std::string complaint;
  };
  for (const auto& [right, wrong, complaint] : std::vector<Slip>{
           {"OpFinish = 3", "OpFinish = 7", "OpFinish is 7 in hw/rtl, but 3 in C++"},
           {"OpLoad = 0", "OpSpare = 7, OpLoad = 0", "any_opcode_e.num() is"},
           {"AluMax", "AluGreatest", "AluMax"},
           {"RegSteps = 'h24", "RegSteps = 'h38", "RegSteps is 56"},
           {"MaxPendingBeats = 256", "MaxPendingBeats = 255", "MaxPendingBeats is 255"},
           {"UopEndAt + UopFieldBits + 1", "UopEndAt + UopFieldBits", "IterOutAt is 34"},
           {"x_stride;", "x_stride, spare;", "x_stride of instruction_t"}}) {
    const TempDir copy;
    for (const char* name : {"vta_pkg.sv", "vta_pkg_isa.sv", "vtax_pkg.sv"}) {
      std::string text = file_text(rtl_folder() / name);
      for (auto at = text.find(right); at != std::string::npos;
           at = text.find(right, at + wrong.size())) {
        text.replace(at, right.size(), wrong);
      }
      copy.write(name, text);
    }
    EXPECT_THAT(disagreements(copy.path(), Config(), {}), HasSubstr(complaint));
  }
}

}  // namespace
}  // namespace vtakit::test

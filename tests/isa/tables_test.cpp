// What draws on the tables of instructions, memory types and ALU operations, row by row.

#include <fmt/format.h>

#include "support/fixtures.hpp"
#include "vtakit/isa/assembly.hpp"
#include "vtakit/isa/check.hpp"
#include "vtakit/isa/disassembly.hpp"
#include "vtakit/isa/validate.hpp"

namespace vtakit::test {
namespace {

struct TableRow {
  std::string_view name;
  int64_t code;
  Feature needs;
  /// One that uses it.
  Operation operation;
};

std::vector<TableRow> rows_of_all_tables() {
  std::vector<TableRow> rows;
  rows.reserve(instruction_set.size() + all_memory_types.size() + all_alu_ops.size());
  for (const auto& [name, opcode, needs, blank, slots] : instruction_set) {
    rows.push_back({name, opcode, needs, blank});
  }
  for (const MemoryType type : all_memory_types) {
    const MemoryTypeDescription row = description_of(type);
    rows.push_back({row.name, static_cast<int64_t>(type), row.needs,
                    row.is_loadable ? Operation(Load{{type}}) : Store{{type}}});
  }
  for (const AluOp op : all_alu_ops) {
    rows.push_back({name_of(op), static_cast<int64_t>(op), description_of(op).needs, Alu{{}, op}});
  }
  return rows;
}

TEST(Tables, TheManualHasEachRow) {
  const std::string page = file_text(source_dir() / "docs/isa.md");
  for (const TableRow& row : rows_of_all_tables()) {
    const std::string start = fmt::format("\n| {} {} |", row.code, row.name);
    EXPECT_TRUE(page.find(start) != std::string::npos)
        << "docs/isa.md has no row that begins" << start;
  }
}

TEST(Tables, EachRowIsAssembledByItsName) {
  for (const TableRow& row : rows_of_all_tables()) {
    const std::string text = disassemble({row.operation});
    EXPECT_THAT(text, HasSubstr(row.name));
    EXPECT_EQ(decode_stream(assemble(text, {.settings = {"ISA=vtax"}})).front().operation,
              row.operation)
        << text;
  }
}

TEST(Tables, TheStandardCoreHasEveryFeatureButTheExtension) {
  for (const TableRow& row : rows_of_all_tables()) {
    EXPECT_TRUE(standard_core.features.has(row.needs) || row.needs == &Features::extended)
        << "standard_core in machine.hpp lacks the feature that " << row.name << " needs";
    EXPECT_TRUE(extended_core.features.has(row.needs))
        << "extended_core in machine.hpp lacks the feature that " << row.name << " needs";
  }
  EXPECT_TRUE(has_every_feature(extended_core.features));
  EXPECT_FALSE(has_every_feature(hls_core.features));
}

TEST(Tables, WhatACoreLacksIsIllegalThereAndNotPortable) {
  const Config pynq = Config().with({"TARGET=pynq"});
  std::vector<std::string_view> lacking;
  for (const TableRow& row : rows_of_all_tables()) {
    if (row.needs == &Features::extended) continue;
    const std::vector<Instruction> stream{{row.operation}, {Finish{}}};
    const Verdict on_pynq = check(program_of(stream, {}, pynq));
    if (hls_core.features.has(row.needs)) {
      EXPECT_THAT(on_pynq.faults, IsEmpty()) << row.name;
      continue;
    }
    lacking.push_back(row.name);
    const auto saying = [&](const char* rest) {
      return testing::Contains(testing::Field(
          &Finding::message, HasSubstr(fmt::format("uses {}, which the {}", row.name, rest))));
    };
    EXPECT_THAT(on_pynq.faults, saying("core of TARGET pynq lacks"));
    EXPECT_THAT(check(program_of(stream), {.portable = true}).warnings,
                saying("HLS and Chisel cores lack"));
  }
  EXPECT_THAT(lacking, testing::IsSupersetOf({"ACC_8BIT", "MUL"}));
}

}  // namespace
}  // namespace vtakit::test

#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "vtakit/base/support.hpp"

namespace vtakit {

/// What the parts of a chip cost in one process. The members are the keys of its JSON file.
struct Technology {
  struct Unit {
    /// For one operation.
    double pj = 0;
    double um2 = 0;
    double leakage_uw = 0;
  };
  /// For each byte of a memory that has so many rows.
  struct Sram {
    double rows = 0;
    double read_pj = 0;
    double write_pj = 0;
    double um2 = 0;
    double leakage_uw = 0;
  };

  static const Technology& shipped();
  /// That table's file, with its sources.
  static std::string_view shipped_text();
  /// These throw InputError for a key that is missing, unknown or out of range.
  static Technology parse(std::string_view json);
  static Technology load(const std::filesystem::path& file);

  /// Between two listed sizes it goes by the logarithm, and beyond them it is the nearest.
  Sram sram_of(int64_t rows) const;

  std::string name;
  /// An 8-bit multiplication, with its share of the sum.
  Unit mac;
  /// Both are 32 bits wide.
  Unit adder;
  Unit multiplier;
  double flip_flop_um2 = 0;
  double bus_um2_per_bit = 0;
  double dram_pj_per_byte = 0;
  /// At least one, with rising rows.
  std::vector<Sram> sram;
};

}  // namespace vtakit

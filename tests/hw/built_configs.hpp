#pragma once

#include "support/fixtures.hpp"

namespace vtakit::test {

/// The configs of vta whose RTL tests/CMakeLists.txt builds. In the last two, fields move between
/// an instruction's words, and the bus is the narrowest and the widest. In the last, a beat holds
/// several elements of every type.
inline std::vector<NamedConfig> built_vta_configs() {
  return {{"default", Config()},
          {"batch2", Config().with({"LOG_BATCH=1"})},
          {"block32_bus128", Config().with({"LOG_BLOCK=5", "LOG_BUS_WIDTH=7"})},
          {"deep_uop",
           Config().with({"LOG_BLOCK=3", "LOG_UOP_BUFF_SIZE=18", "LOG_INP_BUFF_SIZE=9",
                          "LOG_WGT_BUFF_SIZE=11", "LOG_ACC_BUFF_SIZE=11", "LOG_BUS_WIDTH=5"})},
          {"narrow", Config().with({"LOG_BLOCK=1", "LOG_UOP_BUFF_SIZE=9", "LOG_INP_BUFF_SIZE=10",
                                    "LOG_WGT_BUFF_SIZE=7", "LOG_ACC_BUFF_SIZE=11",
                                    "LOG_BUS_WIDTH=9", "MAX_BURST=5"})}};
}

/// Those of vtax, again with both extremes of the bus. In the last, each buffer has 65,536 entries.
inline std::vector<NamedConfig> built_vtax_configs() {
  const Config vtax = Config().with({"ISA=vtax"});
  return {{"vtax", vtax},
          {"vtax_narrow", vtax.with({"LOG_BATCH=1", "LOG_BLOCK=1", "LOG_UOP_BUFF_SIZE=9",
                                     "LOG_INP_BUFF_SIZE=10", "LOG_WGT_BUFF_SIZE=7",
                                     "LOG_ACC_BUFF_SIZE=11", "LOG_BUS_WIDTH=9", "MAX_BURST=5"})},
          {"vtax_deep",
           vtax.with({"LOG_BLOCK=2", "LOG_UOP_BUFF_SIZE=18", "LOG_INP_BUFF_SIZE=18",
                      "LOG_WGT_BUFF_SIZE=20", "LOG_ACC_BUFF_SIZE=20", "LOG_BUS_WIDTH=5"})}};
}

inline std::vector<NamedConfig> built_configs() {
  std::vector<NamedConfig> configs = built_vta_configs();
  for (NamedConfig& each : built_vtax_configs()) configs.push_back(std::move(each));
  return configs;
}

}  // namespace vtakit::test

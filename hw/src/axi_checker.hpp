#pragma once

#include "rtl_abi.hpp"
#include "vtakit/isa/config.hpp"

namespace vtakit::rtl {

/// Watches the core's side of both ports, and throws RtlError where it breaks a rule of AXI.
/// The rules that tie write data to its address are the memory's to check.
class AxiChecker {
 public:
  explicit AxiChecker(const Config& config)
      : beat_bytes_(config.bus_bytes()), max_burst_(config.max_burst()) {}

  void check(const Inputs& in, const Outputs& out, int64_t cycle);

 private:
  void check_address(const char* name, AddressChannel& waiting, const AddressChannel& channel,
                     bool ready, int64_t cycle) const;
  void check_register_port(const Inputs& in, const Outputs& out, int64_t cycle);

  int64_t beat_bytes_;
  int64_t max_burst_;

  // What was offered in the last cycle and not taken.
  AddressChannel waiting_ar_;
  AddressChannel waiting_aw_;
  WriteChannel waiting_w_;
  bool waiting_host_b_ = false;
  bool waiting_host_r_ = false;
  uint32_t waiting_host_data_ = 0;

  // Handshakes on the register port that have not been answered.
  int host_addresses_ = 0;
  int host_words_ = 0;
  int host_reads_ = 0;
};

}  // namespace vtakit::rtl

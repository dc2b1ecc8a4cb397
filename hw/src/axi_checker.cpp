#include "axi_checker.hpp"

#include <fmt/format.h>

#include "vtakit/hw/rtl.hpp"

namespace vtakit::rtl {
namespace {

constexpr int incrementing = 1;
constexpr int64_t boundary = 4096;

template <class Channel>
void check_held(const char* name, Channel& waiting, const Channel& now, bool ready, int64_t cycle) {
  if (waiting.valid && now != waiting) {
    throw RtlError(
        fmt::format("{} {} before it was taken", now.valid ? "changed" : "withdrew", name), cycle);
  }
  waiting.valid = false;
  if (now.valid && !ready) waiting = now;
}

}  // namespace

void AxiChecker::check(const Inputs& in, const Outputs& out, int64_t cycle) {
  if (in.reset) {
    if (out.ar.valid || out.aw.valid || out.w.valid || out.host.b_valid || out.host.r_valid) {
      throw RtlError("had a VALID high during reset", cycle);
    }
    return;
  }
  if (out.ar.valid || waiting_ar_.valid)
    check_address("AR", waiting_ar_, out.ar, in.ar_ready, cycle);
  if (out.aw.valid || waiting_aw_.valid)
    check_address("AW", waiting_aw_, out.aw, in.aw_ready, cycle);
  if (out.w.valid || waiting_w_.valid) check_held("W", waiting_w_, out.w, in.w_ready, cycle);
  if (in.host.aw_valid || in.host.w_valid || in.host.ar_valid || out.host.b_valid ||
      out.host.r_valid || waiting_host_b_ || waiting_host_r_) {
    check_register_port(in, out, cycle);
  }
}

void AxiChecker::check_register_port(const Inputs& in, const Outputs& out, int64_t cycle) {
  if ((waiting_host_b_ && !out.host.b_valid) ||
      (waiting_host_r_ && (!out.host.r_valid || out.host.data != waiting_host_data_))) {
    throw RtlError("changed a response of the register port before it was taken", cycle);
  }
  if ((out.host.b_valid && (host_addresses_ == 0 || host_words_ == 0)) ||
      (out.host.r_valid && host_reads_ == 0)) {
    throw RtlError("answered on the register port before it had taken a request", cycle);
  }
  waiting_host_b_ = out.host.b_valid && !in.host.b_ready;
  waiting_host_r_ = out.host.r_valid && !in.host.r_ready;
  waiting_host_data_ = out.host.data;
  const int answered = out.host.b_valid && in.host.b_ready;
  host_addresses_ += (in.host.aw_valid && out.host.aw_ready) - answered;
  host_words_ += (in.host.w_valid && out.host.w_ready) - answered;
  host_reads_ += (in.host.ar_valid && out.host.ar_ready) - (out.host.r_valid && in.host.r_ready);
}

void AxiChecker::check_address(const char* name, AddressChannel& waiting,
                               const AddressChannel& channel, bool ready, int64_t cycle) const {
  check_held(name, waiting, channel, ready, cycle);
  const int64_t beats = channel.len + 1;
  const int64_t size = int64_t{1} << channel.size;
  const auto require = [&](bool holds, const char* otherwise) {
    if (holds) return;
    throw RtlError(fmt::format("put a burst on {} that {} ({} beats of {} bytes from {:#x})", name,
                               otherwise, beats, size, channel.address),
                   cycle);
  };
  require(channel.burst == incrementing, "is not INCR");
  require(size <= beat_bytes_, "is wider than the bus");
  require(beats <= max_burst_, "is longer than MAX_BURST");
  require(channel.address % boundary / size * size + beats * size <= boundary,
          "crosses a 4 KiB boundary");
}

}  // namespace vtakit::rtl

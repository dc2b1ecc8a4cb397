#pragma once

#include <deque>
#include <functional>
#include <span>

#include "rtl_abi.hpp"
#include "stalls.hpp"
#include "vtakit/isa/config.hpp"
#include "vtakit/isa/memory_timing.hpp"

namespace vtakit::rtl {

/// An AXI slave with the config's MemoryTiming. The latency is from a read's address to its first
/// beat, and from a write's last beat to its response. While a burst waits for the memory, RVALID
/// or WREADY stays low. Any number of bursts may be in flight.
///
/// A write takes effect only with its response, so that a core which does not wait for it is found
/// out. With stalls, READY also waits for VALID, which finds out one whose VALID waits for READY.
class AxiMemory {
 public:
  /// The stream lies far from the image, and all else answers with DECERR.
  static constexpr uint32_t stream_address = 0xc000'0000;
  using WriteObserver = std::function<void(int64_t address, int64_t cycle)>;

  AxiMemory(const Config& config, std::optional<uint32_t> stall_seed);

  /// Forgets all bursts. `on_write` sees each byte as it takes effect.
  void attach(std::span<uint8_t> image, std::span<const uint8_t> stream, WriteObserver on_write);
  bool idle() const {
    return reads_.empty() && addresses_.empty() && beats_.empty() && writes_.empty();
  }

  /// Sets the slave's pins for a cycle.
  void drive(Inputs& in, int64_t cycle);
  /// Of the beat that is on R.
  bool offers_instructions() const { return reads_[offered_].request.address >= stream_address; }
  /// Takes that cycle's handshakes, and tells whether there were any.
  bool sample(Inputs& in, const Outputs& out, int64_t cycle);

 private:
  struct Read {
    AddressChannel request;
    int64_t due = 0;
    int beat = 0;
  };
  struct Write {
    AddressChannel request;
    /// The last cycle of its wait; once it is whole, that of its response.
    int64_t due = 0;
    std::vector<WriteChannel> beats;
  };

  void offer_beat(ResponseChannel& r, int64_t cycle);
  void pair_data_with_addresses(int64_t cycle);
  /// The address of the bus word that holds a beat.
  int64_t word_address(const AddressChannel& request, int64_t beat) const;
  bool commit(const Write& write, int64_t cycle);

  int64_t beat_bytes_;
  MemoryTiming timing_;
  Stalls ar_stalls_, r_stalls_, aw_stalls_, w_stalls_, b_stalls_;
  bool saw_ar_ = false;
  bool saw_aw_ = false;
  bool saw_w_ = false;

  std::span<uint8_t> image_;
  std::span<const uint8_t> stream_;
  WriteObserver on_write_;

  std::deque<Read> reads_;
  /// The read whose beat is on R.
  std::size_t offered_ = 0;
  /// AW and W arrive in either order; a write is whole once both have.
  std::deque<Write> addresses_;
  std::deque<WriteChannel> beats_;
  std::deque<Write> writes_;
};

}  // namespace vtakit::rtl

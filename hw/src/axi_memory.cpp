#include "axi_memory.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "vtakit/hw/rtl.hpp"

namespace vtakit::rtl {
namespace {

constexpr uint8_t okay = 0;
constexpr uint8_t decode_error = 3;

/// The ID stays, since it must fit the core's port.
void scramble_if_idle(ResponseChannel& channel, Stalls& stalls) {
  if (channel.valid || !stalls.enabled()) return;
  const auto noise = stalls.noise<uint8_t>();
  channel.last = (noise & 4) != 0;
  channel.response = noise & 3;
  channel.data.fill(noise);
}

}  // namespace

AxiMemory::AxiMemory(const Config& config, std::optional<uint32_t> stall_seed)
    : beat_bytes_(config.bus_bytes()),
      timing_(config.timing()),
      ar_stalls_(stall_seed, 0),
      r_stalls_(stall_seed, 1),
      aw_stalls_(stall_seed, 2),
      w_stalls_(stall_seed, 3),
      b_stalls_(stall_seed, 4) {}

void AxiMemory::attach(std::span<uint8_t> image, std::span<const uint8_t> stream,
                       WriteObserver on_write) {
  image_ = image;
  stream_ = stream;
  on_write_ = std::move(on_write);
  timing_.restart();
  reads_.clear();
  addresses_.clear();
  beats_.clear();
  writes_.clear();
}

void AxiMemory::drive(Inputs& in, int64_t cycle) {
  const auto ready = [](Stalls& stalls, bool saw_valid) {
    return !stalls.enabled() || (saw_valid && !stalls.next());
  };
  in.ar_ready = ready(ar_stalls_, saw_ar_);
  in.aw_ready = ready(aw_stalls_, saw_aw_);
  in.w_ready = ready(w_stalls_, saw_w_) && (addresses_.empty() || addresses_.front().due < cycle);

  if (!in.r.valid && !reads_.empty() && reads_.front().due <= cycle && !r_stalls_.next()) {
    offer_beat(in.r, cycle);
  }
  if (!in.b.valid && !writes_.empty() && writes_.front().due <= cycle && !b_stalls_.next()) {
    in.b = {.valid = true,
            .id = writes_.front().request.id,
            .response = commit(writes_.front(), cycle) ? okay : decode_error};
  }
  scramble_if_idle(in.r, r_stalls_);
  scramble_if_idle(in.b, b_stalls_);
}

void AxiMemory::offer_beat(ResponseChannel& r, int64_t cycle) {
  offered_ = 0;
  if (r_stalls_.enabled()) {
    // Only reads with the same ID must stay in order.
    const uint8_t id = reads_[r_stalls_.pick(reads_.size())].request.id;
    const auto oldest =
        std::ranges::find(reads_, id, [](const Read& read) { return read.request.id; });
    if (oldest->due <= cycle) offered_ = oldest - reads_.begin();
  }
  const Read& read = reads_[offered_];
  int64_t address = word_address(read.request, read.beat);
  std::span<const uint8_t> region = image_;
  if (address >= stream_address) {
    region = stream_;
    address -= stream_address;
  }
  const bool mapped = address < std::ssize(region);
  r = {true, read.beat == read.request.len, read.request.id, mapped ? okay : decode_error};
  if (mapped) {
    std::copy_n(&region[address], std::min(beat_bytes_, std::ssize(region) - address),
                r.data.begin());
  }
}

bool AxiMemory::sample(Inputs& in, const Outputs& out, int64_t cycle) {
  saw_ar_ = out.ar.valid;
  saw_aw_ = out.aw.valid;
  saw_w_ = out.w.valid;
  if (!saw_ar_ && !saw_aw_ && !saw_w_ && !in.r.valid && !in.b.valid) return false;
  const bool ar = out.ar.valid && in.ar_ready;
  const bool aw = out.aw.valid && in.aw_ready;
  const bool w = out.w.valid && in.w_ready;
  const bool r = in.r.valid && out.r_ready;
  const bool b = in.b.valid && out.b_ready;

  const auto after_wait = [&](const AddressChannel& request) {
    return cycle + timing_.request(cycle, request.len + 1);
  };
  if (ar) reads_.push_back({out.ar, after_wait(out.ar) + timing_.latency()});
  if (aw) addresses_.push_back({out.aw, after_wait(out.aw)});
  if (w) beats_.push_back(out.w);
  if (aw || w) pair_data_with_addresses(cycle);
  if (r) {
    in.r.valid = false;
    ++reads_[offered_].beat;
    if (in.r.last) reads_.erase(reads_.begin() + static_cast<int64_t>(offered_));
  }
  if (b) {
    in.b.valid = false;
    writes_.pop_front();
  }
  return ar || aw || w || r || b;
}

void AxiMemory::pair_data_with_addresses(int64_t cycle) {
  for (; !addresses_.empty() && !beats_.empty(); beats_.pop_front()) {
    Write& write = addresses_.front();
    const WriteChannel& beat = beats_.front();
    const int64_t number = std::ssize(write.beats);
    if (beat.last != (number == write.request.len)) {
      throw RtlError(
          beat.last ? "set WLAST before the end of a burst" : "ended a burst without WLAST", cycle);
    }
    const int64_t size = int64_t{1} << write.request.size;
    const int64_t aligned = (write.request.address / size + number) * size;
    const int64_t first = (number == 0 ? write.request.address : aligned) % beat_bytes_;
    const int64_t end = aligned % beat_bytes_ + size;
    if (beat.strobe != 0 && (std::countr_zero(beat.strobe) < first ||
                             std::cmp_greater(std::bit_width(beat.strobe), end))) {
      throw RtlError("set WSTRB for a byte outside its transfer", cycle);
    }
    write.beats.push_back(beat);
    if (!beat.last) continue;
    // Data that came before its address has not waited yet.
    write.due = std::max(cycle, write.due) + timing_.latency();
    writes_.push_back(std::move(write));
    addresses_.pop_front();
  }
}

int64_t AxiMemory::word_address(const AddressChannel& request, int64_t beat) const {
  return (request.address + (beat << request.size)) & -beat_bytes_;
}

bool AxiMemory::commit(const Write& write, int64_t cycle) {
  bool all_mapped = true;
  for (int64_t number = 0; number < std::ssize(write.beats); ++number) {
    const WriteChannel& beat = write.beats[number];
    for (int64_t lane = 0; lane < beat_bytes_; ++lane) {
      if ((beat.strobe >> lane & 1) == 0) continue;
      const int64_t address = word_address(write.request, number) + lane;
      if (address >= std::ssize(image_)) {
        all_mapped = false;
        continue;
      }
      image_[address] = beat.data[lane];
      if (on_write_) on_write_(address, cycle);
    }
  }
  return all_mapped;
}

}  // namespace vtakit::rtl

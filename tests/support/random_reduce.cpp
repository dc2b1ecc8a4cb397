#include "support/random_reduce.hpp"

#include "vtakit/isa/output_stage.hpp"

namespace vtakit::test {
namespace {

using Kind = Reduce::Kind;
using Result = Reduce::Result;

class ReduceDraw {
 public:
  ReduceDraw(Random& random, const Config& config, const PerBuffer<Window>& windows)
      : random_(random), config_(config), windows_(windows) {}

  ReduceWithUops draw() && {
    reduce_.kind = random_.pick(
        {Kind::matrix, Kind::matrix, Kind::window, Kind::window, Kind::maximum, Kind::product});
    reduce_.zero_point = random_.pick<int64_t>({0, -128, 127, random_.between(-128, 127)});
    reduce_.taps =
        reduce_.kind == Kind::maximum
            ? random_.pick<int64_t>({1, config_.block(), random_.between(1, config_.block())})
            : random_.between(0, max_reduce_lead);
    choose_loops();
    choose_uops();
    choose_dst();
    choose_src();
    choose_wgt();
    redraw_result(reduce_, random_, windows_);
    return {reduce_, std::move(uops_)};
  }

 private:
  int64_t size(MemoryType type) const { return windows_[type].size; }
  int64_t field_limit(MemoryType type) const { return int64_t{1} << config_.field_bits(type); }
  int64_t up_to(std::initializer_list<int64_t> limits) {
    return random_.between(1, random_.pick(limits));
  }
  int64_t garbage() { return random_.between(0, max_reduce_size); }

  void choose_loops() {
    reduce_.blocks = std::min({up_to({1, 4}), size(MemoryType::acc), size(MemoryType::inp)});
    reduce_.rows = up_to({1, 4});
    reduce_.columns = up_to({1, 4, 12});
    const int64_t count = std::min(up_to({1, 3, 9, 24}), size(MemoryType::uop));
    reduce_.uop_count = count;
    const auto edge = [&](int64_t usual) {
      if (random_.one_in(40)) return max_reduce_lead;
      return random_.pick<int64_t>({0, usual, usual, usual + count, random_.between(0, 20)});
    };
    reduce_.lead = edge(count - 1);
    reduce_.trail = random_.one_in(2) ? 0 : edge(1);
  }

  /// All fields start as garbage.
  void choose_uops() {
    const int64_t one_blank_in = random_.one_in(12) ? 1 : random_.pick({3, 1000});
    uops_.resize(reduce_.uop_count);
    for (Uop& uop : uops_) {
      const int64_t last = field_limit(MemoryType::acc) - 1;
      uop = {random_.one_in(one_blank_in)
                 ? random_.pick({1, random_.int32(1, last), static_cast<int32_t>(last / 2 + 1)})
                 : 0,
             random_.int32(0, field_limit(MemoryType::inp) - 1),
             random_.int32(0, field_limit(MemoryType::wgt) - 1)};
    }
  }

  /// Factors with which so many rows and columns reach less than `room`; returns the reach.
  int64_t choose_factors(Factors& factors, int64_t columns, int64_t room) {
    int64_t reach = 0;
    do {
      factors = random_.one_in(3) ? Factors{columns * reduce_.blocks, reduce_.blocks}
                                  : Factors{random_.between(0, random_.pick({0, 2, 9})),
                                            random_.between(0, random_.pick({1, 3}))};
      reach = (reduce_.rows - 1) * factors.outer + (columns - 1) * factors.inner;
    } while (reach >= room);
    if (reduce_.rows == 1 && random_.one_in(4)) factors.outer = garbage();
    return reach;
  }

  /// The lowest of `span` entries, often at either end of the window.
  int64_t place(MemoryType type, int64_t span) {
    const int64_t spare = size(type) - span;
    return windows_[type].first + random_.pick<int64_t>({0, spare, random_.between(0, spare)});
  }

  /// Shares an operand's entries out between the uops' offsets and the base, which it returns.
  int64_t choose_offsets(MemoryType type, int64_t reach, int32_t Uop::* field) {
    const int64_t spread =
        std::min(size(type) - reach, random_.pick<int64_t>({1, 3, 9, size(type)}));
    const int64_t lowest = place(type, reach + spread);
    const int64_t offset = random_.one_in(2) ? 0 : std::min(lowest, field_limit(type) - spread);
    for (Uop& uop : uops_) {
      if (!is_blank(uop)) uop.*field = random_.int32(offset, offset + spread - 1);
    }
    return lowest - offset;
  }

  void choose_dst() {
    const int64_t blocks = reduce_.blocks;
    const int64_t reach =
        choose_factors(reduce_.dst_factors, reduce_.columns, size(MemoryType::acc) - blocks + 1);
    reduce_.dst = place(MemoryType::acc, reach + blocks);
  }

  // The steps of the trail may lead out of the window, and out of the buffer.
  void choose_src() {
    reduce_.src_per_block = random_.one_in(2);
    const int64_t further_blocks = reduce_.src_per_block ? reduce_.blocks - 1 : 0;
    const int64_t columns =
        std::max<int64_t>(ceil_div(reduce_.live_row_steps(), reduce_.uop_count), 1);
    const int64_t reach =
        choose_factors(reduce_.src_factors, columns, size(MemoryType::inp) - further_blocks);
    reduce_.src = choose_offsets(MemoryType::inp, reach + further_blocks, &Uop::src);
  }

  void choose_wgt() {
    if (reduce_.kind == Kind::maximum) {
      reduce_.wgt = garbage();
      reduce_.wgt_block = garbage();
      return;
    }
    const int64_t further_blocks = reduce_.blocks - 1;
    reduce_.wgt_block = further_blocks == 0
                            ? garbage()
                            : random_.between(0, (size(MemoryType::wgt) - 1) / further_blocks);
    const int64_t reach = further_blocks * reduce_.wgt_block;
    reduce_.wgt = reduce_.uses_window() ? place(MemoryType::wgt, reach + 1)
                                        : choose_offsets(MemoryType::wgt, reach, &Uop::wgt);
  }

  Random& random_;
  const Config& config_;
  const PerBuffer<Window>& windows_;
  Reduce reduce_;
  std::vector<Uop> uops_;
};

ChannelScale random_channel(Random& random) {
  const auto any_int32 = [&] {
    return random.pick({INT32_MIN, INT32_MAX, -1, 0, random.int32(INT32_MIN, INT32_MAX)});
  };
  const auto any_byte = [&] {
    return static_cast<int8_t>(random.pick({-128, 127, random.int32(-128, 127)}));
  };
  ChannelScale channel{.bias = random.one_in(4) ? any_int32() : random.int32(-5000, 5000),
                       .twice = random.one_in(2),
                       .zero_point = random.one_in(2) ? int8_t{0} : any_byte(),
                       .min = random.one_in(4) ? any_byte() : int8_t{INT8_MIN},
                       .max = random.one_in(4) ? any_byte() : int8_t{INT8_MAX}};
  int64_t shift = 0;
  if (random.one_in(4)) {
    channel.multiplier = any_int32();
    shift =
        random.pick<int64_t>({0, 1, 31, 32, max_scale_shift, random.between(0, max_scale_shift)});
  } else if (random.one_in(3)) {
    // Many sums are then ties, in either rounding.
    channel.multiplier = random.pick({1 << 30, 1 << 29, 3 << 29, -(1 << 30)});
    shift = random.between(31, 34);
  } else {
    // These bring a maximum, a sum of products and any 32 bits to about a byte.
    channel.multiplier = random.int32(1 << 30, INT32_MAX);
    shift = random.pick({31, 39, 41, 55}) + random.between(0, 1);
  }
  channel.shift = static_cast<uint8_t>(shift);
  return channel;
}

}  // namespace

ReduceWithUops random_reduce(Random& random, const Config& config,
                             const PerBuffer<Window>& windows) {
  return ReduceDraw(random, config, windows).draw();
}

void redraw_result(Reduce& reduce, Random& random, const PerBuffer<Window>& windows) {
  const bool is_product = reduce.kind == Kind::product;
  reduce.clear = !is_product && random.one_in(2);
  reduce.wide = random.one_in(5);
  reduce.result = is_product
                      ? Result::sum
                      : all_reduce_results[random.between(0, std::ssize(all_reduce_results) - 1)];
  reduce.table = random.between(0, table_entries - 1);
  reduce.scale_per_block = random.one_in(2);
  const auto [first, size] = windows[MemoryType::scale];
  reduce.scale =
      reduce.reads_scale()
          ? first + random.between(0, size - (reduce.scale_per_block ? reduce.blocks : 1))
          : random.between(0, 2 * scale_entries - 1);
}

Bytes random_scales(Random& random, const Config& config, int64_t entries) {
  Bytes bytes(entries * config.element_bytes(MemoryType::scale));
  for (int64_t first = 0; first < std::ssize(bytes); first += channel_scale_bytes) {
    random_channel(random).write(&bytes[first]);
    if (random.one_in(2)) bytes[first + 8] |= 0x40;
    bytes[first + random.between(12, 15)] = static_cast<uint8_t>(random.between(0, 255));
  }
  return bytes;
}

}  // namespace vtakit::test

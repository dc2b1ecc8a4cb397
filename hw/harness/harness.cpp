// Makes a library of any verilated top module that has the ports of docs/rtl.md. Optional ports
// are found at compile time.

#include <cstring>
#include <memory>
#include <stdexcept>

#include <Vfast.h>
#include <Vtraced.h>
#include <verilated_fst_c.h>

#if VM_COVERAGE
#include <filesystem>

#include <unistd.h>
#include <verilated_cov.h>
#endif

#include "rtl_abi.hpp"

namespace vtakit::rtl {
namespace {

/// Takes Verilator's complaint from `vl_fatal` to `Core::evaluate`, and never leaves the library.
struct VerilatorFatal : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A core has `clk_i`, `rst_ni` and `irq_o`, or else `aclk`, `aresetn` and `irq`.
template <class Top>
constexpr bool has_axi_names = !requires(Top& top) { top.clk_i; };
template <class Top>
constexpr bool has_irq =
    has_axi_names<Top> ? requires(Top& top) { top.irq; } : requires(Top& top) { top.irq_o; };
template <class Top>
constexpr bool has_ids = requires(Top& top) { top.m_axi_arid; };
template <class Top>
constexpr bool has_host_strobe = requires(Top& top) { top.s_axi_wstrb; };
template <class Top>
constexpr bool has_observation_port = requires(Top& top) { top.obs_retire; };
template <class Top>
constexpr bool shows_activity = requires(Top& top) { top.obs_active; };
template <class Top>
constexpr bool shows_accesses = requires(Top& top) { top.obs_accesses; };

template <class Top>
auto clock_and_reset(Top& top) {
  if constexpr (has_axi_names<Top>) {
    return std::pair{&top.aclk, &top.aresetn};
  } else {
    return std::pair{&top.clk_i, &top.rst_ni};
  }
}

template <class Top>
void drive(Top& top, const Inputs& in) {
  static_assert(sizeof top.m_axi_rdata == (1U << VTA_LOG_BUS_WIDTH) / 8 &&
                    sizeof top.m_axi_wdata == sizeof top.m_axi_rdata,
                "m_axi_rdata and m_axi_wdata must be as wide as the config's LOG_BUS_WIDTH says");
  *clock_and_reset(top).second = !in.reset;
  top.m_axi_arready = in.ar_ready;
  top.m_axi_awready = in.aw_ready;
  top.m_axi_wready = in.w_ready;
  top.m_axi_rvalid = in.r.valid;
  top.m_axi_rlast = in.r.last;
  top.m_axi_rresp = in.r.response;
  std::memcpy(&top.m_axi_rdata, in.r.data.data(), sizeof top.m_axi_rdata);
  top.m_axi_bvalid = in.b.valid;
  top.m_axi_bresp = in.b.response;
  if constexpr (has_ids<Top>) {
    top.m_axi_rid = in.r.id;
    top.m_axi_bid = in.b.id;
  }

  top.s_axi_awvalid = in.host.aw_valid;
  top.s_axi_wvalid = in.host.w_valid;
  top.s_axi_bready = in.host.b_ready;
  top.s_axi_arvalid = in.host.ar_valid;
  top.s_axi_rready = in.host.r_ready;
  top.s_axi_awaddr = in.host.write_address;
  top.s_axi_araddr = in.host.read_address;
  top.s_axi_wdata = in.host.data;
  if constexpr (has_host_strobe<Top>) top.s_axi_wstrb = 0xf;
}

/// Bits of the mask for which the data has no room are dropped.
template <std::size_t Buffer, std::size_t EntryBytes, class Data>
void observe(Outputs& out, std::uint64_t mask, std::uint32_t index, const Data& data) {
  constexpr std::size_t ways = sizeof data / EntryBytes;
  static_assert(ways >= 1 && ways <= 64, "each obs_..._data must hold from 1 to 64 whole entries");
  mask &= ~std::uint64_t{0} >> (64 - ways);
  if (mask == 0) return;
  out.written |= 1U << Buffer;
  out.writes[Buffer] = {mask, index, &data};
}

template <class Top>
void sample_observation_port(const Top& top, Outputs& out) {
  out.retire = top.obs_retire;
  static_assert(sizeof top.obs_retire_index == sizeof out.retire_index);
  if (out.retire != 0)
    std::memcpy(out.retire_index.data(), &top.obs_retire_index, sizeof out.retire_index);

  constexpr std::size_t block = 1U << VTA_LOG_BLOCK;
  constexpr std::size_t lanes = block << VTA_LOG_BATCH;
  out.written = 0;
  observe<0, 4>(out, top.obs_uop_write, top.obs_uop_index, top.obs_uop_data);
  observe<1, block * block>(out, top.obs_wgt_write, top.obs_wgt_index, top.obs_wgt_data);
  observe<2, lanes>(out, top.obs_inp_write, top.obs_inp_index, top.obs_inp_data);
  observe<3, 4 * lanes>(out, top.obs_acc_write, top.obs_acc_index, top.obs_acc_data);
  observe<4, lanes>(out, top.obs_out_write, top.obs_out_index, top.obs_out_data);
  if constexpr (VTA_ISA != 0) {
    observe<5, 16 * block>(out, top.obs_scale_write, top.obs_scale_index, top.obs_scale_data);
    observe<6, 256>(out, top.obs_table_write, top.obs_table_index, top.obs_table_data);
  }
}

template <class Top>
void sample(const Top& top, Outputs& out) {
  out.ar.valid = top.m_axi_arvalid;
  if (out.ar.valid) {
    out.ar = {true, 0, top.m_axi_arlen, top.m_axi_arsize, top.m_axi_arburst, top.m_axi_araddr};
    if constexpr (has_ids<Top>) out.ar.id = top.m_axi_arid;
  }
  out.aw.valid = top.m_axi_awvalid;
  if (out.aw.valid) {
    out.aw = {true, 0, top.m_axi_awlen, top.m_axi_awsize, top.m_axi_awburst, top.m_axi_awaddr};
    if constexpr (has_ids<Top>) out.aw.id = top.m_axi_awid;
  }
  out.w.valid = top.m_axi_wvalid;
  if (out.w.valid) {
    out.w.last = top.m_axi_wlast;
    out.w.strobe = top.m_axi_wstrb;
    std::memcpy(out.w.data.data(), &top.m_axi_wdata, sizeof top.m_axi_wdata);
  }
  out.r_ready = top.m_axi_rready;
  out.b_ready = top.m_axi_bready;
  out.host = {top.s_axi_awready != 0, top.s_axi_wready != 0, top.s_axi_bvalid != 0,
              top.s_axi_arready != 0, top.s_axi_rvalid != 0, top.s_axi_rdata};

  if constexpr (has_irq<Top> && has_axi_names<Top>) out.irq = top.irq;
  if constexpr (has_irq<Top> && !has_axi_names<Top>) out.irq = top.irq_o;
  if constexpr (shows_activity<Top>) out.active = top.obs_active;
  if constexpr (shows_accesses<Top>) out.accesses = top.obs_accesses;
  if constexpr (has_observation_port<Top>) sample_observation_port(top, out);
}

#if VM_COVERAGE
/// Each core writes a file of its own, for `verilator_coverage` to merge.
void write_coverage(VerilatedContext& context) {
  const char* chosen = std::getenv("VTAKIT_COVERAGE");
  const std::filesystem::path folder = chosen != nullptr ? chosen : "coverage";
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  std::string file = folder / "XXXXXX.dat";
  const int descriptor = mkstemps(file.data(), std::strlen(".dat"));
  if (descriptor < 0) return std::perror(("cannot write coverage to " + folder.string()).c_str());
  close(descriptor);
  context.coveragep()->write(file.c_str());
}
#else
void write_coverage(VerilatedContext& /*context*/) {}
#endif

/// The RTL is verilated twice, because keeping every signal for the waves halves its speed.
class Core {
 public:
  Core(int seed, const char* waves) {
    constexpr int zeros = 0;
    constexpr int random_bits = 2;
    Verilated::threadContextp(&context_);
    context_.threads(1);
    context_.fatalOnError(false);
    context_.randReset(seed == 0 ? zeros : random_bits);
    if (seed != 0) context_.randSeed(seed);
    if (waves == nullptr) {
      fast_ = std::make_unique<Vfast>(&context_);
      return;
    }
    context_.traceEverOn(true);
    traced_ = std::make_unique<Vtraced>(&context_);
    waves_ = std::make_unique<VerilatedFstC>();
    traced_->trace(waves_.get(), std::numeric_limits<int>::max());
    waves_->open(waves);
  }

  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  // Verilated code takes its context from the thread, which may last have run another core.
  ~Core() {
    Verilated::threadContextp(&context_);
    write_coverage(context_);
  }

  void settle(const Inputs& in, Outputs& out) {
    Verilated::threadContextp(&context_);
    with_top([&](auto& top) {
      drive(top, in);
      *clock_and_reset(top).first = 0;
      evaluate(top);
      sample(top, out);
    });
    out.stopped = context_.gotFinish();
  }

  // A cycle lasts ten units of time from its rising edge.
  void tick(std::uint64_t cycle, bool record) {
    if (record) waves_->dump(10 * cycle + 5);
    with_top([&](auto& top) {
      *clock_and_reset(top).first = 1;
      evaluate(top);
    });
    if (record) waves_->dump(10 * cycle + 10);
  }

 private:
  void evaluate(auto& top) {
    try {
      top.eval();
    } catch (const VerilatorFatal& fatal) {
      std::fprintf(stderr, "%s\n", fatal.what());
      context_.gotFinish(true);
    }
  }

  template <class Action>
  void with_top(Action action) {
    fast_ ? action(*fast_) : action(*traced_);
  }

  VerilatedContext context_;
  std::unique_ptr<Vfast> fast_;
  std::unique_ptr<Vtraced> traced_;
  std::unique_ptr<VerilatedFstC> waves_;
};

constexpr Library library{
    .version = abi_version,
    .settings = VTAKIT_SETTINGS,
    .has_irq = has_irq<Vfast>,
    .has_observation_port = has_observation_port<Vfast>,
    .create = [](int seed, const char* waves) -> void* { return new Core(seed, waves); },
    .destroy = [](void* core) { delete static_cast<Core*>(core); },
    .settle = [](void* core, const Inputs* in,
                 Outputs* out) { static_cast<Core*>(core)->settle(*in, *out); },
    .tick = [](void* core, std::uint64_t cycle,
               bool record) { static_cast<Core*>(core)->tick(cycle, record); },
};

}  // namespace
}  // namespace vtakit::rtl

// Verilator's own would abort the process.
void vl_fatal(const char* filename, int linenum, const char* /*hier*/, const char* msg) {
  throw vtakit::rtl::VerilatorFatal(std::string(filename) + ':' + std::to_string(linenum) + ": " +
                                    msg);
}

extern "C" [[gnu::visibility("default")]] const vtakit::rtl::Library* vtakit_rtl_library() {
  return &vtakit::rtl::library;
}

#include "driver/counters.hpp"

#include <map>

#include "common/figures_json.hpp"

namespace vtakit::apps::driver {

void Counters::add(const Program& program, const Statistics& statistics) {
  ++launches_;
  work_ += statistics.work;
  cycles_ =
      cycles_ && statistics.cycles ? std::optional(*cycles_ + *statistics.cycles) : std::nullopt;
  for (const Instruction& instruction : decode_stream(program)) {
    if (const auto load = load_of(instruction.operation)) {
      const MemoryType buffer = memory_type_of(space_of(load->type));
      bytes_into_[buffer] += load->memory_elements() * program.config.element_bytes(buffer);
    }
  }
}

void Counters::add_fault() {
  ++launches_;
  ++faults_;
}

std::optional<int64_t> Counters::value_of(std::string_view name) const {
  const std::map<std::string_view, std::optional<int64_t>> values{
      {"launches", launches_},
      {"faults", faults_},
      {"cycles", cycles_},
      {"instructions", work_.instructions},
      {"gemm_steps", work_.gemm_steps},
      {"alu_steps", work_.alu_steps},
      {"bytes_loaded", work_.bytes_loaded},
      {"bytes_stored", work_.bytes_stored}};
  const auto found = values.find(name);
  return found != values.end() ? found->second : std::nullopt;
}

std::string Counters::as_tvm_statistics() const {
  Json statistics{{"inp_load_nbytes", bytes_into_[MemoryType::inp]},
                  {"wgt_load_nbytes", bytes_into_[MemoryType::wgt]},
                  {"acc_load_nbytes", bytes_into_[MemoryType::acc]},
                  {"uop_load_nbytes", bytes_into_[MemoryType::uop]},
                  {"out_store_nbytes", work_.bytes_stored},
                  {"gemm_counter", work_.gemm_steps},
                  {"alu_counter", work_.alu_steps}};
  // TVM's scripts do arithmetic on every value, and would trip on a null.
  if (cycles_) statistics["cycle_count"] = *cycles_;
  return text_of(statistics);
}

}  // namespace vtakit::apps::driver

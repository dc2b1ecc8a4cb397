#include "vtakit/isa/instruction.hpp"

#include <algorithm>

namespace vtakit {
namespace {

struct Link {
  Module producer;
  Module consumer;
  bool TokenFlags::* push;
  bool TokenFlags::* pop;
};

constexpr PerTokenQueue<Link> links{{{
    {Module::load, Module::compute, &TokenFlags::push_next, &TokenFlags::pop_prev},
    {Module::compute, Module::load, &TokenFlags::push_prev, &TokenFlags::pop_next},
    {Module::compute, Module::store, &TokenFlags::push_next, &TokenFlags::pop_prev},
    {Module::store, Module::compute, &TokenFlags::push_prev, &TokenFlags::pop_next},
}}};

void clear_pads(Transfer& transfer) {
  transfer.pad_top = transfer.pad_bottom = transfer.pad_left = transfer.pad_right = 0;
}

template <class Enum>
std::string_view pick(Enum code, std::initializer_list<std::string_view> names) {
  const auto index = static_cast<std::size_t>(code);
  return index < names.size() ? names.begin()[index] : "";
}

}  // namespace

Load effective(Load load) {
  if (load.type == MemoryType::uop) {
    clear_pads(load);
    load.y_size = std::min<int64_t>(load.y_size, 1);
  }
  return load.x_size == 0 || load.padded_height() == 0 ? Load{{.type = load.type}} : load;
}

Store effective(Store store) {
  store.type = MemoryType::out;
  clear_pads(store);
  return store.memory_elements() == 0 ? Store{{.type = store.type}} : store;
}

const LoopNest* loop_of(const Operation& operation) {
  if (const auto* gemm = std::get_if<Gemm>(&operation)) return gemm;
  return std::get_if<Alu>(&operation);
}

int64_t steps_of(const Operation& operation) {
  const LoopNest* loop = loop_of(operation);
  return loop != nullptr ? loop->steps() : 0;
}

LoopStep step_of(const Operation& operation, int64_t number, std::span<const Uop> uops) {
  const LoopNest& loop = *loop_of(operation);
  const int64_t count = loop.uop_end - loop.uop_begin;
  LoopStep step{number / count / loop.iter_in, number / count % loop.iter_in,
                loop.uop_begin + number % count};
  const auto locate = [&](int32_t Uop::* field, const Factors& by) {
    step.entries.*field =
        static_cast<int32_t>(uops[step.uop].*field + step.outer * by.outer + step.inner * by.inner);
  };
  locate(&Uop::dst, loop.dst);
  const auto* gemm = std::get_if<Gemm>(&operation);
  if (gemm != nullptr ? gemm->reset : std::get<Alu>(operation).use_imm) return step;
  locate(&Uop::src, loop.src);
  if (gemm != nullptr) locate(&Uop::wgt, gemm->wgt);
  return step;
}

Module module_of(const Operation& operation) {
  if (const auto* load = std::get_if<Load>(&operation)) {
    if (load->type == MemoryType::inp || load->type == MemoryType::wgt) return Module::load;
  }
  return std::holds_alternative<Store>(operation) ? Module::store : Module::compute;
}

Instruction no_op(Module module) {
  if (module == Module::store) return {Store{{.type = MemoryType::out}}};
  return {Load{{.type = module == Module::load ? MemoryType::inp : MemoryType::uop}}};
}

Module producer(TokenQueue queue) { return links[queue].producer; }
Module consumer(TokenQueue queue) { return links[queue].consumer; }

bool pops(const Instruction& instruction, TokenQueue queue) {
  return instruction.flags.*links[queue].pop && module_of(instruction.operation) == consumer(queue);
}

bool pushes(const Instruction& instruction, TokenQueue queue) {
  return instruction.flags.*links[queue].push &&
         module_of(instruction.operation) == producer(queue);
}

void set_pop(Instruction& instruction, TokenQueue queue) {
  instruction.flags.*links[queue].pop = true;
}

void set_push(Instruction& instruction, TokenQueue queue) {
  instruction.flags.*links[queue].push = true;
}

std::string_view pop_flag_name(TokenQueue queue) {
  return producer(queue) < consumer(queue) ? "pop_prev" : "pop_next";
}

std::string_view push_flag_name(TokenQueue queue) {
  return producer(queue) < consumer(queue) ? "push_next" : "push_prev";
}

std::string_view name_of(MemoryType type) {
  return pick(type, {"UOP", "WGT", "INP", "ACC", "OUT", "ACC_8BIT"});
}

std::string_view name_of(AluOp op) { return pick(op, {"MIN", "MAX", "ADD", "SHR", "MUL"}); }

std::string_view name_of(Module module) {
  return pick(module, {"fetch", "load", "compute", "store"});
}

std::string_view name_of(TokenQueue queue) {
  return pick(queue,
              {"load_to_compute", "compute_to_load", "compute_to_store", "store_to_compute"});
}

}  // namespace vtakit

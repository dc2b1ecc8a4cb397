#include "support/traces.hpp"

#include <cstring>
#include <sstream>

#include <nlohmann/json.hpp>

#include "support/fixtures.hpp"
#include "support/instructions.hpp"
#include "vtakit/sim/trace/trace_files.hpp"

namespace vtakit::test {
namespace {

void expect_nesting(std::vector<Slice>& slices) {
  std::ranges::stable_sort(slices, {}, &Slice::begin);
  std::vector<int64_t> open_ends;
  for (const Slice& slice : slices) {
    while (!open_ends.empty() && open_ends.back() <= slice.begin) open_ends.pop_back();
    EXPECT_LT(slice.begin, slice.end);
    EXPECT_TRUE(open_ends.empty() || slice.end <= open_ends.back())
        << slice.name << " at " << slice.begin;
    open_ends.push_back(slice.end);
  }
}

std::string output_of(Backend& backend, const Program& program,
                      std::unique_ptr<Tracer> (*make)(std::ostream&)) {
  std::ostringstream out;
  const auto tracer = make(out);
  backend.add_tracer(*tracer);
  backend.run(program);
  tracer->close();
  return out.str();
}

}  // namespace

std::vector<Slice> Trace::slices(const std::string& track, std::string_view category) const {
  std::vector<Slice> chosen = tracks.at(track);
  std::erase_if(chosen, [&](const Slice& slice) { return slice.category != category; });
  return chosen;
}

int64_t Trace::cycles(const std::string& track, std::string_view name) const {
  int64_t sum = 0;
  for (const Slice& slice : tracks.at(track)) {
    sum += slice.name.starts_with(name) ? slice.end - slice.begin : 0;
  }
  return sum;
}

Trace parse_trace(const std::string& text) {
  const nlohmann::json events = nlohmann::json::parse(text).at("traceEvents");
  Trace trace;
  std::map<int, std::vector<Slice>*> tracks;
  for (const nlohmann::json& event : events) {
    EXPECT_EQ(event.at("pid"), 1);
    if (event.at("ph") == "M" && event.at("name") == "thread_name") {
      tracks[event.at("tid")] = &trace.tracks[event.at("args").at("name")];
    } else if (event.at("ph") == "X") {
      const int64_t begin = event.at("ts");
      tracks.at(event.at("tid"))
          ->push_back({event.at("cat"), event.at("name"), begin,
                       begin + event.at("dur").get<int64_t>(),
                       event.value("/args/index"_json_pointer, -1)});
    }
  }
  for (auto& [name, slices] : trace.tracks) expect_nesting(slices);

  const auto instruction_around = [&](const nlohmann::json& event) {
    const std::vector<Slice>& slices = *tracks.at(event.at("tid"));
    // As in Perfetto, it is the last slice to have begun.
    const int64_t time = event.at("ts");
    const Slice& slice =
        slices.at(std::ranges::upper_bound(slices, time, {}, &Slice::begin) - slices.begin() - 1);
    EXPECT_GT(slice.end, time);
    return slice.index;
  };
  std::map<int64_t, int64_t> starts;
  for (const nlohmann::json& event : events) {
    if (event.at("ph") == "s") starts[event.at("id")] = instruction_around(event);
    if (event.at("ph") == "f") {
      trace.arrows.emplace_back(starts.at(event.at("id")), instruction_around(event));
    }
  }
  EXPECT_EQ(starts.size(), trace.arrows.size());
  std::ranges::sort(trace.arrows);
  return trace;
}

Trace trace_of(Backend& backend, const Program& program) {
  return parse_trace(output_of(backend, program, make_perfetto_trace));
}

std::string log_of(Backend& backend, const Program& program) {
  return output_of(backend, program, make_commit_log);
}

int32_t last_in_reach(MemoryType type, const Config& config) {
  return (1 << config.field_bits(type)) - 1;
}

Program program_with_saved_buffers(const Config& config) {
  const int32_t last = last_in_reach(MemoryType::acc, config);
  const int32_t last_uop = last_in_reach(MemoryType::uop, config);
  Program program = program_of({{store_row(last, 0, 1), push_prev},
                                {Gemm{{last_uop, last_uop + 1, 1, 1}}, both(pop_next, push_next)},
                                {store_row(last, 1, 1), both(pop_prev, push_prev)},
                                {Finish{}, pop_next}},
                               Bytes(2 * config.lanes()), config);
  Random random(1);
  for (auto& [contents, defined] : program.buffers.emplace(undefined_buffers(config))) {
    for (uint8_t& byte : contents) byte = static_cast<uint8_t>(random.between(0, 255));
    defined.flip();
  }
  const uint32_t uop = encode(
      Uop{last, last_in_reach(MemoryType::inp, config), last_in_reach(MemoryType::wgt, config)},
      config);
  std::memcpy(&(*program.buffers)[MemoryType::uop].contents[int64_t{last_uop} * uop_bytes], &uop,
              sizeof uop);
  return program;
}

Program program_that_fills_a_token_queue() {
  constexpr int pushes = token_queue_depth + 5;
  std::vector<Instruction> stream{{with_immediate(AluOp::add, 0, 2048)}};
  repeat(stream, 9, stream.front());
  repeat(stream, pushes, tokens_only(Module::load, push_next));
  repeat(stream, pushes, tokens_only(Module::compute, pop_prev));
  stream.push_back({Finish{}});
  return program_of(stream);
}

}  // namespace vtakit::test

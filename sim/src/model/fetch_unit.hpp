#pragma once

#include "model/unit.hpp"
#include "vtakit/isa/encoding.hpp"

namespace vtakit::model {

/// Reads the stream, and dispatches each instruction into the queue of its module.
class FetchUnit final : public Unit {
 public:
  FetchUnit(const sc_core::sc_module_name& name, RunState& run, Bus& bus, const Config& config);

  std::optional<Stall> stall() const override;
  /// Once the whole stream is dispatched, its last instruction.
  std::optional<NumberedInstruction> last_dispatched() const;

 private:
  void begin() override;
  void next_instruction();
  void read_batch();
  void dispatch_batch();
  void dispatch_ahead();
  void prepare_slot();
  /// Sets `latest_`. Throws Fault if it is illegal.
  void decode_slot();
  void dispatch_after(int64_t cycles);
  void dispatch(int64_t cycle);

  const Config& config_;
  Bus::Place place_;
  std::vector<InstructionWord> batch_;
  /// In slots, and in whole instructions.
  int64_t dispatched_ = 0;
  int64_t decoded_ = 0;
  /// The first slot of a REDUCE, until the second is decoded.
  std::optional<InstructionWord> head_;
  NumberedInstruction latest_;
  sc_core::sc_event batch_ended_;
};

}  // namespace vtakit::model

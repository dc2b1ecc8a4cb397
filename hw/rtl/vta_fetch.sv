// Reads the stream a batch at a time, and dispatches one slot a cycle to its module.
module vta_fetch
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic clk_i,
    input logic rst_ni,

    // The run
    input logic  launch_i,
    input logic  halt_i,
    input word_t stream_i,  // Its address,
    input word_t count_i,   // and its length in slots.

    // The read port
    output burst_t    burst_o,
    input  logic      grant_i,
    input  read_rsp_t read_i,
    input  beat_t     beat_i,

    // The instruction queues of Load, Compute and Store
    output logic      [2:0] dispatch_o,
    output numbered_t       dispatched_o,
    input  logic      [2:0] full_i,

    // For the supervisor
    output logic   active_o,   // It does something in this cycle.
    output logic   pending_o,  // It has slots left, whether or not it can go on.
    output fault_e fault_o,
    output word_t  index_o     // Of the next instruction to dispatch.
);
  localparam int SlotBytes = $bits(instruction_t) / 8;
  localparam int SlotBits = $clog2(FetchBatch);
  // The batch is kept in lines. A line is one slot of several beats, or one beat of several slots.
  localparam int LineBeats = larger(1, SlotBytes / BeatBytes);
  localparam int LineSlots = larger(1, BeatBytes / SlotBytes);
  localparam int Lines = FetchBatch / LineSlots;
  localparam int PieceBits = 8 * smaller(SlotBytes, BeatBytes);
  localparam logic [2:0] ToLoad = 1 << Load, ToCompute = 1 << Compute, ToStore = 1 << Store;

  address_t address_q;  // Of the next batch.
  logic [$clog2(Lines*LineBeats)-1:0] beat_q;  // The next to arrive.
  logic [SlotBits-1:0] next_slot_q;  // In the batch, after the one in slot_q.
  instruction_t slot_q;
  word_t left_q;
  logic fetched_q, in_reduce_q;

  beat_t [LineBeats-1:0] next_parts;
  instruction_t [LineSlots-1:0] next_line;
  logic [SlotBits-1:0] last_slot;
  rows_t batch;
  extent_t extent;
  logic ready, request, reading, bad_address, illegal, is_head, is_tail;

  assign ready = pending_o && !reading && !halt_i;
  assign request = ready && !fetched_q;
  assign last_slot = left_q >> SlotBits == 0 ? left_q[SlotBits-1:0] - 1 : '1;
  assign batch = '{
          address: address_q,
          count: 1,
          last_byte: bytes_t'({last_slot, {$clog2(SlotBytes) {1'b1}}}),
          stride: '0
      };

  vta_burst_issuer u_issuer (
      .clk_i,
      .rst_ni,
      .start_i   (request),
      .rows_i    (batch),
      .busy_o    (reading),
      .fault_o   (bad_address),
      .burst_o,
      .grant_i,
      .complete_i(read_i.valid && read_i.last)
  );

  for (genvar part = 0; part < LineBeats; part++) begin : g_part
    beat_t lines_q[Lines];

    always_ff @(posedge clk_i) begin
      if (read_i.valid && int'(beat_q) % LineBeats == part) lines_q[int'(beat_q)/LineBeats] <= beat_i;
    end
    assign next_parts[part] = lines_q[int'(next_slot_q)/LineSlots];
  end
  assign next_line = next_parts;

  // The first and the second slot of a REDUCE.
  assign is_head = Extended && !is_tail && slot_q.opcode == OpReduce;
  assign is_tail = Extended && in_reduce_q;

  function automatic logic [2:0] target_of(opcode_e opcode, memory_e memory);
    automatic logic [2:0] target = 'x;
    unique0 case (opcode)
      OpLoad: begin
        unique0 case (memory)
          MemInp, MemWgt, MemScale, MemTable: target = ToLoad;
          MemUop, MemAcc, MemAcc8bit: target = ToCompute;
          MemOut: ;
        endcase
      end
      OpGemm, OpAlu, OpFinish, OpReduce: target = ToCompute;
      OpStore: target = ToStore;
    endcase
    return target;
  endfunction

  // In case it is a LOAD. Its module's decoder has time only to multiply these.
  function automatic extent_t extent_of_slot();
    automatic logic [4:0] pad_rows = 5'(slot_q.pad_top) + 5'(slot_q.pad_bottom);
    automatic logic [4:0] pad_columns = 5'(slot_q.pad_left) + 5'(slot_q.pad_right);
    automatic logic one_row = loads_one_row(slot_q.memory);
    return '{
        height: one_row ? 1 : 17'(slot_q.y_size) + 17'(pad_rows),
        width: one_row ? 17'(slot_q.x_size) : 17'(slot_q.x_size) + 17'(pad_columns)
    };
  endfunction

  always_comb begin
    {illegal, dispatch_o} = '0;
    extent = 'x;
    if (ready && fetched_q) begin
      illegal = !is_tail && (!is_legal(slot_q) || (is_head && left_q == 1));
      if (!illegal) begin
        dispatch_o = (is_tail ? ToCompute : target_of(slot_q.opcode, slot_q.memory)) & ~full_i;
      end
      extent = extent_of_slot();
    end
  end

  assign dispatched_o = '{extent: extent, index: index_o, instruction: slot_q};

  assign active_o = request || reading || illegal || dispatch_o != 0;
  assign fault_o = illegal ? FaultIllegalInstruction :
                   bad_address || (read_i.valid && read_i.error) ? FaultDramRange : FaultNone;

  always_ff @(posedge clk_i) begin
    if (request) begin
      address_q <= address_q + address_t'(FetchBatch * SlotBytes);
      fetched_q <= 1'b1;
      beat_q <= '0;
      next_slot_q <= 1;
    end
    if (read_i.valid) begin
      beat_q <= beat_q + 1;
      // The first slot is due in the cycle after the last beat, which may be its own.
      for (int part = 0; part < LineBeats; part++) begin
        if (int'(beat_q) == part) slot_q[part*PieceBits+:PieceBits] <= beat_i[PieceBits-1:0];
      end
    end
    if (dispatch_o != 0) begin
      slot_q <= next_line[int'(next_slot_q)%LineSlots];
      next_slot_q <= next_slot_q + 1;
      left_q <= left_q - 1;
      pending_o <= left_q != 1;
      in_reduce_q <= is_head;
      if (!is_head) index_o <= index_o + 1;
      if (next_slot_q == 0) fetched_q <= 1'b0;
    end
    if (launch_i) begin
      address_q <= {offset_t'(stream_i) != 0, stream_i};
      left_q <= count_i;
      pending_o <= count_i != 0;
      index_o <= '0;
      in_reduce_q <= 1'b0;
      fetched_q <= 1'b0;
    end
    if (!rst_ni) pending_o <= 1'b0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (dispatch_o != 0) DispatchesToOneModule : assert ((dispatch_o & (dispatch_o - 1)) == 0);
      if (read_i.valid) BeatsComeOnlyOnRequest : assert (reading);
    end
  end
`endif
endmodule

// Reads the stream a batch at a time, and dispatches one slot a cycle to its module.
module vta_fetch
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic  clk_i,
    input logic  rst_ni,
    input logic  launch_i,
    input logic  halt_i,
    input word_t stream_i,
    input word_t count_i,

    output burst_t    burst_o,
    input  logic      grant_i,
    input  read_rsp_t read_i,
    input  beat_t     beat_i,

    // Bit 0 is load, 1 compute and 2 store.
    output logic      [2:0] dispatch_o,
    output numbered_t       dispatched_o,
    input  logic      [2:0] full_i,

    output logic   active_o,
    output logic   pending_o,
    output fault_e fault_o,
    output word_t  index_o
);
  localparam int InstructionBytes = $bits(instruction_t) / 8;
  localparam int Beats = InstructionBytes / BeatBytes;
  localparam int SlotBits = $clog2(FetchBatch);
  localparam logic [2:0] ToLoad = 3'b001, ToCompute = 3'b010, ToStore = 3'b100;

  beat_t batch_q[FetchBatch*Beats];
  logic [$clog2(FetchBatch*Beats)-1:0] next_beat_q;
  word_t slot_q, left_q, instructions_q;
  logic fetched_q, in_reduce_q;

  instruction_t instruction;
  logic [2:0] target;
  logic ready, request, reading, bad_address, illegal, is_head, is_tail;

  for (genvar i = 0; i < Beats; i++) begin : g_beat
    assign instruction[8*BeatBytes*i+:8*BeatBytes] = batch_q[int'(slot_q[SlotBits-1:0])*Beats+i];
  end

  always_comb begin
    target = 'x;
    unique0 case (instruction.opcode)
      OpLoad: begin
        unique0 case (instruction.memory)
          MemInp, MemWgt, MemScale, MemTable: target = ToLoad;
          MemUop, MemAcc, MemAcc8bit: target = ToCompute;
          MemOut: ;
        endcase
      end
      OpGemm, OpAlu, OpFinish, OpReduce: target = ToCompute;
      OpStore: target = ToStore;
    endcase
    if (is_tail) target = ToCompute;
  end

  // The first and the second slot of a REDUCE.
  assign is_head = Extended && !is_tail && instruction.opcode == OpReduce;
  assign is_tail = Extended && in_reduce_q;

  assign ready = left_q != 0 && !reading && !halt_i;
  assign request = ready && !fetched_q;
  assign illegal = ready && fetched_q && !is_tail &&
                   (!is_legal(instruction) || (is_head && left_q == 1));
  assign dispatch_o = ready && fetched_q && !illegal ? target & ~full_i : '0;
  assign dispatched_o = '{index: index_o, instruction: instruction};

  vta_burst_issuer u_issuer (
      .clk_i,
      .rst_ni,
      .start_i    (request),
      .base_i     (stream_i),
      .offset_i   (slot_q),
      .rows_i     (16'd1),
      .row_size_i (16'(left_q < FetchBatch ? left_q : FetchBatch)),
      .stride_i   ('0),
      .log_bytes_i(4'($clog2(InstructionBytes))),
      .busy_o     (reading),
      .fault_o    (bad_address),
      .burst_o,
      .grant_i,
      .complete_i (read_i.valid && read_i.last)
  );

  assign active_o = request || reading || illegal || dispatch_o != 0;
  assign pending_o = left_q != 0;
  assign fault_o = illegal ? FaultIllegalInstruction :
                   bad_address || (read_i.valid && read_i.error) ? FaultDramRange : FaultNone;
  assign index_o = Extended ? instructions_q : slot_q;

  always_ff @(posedge clk_i) begin
    if (read_i.valid) begin
      batch_q[next_beat_q] <= beat_i;
      next_beat_q <= next_beat_q + 1;
    end
    if (request) begin
      fetched_q   <= 1'b1;
      next_beat_q <= '0;
    end
    if (dispatch_o != 0) begin
      slot_q <= slot_q + 1;
      left_q <= left_q - 1;
      in_reduce_q <= is_head;
      if (!is_head) instructions_q <= instructions_q + 1;
      if (&slot_q[SlotBits-1:0]) fetched_q <= 1'b0;
    end
    if (launch_i) begin
      slot_q <= '0;
      instructions_q <= '0;
      in_reduce_q <= 1'b0;
      left_q <= count_i;
      fetched_q <= 1'b0;
    end
    if (!rst_ni) left_q <= '0;
  end
endmodule

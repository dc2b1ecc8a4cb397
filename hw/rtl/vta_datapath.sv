// Carries out GEMM and ALU on vta: the sequencer, the two pipelines, and their way to ACC.
//
// Stage 2 reads a step's operands as soon as it has their indices, and stage 3 checks those: a
// read does no harm. An instruction retires in the cycle of its last write.
module vta_datapath
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         start_i,
    input  instruction_t instruction_i,  // From the start until it retires.
    output logic         busy_o,         // It may not retire in this cycle.
    output logic         fault_o,        // An index lies beyond its buffer. The rest is dropped.

    // The buffers' read ports. Data comes a cycle later.
    output logic                uop_read_o,
    output logic  [UopBits-1:0] uop_index_o,
    input  word_t               uop_i,
    output logic                operands_read_o,  // Of both INP and WGT.
    output logic  [InpBits-1:0] inp_index_o,
    input  inp_t                inp_i,
    output logic  [WgtBits-1:0] wgt_index_o,
    input  wgt_t                wgt_i,
    output logic                acc_read_o,
    output logic  [AccBits-1:0] acc_index_o,
    input  acc_t                acc_i,

    // A step's result, for ACC and OUT.
    output logic               write_o,
    output logic [AccBits-1:0] index_o,
    output acc_t               result_o
);
  step_t offered, step_q;
  logic is_gemm, is_alu, resets, use_imm, bad_source;
  logic walking, bad_uops, offering, checking_q, bad_step, stall;
  logic gemm_busy, gemm_read, gemm_write, alu_busy, alu_fetch, alu_write;
  logic [AccBits-1:0] gemm_read_index, gemm_index, alu_index, held_index, entry_index_q;
  logic [AccBits-1:0] read_index_q, written_index_q;
  logic dst_read, dst_arriving_q, written_q;
  acc_t acc, entry_q, gemm_result, alu_result, bypassed_q;

  assign resets = instruction_i[ResetAt];
  assign use_imm = instruction_i[UseImmAt];

  vta_sequencer u_sequencer (
      .clk_i,
      .rst_ni,
      .start_i,
      .instruction_i,
      .abort_i(bad_step),
      .busy_o (walking),
      .fault_o(bad_uops),
      .uop_read_o,
      .uop_index_o,
      .uop_i,
      .valid_o(offering),
      .step_o (offered),
      .stall_i(stall)
  );

  assign operands_read_o = offering && is_gemm && !resets;
  assign inp_index_o = offered.src[InpBits-1:0];
  assign wgt_index_o = offered.wgt[WgtBits-1:0];

  always_ff @(posedge clk_i) begin
    if (!stall) step_q <= offered;
    checking_q <= (offering || stall) && !bad_step && rst_ni;
  end

  // What a step does not read is not checked.
  always_comb begin
    {is_gemm, is_alu, bad_source} = '0;
    unique0 case (instruction_i.opcode)
      OpGemm: begin
        is_gemm = 1'b1;
        bad_source = !resets && (step_q.src >> InpBits != 0 || step_q.wgt >> WgtBits != 0);
      end
      OpAlu: begin
        is_alu = 1'b1;
        bad_source = !use_imm && step_q.src >> AccBits != 0;
      end
      OpLoad, OpStore, OpFinish, OpReduce: ;
    endcase
  end

  assign bad_step = checking_q && (step_q.dst >> AccBits != 0 || bad_source);

  vta_gemm u_gemm (
      .clk_i,
      .rst_ni,
      .reset_i    (resets),
      .busy_o     (gemm_busy),
      .valid_i    (checking_q && is_gemm),
      .drop_i     (bad_step),
      .dst_i      (step_q.dst[AccBits-1:0]),
      .inp_i,
      .wgt_i,
      .acc_read_o (gemm_read),
      .acc_index_o(gemm_read_index),
      .entry_i    (entry_q),
      .write_o    (gemm_write),
      .index_o    (gemm_index),
      .result_o   (gemm_result)
  );

  vta_alu u_alu (
      .clk_i,
      .rst_ni,
      .start_i,
      .op_i     (alu_op_e'(instruction_i[AluOpAt+:$bits(alu_op_e)])),
      .use_imm_i(use_imm),
      .imm_i    (instruction_i[ImmAt+:16]),
      .busy_o   (alu_busy),
      .valid_i  (checking_q && is_alu),
      .drop_i   (bad_step),
      .dst_i    (step_q.dst[AccBits-1:0]),
      .src_i    (step_q.src[AccBits-1:0]),
      .stall_o  (stall),
      .fetch_o  (alu_fetch),
      .acc_i    (acc),
      .entry_i  (entry_q),
      .write_o  (alu_write),
      .index_o  (alu_index),
      .result_o (alu_result)
  );

  assign busy_o = walking || checking_q || gemm_busy || alu_busy;
  assign fault_o = bad_uops || bad_step;
  assign write_o = gemm_write || alu_write;
  assign index_o = alu_write ? alu_index : gemm_index;
  assign result_o = alu_write ? alu_result : gemm_result;

  assign dst_read = gemm_read || (offering && is_alu && !stall);
  assign acc_read_o = dst_read || alu_fetch;
  // Stage 2's index comes last, from UOP through an adder, and so passes only one multiplexer.
  assign held_index = gemm_read ? gemm_read_index : step_q.src[AccBits-1:0];
  assign acc_index_o = gemm_read || alu_fetch ? held_index : offered.dst[AccBits-1:0];

  // The buffer misses a write in the cycle of the read, so that one is bypassed. `entry_q` takes
  // the later ones as they happen.
  assign acc = written_q && written_index_q == read_index_q ? bypassed_q : acc_i;

  always_ff @(posedge clk_i) begin
    if (write_o && index_o == entry_index_q) entry_q <= result_o;
    else if (dst_arriving_q) entry_q <= acc;
    dst_arriving_q <= dst_read;
    if (dst_read) entry_index_q <= acc_index_o;
    read_index_q <= acc_index_o;
    written_q <= write_o;
    written_index_q <= index_o;
    if (write_o) bypassed_q <= result_o;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      OnePipelineAtATime : assert (!((gemm_busy || gemm_write) && (alu_busy || alu_write)));
      OneReadOfAccACycle : assert (!(dst_read && alu_fetch));
    end
  end
`endif
endmodule

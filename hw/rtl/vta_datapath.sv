// Carries out GEMM and ALU on vta: the sequencer, the two pipelines, and their way to ACC.
module vta_datapath
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         start_i,
    input  instruction_t instruction_i,
    output logic         busy_o,
    output logic         fault_o,        // An index lies beyond its buffer.

    output logic                uop_read_o,
    output logic  [UopBits-1:0] uop_index_o,
    input  word_t               uop_i,
    output logic                operands_read_o,
    output logic  [InpBits-1:0] inp_index_o,
    input  inp_t                inp_i,
    output logic  [WgtBits-1:0] wgt_index_o,
    input  wgt_t                wgt_i,
    output logic                acc_read_o,
    output logic  [AccBits-1:0] acc_index_o,
    input  acc_t                acc_i,

    output logic               write_o,
    output logic [AccBits-1:0] index_o,
    output acc_t               result_o
);
  step_t step;
  logic is_gemm, is_alu, resets, use_imm, bad_source;
  logic walking, bad_uops, offered, bad_step, gemm_step, alu_step, stall;
  logic gemm_busy, gemm_read, gemm_write, alu_busy, alu_write, bypass_q;
  logic [AccBits-1:0] gemm_read_index, gemm_index, alu_read_index, alu_index;
  acc_t acc, gemm_result, alu_result, bypassed_q;

  assign resets = instruction_i[ResetAt];
  assign use_imm = instruction_i[UseImmAt];

  vta_sequencer u_sequencer (
      .abort_i(bad_step),
      .busy_o (walking),
      .fault_o(bad_uops),
      .valid_o(offered),
      .step_o (step),
      .stall_i(stall),
      .*
  );

  // What a step does not read is not checked.
  always_comb begin
    {is_gemm, is_alu, bad_source} = '0;
    unique0 case (instruction_i.opcode)
      OpGemm: begin
        is_gemm = 1'b1;
        bad_source = !resets && (step.src >> InpBits != 0 || step.wgt >> WgtBits != 0);
      end
      OpAlu: begin
        is_alu = 1'b1;
        bad_source = !use_imm && step.src >> AccBits != 0;
      end
      OpLoad, OpStore, OpFinish, OpReduce: ;
    endcase
  end

  assign bad_step = offered && (step.dst >> AccBits != 0 || bad_source);
  assign gemm_step = offered && !bad_step && is_gemm;
  assign alu_step = offered && !bad_step && is_alu;
  assign operands_read_o = gemm_step && !resets;
  assign inp_index_o = step.src[InpBits-1:0];
  assign wgt_index_o = step.wgt[WgtBits-1:0];

  vta_gemm u_gemm (
      .clk_i,
      .rst_ni,
      .valid_i    (gemm_step),
      .reset_i    (resets),
      .dst_i      (step.dst[AccBits-1:0]),
      .busy_o     (gemm_busy),
      .inp_i,
      .wgt_i,
      .acc_read_o (gemm_read),
      .acc_index_o(gemm_read_index),
      .acc_i      (acc),
      .write_o    (gemm_write),
      .index_o    (gemm_index),
      .result_o   (gemm_result)
  );

  vta_alu u_alu (
      .clk_i,
      .rst_ni,
      .start_i,
      .op_i       (alu_op_e'(instruction_i[AluOpAt+:$bits(alu_op_e)])),
      .use_imm_i  (use_imm),
      .imm_i      (instruction_i[ImmAt+:16]),
      .busy_o     (alu_busy),
      .valid_i    (alu_step),
      .dst_i      (step.dst[AccBits-1:0]),
      .src_i      (step.src[AccBits-1:0]),
      .stall_o    (stall),
      .acc_index_o(alu_read_index),
      .acc_i      (acc),
      .write_o    (alu_write),
      .index_o    (alu_index),
      .result_o   (alu_result)
  );

  assign busy_o = walking || gemm_busy || alu_busy;
  assign fault_o = bad_uops || bad_step;
  assign acc_read_o = gemm_read || alu_step;
  assign acc_index_o = is_alu ? alu_read_index : gemm_read_index;
  assign write_o = gemm_write || alu_write;
  assign index_o = is_alu ? alu_index : gemm_index;
  assign result_o = is_alu ? alu_result : gemm_result;

  // The buffer misses a write in the cycle of the read, and both pipelines need to see it.
  assign acc = bypass_q ? bypassed_q : acc_i;

  always_ff @(posedge clk_i) begin
    bypass_q <= write_o && index_o == acc_index_o;
    if (write_o) bypassed_q <= result_o;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      OnePipelineAtATime : assert (!(gemm_busy && alu_busy));
    end
  end
`endif
endmodule

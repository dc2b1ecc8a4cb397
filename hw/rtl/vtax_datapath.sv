// Carries out REDUCE, GEMM and ALU instructions on vtax, in the one pipeline of vtax_pkg.
//
// Most results go to ACC from the middle of the pipeline, and are forwarded. Those that need the
// output stage's multiplier go late, from its end: a step waits while its entry is on that way, and
// their instruction keeps the module until the pipeline is empty.
module vtax_datapath
  import vta_pkg::*;
  import vta_pkg_isa::*;
  import vtax_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         start_i,
    input  instruction_t instruction_i,
    input  reduce_tail_t tail_i,         // A REDUCE's second slot, at the start.
    output logic         busy_o,         // The instruction may not leave in this cycle.
    output logic         fault_o,        // An index lies beyond its buffer.
    output logic         step_o,         // A step counts in the register of steps.

    // From the load module.
    input logic [   ScaleWays-1:0] scale_write_i,
    input logic [   ScaleBits-1:0] scale_index_i,
    input scale_t [ ScaleWays-1:0] scale_data_i,
    input logic                    table_write_i,
    input logic [TableRowBits-1:0] table_row_i,
    input beat_t                   table_data_i,

    // The buffers' read ports. Data comes a cycle later.
    output logic                uop_read_o,
    output logic  [UopBits-1:0] uop_index_o,
    input  word_t               uop_i,
    output logic                inp_read_o,
    output logic  [InpBits-1:0] inp_index_o,
    input  inp_t                inp_i,
    output logic                wgt_read_o,
    output logic  [WgtBits-1:0] wgt_index_o,
    input  wgt_t                wgt_i,
    output logic                acc_read_o,
    output logic  [AccBits-1:0] acc_read_index_o,
    input  acc_t                acc_i,

    // ACC's write port, for early and late results.
    output logic               acc_write_o,
    output logic [AccBits-1:0] acc_index_o,
    output acc_t               acc_data_o,

    // The last stage, where every entry passes in order: what OUT gets, and what ACC has got.
    output logic               out_write_o,
    output logic [AccBits-1:0] out_index_o,
    output out_t               out_data_o,
    output logic               final_valid_o,
    output acc_t               final_o
);
  control_t offered;
  control_t steps_q[StageInput:StageWrite];
  logic [StageClamp:StageInput] occupied_q;
  logic [WgtBits-1:0] wgt_index;
  logic overlapping, walking, sequencing, stall, taken, early, late;

  acc_t sums, maxima, sum, operand, scaled, late_q;
  channel_t [Block-1:0] channels;
  logic [Lanes-1:0][15:0] level, limits;

  vtax_sequencer u_sequencer (
      .clk_i,
      .rst_ni,
      .start_i,
      .instruction_i,
      .tail_i,
      .walking_o  (walking),
      .busy_o     (sequencing),
      .fault_o,
      .uop_read_o,
      .uop_index_o,
      .uop_i,
      .step_o     (offered),
      .inp_index_o,
      .wgt_index_o(wgt_index),
      .stall_i    (stall)
  );

  always_comb begin
    stall = 1'b0;
    if (offered.opens && is_late(offered.operation)) begin
      for (int stage = StageInput; stage < StageOffer + ReuseCycles; stage++) begin
        stall |= steps_q[stage].writes_late && steps_q[stage].entry == offered.entry;
      end
    end
  end

  assign taken = offered.valid && !stall && !fault_o;
  assign step_o = taken && !offered.fetches;
  assign overlapping = overlaps(instruction_i);
  assign busy_o = overlapping ? walking : sequencing || occupied_q != 0;

  assign inp_read_o = offered.reads_inp;
  assign wgt_read_o = steps_q[StageInput].reads_wgt;
  assign acc_read_o = steps_q[StageProducts].opens;
  assign acc_read_index_o = steps_q[StageProducts].entry;

  // The sums follow their steps. Only the observation port needs more than their low bytes.
  for (genvar stage = StageLow; stage <= StageWrite; stage++) begin : g_stage
    acc_t sum_q;
    if (stage == StageLow) begin : g_first
      always_ff @(posedge clk_i) if (steps_q[stage-1].closes) sum_q <= sum;
    end else begin : g_next
      always_ff @(posedge clk_i) if (steps_q[stage-1].closes) sum_q <= g_stage[stage-1].sum_q;
    end
  end

  always_ff @(posedge clk_i) if (steps_q[StageClamp].writes_late) late_q <= scaled;

  always_ff @(posedge clk_i) begin
    wgt_index_o <= wgt_index;

    occupied_q <= rst_ni ? {occupied_q[StageClamp-1:StageInput], taken} : '0;
    for (int stage = StageWrite; stage > StageInput; stage--) begin
      steps_q[stage] <= rst_ni ? steps_q[stage-1] : '0;
    end
    steps_q[StageInput] <= rst_ni && taken ? offered : '0;
  end

  for (genvar row = 0; row < Batch; row++) begin : g_row
    vtax_array u_array (
        .clk_i,
        .rst_ni,
        .input_step_i   (steps_q[StageInput]),
        .window_step_i  (steps_q[StageWindow]),
        .products_step_i(steps_q[StageProducts]),
        .term_step_i    (steps_q[StageTerm]),
        .inp_i          (inp_i[row]),
        .wgt_i,
        .sums_o         (sums[row*Block+:Block]),
        .maxima_o       (maxima[row*Block+:Block])
    );
  end

  vtax_accumulator u_accumulator (
      .clk_i,
      .rst_ni,
      .term_step_i   (steps_q[StageTerm]),
      .combine_step_i(steps_q[StageCombine]),
      .writing_step_i(steps_q[StageBias]),
      .written_step_i(steps_q[StageLow]),
      .acc_i,
      .written_i     (g_stage[StageLow].sum_q),
      .sums_i        (sums),
      .maxima_i      (maxima),
      .immediate_i   (instruction_i[ImmAt+:16]),
      .sum_o         (sum),
      .operand_o     (operand)
  );

  vtax_scales u_scales (
      .clk_i,
      .write_i      (scale_write_i),
      .write_index_i(scale_index_i),
      .write_data_i (scale_data_i),
      .read_i       (steps_q[StageCombine].reads_scale),
      .read_index_i (steps_q[StageCombine].scale),
      .read_data_o  (channels)
  );

  vtax_output_stage u_output_stage (
      .clk_i,
      .rst_ni,
      .bias_step_i  (steps_q[StageBias]),
      .low_step_i   (steps_q[StageLow]),
      .middle_step_i(steps_q[StageMiddle]),
      .high_step_i  (steps_q[StageHigh]),
      .shift_step_i (steps_q[StageShift]),
      .sum_i        (sum),
      .operand_i    (operand),
      .channels_i   (channels),
      .scaled_o     (scaled),
      .level_o      (level),
      .limits_o     (limits)
  );

  vtax_byte_stage u_byte_stage (
      .clk_i,
      .rst_ni,
      .table_write_i,
      .table_row_i,
      .table_data_i,
      .clamp_step_i(steps_q[StageClamp]),
      .write_step_i(steps_q[StageWrite]),
      .sum_i       (g_stage[StageClamp].sum_q),
      .scaled_i    (scaled),
      .level_i     (level),
      .limits_i    (limits),
      .out_o       (out_data_o)
  );

  assign early = steps_q[StageBias].writes_early;
  assign late = steps_q[StageWrite].writes_late;
  assign acc_write_o = early || late;
  assign acc_index_o = late ? out_index_o : steps_q[StageBias].entry;
  assign acc_data_o = late ? late_q : sum;

  assign out_write_o = steps_q[StageWrite].writes_out;
  assign out_index_o = steps_q[StageWrite].entry;
  assign final_valid_o = steps_q[StageWrite].closes;
  assign final_o = late ? late_q : g_stage[StageWrite].sum_q;

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (late) OneWriteToAccACycle : assert (!early);
      if (stall) OverlappingStepsNeverWait : assert (!overlapping);
    end
  end
`endif
endmodule

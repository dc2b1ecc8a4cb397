// The compute module: fills UOP and ACC, and runs GEMM, ALU and on vtax REDUCE into ACC and OUT.
module vta_compute
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         start_i,
    input  instruction_t instruction_i,
    input  transfer_t    transfer_i,
    output logic         busy_o,
    output fault_e       fault_o,
    output logic         step_o,

    // Only vtax has these: a REDUCE's second slot, and the load module's writes.
    /* verilator lint_off UNUSEDSIGNAL */
    input reduce_tail_t                    tail_i,
    input logic         [   ScaleWays-1:0] scale_write_i,
    input logic         [   ScaleBits-1:0] scale_index_i,
    input scale_t       [   ScaleWays-1:0] scale_data_i,
    input logic                            table_write_i,
    input logic         [TableRowBits-1:0] table_row_i,
    input beat_t                           table_data_i,
    /* verilator lint_on UNUSEDSIGNAL */

    // Its share of the read channels.
    output burst_t    burst_o,
    input  logic      grant_i,
    input  read_rsp_t read_i,
    input  beat_t     beat_i,

    // The buffers' read ports. Data comes a cycle later.
    output logic                uop_read_o,
    output logic  [UopBits-1:0] uop_read_index_o,
    input  word_t               uop_i,
    output logic                inp_read_o,
    output logic  [InpBits-1:0] inp_read_index_o,
    input  inp_t                inp_i,
    output logic                wgt_read_o,
    output logic  [WgtBits-1:0] wgt_read_index_o,
    input  wgt_t                wgt_i,
    output logic                acc_read_o,
    output logic  [AccBits-1:0] acc_read_index_o,
    input  acc_t                acc_i,

    // Their write ports. Bit j of a write says that entry index + j gets element j of the data.
    output logic  [UopWays-1:0] uop_write_o,
    output logic  [UopBits-1:0] uop_index_o,
    output word_t [UopWays-1:0] uop_data_o,
    output logic  [AccWays-1:0] acc_write_o,
    output logic  [AccBits-1:0] acc_index_o,
    output acc_t  [AccWays-1:0] acc_data_o,
    output logic                out_write_o,
    output logic  [AccBits-1:0] out_index_o,
    output out_t                out_data_o,

    // ACC's writes as the observation port shows them, each within its instruction's turn.
    output logic [AccWays-1:0] shown_write_o,
    output logic [AccBits-1:0] shown_index_o,
    output acc_t [AccWays-1:0] shown_data_o
);
  localparam int WordWays = larger(1, BeatBytes >> LogAccBytes);

  logic is_load, is_loop, loading, computing, bad_index, result_write;
  fault_e load_fault;
  fill_t fill;
  logic [WordWays-1:0] words_write;
  logic [AccWays-1:0] bytes_write;
  logic [AccBits-1:0] words_index, bytes_index, result_index;
  acc_t [WordWays-1:0] words;
  out_t [AccWays-1:0] bytes;
  acc_t result;

  always_comb begin
    {is_load, is_loop} = '0;
    unique0 case (instruction_i.opcode)
      OpLoad: is_load = 1'b1;
      OpGemm, OpAlu: is_loop = 1'b1;
      OpReduce: is_loop = Extended;
      OpStore, OpFinish: ;
    endcase
  end

  vta_loader u_loader (
      .clk_i,
      .rst_ni,
      .start_i(start_i && is_load),
      .transfer_i,
      .busy_o (loading),
      .fault_o(load_fault),
      .burst_o,
      .grant_i,
      .read_i,
      .fill_o (fill)
  );

  vta_unpacker #(
      .LogBytes(LogUopBytes),
      .Bits    (UopBits)
  ) u_uops (
      .clk_i,
      .select_i(instruction_i.memory == MemUop),
      .fill_i  (fill),
      .beat_i,
      .write_o (uop_write_o),
      .index_o (uop_index_o),
      .data_o  (uop_data_o)
  );

  vta_unpacker #(
      .LogBytes(LogAccBytes),
      .Bits    (AccBits)
  ) u_words (
      .clk_i,
      .select_i(instruction_i.memory == MemAcc),
      .fill_i  (fill),
      .beat_i,
      .write_o (words_write),
      .index_o (words_index),
      .data_o  (words)
  );

  vta_unpacker #(
      .LogBytes(LogInpBytes),
      .Bits    (AccBits)
  ) u_bytes (
      .clk_i,
      .select_i(instruction_i.memory == MemAcc8bit),
      .fill_i  (fill),
      .beat_i,
      .write_o (bytes_write),
      .index_o (bytes_index),
      .data_o  (bytes)
  );

  if (Extended) begin : g_vtax
    logic final_valid, filling;
    acc_t final_result;

    vtax_datapath u_datapath (
        .clk_i,
        .rst_ni,
        .start_i      (start_i && is_loop),
        .instruction_i,
        .tail_i,
        .busy_o       (computing),
        .fault_o      (bad_index),
        .step_o,
        .scale_write_i,
        .scale_index_i,
        .scale_data_i,
        .table_write_i,
        .table_row_i,
        .table_data_i,
        .uop_read_o,
        .uop_index_o  (uop_read_index_o),
        .uop_i,
        .inp_read_o,
        .inp_index_o  (inp_read_index_o),
        .inp_i,
        .wgt_read_o,
        .wgt_index_o  (wgt_read_index_o),
        .wgt_i,
        .acc_read_o,
        .acc_read_index_o,
        .acc_i,
        .acc_write_o  (result_write),
        .acc_index_o  (result_index),
        .acc_data_o   (result),
        .out_write_o,
        .out_index_o,
        .out_data_o,
        .final_valid_o(final_valid),
        .final_o      (final_result)
    );

    // A sum may reach ACC before the last instruction has retired, so the last stage shows it.
    assign filling = words_write != 0 || bytes_write != 0;
    assign shown_write_o = filling ? acc_write_o : AccWays'(final_valid);
    assign shown_index_o = filling ? acc_index_o : out_index_o;
    assign shown_data_o = filling ? acc_data_o : {AccWays{final_result}};
  end else begin : g_vta
    vta_datapath u_datapath (
        .clk_i,
        .rst_ni,
        .start_i        (start_i && is_loop),
        .instruction_i,
        .busy_o         (computing),
        .fault_o        (bad_index),
        .uop_read_o,
        .uop_index_o    (uop_read_index_o),
        .uop_i,
        .operands_read_o(inp_read_o),
        .inp_index_o    (inp_read_index_o),
        .inp_i,
        .wgt_index_o    (wgt_read_index_o),
        .wgt_i,
        .acc_read_o,
        .acc_index_o    (acc_read_index_o),
        .acc_i,
        .write_o        (result_write),
        .index_o        (result_index),
        .result_o       (result)
    );

    assign wgt_read_o = inp_read_o;
    assign step_o = result_write;
    assign out_write_o = result_write, out_index_o = acc_index_o;
    for (genvar lane = 0; lane < Lanes; lane++) begin : g_lane
      assign out_data_o[lane] = result[lane][7:0];
    end
    assign shown_write_o = acc_write_o, shown_index_o = acc_index_o, shown_data_o = acc_data_o;
  end

  assign busy_o  = loading || computing;
  assign fault_o = bad_index ? FaultBufferRange : load_fault;

  always_comb begin
    acc_write_o = AccWays'(result_write) | AccWays'(words_write) | bytes_write;
    acc_index_o = result_index;
    for (int way = 0; way < AccWays; way++) acc_data_o[way] = result;
    if (words_write != 0) begin
      acc_index_o = words_index;
      acc_data_o[WordWays-1:0] = words;
    end else if (bytes_write != 0) begin
      acc_index_o = bytes_index;
      for (int i = 0; i < AccWays * Lanes; i++) begin
        acc_data_o[i/Lanes][i%Lanes] = int'(signed'(bytes[i/Lanes][i%Lanes]));
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (loading) OneInstructionAtATime : assert (!computing);
      if (words_write != 0) WordsAloneWriteAcc : assert (!result_write && bytes_write == 0);
      if (bytes_write != 0) BytesAloneWriteAcc : assert (!result_write);
    end
  end
`endif
endmodule

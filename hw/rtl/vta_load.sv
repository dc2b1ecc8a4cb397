// The load module: fills INP and WGT.
module vta_load
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         start_i,
    input  instruction_t instruction_i,
    input  word_t        inp_base_i,
    input  word_t        wgt_base_i,
    output logic         busy_o,
    output fault_e       fault_o,

    output burst_t    burst_o,
    input  logic      grant_i,
    input  read_rsp_t read_i,
    input  beat_t     beat_i,

    output logic [InpWays-1:0] inp_write_o,
    output logic [InpBits-1:0] inp_index_o,
    output inp_t [InpWays-1:0] inp_data_o,
    output logic [WgtWays-1:0] wgt_write_o,
    output logic [WgtBits-1:0] wgt_index_o,
    output wgt_t [WgtWays-1:0] wgt_data_o
);
  load_format_t format;
  fill_t fill;

  always_comb begin
    format = 'x;
    unique0 case (instruction_i.memory)
      MemInp: format = '{inp_base_i, 4'(LogInpBytes), 5'(InpBits)};
      MemWgt: format = '{wgt_base_i, 4'(LogWgtBytes), 5'(WgtBits)};
      MemUop, MemAcc, MemOut, MemAcc8bit: ;  // Fetch sends none of these here.
    endcase
  end

  vta_loader u_loader (
      .base_i      (format.base),
      .log_bytes_i (format.log_bytes),
      .index_bits_i(format.index_bits),
      .fill_o      (fill),
      .*
  );

  vta_unpacker #(
      .LogBytes(LogInpBytes),
      .Bits    (InpBits)
  ) u_inp (
      .clk_i,
      .select_i(instruction_i.memory == MemInp),
      .fill_i  (fill),
      .beat_i,
      .write_o (inp_write_o),
      .index_o (inp_index_o),
      .data_o  (inp_data_o)
  );

  vta_unpacker #(
      .LogBytes(LogWgtBytes),
      .Bits    (WgtBits)
  ) u_wgt (
      .clk_i,
      .select_i(instruction_i.memory == MemWgt),
      .fill_i  (fill),
      .beat_i,
      .write_o (wgt_write_o),
      .index_o (wgt_index_o),
      .data_o  (wgt_data_o)
  );
endmodule

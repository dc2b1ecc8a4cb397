// The load module: fills INP and WGT, and on vtax SCALE and TABLE.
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
    input  word_t        acc_base_i,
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
    output wgt_t [WgtWays-1:0] wgt_data_o,

    output logic                      scale_write_o,
    output logic   [   ScaleBits-1:0] scale_index_o,
    output scale_t                    scale_data_o,
    // TABLE takes a beat at a time. The whole entry is for the observation port.
    output logic                      table_row_write_o,
    output logic   [TableRowBits-1:0] table_row_o,
    output beat_t                     table_row_data_o,
    output logic                      table_write_o,
    output logic   [   TableBits-1:0] table_index_o,
    output table_t                    table_data_o
);
  load_format_t format;
  fill_t fill;

  always_comb begin
    format = 'x;
    unique0 case (instruction_i.memory)
      MemInp: format = '{inp_base_i, 4'(LogInpBytes), 5'(InpBits)};
      MemWgt: format = '{wgt_base_i, 4'(LogWgtBytes), 5'(WgtBits)};
      MemScale: if (Extended) format = '{acc_base_i, 4'(LogScaleBytes), 5'(ScaleBits)};
      MemTable: if (Extended) format = '{acc_base_i, 4'(LogTableBytes), 5'(TableBits)};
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

  if (Extended) begin : g_vtax
    vta_unpacker #(
        .LogBytes(LogScaleBytes),
        .Bits    (ScaleBits)
    ) u_scale (
        .clk_i,
        .select_i(instruction_i.memory == MemScale),
        .fill_i  (fill),
        .beat_i,
        .write_o (scale_write_o),
        .index_o (scale_index_o),
        .data_o  (scale_data_o)
    );

    vta_unpacker #(
        .LogBytes(LogBeatBytes),
        .Bits    (TableRowBits)
    ) u_table_rows (
        .clk_i,
        .select_i(instruction_i.memory == MemTable),
        .fill_i  (fill),
        .beat_i,
        .write_o (table_row_write_o),
        .index_o (table_row_o),
        .data_o  (table_row_data_o)
    );

    vta_unpacker #(
        .LogBytes(LogTableBytes),
        .Bits    (TableBits)
    ) u_table (
        .clk_i,
        .select_i(instruction_i.memory == MemTable),
        .fill_i  (fill),
        .beat_i,
        .write_o (table_write_o),
        .index_o (table_index_o),
        .data_o  (table_data_o)
    );
  end else begin : g_vta
    assign {scale_write_o, scale_index_o, table_write_o, table_index_o} = '0;
    assign {table_row_write_o, table_row_o, table_row_data_o} = '0;
    assign scale_data_o = '0, table_data_o = '0;
  end
endmodule

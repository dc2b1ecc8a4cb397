// The load module: fills INP and WGT, and on vtax SCALE and TABLE.
module vta_load
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic clk_i,
    input logic rst_ni,

    // The LOAD, which must stay while the module is busy
    input  logic      start_i,
    input  memory_e   memory_i,
    input  transfer_t transfer_i,
    output logic      busy_o,      // Its last write is in the cycle after.
    output fault_e    fault_o,

    // The read port
    output burst_t    burst_o,
    input  logic      grant_i,
    input  read_rsp_t read_i,
    input  beat_t     beat_i,

    // The buffers' write ports. Bit j of a write: entry index + j gets element j.
    output logic   [  InpWays-1:0] inp_write_o,
    output logic   [  InpBits-1:0] inp_index_o,
    output inp_t   [  InpWays-1:0] inp_data_o,
    output logic   [  WgtWays-1:0] wgt_write_o,
    output logic   [  WgtBits-1:0] wgt_index_o,
    output wgt_t   [  WgtWays-1:0] wgt_data_o,
    output logic   [ScaleWays-1:0] scale_write_o,
    output logic   [ScaleBits-1:0] scale_index_o,
    output scale_t [ScaleWays-1:0] scale_data_o,

    // TABLE takes a beat at a time. The whole entry is for the observation port.
    output logic                      table_row_write_o,
    output logic   [TableRowBits-1:0] table_row_o,
    output beat_t                     table_row_data_o,
    output logic                      table_write_o,
    output logic   [   TableBits-1:0] table_index_o,
    output table_t                    table_data_o
);
  fill_t fill;

  vta_loader u_loader (
      .clk_i,
      .rst_ni,
      .start_i,
      .transfer_i,
      .busy_o,
      .fault_o,
      .burst_o,
      .grant_i,
      .read_i,
      .fill_o(fill)
  );

  vta_unpacker #(
      .LogBytes(LogInpBytes),
      .Bits    (InpBits)
  ) u_inp (
      .clk_i,
      .select_i(memory_i == MemInp),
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
      .select_i(memory_i == MemWgt),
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
        .select_i(memory_i == MemScale),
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
        .select_i(memory_i == MemTable),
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
        .select_i(memory_i == MemTable),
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

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && start_i) begin
      LoadsOnlyItsOwnBuffers :
      assert (memory_i inside {MemInp, MemWgt} || (Extended && memory_i inside {MemScale, MemTable}));
    end
  end
`endif
endmodule

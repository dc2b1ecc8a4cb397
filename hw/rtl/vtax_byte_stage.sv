// Stages 14 and 15: each lane's byte for OUT. It holds TABLE, once for each lane, since all look up
// at once. A row of a copy is a beat of the bus.
module vtax_byte_stage
  import vta_pkg::*;
  import vtax_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,  // Only for the assertions.

    // From the load module.
    input logic                    table_write_i,
    input logic [TableRowBits-1:0] table_row_i,
    input beat_t                   table_data_i,

    // The steps in its stages. Each needs only some of the fields, and of the data.
    /* verilator lint_off UNUSEDSIGNAL */
    input control_t clamp_step_i,
    input control_t write_step_i,

    // In StageClamp.
    input acc_t                   sum_i,     // The result of a GEMM or ALU step,
    input acc_t                   scaled_i,  // or of a MUL or SHR.
    input logic [Lanes-1:0][15:0] level_i,   // A REDUCE's byte before its clamp.
    input logic [Lanes-1:0][15:0] limits_i,  // max and min.
    /* verilator lint_on UNUSEDSIGNAL */

    output out_t out_o  // In StageWrite.
);
  function automatic logic [7:0] clamp(logic signed [10:0] level, logic signed [7:0] min,
                                       logic signed [7:0] max);
    return level > 11'(max) || min > max ? max : level < 11'(min) ? min : level[7:0];
  endfunction

  out_t bytes, bytes_q;
  logic [BeatBytes-1:0][7:0] rows[Lanes];
  logic looks_up;

  assign looks_up = clamp_step_i.closes && clamp_step_i.operation.result == OutputTable;

  always_comb begin
    bytes = '0;
    if (clamp_step_i.writes_out) begin
      if (clamp_step_i.writes_late) begin
        for (int lane = 0; lane < Lanes; lane++) bytes[lane] = scaled_i[lane][7:0];
      end else if (clamp_step_i.operation.is_stock) begin
        for (int lane = 0; lane < Lanes; lane++) bytes[lane] = sum_i[lane][7:0];
      end else begin
        for (int lane = 0; lane < Lanes; lane++) begin
          bytes[lane] = clamp(level_i[lane][10:0], limits_i[lane][7:0], limits_i[lane][15:8]);
        end
      end
    end
  end

  always_ff @(posedge clk_i) bytes_q <= bytes;

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_table
    vta_ram #(
        .Width($bits(beat_t)),
        .Bits (TableRowBits)
    ) u_ram (
        .clk_i,
        .write_i      (table_write_i),
        .write_index_i(table_row_i),
        .write_data_i (table_data_i),
        .read_i       (looks_up),
        .read_index_i ({clamp_step_i.operation.table_index, bytes[lane][7:LogBeatBytes]}),
        .read_data_o  (rows[lane])
    );
  end

  always_comb begin
    out_o = bytes_q;
    if (write_step_i.closes && write_step_i.operation.result == OutputTable) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        out_o[lane] = rows[lane][bytes_q[lane][LogBeatBytes-1:0]];
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && clamp_step_i.writes_out && !clamp_step_i.operation.is_stock) begin
      AReducesByteHasItsScale : assert (clamp_step_i.reads_scale);
    end
  end
`endif
endmodule

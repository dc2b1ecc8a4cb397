// Carries out a LOAD of any type. The pads go first, so that the data never has to wait.
module vta_loader
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic               start_i,
    // The opcode and the flags are not the loader's business.
    /* verilator lint_off UNUSEDSIGNAL */
    input  instruction_t       instruction_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  word_t              base_i,
    input  logic         [3:0] log_bytes_i,    // Of one element.
    input  logic         [4:0] index_bits_i,   // Of the buffer.
    output logic               busy_o,
    output fault_e             fault_o,

    output burst_t    burst_o,
    input  logic      grant_i,
    input  read_rsp_t read_i,
    output fill_t     fill_o
);
  logic [3:0] top, bottom, left, right;
  logic [15:0] rows;
  entry_t width, first_row, pad_entry;
  logic [34:0] bottom_row, past_end;
  logic one_row, has_work, overflows, padding, padded, reading, bad_address;
  span_t span;

  assign one_row = loads_one_row(instruction_i.memory);
  assign rows = one_row ? 16'(instruction_i.y_size != 0) : instruction_i.y_size;
  assign top = one_row ? '0 : instruction_i.pad_top;
  assign bottom = one_row ? '0 : instruction_i.pad_bottom;
  assign left = one_row ? '0 : instruction_i.pad_left;
  assign right = one_row ? '0 : instruction_i.pad_right;

  assign width = entry_t'(left) + entry_t'(instruction_i.x_size) + entry_t'(right);
  assign first_row = entry_t'(instruction_i.sram_base) + entry_t'(top) * width;
  assign bottom_row = 35'(instruction_i.sram_base) + (35'(top) + 35'(rows)) * 35'(width);
  assign past_end = bottom_row + 35'(bottom) * 35'(width);

  assign has_work = start_i && instruction_i.x_size != 0 && (top != 0 || rows != 0 || bottom != 0);
  assign overflows = has_work && past_end > 35'd1 << index_bits_i;

  vta_pad_walker u_pads (
      .clk_i,
      .rst_ni,
      .start_i     (has_work && !overflows),
      .top_i       (top),
      .bottom_i    (bottom),
      .left_i      (left),
      .right_i     (right),
      .rows_i      (rows),
      .width_i     (width),
      .top_row_i   (entry_t'(instruction_i.sram_base)),
      .first_row_i (first_row),
      .bottom_row_i(entry_t'(bottom_row)),
      .valid_o     (padding),
      .entry_o     (pad_entry),
      .done_o      (padded)
  );

  vta_burst_issuer u_issuer (
      .clk_i,
      .rst_ni,
      .start_i   (padded),
      .base_i,
      .offset_i  (instruction_i.dram_base),
      .rows_i    (rows),
      .row_size_i(instruction_i.x_size),
      .stride_i  (instruction_i.x_stride),
      .log_bytes_i,
      .busy_o    (reading),
      .fault_o   (bad_address),
      .burst_o,
      .grant_i,
      .complete_i(read_i.valid && read_i.last)
  );

  vta_beat_cursor u_cursor (
      .clk_i,
      .start_i   (padded),
      .offset_i  (instruction_i.dram_base),
      .row_size_i(instruction_i.x_size),
      .stride_i  (instruction_i.x_stride),
      .log_bytes_i,
      .entry_i   (first_row + entry_t'(left)),
      .gap_i     (5'(left) + 5'(right)),
      .advance_i (read_i.valid),
      .span_o    (span)
  );

  assign busy_o = overflows || padding || (padded && rows != 0) || reading;
  assign fault_o = overflows ? FaultBufferRange :
                   bad_address || (read_i.valid && read_i.error) ? FaultDramRange : FaultNone;

  always_comb begin
    fill_o = '0;
    if (read_i.valid) fill_o = '{valid: 1'b1, pad: 1'b0, span: span};
    if (padding) begin
      fill_o = '{valid: 1'b1, pad: 1'b1, span: '0};
      fill_o.span.position = bytes_t'(pad_entry) << log_bytes_i;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      PadsAndDataNeverMeet : assert (!(padding && read_i.valid));
    end
  end
`endif
endmodule

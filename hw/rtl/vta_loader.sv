// Carries out a LOAD of any type. The pads go first, so that the data never has to wait.
module vta_loader
  import vta_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    // The LOAD
    input  logic      start_i,
    input  transfer_t transfer_i,  // It must stay while the loader is busy.
    output logic      busy_o,      // From the start, unless there is nothing to do.
    output fault_e    fault_o,     // One that overflows its buffer writes nothing.

    // The read port
    output burst_t    burst_o,
    input  logic      grant_i,
    input  read_rsp_t read_i,

    output fill_t fill_o  // For the unpackers, in the cycle of the beat.
);
  entry_t pad_entry, top_entries, data_entry;
  logic overflow, padding, padded, request, reading, bad_address;
  span_t span;

  // The check's verdict comes late in the cycle, so the walk starts without it, and is cancelled.
  always_comb begin
    overflow = 1'b0;
    if (start_i) begin
      overflow = (transfer_i.has_data || transfer_i.frame.sides != 0) &&
                 transfer_i.frame.past_end > past_end_t'(transfer_i.depth);
    end
  end

  vta_pad_walker u_pads (
      .clk_i,
      .clear_i      (overflow || !rst_ni),
      .start_i,
      .frame_i      (transfer_i.frame),
      .rows_i       (transfer_i.rows.count),
      .valid_o      (padding),
      .entry_o      (pad_entry),
      .done_o       (padded),
      .top_entries_o(top_entries)
  );

  assign request = padded && transfer_i.has_data;

  vta_burst_issuer u_issuer (
      .clk_i,
      .rst_ni,
      .start_i   (request && !overflow),
      .rows_i    (transfer_i.rows),
      .busy_o    (reading),
      .fault_o   (bad_address),
      .burst_o,
      .grant_i,
      .complete_i(read_i.valid && read_i.last)
  );

  assign data_entry = transfer_i.frame.first + top_entries + entry_t'(transfer_i.frame.pads[Left]);

  vta_beat_cursor u_cursor (
      .clk_i,
      .start_i   (padded),
      .rows_i    (transfer_i.rows),
      .position_i(bytes_t'(data_entry) << transfer_i.log_bytes),
      .pitch_i   (transfer_i.pitch),
      .span_o    (span),
      .advance_i (read_i.valid)
  );

  assign busy_o = padding || request || reading;
  assign fault_o = overflow ? FaultBufferRange :
                   bad_address || (read_i.valid && read_i.error) ? FaultDramRange : FaultNone;

  always_comb begin
    fill_o = 'x;
    fill_o.valid = 1'b0;
    if (read_i.valid || padding) begin
      fill_o = '{
          valid: read_i.valid || !overflow,
          pad: !read_i.valid,
          pad_entry: pad_entry,
          span: span
      };
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && read_i.valid) begin
      BeatsComeOnlyOnRequest : assert (reading);
      TheCursorHasStarted : assert (!padded);
      PadsAndDataNeverMeet : assert (!padding);
      EveryBeatHasAByte : assert (span.first <= span.last);
    end
  end
`endif
endmodule

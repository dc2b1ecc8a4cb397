// The store module, with the write channels of the memory port. A STORE ends with the response to
// its last burst.
module vta_store
  import vta_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    // The STORE
    input  logic      start_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  transfer_t transfer_i,  // It has no pads, and must stay while the module is busy.
    /* verilator lint_on UNUSEDSIGNAL */
    output logic      busy_o,      // From the start, unless there is nothing to do.
    output fault_e    fault_o,     // One that overflows OUT writes nothing.

    // OUT's read port
    output logic               out_read_o,
    output logic [AccBits-1:0] out_index_o,
    input  out_t [InpWays-1:0] out_i,

    // AXI's AW
    output burst_t aw_o,
    input  logic   aw_ready_i,

    // AXI's W
    output logic                  w_valid_o,
    output beat_t                 w_data_o,    // Bytes without a strobe are zeros.
    output logic  [BeatBytes-1:0] w_strobe_o,
    output logic                  w_last_o,
    input  logic                  w_ready_i,

    // AXI's B, which is always taken
    input logic b_valid_i,
    input logic b_error_i
);
  localparam int Beats = larger(1, Lanes / BeatBytes);

  burst_t burst;
  span_t span;
  logic request, overflow, writing, bad_address, grant, none_granted, ends_burst, unused_full;
  logic [7:0] len, beat_q;

  assign request = start_i && transfer_i.has_data;

  always_comb begin
    overflow = 1'b0;
    if (request) overflow = transfer_i.frame.past_end > past_end_t'(transfer_i.depth);
  end

  assign busy_o = request || writing;
  assign fault_o = overflow ? FaultBufferRange :
                   bad_address || (b_valid_i && b_error_i) ? FaultDramRange : FaultNone;

  vta_burst_issuer u_issuer (
      .clk_i,
      .rst_ni,
      .start_i   (request && !overflow),
      .rows_i    (transfer_i.rows),
      .busy_o    (writing),
      .fault_o   (bad_address),
      .burst_o   (burst),
      .grant_i   (grant),
      .complete_i(b_valid_i)
  );

  assign grant = burst.valid && (!aw_o.valid || aw_ready_i);

  always_ff @(posedge clk_i) begin
    if (!aw_o.valid || aw_ready_i) aw_o <= burst;
    if (!rst_ni) aw_o.valid <= 1'b0;
  end

  // The data follows the granted bursts, and does not wait for the memory to take their addresses.
  vta_fifo #(
      .Width(8),
      .Depth(MaxPendingBursts)
  ) u_granted (
      .clk_i,
      .clear_i(!rst_ni),
      .push_i (grant),
      .data_i (burst.len),
      .full_o (unused_full),
      .pop_i  (out_read_o && ends_burst),
      .data_o (len),
      .empty_o(none_granted)
  );

  vta_beat_cursor u_cursor (
      .clk_i,
      .start_i,
      .rows_i    (transfer_i.rows),
      .position_i(bytes_t'(transfer_i.frame.first) << LogInpBytes),
      .pitch_i   (transfer_i.pitch),
      .span_o    (span),
      .advance_i (out_read_o)
  );

  assign ends_burst = beat_q == len;
  assign out_read_o = !none_granted && (!w_valid_o || w_ready_i);
  assign out_index_o = AccBits'(span.position >> LogInpBytes);

  always_ff @(posedge clk_i) begin
    if (w_ready_i) w_valid_o <= 1'b0;
    if (out_read_o) begin
      w_valid_o <= 1'b1;
      w_last_o <= ends_burst;
      w_strobe_o <= {BeatBytes{1'b1}} << span.first & ~({BeatBytes{1'b1}} << 1 << span.last);
      beat_q <= ends_burst ? '0 : beat_q + 1;
    end
    if (!rst_ni) begin
      w_valid_o <= 1'b0;
      beat_q <= '0;
    end
  end

  // The buffer's output is the channel's register.
  if (InpWays > 1) begin : g_entries_in_a_beat
    logic [$clog2(InpWays)-1:0] first_way_q;
    out_t [InpWays-1:0] shifted;

    always_ff @(posedge clk_i) if (out_read_o) first_way_q <= span.first[LogBeatBytes-1:LogInpBytes];

    assign shifted = out_i << $bits(out_t) * first_way_q;
    // The entries beside a row may never have been written.
    for (genvar way = 0; way < InpWays; way++) begin : g_way
      assign w_data_o[way*$bits(out_t)+:$bits(out_t)] = w_strobe_o[way*Lanes] ? shifted[way] : '0;
    end
  end else begin : g_beats_in_an_entry
    beat_t [Beats-1:0] slices;
    int slice_q;

    always_ff @(posedge clk_i) begin
      if (out_read_o) slice_q <= int'(bytes_t'(span.position >> LogBeatBytes));
    end

    assign slices   = out_i;
    assign w_data_o = slices[slice_q&(Beats-1)];
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && (aw_o.valid || w_valid_o)) begin
      SendsOnlyWithinATransfer : assert (writing);
      EveryBeatHasAStrobe : assert (!w_valid_o || w_strobe_o != 0);
    end
    if (rst_ni && start_i) TheCursorStartsAtRest : assert (!out_read_o);
  end
`endif
endmodule

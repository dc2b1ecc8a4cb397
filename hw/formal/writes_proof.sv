// The write channels agree: each address is followed by as many beats as it says, WLAST on the
// last, and neither channel waits for a READY of the other. The strobes are the span of beats_proof.
//
// The slave may do anything, except answer a burst before its last beat. The solver picks one
// burst to watch, as in fifo_proof.
module writes_proof
  import vta_pkg::*;
(
    input logic               clk,
    input logic               start,
    input transfer_t          transfer,
    input out_t [InpWays-1:0] out,
    input logic               aw_ready,
    input logic               w_ready,
    input logic               b_valid,
    input logic               b_error,
    input logic               pick
);
  typedef logic [$clog2(MaxPendingBursts):0] count_t;
  typedef logic [$clog2(MaxPendingBursts)-1:0] slot_t;

  logic rst_n = 1'b0;
  burst_t aw;
  logic busy, w_valid, w_last, offers, ends, aw_waits_q, wanted_q, watching_q;
  count_t open_q;  // Bursts whose address has been offered, and whose last beat is not yet taken.
  count_t unanswered_q, ahead_q;
  logic [7:0] beat_q, watched_q;
  logic [BeatBytes-1:0] w_strobe, in_span;
  span_t span_q;  // Of the beat on W.

  vta_store dut (
      .clk_i      (clk),
      .rst_ni     (rst_n),
      .start_i    (start),
      .transfer_i (transfer),
      .busy_o     (busy),
      .fault_o    (),
      .out_read_o (),
      .out_index_o(),
      .out_i      (out),
      .aw_o       (aw),
      .aw_ready_i (aw_ready),
      .w_valid_o  (w_valid),
      .w_data_o   (),
      .w_strobe_o (w_strobe),
      .w_last_o   (w_last),
      .w_ready_i  (w_ready),
      .b_valid_i  (b_valid),
      .b_error_i  (b_error)
  );

  assign offers = aw.valid && !aw_waits_q;
  assign ends = w_valid && w_ready && w_last;
  for (genvar i = 0; i < BeatBytes; i++) begin : g_byte
    assign in_span[i] = int'(span_q.first) <= i && i <= int'(span_q.last);
  end

  always_ff @(posedge clk) begin
    rst_n <= 1'b1;
    aw_waits_q <= aw.valid && !aw_ready;
    wanted_q <= dut.burst.valid;
    if (dut.out_read_o) span_q <= dut.span;
    open_q <= open_q + count_t'(offers) - count_t'(ends);
    unanswered_q <= unanswered_q + count_t'(ends) - count_t'(b_valid);
    if (w_valid && w_ready) beat_q <= w_last ? '0 : beat_q + 1;
    if (watching_q && ends) begin
      watching_q <= ahead_q != 0;
      ahead_q <= ahead_q - 1;
    end else if (!watching_q && offers && pick) begin
      watching_q <= 1'b1;
      watched_q <= aw.len;
      ahead_q <= open_q - count_t'(ends);
    end
    if (!rst_n) {aw_waits_q, wanted_q, watching_q, open_q, unanswered_q, beat_q} <= '0;
  end

  always_comb begin
    assume (!b_valid || unanswered_q != 0);

    if (rst_n) begin
      AddressWaitsForNoReady : assert (!wanted_q || aw.valid);
      DataFollowsUnprompted : assert (w_valid == (open_q != 0));
      LastMarksTheLastBeat : assert (!(watching_q && ahead_q == 0) || w_last == (beat_q == watched_q));
      StrobesAreTheSpan : assert (!w_valid || w_strobe == in_span);
      RestsOnlyWhenAnswered : assert (busy || (!offers && open_q == 0 && unanswered_q == 0));

      DataOvertakesItsAddress : cover (ends && beat_q == 2 && aw_waits_q && open_q == 1);
      AddressesRunAhead : cover (watching_q && ahead_q == 3);
      AResponseComes : cover (b_valid && w_valid);
    end
  end

`ifdef INVARIANTS
  // A burst leaves the store's queue as its last beat goes onto W.
  count_t queued, place;
  logic last_is_out;

  assign last_is_out = w_valid && w_last;
  assign queued = dut.u_granted.count_q;
  assign place = ahead_q - count_t'(last_is_out);

  function automatic logic [7:0] len_at(count_t at);
    return at == 0 ? dut.len : dut.u_granted.slots_q[dut.u_granted.second_q+slot_t'(at-1'b1)];
  endfunction

  always_comb begin
    automatic count_t in_flight = dut.u_issuer.u_in_flight.count_q;
    if (rst_n) begin
      assert (int'(in_flight) <= MaxPendingBursts && dut.u_issuer.none_pending == (in_flight == 0));
      assert (int'(in_flight) == int'(offers) + int'(open_q) + int'(unanswered_q));
      assert (int'(queued) == int'(offers) + int'(open_q) - int'(last_is_out));
      assert (dut.none_granted == (queued == 0) && (!aw_waits_q || aw.valid));
      assert (dut.u_granted.tail_q == dut.u_granted.second_q + slot_t'(queued) - 1'b1);
      assert (!offers || len_at(queued - 1) == aw.len);
      assert (dut.beat_q == (w_valid && !w_last ? beat_q + 8'd1 : '0) && (w_valid || beat_q == 0));
      assert (!w_valid || w_last || beat_q < dut.len);
      assert (!watching_q || ahead_q < open_q);
      assert (!watching_q || (last_is_out && ahead_q == 0) || len_at(place) == watched_q);
    end
  end
`endif
endmodule

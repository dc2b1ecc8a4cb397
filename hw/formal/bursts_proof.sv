// The bursts of a transfer cover it exactly, and never cross 4 KiB.
//
// The proof keeps the address of the first byte that no burst has covered yet, and how many are
// left of its row. Each burst must begin with that byte's beat, and have no beat beyond the row.
// The issuer may rest only when no byte is left, or after a fault that is due.
module bursts_proof
  import vta_pkg::*;
(
    input logic  clk,
    input logic  start,
    input rows_t rows,
    input logic  grant,
    input logic  complete
);
  logic rst_n = 1'b0;
  logic busy, fault, ends_row;
  burst_t burst;
  rows_t rows_q;
  address_t next_row, row_q, next_q;
  bytes_t row_bytes, burst_bytes, covered, bytes_left_q;
  logic [15:0] rows_left_q;
  logic [5:0] in_flight_q;

  vta_burst_issuer dut (
      .clk_i     (clk),
      .rst_ni    (rst_n),
      .start_i   (start),
      .rows_i    (rows),
      .busy_o    (busy),
      .fault_o   (fault),
      .burst_o   (burst),
      .grant_i   (grant),
      .complete_i(complete)
  );

  assign next_row = row_q + address_t'(rows.stride);
  assign row_bytes = rows.last_byte + 1;
  assign burst_bytes = (bytes_t'(burst.len) + 1) << LogBeatBytes;
  assign covered = burst_bytes - bytes_t'(offset_t'(next_q));
  assign ends_row = covered >= bytes_left_q;

  always_ff @(posedge clk) begin
    rst_n <= 1'b1;
    rows_q <= rows;
    in_flight_q <= in_flight_q + 6'(grant) - 6'(complete);
    if (start) begin
      {row_q, next_q, bytes_left_q} <= {rows.address, rows.address, row_bytes};
      rows_left_q <= rows.count;
    end else if (fault) begin
      rows_left_q <= '0;
    end else if (grant && ends_row) begin
      {row_q, next_q, bytes_left_q} <= {next_row, next_row, row_bytes};
      rows_left_q <= rows_left_q - 1;
    end else if (grant) begin
      next_q <= next_q + address_t'(covered);
      bytes_left_q <= bytes_left_q - covered;
    end
    if (!rst_n) {rows_left_q, in_flight_q} <= '0;
  end

  always_comb begin
    // An instruction has 16 bits for the size of a row.
    assume (rows.count != 0 && rows.last_byte < 1 << 16 + LogLargestBytes);
    assume (!busy || (!start && rows.last_byte == rows_q.last_byte && rows.stride == rows_q.stride));
    assume (!grant || burst.valid);
    assume (!complete || in_flight_q != 0);

    if (rst_n) begin
      if (burst.valid) begin
        NoBurstAfterTheLastRow : assert (rows_left_q != 0);
        LeavesNoGap : assert (address_t'(burst.address) == next_q >> LogBeatBytes << LogBeatBytes);
        StaysInItsRow : assert (!ends_row || covered - bytes_left_q < bytes_t'(BeatBytes));
        StaysInItsPage : assert (bytes_t'(burst.address[11:0]) + burst_bytes <= 4096);
        IsNoLongerThanAllowed : assert (int'(burst.len) < MaxBurst);
      end
      RestsOnlyWhenDone : assert (busy || (rows_left_q == 0 && in_flight_q == 0));
      FaultsOnlyBeyond32Bits : assert (!fault || next_q[32]);
      KeepsItsWindow : assert (int'(in_flight_q) <= MaxPendingBursts);
      WaitsOnlyForItsWindow :
      assert (!busy || rows_left_q == 0 || burst.valid || fault ||
              int'(in_flight_q) == MaxPendingBursts || int'(dut.pending_beats_q) > MaxPendingBeats);

      APageEndsABurst : cover (grant && !ends_row && 12'(next_q) == -12'(covered) && next_q[0]);
      TheLongestBurst : cover (grant && int'(burst.len) == smaller(MaxBurst, 4096 / BeatBytes) - 1);
      ALaterRowEnds : cover (grant && ends_row && rows_left_q == 1 && in_flight_q == 2);
      ALaterBurstFaults : cover (fault && in_flight_q != 0);
    end
  end

`ifdef INVARIANTS
  always_comb begin
    if (rst_n) begin
      assert (dut.issuing_q == (rows_left_q != 0));
      assert (6'(dut.u_in_flight.count_q) == in_flight_q && dut.none_pending == (in_flight_q == 0));
      if (dut.issuing_q) begin
        assert (dut.rows_q == rows_left_q && dut.next_row_q == row_q + address_t'(rows_q.stride));
        assert (address_t'(dut.address_q) == next_q >> LogBeatBytes);
        assert (bytes_left_q inside {[1 : 1 << 16 + LogLargestBytes]});
        assert (bytes_t'(dut.rest_q) ==
                (bytes_left_q - bytes_t'(1) + bytes_t'(offset_t'(next_q))) >> LogBeatBytes);
      end
    end
  end
`endif
endmodule

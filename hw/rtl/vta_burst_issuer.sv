// Cuts rows of memory into bursts, one a cycle, and limits how many are in flight. A burst ends with
// its row, at MaxBurst beats, or at a 4 KiB boundary.
//
// Within a row it counts beats, and like AXI keeps each length less one. With beats of 8 bytes, a row
// of 40 bytes from 0x0ff4 touches the six beats from 0x0ff0:
//
//   address   rest   room   len
//   0x0ff0    5      1      1     up to the boundary
//   0x1000    3      255    3     the rest
module vta_burst_issuer
  import vta_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    // The transfer
    input  logic  start_i,  // Never while busy.
    input  rows_t rows_i,   // At least one. All but the address must stay while it is busy.
    output logic  busy_o,   // From the cycle after the start, until the last burst is complete.
    output logic  fault_o,  // The next burst is out of reach. It and the rest are dropped.

    // Its bursts
    output burst_t burst_o,    // From the cycle after the start. It stays until it is granted.
    input  logic   grant_i,
    input  logic   complete_i  // The oldest burst in flight.
);
  localparam int PageBits = 12 - LogBeatBytes;
  typedef logic [$bits(address_t)-LogBeatBytes-1:0] beat_address_t;
  typedef logic [$bits(bytes_t)-LogBeatBytes-1:0] beats_t;

  logic issuing_q;
  beat_address_t address_q;
  beats_t rest_q;
  address_t next_row_q;
  logic [15:0] rows_q;  // This one included.
  logic [9:0] pending_beats_q;

  logic [PageBits-1:0] to_boundary;
  logic [7:0] room, oldest_len;
  logic ends_row, window_full, none_pending;

  assign to_boundary = ~address_q[PageBits-1:0];
  assign busy_o = issuing_q || !none_pending;

  always_comb begin
    {room, ends_row, burst_o} = 'x;
    {fault_o, burst_o.valid} = '0;
    if (issuing_q) begin
      room = int'(to_boundary) < MaxBurst ? 8'(to_boundary) : 8'(MaxBurst - 1);
      ends_row = rest_q >> 8 == 0 && rest_q[7:0] <= room;
      fault_o = address_q[$high(address_q)];
      burst_o = '{
          valid: !fault_o && !window_full && int'(pending_beats_q) <= MaxPendingBeats,
          address: word_t'(address_q) << LogBeatBytes,
          len: ends_row ? rest_q[7:0] : room
      };
    end
  end

  vta_fifo #(
      .Width(8),
      .Depth(MaxPendingBursts)
  ) u_in_flight (
      .clk_i,
      .clear_i(!rst_ni),
      .push_i (grant_i),
      .data_i (burst_o.len),
      .full_o (window_full),
      .pop_i  (complete_i),
      .data_o (oldest_len),
      .empty_o(none_pending)
  );

  always_ff @(posedge clk_i) begin
    if (start_i || grant_i) begin
      if (!issuing_q || ends_row) begin
        automatic address_t row = issuing_q ? next_row_q : rows_i.address;
        address_q <= beat_address_t'(row >> LogBeatBytes);
        rest_q <= beats_t'((rows_i.last_byte + bytes_t'(offset_t'(row))) >> LogBeatBytes);
        next_row_q <= row + address_t'(rows_i.stride);
        rows_q <= issuing_q ? rows_q - 1 : rows_i.count;
        issuing_q <= !issuing_q || rows_q != 1;
      end else begin
        address_q <= address_q + beat_address_t'(room) + 1;
        rest_q <= rest_q - beats_t'(room) - 1;
      end
    end
    if (grant_i || complete_i) begin
      automatic logic [9:0] others = pending_beats_q - (complete_i ? 10'(oldest_len) + 1 : 0);
      pending_beats_q <= grant_i ? others + 10'(burst_o.len) + 1 : others;
    end
    if (fault_o || !rst_ni) issuing_q <= 1'b0;
    if (!rst_ni) pending_beats_q <= '0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (start_i) begin
        StartsOnlyWhenIdle : assert (!busy_o && pending_beats_q == 0);
        StartsOnlyWithRows : assert (rows_i.count != 0);
      end
      if (grant_i) GrantsOnlyRequests : assert (burst_o.valid);
    end
  end
`endif
endmodule

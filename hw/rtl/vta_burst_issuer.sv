// Cuts rows of memory into bursts, and limits how many are in flight. A burst ends with its row,
// at MaxBurst beats, or at a 4 KiB boundary. The rows must stay until the issuer is idle.
module vta_burst_issuer
  import vta_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    // Sizes and offsets count elements of 2 ** log_bytes_i bytes.
    input  logic         start_i,
    input  word_t        base_i,
    input  word_t        offset_i,
    input  logic  [15:0] rows_i,
    input  logic  [15:0] row_size_i,
    input  logic  [15:0] stride_i,
    input  logic  [ 3:0] log_bytes_i,
    output logic         busy_o,
    // An address needs more than 32 bits, or the base is not a whole beat. The rest is dropped.
    output logic         fault_o,

    output burst_t burst_o,
    input  logic   grant_i,
    input  logic   complete_i  // The oldest burst in flight.
);
  typedef logic [44:0] address_t;
  typedef logic [12:0] page_bytes_t;

  address_t first_address, next_row_address, address_q, row_address_q;
  bytes_t left_q;
  logic [15:0] rows_q;
  logic [9:0] pending_beats_q;

  page_bytes_t misalignment, to_boundary, to_longest, limit, bytes;
  logic [7:0] oldest_len;
  logic ends_row, window_full, none_pending;

  assign first_address = address_t'(base_i) + (address_t'(offset_i) << log_bytes_i);
  assign next_row_address = row_address_q + (address_t'(stride_i) << log_bytes_i);
  assign misalignment = page_bytes_t'(address_q[LogBeatBytes-1:0]);
  assign to_boundary = 4096 - page_bytes_t'(address_q[11:0]);
  assign to_longest = page_bytes_t'(MaxBurst * BeatBytes) - misalignment;
  assign limit = to_boundary < to_longest ? to_boundary : to_longest;
  assign ends_row = left_q <= bytes_t'(limit);
  assign bytes = ends_row ? page_bytes_t'(left_q) : limit;

  assign busy_o = rows_q != 0 || !none_pending;
  assign fault_o = rows_q != 0 && (address_q[44:32] != 0 || base_i[LogBeatBytes-1:0] != 0);
  assign burst_o = '{
          valid: rows_q != 0 && !fault_o && !window_full &&
                 int'(pending_beats_q) <= MaxPendingBeats,
          address: address_q[31:0] - word_t'(misalignment),
          len: 8'((misalignment + bytes - 13'd1) >> LogBeatBytes)
      };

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
    pending_beats_q <= pending_beats_q + (grant_i ? 10'(burst_o.len) + 1 : 0) -
                                         (complete_i ? 10'(oldest_len) + 1 : 0);
    if (start_i) begin
      address_q <= first_address;
      row_address_q <= first_address;
      left_q <= bytes_t'(row_size_i) << log_bytes_i;
      rows_q <= rows_i;
    end else if (fault_o) begin
      rows_q <= '0;
    end else if (grant_i && ends_row) begin
      address_q <= next_row_address;
      row_address_q <= next_row_address;
      left_q <= bytes_t'(row_size_i) << log_bytes_i;
      rows_q <= rows_q - 1;
    end else if (grant_i) begin
      address_q <= address_q + address_t'(bytes);
      left_q <= left_q - bytes_t'(bytes);
    end
    if (!rst_ni) begin
      rows_q <= '0;
      pending_beats_q <= '0;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      GrantsOnlyRequests : assert (!grant_i || burst_o.valid);
    end
  end
`endif
endmodule

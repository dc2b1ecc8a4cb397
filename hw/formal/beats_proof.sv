// Within the beats of bursts_proof, the spans are exactly the transfer's bytes, and each has its own
// place in the buffer.
module beats_proof
  import vta_pkg::*;
(
    input logic   clk,
    input logic   start,
    input rows_t  rows,
    input bytes_t position,
    input bytes_t pitch,
    input logic   advance
);
  logic started_q = 1'b0;
  span_t span;
  rows_t rows_q;
  offset_t row_q, next_q, next_row;  // Addresses, within a beat.
  bytes_t pitch_q, row_position_q, position_q, next_position, bytes_left_q, room, bytes;

  vta_beat_cursor dut (
      .clk_i     (clk),
      .start_i   (start),
      .rows_i    (rows),
      .position_i(position),
      .pitch_i   (pitch),
      .span_o    (span),
      .advance_i (advance)
  );

  assign next_row = row_q + offset_t'(rows.stride);
  assign next_position = row_position_q + pitch;
  assign room = bytes_t'(BeatBytes) - bytes_t'(next_q);
  assign bytes = bytes_left_q < room ? bytes_left_q : room;

  always_ff @(posedge clk) begin
    {rows_q, pitch_q} <= {rows, pitch};
    if (start) begin
      started_q <= 1'b1;
      {row_q, next_q} <= {2{offset_t'(rows.address)}};
      {row_position_q, position_q} <= {2{position}};
      bytes_left_q <= rows.last_byte + 1;
    end else if (advance && bytes == bytes_left_q) begin
      {row_q, next_q} <= {2{next_row}};
      {row_position_q, position_q} <= {2{next_position}};
      bytes_left_q <= rows.last_byte + 1;
    end else if (advance) begin
      next_q <= next_q + offset_t'(bytes);
      position_q <= position_q + bytes;
      bytes_left_q <= bytes_left_q - bytes;
    end
  end

  always_comb begin
    assume (rows.last_byte < 1 << 16 + LogLargestBytes && !(start && advance));
    assume (start || {rows.last_byte, rows.stride, pitch} == {rows_q.last_byte, rows_q.stride, pitch_q});

    if (started_q) begin
      BeginsAtTheNextByte : assert (span.first == next_q);
      EndsWithTheRowOrTheBeat : assert (span.last == next_q + offset_t'(bytes) - 1'b1);
      FollowsInTheBuffer : assert (span.position == position_q);

      ARowWithinABeat : cover (advance && span.first == 1 && span.last == 2);
      ARowsThirdBeat : cover (advance && position_q == row_position_q + bytes_t'(BeatBytes + 1));
    end
  end

`ifdef INVARIANTS
  always_comb begin
    if (started_q) begin
      assert (bytes_left_q inside {[1 : 1 << 16 + LogLargestBytes]});
      assert (dut.last_q == bytes_left_q - bytes_t'(1) + bytes_t'(next_q));
      assert (dut.next_row_first_q == row_q + offset_t'(rows_q.stride));
      assert (dut.row_position_q == row_position_q);
    end
  end
`endif
endmodule

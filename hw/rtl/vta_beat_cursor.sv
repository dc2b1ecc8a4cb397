// Follows a transfer beat by beat: which bytes of the beat count, and where they lie in the buffer.
module vta_beat_cursor
  import vta_pkg::*;
(
    input logic clk_i,

    // The transfer. Of its addresses, only their places within a beat matter.
    input logic   start_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input rows_t  rows_i,      // All but the address must stay until the last beat.
    /* verilator lint_on UNUSEDSIGNAL */
    input bytes_t position_i,  // Of the first row in the buffer,
    input bytes_t pitch_i,     // and from there to the next. It must stay too.

    // Its beats
    output span_t span_o,    // From the cycle after the start.
    input  logic  advance_i  // Never with the start.
);
  offset_t first_q, next_row_first_q;
  bytes_t last_q;  // The row's last byte, counted from the beat's byte 0.
  bytes_t position_q, row_position_q;
  logic ends_row;

  assign ends_row = last_q >> LogBeatBytes == 0;
  assign span_o = '{first: first_q, last: ends_row ? offset_t'(last_q) : '1, position: position_q};

  always_ff @(posedge clk_i) begin
    if (start_i || advance_i) begin
      if (start_i || ends_row) begin
        automatic offset_t first = advance_i ? next_row_first_q : offset_t'(rows_i.address);
        automatic bytes_t position = advance_i ? row_position_q + pitch_i : position_i;
        first_q <= first;
        next_row_first_q <= first + offset_t'(rows_i.stride);
        last_q <= rows_i.last_byte + bytes_t'(first);
        position_q <= position;
        row_position_q <= position;
      end else begin
        first_q <= '0;
        last_q <= last_q - bytes_t'(BeatBytes);
        position_q <= position_q + bytes_t'(offset_t'(~first_q)) + 1;
      end
    end
  end
endmodule

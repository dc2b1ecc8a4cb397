// Names the pad entries of a LOAD, one a cycle from the start on.
//
// They are four rectangles around the data. The top and the left are walked forwards from the first
// entry, and the bottom and the right backwards from the last. So no corner has to be multiplied
// out: each side begins where the edge before it has ended.
//
//    1  2  3  4  5
//    6  .  . 16 15
//    7  .  . 18 17
//   12 11 10  9  8
module vta_pad_walker
  import vta_pkg::*;
(
    input logic clk_i,
    input logic clear_i,  // Ends the walk, without done_o.

    // The LOAD, which must stay until it is done
    input logic          start_i,
    input frame_t        frame_i,
    input logic   [15:0] rows_i,   // With data.

    // Its pads
    output logic   valid_o,
    output entry_t entry_o,
    output logic   done_o,        // After the last pad, or at the start if there is none.
    output entry_t top_entries_o  // When it is done: how many lie above the first row with data.
);
  logic [3:0] sides, sides_q;  // Those still to walk. The lowest is under way.
  logic walked_q, backwards;
  // These start from the corner, and are reset beforehand, so that the first pad needs no set-up.
  entry_t offset_q, row_offset_q, column_q;
  logic [15:0] row_q;

  assign sides = walked_q ? sides_q : frame_i.sides;
  assign backwards = !sides[Top] && !sides[Left];

  assign valid_o = (start_i || walked_q) && sides != 0;
  assign entry_o = (backwards ? entry_t'(frame_i.past_end) : frame_i.first) +
                   (backwards ? ~offset_q : offset_q);
  assign done_o = (start_i || walked_q) && sides == 0;

  always_ff @(posedge clk_i) begin
    walked_q <= valid_o && !clear_i;
    if (valid_o) begin
      automatic entry_t next_row_offset = row_offset_q + frame_i.width;
      automatic logic [3:0] side, at_last_column, at_last_row;
      automatic logic ends_row, ends_side, side_follows;

      // All four are compared at once, which is faster than choosing one first.
      for (int s = Top; s <= Right; s++) begin
        automatic logic is_edge = s == Top || s == Bottom;
        side[s] = sides[s] && (sides & 4'(2 ** s - 1)) == 0;
        at_last_column[s] = is_edge ? column_q == frame_i.width : column_q[3:0] == frame_i.pads[s];
        at_last_row[s] = is_edge ? row_q[3:0] == frame_i.pads[s] : row_q == rows_i;
      end
      ends_row = (side & at_last_column) != 0;
      ends_side = (side & at_last_column & at_last_row) != 0;
      side_follows = (side[Top] && sides[Left]) || (side[Bottom] && sides[Right]);

      sides_q  <= ends_side ? sides & ~side : sides;
      column_q <= ends_row ? 1 : column_q + 1;
      offset_q <= ends_row ? next_row_offset : offset_q + 1;
      if (ends_row) begin
        row_q <= ends_side ? 1 : row_q + 1;
        row_offset_q <= next_row_offset;
      end
      if (ends_side && !side_follows) {offset_q, row_offset_q} <= '0;
      if (side[Top]) top_entries_o <= next_row_offset;
    end
    if (done_o || clear_i) top_entries_o <= '0;
    if (clear_i) begin
      {offset_q, row_offset_q} <= '0;
      column_q <= 1;
      row_q <= 1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (valid_o && !clear_i) begin
      StartsFromTheCorner : assert (walked_q || offset_q == 0);
      PadsLieInTheFrame : assert (entry_o >= frame_i.first && entry_o < entry_t'(frame_i.past_end));
    end
  end
`endif
endmodule

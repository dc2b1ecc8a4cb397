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
  logic walked_q, at_top, at_left, at_bottom, backwards, side_follows;
  // These start from the corner, and are reset beforehand, so that the first pad needs no set-up.
  entry_t offset_q, row_offset_q, column_q, columns;
  logic [15:0] row_q, rows;

  assign sides = walked_q ? sides_q : frame_i.sides;
  assign at_top = sides[Top];
  assign at_left = sides[Left:Top] == 2'b10;
  assign at_bottom = sides[Bottom:Top] == 3'b100;
  assign backwards = sides[Left:Top] == 0;
  assign side_follows = (at_top && sides[Left]) || (at_bottom && sides[Right]);

  assign columns = at_top || at_bottom ? frame_i.width :
                   entry_t'(frame_i.pads[at_left ? Left : Right]);
  assign rows = at_top || at_bottom ? 16'(frame_i.pads[at_top ? Top : Bottom]) : rows_i;

  assign valid_o = (start_i || walked_q) && sides != 0;
  assign entry_o = (backwards ? entry_t'(frame_i.past_end) : frame_i.first) +
                   (backwards ? ~offset_q : offset_q);
  assign done_o = (start_i || walked_q) && sides == 0;

  always_ff @(posedge clk_i) begin
    walked_q <= valid_o && !clear_i;
    if (valid_o) begin
      automatic logic ends_row = column_q == columns;
      automatic logic ends_side = ends_row && row_q == rows;
      automatic entry_t next_row_offset = row_offset_q + frame_i.width;
      sides_q  <= ends_side ? sides & (sides - 1) : sides;
      column_q <= ends_row ? 1 : column_q + 1;
      offset_q <= ends_row ? next_row_offset : offset_q + 1;
      if (ends_row) begin
        row_q <= ends_side ? 1 : row_q + 1;
        row_offset_q <= next_row_offset;
      end
      if (ends_side && !side_follows) {offset_q, row_offset_q} <= '0;
      if (at_top) top_entries_o <= next_row_offset;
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

// A FIFO neither loses nor invents an item.
//
// The solver picks one push to watch, and the proof counts the items ahead of it. When none is
// left, the head must be what was pushed. Since any push may be picked, that holds for all.
module fifo_proof #(
    parameter  bit Instructions = 0,  // Or else it holds the lengths of bursts.
    localparam int Width = Instructions ? $bits(vta_pkg_isa::numbered_t) : 8,
    localparam int Depth = Instructions ? vta_pkg::InstructionQueueDepth : vta_pkg::MaxPendingBursts
) (
    input logic             clk,
    input logic             clear,
    input logic             push,
    input logic [Width-1:0] data,
    input logic             pop,
    input logic             pick
);
  typedef logic [$clog2(Depth):0] count_t;
  typedef logic [$clog2(Depth)-1:0] slot_t;

  logic [Width-1:0] head, watched_q;
  logic full, empty, watching_q, cleared_q = 1'b0;
  count_t items_q, ahead_q;

  vta_fifo #(
      .Width(Width),
      .Depth(Depth)
  ) dut (
      .clk_i  (clk),
      .clear_i(clear),
      .push_i (push),
      .data_i (data),
      .full_o (full),
      .pop_i  (pop),
      .data_o (head),
      .empty_o(empty)
  );

  always_ff @(posedge clk) begin
    items_q <= items_q + count_t'(push) - count_t'(pop);
    if (watching_q && pop) begin
      watching_q <= ahead_q != 0;
      ahead_q <= ahead_q - 1;
    end else if (!watching_q && push && pick) begin
      watching_q <= 1'b1;
      watched_q <= data;
      ahead_q <= items_q - count_t'(pop);
    end
    if (clear) {cleared_q, watching_q, items_q} <= {2'b10, count_t'(0)};
  end

  always_comb begin
    assume (cleared_q || clear);
    assume (clear || !(push && full));
    assume (clear || !(pop && empty));

    if (cleared_q) begin
      EmptyWithoutItems : assert (empty == (items_q == 0));
      FullAtItsDepth : assert (full == (items_q == count_t'(Depth)));
      ItemsLeaveInTheirTurn : assert (!(watching_q && ahead_q == 0) || head == watched_q);

      AnItemMovesUp : cover (watching_q && ahead_q == 2 && push && pop && !clear);
      if (!Instructions) ItFills : cover (full && watching_q);
    end
  end

`ifdef INVARIANTS
  always_comb begin
    if (cleared_q) begin
      assert (items_q <= count_t'(Depth) && dut.count_q == items_q);
      assert (dut.tail_q == dut.second_q + slot_t'(items_q) - 1'b1);
      assert (!watching_q || ahead_q < items_q);
      assert (!watching_q || dut.slots_q[dut.second_q+slot_t'(ahead_q-1'b1)] == watched_q);
    end
  end
`endif
endmodule

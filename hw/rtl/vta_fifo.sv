// A queue whose head can be read in the cycle after it was pushed. The head is a register, so that
// the slots may lie in block RAM and yet add none of its delay to the reader's.
module vta_fifo #(
    parameter int Width = 1,
    parameter int Depth = 2   // A power of two.
) (
    input logic clk_i,
    input logic clear_i,

    // The tail
    input  logic             push_i,  // Never while full, even with a pop.
    input  logic [Width-1:0] data_i,
    output logic             full_o,

    // The head
    input  logic             pop_i,   // Never while empty.
    output logic [Width-1:0] data_o,  // Arbitrary while empty.
    output logic             empty_o
);
  localparam int Bits = $clog2(Depth);

  logic [Width-1:0] slots_q[Depth];
  logic [Bits-1:0] second_q, tail_q;  // The slots after the head, and after the last item.
  logic [Bits:0] count_q;
  logic has_second;

  assign has_second = count_q[Bits:1] != 0;
  assign full_o = count_q[Bits];

  always_ff @(posedge clk_i) begin
    if (push_i) begin
      slots_q[tail_q] <= data_i;
      tail_q <= tail_q + 1;
    end
    if (pop_i) second_q <= second_q + 1;
    if (pop_i || (push_i && empty_o)) data_o <= has_second ? slots_q[second_q] : data_i;
    if (push_i != pop_i) begin
      count_q <= push_i ? count_q + 1 : count_q - 1;
      empty_o <= pop_i && !has_second;
    end
    if (clear_i) begin
      second_q <= 1;
      tail_q   <= '0;
      count_q  <= '0;
      empty_o  <= 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (!clear_i) begin
      if (push_i) NoOverflow : assert (!full_o);
      if (pop_i) NoUnderflow : assert (!empty_o);
    end
  end
`endif
endmodule

// Stages 4 to 7, for one row of the batch: from INP and WGT to each lane's term.
//
// Every multiplier has a cell that holds its input, and the cells of a lane are its window. A
// matrix step gives cell k of every lane the input k. A window step shifts in each lane's own
// input. For a maximum, a cell takes the larger of that input and its neighbour, and the cells up
// to the seed take the input itself. So the last cell has the largest of the last Block - seed.
// With four cells and three taps the seed is 1, and the inputs 5, 9, 2, 1, 3 make
//   5 5 5 5,  9 9 9 9,  2 2 9 9,  1 1 2 9,  3 3 3 3.
module vtax_array
  import vta_pkg::*;
  import vtax_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,  // Only for the assertions.

    // The steps in its stages. Each stage needs only some of the fields.
    /* verilator lint_off UNUSEDSIGNAL */
    input control_t input_step_i,
    input control_t window_step_i,
    input control_t products_step_i,
    input control_t term_step_i,
    /* verilator lint_on UNUSEDSIGNAL */

    input logic [Block-1:0][7:0] inp_i,  // In StageInput.
    input wgt_t                  wgt_i,  // In StageWindow.

    // In StageTerm, if the step has such a term.
    output word_t [Block-1:0] sums_o,
    output word_t [Block-1:0] maxima_o
);
  // Products are summed in pairs, which is a chain of two DSP slices. A group has two pairs, or
  // in the smallest arrays what there is.
  localparam int Group = Block < 4 ? Block : 4;
  localparam int Groups = Block / Group;
  typedef logic [3:0][7:0] quad_t;

  // An input has nine bits. Its sign is the lowest bit of a byte of its own, so that signs, low
  // bytes and weights all lie alike, and a compiler can vectorise the products for simulation.
  logic [Block-1:0][7:0] input_signs_q, input_lows_q;
  logic [Block*Groups-1:0][Group-1:0][7:0] signs_q, lows_q, weights_q;
  word_t [Block*Groups-1:0] first_pairs_q, second_pairs_q;

  // Each of these looks at only some of its arguments' bits.
  /* verilator lint_off UNUSEDSIGNAL */

  function automatic int input_of(quad_t signs, quad_t lows, int k);
    return int'(signed'({signs[k][0], lows[k]}));
  endfunction

  function automatic int product(quad_t signs, quad_t lows, quad_t weights, int k);
    return input_of(signs, lows, k) * int'(signed'(weights[k]));
  endfunction

  // What cell k of a lane becomes in a step with a window.
  function automatic logic [8:0] next_cell(control_t step, int k, int x, int neighbour);
    automatic logic is_maximum = step.operation.term == TermMaximum;
    automatic logic is_seeded = k <= int'(step.operation.seed);
    automatic logic is_larger = step.begins_row ? x >= 0 : x > neighbour;
    if (k == 0 || (is_maximum && (is_seeded || is_larger))) return x[8:0];
    return step.begins_row ? '0 : neighbour[8:0];
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

  // The two flat loops are tasks, because Verilator would keep a block's variables in memory.
  task automatic multiply();
    int first[Block*Groups], second[Block*Groups];
    for (int unsigned i = 0; i < Block * Groups; i++) begin
      automatic quad_t s = 32'(signs_q[i]), x = 32'(lows_q[i]), w = 32'(weights_q[i]);
      first[i]  = product(s, x, w, 0) + product(s, x, w, 1);
      second[i] = product(s, x, w, 2) + product(s, x, w, 3);
    end
    for (int n = 0; n < Block; n++) begin
      for (int g = n * Groups; g < (n + 1) * Groups; g++) begin
        first_pairs_q[g]  <= first[g];
        second_pairs_q[g] <= second[g];
      end
    end
  endtask

  task automatic shift_windows();
    automatic int neighbour = 0;
    for (int unsigned i = 0; i < Block * Groups; i++) begin
      automatic int x = input_of(32'(input_signs_q[i/Groups]), 32'(input_lows_q[i/Groups]), 0);
      automatic logic [Group-1:0][7:0] signs, lows;
      for (int j = 0; j < Group; j++) begin
        automatic int k = i % Groups * Group + j;
        automatic logic [8:0] value = next_cell(window_step_i, k, x, neighbour);
        {signs[j], lows[j]} = 16'(value);
        neighbour = input_of(32'(signs_q[i]), 32'(lows_q[i]), j);
      end
      signs_q[i] <= signs;
      lows_q[i]  <= lows;
    end
  endtask

  always_comb begin
    sums_o = '0;
    if (term_step_i.reads_wgt) begin
      for (int n = 0; n < Block; n++) begin
        for (int g = n * Groups; g < (n + 1) * Groups; g++) begin
          sums_o[n] = signed'(sums_o[n]) + (signed'(first_pairs_q[g]) + signed'(second_pairs_q[g]));
        end
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (products_step_i.reads_wgt) multiply();
    if (products_step_i.operation.term == TermMaximum) begin
      for (int n = 0; n < Block; n++) begin
        maxima_o[n] <=
            input_of(32'(signs_q[(n+1)*Groups-1]), 32'(lows_q[(n+1)*Groups-1]), Group - 1);
      end
    end

    if (window_step_i.reads_wgt) weights_q <= wgt_i;
    if (window_step_i.operation.term == TermMatrix) begin
      signs_q <= {Block{input_signs_q}};
      lows_q  <= {Block{input_lows_q}};
    end else if (has_window(window_step_i.operation)) begin
      shift_windows();
    end

    if (input_step_i.reads_inp) begin
      automatic logic [8:0] zero_point = 9'(signed'(input_step_i.operation.zero_point));
      for (int k = 0; k < Block; k++) begin
        automatic logic [8:0] x = 9'(signed'(inp_i[k])) - zero_point;
        input_signs_q[k] <= 8'(x[8]);
        input_lows_q[k]  <= x[7:0];
      end
    end else if (input_step_i.blank) begin
      input_signs_q <= '0;
      input_lows_q  <= '0;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      ABlankStepReadsNoInput : assert (!(input_step_i.blank && input_step_i.reads_inp));
      OnlySumsOfProductsReadWeights :
      assert (!window_step_i.reads_wgt ||
              window_step_i.operation.term inside {TermMatrix, TermWindow});
    end
  end
`endif
endmodule

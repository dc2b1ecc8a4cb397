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

  // An input has nine bits. The two of a pair lie at the ends of a word, so that a compiler can
  // vectorise the products for simulation.
  word_t [Groups-1:0] first_inputs_q, second_inputs_q;
  word_t [Block*Groups-1:0] first_cells_q, second_cells_q, first_pairs_q, second_pairs_q;
  logic [Block*Groups-1:0][Group-1:0][7:0] weights_q;

  // Each of these looks at only some of its arguments' bits.
  /* verilator lint_off UNUSEDSIGNAL */

  function automatic word_t pair_of(int low, int high);
    return {high[8:0], 14'b0, low[8:0]};
  endfunction

  // Input j of a group.
  function automatic int input_of(word_t first, word_t second, int j);
    automatic word_t pair = j < 2 ? first : second;
    return int'(signed'(j % 2 == 0 ? pair[8:0] : pair[31:23]));
  endfunction

  function automatic int product(word_t first, word_t second, quad_t weights, int j);
    return input_of(first, second, j) * int'(signed'(weights[j]));
  endfunction

  // What cell k of a lane becomes in a step with a window.
  function automatic int next_cell(control_t step, int k, int x, int neighbour);
    automatic logic is_maximum = step.operation.term == TermMaximum;
    automatic logic is_seeded = k <= int'(step.operation.seed);
    automatic logic is_larger = step.begins_row ? x >= 0 : x > neighbour;
    if (k == 0 || (is_maximum && (is_seeded || is_larger))) return x;
    return step.begins_row ? 0 : neighbour;
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

  // The loops are tasks, because Verilator would keep a block's variables in memory.
  task automatic take_inputs();
    automatic int zero_point = int'(signed'(input_step_i.operation.zero_point));
    for (int g = 0; g < Groups; g++) begin
      automatic quad_t bytes = 32'(inp_i[g*Group+:Group]);
      int x[4];
      for (int j = 0; j < 4; j++) x[j] = int'(signed'(bytes[j])) - zero_point;
      first_inputs_q[g]  <= pair_of(x[0], x[1]);
      second_inputs_q[g] <= pair_of(x[2], x[3]);
    end
  endtask

  task automatic shift_windows();
    word_t first[Block*Groups], second[Block*Groups];
    automatic int neighbour = 0;
    for (int unsigned i = 0; i < Block * Groups; i++) begin
      automatic int n = i / Groups;
      automatic int x = input_of(first_inputs_q[n/Group], second_inputs_q[n/Group], n % Group);
      automatic int cells[4] = '{default: 0};
      for (int j = 0; j < Group; j++) begin
        cells[j]  = next_cell(window_step_i, i % Groups * Group + j, x, neighbour);
        neighbour = input_of(first_cells_q[i], second_cells_q[i], j);
      end
      first[i]  = pair_of(cells[0], cells[1]);
      second[i] = pair_of(cells[2], cells[3]);
    end
    for (int n = 0; n < Block; n++) begin
      for (int g = n * Groups; g < (n + 1) * Groups; g++) begin
        first_cells_q[g]  <= first[g];
        second_cells_q[g] <= second[g];
      end
    end
  endtask

  task automatic multiply();
    int first[Block*Groups], second[Block*Groups];
    for (int unsigned i = 0; i < Block * Groups; i++) begin
      automatic word_t a = first_cells_q[i], b = second_cells_q[i];
      automatic quad_t w = 32'(weights_q[i]);
      first[i]  = product(a, b, w, 0) + product(a, b, w, 1);
      second[i] = product(a, b, w, 2) + product(a, b, w, 3);
    end
    for (int n = 0; n < Block; n++) begin
      for (int g = n * Groups; g < (n + 1) * Groups; g++) begin
        first_pairs_q[g]  <= first[g];
        second_pairs_q[g] <= second[g];
      end
    end
  endtask

  function automatic int sum_of_lane(int n);
    automatic int sum = 0;
    for (int g = n * Groups; g < (n + 1) * Groups; g++) begin
      sum += signed'(first_pairs_q[g]) + signed'(second_pairs_q[g]);
    end
    return sum;
  endfunction

  always_comb begin
    if (term_step_i.reads_wgt) for (int n = 0; n < Block; n++) sums_o[n] = sum_of_lane(n);
    else sums_o = '0;
  end

  always_ff @(posedge clk_i) begin
    if (products_step_i.reads_wgt) multiply();
    if (products_step_i.operation.term == TermMaximum) begin
      for (int n = 0; n < Block; n++) begin
        maxima_o[n] <=
            input_of(first_cells_q[(n+1)*Groups-1], second_cells_q[(n+1)*Groups-1], Group - 1);
      end
    end

    if (window_step_i.reads_wgt) weights_q <= wgt_i;
    if (has_window(window_step_i.operation)) begin
      shift_windows();
    end else if (window_step_i.operation.term == TermMatrix) begin
      first_cells_q  <= {Block{first_inputs_q}};
      second_cells_q <= {Block{second_inputs_q}};
    end

    if (input_step_i.reads_inp) begin
      take_inputs();
    end else if (input_step_i.blank) begin
      first_inputs_q  <= '0;
      second_inputs_q <= '0;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (input_step_i.blank) ABlankStepReadsNoInput : assert (!input_step_i.reads_inp);
      OnlySumsOfProductsReadWeights :
      assert (!window_step_i.reads_wgt ||
              window_step_i.operation.term inside {TermMatrix, TermWindow});
    end
  end
`endif
endmodule

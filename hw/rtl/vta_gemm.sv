// Stages 3 to 6 of GEMM, one step a cycle. 3 latches INP and WGT; 4 multiplies, and reads ACC;
// 5 sums the products; 6 adds them to the entry and writes it. The entry is forwarded, so a step may
// follow another on the same accumulator at once.
module vta_gemm
  import vta_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic reset_i,  // The instruction clears its entries.
    output logic busy_o,   // A step is in stage 4 or 5.

    // Stage 3.
    input logic               valid_i,
    input logic               drop_i,   // The step is out of range, and goes no further.
    input logic [AccBits-1:0] dst_i,
    input inp_t               inp_i,
    input wgt_t               wgt_i,

    // Stage 4.
    output logic               acc_read_o,
    output logic [AccBits-1:0] acc_index_o,

    // Stage 6.
    input  acc_t               entry_i,  // ACC[dst], with all earlier steps' results.
    output logic               write_o,
    output logic [AccBits-1:0] index_o,
    output acc_t               result_o
);
  // Stage 4 sums the products in pairs, which is a chain of two DSP slices. A group has two pairs,
  // or in the smallest arrays what there is.
  localparam int Group = Block < 4 ? Block : 4;
  localparam int Groups = Block / Group;
  typedef logic [3:0][7:0] quad_t;

  function automatic int pair(quad_t x, quad_t w, int k);
    return int'(signed'(x[k])) * int'(signed'(w[k])) +
        int'(signed'(x[k+1])) * int'(signed'(w[k+1]));
  endfunction

  logic [Block*Groups-1:0][Group-1:0][7:0] weights_q;
  acc_t products_q;
  logic multiplying_q, summing_q;
  logic [AccBits-1:0] summing_dst_q;

  assign acc_read_o = multiplying_q;
  assign busy_o = multiplying_q || summing_q;

  always_ff @(posedge clk_i) begin
    multiplying_q <= valid_i && !drop_i && rst_ni;
    summing_q <= multiplying_q && rst_ni;
    write_o <= summing_q && rst_ni;
    acc_index_o <= dst_i;
    summing_dst_q <= acc_index_o;
    index_o <= summing_dst_q;
    if (valid_i && !reset_i) weights_q <= wgt_i;
  end

  for (genvar row = 0; row < Batch; row++) begin : g_row
    // Each multiplier's input, laid out as the weights are. Synthesis merges the copies.
    logic [Block*Groups-1:0][Group-1:0][7:0] inputs_q;
    word_t [Block*Groups-1:0] first_pairs_q, second_pairs_q;

    // One flat loop, which a compiler can vectorise for simulation. It is a task, because Verilator
    // would keep a block's variables in memory.
    task automatic multiply();
      int first[Block*Groups], second[Block*Groups];
      for (int unsigned i = 0; i < Block * Groups; i++) begin
        automatic quad_t x = 32'(inputs_q[i]), w = 32'(weights_q[i]);
        first[i]  = pair(x, w, 0);
        second[i] = pair(x, w, 2);
      end
      for (int n = 0; n < Block; n++) begin
        for (int g = n * Groups; g < (n + 1) * Groups; g++) begin
          first_pairs_q[g]  <= first[g];
          second_pairs_q[g] <= second[g];
        end
      end
    endtask

    task automatic sum_pairs();
      for (int n = 0; n < Block; n++) begin
        automatic int sum = 0;
        for (int g = n * Groups; g < (n + 1) * Groups; g++) begin
          sum += signed'(first_pairs_q[g]) + signed'(second_pairs_q[g]);
        end
        products_q[row*Block+n] <= sum;
      end
    endtask

    always_ff @(posedge clk_i) begin
      if (summing_q) sum_pairs();
      if (multiplying_q && !reset_i) multiply();
      if (valid_i && !reset_i) inputs_q <= {Block{inp_i[row]}};
    end
  end

  for (genvar lane = 0; lane < Lanes; lane++) begin : g_lane
    assign result_o[lane] = reset_i ? '0 : entry_i[lane] + products_q[lane];
  end

`ifndef SYNTHESIS
  logic was_reset_q;

  always_ff @(posedge clk_i) begin
    was_reset_q <= reset_i;
    if (rst_ni) begin
      TheInstructionOutlastsItsSteps : assert (!(busy_o || write_o) || reset_i == was_reset_q);
    end
  end
`endif
endmodule

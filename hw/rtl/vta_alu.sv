// Stages 3 to 5 of the ALU. 3 latches the operands, 4 operates, and 5 writes.
//
// A step spends a second cycle in stage 3 for either of two reasons. ACC has one read port, which
// stage 2 used for dst, so a src that is not the one held has yet to be fetched. And a result is
// forwarded only from stage 5, so a step cannot follow at once on one whose entry it reads.
module vta_alu
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic clk_i,
    input logic rst_ni,

    // The instruction.
    input  logic           start_i,
    input  alu_op_e        op_i,
    input  logic           use_imm_i,
    input  logic    [15:0] imm_i,
    output logic           busy_o,     // A step is in stage 4.

    // Stage 3.
    input  logic               valid_i,
    input  logic               drop_i,   // The step is out of range, and goes no further.
    input  logic [AccBits-1:0] dst_i,
    input  logic [AccBits-1:0] src_i,
    output logic               stall_o,  // The step stays for another cycle.
    output logic               fetch_o,  // It reads ACC[src],
    input  acc_t               acc_i,    // which is here a cycle later.

    // Stage 4.
    input acc_t entry_i,  // ACC[dst], with all earlier steps' results.

    // Stage 5.
    output logic               write_o,
    output logic [AccBits-1:0] index_o,
    output acc_t               result_o
);
  logic holding_q, arriving_q, operating_q, reads_last_result;
  logic [AccBits-1:0] held_src_q, operating_dst_q;
  acc_t operand_q;

  assign fetch_o = valid_i && !use_imm_i && !(holding_q && held_src_q == src_i);
  assign reads_last_result = operating_dst_q == dst_i || (!use_imm_i && operating_dst_q == src_i);
  assign stall_o = fetch_o || (valid_i && operating_q && reads_last_result);
  assign busy_o = operating_q;

  always_ff @(posedge clk_i) begin
    if (fetch_o) held_src_q <= src_i;
    holding_q <= (holding_q || fetch_o) && !start_i;
    arriving_q <= fetch_o;
    operating_q <= valid_i && !stall_o && !drop_i && rst_ni;
    operating_dst_q <= dst_i;
    write_o <= operating_q && rst_ni;
    index_o <= operating_dst_q;

    if (operating_q) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        result_o[lane] <= operate(op_i, entry_i[lane], operand_q[lane]);
      end
    end

    if (start_i) begin
      for (int lane = 0; lane < Lanes; lane++) operand_q[lane] <= int'(signed'(imm_i));
    end else if (write_o && holding_q && index_o == held_src_q) begin
      operand_q <= result_o;
    end else if (arriving_q) begin
      operand_q <= acc_i;
    end
  end

`ifndef SYNTHESIS
  logic stalled_q;

  always_ff @(posedge clk_i) begin
    stalled_q <= stall_o;
    if (rst_ni) begin
      AStepWaitsOneCycleAtMost : assert (!(stall_o && stalled_q));
      StartsWhenEmpty : assert (!(start_i && (valid_i || operating_q || write_o)));
    end
  end
`endif
endmodule

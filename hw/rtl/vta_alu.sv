// The ALU pipeline. In stage 2 ACC is read; 3 latches the operand; 4 operates and writes.
// ACC has one read port, so a step whose src is not the one held takes a cycle more to fetch it.
// Results are forwarded, into the held operand too, and no step waits for one.
module vta_alu
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic           start_i,
    input  alu_op_e        op_i,
    input  logic           use_imm_i,
    input  logic    [15:0] imm_i,
    output logic           busy_o,

    input  logic               valid_i,
    input  logic [AccBits-1:0] dst_i,
    input  logic [AccBits-1:0] src_i,
    output logic               stall_o,

    output logic [AccBits-1:0] acc_index_o,
    input  acc_t               acc_i,

    output logic               write_o,
    output logic [AccBits-1:0] index_o,
    output acc_t               result_o
);
  logic requested_q, arriving_dst_q, arriving_src_q;
  logic [AccBits-1:0] requested_src_q, arriving_q, held_src_q;
  logic forward;
  acc_t a_q, b_q;

  assign stall_o = valid_i && !use_imm_i && !(requested_q && requested_src_q == src_i);
  assign acc_index_o = stall_o ? src_i : dst_i;
  assign forward = write_o && index_o == arriving_q;
  assign busy_o = arriving_dst_q || write_o;

  always_ff @(posedge clk_i) begin
    if (start_i) requested_q <= 1'b0;
    if (stall_o) begin
      requested_q <= 1'b1;
      requested_src_q <= src_i;
    end
    arriving_dst_q <= valid_i && !stall_o && rst_ni;
    arriving_src_q <= stall_o && rst_ni;
    arriving_q <= acc_index_o;

    write_o <= arriving_dst_q && rst_ni;
    index_o <= arriving_q;
    if (arriving_dst_q) a_q <= forward ? result_o : acc_i;

    if (start_i) begin
      for (int lane = 0; lane < Lanes; lane++) b_q[lane] <= int'(signed'(imm_i));
    end else if (arriving_src_q) begin
      b_q <= forward ? result_o : acc_i;
      held_src_q <= arriving_q;
    end else if (write_o && !use_imm_i && index_o == held_src_q) begin
      b_q <= result_o;
    end
  end

  always_comb begin
    result_o = a_q;
    if (write_o) begin
      for (int lane = 0; lane < Lanes; lane++) result_o[lane] = operate(op_i, a_q[lane], b_q[lane]);
    end
  end
endmodule

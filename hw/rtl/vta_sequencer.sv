// Walks the loop nest of a GEMM or ALU instruction: the first two stages of both pipelines.
// Stage 1 reads a uop. Stage 2 adds the loops' offsets and offers the step.
module vta_sequencer
  import vta_pkg::*;
  import vta_pkg_isa::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         start_i,
    // What a step does is not the sequencer's business.
    /* verilator lint_off UNUSEDSIGNAL */
    input  instruction_t instruction_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic         abort_i,        // Drops the steps that are left.
    output logic         busy_o,         // There are some, in either stage or to come.
    output logic         fault_o,        // The uops lie beyond their buffer.

    // UOP's read port. Data comes a cycle later.
    output logic                uop_read_o,
    output logic  [UopBits-1:0] uop_index_o,
    input  word_t               uop_i,

    // Stage 2. A stall keeps the step there.
    output logic  valid_o,
    output step_t step_o,
    input  logic  stall_i
);
  function automatic step_t plus(step_t a, step_t b);
    return '{dst: a.dst + b.dst, src: a.src + b.src, wgt: a.wgt + b.wgt};
  endfunction

  logic [UopBits:0] uop_begin, uop_end;
  logic [13:0] iter_out, iter_in;
  step_t outer_factors, inner_factors;

  assign uop_begin = {1'b0, instruction_i[UopBeginAt+:UopBits]};
  assign uop_end = instruction_i[UopEndAt+:UopBits+1];
  assign iter_out = instruction_i[IterOutAt+:14];
  assign iter_in = instruction_i[IterInAt+:14];

  always_comb begin
    outer_factors = '{dst: entry_t'(instruction_i[DstOuterAt+:AccBits]), src: 'x, wgt: 'x};
    inner_factors = '{dst: entry_t'(instruction_i[DstInnerAt+:AccBits]), src: 'x, wgt: 'x};
    unique0 case (instruction_i.opcode)
      OpGemm: begin
        outer_factors.src = entry_t'(instruction_i[InpOuterAt+:InpBits]);
        inner_factors.src = entry_t'(instruction_i[InpInnerAt+:InpBits]);
        outer_factors.wgt = entry_t'(instruction_i[WgtOuterAt+:WgtBits]);
        inner_factors.wgt = entry_t'(instruction_i[WgtInnerAt+:WgtBits]);
      end
      OpAlu: begin
        outer_factors.src = entry_t'(instruction_i[SrcOuterAt+:AccBits]);
        inner_factors.src = entry_t'(instruction_i[SrcInnerAt+:AccBits]);
      end
      OpLoad, OpStore, OpFinish, OpReduce: ;
    endcase
  end

  // Between instructions these are as a first step needs them. The loops count from 1.
  logic [13:0] inner_q, outer_q;
  step_t offset_q, outer_offset_q;
  logic running_q;

  step_t step_offset_q;
  logic [UopBits:0] uop_index, uop_q;
  logic has_work, walking, ends_uops, ends_inner, ends_outer;

  assign has_work = start_i && uop_end > uop_begin && iter_out != 0 && iter_in != 0;
  assign fault_o = has_work && int'(uop_end) > 2 ** UopBits;
  assign walking = (has_work && !fault_o) || running_q;
  assign busy_o = has_work || running_q || valid_o;

  assign uop_index = running_q ? uop_q : uop_begin;
  assign ends_uops = uop_index + 1 == uop_end;
  assign ends_inner = ends_uops && inner_q == iter_in;
  assign ends_outer = ends_inner && outer_q == iter_out;

  assign uop_read_o = walking && !stall_i;
  assign uop_index_o = uop_index[UopBits-1:0];
  assign step_o = plus(decode_uop(uop_i), step_offset_q);

  always_ff @(posedge clk_i) begin
    if (!stall_i) valid_o <= walking;
    if (uop_read_o) begin
      step_offset_q <= offset_q;
      running_q <= 1'b1;
      uop_q <= ends_uops ? uop_begin : uop_index + 1;
      if (ends_inner) begin
        inner_q <= 1;
        outer_q <= outer_q + 1;
        offset_q <= plus(outer_offset_q, outer_factors);
        outer_offset_q <= plus(outer_offset_q, outer_factors);
      end else if (ends_uops) begin
        inner_q  <= inner_q + 1;
        offset_q <= plus(offset_q, inner_factors);
      end
    end
    if (!rst_ni || abort_i || (uop_read_o && ends_outer)) begin
      running_q <= 1'b0;
      inner_q <= 1;
      outer_q <= 1;
      offset_q <= '0;
      outer_offset_q <= '0;
    end
    if (!rst_ni || abort_i) valid_o <= 1'b0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      StartsWhenIdle : assert (!(start_i && (running_q || valid_o || stall_i)));
      StaysAmongItsUops : assert (!running_q || (uop_q >= uop_begin && uop_q < uop_end));
    end
  end
`endif
endmodule

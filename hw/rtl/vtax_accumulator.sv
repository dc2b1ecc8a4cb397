// Stages 7 and 8: combines each step's term with its entry.
//
// An entry's sum stays here from the step that opens it to the one that closes it. ACC shows a sum
// only to the fourth step after that, so the three between get it forwarded. The loop that this
// makes has an adder and a comparator; whatever multiplies or shifts is in the output stage.
module vtax_accumulator
  import vta_pkg::*;
  import vta_pkg_isa::*;
  import vtax_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,  // Only for the assertions.

    // The steps in its two stages and the next two. Each stage needs only some of the fields.
    /* verilator lint_off UNUSEDSIGNAL */
    input control_t term_step_i,
    input control_t combine_step_i,
    input control_t writing_step_i,
    input control_t written_step_i,
    /* verilator lint_on UNUSEDSIGNAL */

    // In StageTerm.
    input acc_t        acc_i,        // The entry, as ACC has it.
    input acc_t        written_i,    // The sum of the step in StageLow.
    input acc_t        sums_i,       // Of the products; zero if the step has none.
    input acc_t        maxima_i,     // Of the windows.
    input logic [15:0] immediate_i,  // Of an ALU instruction.

    // In StageBias. For SHR and MUL they are the entry and the term.
    output acc_t sum_o,
    output acc_t operand_o
);
  acc_t term_q, entry_q;
  logic continues_q;  // The entry is the sum of the step before.

  function automatic logic forwards(logic writes, logic [AccBits-1:0] entry);
    return writes && entry == term_step_i.entry;
  endfunction

  // The choices are made outside the loops over lanes, which a compiler can then vectorise for
  // simulation. They are tasks, because Verilator would keep a block's variables in memory.
  task automatic combine();
    automatic acc_t entries = continues_q ? sum_o : entry_q;
    for (int op = 0; op < 2 ** $bits(alu_op_e); op++) begin
      if (combine_step_i.operation.combine == alu_op_e'(op)) begin
        for (int lane = 0; lane < Lanes; lane++) begin
          sum_o[lane] <= operate(alu_op_e'(op), entries[lane], term_q[lane]);
        end
      end
    end
    if (combine_step_i.fetches) term_q <= entries;
  endtask

  task automatic take_term();
    automatic acc_t terms = sums_i;
    if (term_step_i.operation.term == TermMaximum) terms = maxima_i;
    if (term_step_i.operation.term == TermImmediate) terms = {Lanes{int'(signed'(immediate_i))}};
    if (term_step_i.operation.wide) for (int lane = 0; lane < Lanes; lane++) terms[lane] <<= 16;
    term_q <= terms;
  endtask

  always_ff @(posedge clk_i) begin
    if (combine_step_i.writes_late) operand_o <= term_q;
    if (combine_step_i.gives || combine_step_i.fetches) combine();
    if (term_step_i.gives && term_step_i.operation.term != TermFetched) take_term();

    continues_q <= !term_step_i.opens ||
                   (!term_step_i.operation.clear &&
                    forwards(combine_step_i.writes_early, combine_step_i.entry));
    if (term_step_i.opens) begin
      if (term_step_i.operation.clear) entry_q <= '0;
      else if (forwards(writing_step_i.writes_early, writing_step_i.entry)) entry_q <= sum_o;
      else if (forwards(written_step_i.writes_early, written_step_i.entry)) entry_q <= written_i;
      else entry_q <= acc_i;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (!combine_step_i.gives) begin
        AnOpenEntryHasAStepEachCycle : assert (!term_step_i.gives || term_step_i.opens);
      end
      if (combine_step_i.writes_late) AnEntryIsWrittenOnce : assert (!combine_step_i.writes_early);
    end
  end
`endif
endmodule

// The front of the load, compute and store modules: the instruction queue, and the tokens.
// An instruction takes its tokens in one cycle and starts in the next. It retires, and pushes, in
// the first cycle from then on in which the module is not busy.
module vta_issue
  import vta_pkg::*;
  import vta_pkg_isa::*;
#(
    parameter bit HasPrev = 1,  // Without that neighbour, an instruction's flags for it are ignored.
    parameter bit HasNext = 1
) (
    input logic clk_i,
    input logic clear_i,
    input logic halt_i,   // Nothing is taken or retired.

    // From fetch
    input  logic      dispatch_i,
    input  numbered_t dispatched_i,
    output logic      full_o,

    // The token links
    output token_req_t prev_o,
    input  token_rsp_t prev_i,
    output token_req_t next_o,
    input  token_rsp_t next_i,

    // The module
    output numbered_t    upcoming_o,     // The head of the queue,
    output logic         take_o,         // which starts in the next cycle.
    output logic         start_o,
    output instruction_t instruction_o,  // From its start until the next.
    input  logic         busy_i,

    // For the supervisor and the observation port
    output logic  active_o,   // It does something in this cycle.
    output logic  pending_o,  // It has an instruction, whether or not it can go on.
    output logic  retire_o,
    output word_t index_o     // Of that instruction.
);
  numbered_t head;
  word_t index_q;
  logic empty, running_q;
  logic pop_prev, pop_next, push_prev, push_next;
  logic take, can_push, leave;

  vta_fifo #(
      .Width($bits(numbered_t)),
      .Depth(InstructionQueueDepth)
  ) u_queue (
      .clk_i,
      .clear_i,
      .push_i (dispatch_i),
      .data_i (dispatched_i),
      .full_o,
      .pop_i  (take),
      .data_o (head),
      .empty_o(empty)
  );

  assign pop_prev = HasPrev && head.instruction.pop_prev;
  assign pop_next = HasNext && head.instruction.pop_next;
  assign push_prev = HasPrev && instruction_o.push_prev;
  assign push_next = HasNext && instruction_o.push_next;

  always_comb begin
    {take, leave} = '0;
    if (!running_q && !empty) begin
      take = !halt_i && (!pop_prev || prev_i.can_pop) && (!pop_next || next_i.can_pop);
    end
    if (running_q && !busy_i) leave = can_push || halt_i;
  end

  assign can_push = (!push_prev || prev_i.can_push) && (!push_next || next_i.can_push);
  assign retire_o = leave && !halt_i;

  assign upcoming_o = head;
  assign take_o = take;
  assign prev_o = '{pop: take && pop_prev, default: retire_o && push_prev};
  assign next_o = '{pop: take && pop_next, default: retire_o && push_next};
  assign active_o = take || busy_i || leave;
  assign pending_o = running_q || !empty;
  assign index_o = running_q ? index_q : head.index;

  always_ff @(posedge clk_i) begin
    start_o   <= take && !clear_i;
    running_q <= (take || (running_q && !leave)) && !clear_i;
    if (take) begin
      instruction_o <= head.instruction;
      index_q <= head.index;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (!clear_i) begin
      if (!running_q) BusyOnlyWithAnInstruction : assert (!start_o && !busy_i);
    end
  end
`endif
endmodule

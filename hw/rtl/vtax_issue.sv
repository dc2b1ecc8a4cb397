// The front of the compute module on vtax: vta_issue, with instructions that overlap.
//
// A REDUCE starts in the cycle in which its second slot is taken. One that overlaps *leaves* with
// its last step, which frees the module, and retires DrainCycles later. It claims the places for
// its tokens as it leaves, so that nothing can hold it up after that. All other instructions leave
// and retire at once, when those before them have retired.
module vtax_issue
  import vta_pkg::*;
  import vta_pkg_isa::*;
  import vtax_pkg::*;
(
    input logic clk_i,
    input logic clear_i,  // Empties the queue, and forgets what drains.
    input logic halt_i,   // No instruction starts or retires.

    // A slot from fetch.
    input  logic      dispatch_i,
    input  numbered_t dispatched_i,
    output logic      full_o,

    // The token queues to and from load, and store.
    output token_req_t prev_o,
    input  token_rsp_t prev_i,
    output token_req_t next_o,
    input  token_rsp_t next_i,

    output numbered_t    upcoming_o,     // The head of the queue,
    output logic         take_o,         // which takes its tokens.
    output logic         start_o,
    output instruction_t instruction_o,
    output reduce_tail_t tail_o,         // Only at the start.
    input  logic         busy_i,

    output logic  active_o,        // It does something in this cycle.
    output logic  pending_o,       // It has an instruction, whether or not it can go on.
    output word_t index_o,         // Of that one, or of the one whose steps are being checked.
    output logic  retire_o,
    output word_t retire_index_o
);
  typedef struct packed {
    word_t index;
    logic  push_prev;
    logic  push_next;
  } retirement_t;

  numbered_t head;
  retirement_t current, oldest, retiring;
  word_t index_q;
  logic [DrainCycles-1:0] draining_q;  // Bit i: an instruction left i + 1 cycles ago.
  logic empty, starting_q, running_q, drained, unused_full;
  logic is_reduce, overlapping, take, awaits_tail, take_tail, can_push, leave, emerges;

  vta_fifo #(
      .Width($bits(numbered_t)),
      .Depth(InstructionQueueDepth)
  ) u_queue (
      .clk_i,
      .clear_i,
      .push_i (dispatch_i),
      .data_i (dispatched_i),
      .full_o,
      .pop_i  (take || take_tail),
      .data_o (head),
      .empty_o(empty)
  );

  // Instructions leave at least two cycles apart.
  vta_fifo #(
      .Width($bits(retirement_t)),
      .Depth(2 ** $clog2(DrainCycles / 2 + 1))
  ) u_draining (
      .clk_i,
      .clear_i,
      .push_i (leave && overlapping),
      .data_i (current),
      .full_o (unused_full),
      .pop_i  (emerges),
      .data_o (oldest),
      .empty_o(drained)
  );

  assign is_reduce = instruction_o.opcode == OpReduce;
  assign overlapping = overlaps(instruction_o);
  assign tail_o = head.instruction;
  assign upcoming_o = head;
  assign take_o = take;

  always_comb begin
    take = 1'b0;
    if (!running_q && !empty) begin
      take = !halt_i && (drained || head.instruction.opcode == OpReduce) &&
             (!head.instruction.pop_prev || prev_i.can_pop) &&
             (!head.instruction.pop_next || next_i.can_pop);
    end
  end

  assign awaits_tail = starting_q && is_reduce && empty && !halt_i;
  assign take_tail = starting_q && is_reduce && !empty && !halt_i;
  assign start_o = is_reduce ? take_tail : starting_q;

  assign current = '{
          index: take_tail ? head.index : index_q,
          push_prev: instruction_o.push_prev,
          push_next: instruction_o.push_next
      };
  assign can_push = (!current.push_prev || prev_i.can_push) &&
                    (!current.push_next || next_i.can_push);

  always_comb begin
    leave = 1'b0;
    if (running_q && !busy_i) begin
      leave = !awaits_tail && (overlapping || drained) && (can_push || halt_i);
    end
  end

  assign emerges = draining_q[DrainCycles-1];
  assign retiring = emerges ? oldest : current;
  assign retire_o = (emerges || (leave && !overlapping)) && !halt_i;
  assign retire_index_o = retiring.index;

  assign prev_o = '{
          pop: take && head.instruction.pop_prev,
          claim: leave && !halt_i && current.push_prev,
          push: retire_o && retiring.push_prev
      };
  assign next_o = '{
          pop: take && head.instruction.pop_next,
          claim: leave && !halt_i && current.push_next,
          push: retire_o && retiring.push_next
      };
  assign active_o = take || awaits_tail || busy_i || leave || !drained;
  assign pending_o = running_q || !empty;
  assign index_o = running_q || !drained ? index_q : head.index;

  always_ff @(posedge clk_i) begin
    starting_q <= (take || awaits_tail) && !clear_i;
    running_q  <= (take || (running_q && !leave)) && !clear_i;
    draining_q <= clear_i ? '0 : {draining_q[DrainCycles-2:0], leave && overlapping};
    if (take) instruction_o <= head.instruction;
    // Until the next REDUCE has started, a fault is that of the last one's last steps.
    if (take_tail || (take && head.instruction.opcode != OpReduce)) index_q <= head.index;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (!clear_i) begin
      if (!running_q) BusyOnlyWithAnInstruction : assert (!busy_i);
      if (emerges) OneRetirementACycle : assert (!leave || overlapping);
    end
  end
`endif
endmodule

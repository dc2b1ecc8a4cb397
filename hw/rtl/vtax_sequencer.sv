// Stages 1 to 3: walks the loops of a REDUCE, GEMM or ALU, and offers a step a cycle.
//
// The cycle of the start turns the instruction into a command, which stays until the next start.
// That is two cycles after the last step at the soonest, and so stages 2 and 3 may read it too.
// A row is one run of steps with two counters. One goes round the uops, and moves the sources on
// by a column. The other counts down to the step that ends a column, and moves dst on. They differ
// only with a window, where `lead` sets them apart.
module vtax_sequencer
  import vta_pkg::*;
  import vta_pkg_isa::*;
  import vtax_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         start_i,
    input  instruction_t instruction_i,
    input  reduce_tail_t tail_i,         // A REDUCE's second slot, at the start.
    output logic         walking_o,      // Stage 1 has steps to come after this cycle.
    output logic         busy_o,         // So it has, or a stage has a step.
    output logic         fault_o,        // An index lies beyond its buffer. The rest is dropped.

    // UOP's read port. Data comes a cycle later.
    output logic                uop_read_o,
    output logic  [UopBits-1:0] uop_index_o,
    input  word_t               uop_i,

    // Stage 3. The step is only taken without a stall or a fault.
    output control_t               step_o,
    output logic     [InpBits-1:0] inp_index_o,
    output logic     [WgtBits-1:0] wgt_index_o,
    input  logic                   stall_i
);
  typedef logic [10:0] scale_index_t;

  function automatic step_t plus(step_t a, step_t b);
    return '{dst: a.dst + b.dst, src: a.src + b.src, wgt: a.wgt + b.wgt};
  endfunction

  command_t command, command_q;
  step_t origin;
  logic [9:0] blocks;
  logic [5:0] first_scale;
  logic has_work;

  vtax_decoder u_decoder (
      .start_i,
      .instruction_i,
      .tail_i,
      .has_work_o(has_work),
      .command_o (command),
      .origin_o  (origin),
      .blocks_o  (blocks),
      .scale_o   (first_scale)
  );

  // Stage 1. The counters are of what is left after this step's block, row and column.
  logic running_q, begins_row_q, fetched_q;
  logic [9:0] blocks_q;
  logic [15:0] rows_q, columns_q;
  logic [16:0] uop_q, until_end_q, uop_index;
  step_t block_q, row_q, place_q;
  scale_index_t scale_q;
  operation_t operation;
  logic fetches, ends_uops, ends_column, ends_row, ends_block, ends_all;

  assign operation = command_q.operation;
  assign fetches = operation.term == TermFetched && !fetched_q;
  assign ends_uops = uop_q + 1 == command_q.uop_count;
  assign ends_column = until_end_q == 0;
  assign ends_row = ends_column && columns_q == 0;
  assign ends_block = ends_row && rows_q == 0;
  assign ends_all = ends_block && blocks_q == 0 && !fetches;

  assign uop_index = command_q.first_uop + uop_q;
  assign uop_index_o = uop_index[UopBits-1:0];
  assign uop_read_o = running_q && !stall_i;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      running_q <= has_work;
      command_q <= command;
      blocks_q <= blocks - 1;
      rows_q <= command.rows - 1;
      columns_q <= command.columns - 1;
      until_end_q <= command.lead;
      uop_q <= '0;
      begins_row_q <= 1'b1;
      fetched_q <= 1'b0;
      block_q <= origin;
      row_q <= origin;
      place_q <= origin;
      scale_q <= scale_index_t'(first_scale);
    end else if (uop_read_o && fetches) begin
      fetched_q <= 1'b1;
    end else if (uop_read_o) begin
      running_q <= !ends_all;
      fetched_q <= 1'b0;
      begins_row_q <= ends_row;
      uop_q <= ends_uops || ends_row ? '0 : uop_q + 1;
      if (ends_row) begin
        automatic step_t next_row =
            ends_block ? plus(block_q, command_q.per_block) : plus(row_q, command_q.per_row);
        until_end_q <= command_q.lead;
        columns_q <= command_q.columns - 1;
        rows_q <= (ends_block ? command_q.rows : rows_q) - 1;
        row_q <= next_row;
        place_q <= next_row;
        if (ends_block) begin
          blocks_q <= blocks_q - 1;
          block_q  <= next_row;
          scale_q  <= scale_q + scale_index_t'(command_q.scale_per_block);
        end
      end else begin
        until_end_q <= (ends_column ? command_q.uop_count : until_end_q) - 1;
        if (ends_column) begin
          columns_q   <= columns_q - 1;
          place_q.dst <= place_q.dst + command_q.per_column.dst;
        end
        if (ends_uops) begin
          place_q.src <= place_q.src + command_q.per_column.src;
          place_q.wgt <= place_q.wgt + command_q.per_column.wgt;
        end
      end
    end
    if (!rst_ni || fault_o) running_q <= 1'b0;
  end

  // Stages 2 and 3.
  control_t walked_q;
  step_t walked_place_q, offered_place_q;
  logic [32:0] rest_of_row_q;
  logic walked_bad_uop_q, walked_bad_scale_q, bad_uop_q, bad_scale_q;

  task automatic walk();
    automatic logic gives = has_window(operation) ? ends_column : !fetches;
    automatic logic is_whole = operation.is_stock || has_window(operation);
    walked_q <= '{
        operation: operation,
        scale: scale_q[ScaleBits-1:0],
        valid: 1'b1,
        begins_row: begins_row_q,
        fetches: fetches,
        gives: gives,
        opens: is_whole ? gives || fetches : uop_q == 0,
        closes: is_whole ? gives : ends_column,
        default: '0
    };
    walked_place_q <= place_q;
    rest_of_row_q <= 33'(columns_q) * 33'(command_q.uop_count) + 33'(until_end_q);
    walked_bad_uop_q <= uop_index >> UopBits != 0;
    walked_bad_scale_q <= scale_q >> ScaleBits != 0;
  endtask

  task automatic offer();
    automatic step_t uop = decode_uop(uop_i);
    automatic logic trails = rest_of_row_q < 33'(command_q.trail);
    automatic logic blank = !operation.is_stock && (trails || uop.dst != 0);
    automatic logic is_matrix = operation.term == TermMatrix;
    automatic logic has_byte = operation.result inside {OutputByte, OutputTable};
    automatic step_t entries = walked_place_q;
    entries.src += uop.src;
    if (!has_window(operation)) entries.wgt += uop.wgt;
    if (operation.is_stock) entries.dst += uop.dst;
    if (walked_q.fetches) entries.dst = entries.src;
    offered_place_q <= entries;
    step_o.entry <= entries.dst[AccBits-1:0];
    step_o.blank <= blank;
    step_o.reads_inp <= !blank && (is_matrix || has_window(operation));
    step_o.reads_wgt <= is_matrix ? !blank : operation.term == TermWindow && walked_q.gives;
    if (walked_q.closes) begin
      step_o.reads_scale <= has_byte || operation.result == OutputScaled;
      step_o.writes_early <= !is_late(operation);
      step_o.writes_late <= is_late(operation);
      step_o.writes_out <= has_byte || operation.is_stock;
    end
    bad_uop_q <= walked_bad_uop_q;
    bad_scale_q <= walked_bad_scale_q;
  endtask

  always_ff @(posedge clk_i) begin
    if (!stall_i) begin
      step_o <= walked_q;
      if (walked_q.valid) offer();
      walked_q <= '0;
      if (running_q) walk();
    end
    if (!rst_ni || fault_o) begin
      walked_q <= '0;
      step_o   <= '0;
    end
  end

  assign inp_index_o = offered_place_q.src[InpBits-1:0];
  assign wgt_index_o = offered_place_q.wgt[WgtBits-1:0];

  // What a step does not use is not checked. An index that is used is caught before it can wrap.
  assign fault_o = step_o.valid && (
      bad_uop_q ||
      ((step_o.gives || step_o.fetches) && offered_place_q.dst >> AccBits != 0) ||
      (step_o.reads_inp && offered_place_q.src >> InpBits != 0) ||
      (step_o.reads_wgt && offered_place_q.wgt >> WgtBits != 0) ||
      (step_o.reads_scale && bad_scale_q));

  assign walking_o = has_work || (running_q && !ends_all);
  assign busy_o = has_work || running_q || walked_q.valid || step_o.valid;

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (start_i) TheCommandOutlastsItsSteps : assert (!(running_q || walked_q.valid || stall_i));
      StaysAmongItsUops : assert (!running_q || uop_q < command_q.uop_count);
    end
  end
`endif
endmodule

// The pipeline that runs REDUCE, GEMM and ALU on vtax: its stages, and what a step carries through
// them. A step that is in stage 1 in cycle t is in stage n in cycle t + n - 1. Only the first three
// stages ever wait.
package vtax_pkg;
  import vta_pkg::*;
  import vta_pkg_isa::*;

  localparam int StageOffer = 3;  // After 1 has read the uop and 2 has added its offsets.
  localparam int StageInput = 4;
  localparam int StageWindow = 5;
  localparam int StageProducts = 6;  // It also reads ACC.
  localparam int StageTerm = 7;
  localparam int StageCombine = 8;  // It also reads SCALE.
  localparam int StageBias = 9;  // It also writes a sum to ACC.
  localparam int StageLow = 10;
  localparam int StageMiddle = 11;
  localparam int StageHigh = 12;
  localparam int StageShift = 13;
  localparam int StageClamp = 14;  // It also reads TABLE.
  localparam int StageWrite = 15;

  // A test holds these two to vtakit's description of the machine.
  localparam int DrainCycles = StageWrite - 1;
  // From the step that ends an entry which is written late, to the first that may begin it again.
  localparam int ReuseCycles = StageWrite - StageProducts + 1;

  typedef enum logic [2:0] {
    TermZero,
    TermMatrix,
    TermWindow,
    TermMaximum,
    TermImmediate,
    TermFetched  // What the step before it read from ACC.
  } term_e;

  // What becomes of an entry's sum. The last three reach ACC late, from the end of the pipeline.
  typedef enum logic [2:0] {
    OutputNone,
    OutputLowByte,
    OutputByte,
    OutputTable,
    OutputScaled,
    OutputProduct,
    OutputShifted
  } output_e;

  // What all steps of an instruction have in common.
  typedef struct packed {
    logic [7:0] zero_point;
    logic [7:0] seed;         // For a maximum, the cell of the window at which it begins.
    logic       is_stock;     // GEMM or ALU: its uops have a dst, and all its results reach OUT.
    logic       clear;
    logic       wide;
    logic       table_index;
    term_e      term;
    alu_op_e    combine;      // The entry with the term.
    output_e    result;
  } operation_t;

  // Any of the three instructions, as one nest of loops. Each row is a run of steps.
  typedef struct packed {
    step_t       per_block;
    step_t       per_row;
    step_t       per_column;
    logic        scale_per_block;
    logic [15:0] rows;
    logic [15:0] columns;
    logic [16:0] first_uop;
    logic [16:0] uop_count;
    logic [16:0] lead;             // The steps of a row before the one that ends its first column.
    logic [7:0]  trail;
    operation_t  operation;
  } command_t;

  // A step, or all zeros for none.
  typedef struct packed {
    operation_t           operation;
    logic [ScaleBits-1:0] scale;
    logic [AccBits-1:0]   entry;       // Of ACC and OUT.
    logic                 valid;
    logic                 blank;
    logic                 begins_row;
    logic                 fetches;     // It only reads its entry, as the next step's operand.
    logic                 gives;       // It has a term for its entry.
    logic                 opens;       // It reads its entry,
    logic                 closes;      // and this one writes it.
    // What follows from those, worked out once.
    logic                 reads_inp;
    logic                 reads_wgt;
    logic                 reads_scale;
    logic                 writes_early;
    logic                 writes_late;
    logic                 writes_out;
  } control_t;

  // Each of these looks at only some of its argument's bits.
  /* verilator lint_off UNUSEDSIGNAL */

  function automatic logic has_window(operation_t operation);
    return operation.term inside {TermWindow, TermMaximum};
  endfunction

  function automatic logic is_late(operation_t operation);
    return operation.result inside {OutputScaled, OutputProduct, OutputShifted};
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

endpackage

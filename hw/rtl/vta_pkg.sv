// The config, and the sizes and types that follow from it. Each VTA_ macro is the key of the same
// name in vta_config.json; the defaults are those of the default config. VTA_ISA is 0 for vta and 1
// for vtax.

`ifndef VTA_ISA
`define VTA_ISA 0
`endif
`ifndef VTA_LOG_BATCH
`define VTA_LOG_BATCH 0
`endif
`ifndef VTA_LOG_BLOCK
`define VTA_LOG_BLOCK 4
`endif
`ifndef VTA_LOG_UOP_BUFF_SIZE
`define VTA_LOG_UOP_BUFF_SIZE 15
`endif
`ifndef VTA_LOG_INP_BUFF_SIZE
`define VTA_LOG_INP_BUFF_SIZE 15
`endif
`ifndef VTA_LOG_WGT_BUFF_SIZE
`define VTA_LOG_WGT_BUFF_SIZE 18
`endif
`ifndef VTA_LOG_ACC_BUFF_SIZE
`define VTA_LOG_ACC_BUFF_SIZE 17
`endif
`ifndef VTA_LOG_BUS_WIDTH
`define VTA_LOG_BUS_WIDTH 6
`endif
`ifndef VTA_MAX_BURST
`define VTA_MAX_BURST 256
`endif

package vta_pkg;

  function automatic int larger(int a, int b);
    return a > b ? a : b;
  endfunction

  function automatic int smaller(int a, int b);
    return a < b ? a : b;
  endfunction

  localparam bit Extended = `VTA_ISA != 0;
  localparam int Batch = 1 << `VTA_LOG_BATCH;
  localparam int Block = 1 << `VTA_LOG_BLOCK;
  localparam int Lanes = Batch * Block;

  // Bytes of one element in memory. OUT and ACC_8BIT are as INP.
  localparam int LogUopBytes = 2;
  localparam int LogInpBytes = `VTA_LOG_BATCH + `VTA_LOG_BLOCK;
  localparam int LogWgtBytes = 2 * `VTA_LOG_BLOCK;
  localparam int LogAccBytes = LogInpBytes + 2;
  localparam int LogScaleBytes = `VTA_LOG_BLOCK + 4;
  localparam int LogTableBytes = 8;
  localparam int LogLargestBytes =
      larger(larger(LogWgtBytes, LogAccBytes), larger(LogScaleBytes, LogTableBytes));

  // Bits of an index into each buffer. OUT is as deep as ACC.
  localparam int UopBits = `VTA_LOG_UOP_BUFF_SIZE - LogUopBytes;
  localparam int InpBits = `VTA_LOG_INP_BUFF_SIZE - LogInpBytes;
  localparam int WgtBits = `VTA_LOG_WGT_BUFF_SIZE - LogWgtBytes;
  localparam int AccBits = `VTA_LOG_ACC_BUFF_SIZE - LogAccBytes;
  localparam int ScaleBits = 5;
  localparam int TableBits = 1;

  localparam int LogBeatBytes = `VTA_LOG_BUS_WIDTH - 3;
  localparam int BeatBytes = 1 << LogBeatBytes;
  localparam int MaxBurst = `VTA_MAX_BURST;
  // TABLE is written a beat at a time.
  localparam int TableRowBits = TableBits + LogTableBytes - LogBeatBytes;

  // How many elements one beat can bring, and so how many entries a buffer takes in one cycle.
  localparam int UopWays = larger(1, BeatBytes >> LogUopBytes);
  localparam int InpWays = larger(1, BeatBytes >> LogInpBytes);
  localparam int WgtWays = larger(1, BeatBytes >> LogWgtBytes);
  localparam int AccWays = InpWays;
  localparam int ScaleWays = larger(1, BeatBytes >> LogScaleBytes);

  // The modules, as indices.
  localparam int Load = 0, Compute = 1, Store = 2, Fetch = 3;

  // A test holds these, and the enums below, to vtakit's description of the machine.
  localparam int InstructionQueueDepth = 512;
  localparam int TokenQueueDepth = 1024;
  localparam int FetchBatch = 16;
  localparam int MaxPendingBursts = 16;
  localparam int MaxPendingBeats = 256;

  typedef logic [31:0] word_t;
  typedef logic [8*BeatBytes-1:0] beat_t;
  typedef logic [Batch-1:0][Block-1:0][7:0] inp_t;
  typedef logic [Block-1:0][Block-1:0][7:0] wgt_t;
  typedef logic [Lanes-1:0][31:0] acc_t;
  typedef logic [Lanes-1:0][7:0] out_t;
  typedef logic [Block-1:0][127:0] scale_t;
  typedef logic [255:0][7:0] table_t;

  // What SCALE keeps of a channel.
  typedef struct packed {
    logic [7:0] max;
    logic [7:0] min;
    logic [7:0] zero_point;
    logic       twice;
    logic       unused;
    logic [5:0] shift;
  } rounding_t;
  typedef struct packed {
    rounding_t rounding;
    word_t     multiplier;
    word_t     bias;
  } channel_t;

  // An entry of any buffer, with room to see that it is past the end.
  typedef logic [17:0] entry_t;
  // A count of bytes within one transfer.
  typedef logic [16+LogLargestBytes:0] bytes_t;
  typedef logic [$clog2(LogLargestBytes+1)-1:0] log_bytes_t;
  // A byte within a beat.
  typedef logic [LogBeatBytes-1:0] offset_t;
  // With bit 32 it is out of reach: past 4 GiB, or from a base that is not a whole beat.
  typedef logic [32:0] address_t;

  typedef enum logic [2:0] {
    FaultNone,
    FaultIllegalInstruction,
    FaultBufferRange,
    FaultDramRange,
    FaultDeadlock,
    FaultNoFinish
  } fault_e;

  // The addresses of the slave port.
  typedef enum logic [15:0] {
    RegControl = 'h00,
    RegCycles = 'h04,
    RegCount = 'h08,
    RegStream = 'h0c,
    RegUopBase = 'h10,
    RegInpBase = 'h14,
    RegWgtBase = 'h18,
    RegAccBase = 'h1c,
    RegOutBase = 'h20,
    RegSteps = 'h24,
    RegFault = 'h28,
    RegFaultIndex = 'h2c,
    RegIrqEnable = 'h30,
    RegIrqPending = 'h34
  } register_e;

  // What the host sets before a launch.
  typedef struct packed {
    word_t count;
    word_t stream;
    word_t uop_base;
    word_t inp_base;
    word_t wgt_base;
    word_t acc_base;
    word_t out_base;
  } launch_t;

  // A transfer as it lies in memory, in bytes.
  typedef struct packed {
    address_t    address;
    logic [15:0] count;
    bytes_t      last_byte;  // Of a row: its length less one.
    bytes_t      stride;
  } rows_t;

  // The same in its buffer, in entries and with the pads. The sides are in the order of their walk.
  localparam int Top = 0, Left = 1, Bottom = 2, Right = 3;
  typedef logic [32:0] past_end_t;
  typedef struct packed {
    entry_t          first;
    past_end_t       past_end;
    entry_t          width;
    logic [3:0][3:0] pads;
    logic [3:0]      sides;     // Those that have any entries.
  } frame_t;

  // A LOAD or a STORE, decoded.
  typedef struct packed {
    logic       has_data;
    rows_t      rows;
    frame_t     frame;
    log_bytes_t log_bytes;  // Of one element.
    bytes_t     pitch;      // The frame's width, in bytes.
    entry_t     depth;      // Of the buffer.
  } transfer_t;

  // A module's side of a token queue in each direction.
  typedef struct packed {
    logic pop;
    logic claim;  // A place for a push, in its cycle or before.
    logic push;
  } token_req_t;
  typedef struct packed {
    logic can_pop;
    logic can_push;
  } token_rsp_t;

  typedef struct packed {
    logic       valid;
    word_t      address;
    logic [7:0] len;  // Beats less one, as AXI counts.
  } burst_t;

  // A beat for one module. The data is shared by all.
  typedef struct packed {
    logic valid;
    logic last;
    logic error;
  } read_rsp_t;

  // Which bytes of a beat belong to a transfer, and where in the buffer they go or come from.
  typedef struct packed {
    offset_t first;
    offset_t last;
    bytes_t  position;  // Of the first.
  } span_t;

  // One cycle of a LOAD: a pad, or else a beat.
  typedef struct packed {
    logic   valid;
    logic   pad;
    entry_t pad_entry;
    span_t  span;
  } fill_t;

  // The entries of one step of a loop nest.
  typedef struct packed {
    entry_t dst;
    entry_t src;
    entry_t wgt;
  } step_t;

endpackage

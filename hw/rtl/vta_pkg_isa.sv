// The instruction set: where the fields lie, and what they say. A test holds the codes and the
// positions to vtakit's tables.
//
// Every choice by opcode, memory type or ALU operation is a `unique0 case` that names all members
// of the enum and has no default, so that Verilator finds one which lacks a new member. Other codes
// match nothing. Fetch refuses them, and so their results are left to synthesis as 'x.
package vta_pkg_isa;
  import vta_pkg::*;

  typedef enum logic [2:0] {
    OpLoad = 0,
    OpStore = 1,
    OpGemm = 2,
    OpFinish = 3,
    OpAlu = 4,
    OpReduce = 5
  } opcode_e;

  typedef enum logic [2:0] {
    MemUop = 0,
    MemWgt = 1,
    MemInp = 2,
    MemAcc = 3,
    MemOut = 4,
    MemAcc8bit = 5,
    MemScale = 6,
    MemTable = 7
  } memory_e;

  typedef enum logic [2:0] {
    AluMin = 0,
    AluMax = 1,
    AluAdd = 2,
    AluShr = 3,
    AluMul = 4
  } alu_op_e;

  typedef enum logic [2:0] {
    KindMatrix = 0,
    KindWindow = 1,
    KindMaximum = 2,
    KindProduct = 3
  } kind_e;

  typedef enum logic [1:0] {
    ResultSum = 0,
    ResultScaled = 1,
    ResultByte = 2,
    ResultTable = 3
  } result_e;

  // One lane's result. `a` is ACC[dst], and `b` is ACC[src] or the immediate. On vtax, `a` goes on
  // to the output stage to be shifted or multiplied.
  function automatic int operate(alu_op_e op, int a, int b);
    automatic logic [4:0] left = -b[4:0];
    unique0 case (op)
      AluMin: return a < b ? a : b;
      AluMax: return a > b ? a : b;
      AluAdd: return a + b;
      AluShr: return Extended ? a : b < 0 ? a << left : a >>> b[4:0];
      AluMul: return Extended ? a : a * b;
    endcase
    return 'x;
  endfunction

  // Laid out as LOAD and STORE, which are the same in every config.
  typedef struct packed {
    logic [3:0]  pad_right;
    logic [3:0]  pad_left;
    logic [3:0]  pad_bottom;
    logic [3:0]  pad_top;
    logic [15:0] x_stride;
    logic [15:0] x_size;
    logic [15:0] y_size;
    logic [5:0]  unused;
    word_t       dram_base;
    logic [15:0] sram_base;
    memory_e     memory;
    logic        push_next;
    logic        push_prev;
    logic        pop_next;
    logic        pop_prev;
    opcode_e     opcode;
  } instruction_t;

  // The two slots of a REDUCE.
  typedef struct packed {
    logic [7:0]  trail;
    logic [7:0]  lead;
    logic [15:0] columns;
    logic [15:0] rows;
    logic [5:0]  scale;
    logic [9:0]  blocks;
    logic [7:0]  taps;
    logic [7:0]  zero_point;
    logic        spare_high;
    logic        scale_per_block;
    logic        src_per_block;
    logic [12:0] uop_count;
    logic [15:0] uop_bgn;
    logic        spare_low;
    logic        table_index;
    result_e     result;
    logic        wide;
    logic        clear;
    kind_e       kind;
    logic        push_next;
    logic        push_prev;
    logic        pop_next;
    logic        pop_prev;
    opcode_e     opcode;
  } reduce_t;
  typedef struct packed {
    logic [15:0] wgt_block;
    logic [15:0] src_column;
    logic [15:0] src_row;
    logic [15:0] src;
    logic [15:0] wgt;
    logic [15:0] dst_column;
    logic [15:0] dst_row;
    logic [15:0] dst;
  } reduce_tail_t;

  // A LOAD's rows and columns, with its pads.
  typedef struct packed {
    logic [16:0] height;
    logic [16:0] width;
  } extent_t;

  // A slot in a queue, with the index of its instruction.
  typedef struct packed {
    extent_t      extent;
    word_t        index;
    instruction_t instruction;
  } numbered_t;

  // Where a field goes that follows bit `after` - 1: none straddles bit 64.
  function automatic int place(int after, int bits);
    return after < 64 && after + bits > 64 ? 64 : after;
  endfunction

  // Whether the fields of GEMM, ALU and uops have room for every buffer's whole index.
  function automatic bit format_holds_config();
    automatic int loops = place(9 + 2 * UopBits + 14, 14) + 14;
    automatic int dst = place(place(loops, AccBits) + AccBits, AccBits) + AccBits;
    automatic int inp = place(place(dst, InpBits) + InpBits, InpBits) + InpBits;
    automatic int gemm = place(place(inp, WgtBits) + WgtBits, WgtBits) + WgtBits;
    automatic int src = place(place(dst, AccBits) + AccBits, AccBits) + AccBits;
    automatic int alu = place(place(src, 3) + 4, 16) + 16;
    return gemm <= 128 && alu <= 128 && AccBits + larger(AccBits, InpBits) + WgtBits <= 32;
  endfunction

  // If not, which only vtax allows, they are no wider than in the default config.
  localparam bit Capped = Extended && !format_holds_config();
  localparam int UopFieldBits = Capped ? smaller(UopBits, 13) : UopBits;
  localparam int InpFieldBits = Capped ? smaller(InpBits, 11) : InpBits;
  localparam int WgtFieldBits = Capped ? smaller(WgtBits, 10) : WgtBits;
  localparam int AccFieldBits = Capped ? smaller(AccBits, 11) : AccBits;

  // GEMM and ALU.
  localparam int ResetAt = 7;
  localparam int UopBeginAt = 8;
  localparam int UopEndAt = UopBeginAt + UopFieldBits;
  localparam int IterOutAt = UopEndAt + UopFieldBits + 1;
  localparam int IterInAt = place(IterOutAt + 14, 14);
  localparam int DstOuterAt = place(IterInAt + 14, AccFieldBits);
  localparam int DstInnerAt = place(DstOuterAt + AccFieldBits, AccFieldBits);

  localparam int InpOuterAt = place(DstInnerAt + AccFieldBits, InpFieldBits);
  localparam int InpInnerAt = place(InpOuterAt + InpFieldBits, InpFieldBits);
  localparam int WgtOuterAt = place(InpInnerAt + InpFieldBits, WgtFieldBits);
  localparam int WgtInnerAt = place(WgtOuterAt + WgtFieldBits, WgtFieldBits);

  localparam int SrcOuterAt = place(DstInnerAt + AccFieldBits, AccFieldBits);
  localparam int SrcInnerAt = place(SrcOuterAt + AccFieldBits, AccFieldBits);
  localparam int AluOpAt = place(SrcInnerAt + AccFieldBits, $bits(alu_op_e));
  localparam int UseImmAt = AluOpAt + $bits(alu_op_e);
  localparam int ImmAt = place(UseImmAt + 1, 16);

  // A uop, whose dst is at bit 0.
  localparam int UopSrcBits = larger(AccFieldBits, InpFieldBits);
  localparam int UopSrcAt = AccFieldBits;
  localparam int UopWgtAt = UopSrcAt + UopSrcBits;

  // Each of these looks at only some of an instruction's bits.
  /* verilator lint_off UNUSEDSIGNAL */

  function automatic step_t decode_uop(word_t bits);
    return '{
        dst: entry_t'(bits[0+:AccFieldBits]),
        src: entry_t'(bits[UopSrcAt+:UopSrcBits]),
        wgt: entry_t'(bits[UopWgtAt+:WgtFieldBits])
    };
  endfunction

  function automatic logic is_loadable(memory_e memory);
    unique0 case (memory)
      MemUop, MemWgt, MemInp, MemAcc, MemAcc8bit: return 1'b1;
      MemScale, MemTable: return Extended;
      MemOut: ;
    endcase
    return 1'b0;
  endfunction

  // Such a LOAD is one row without pads.
  function automatic logic loads_one_row(memory_e memory);
    return memory == MemUop || (Extended && memory inside {MemScale, MemTable});
  endfunction

  function automatic logic is_assigned(alu_op_e op);
    unique0 case (op)
      AluMin, AluMax, AluAdd, AluShr, AluMul: return 1'b1;
    endcase
    return 1'b0;
  endfunction

  function automatic logic is_legal_reduce(reduce_t reduce);
    if (reduce.spare_low || reduce.spare_high) return 1'b0;
    unique0 case (reduce.kind)
      KindMatrix, KindWindow: return 1'b1;
      KindMaximum: return reduce.taps != 0 && int'(reduce.taps) <= Block;
      KindProduct: return !reduce.clear && reduce.result == ResultSum;
    endcase
    return 1'b0;
  endfunction

  // Of an instruction's first slot.
  function automatic logic is_legal(instruction_t instruction);
    unique0 case (instruction.opcode)
      OpLoad: return is_loadable(instruction.memory);
      OpAlu: return is_assigned(alu_op_e'(instruction[AluOpAt+:$bits(alu_op_e)]));
      OpReduce: return Extended && is_legal_reduce(instruction);
      OpStore, OpGemm, OpFinish: return 1'b1;
    endcase
    return 1'b0;
  endfunction

  // Whether the next instruction may start while this one drains.
  function automatic logic overlaps(reduce_t reduce);
    return reduce.opcode == OpReduce && reduce.kind != KindProduct && reduce.result != ResultScaled;
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

endpackage

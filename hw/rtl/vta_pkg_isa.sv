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
    OpAlu = 4
  } opcode_e;

  typedef enum logic [2:0] {
    MemUop = 0,
    MemWgt = 1,
    MemInp = 2,
    MemAcc = 3,
    MemOut = 4,
    MemAcc8bit = 5
  } memory_e;

  typedef enum logic [2:0] {
    AluMin = 0,
    AluMax = 1,
    AluAdd = 2,
    AluShr = 3,
    AluMul = 4
  } alu_op_e;

  // One lane's result. `a` is ACC[dst], and `b` is ACC[src] or the immediate.
  function automatic int operate(alu_op_e op, int a, int b);
    automatic logic [4:0] left = -b[4:0];
    unique0 case (op)
      AluMin: return a < b ? a : b;
      AluMax: return a > b ? a : b;
      AluAdd: return a + b;
      AluShr: return b < 0 ? a << left : a >>> b[4:0];
      AluMul: return a * b;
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

  typedef struct packed {
    word_t        index;
    instruction_t instruction;
  } numbered_t;

  // Where a field goes that follows bit `after` - 1: none straddles bit 64.
  function automatic int place(int after, int bits);
    return after < 64 && after + bits > 64 ? 64 : after;
  endfunction

  // GEMM and ALU.
  localparam int ResetAt = 7;
  localparam int UopBeginAt = 8;
  localparam int UopEndAt = UopBeginAt + UopBits;
  localparam int IterOutAt = UopEndAt + UopBits + 1;
  localparam int IterInAt = place(IterOutAt + 14, 14);
  localparam int DstOuterAt = place(IterInAt + 14, AccBits);
  localparam int DstInnerAt = place(DstOuterAt + AccBits, AccBits);

  localparam int InpOuterAt = place(DstInnerAt + AccBits, InpBits);
  localparam int InpInnerAt = place(InpOuterAt + InpBits, InpBits);
  localparam int WgtOuterAt = place(InpInnerAt + InpBits, WgtBits);
  localparam int WgtInnerAt = place(WgtOuterAt + WgtBits, WgtBits);

  localparam int SrcOuterAt = place(DstInnerAt + AccBits, AccBits);
  localparam int SrcInnerAt = place(SrcOuterAt + AccBits, AccBits);
  localparam int AluOpAt = place(SrcInnerAt + AccBits, $bits(alu_op_e));
  localparam int UseImmAt = AluOpAt + $bits(alu_op_e);
  localparam int ImmAt = place(UseImmAt + 1, 16);

  // A uop, whose dst is at bit 0.
  localparam int UopSrcBits = larger(AccBits, InpBits);
  localparam int UopSrcAt = AccBits;
  localparam int UopWgtAt = UopSrcAt + UopSrcBits;

  // Each of these looks at only some of an instruction's bits.
  /* verilator lint_off UNUSEDSIGNAL */

  function automatic step_t decode_uop(word_t bits);
    return '{
        dst: entry_t'(bits[0+:AccBits]),
        src: entry_t'(bits[UopSrcAt+:UopSrcBits]),
        wgt: entry_t'(bits[UopWgtAt+:WgtBits])
    };
  endfunction

  function automatic logic is_loadable(memory_e memory);
    unique0 case (memory)
      MemUop, MemWgt, MemInp, MemAcc, MemAcc8bit: return 1'b1;
      MemOut: ;
    endcase
    return 1'b0;
  endfunction

  function automatic logic is_assigned(alu_op_e op);
    unique0 case (op)
      AluMin, AluMax, AluAdd, AluShr, AluMul: return 1'b1;
    endcase
    return 1'b0;
  endfunction

  function automatic logic is_legal(instruction_t instruction);
    unique0 case (instruction.opcode)
      OpLoad: return is_loadable(instruction.memory);
      OpAlu: return is_assigned(alu_op_e'(instruction[AluOpAt+:$bits(alu_op_e)]));
      OpStore, OpGemm, OpFinish: return 1'b1;
    endcase
    return 1'b0;
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

endpackage

// Says a REDUCE, GEMM or ALU in the sequencer's terms. The outputs mean nothing without a start.
module vtax_decoder
  import vta_pkg::*;
  import vta_pkg_isa::*;
  import vtax_pkg::*;
(
    input logic         start_i,
    input instruction_t instruction_i,
    input reduce_tail_t tail_i,         // A REDUCE's second slot.

    output logic           has_work_o,  // None of its loops is empty.
    output command_t       command_o,
    // Where the loops begin, and the count of the outermost.
    output step_t          origin_o,
    output logic     [5:0] scale_o,
    output logic     [9:0] blocks_o
);
  // The flags and the spare bits are not the decoder's business.
  /* verilator lint_off UNUSEDSIGNAL */
  reduce_t reduce;
  /* verilator lint_on UNUSEDSIGNAL */

  assign reduce = instruction_i;

  always_comb begin
    automatic logic [16:0] uop_end = 17'(instruction_i[UopEndAt+:UopFieldBits+1]);
    automatic operation_t operation = '0;
    {has_work_o, origin_o, scale_o, blocks_o} = '0;
    command_o = '0;
    operation.combine = AluAdd;

    if (start_i && instruction_i.opcode == OpReduce) begin
      origin_o = '{entry_t'(tail_i.dst), entry_t'(tail_i.src), entry_t'(tail_i.wgt)};
      scale_o = reduce.scale;
      blocks_o = reduce.blocks;
      command_o.per_block = '{1, entry_t'(reduce.src_per_block), entry_t'(tail_i.wgt_block)};
      command_o.per_row = '{entry_t'(tail_i.dst_row), entry_t'(tail_i.src_row), '0};
      command_o.per_column = '{entry_t'(tail_i.dst_column), entry_t'(tail_i.src_column), '0};
      command_o.scale_per_block = reduce.scale_per_block;
      command_o.rows = reduce.rows;
      command_o.columns = reduce.columns;
      command_o.first_uop = 17'(reduce.uop_bgn);
      command_o.uop_count = 17'(reduce.uop_count);
      has_work_o = reduce.blocks != 0 && reduce.uop_count != 0;

      operation.zero_point = reduce.zero_point;
      operation.clear = reduce.clear;
      operation.wide = reduce.wide;
      operation.table_index = reduce.table_index;
      unique case (reduce.result)
        ResultSum: operation.result = OutputNone;
        ResultScaled: operation.result = OutputScaled;
        ResultByte: operation.result = OutputByte;
        ResultTable: operation.result = OutputTable;
      endcase
      unique0 case (reduce.kind)
        KindMatrix: operation.term = TermMatrix;
        KindWindow: operation.term = TermWindow;
        KindMaximum: begin
          operation.term = TermMaximum;
          if (!reduce.clear) operation.combine = AluMax;
          operation.seed = 8'(Block) - reduce.taps;
        end
        KindProduct: begin
          operation.term = TermWindow;
          operation.combine = AluMul;
          operation.result = OutputProduct;
        end
      endcase
    end else if (start_i) begin
      blocks_o = 1;
      command_o.per_row.dst = entry_t'(instruction_i[DstOuterAt+:AccFieldBits]);
      command_o.per_column.dst = entry_t'(instruction_i[DstInnerAt+:AccFieldBits]);
      command_o.rows = 16'(instruction_i[IterOutAt+:14]);
      command_o.columns = 16'(instruction_i[IterInAt+:14]);
      command_o.first_uop = 17'(instruction_i[UopBeginAt+:UopFieldBits]);
      command_o.uop_count = uop_end - command_o.first_uop;
      has_work_o = uop_end > command_o.first_uop;

      operation.is_stock = 1'b1;
      operation.result = OutputLowByte;
      unique0 case (instruction_i.opcode)
        OpGemm: begin
          command_o.per_row.src = entry_t'(instruction_i[InpOuterAt+:InpFieldBits]);
          command_o.per_column.src = entry_t'(instruction_i[InpInnerAt+:InpFieldBits]);
          command_o.per_row.wgt = entry_t'(instruction_i[WgtOuterAt+:WgtFieldBits]);
          command_o.per_column.wgt = entry_t'(instruction_i[WgtInnerAt+:WgtFieldBits]);
          operation.clear = instruction_i[ResetAt];
          operation.term = instruction_i[ResetAt] ? TermZero : TermMatrix;
        end
        OpAlu: begin
          command_o.per_row.src = entry_t'(instruction_i[SrcOuterAt+:AccFieldBits]);
          command_o.per_column.src = entry_t'(instruction_i[SrcInnerAt+:AccFieldBits]);
          operation.term = instruction_i[UseImmAt] ? TermImmediate : TermFetched;
          operation.combine = alu_op_e'(instruction_i[AluOpAt+:$bits(alu_op_e)]);
          if (operation.combine == AluShr) operation.result = OutputShifted;
          if (operation.combine == AluMul) operation.result = OutputProduct;
        end
        OpLoad, OpStore, OpFinish, OpReduce: ;
      endcase
    end

    if (start_i) begin
      has_work_o &= command_o.rows != 0 && command_o.columns != 0;
      command_o.lead = has_window(operation) ? 17'(reduce.lead) : command_o.uop_count - 1;
      command_o.trail = has_window(operation) ? reduce.trail : '0;
      command_o.operation = operation;
    end
  end
endmodule

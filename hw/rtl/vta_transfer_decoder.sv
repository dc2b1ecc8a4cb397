// Works out the geometry of a LOAD or a STORE in the cycle in which it takes its tokens, so that the
// transfer starts from registers and yet loses no cycle. Fetch has already added the pads to the
// sizes; this multiplies them, and turns elements into bytes.
module vta_transfer_decoder
  import vta_pkg::*;
  import vta_pkg_isa::*;
#(
    parameter int Unit = Load  // Whose instructions: Load, Compute or Store.
) (
    input logic clk_i,

    // Each module needs only some of the bases, and of an instruction's fields.
    /* verilator lint_off UNUSEDSIGNAL */
    input launch_t settings_i,

    // The head of the module's queue
    input logic      take_i,
    input numbered_t upcoming_i,
    /* verilator lint_on UNUSEDSIGNAL */

    output transfer_t transfer_o  // From the next cycle, until the next transfer is taken.
);
  typedef struct packed {
    word_t      base;
    log_bytes_t log_bytes;  // Of one element.
    entry_t     depth;      // Of the buffer.
  } format_t;

  // Each of these looks at only some of its arguments' bits.
  /* verilator lint_off UNUSEDSIGNAL */

  function automatic format_t format_at(word_t base, int log_bytes, int index_bits);
    return '{base, log_bytes_t'(log_bytes), entry_t'(1 << index_bits)};
  endfunction

  // Fetch sends each type to one module only.
  function automatic format_t format_of(memory_e memory);
    automatic word_t acc_base = settings_i.acc_base;
    automatic format_t format = 'x;
    unique0 case (memory)
      MemUop: if (Unit == Compute) format = format_at(settings_i.uop_base, LogUopBytes, UopBits);
      MemAcc: if (Unit == Compute) format = format_at(acc_base, LogAccBytes, AccBits);
      MemAcc8bit: if (Unit == Compute) format = format_at(acc_base, LogInpBytes, AccBits);
      MemInp: if (Unit == Load) format = format_at(settings_i.inp_base, LogInpBytes, InpBits);
      MemWgt: if (Unit == Load) format = format_at(settings_i.wgt_base, LogWgtBytes, WgtBits);
      MemScale: if (Unit == Load && Extended) format = format_at(acc_base, LogScaleBytes, ScaleBits);
      MemTable: if (Unit == Load && Extended) format = format_at(acc_base, LogTableBytes, TableBits);
      MemOut: if (Unit == Store) format = format_at(settings_i.out_base, LogInpBytes, AccBits);
    endcase
    return format;
  endfunction

  function automatic address_t address_of(word_t base, word_t element, log_bytes_t log_bytes);
    automatic logic [63:0] offset = 64'(element) << log_bytes;
    automatic address_t sum = address_t'(base) + address_t'(offset[31:0]);
    return {sum[32] || offset[63:32] != 0 || offset_t'(base) != 0, sum[31:0]};
  endfunction

  function automatic transfer_t decode(instruction_t instruction, extent_t padded_extent);
    // A STORE's memory type and pads are ignored.
    automatic memory_e memory = Unit == Store ? MemOut : instruction.memory;
    automatic format_t format = format_of(memory);
    automatic logic has_pads = Unit != Store && !loads_one_row(memory);
    automatic logic has_columns = instruction.x_size != 0;
    automatic logic has_rows = instruction.y_size != 0;
    automatic extent_t extent = padded_extent;
    automatic transfer_t transfer;

    if (Unit == Store) extent = '{17'(instruction.y_size), 17'(instruction.x_size)};

    transfer.has_data = has_columns && has_rows;
    transfer.rows = '{
        address: address_of(format.base, instruction.dram_base, format.log_bytes),
        count: loads_one_row(memory) ? 1 : instruction.y_size,
        last_byte: (bytes_t'(instruction.x_size) << format.log_bytes) - 1,
        stride: bytes_t'(instruction.x_stride) << format.log_bytes
    };

    transfer.frame.first = entry_t'(instruction.sram_base);
    transfer.frame.width = entry_t'(extent.width);
    transfer.frame.past_end =
        past_end_t'(instruction.sram_base) + past_end_t'(extent.height) * past_end_t'(extent.width);
    transfer.frame.pads = '0;
    if (has_pads) begin
      transfer.frame.pads[Top] = instruction.pad_top;
      transfer.frame.pads[Left] = instruction.pad_left;
      transfer.frame.pads[Bottom] = instruction.pad_bottom;
      transfer.frame.pads[Right] = instruction.pad_right;
    end
    for (int side = Top; side <= Right; side++) begin
      transfer.frame.sides[side] =
          transfer.frame.pads[side] != 0 && has_columns && (has_rows || side inside {Top, Bottom});
    end

    transfer.log_bytes = format.log_bytes;
    transfer.pitch = bytes_t'(extent.width) << format.log_bytes;
    transfer.depth = format.depth;
    return transfer;
  endfunction

  /* verilator lint_on UNUSEDSIGNAL */

  always_ff @(posedge clk_i) begin
    if (take_i && (Unit != Compute || upcoming_i.instruction.opcode == OpLoad)) begin
      transfer_o <= decode(upcoming_i.instruction, upcoming_i.extent);
    end
  end
endmodule

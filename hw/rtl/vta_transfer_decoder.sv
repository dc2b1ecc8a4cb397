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

  /* verilator lint_off UNUSEDSIGNAL */
  function automatic format_t format_at(word_t base, int log_bytes, int index_bits);
    /* verilator lint_on UNUSEDSIGNAL */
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

  always_ff @(posedge clk_i) begin
    if (take_i && (Unit != Compute || upcoming_i.instruction.opcode == OpLoad)) begin
      /* verilator lint_off UNUSEDSIGNAL */
      automatic instruction_t next = upcoming_i.instruction;
      /* verilator lint_on UNUSEDSIGNAL */
      // A STORE's memory type and pads are ignored.
      automatic memory_e memory = Unit == Store ? MemOut : next.memory;
      automatic extent_t extent =
          Unit == Store ? {17'(next.y_size), 17'(next.x_size)} : upcoming_i.extent;
      automatic logic [3:0][3:0] pads = Unit == Store || loads_one_row(memory) ? '0 :
          {next.pad_right, next.pad_bottom, next.pad_left, next.pad_top};
      automatic format_t format = format_of(memory);
      automatic logic has_data = next.x_size != 0 && next.y_size != 0;

      transfer_o.has_data <= has_data;
      transfer_o.rows.address <= address_of(format.base, next.dram_base, format.log_bytes);
      transfer_o.rows.count <= loads_one_row(memory) ? 1 : next.y_size;
      transfer_o.rows.last_byte <= (bytes_t'(next.x_size) << format.log_bytes) - 1;
      transfer_o.rows.stride <= bytes_t'(next.x_stride) << format.log_bytes;

      transfer_o.frame.first <= entry_t'(next.sram_base);
      transfer_o.frame.past_end <=
          past_end_t'(next.sram_base) + past_end_t'(extent.height) * past_end_t'(extent.width);
      transfer_o.frame.width <= entry_t'(extent.width);
      transfer_o.frame.pads <= pads;
      transfer_o.frame.sides[Top] <= pads[Top] != 0 && next.x_size != 0;
      transfer_o.frame.sides[Left] <= pads[Left] != 0 && has_data;
      transfer_o.frame.sides[Bottom] <= pads[Bottom] != 0 && next.x_size != 0;
      transfer_o.frame.sides[Right] <= pads[Right] != 0 && has_data;

      transfer_o.log_bytes <= format.log_bytes;
      transfer_o.pitch <= bytes_t'(extent.width) << format.log_bytes;
      transfer_o.depth <= format.depth;
    end
  end
endmodule

// Turns a LOAD's beats and pads into writes of whole elements, a cycle later. An element takes
// several beats, or a beat holds several elements.
module vta_unpacker
  import vta_pkg::*;
#(
    parameter  int LogBytes = 0,  // Of an element.
    parameter  int Bits     = 1,  // Of the buffer's index.
    localparam int Ways     = larger(1, BeatBytes >> LogBytes),
    localparam int Beats    = larger(1, (1 << LogBytes) / BeatBytes)
) (
    input logic clk_i,

    // From the loader and the read port
    input logic  select_i,  // The LOAD is of this type.
    input fill_t fill_i,
    input beat_t beat_i,

    // The buffer's write port
    output logic  [ Ways-1:0] write_o,  // Bit j: entry index + j gets element j.
    output logic  [ Bits-1:0] index_o,
    output beat_t [Beats-1:0] data_o
);
  always_ff @(posedge clk_i) begin
    write_o <= '0;
    if (select_i && fill_i.valid) begin
      automatic int beat = int'(bytes_t'(fill_i.span.position >> LogBeatBytes)) & (Beats - 1);
      automatic int first = int'(fill_i.span.first) >> LogBytes;
      automatic int more = int'(offset_t'(fill_i.span.last - fill_i.span.first)) >> LogBytes;
      if (fill_i.pad) begin
        write_o <= 1;
        index_o <= Bits'(fill_i.pad_entry);
        for (int i = 0; i < Beats; i++) data_o[i] <= '0;
      end else begin
        write_o <= Beats > 1 ? Ways'(beat == Beats - 1) : ~({Ways{1'b1}} << 1 << more);
        index_o <= Bits'(fill_i.span.position >> LogBytes);
        data_o[beat] <= beat_i >> (8 * first << LogBytes);
      end
    end
  end
endmodule

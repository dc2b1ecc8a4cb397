// The SCALE buffer, which is wide and shallow, and so meant for LUT RAM. Timing is that of vta_ram.
module vtax_scales
  import vta_pkg::*;
(
    input logic clk_i,

    input logic [ScaleWays-1:0] write_i,  // Bit j: entry index + j gets element j.
    input logic [ScaleBits-1:0] write_index_i,
    // A channel's last bytes are not kept.
    /* verilator lint_off UNUSEDSIGNAL */
    input scale_t [ScaleWays-1:0] write_data_i,
    /* verilator lint_on UNUSEDSIGNAL */

    input  logic                     read_i,
    input  logic     [ScaleBits-1:0] read_index_i,
    output channel_t [    Block-1:0] read_data_o
);
  (* ram_style = "distributed" *) channel_t [Block-1:0] entries_q[2**ScaleBits];

  always_ff @(posedge clk_i) begin
    if (read_i) read_data_o <= entries_q[read_index_i];
    for (int way = 0; way < ScaleWays; way++) begin
      if (write_i[way]) begin
        automatic channel_t [Block-1:0] channels;
        for (int n = 0; n < Block; n++) channels[n] = write_data_i[way][n][$bits(channel_t)-1:0];
        entries_q[write_index_i+ScaleBits'(way)] <= channels;
      end
    end
  end
endmodule

// The read channels of the memory port, shared by three modules. The lowest number goes first, and
// is the burst's ID. Data is always taken, since no module asks for more than it has room for.
module vta_read_port
  import vta_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    // The modules
    input  burst_t    burst_i[3],
    output logic      grant_o[3],  // The burst is on AR from the next cycle.
    output read_rsp_t read_o [3],  // A cycle after the beat was on R,
    output beat_t     beat_o,      // as is its data.

    // AXI's AR
    output burst_t       ar_o,
    output logic   [1:0] ar_id_o,
    input  logic         ar_ready_i,

    // AXI's R
    input logic        r_valid_i,
    input logic  [1:0] r_id_i,
    input beat_t       r_data_i,
    input logic        r_last_i,
    input logic        r_error_i
);
  logic [1:0] winner;
  logic free;

  assign winner = burst_i[0].valid ? 0 : burst_i[1].valid ? 1 : 2;
  assign free   = !ar_o.valid || ar_ready_i;

  for (genvar id = 0; id < 3; id++) begin : g_module
    assign grant_o[id] = free && winner == id && burst_i[id].valid;

    always_ff @(posedge clk_i) begin
      read_o[id] <= '{valid: rst_ni && r_valid_i && r_id_i == id, last: r_last_i, error: r_error_i};
    end
  end

  always_ff @(posedge clk_i) begin
    if (free) begin
      ar_o <= burst_i[winner];
      ar_id_o <= winner;
    end
    beat_o <= r_data_i;
    if (!rst_ni) ar_o.valid <= 1'b0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      EveryBeatHasAModule : assert (!r_valid_i || r_id_i != 3);
    end
  end
`endif
endmodule

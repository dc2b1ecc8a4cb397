// The read channels of the memory port, shared by three modules. The lowest number goes first, and
// is the burst's ID. Data is always taken, since no module asks for more than it has room for.
module vta_read_port
  import vta_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    // The modules
    input  burst_t          burst_i[3],
    output logic      [2:0] grant_o,     // The burst is on AR from the next cycle.
    output read_rsp_t [2:0] read_o,      // A cycle after the beat was on R,
    output beat_t           beat_o,      // as is its data.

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
  logic [2:0] requests;
  logic free;

  assign requests = {burst_i[2].valid, burst_i[1].valid, burst_i[0].valid};
  assign free = !ar_o.valid || ar_ready_i;
  assign grant_o = free ? requests & ~(requests << 1) & ~(requests << 2) : '0;

  always_ff @(posedge clk_i) begin
    if (free) ar_o.valid <= 1'b0;
    if (free && requests != 0) begin
      automatic logic [1:0] winner = requests[0] ? 0 : requests[1] ? 1 : 2;
      ar_o <= burst_i[winner];
      ar_id_o <= winner;
    end
    read_o <= '0;
    if (rst_ni && r_valid_i) begin
      for (int id = 0; id < 3; id++) begin
        if (r_id_i == 2'(id)) read_o[id] <= '{valid: 1'b1, last: r_last_i, error: r_error_i};
      end
    end
    beat_o <= r_data_i;
    if (!rst_ni) ar_o.valid <= 1'b0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && r_valid_i) begin
      EveryBeatHasAModule : assert (r_id_i != 3);
    end
  end
`endif
endmodule

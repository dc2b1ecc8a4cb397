// AXI's rule for whoever drives a channel: VALID is low when the reset ends, and once high it stays
// so, with the same payload, until READY.
module handshake_rule #(
    parameter int Width = 1
) (
    input logic             clk,
    input logic             rst_n,
    input logic             valid,
    input logic             ready,
    input logic [Width-1:0] payload
);
  logic was_reset_q = 1'b0, waited_q = 1'b0;
  logic [Width-1:0] payload_q;

  always_ff @(posedge clk) begin
    was_reset_q <= !rst_n;
    waited_q <= rst_n && valid && !ready;
    payload_q <= payload;
  end

  always_comb begin
    QuietAfterAReset : assert (!was_reset_q || !valid);
    ValidStays : assert (!waited_q || valid);
    PayloadStays : assert (!waited_q || payload == payload_q);
  end
endmodule

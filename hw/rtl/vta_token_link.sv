// The two token queues between neighbouring modules. Tokens carry nothing, so each is a counter.
// On vtax a second one has the places in use, which include those claimed for a push to come.
module vta_token_link
  import vta_pkg::*;
(
    input logic clk_i,
    input logic clear_i,

    // The earlier module in the pipeline is 0, and the later 1. Each pops what the other pushed.
    input  token_req_t [1:0] req_i,
    output token_rsp_t [1:0] rsp_o
);
  for (genvar from = 0; from < 2; from++) begin : g_queue
    logic [$clog2(TokenQueueDepth):0] count_q, places_q;
    logic claim, push, pop;

    assign claim = req_i[from].claim;
    assign push = req_i[from].push;
    assign pop = req_i[1-from].pop;
    assign rsp_o[from].can_push = (Extended ? int'(places_q) : int'(count_q)) < TokenQueueDepth;
    assign rsp_o[1-from].can_pop = count_q != 0;

    always_ff @(posedge clk_i) begin
      if (push != pop) count_q <= push ? count_q + 1 : count_q - 1;
      if (claim != pop) places_q <= claim ? places_q + 1 : places_q - 1;
      if (clear_i) {count_q, places_q} <= '0;
    end

`ifndef SYNTHESIS
    always_ff @(posedge clk_i) begin
      if (!clear_i) begin
        if (pop) PopsOnlyATokenThatWaits : assert (rsp_o[1-from].can_pop);
        if (claim) ClaimsOnlyAFreePlace : assert (rsp_o[from].can_push);
        if (push && !claim) PushesOnlyToAClaimedPlace : assert (count_q < places_q);
      end
    end
`endif
  end
endmodule

// A token link neither loses nor invents a token, in either direction: one can be popped exactly
// if more were pushed than popped, and a place can be claimed exactly if one is free.
//
// It assumes of the two modules what issue_proof shows.
module token_link_proof
  import vta_pkg::*;
(
    input logic             clk,
    input logic             clear,
    input token_req_t [1:0] request
);
  token_rsp_t [1:0] response;
  logic cleared_q = 1'b0;

  vta_token_link dut (
      .clk_i  (clk),
      .clear_i(clear),
      .req_i  (request),
      .rsp_o  (response)
  );

  always_ff @(posedge clk) if (clear) cleared_q <= 1'b1;
  always_comb assume (cleared_q || clear);

  for (genvar from = 0; from < 2; from++) begin : g_queue
    logic claim, push, pop, can_push, can_pop;
    int tokens_q, claims_q;

    assign claim = request[from].claim, push = request[from].push, pop = request[1-from].pop;
    assign can_push = response[from].can_push, can_pop = response[1-from].can_pop;

    always_ff @(posedge clk) begin
      tokens_q <= clear ? 0 : tokens_q + int'(push) - int'(pop);
      claims_q <= clear ? 0 : claims_q + int'(claim) - int'(push);
    end

    always_comb begin
      assume (!pop || can_pop);
      assume (!claim || can_push);
      assume (Extended ? !push || claim || claims_q > 0 : push == claim);

      if (cleared_q) begin
        PopsWhatWasPushed : assert (can_pop == (tokens_q > 0));
        OffersEachFreePlace : assert (can_push == (tokens_q + claims_q < TokenQueueDepth));
        NeverOverflows : assert (tokens_q inside {[0 : TokenQueueDepth]});

        PushMeetsPop : cover (tokens_q == 3 && push && pop && !clear);
        if (Extended) ClaimsRunAhead : cover (claims_q == 3 && push && !claim && !clear);
      end
    end

`ifdef INVARIANTS
    always_comb begin
      if (cleared_q) begin
        assert (claims_q inside {[0 : Extended ? TokenQueueDepth - tokens_q : 0]});
        assert (int'(dut.g_queue[from].count_q) == tokens_q);
        assert (!Extended || int'(dut.g_queue[from].places_q) == tokens_q + claims_q);
      end
    end
`endif
  end
endmodule

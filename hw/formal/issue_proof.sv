// A module's front keeps to what token_link_proof assumes, on any instructions: it pops only what is
// there, and claims only a free place. Each claim gives one push, at once or, in vtax_issue, when
// the instruction has drained. Only a fault drops one, and that clears the links too.
module issue_proof
  import vta_pkg::*;
  import vta_pkg_isa::*;
  import vtax_pkg::DrainCycles;
(
    input logic             clk,
    input logic             fault,
    input logic             dispatch,
    input numbered_t        slot,
    input logic             busy,
    input token_rsp_t [1:0] response
);
  logic clear = 1'b1, halt, active;
  token_req_t [1:0] request;

  always_ff @(posedge clk) {clear, halt} <= {1'b0, !clear && (halt || fault)};

`define ISSUE_PORTS \
      .clk_i(clk), .clear_i(clear), .halt_i(halt), .dispatch_i(dispatch), .dispatched_i(slot), \
      .prev_o(request[0]), .prev_i(response[0]), .next_o(request[1]), .next_i(response[1]), \
      .busy_i(busy), .active_o(active)
  if (Extended) begin : g_vtax
    vtax_issue dut (`ISSUE_PORTS);
  end else begin : g_vta
    vta_issue dut (`ISSUE_PORTS);
  end
`undef ISSUE_PORTS

  for (genvar side = 0; side < 2; side++) begin : g_side
    logic [DrainCycles-1:0] owed_q;  // Bit i: a claim of i + 1 cycles ago awaits its push.
    logic claim, push, due;

    assign claim = request[side].claim, push = request[side].push, due = owed_q[DrainCycles-1];

    always_ff @(posedge clk) owed_q <= clear ? '0 : owed_q << 1 | DrainCycles'(claim && (due || !push));

    always_comb begin
      if (!clear) begin
        PopsOnlyWhatIsThere : assert (!request[side].pop || response[side].can_pop);
        ClaimsOnlyAFreePlace : assert (!claim || response[side].can_push);
        PushesOnlyWithAClaim : assert (!push || claim || due);
        PushesWhatIsDue : assert (!due || push || halt);
        RestsOwingNothing : assert (owed_q == 0 || (Extended && active));

        ItPops : cover (request[side].pop);
        ItPushes : cover (push && claim && due == Extended);
      end
    end
  end

`ifdef INVARIANTS
  // Induction over a whole drain finds what the queue holds, given how much.
  if (Extended) begin : g_invariants
    localparam int Bits = $clog2(DrainCycles / 2 + 1);
    logic [DrainCycles-1:0] draining;
    logic [Bits:0] count;

    assign draining = g_vtax.dut.draining_q, count = g_vtax.dut.u_draining.count_q;

    always_comb begin
      if (!clear) begin
        assert (count == $countones(draining) && g_vtax.dut.drained == (count == 0));
        assert (g_vtax.dut.u_draining.tail_q == g_vtax.dut.u_draining.second_q + Bits'(count) - 1'b1);
        assert ((draining & draining >> 1) == 0 && !(draining[0] && g_vtax.dut.running_q));
      end
    end

    for (genvar side = 0; side < 2; side++) begin : g_owed
      always_comb begin
        if (!clear) begin
          assert ((g_side[side].owed_q & ~draining) == 0);
          assert (!g_side[side].push || g_side[side].due || draining == 0);
        end
      end
    end
  end
`endif
endmodule

// Tells when a run is over, and how it went. After a cycle in which no module does anything, none
// ever will: that is the end, be it FINISH, a fault or a deadlock.
module vta_supervisor
  import vta_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic launch_i,
    input logic finish_i,
    input logic step_i,

    // Of load, compute, store and fetch.
    input logic   active_i [4],
    input logic   pending_i[4],
    input fault_e fault_i  [4],
    input word_t  index_i  [4],

    output logic   halt_o,   // Modules end what they have begun, and start nothing new.
    output logic   done_o,   // For one cycle; the rest then holds until the next launch.
    output fault_e fault_o,
    output word_t  index_o,
    output word_t  cycles_o,
    output word_t  steps_o
);
  logic running_q, finished_q, active, quiescent;

  assign halt_o  = !running_q || fault_o != FaultNone;
  assign quiescent = running_q && !active;

  assign active = active_i[0] || active_i[1] || active_i[2] || active_i[3];

  always_ff @(posedge clk_i) begin
    done_o <= quiescent;
    if (quiescent) running_q <= 1'b0;
    if (running_q && active) cycles_o <= cycles_o + 1;
    if (step_i) steps_o <= steps_o + 1;
    if (finish_i) finished_q <= 1'b1;
    // The first fault stands. Of several in one cycle, the last assignment wins.
    if (!halt_o) begin
      if (quiescent && !finished_q) begin
        fault_o <= FaultNoFinish;
        index_o <= index_i[3] - 1;
      end
      for (int i = 3; i >= 0; i--) begin
        if (fault_i[i] != FaultNone || (quiescent && pending_i[i])) begin
          fault_o <= quiescent ? FaultDeadlock : fault_i[i];
          index_o <= index_i[i];
        end
      end
    end
    if (launch_i || !rst_ni) begin
      running_q <= rst_ni;
      finished_q <= 1'b0;
      done_o <= 1'b0;
      fault_o <= FaultNone;
      index_o <= '0;
      cycles_o <= 1;
      steps_o <= '0;
    end
  end
endmodule

// Tells when a run is over, and how it went. After a cycle in which no module does anything, none
// ever will: that is the end, be it FINISH, a fault or a deadlock.
module vta_supervisor
  import vta_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    // The run
    input logic launch_i,
    input logic finish_i,  // FINISH starts.
    input logic step_i,    // Of a GEMM, an ALU or a REDUCE.

    // Load, Compute, Store and Fetch
    input  logic   active_i [4],  // It does something in this cycle.
    input  logic   pending_i[4],  // It has an instruction, whether or not it can go on.
    input  fault_e fault_i  [4],
    input  word_t  index_i  [4],  // Of the instruction that faults or waits.
    output logic   halt_o,        // They end what they have begun, and start nothing new.

    // The outcome
    output logic   done_o,    // For one cycle; the rest then holds until the next launch.
    output fault_e fault_o,
    output word_t  index_o,
    output word_t  cycles_o,
    output word_t  steps_o
);
  logic running_q, finished_q, was_active_q, active, quiescent;

  assign active = active_i[Load] || active_i[Compute] || active_i[Store] || active_i[Fetch];
  assign quiescent = running_q && !was_active_q;
  assign halt_o = !running_q || fault_o != FaultNone;

  always_ff @(posedge clk_i) begin
    was_active_q <= active || launch_i;
    done_o <= quiescent;
    if (quiescent) running_q <= 1'b0;
    if (running_q && was_active_q) cycles_o <= cycles_o + 1;
    if (step_i) steps_o <= steps_o + 1;
    if (finish_i) finished_q <= 1'b1;
    // The first fault stands. Of several in one cycle, the last assignment wins.
    if (!halt_o && quiescent) begin
      if (!finished_q) begin
        fault_o <= FaultNoFinish;
        index_o <= index_i[Fetch] - 1;
      end
      for (int i = Fetch; i >= Load; i--) begin
        if (pending_i[i]) begin
          fault_o <= FaultDeadlock;
          index_o <= index_i[i];
        end
      end
    end else if (!halt_o) begin
      for (int i = Fetch; i >= Load; i--) begin
        if (fault_i[i] != FaultNone) begin
          fault_o <= fault_i[i];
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
      cycles_o <= '0;
      steps_o <= '0;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (quiescent) NothingWakesAQuietCore : assert (!active);
      if (launch_i) LaunchesOnlyWhenIdle : assert (!running_q);
    end
  end
`endif
endmodule

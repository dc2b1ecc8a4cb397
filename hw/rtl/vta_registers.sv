// The AXI4-Lite slave. Up to 0x24 the map is that of VTA's Chisel core.
module vta_registers
  import vta_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    // AXI-Lite's AW, W and B
    input  logic         aw_valid_i,
    input  logic  [15:0] aw_address_i,
    input  logic         w_valid_i,
    input  word_t        w_data_i,
    output logic         write_ready_o,  // For both AW and W.
    output logic         b_valid_o,
    input  logic         b_ready_i,

    // AXI-Lite's AR and R
    input  logic         ar_valid_i,
    input  logic  [15:0] ar_address_i,
    output logic         ar_ready_o,
    output logic         r_valid_o,
    output word_t        r_data_o,
    input  logic         r_ready_i,

    // The start of a run
    output logic    launch_o,    // For one cycle.
    output launch_t settings_o,  // They hold until it is done.

    // Its end, from the supervisor
    input  logic   done_i,
    input  fault_e fault_i,
    input  word_t  index_i,
    input  word_t  cycles_i,
    input  word_t  steps_i,
    output logic   irq_o
);
  logic running_q, done_q, irq_enable_q, irq_pending_q, write;
  word_t cycles_q, steps_q;

  assign write = write_ready_o;
  assign ar_ready_o = !r_valid_o;
  assign irq_o = irq_enable_q && irq_pending_q;

  always_ff @(posedge clk_i) begin
    // AXI allows no combinational path from VALID to READY.
    write_ready_o <= aw_valid_i && w_valid_i && !write && !b_valid_o;
    b_valid_o <= write || (b_valid_o && !b_ready_i);
    r_valid_o <= r_valid_o ? !r_ready_i : ar_valid_i;
    launch_o <= 1'b0;

    if (write && aw_address_i == RegIrqEnable) irq_enable_q <= w_data_i[0];
    if (write && aw_address_i == RegIrqPending && w_data_i[0]) irq_pending_q <= 1'b0;
    // A run cannot be changed under way.
    if (write && !running_q) begin
      case (aw_address_i)
        RegControl: begin
          launch_o <= w_data_i[0];
          running_q <= w_data_i[0];
          done_q <= 1'b0;
          irq_pending_q <= 1'b0;
        end
        RegCount:   settings_o.count <= w_data_i;
        RegStream:  settings_o.stream <= w_data_i;
        RegUopBase: settings_o.uop_base <= w_data_i;
        RegInpBase: settings_o.inp_base <= w_data_i;
        RegWgtBase: settings_o.wgt_base <= w_data_i;
        RegAccBase: settings_o.acc_base <= w_data_i;
        RegOutBase: settings_o.out_base <= w_data_i;
        default:    ;
      endcase
    end

    if (done_i) begin
      running_q <= 1'b0;
      done_q <= 1'b1;
      irq_pending_q <= 1'b1;
      cycles_q <= cycles_i;
      steps_q <= steps_i;
    end

    if (ar_valid_i && ar_ready_o) begin
      case (ar_address_i)
        RegControl: r_data_o <= word_t'({done_q && fault_i != FaultNone, done_q, running_q});
        RegCycles: r_data_o <= cycles_q;
        RegCount: r_data_o <= settings_o.count;
        RegStream: r_data_o <= settings_o.stream;
        RegUopBase: r_data_o <= settings_o.uop_base;
        RegInpBase: r_data_o <= settings_o.inp_base;
        RegWgtBase: r_data_o <= settings_o.wgt_base;
        RegAccBase: r_data_o <= settings_o.acc_base;
        RegOutBase: r_data_o <= settings_o.out_base;
        RegSteps: r_data_o <= steps_q;
        RegFault: r_data_o <= word_t'(fault_i);
        RegFaultIndex: r_data_o <= index_i;
        RegIrqEnable: r_data_o <= word_t'(irq_enable_q);
        RegIrqPending: r_data_o <= word_t'(irq_pending_q);
        default: r_data_o <= '0;
      endcase
    end

    if (!rst_ni) begin
      {write_ready_o, b_valid_o, r_valid_o} <= '0;
      {launch_o, running_q, done_q, irq_enable_q, irq_pending_q} <= '0;
      settings_o <= '0;
      cycles_q <= '0;
      steps_q <= '0;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (done_i) OnlyARunEnds : assert (running_q);
      if (done_q) NeverRunningAndDone : assert (!running_q);
      if (write) OneWriteAtATime : assert (!b_valid_o);
    end
  end
`endif
endmodule

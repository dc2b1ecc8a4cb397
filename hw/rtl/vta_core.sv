// The core, vta or vtax: four modules, their buffers, an AXI4 master and an AXI4-Lite slave.
// The reset is synchronous, and must last eight cycles.
module vta_core
  import vta_pkg::*;
  import vta_pkg_isa::*;
#(
    parameter logic [2:0] AxiProt = 3'b000  // ARPROT and AWPROT.
) (
    input  logic clk_i,
    input  logic rst_ni,
    output logic irq_o,   // A level, from the end of a run until the host clears it.

`ifdef VTA_OBSERVE
    // Bit 0 is load, 1 compute and 2 store.
    output logic  [        2:0] obs_active,
    output logic  [        2:0] obs_retire,
    output word_t [        2:0] obs_retire_index,
    // What cost energy in the last cycle. From bit 0: a read of UOP, WGT, INP, ACC, OUT, SCALE and
    // TABLE; the array multiplies; the lanes operate; their multipliers do.
    output logic  [        9:0] obs_accesses,
    // Bit j of a write says that entry index + j gets element j of the data.
    output logic  [UopWays-1:0] obs_uop_write,
    output logic  [UopBits-1:0] obs_uop_index,
    output word_t [UopWays-1:0] obs_uop_data,
    output logic  [WgtWays-1:0] obs_wgt_write,
    output logic  [WgtBits-1:0] obs_wgt_index,
    output wgt_t  [WgtWays-1:0] obs_wgt_data,
    output logic  [InpWays-1:0] obs_inp_write,
    output logic  [InpBits-1:0] obs_inp_index,
    output inp_t  [InpWays-1:0] obs_inp_data,
    output logic  [AccWays-1:0] obs_acc_write,
    output logic  [AccBits-1:0] obs_acc_index,
    output acc_t  [AccWays-1:0] obs_acc_data,
    output logic                obs_out_write,
    output logic  [AccBits-1:0] obs_out_index,
    output out_t                obs_out_data,
    // Always 0 on vta.
    output logic   [ScaleWays-1:0] obs_scale_write,
    output logic   [ScaleBits-1:0] obs_scale_index,
    output scale_t [ScaleWays-1:0] obs_scale_data,
    output logic                   obs_table_write,
    output logic   [TableBits-1:0] obs_table_index,
    output table_t                 obs_table_data,
`endif

    // The AXI4 master, for the stream and all data
    output logic                  m_axi_arvalid,
    input  logic                  m_axi_arready,
    output logic  [          1:0] m_axi_arid,
    output word_t                 m_axi_araddr,
    output logic  [          7:0] m_axi_arlen,
    output logic  [          2:0] m_axi_arsize,
    output logic  [          1:0] m_axi_arburst,
    output logic  [          3:0] m_axi_arcache,
    output logic  [          2:0] m_axi_arprot,
    input  logic                  m_axi_rvalid,
    output logic                  m_axi_rready,
    input  logic  [          1:0] m_axi_rid,
    input  beat_t                 m_axi_rdata,
    input  logic  [          1:0] m_axi_rresp,
    input  logic                  m_axi_rlast,
    output logic                  m_axi_awvalid,
    input  logic                  m_axi_awready,
    output logic  [          1:0] m_axi_awid,
    output word_t                 m_axi_awaddr,
    output logic  [          7:0] m_axi_awlen,
    output logic  [          2:0] m_axi_awsize,
    output logic  [          1:0] m_axi_awburst,
    output logic  [          3:0] m_axi_awcache,
    output logic  [          2:0] m_axi_awprot,
    output logic                  m_axi_wvalid,
    input  logic                  m_axi_wready,
    output beat_t                 m_axi_wdata,
    output logic  [BeatBytes-1:0] m_axi_wstrb,
    output logic                  m_axi_wlast,
    input  logic                  m_axi_bvalid,
    output logic                  m_axi_bready,
    input  logic  [          1:0] m_axi_bid,
    input  logic  [          1:0] m_axi_bresp,

    // The AXI4-Lite slave, for the registers
    input  logic         s_axi_awvalid,
    output logic         s_axi_awready,
    input  logic  [15:0] s_axi_awaddr,
    input  logic         s_axi_wvalid,
    output logic         s_axi_wready,
    input  word_t        s_axi_wdata,
    input  logic  [ 3:0] s_axi_wstrb,
    output logic         s_axi_bvalid,
    input  logic         s_axi_bready,
    output logic  [ 1:0] s_axi_bresp,
    input  logic         s_axi_arvalid,
    output logic         s_axi_arready,
    input  logic  [15:0] s_axi_araddr,
    output logic         s_axi_rvalid,
    input  logic         s_axi_rready,
    output word_t        s_axi_rdata,
    output logic  [ 1:0] s_axi_rresp
);
  // On the read port compute goes before load, because its transfers hold up the GEMM array.
  localparam int FetchId = 0, ComputeId = 1, LoadId = 2;
  localparam logic [1:0] Okay = 2'b00, Incrementing = 2'b01;

  launch_t settings;
  logic launch, clear, clear_tokens, halt, done;
  fault_e outcome;
  word_t fault_index, cycles, steps;
  logic active[4], pending[4];
  fault_e fault[4];
  word_t index[4];

  numbered_t dispatched, upcoming[3];
  logic [2:0] dispatch, full;
  logic take[3], start[3], busy[3], step;
  reduce_tail_t tail;
  // Only the observation port needs these.
  /* verilator lint_off UNUSEDSIGNAL */
  logic retire[3];
  word_t retire_index[3];
  logic [AccWays-1:0] shown_write;
  logic [AccBits-1:0] shown_index;
  acc_t [AccWays-1:0] shown_data;
  logic table_write;
  logic [TableBits-1:0] table_index;
  table_t table_data;
  /* verilator lint_on UNUSEDSIGNAL */
  instruction_t instruction[3];
  transfer_t transfer[3];
  token_req_t to_prev[3], to_next[3];
  token_rsp_t from_prev[3], from_next[3];

  burst_t burst[3];
  logic [2:0] grant;
  read_rsp_t [2:0] read;
  beat_t beat;
  burst_t ar, aw;

  logic [UopWays-1:0] uop_write;
  logic [WgtWays-1:0] wgt_write;
  logic [InpWays-1:0] inp_write;
  logic [AccWays-1:0] acc_write;
  logic [ScaleWays-1:0] scale_write;
  logic out_write, table_row_write;
  logic uop_read, inp_read, wgt_read, acc_read, out_read;
  logic [UopBits-1:0] uop_index, uop_read_index;
  logic [WgtBits-1:0] wgt_index, wgt_read_index;
  logic [InpBits-1:0] inp_index, inp_read_index;
  logic [AccBits-1:0] acc_index, acc_read_index, out_index, out_read_index;
  logic [ScaleBits-1:0] scale_index;
  logic [TableRowBits-1:0] table_row;
  scale_t [ScaleWays-1:0] scale_data;
  beat_t table_row_data;
  out_t out_data;
  out_t [InpWays-1:0] out_read_data;
  word_t [UopWays-1:0] uop_data;
  wgt_t [WgtWays-1:0] wgt_data;
  inp_t [InpWays-1:0] inp_data;
  acc_t [AccWays-1:0] acc_data;
  word_t uop_read_data;
  wgt_t wgt_read_data;
  inp_t inp_read_data;
  acc_t acc_read_data;

  assign clear = launch || !rst_ni;
  // A launch may pop what the one before it pushed.
  assign clear_tokens = !rst_ni || (done && outcome != FaultNone);

  vta_registers u_registers (
      .clk_i,
      .rst_ni,
      .aw_valid_i   (s_axi_awvalid),
      .aw_address_i (s_axi_awaddr),
      .w_valid_i    (s_axi_wvalid),
      .w_data_i     (s_axi_wdata),
      .write_ready_o(s_axi_awready),
      .b_valid_o    (s_axi_bvalid),
      .b_ready_i    (s_axi_bready),
      .ar_valid_i   (s_axi_arvalid),
      .ar_address_i (s_axi_araddr),
      .ar_ready_o   (s_axi_arready),
      .r_valid_o    (s_axi_rvalid),
      .r_data_o     (s_axi_rdata),
      .r_ready_i    (s_axi_rready),
      .launch_o     (launch),
      .settings_o   (settings),
      .done_i       (done),
      .fault_i      (outcome),
      .index_i      (fault_index),
      .cycles_i     (cycles),
      .steps_i      (steps),
      .irq_o
  );

  vta_supervisor u_supervisor (
      .clk_i,
      .rst_ni,
      .launch_i (launch),
      .finish_i (start[Compute] && instruction[Compute].opcode == OpFinish),
      .step_i   (step),
      .active_i (active),
      .pending_i(pending),
      .fault_i  (fault),
      .index_i  (index),
      .halt_o   (halt),
      .done_o   (done),
      .fault_o  (outcome),
      .index_o  (fault_index),
      .cycles_o (cycles),
      .steps_o  (steps)
  );

  // The modules, and the queues between them.

  vta_fetch u_fetch (
      .clk_i,
      .rst_ni,
      .launch_i    (launch),
      .halt_i      (halt),
      .stream_i    (settings.stream),
      .count_i     (settings.count),
      .burst_o     (burst[FetchId]),
      .grant_i     (grant[FetchId]),
      .read_i      (read[FetchId]),
      .beat_i      (beat),
      .dispatch_o  (dispatch),
      .dispatched_o(dispatched),
      .full_i      (full),
      .active_o    (active[Fetch]),
      .pending_o   (pending[Fetch]),
      .fault_o     (fault[Fetch]),
      .index_o     (index[Fetch])
  );

  for (genvar m = Load; m <= Store; m++) begin : g_module
    if (Extended && m == Compute) begin : g_overlapping
      vtax_issue u_issue (
          .clk_i,
          .clear_i       (clear),
          .halt_i        (halt),
          .dispatch_i    (dispatch[m]),
          .dispatched_i  (dispatched),
          .full_o        (full[m]),
          .prev_o        (to_prev[m]),
          .prev_i        (from_prev[m]),
          .next_o        (to_next[m]),
          .next_i        (from_next[m]),
          .upcoming_o    (upcoming[m]),
          .take_o        (take[m]),
          .start_o       (start[m]),
          .instruction_o (instruction[m]),
          .tail_o        (tail),
          .busy_i        (busy[m]),
          .active_o      (active[m]),
          .pending_o     (pending[m]),
          .index_o       (index[m]),
          .retire_o      (retire[m]),
          .retire_index_o(retire_index[m])
      );
    end else begin : g_one_at_a_time
      vta_issue #(
          .HasPrev(m != Load),
          .HasNext(m != Store)
      ) u_issue (
          .clk_i,
          .clear_i      (clear),
          .halt_i       (halt),
          .dispatch_i   (dispatch[m]),
          .dispatched_i (dispatched),
          .full_o       (full[m]),
          .prev_o       (to_prev[m]),
          .prev_i       (from_prev[m]),
          .next_o       (to_next[m]),
          .next_i       (from_next[m]),
          .upcoming_o   (upcoming[m]),
          .take_o       (take[m]),
          .start_o      (start[m]),
          .instruction_o(instruction[m]),
          .busy_i       (busy[m]),
          .active_o     (active[m]),
          .pending_o    (pending[m]),
          .retire_o     (retire[m]),
          .index_o      (index[m])
      );
      assign retire_index[m] = index[m];
    end

    vta_transfer_decoder #(
        .Unit(m)
    ) u_decoder (
        .clk_i,
        .settings_i(settings),
        .take_i    (take[m]),
        .upcoming_i(upcoming[m]),
        .transfer_o(transfer[m])
    );
  end

  for (genvar m = Load; m < Store; m++) begin : g_link
    vta_token_link u_link (
        .clk_i,
        .clear_i(clear_tokens),
        .req_i  ({to_prev[m+1], to_next[m]}),
        .rsp_o  ({from_prev[m+1], from_next[m]})
    );
  end

  if (!Extended) begin : g_no_tail
    assign tail = '0;
  end
  assign from_prev[Load]  = '0;
  assign from_next[Store] = '0;

  vta_load u_load (
      .clk_i,
      .rst_ni,
      .start_i          (start[Load]),
      .memory_i         (instruction[Load].memory),
      .transfer_i       (transfer[Load]),
      .busy_o           (busy[Load]),
      .fault_o          (fault[Load]),
      .burst_o          (burst[LoadId]),
      .grant_i          (grant[LoadId]),
      .read_i           (read[LoadId]),
      .beat_i           (beat),
      .inp_write_o      (inp_write),
      .inp_index_o      (inp_index),
      .inp_data_o       (inp_data),
      .wgt_write_o      (wgt_write),
      .wgt_index_o      (wgt_index),
      .wgt_data_o       (wgt_data),
      .scale_write_o    (scale_write),
      .scale_index_o    (scale_index),
      .scale_data_o     (scale_data),
      .table_row_write_o(table_row_write),
      .table_row_o      (table_row),
      .table_row_data_o (table_row_data),
      .table_write_o    (table_write),
      .table_index_o    (table_index),
      .table_data_o     (table_data)
  );

  vta_compute u_compute (
      .clk_i,
      .rst_ni,
      .start_i         (start[Compute]),
      .instruction_i   (instruction[Compute]),
      .transfer_i      (transfer[Compute]),
      .busy_o          (busy[Compute]),
      .fault_o         (fault[Compute]),
      .step_o          (step),
      .tail_i          (tail),
      .scale_write_i   (scale_write),
      .scale_index_i   (scale_index),
      .scale_data_i    (scale_data),
      .table_write_i   (table_row_write),
      .table_row_i     (table_row),
      .table_data_i    (table_row_data),
      .burst_o         (burst[ComputeId]),
      .grant_i         (grant[ComputeId]),
      .read_i          (read[ComputeId]),
      .beat_i          (beat),
      .uop_read_o      (uop_read),
      .uop_read_index_o(uop_read_index),
      .uop_i           (uop_read_data),
      .inp_read_o      (inp_read),
      .inp_read_index_o(inp_read_index),
      .inp_i           (inp_read_data),
      .wgt_read_o      (wgt_read),
      .wgt_read_index_o(wgt_read_index),
      .wgt_i           (wgt_read_data),
      .acc_read_o      (acc_read),
      .acc_read_index_o(acc_read_index),
      .acc_i           (acc_read_data),
      .uop_write_o     (uop_write),
      .uop_index_o     (uop_index),
      .uop_data_o      (uop_data),
      .acc_write_o     (acc_write),
      .acc_index_o     (acc_index),
      .acc_data_o      (acc_data),
      .out_write_o     (out_write),
      .out_index_o     (out_index),
      .out_data_o      (out_data),
      .shown_write_o   (shown_write),
      .shown_index_o   (shown_index),
      .shown_data_o    (shown_data)
  );

  vta_store u_store (
      .clk_i,
      .rst_ni,
      .start_i      (start[Store]),
      .transfer_i   (transfer[Store]),
      .busy_o       (busy[Store]),
      .fault_o      (fault[Store]),
      .out_read_o   (out_read),
      .out_index_o  (out_read_index),
      .out_i        (out_read_data),
      .aw_o         (aw),
      .aw_ready_i   (m_axi_awready),
      .w_valid_o    (m_axi_wvalid),
      .w_data_o     (m_axi_wdata),
      .w_strobe_o   (m_axi_wstrb),
      .w_last_o     (m_axi_wlast),
      .w_ready_i    (m_axi_wready),
      .b_valid_i    (m_axi_bvalid),
      .b_error_i    (m_axi_bresp != Okay)
  );

  // The buffers. SCALE and TABLE are part of vtax's output stage.

  vta_buffer #(.Width($bits(word_t)), .Bits(UopBits), .WriteWays(UopWays)) u_uop (
      .clk_i,
      .write_i(uop_write), .write_index_i(uop_index), .write_data_i(uop_data),
      .read_i(uop_read), .read_index_i(uop_read_index), .read_data_o(uop_read_data)
  );

  vta_buffer #(.Width($bits(wgt_t)), .Bits(WgtBits), .WriteWays(WgtWays)) u_wgt (
      .clk_i,
      .write_i(wgt_write), .write_index_i(wgt_index), .write_data_i(wgt_data),
      .read_i(wgt_read), .read_index_i(wgt_read_index), .read_data_o(wgt_read_data)
  );

  vta_buffer #(.Width($bits(inp_t)), .Bits(InpBits), .WriteWays(InpWays)) u_inp (
      .clk_i,
      .write_i(inp_write), .write_index_i(inp_index), .write_data_i(inp_data),
      .read_i(inp_read), .read_index_i(inp_read_index), .read_data_o(inp_read_data)
  );

  vta_buffer #(.Width($bits(acc_t)), .Bits(AccBits), .WriteWays(AccWays)) u_acc (
      .clk_i,
      .write_i(acc_write), .write_index_i(acc_index), .write_data_i(acc_data),
      .read_i(acc_read), .read_index_i(acc_read_index), .read_data_o(acc_read_data)
  );

  vta_buffer #(.Width($bits(out_t)), .Bits(AccBits), .ReadWays(InpWays)) u_out (
      .clk_i,
      .write_i(out_write), .write_index_i(out_index), .write_data_i(out_data),
      .read_i(out_read), .read_index_i(out_read_index), .read_data_o(out_read_data)
  );

  // The ports.

  vta_read_port u_read_port (
      .clk_i,
      .rst_ni,
      .burst_i   (burst),
      .grant_o   (grant),
      .read_o    (read),
      .beat_o    (beat),
      .ar_o      (ar),
      .ar_id_o   (m_axi_arid),
      .ar_ready_i(m_axi_arready),
      .r_valid_i (m_axi_rvalid),
      .r_id_i    (m_axi_rid),
      .r_data_i  (m_axi_rdata),
      .r_last_i  (m_axi_rlast),
      .r_error_i (m_axi_rresp != Okay)
  );

  assign {m_axi_arvalid, m_axi_araddr, m_axi_arlen} = ar;
  assign {m_axi_awvalid, m_axi_awaddr, m_axi_awlen} = aw;
  assign {m_axi_arsize, m_axi_awsize} = {2{3'(LogBeatBytes)}};
  assign {m_axi_arburst, m_axi_awburst} = {2{Incrementing}};
  assign {m_axi_arcache, m_axi_awcache} = {2{4'b1111}};
  assign {m_axi_arprot, m_axi_awprot} = {2{AxiProt}};
  assign m_axi_awid = '0;
  assign m_axi_rready = 1'b1;
  assign m_axi_bready = 1'b1;
  assign s_axi_wready = s_axi_awready;
  assign {s_axi_bresp, s_axi_rresp} = {2{Okay}};

  // There is one write ID, and registers are written whole.
  logic unused;
  assign unused = ^{m_axi_bid, s_axi_wstrb};

`ifdef VTA_OBSERVE
  for (genvar m = Load; m <= Store; m++) begin : g_observe
    assign obs_active[m] = active[m];
    assign obs_retire[m] = retire[m];
    assign obs_retire_index[m] = retire_index[m];
  end
  assign obs_uop_write = uop_write, obs_uop_index = uop_index, obs_uop_data = uop_data;
  assign obs_wgt_write = wgt_write, obs_wgt_index = wgt_index, obs_wgt_data = wgt_data;
  assign obs_inp_write = inp_write, obs_inp_index = inp_index, obs_inp_data = inp_data;
  assign obs_acc_write = shown_write, obs_acc_index = shown_index, obs_acc_data = shown_data;
  assign obs_out_write = out_write, obs_out_index = out_index, obs_out_data = out_data;
  assign obs_scale_write = scale_write, obs_scale_index = scale_index, obs_scale_data = scale_data;
  assign obs_table_write = table_write, obs_table_index = table_index, obs_table_data = table_data;

  if (Extended) begin : g_vtax_accesses
    always_ff @(posedge clk_i) begin
      obs_accesses <= {
        u_compute.g_vtax.u_datapath.steps_q[vtax_pkg::StageLow].reads_scale ||
            u_compute.g_vtax.u_datapath.steps_q[vtax_pkg::StageLow].writes_late,
        u_compute.g_vtax.u_datapath.steps_q[vtax_pkg::StageCombine].gives,
        u_compute.g_vtax.u_datapath.steps_q[vtax_pkg::StageProducts].reads_wgt,
        u_compute.g_vtax.u_datapath.u_byte_stage.looks_up,
        u_compute.g_vtax.u_datapath.u_scales.read_i,
        out_read,
        acc_read,
        // A step that waits keeps its entry on the port, and counts once.
        inp_read && !u_compute.g_vtax.u_datapath.stall,
        wgt_read,
        uop_read
      };
    end
  end else begin : g_vta_accesses
    always_ff @(posedge clk_i) begin
      obs_accesses <= {
        u_compute.g_vta.u_datapath.alu_write && u_compute.g_vta.u_datapath.u_alu.op_i == AluMul,
        u_compute.g_vta.u_datapath.write_o,
        u_compute.g_vta.u_datapath.u_gemm.multiplying_q && !u_compute.g_vta.u_datapath.resets,
        2'b00,
        out_read,
        acc_read,
        inp_read,
        wgt_read,
        uop_read
      };
    end
  end
`endif
endmodule

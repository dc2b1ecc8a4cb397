// The whole core keeps AXI's handshake rule on the five channels that it drives, and makes only
// legal bursts. Nothing is assumed but a reset: both ports' inputs are free in every cycle, and
// proofs.sby frees what the memories and the datapath give too.
module handshakes_proof
  import vta_pkg::*;
(
    input logic clk,
    input logic reset,

    input logic        m_axi_arready, m_axi_awready, m_axi_wready,
    input logic        m_axi_rvalid, m_axi_rlast, m_axi_bvalid,
    input logic  [1:0] m_axi_rid, m_axi_rresp, m_axi_bid, m_axi_bresp,
    input beat_t       m_axi_rdata,

    input logic         s_axi_arvalid, s_axi_awvalid, s_axi_wvalid, s_axi_rready, s_axi_bready,
    input logic  [15:0] s_axi_araddr, s_axi_awaddr,
    input word_t        s_axi_wdata,
    input logic  [ 3:0] s_axi_wstrb
);
  typedef struct packed {
    logic [1:0] id;
    word_t      addr;
    logic [7:0] len;
    logic [2:0] size;
    logic [1:0] burst;
    logic [3:0] cache;
    logic [2:0] prot;
  } request_t;

  logic started_q = 1'b0, wanted_q = 1'b0, rst_n;
  request_t ar, aw;
  logic m_axi_arvalid, m_axi_awvalid, m_axi_wvalid, m_axi_wlast, m_axi_rready, m_axi_bready;
  beat_t m_axi_wdata;
  logic [BeatBytes-1:0] m_axi_wstrb;
  logic s_axi_arready, s_axi_awready, s_axi_wready, s_axi_rvalid, s_axi_bvalid, irq_o;
  logic [1:0] s_axi_rresp, s_axi_bresp;
  word_t s_axi_rdata;

  assign rst_n = started_q && !reset;

  vta_core dut (
      .clk_i(clk), .rst_ni(rst_n),
      .m_axi_arid(ar.id), .m_axi_araddr(ar.addr), .m_axi_arlen(ar.len), .m_axi_arsize(ar.size),
      .m_axi_arburst(ar.burst), .m_axi_arcache(ar.cache), .m_axi_arprot(ar.prot),
      .m_axi_awid(aw.id), .m_axi_awaddr(aw.addr), .m_axi_awlen(aw.len), .m_axi_awsize(aw.size),
      .m_axi_awburst(aw.burst), .m_axi_awcache(aw.cache), .m_axi_awprot(aw.prot),
      .*
  );

  handshake_rule #($bits(request_t)) u_ar (clk, rst_n, m_axi_arvalid, m_axi_arready, ar);
  handshake_rule #($bits(request_t)) u_aw (clk, rst_n, m_axi_awvalid, m_axi_awready, aw);
  handshake_rule #(9 * BeatBytes + 1) u_w (
      clk, rst_n, m_axi_wvalid, m_axi_wready, {m_axi_wdata, m_axi_wstrb, m_axi_wlast});
  handshake_rule #(34) u_r (clk, rst_n, s_axi_rvalid, s_axi_rready, {s_axi_rdata, s_axi_rresp});
  handshake_rule #(2) u_b (clk, rst_n, s_axi_bvalid, s_axi_bready, s_axi_bresp);

  function automatic logic is_legal(request_t request);
    automatic int offset = int'(request.addr[11:0]), beats = int'(request.len) + 1;
    return request.burst == 2'b01 && int'(request.size) == LogBeatBytes &&
        offset % BeatBytes == 0 && beats <= MaxBurst && offset + beats * BeatBytes <= 4096;
  endfunction

  always_ff @(posedge clk) begin
    started_q <= 1'b1;
    wanted_q <= rst_n && (dut.burst[0].valid || dut.burst[1].valid || dut.burst[2].valid);
  end

  always_comb begin
    if (started_q) begin
      ReadsAreLegal : assert (!m_axi_arvalid || is_legal(ar));
      WritesAreLegal : assert (!m_axi_awvalid || is_legal(aw));
      AddressWaitsForNoReady : assert (!wanted_q || m_axi_arvalid);
      ResponsesAreAlwaysTaken : assert (m_axi_rready && m_axi_bready);

      AReadWaits : cover (u_ar.waited_q);
      AWriteWaits : cover (u_aw.waited_q && u_w.waited_q);
    end
  end
endmodule

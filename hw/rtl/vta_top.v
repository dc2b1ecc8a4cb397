// vta_core for tools that want a Verilog-2001 top module with flat ports and AXI's usual names.
// The config is the VTA_ macros, as for vta_core. See docs/integration.md.

`ifndef VTA_LOG_BUS_WIDTH
`define VTA_LOG_BUS_WIDTH 6
`endif

module vta_top #(
    // What every burst carries. These defaults ask a Zynq's ACP or HPC port for coherence.
    parameter [3:0] AXI_CACHE = 4'b1111,
    parameter [2:0] AXI_PROT = 3'b000,
    parameter AXI_USER_WIDTH = 1,
    parameter [AXI_USER_WIDTH-1:0] AXI_USER = 1
) (
    input  wire aclk,
    input  wire aresetn,  // Synchronous, for at least eight cycles.
    output wire irq,      // A level, active high.

    // AXI4 master: instructions and data.
    output wire                                 m_axi_arvalid,
    input  wire                                 m_axi_arready,
    output wire [                          1:0] m_axi_arid,
    output wire [                         31:0] m_axi_araddr,
    output wire [                          7:0] m_axi_arlen,
    output wire [                          2:0] m_axi_arsize,
    output wire [                          1:0] m_axi_arburst,
    output wire                                 m_axi_arlock,
    output wire [                          3:0] m_axi_arcache,
    output wire [                          2:0] m_axi_arprot,
    output wire [                          3:0] m_axi_arqos,
    output wire [           AXI_USER_WIDTH-1:0] m_axi_aruser,

    input  wire                                 m_axi_rvalid,
    output wire                                 m_axi_rready,
    input  wire [                          1:0] m_axi_rid,
    input  wire [  (1<<`VTA_LOG_BUS_WIDTH)-1:0] m_axi_rdata,
    input  wire [                          1:0] m_axi_rresp,
    input  wire                                 m_axi_rlast,

    output wire                                 m_axi_awvalid,
    input  wire                                 m_axi_awready,
    output wire [                          1:0] m_axi_awid,
    output wire [                         31:0] m_axi_awaddr,
    output wire [                          7:0] m_axi_awlen,
    output wire [                          2:0] m_axi_awsize,
    output wire [                          1:0] m_axi_awburst,
    output wire                                 m_axi_awlock,
    output wire [                          3:0] m_axi_awcache,
    output wire [                          2:0] m_axi_awprot,
    output wire [                          3:0] m_axi_awqos,
    output wire [           AXI_USER_WIDTH-1:0] m_axi_awuser,

    output wire                                 m_axi_wvalid,
    input  wire                                 m_axi_wready,
    output wire [  (1<<`VTA_LOG_BUS_WIDTH)-1:0] m_axi_wdata,
    output wire [(1<<`VTA_LOG_BUS_WIDTH)/8-1:0] m_axi_wstrb,
    output wire                                 m_axi_wlast,

    input  wire                                 m_axi_bvalid,
    output wire                                 m_axi_bready,
    input  wire [                          1:0] m_axi_bid,
    input  wire [                          1:0] m_axi_bresp,

    // AXI4-Lite slave: the registers.
    input  wire        s_axi_awvalid,
    output wire        s_axi_awready,
    input  wire [15:0] s_axi_awaddr,
    input  wire        s_axi_wvalid,
    output wire        s_axi_wready,
    input  wire [31:0] s_axi_wdata,
    input  wire [ 3:0] s_axi_wstrb,
    output wire        s_axi_bvalid,
    input  wire        s_axi_bready,
    output wire [ 1:0] s_axi_bresp,
    input  wire        s_axi_arvalid,
    output wire        s_axi_arready,
    input  wire [15:0] s_axi_araddr,
    output wire        s_axi_rvalid,
    input  wire        s_axi_rready,
    output wire [31:0] s_axi_rdata,
    output wire [ 1:0] s_axi_rresp
);
  wire [3:0] unused_arcache, unused_awcache;

  assign {m_axi_arcache, m_axi_awcache} = {2{AXI_CACHE}};
  assign {m_axi_aruser, m_axi_awuser} = {2{AXI_USER}};
  assign {m_axi_arlock, m_axi_awlock} = 2'b0;
  assign {m_axi_arqos, m_axi_awqos} = 8'b0;

  vta_core #(
      .AxiProt(AXI_PROT)
  ) u_core (
      .clk_i        (aclk),
      .rst_ni       (aresetn),
      .irq_o        (irq),
      .m_axi_arvalid(m_axi_arvalid),
      .m_axi_arready(m_axi_arready),
      .m_axi_arid   (m_axi_arid),
      .m_axi_araddr (m_axi_araddr),
      .m_axi_arlen  (m_axi_arlen),
      .m_axi_arsize (m_axi_arsize),
      .m_axi_arburst(m_axi_arburst),
      .m_axi_arcache(unused_arcache),
      .m_axi_arprot (m_axi_arprot),
      .m_axi_rvalid (m_axi_rvalid),
      .m_axi_rready (m_axi_rready),
      .m_axi_rid    (m_axi_rid),
      .m_axi_rdata  (m_axi_rdata),
      .m_axi_rresp  (m_axi_rresp),
      .m_axi_rlast  (m_axi_rlast),
      .m_axi_awvalid(m_axi_awvalid),
      .m_axi_awready(m_axi_awready),
      .m_axi_awid   (m_axi_awid),
      .m_axi_awaddr (m_axi_awaddr),
      .m_axi_awlen  (m_axi_awlen),
      .m_axi_awsize (m_axi_awsize),
      .m_axi_awburst(m_axi_awburst),
      .m_axi_awcache(unused_awcache),
      .m_axi_awprot (m_axi_awprot),
      .m_axi_wvalid (m_axi_wvalid),
      .m_axi_wready (m_axi_wready),
      .m_axi_wdata  (m_axi_wdata),
      .m_axi_wstrb  (m_axi_wstrb),
      .m_axi_wlast  (m_axi_wlast),
      .m_axi_bvalid (m_axi_bvalid),
      .m_axi_bready (m_axi_bready),
      .m_axi_bid    (m_axi_bid),
      .m_axi_bresp  (m_axi_bresp),
      .s_axi_awvalid(s_axi_awvalid),
      .s_axi_awready(s_axi_awready),
      .s_axi_awaddr (s_axi_awaddr),
      .s_axi_wvalid (s_axi_wvalid),
      .s_axi_wready (s_axi_wready),
      .s_axi_wdata  (s_axi_wdata),
      .s_axi_wstrb  (s_axi_wstrb),
      .s_axi_bvalid (s_axi_bvalid),
      .s_axi_bready (s_axi_bready),
      .s_axi_bresp  (s_axi_bresp),
      .s_axi_arvalid(s_axi_arvalid),
      .s_axi_arready(s_axi_arready),
      .s_axi_araddr (s_axi_araddr),
      .s_axi_rvalid (s_axi_rvalid),
      .s_axi_rready (s_axi_rready),
      .s_axi_rdata  (s_axi_rdata),
      .s_axi_rresp  (s_axi_rresp)
  );
endmodule

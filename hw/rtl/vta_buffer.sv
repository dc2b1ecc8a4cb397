// An on-chip buffer. A port may move several consecutive entries from any index, so that elements
// narrower than the bus keep up with it. Timing is that of vta_ram.
module vta_buffer #(
    parameter int Width     = 1,  // Of an entry.
    parameter int Bits      = 1,  // Of an index.
    parameter int WriteWays = 1,  // The entries that each port moves: powers of two.
    parameter int ReadWays  = 1
) (
    input logic clk_i,

    // The write port
    input logic [WriteWays-1:0]            write_i,        // Bit j: entry index + j gets element j.
    input logic [     Bits-1:0]            write_index_i,
    input logic [WriteWays-1:0][Width-1:0] write_data_i,

    // The read port
    input  logic                           read_i,
    input  logic [    Bits-1:0]            read_index_i,
    output logic [ReadWays-1:0][Width-1:0] read_data_o    // Element j is entry index + j.
);
  localparam int Banks = vta_pkg::larger(WriteWays, ReadWays);

  if (Banks == 1) begin : g_plain
    vta_ram #(
        .Width(Width),
        .Bits (Bits)
    ) u_ram (
        .clk_i,
        .write_i,
        .write_index_i,
        .write_data_i,
        .read_i,
        .read_index_i,
        .read_data_o
    );
  end else begin : g_banked
    // Entry i lies in bank i % Banks.
    localparam int BankBits = $clog2(Banks);
    localparam int RowBits = vta_pkg::larger(1, Bits - BankBits);
    typedef logic [BankBits-1:0] bank_t;
    typedef logic [RowBits-1:0] row_t;

    // The banks before that of the index hold a port's further entries in the next row.
    function automatic row_t row_of(logic [Bits-1:0] index, bank_t bank, int ways);
      return row_t'(int'(index) >> BankBits) + row_t'(ways > 1 && bank < bank_t'(index));
    endfunction

    logic [Banks-1:0][Width-1:0] bank_data;
    bank_t first_bank_q;

    always_ff @(posedge clk_i) if (read_i) first_bank_q <= bank_t'(read_index_i);

    for (genvar way = 0; way < ReadWays; way++) begin : g_way
      assign read_data_o[way] = bank_data[bank_t'(first_bank_q+bank_t'(way))];
    end

    for (genvar i = 0; i < Banks; i++) begin : g_bank
      bank_t way;

      assign way = bank_t'(i) - bank_t'(write_index_i);

      vta_ram #(
          .Width(Width),
          .Bits (RowBits)
      ) u_ram (
          .clk_i,
          .write_i      (int'(way) < WriteWays && write_i[int'(way)%WriteWays]),
          .write_index_i(row_of(write_index_i, bank_t'(i), WriteWays)),
          .write_data_i (write_data_i[int'(way)%WriteWays]),
          .read_i,
          .read_index_i (row_of(read_index_i, bank_t'(i), ReadWays)),
          .read_data_o  (bank_data[i])
      );
    end
  end
endmodule

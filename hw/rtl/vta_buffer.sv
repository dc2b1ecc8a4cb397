// An on-chip buffer. Each port moves `Ways` consecutive entries from any index, so that elements
// narrower than the bus keep up with it. Timing is that of vta_ram.
module vta_buffer #(
    parameter int Width = 1,  // Of an entry.
    parameter int Bits  = 1,  // Of an index.
    parameter int Ways  = 1   // A power of two.
) (
    input logic clk_i,

    // The write port
    input logic [Ways-1:0]            write_i,        // Bit j: entry index + j gets element j.
    input logic [Bits-1:0]            write_index_i,
    input logic [Ways-1:0][Width-1:0] write_data_i,

    // The read port
    input  logic                       read_i,
    input  logic [Bits-1:0]            read_index_i,
    output logic [Ways-1:0][Width-1:0] read_data_o    // Element j is entry index + j.
);
  if (Ways == 1) begin : g_plain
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
    // Entry i lies in bank i % Ways.
    localparam int BankBits = $clog2(Ways);
    localparam int RowBits = vta_pkg::larger(1, Bits - BankBits);
    typedef logic [BankBits-1:0] bank_t;
    typedef logic [RowBits-1:0] row_t;

    // The banks before that of the index hold their entries in the next row.
    function automatic row_t row_of(logic [Bits-1:0] index, bank_t bank);
      automatic row_t row = row_t'(int'(index) >> BankBits);
      return bank < bank_t'(index) ? row + 1 : row;
    endfunction

    logic [Ways-1:0][Width-1:0] bank_data;
    bank_t first_bank_q;

    always_ff @(posedge clk_i) if (read_i) first_bank_q <= bank_t'(read_index_i);

    for (genvar i = 0; i < Ways; i++) begin : g_bank
      bank_t write_way, bank_of_way;

      assign write_way = bank_t'(i) - bank_t'(write_index_i);
      assign bank_of_way = bank_t'(i) + first_bank_q;
      assign read_data_o[i] = bank_data[bank_of_way];

      vta_ram #(
          .Width(Width),
          .Bits (RowBits)
      ) u_ram (
          .clk_i,
          .write_i      (write_i[write_way]),
          .write_index_i(row_of(write_index_i, bank_t'(i))),
          .write_data_i (write_data_i[write_way]),
          .read_i,
          .read_index_i (row_of(read_index_i, bank_t'(i))),
          .read_data_o  (bank_data[i])
      );
    end
  end
endmodule

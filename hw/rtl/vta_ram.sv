// One block RAM, or several side by side.
module vta_ram #(
    parameter int Width = 1,  // Of a word.
    parameter int Bits  = 1   // Of an index.
) (
    input logic clk_i,

    // The write port
    input logic             write_i,
    input logic [ Bits-1:0] write_index_i,
    input logic [Width-1:0] write_data_i,

    // The read port, which does not see a write of the same cycle
    input  logic             read_i,
    input  logic [ Bits-1:0] read_index_i,
    output logic [Width-1:0] read_data_o    // From the next cycle until the next read.
);
  (* ram_style = "block" *) logic [Width-1:0] words_q[2**Bits];

  always_ff @(posedge clk_i) begin
    if (read_i) read_data_o <= words_q[read_index_i];
    if (write_i) words_q[write_index_i] <= write_data_i;
  end
endmodule

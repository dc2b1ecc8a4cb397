// Stages 9 to 13: each lane's bias, multiplier and shifter. PRODUCT and the ALU's MUL use them with
// no bias and no shift. SHR multiplies by 1, or to go left by a power of two, and does not round.
//
// The multiplier cuts both factors at bit 17, as DSP slices do, and sums the four products from the
// lowest up, over three stages. TFLite's nudge joins the first of them.
module vtax_output_stage
  import vta_pkg::*;
  import vtax_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,  // Only for the assertions.

    // The steps in its stages. Each stage needs only some of the fields.
    /* verilator lint_off UNUSEDSIGNAL */
    input control_t bias_step_i,
    input control_t low_step_i,
    input control_t middle_step_i,
    input control_t high_step_i,
    input control_t shift_step_i,
    /* verilator lint_on UNUSEDSIGNAL */

    // In StageBias.
    input acc_t                 sum_i,
    input acc_t                 operand_i,   // The factor or the shift, without SCALE.
    input channel_t [Block-1:0] channels_i,  // From SCALE, if the step reads it.

    // In StageClamp: the low 32 bits, and the byte before its clamp. That has 11 bits, and is only
    // exact near the range of a byte.
    output acc_t                   scaled_o,
    output logic [Lanes-1:0][15:0] level_o,
    output logic [Lanes-1:0][15:0] limits_o   // max and min.
);
  typedef logic [63:0] long_t;

  function automatic logic signed [17:0] low_of(logic [16:0] bits);
    return {1'b0, bits};
  endfunction

  // Each is named after the stage that reads it.
  acc_t low_values_q, middle_values_q, high_values_q;
  acc_t low_multipliers_q, middle_multipliers_q, high_multipliers_q;
  rounding_t [Lanes-1:0] low_roundings_q, middle_roundings_q, high_roundings_q, shift_roundings_q;
  long_t [Lanes-1:0] low_q, middle_q, product_q;

  always_ff @(posedge clk_i) begin
    if (shift_step_i.reads_scale || shift_step_i.writes_late) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        // First by a multiple of 16, then by the rest. The last bit to go is the half that rounds.
        automatic logic [5:0] shift = shift_roundings_q[lane].shift;
        automatic logic signed [7:0] zero_point = shift_roundings_q[lane].zero_point;
        automatic long_t product = product_q[lane];
        automatic long_t coarse = signed'(product) >>> {shift[5:4], 4'b0};
        automatic logic [3:0] below = {product[47], product[31], product[15], 1'b0};
        automatic logic [32:0] fine = 33'({coarse[46:0], below[shift[5:4]]} >> shift[3:0]);
        automatic logic half = fine[0] && shift_step_i.reads_scale;
        automatic logic fits = {coarse[63:32], fine[32:10]} == {55{product[63]}};
        automatic logic signed [9:0] near = fits ? fine[10:1] : {product[63], {9{!product[63]}}};
        scaled_o[lane] <= fine[32:1] + word_t'(half);
        level_o[lane] <= {5'b0, 11'(near) + 11'(zero_point) + 11'(half)};
        limits_o[lane] <= {shift_roundings_q[lane].max, shift_roundings_q[lane].min};
      end
    end

    if (high_step_i.reads_scale || high_step_i.writes_late) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        automatic logic signed [14:0] v = high_values_q[lane][31:17];
        automatic logic signed [14:0] m = high_multipliers_q[lane][31:17];
        automatic logic signed [16:0] carried = middle_q[lane][50:34];
        product_q[lane] <= {30'(v) * 30'(m) + 30'(carried), middle_q[lane][33:0]};
      end
      shift_roundings_q <= high_roundings_q;
    end

    if (middle_step_i.reads_scale || middle_step_i.writes_late) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        automatic word_t v = middle_values_q[lane], m = middle_multipliers_q[lane];
        automatic logic signed [33:0] sum = 34'(signed'(low_q[lane][35:17]));
        sum += 34'(signed'(v[31:17])) * 34'(low_of(m[16:0]));
        sum += 34'(low_of(v[16:0])) * 34'(signed'(m[31:17]));
        middle_q[lane] <= {13'b0, sum, low_q[lane][16:0]};
      end
      high_values_q <= middle_values_q;
      high_multipliers_q <= middle_multipliers_q;
      high_roundings_q <= middle_roundings_q;
    end

    if (low_step_i.reads_scale || low_step_i.writes_late) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        automatic word_t v = low_values_q[lane], m = low_multipliers_q[lane];
        automatic logic is_negative = v[31] != m[31] && v != 0 && m != 0;
        automatic logic signed [35:0] nudge =
            !low_roundings_q[lane].twice ? 36'sd0 : is_negative ? -(36'sd1 << 30) : 36'sd1 << 30;
        low_q[lane] <= {28'b0, 36'(low_of(v[16:0])) * 36'(low_of(m[16:0])) + nudge};
      end
      middle_values_q <= low_values_q;
      middle_multipliers_q <= low_multipliers_q;
      middle_roundings_q <= low_roundings_q;
    end

    if (bias_step_i.reads_scale || bias_step_i.writes_late) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        automatic word_t operand = operand_i[lane], bias = '0, multiplier = operand;
        automatic rounding_t rounding = channels_i[lane%Block].rounding;
        automatic logic [4:0] left = operand[31] ? -operand[4:0] : '0;
        if (bias_step_i.reads_scale) begin
          bias = channels_i[lane%Block].bias;
          multiplier = channels_i[lane%Block].multiplier;
        end else begin
          {rounding.twice, rounding.shift} = '0;
          if (bias_step_i.operation.result == OutputShifted) begin
            multiplier = 1 << left;
            rounding.shift = operand[31] ? '0 : 6'(operand[4:0]);
          end
        end
        low_values_q[lane] <= sum_i[lane] + bias;
        low_multipliers_q[lane] <= multiplier;
        low_roundings_q[lane] <= rounding;
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && (bias_step_i.reads_scale || bias_step_i.writes_late)) begin
      OnlyAWholeSumIsScaled : assert (bias_step_i.closes);
    end
  end
`endif
endmodule

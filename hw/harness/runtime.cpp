// Verilator's run-time code, which is the same for every core.

// What the RTL prints is a log, not a result, and the harness handles fatal errors.
#define VL_PRINTF(...) fprintf(stderr, __VA_ARGS__)
#define VL_USER_FATAL

// NOLINTBEGIN(bugprone-suspicious-include)
#include <verilated.cpp>
#include <verilated_fst_c.cpp>
#include <verilated_threads.cpp>
// NOLINTEND(bugprone-suspicious-include)

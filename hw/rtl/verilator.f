// The GEMM array's multipliers stay one loop, and wide copies stay straight code: the C++ compiler
// vectorises both.
--unroll-count 32
--reloop-limit 1000

// A case that lacks one of an enum's members is a forgotten instruction.
-Wwarn-CASEINCOMPLETE
-Werror-CASEINCOMPLETE

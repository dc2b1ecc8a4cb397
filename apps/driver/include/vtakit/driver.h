#pragma once

/* What libvtakit_driver.so has beyond VTA's driver interface. Link vtakit::driver. */

#include <stdint.h> /* NOLINT(modernize-deprecated-headers): this header is also C. */

#ifdef __cplusplus
extern "C" {
#endif

/* "vta" or "vtax", as the config says; null if the settings cannot be read. */
const char* vtakit_isa(void); /* NOLINT(modernize-redundant-void-arg) */

/* A sum over this process's launches, on all devices, since the last reset. `name` is one of
 * "launches", "faults", "cycles", "instructions", "gemm_steps", "alu_steps", "bytes_loaded" and
 * "bytes_stored". Gives -1 for any other, and for "cycles" after a launch that counted none. */
int64_t vtakit_counter(const char* name);

/* Sets them all to 0. Files and the totals printed at exit are not affected. */
void vtakit_reset_counters(void); /* NOLINT(modernize-redundant-void-arg) */

#ifdef __cplusplus
}
#endif

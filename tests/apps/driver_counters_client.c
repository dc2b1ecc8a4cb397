/* Stands in for a program that reads the driver's counters, and for as much of TVM's C runtime as
 * the driver registers its profiler with. */

#include <stdio.h>
#include <string.h>

#include "vtakit/driver.h"

/* NOLINTBEGIN(readability-identifier-naming) */
void* VTADeviceAlloc(void);
int VTADeviceRun(void* device, uint32_t stream, uint32_t count, uint32_t wait_cycles);
void* VTAMemAlloc(size_t size, int cached);
uint32_t VTAMemGetPhyAddr(void* pointer);

typedef int Body(void* arguments, int* type_codes, int count, void* result, void* context);
struct Function {
  Body* body;
  void* context;
};

static struct Function created, status, clear;

int TVMFuncCreateFromCFunc(Body* body, void* context, void (*release)(void*), void** function) {
  (void)release;
  created = (struct Function){body, context};
  *function = &created;
  return 0;
}

int TVMFuncRegisterGlobal(const char* name, const void* function, int may_override) {
  if (!may_override) return -1;
  if (strcmp(name, "vta.simulator.profiler_status") == 0)
    status = *(const struct Function*)function;
  if (strcmp(name, "vta.simulator.profiler_clear") == 0) clear = *(const struct Function*)function;
  return 0;
}

int TVMCFuncSetReturn(void* result, const char* const* values, const int* type_codes, int count) {
  (void)result;
  return count == 1 && type_codes[0] == 11 && puts(values[0]) >= 0 ? 0 : -1;
}
/* NOLINTEND(readability-identifier-naming) */

static void call(struct Function function) { function.body(NULL, NULL, 0, NULL, function.context); }

int main(void) {
  uint64_t* stream = VTAMemAlloc(4096, 0);
  const uint64_t address = VTAMemGetPhyAddr(stream);
  /* LOAD ACC_8BIT of three elements, and FINISH. */
  stream[0] = 5U << 7 | address / 16 << 26;
  stream[1] = 1 | 3 << 16;
  stream[2] = 3;
  void* device = VTADeviceAlloc();
  VTADeviceRun(device, (uint32_t)address, 2, 0);
  vtakit_reset_counters();
  VTADeviceRun(device, (uint32_t)address, 2, 0);
  printf("%d %d %d\n", (int)vtakit_counter("cycles"), (int)vtakit_counter("bytes_loaded"),
         (int)vtakit_counter("other"));
  call(status);
  call(clear);
  printf("%d\n", (int)vtakit_counter("launches"));
  return 0;
}

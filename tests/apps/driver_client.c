/* Runs program folders of the default sizes through VTA's C driver functions, as TVM's runtime
 * would, and compares the memory with expected.bin. It knows nothing of vtakit.
 * Usage: driver_client FOLDER... */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-identifier-naming) */
void* VTADeviceAlloc(void);
void VTADeviceFree(void* device);
int VTADeviceRun(void* device, uint32_t stream, uint32_t count, uint32_t wait_cycles);
void* VTAMemAlloc(size_t size, int cached);
void VTAMemFree(void* pointer);
uint32_t VTAMemGetPhyAddr(void* pointer);
void VTAMemCopyFromHost(void* to, const void* from, size_t size);
void VTAMemCopyToHost(void* to, const void* from, size_t size);
void VTAFlushCache(void* pointer, uint32_t address, int size);
void VTAInvalidateCache(void* pointer, uint32_t address, int size);
/* NOLINTEND(readability-identifier-naming) */

static const size_t pool_bytes = (size_t)1 << 25;

struct File {
  unsigned char* bytes;
  size_t size;
};

static void require(int condition, const char* complaint) {
  if (condition) return;
  fprintf(stderr, "driver_client: %s\n", complaint);
  exit(3);
}

static struct File read_all(const char* folder, const char* name) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE* stream = fopen(path, "rb");
  require(stream != NULL && fseek(stream, 0, SEEK_END) == 0, path);
  struct File file = {NULL, (size_t)ftell(stream)};
  file.bytes = malloc(file.size + 1);
  require(fseek(stream, 0, SEEK_SET) == 0 && fread(file.bytes, 1, file.size, stream) == file.size,
          path);
  fclose(stream);
  return file;
}

/* A LOAD or a STORE has its memory type in bits 7 to 9, and an address in elements in 26 to 57. */
static void rebase(struct File stream, uint32_t base) {
  static const uint32_t element_bytes[8] = {4, 256, 16, 64, 16, 16, 256, 256};
  for (size_t at = 0; at < stream.size; at += 16) {
    uint64_t word = 0;
    memcpy(&word, stream.bytes + at, sizeof word);
    const uint64_t opcode = word & 7;
    if (opcode == 5) at += 16; /* A REDUCE has a second slot. */
    if (opcode > 1) continue;
    const uint32_t address =
        (uint32_t)(word >> 26) + base / element_bytes[opcode == 1 ? 4 : word >> 7 & 7];
    word = (word & ~((uint64_t)UINT32_MAX << 26)) | (uint64_t)address << 26;
    memcpy(stream.bytes + at, &word, sizeof word);
  }
}

static int run_folder(void* device, char* stream_place, const char* folder) {
  struct File stream = read_all(folder, "insn.bin");
  struct File image = read_all(folder, "dram.bin");
  struct File expected = read_all(folder, "expected.bin");
  void* memory = VTAMemAlloc(image.size, 1);
  const uint32_t base = VTAMemGetPhyAddr(memory);
  require(base != 0 && base % 4096 == 0, "an allocation does not start a page");
  rebase(stream, base);

  VTAMemCopyFromHost(memory, image.bytes, image.size);
  VTAMemCopyFromHost(stream_place, stream.bytes, stream.size);
  VTAFlushCache(memory, base, (int)image.size);
  const int status =
      VTADeviceRun(device, VTAMemGetPhyAddr(stream_place), (uint32_t)(stream.size / 16), 1U << 31);
  VTAInvalidateCache(memory, base, (int)image.size);
  VTAMemCopyToHost(image.bytes, memory, image.size);
  VTAMemFree(memory);

  const int is_right =
      image.size == expected.size && memcmp(image.bytes, expected.bytes, image.size) == 0;
  printf("%s: status %d, %s\n", folder, status, is_right ? "right" : "WRONG");
  free(stream.bytes);
  free(image.bytes);
  free(expected.bytes);
  return status == 0 && is_right;
}

/* TVM's runtime may launch from the destructor of a static object. */
static void launch_at_exit(void) {
  const uint64_t finish[2] = {3, 0};
  void* stream = VTAMemAlloc(sizeof finish, 0);
  VTAMemCopyFromHost(stream, finish, sizeof finish);
  if (VTADeviceRun(VTADeviceAlloc(), VTAMemGetPhyAddr(stream), 1, 1) != 0) _Exit(4);
}

int main(int argc, char** argv) {
  if (getenv("DRIVER_CLIENT_LAUNCHES_AT_EXIT") != NULL) atexit(launch_at_exit);
  void* uop_pool = VTAMemAlloc(pool_bytes, 1);
  char* stream_pool = VTAMemAlloc(pool_bytes, 1);
  void* device = VTADeviceAlloc();
  require(uop_pool != NULL && stream_pool != NULL && device != NULL, "the driver does not open");
  int failures = 0;
  for (int i = 1; i < argc; ++i) {
    failures += !run_folder(device, stream_pool + (size_t)16 * (size_t)i, argv[i]);
  }
  VTADeviceFree(device);
  VTAMemFree(stream_pool);
  VTAMemFree(uop_pool);
  return failures > 0;
}

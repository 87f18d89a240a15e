/* Compares Heddle's occupancy with NVIDIA's, and prints how many cases agreed. test_resources.py
 * compiles it when NVIDIA's header is at hand. */
#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#include <heddle.h>
#include <stdio.h>
#include <stdlib.h>

/* The header takes these from the device. They are in the CUDA C++ Programming Guide. */
static const struct chip {
  int major, minor, threads, shared_kib, block_registers;
} chips[] = {
    {5, 0, 2048, 64, 65536},   {5, 2, 2048, 96, 65536},   {5, 3, 2048, 64, 32768},
    {6, 0, 2048, 64, 65536},   {6, 1, 2048, 96, 65536},   {6, 2, 2048, 64, 32768},
    {7, 0, 2048, 96, 65536},   {7, 2, 2048, 96, 65536},   {7, 5, 1024, 64, 65536},
    {8, 0, 2048, 164, 65536},  {8, 6, 1536, 100, 65536},  {8, 7, 1536, 164, 65536},
    {8, 9, 1536, 100, 65536},  {9, 0, 2048, 228, 65536},  {10, 0, 2048, 228, 65536},
    {10, 1, 1536, 228, 65536}, {10, 3, 2048, 228, 65536}, {11, 0, 1536, 228, 65536},
    {12, 0, 1536, 100, 65536}, {12, 1, 1536, 100, 65536},
};

static long cases;

static cudaOccResult nvidia_says(const struct chip *chip, int threads, int registers, int bytes) {
  bool renamed = chip->major == 11; /* this header still calls it 10.1 */
  cudaOccDeviceProp device = {.computeMajor = renamed ? 10 : chip->major,
                              .computeMinor = renamed ? 1 : chip->minor,
                              .maxThreadsPerBlock = 1024,
                              .maxThreadsPerMultiprocessor = chip->threads,
                              .regsPerBlock = chip->block_registers,
                              .regsPerMultiprocessor = 65536,
                              .warpSize = 32,
                              .sharedMemPerBlock = 49152,
                              .sharedMemPerMultiprocessor = chip->shared_kib * 1024UL,
                              .numSms = 1,
                              .reservedSharedMemPerBlock = chip->major >= 8 ? 1024 : 0};
  cudaOccFuncAttributes kernel = {
      .maxThreadsPerBlock = 1024, .numRegs = registers, .sharedSizeBytes = bytes};
  cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
  cudaOccResult result;
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, 0)) {
    fprintf(stderr, "the header refuses %d.%d\n", chip->major, chip->minor);
    exit(1);
  }
  return result;
}

static void compare(const struct chip *chip, int threads, int registers, int bytes) {
  cudaOccResult theirs = nvidia_says(chip, threads, registers, bytes);
  heddle_occupancy_options options = HEDDLE_OPTIONS(
      heddle_occupancy_options, .capability_major = chip->major, .capability_minor = chip->minor,
      .threads = threads, .registers = registers, .local_memory_bytes = bytes);
  heddle_occupancy ours = {0};
  unsigned groups = theirs.activeBlocksPerMultiprocessor;
  /* The two sets of limits have the same bits. */
  if (heddle_occupancy_calculate(&options, &ours) || ours.groups != groups ||
      ours.limited_by != theirs.limitingFactors ||
      ours.wavefronts != groups * ((threads + 31) / 32) ||
      ours.fraction != 32.0 * ours.wavefronts / chip->threads ||
      (registers <= (int)ours.max_registers) != (theirs.blockLimitRegs > 0)) {
    fprintf(stderr, "%d.%d, %d threads, %d registers, %d bytes: %u groups (%#x), not %u (%#x)\n",
            chip->major, chip->minor, threads, registers, bytes, ours.groups, ours.limited_by,
            groups, theirs.limitingFactors);
    exit(1);
  }
  cases++;
}

int main(void) {
  for (const struct chip *chip = chips; chip < chips + sizeof chips / sizeof *chips; chip++) {
    for (int threads = 1; threads <= 1056; threads++)
      for (int registers = 0; registers <= 255; registers++)
        compare(chip, threads, registers, registers % 2 * (threads * registers % 50000));
    for (int bytes = 0; bytes <= 50000; bytes++) {
      compare(chip, 32, 16, bytes);
      compare(chip, 256, 40, bytes);
    }
  }
  printf("%ld\n", cases);
  return 0;
}
#endif

/* Any messages from workers, while they have the operations of a sound client's commands. */
#include "tests/fuzz/daemon/mutate.h"
#include "tests/fuzz/daemon/play.h"
#include "tests/fuzz/daemon/script.pb-c.h"
#include "tests/fuzz/target.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  return mutate_message(&hd__script__descriptor, "lies", data, size, room, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  play(data, size, true);
  return 0;
}

/* Any requests, to a daemon whose workers are sound but may be slow or killed. */
#include "tests/fuzz/daemon/mutate.h"
#include "tests/fuzz/daemon/play.h"
#include "tests/fuzz/daemon/script.pb-c.h"
#include "tests/fuzz/target.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  return mutate_message(&hd__script__descriptor, "scenes", data, size, room, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  play(data, size, false);
  return 0;
}

#include "proto/messages/splitting.h"

#include "proto/program.pb-c.h"

#include <string.h>

const char *traits_forbid_cutting(uint32_t traits) {
  if (traits & HD__TRAIT__UNTRACED)
    return "the compiler could not trace all that the kernel does";
  if (traits & HD__TRAIT__MAY_WAIT)
    return "a group may wait for another, in a loop on atomic or volatile memory";
  return NULL;
}

const char *grid_forbids_cutting(const uint64_t global[3], const uint64_t local[3],
                                 const uint64_t offset[3]) {
  if (memcmp(global, local, 3 * sizeof *global) == 0)
    return "it has only one work group";
  /* NVIDIA's driver keeps offsets in 32 bits. */
  for (int axis = 0; axis < 3; axis++)
    if (offset[axis] + global[axis] > INT32_MAX)
      return "its ids pass 2^31";
  return NULL;
}

const char *traits_forbid_spreading(uint32_t traits) {
  if (traits & HD__TRAIT__GLOBAL_ATOMICS)
    return "the kernel uses atomics on global memory";
  if (traits & HD__TRAIT__GLOBAL_VOLATILE)
    return "the kernel uses volatile global memory";
  if (traits & HD__TRAIT__PRINTF)
    return "the kernel calls printf";
  return traits & HD__TRAIT__WRITES_IMAGE ? "the kernel writes an image" : NULL;
}

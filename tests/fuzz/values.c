/* What follows `NAME=` or `--timeout` on a command line. The first byte picks the argument's type.
 */
#include "arguments/local_size.h"
#include "arguments/sampler_value.h"
#include "arguments/value.h"
#include "data/array.h"
#include "support/failure.h"
#include "support/quantity.h"
#include "tests/fuzz/kernel_types.h"
#include "tests/fuzz/target.h"

#include <string.h>

/* A refusal must say why. */
static void settle(bool accepted) {
  REQUIRE(accepted || (failure_status() == STATUS_BAD_INPUT && *failure_message()));
  failure_clear();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const uint64_t local[3] = {16, 4, 1};
  if (!size)
    return 0;
  const heddle_type *type = kernel_type(data[0]);
  char *text = strndup((const char *)data + 1, size - 1);
  void *value = malloc(type->size);
  struct shape shape;
  heddle_sampler sampler;
  uint64_t count;
  settle(value_parse(type, text, value));
  settle(shape_parse(text, &shape) && shape_bytes(&shape, type->size, &count));
  settle(sampler_value_parse(text, &sampler));
  settle(local_size_evaluate(text, local, &count));
  settle(time_limit_parse(text, &count));
  free(value);
  free(text);
  return 0;
}

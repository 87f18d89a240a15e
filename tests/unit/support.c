#include "tests/unit/support.h"

#include <stdbool.h>
#include <stdlib.h>

void check_between(double value, double low, double high, const char *text, const char *file,
                   int line) {
  if (value >= low && value <= high)
    return;
  print_error("%s is %g, not between %g and %g\n", text, value, low, high);
  _fail(file, line);
}

uint64_t random_below(uint64_t end) {
  static bool seeded;
  if (!seeded) {
    const char *seed = getenv("HEDDLE_TEST_SEED");
    srand48(seed ? strtol(seed, NULL, 0) : 1);
    seeded = true;
  }
  uint64_t high = (uint32_t)mrand48();
  return (high << 32 | (uint32_t)mrand48()) % end;
}

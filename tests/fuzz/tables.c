/* A text file, after a byte that picks the type to read it as and one that picks the words of
 * --table. It is read whole or refused with a message. */
#include "data/delimited.h"
#include "support/failure.h"
#include "tests/fuzz/kernel_types.h"
#include "tests/fuzz/target.h"

#include <string.h>

enum { MAX_ARRAY_BYTES = 1 << 20, ANSWERS = 3 };

static bool reserve(void *context, const struct shape *shape, uint64_t bytes, void **data) {
  struct array *array = context;
  REQUIRE(!array->data && bytes == shape_count(shape) * array->element->dtype.bytes);
  if (bytes > MAX_ARRAY_BYTES)
    return REFUSE("the array is too large");
  array->data = *data = calloc(bytes, 1);
  return true;
}

static enum table_answer next_answer(unsigned *choice) {
  enum table_answer answer = *choice % ANSWERS;
  *choice /= ANSWERS;
  return answer;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2)
    return 0;
  struct element element = {0};
  REQUIRE(element_from_type(kernel_type(data[0]), &element));
  unsigned choice = data[1];
  struct table_options options = {.heading = next_answer(&choice)};
  options.index = next_answer(&choice);
  options.decimal_comma = next_answer(&choice);
  options.gaps_are_nan = next_answer(&choice);
  char *text = strndup((const char *)data + 2, size - 2);
  struct array array = {.element = &element};
  if (delimited_read("fuzz", text, strlen(text), &options, &element,
                     &(struct array_sink){reserve, &array}))
    REQUIRE(array.data);
  else
    REQUIRE(failure_status() != STATUS_OK && *failure_message());
  failure_clear();
  free((void *)array.data);
  free(text);
  element_clear(&element);
  return 0;
}

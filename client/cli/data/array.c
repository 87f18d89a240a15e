#include "data/array.h"

#include <inttypes.h>
#include <string.h>

#include "support/failure.h"
#include "support/quantity.h"

bool shape_parse(const char *text, struct shape *shape) {
  if (!count_list_parse(text, "x,", HEDDLE_MAX_RANK, shape->axes, &shape->rank))
    return FAILED_WITH_HINT("a shape is written 1024 or 480x640");
  return true;
}

bool shape_bytes(const struct shape *shape, uint64_t element_bytes, uint64_t *bytes) {
  uint64_t total = element_bytes;
  for (size_t axis = 0; axis < shape->rank; axis++) {
    if (shape->axes[axis] == 0)
      return REFUSE("it has no elements, and a buffer needs at least one");
    if (__builtin_mul_overflow(total, shape->axes[axis], &total) || total > INT64_MAX)
      return REFUSE("its shape is too large for any memory");
  }
  *bytes = total;
  return true;
}

uint64_t shape_count(const struct shape *shape) {
  uint64_t count = 1;
  for (size_t axis = 0; axis < shape->rank; axis++)
    count *= shape->axes[axis];
  return count;
}

bool shape_group(struct shape *shape, const struct element *element) {
  size_t numbers = element->column_count;
  if (numbers == 1)
    return true;
  uint64_t last = shape->rank ? shape->axes[shape->rank - 1] : 1;
  if (last % numbers != 0 || (element_is_struct(element) && last != numbers))
    return REFUSE("its rows have %" PRIu64 " numbers, but one %s has %zu", last, element->type_name,
                  numbers);
  if (last == numbers && shape->rank > 1)
    shape->rank--;
  else
    shape->axes[shape->rank - 1] = last / numbers;
  return true;
}

struct shape shape_of_buffer(const heddle_layout *layout, const struct element *element,
                             uint64_t bytes) {
  struct shape flat = {1, {bytes / element->dtype.bytes}};
  if (!layout || layout->rank > HEDDLE_MAX_RANK)
    return flat;
  struct shape stated = {.rank = layout->rank};
  memcpy(stated.axes, layout->shape, sizeof layout->shape);
  uint64_t stated_bytes = 0;
  return shape_bytes(&stated, element->dtype.bytes, &stated_bytes) && stated_bytes == bytes ? stated
                                                                                            : flat;
}

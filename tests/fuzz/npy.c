/* A .npy file, after a byte that picks the type to read it as. What is read must come back the same
 * from the file that is written of it. */
#include "data/npy.h"
#include "support/failure.h"
#include "tests/fuzz/kernel_types.h"
#include "tests/fuzz/target.h"

#include <string.h>

enum { MAX_ARRAY_BYTES = 1 << 20 };

static bool reserve(void *context, const struct shape *shape, uint64_t bytes, void **data) {
  struct array *array = context;
  REQUIRE(!array->data && bytes == shape_count(shape) * array->element->dtype.bytes);
  if (bytes > MAX_ARRAY_BYTES)
    return REFUSE("the array is too large");
  array->shape = *shape;
  array->data = *data = calloc(bytes, 1);
  return true;
}

static bool load(const void *file, size_t size, struct array *array) {
  FILE *stream = fmemopen((void *)file, size, "r");
  REQUIRE(stream);
  bool loaded = npy_read(stream, array->element, &(struct array_sink){reserve, array});
  fclose(stream);
  return loaded;
}

static char *save(const struct array *array, size_t *size) {
  char *file;
  FILE *stream = open_memstream(&file, size);
  npy_write(stream, array);
  REQUIRE(fclose(stream) == 0);
  return file;
}

static void check_round_trip(const struct array *array) {
  struct array copy = {.element = array->element};
  size_t size, copy_size;
  char *file = save(array, &size);
  REQUIRE(load(file, size, &copy));
  char *copy_file = save(&copy, &copy_size);
  REQUIRE(size == copy_size && memcmp(file, copy_file, size) == 0);
  free((void *)copy.data);
  free(copy_file);
  free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2)
    return 0;
  struct element element = {0};
  REQUIRE(element_from_type(kernel_type(data[0]), &element));
  struct array array = {.element = &element};
  if (load(data + 1, size - 1, &array))
    check_round_trip(&array);
  else
    REQUIRE(failure_status() != STATUS_OK && *failure_message());
  failure_clear();
  free((void *)array.data);
  element_clear(&element);
  return 0;
}

#include "data/raw.h"

#include <inttypes.h>
#include <string.h>

#include "data/stream.h"
#include "proto/base/alloc.h"
#include "support/failure.h"

static bool reserve(const struct element *element, const struct array_sink *sink, uint64_t bytes,
                    void **data) {
  if (bytes == 0)
    return REFUSE("the file is empty");
  if (bytes % element->dtype.bytes != 0)
    return REFUSE("its %" PRIu64 " bytes are not a whole number of %s elements, of %" PRIu64
                  " bytes each",
                  bytes, element->type_name, element->dtype.bytes);
  struct shape shape = {1, {bytes / element->dtype.bytes}};
  return sink->reserve(sink->context, &shape, bytes, data);
}

bool raw_read(FILE *stream, const struct element *element, const struct array_sink *sink) {
  void *data = NULL;
  uint64_t bytes = 0;
  if (stream_remaining(stream, &bytes))
    return reserve(element, sink, bytes, &data) && stream_read(stream, data, bytes);

  AUTO_FREE char *piped = NULL;
  size_t piped_bytes = 0;
  if (!stream_slurp(stream, &piped, &piped_bytes) || !reserve(element, sink, piped_bytes, &data))
    return false;
  memcpy(data, piped, piped_bytes);
  return true;
}

void raw_write(FILE *stream, const struct array *array) {
  fwrite(array->data, array->element->dtype.bytes, shape_count(&array->shape), stream);
}

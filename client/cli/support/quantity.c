#include "support/quantity.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "proto/base/duration.h"
#include "proto/base/text.h"
#include "proto/messages/rules.h"
#include "support/failure.h"

bool count_parse(const char *text, uint64_t *count) {
  if (!*text || text[strspn(text, "0123456789")])
    return REFUSE("'%.40s' is not a whole number", text);
  errno = 0;
  uint64_t value = strtoull(text, NULL, 10);
  if (errno)
    return REFUSE("%.40s is too large", text);
  *count = value;
  return true;
}

bool count_list_parse(const char *text, const char *separators, size_t limit, uint64_t *counts,
                      size_t *length) {
  AUTO_FREE char *copy = xstrdup(text);
  size_t found = 0;
  for (char *rest = copy; rest; found++) {
    const char *item = strsep(&rest, separators);
    if (found == limit)
      return REFUSE("at most %zu numbers may be given", limit);
    if (!count_parse(item, &counts[found]))
      return false;
  }
  *length = found;
  return true;
}

bool time_limit_parse(const char *text, uint64_t *nanoseconds) {
  return (duration_parse(text, SECOND, nanoseconds) && *nanoseconds < INT64_MAX) ||
         REFUSE("'%.40s' is not a duration above zero, such as 500ms, 5s, 2m or 1h", text);
}

double seconds_from(uint64_t nanoseconds) {
  return (double)nanoseconds / (double)SECOND;
}

char *bytes_format(uint64_t bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = (double)bytes;
  size_t unit = 0;
  for (; amount >= 1024; unit++)
    amount /= 1024;
  return xformat("%.*f %s", unit ? 1 : 0, amount, units[unit]);
}

char *seconds_format(double seconds) {
  if (seconds > 0 && seconds < 1e-3)
    return xformat("%.1f us", seconds * 1e6);
  if (seconds < 1)
    return xformat("%.1f ms", seconds * 1e3);
  if (seconds < 60)
    return xformat("%.1f s", seconds);
  uint64_t whole = (uint64_t)seconds;
  if (whole < 3600)
    return xformat("%" PRIu64 " min %" PRIu64 " s", whole / 60, whole % 60);
  return xformat("%" PRIu64 " h %" PRIu64 " min", whole / 3600, whole / 60 % 60);
}

char *count_list_format(const uint64_t *counts, size_t length, const char *separator) {
  char *text = NULL;
  for (size_t i = 0; i < length; i++) {
    AUTO_FREE char *count = xformat("%" PRIu64, counts[i]);
    text_join(&text, separator, count);
  }
  return text ? text : xstrdup("");
}

bool vector_width_parse(const char *text, uint64_t *width) {
  return count_parse(text, width) &&
         ((*width && *width <= MAX_VECTOR_WIDTH) ||
          REFUSE("a warp has from 1 to %d lanes; NVIDIA's have 32", MAX_VECTOR_WIDTH));
}

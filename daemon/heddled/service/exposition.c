#include "daemon/heddled/service/exposition.h"

#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"
#include "proto/base/clock.h"

#include <inttypes.h>
#include <string.h>

static __attribute__((format(printf, 2, 3))) void put(struct exposition *out, const char *format,
                                                      ...) {
  va_list arguments;
  va_start(arguments, format);
  AUTO_FREE char *text = xvformat(format, arguments);
  va_end(arguments);
  must_succeed(bytes_append(out->text, text, strlen(text)));
}

static void put_label_value(struct exposition *out, const char *value) {
  AUTO_FREE char *printable = xstrdup(value);
  log_make_printable(printable);
  for (const char *at = printable; *at; at++) {
    if (*at == '"' || *at == '\\')
      put(out, "\\");
    must_succeed(bytes_append(out->text, at, 1));
  }
}

static void put_series(struct exposition *out, const char *const *labels) {
  put(out, "%s", out->family);
  if (!labels)
    return;
  for (const char *const *label = labels; *label; label += 2) {
    put(out, "%c%s=\"", label == labels ? '{' : ',', label[0]);
    put_label_value(out, label[1]);
    put(out, "\"");
  }
  put(out, "}");
}

void expose_family(struct exposition *out, const char *name, const char *type, const char *help) {
  out->family = name;
  put(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void expose_count(struct exposition *out, const char *const *labels, uint64_t count) {
  put_series(out, labels);
  put(out, " %" PRIu64 "\n", count);
}

void expose_seconds(struct exposition *out, const char *const *labels, uint64_t ns) {
  put_series(out, labels);
  put(out, " %" PRIu64 ".%09" PRIu64 "\n", ns / SECOND, ns % SECOND);
}

void expose_histogram(struct exposition *out, const struct histogram *histogram) {
  uint64_t count = 0;
  uint64_t bound = HISTOGRAM_FIRST_BOUND;
  for (size_t bucket = 0; bucket < HISTOGRAM_BOUNDS; bucket++, bound *= 10) {
    count += histogram->counts[bucket];
    put(out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", out->family, (double)bound / SECOND, count);
  }
  count += histogram->counts[HISTOGRAM_BOUNDS];
  put(out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", out->family, count);
  put(out, "%s_sum %.9f\n", out->family, histogram->seconds);
  put(out, "%s_count %" PRIu64 "\n", out->family, count);
}

/* Writes metrics in Prometheus's text format, version 0.0.4. The caller begins a family of metrics,
 * and then adds its samples. This module does the formatting and the escaping, and knows nothing of
 * what is measured. */
#pragma once

#include "daemon/heddled/loop/counters.h"
#include "proto/base/bytes.h"

/* Names and values in turn: LABELS("user", name). Values may be any bytes. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct exposition {
  struct bytes *text;
  const char *family;
};

/* Begins a family, to which the samples that follow belong. */
void expose_family(struct exposition *out, const char *name, const char *type, const char *help);

/* `labels` may be NULL. */
void expose_count(struct exposition *out, const char *const *labels, uint64_t count);
void expose_seconds(struct exposition *out, const char *const *labels, uint64_t ns);
void expose_histogram(struct exposition *out, const struct histogram *histogram);

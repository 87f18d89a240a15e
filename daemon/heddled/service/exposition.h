/* Prometheus's text format, version 0.0.4. */
#pragma once

#include "proto/base/bytes.h"

/* Names and values in turn: LABELS("user", name). Values may be any bytes. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { HISTOGRAM_BOUNDS = 9 };

/* Of durations, with bounds at the powers of ten from 100 µs. All zeros is empty. */
struct histogram {
  uint64_t counts[HISTOGRAM_BOUNDS + 1]; /* not cumulative */
  double seconds;
};

void histogram_add(struct histogram *histogram, uint64_t ns);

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

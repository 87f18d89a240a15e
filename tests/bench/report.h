/* The table of results. */
#pragma once

#include <stdbool.h>

enum unit {
  MICROSECONDS,
  MILLISECONDS,
  GIGABYTES_PER_SECOND,
  MEBIBYTES,
  PER_SECOND,
  THOUSANDS_PER_SECOND,
  NUMBER
};

enum comparison {
  RATIO_AT_MOST,    /* Heddle's figure over the baseline's */
  RATIO_AT_LEAST,   /* the same, for rates */
  SPEEDUP_AT_LEAST, /* the baseline's time over Heddle's */
};

/* The figures are in seconds, bytes, or bytes or jobs a second. */
struct result {
  const char *measure;
  enum unit unit;
  double heddle;
  double baseline;
  enum comparison comparison;
  double bar; /* 0: reported, but held to nothing */
};

void report_heading(void);
void report(struct result result);
void report_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool report_has_misses(void);

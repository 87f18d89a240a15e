/* Reads suppression files, whose lines name findings to hide. docs/guides/checking.md gives the
 * format. Users keep these files, so version 1 must stay readable. The matching is not done here:
 * the lines go with the launch, and each one's origin is kept so that an unused one can be
 * reported. */
#pragma once

#include <heddle.h>

enum { MAX_GLOB_BYTES = 4095 };

struct suppression_origin {
  const char *path;
  size_t line;
  char *text; /* without its comment */
};

struct suppressions {
  heddle_suppression *items; /* no glob is NULL */
  struct suppression_origin *origins;
  size_t count;
  size_t glob_bytes;
};

/* These add to `*suppressions`, and keep `path`. A refusal names the line. */
bool suppressions_read(struct suppressions *suppressions, const char *path);
bool suppressions_parse(struct suppressions *suppressions, const char *path, const char *text);

/* The same for one line, which has no comment. */
bool suppressions_add(struct suppressions *all, const char *path, size_t number, const char *text);

void suppressions_clear(struct suppressions *suppressions);

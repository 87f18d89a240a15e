/* Copies a source file from front to back, with some stretches replaced.
 *
 * The caller copies up to a directive, appends its own text to the output, and drops the directive.
 * A dropped stretch leaves its newlines behind, so every later line keeps its number. Positions are
 * offsets in the file's text, and only ever move forward. */
#pragma once

#include "daemon/compiler/frontend/sources.h"
#include "proto/base/bytes.h"

struct rewrite {
  struct bytes *output;
  const struct sources *sources;
  const struct source_file *file;
  size_t position;
  size_t line; /* the one that holds `position` */
};

struct rewrite rewrite_begin(struct bytes *output, const struct sources *sources,
                             const struct source_file *file);
void rewrite_copy(struct rewrite *rewrite, size_t end);

/* Drops the text up to `end`. Its newlines stay, spliced, so that later lines keep their numbers.
 */
void rewrite_drop(struct rewrite *rewrite, size_t end);

/* Turns each __has_include of a conditional into 0 or 1, since the driver has none of the files. */
void rewrite_settle_has_include(struct rewrite *rewrite, const struct directive *directive);

/* Copies the rest, and ends its last line. */
void rewrite_end(struct rewrite *rewrite);

/* Shows some lines of a kernel's source, for people or as JSON. Lines are numbered as the compiler
 * numbers them, whichever line endings the file has, so that they agree with breakpoints and stops.
 */
#pragma once

#include <heddle.h>
#include <jansson.h>
#include <stdio.h>

/* From 1, with both ends included. It may reach past the source's end. */
struct line_range {
  uint64_t first;
  uint64_t last;
};

struct line_range line_range_around(uint64_t line, uint64_t reach);

uint64_t source_line_count(const heddle_source *source);

/* An arrow points at the line `marked`, if it is among them. */
void source_write(FILE *stream, const heddle_source *source, struct line_range range,
                  uint64_t marked);

/* A list of {"line", "text"}. */
json_t *source_documents(const heddle_source *source, struct line_range range);

#include "inspect/source_lines.h"

#include <inttypes.h>

#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"
#include "support/escape.h"

struct line {
  uint64_t number;
  const char *text;
  size_t length;
  const char *rest;
};

static struct line before_first_line(const heddle_source *source) {
  const char *unmarked = text_after(source->text, BYTE_ORDER_MARK);
  return (struct line){.rest = unmarked ? unmarked : source->text};
}

/* A line ends with LF, CR LF or CR. */
static bool next_line(const heddle_source *source, struct line *line) {
  const char *end = source->text + source->length;
  const char *at = line->rest;
  if (at >= end)
    return false;
  while (at < end && *at != '\n' && *at != '\r')
    at++;
  *line = (struct line){line->number + 1, line->rest, (size_t)(at - line->rest), at};
  if (at < end)
    line->rest += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
  return true;
}

static bool next_line_in(const heddle_source *source, struct line_range range, struct line *line) {
  while (line->number < range.last && next_line(source, line))
    if (line->number >= range.first)
      return true;
  return false;
}

struct line_range line_range_around(uint64_t line, uint64_t reach) {
  return (struct line_range){line > reach ? line - reach : 1,
                             line < UINT64_MAX - reach ? line + reach : UINT64_MAX};
}

uint64_t source_line_count(const heddle_source *source) {
  struct line line = before_first_line(source);
  while (next_line(source, &line)) {
  }
  return line.number;
}

void source_write(FILE *stream, const heddle_source *source, struct line_range range,
                  uint64_t marked) {
  for (struct line line = before_first_line(source); next_line_in(source, range, &line);) {
    fprintf(stream, "%-2s%4" PRIu64 "%s", line.number == marked ? "=>" : "", line.number,
            line.length ? "  " : "");
    text_write_block(stream, line.text, line.length);
    fputc('\n', stream);
  }
}

json_t *source_documents(const heddle_source *source, struct line_range range) {
  json_t *lines = must(json_array());
  for (struct line line = before_first_line(source); next_line_in(source, range, &line);)
    json_array_append_new(lines, must(json_pack("{so so}", "line", document_count(line.number),
                                                "text", document_bytes(line.text, line.length))));
  return lines;
}

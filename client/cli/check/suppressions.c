#include "check/suppressions.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "check/kinds.h"
#include "data/stream.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/escape.h"
#include "support/failure.h"
#include "support/quantity.h"

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define SHAPE "a line is KIND[,KIND]|* [KERNEL-GLOB [FILE-GLOB[:LINE]]]"

/* The limits are a launch's, met here so that the refusal can name the line. */
enum { FORMAT_VERSION = 1, MAX_COUNT = 1024, MAX_ALL_GLOB_BYTES = 256 << 10 };

static char *trim(char *text) {
  text += strspn(text, BLANKS);
  for (size_t length = strlen(text); length && isblank((unsigned char)text[length - 1]);)
    text[--length] = '\0';
  return text;
}

/* A '#' inside a word is part of a path. */
static void cut_comment(char *line) {
  for (char *mark = line; (mark = strchr(mark, '#')); mark++) {
    if (mark == line || isblank((unsigned char)mark[-1])) {
      *mark = '\0';
      return;
    }
  }
}

/* Blanks after a comma do not end a word. */
static char *take_word(char **rest) {
  char *word = *rest + strspn(*rest, BLANKS);
  char *end = word;
  while (*end && !isblank((unsigned char)*end))
    end += *end == ',' ? 1 + strspn(end + 1, BLANKS) : 1;
  *rest = *end ? end + 1 : end;
  *end = '\0';
  return word;
}

static char *unquote(char *text) {
  size_t length = strlen(text);
  if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
    return text;
  text[length - 1] = '\0';
  return text + 1;
}

static bool parse_place(char *text, heddle_suppression *item) {
  char *file = unquote(trim(text));
  char *colon = strrchr(file, ':');
  if (colon && !strchr(colon, '/')) {
    uint64_t line = 0;
    const char *number = trim(colon + 1);
    if (!count_parse(number, &line) || line == 0 || line > UINT32_MAX)
      return REFUSE("'%.40s' is not a line's number\n" SHAPE, number);
    item->line = (uint32_t)line;
    *colon = '\0';
    file = unquote(trim(file));
  }
  item->file = file;
  return true;
}

/* The globs point into `line`. */
static bool parse_item(char *line, heddle_suppression *item) {
  struct kind_list list = {0};
  const char *kinds = take_word(&line);
  item->kernel = take_word(&line);
  if (strstr(kinds, NO_BREAK_SPACE) || strstr(item->kernel, NO_BREAK_SPACE))
    return REFUSE("it has a no-break space: separate the parts with plain spaces or tabs");
  if (!kind_list_parse(kinds, &list))
    return FAILED_WITH_HINT(SHAPE);
  if (list.same_value)
    return REFUSE("same-value is a label: suppress 'race', or leave it out of --checks");
  item->kinds = list.kinds;
  if (strpbrk(item->kernel, "./:,;\"'"))
    return REFUSE("'%.40s' cannot match a kernel's name; * matches any\n" SHAPE, item->kernel);
  return parse_place(line, item);
}

bool suppressions_add(struct suppressions *all, const char *path, size_t number, const char *text) {
  AUTO_FREE char *words = xstrdup(text);
  heddle_suppression item = {0};
  if (!parse_item(words, &item))
    return false;
  size_t glob_bytes = strlen(item.kernel) + strlen(item.file);
  if (glob_bytes > MAX_GLOB_BYTES)
    return REFUSE("its globs are longer than %d bytes", MAX_GLOB_BYTES);
  all->glob_bytes += glob_bytes;
  if (all->count == MAX_COUNT || all->glob_bytes > MAX_ALL_GLOB_BYTES)
    return REFUSE("there can be %d suppressions, with %d bytes of globs", MAX_COUNT,
                  MAX_ALL_GLOB_BYTES);
  item.kernel = xstrdup(item.kernel);
  item.file = xstrdup(item.file);
  all->items = xgrow(all->items, all->count, sizeof *all->items);
  all->origins = xgrow(all->origins, all->count, sizeof *all->origins);
  all->items[all->count] = item;
  all->origins[all->count++] = (struct suppression_origin){path, number, xstrdup(text)};
  return true;
}

static bool check_version(const char *text, bool leads) {
  uint64_t version = 0;
  if (!leads)
    return REFUSE("the version must come before the suppressions");
  if (!count_parse(text + strspn(text, BLANKS "=:"), &version))
    return REFUSE("expected 'version %d'", FORMAT_VERSION);
  return version == FORMAT_VERSION ||
         REFUSE("heddle " HEDDLE_VERSION " reads only version %d of this format", FORMAT_VERSION);
}

bool suppressions_parse(struct suppressions *suppressions, const char *path, const char *text) {
  size_t count_before = suppressions->count;
  const char *after_mark = text_after(text, BYTE_ORDER_MARK);
  const char *rest = after_mark ? after_mark : text;
  for (size_t number = 1; *rest; number++) {
    size_t length = strcspn(rest, "\r\n");
    AUTO_FREE char *whole = xstrndup(rest, length);
    rest += length;
    rest += *rest == '\r';
    rest += *rest == '\n';
    cut_comment(whole);
    const char *line = trim(whole);
    const char *version = text_after(line, "version");
    if (version ? !check_version(version, suppressions->count == count_before)
                : *line && !suppressions_add(suppressions, path, number, line))
      return FAILED_IN("%s:%zu", path, number);
  }
  return true;
}

bool suppressions_read(struct suppressions *suppressions, const char *path) {
  FILE *file = fopen(path, "re");
  if (!file)
    return REFUSE("cannot read %s: %s", path, strerror(errno));
  AUTO_FREE char *text = NULL;
  size_t bytes = 0;
  bool read = stream_slurp(file, &text, &bytes);
  fclose(file);
  if (!read)
    return FAILED_IN("%s", path);
  if (strlen(text) != bytes)
    return REFUSE("%s is binary, or UTF-16: save it as UTF-8", path);
  return suppressions_parse(suppressions, path, text);
}

void suppressions_clear(struct suppressions *suppressions) {
  for (size_t i = 0; i < suppressions->count; i++) {
    free((char *)suppressions->items[i].kernel);
    free((char *)suppressions->items[i].file);
    free(suppressions->origins[i].text);
  }
  free(suppressions->items);
  free(suppressions->origins);
  *suppressions = (struct suppressions){0};
}

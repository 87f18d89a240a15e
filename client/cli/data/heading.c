#include "data/heading.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "data/scalar.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"

/* A member's exact spelling wins, for structs whose members differ only in case. Each search starts
 * after the last match, so columns in the members' order cost one step each. */
static size_t find_name(const struct row *row, const char *name, size_t start) {
  size_t found = SIZE_MAX;
  for (size_t i = 0; i < row->count; i++) {
    size_t at = (start + i) % row->count;
    const char *field = row->fields[at] + (at ? 0 : strspn(row->fields[0], "#% "));
    if (strcmp(field, name) == 0)
      return at;
    if (found == SIZE_MAX && strcasecmp(field, name) == 0)
      found = at;
  }
  return found;
}

/* NULL unless the row names every column of the element. */
static size_t *match_names(const struct row *row, const struct element *element) {
  if (element->dtype.kind == DTYPE_SCALAR || row->count < element->column_count ||
      (element_is_vector(element) && row->count > element->column_count + !*row->fields[0]))
    return NULL;
  size_t *sources = xalloc(element->column_count, sizeof *sources);
  for (size_t i = 0; i < element->column_count; i++) {
    sources[i] = find_name(row, element->columns[i].name, i ? sources[i - 1] + 1 : 0);
    if (sources[i] == SIZE_MAX) {
      free(sources);
      return NULL;
    }
  }
  return sources;
}

/* Alone in its row and right under a heading, "about 5" is a value sooner than a second heading. */
static bool may_be_data(const struct heading *above, const struct row *row) {
  for (size_t i = 0; i < row->count; i++)
    if (starts_like_number(row->fields[i]) || scalar_is_number(row->fields[i]))
      return true;
  return row->count == 1 && above->skipped_rows && above->row.count == 1 &&
         above->row.line + 1 == row->line && strpbrk(row->fields[0], "0123456789");
}

void heading_offer(struct heading *heading, struct row *row, const struct element *element) {
  size_t *sources = match_names(row, element);
  if (!sources && (heading->sources || (row->comment && (heading->skipped_rows || !row->count)))) {
    heading->skipped_rows += !row->comment;
    return;
  }
  struct heading taken = {*row, sources, heading->skipped_rows + !row->comment,
                          !sources && !row->comment && may_be_data(heading, row)};
  heading_clear(heading);
  *heading = taken;
  *row = (struct row){0};
}

/* Refuses a heading that names some of a struct's members and not others. */
static bool check_members(const struct row *row, const struct element *element) {
  const char *missing = NULL;
  bool any_named = false;
  for (size_t i = 0; i < element->column_count && !(missing && any_named); i++) {
    if (find_name(row, element->columns[i].name, i) != SIZE_MAX)
      any_named = true;
    else if (!missing)
      missing = element->columns[i].name;
  }
  return !element_is_struct(element) || !any_named || !missing ||
         REFUSE("line %zu has no column for member %s of %s", row->line, missing,
                element->type_name);
}

static bool check_width(struct heading *heading, const struct row *first,
                        const struct element *element, const struct table_options *options,
                        size_t *width) {
  const struct row *row = &heading->row;
  /* R gives its row names no heading at all, where pandas gives them an empty one. */
  bool is_one_short = row->count + 1 == first->count;
  if (is_one_short && options->index == ANSWER_YES) {
    for (size_t i = 0; heading->sources && i < element->column_count; i++)
      heading->sources[i]++;
    return true;
  }
  if (row->count > *width && first->separator != ' ' && heading->sources)
    *width = row->count;
  /* A title is one field, unless spaces separate the fields. */
  bool is_title = !heading->sources && (row->count == 1 || first->separator == ' ') &&
                  !(is_one_short && first->quoted && !options->index);
  return row->count == *width || is_title ||
         REFUSE("line %zu has %zu value%s, but the heading on line %zu names %zu column%s",
                first->line, first->count, text_plural(first->count), row->line, row->count,
                text_plural(row->count)) ||
         (is_one_short &&
          table_options_hint(options, "the first column holds row names", "index")) ||
         (row->count > *width &&
          table_options_hint(options, "empty cells stand for NaN", "empty-as-nan"));
}

bool heading_fit(struct heading *heading, const struct row *first, const struct element *element,
                 const struct table_options *options, size_t *width) {
  struct row *row = &heading->row;
  *width = first->count;
  if (row->comment && row->count != first->count && !heading->sources)
    row_clear(row);
  if (!row->count)
    return true;
  if (!*row->fields[0] && !options->index && !heading->sources)
    return REFUSE("line %zu: the first column has no heading, so it may be row numbers",
                  row->line) ||
           table_options_hint(options, "it holds row numbers", "index") ||
           table_options_hint(options, "it is data", "no-index");
  bool is_vouched_for = heading->skipped_rows == 1 && (options->heading || !*row->fields[0]);
  if (heading->may_be_data && !is_vouched_for)
    return REFUSE("line %zu mixes words and numbers, so it is a heading or damaged data\n"
                  "if it is a title, put '# ' before it",
                  row->line) ||
           table_options_hint(options, "it is the heading and comes first", "heading") ||
           table_options_hint(options, "the first column holds row names", "index");
  return (check_width(heading, first, element, options, width) && check_members(row, element)) ||
         (row->comment && table_options_hint(options, "that is only a comment", "no-heading"));
}

void heading_clear(struct heading *heading) {
  row_clear(&heading->row);
  free(heading->sources);
}

#include "data/ambiguity.h"

#include <stdlib.h>
#include <string.h>

#include "data/scalar.h"
#include "support/failure.h"

#define DIGITS "0123456789"

static bool spells(const char *field, size_t number) {
  return *field && !field[strspn(field, DIGITS)] && strtoull(field, NULL, 10) == number;
}

/* "12,5", "1.234,5", "1,5E-3" and "1 234 567" are each one number or several. */
static bool could_be_one_number(const struct row *row) {
  char separator = row->separator;
  if (row->count < 2)
    return false;
  const char *digits = row->fields[0] + strspn(row->fields[0], "+-");
  const char *rest = digits + strspn(digits, DIGITS);
  while (separator == ',' && row->count == 2 && *digits != '0' && *rest == '.' &&
         strspn(rest + 1, DIGITS) == 3)
    rest += strlen(".000");
  if (*rest)
    return false;
  if (separator == ',' && row->count == 2 && strspn(row->fields[1], DIGITS))
    return !row->fields[1][strspn(row->fields[1], DIGITS "eE+-")];
  for (size_t i = 1; i < row->count; i++)
    if (strspn(row->fields[i], DIGITS) != 3)
      return false;
  return separator == ',' || separator == ' ';
}

void doubts_weigh(struct doubts *doubts, const struct row *row) {
  if (doubts->rows == 0)
    *doubts = (struct doubts){
        .one_number = true, .numbered_rows = true, .counts_up = true, .quoted = row->quoted};
  doubts->one_number = doubts->one_number && could_be_one_number(row);
  doubts->zero_padded |= doubts->one_number && *row->fields[1] == '0' && row->fields[1][1];
  /* pandas counts from 0. R counts from 1, and quotes its row names. */
  doubts->numbered_rows = doubts->numbered_rows && row->count > 1 &&
                          spells(row->fields[0], doubts->rows + doubts->quoted);
  for (size_t i = 0; i < row->count && doubts->counts_up; i++)
    doubts->counts_up = spells(row->fields[i], doubts->fields++);
  if (doubts->rows++ == 0)
    doubts->numbered_columns = doubts->counts_up;
  else if (row->count > 0)
    *(row->fields[0][strspn(row->fields[0], "-" DIGITS)] ? &doubts->fractions : &doubts->whole) =
        true;
}

/* Whole numbers in two columns are common, so something must speak for one column as well: a
 * heading of one name, a leading zero, or a type that takes single fractions. */
static bool settle_one_number(const struct doubts *doubts, const struct table_facts *facts) {
  const struct table_options *options = facts->options;
  char separator = facts->rows->separator;
  bool may_be_fraction = separator == ',' && facts->width == 2 && !facts->heading_width &&
                         facts->element->column_count == 1 &&
                         scalar_traits(facts->element->columns[0].scalar)->kind == SCALAR_REAL;
  if (!doubts->one_number || facts->rows->is_unmistaken || options->decimal_comma ||
      facts->heading_width >= facts->width ||
      !(facts->heading_width == 1 || doubts->zero_padded || may_be_fraction))
    return true;
  failure_set(STATUS_BAD_INPUT, "line %zu may be one number or %zu", facts->line, facts->width);
  if (separator == ',' && facts->width == 2)
    table_options_hint(options, "the comma is a decimal mark", "decimal-comma");
  return table_options_hint(options, "the file has several columns", "decimal-point") ||
         FAILED_WITH_HINT("for thousands separators, also give the file a first line 'sep=;'");
}

/* pandas writes a column of reals with a point in every number, so one that mixes "1" and "0.5" is
 * not its own. Lists of integers start with 0 too often to be refused for it. */
static bool settle_heading(const struct doubts *doubts, const struct table_facts *facts,
                           const char *name) {
  const struct table_options *options = facts->options;
  bool is_list = facts->width == 1;
  if (!doubts->numbered_columns || options->heading || facts->heading_width ||
      (is_list && doubts->whole && doubts->fractions))
    return true;
  if (is_list && doubts->whole) {
    note("%s: the first 0 is taken as data; if it is pandas' heading, add --table %s=heading", name,
         options->argument ? options->argument : "NAME");
    return true;
  }
  return REFUSE("line %zu counts from 0, so it may be data or the heading that pandas writes",
                facts->line) ||
         table_options_hint(options, "it is a heading", "heading") ||
         table_options_hint(options, "it is data", "no-heading");
}

static bool settle_index(const struct doubts *doubts, const struct table_facts *facts) {
  const struct table_options *options = facts->options;
  if (!doubts->numbered_rows || options->index || facts->heading_width == facts->width ||
      facts->element->column_count == facts->width)
    return true;
  return REFUSE("from line %zu on, the first column counts the rows and has no heading, so it may "
                "be data or row numbers",
                facts->line) ||
         table_options_hint(options, "it holds row numbers", "index") ||
         table_options_hint(options, "it is data", "no-index");
}

bool doubts_settle(const struct doubts *doubts, const struct table_facts *facts, const char *name) {
  if (doubts->counts_up && doubts->rows > 1 && !facts->heading_width)
    return true;
  return settle_one_number(doubts, facts) &&
         (doubts->rows == 1 ||
          (settle_heading(doubts, facts, name) && settle_index(doubts, facts)));
}

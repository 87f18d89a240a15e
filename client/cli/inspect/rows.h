/* Prints a table that the daemon gives a page at a time, as text, CSV or JSON.
 *
 * Each page is written and freed before the next is fetched, so a table of any size needs little
 * memory. The price is that a column of text can grow wider on a later page. If a later page fails,
 * the JSON is still closed, with an "error" member. */
#pragma once

#include "inspect/inspection.h"

struct row_source {
  heddle_status (*fetch)(const struct inspection *inspection, const void *question,
                         heddle_page page, const heddle_table **table);
  const void *question;
  /* Writes the first `count` rows for people, in place of the usual table. May be NULL. */
  void (*write_text)(const heddle_table *table, size_t count);
};

/* Honours PAGE_OPTIONS and the format. */
bool rows_print(const struct inspection *inspection, const struct invocation *invocation,
                const struct row_source *source);

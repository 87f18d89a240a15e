/* Prints a table that the daemon gives a page at a time, so that its size does not matter. */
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

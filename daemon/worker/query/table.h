/* The rows that answer a thread query, before any is turned into text. */
#pragma once

#include "daemon/worker/query/records.h"
#include "daemon/worker/query/thread_set.h"

struct table {
  struct arena arena;
  struct bytes question; /* the query without its page, packed */
  char **labels;
  struct formula *columns;
  size_t column_count;
  uint64_t rows;
  uint64_t threads;
  uint64_t out_of_scope;
  uint32_t stride;

  /* Without an order, the rows are the chosen threads. With one, they are the records: a summary's,
   * or ones that start with a thread's position. */
  struct chosen chosen;
  struct records records;
  uint32_t *order;
  bool is_summary;
};

/* Fills a table of zeros, which the caller frees even after a failure. */
enum readiness table_compute(struct inquiry *inquiry, const Hd__ThreadQuery *query,
                             struct table *table);

/* Appends one of a summary's records to a batch. */
void batch_add_record(struct batch *batch, const struct records *records, size_t index);

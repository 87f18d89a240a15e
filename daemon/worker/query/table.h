/* A table holds the rows that answer a thread query, before any is turned into text.
 *
 * With keys or aggregates, the rows are a summary's records. Otherwise there is a row for each
 * selected thread, and the table keeps only which threads those are, and in what order. Either way,
 * the columns are formulas that page.c evaluates for the rows that are asked for. */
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

  /* Without an order, the rows are the selected threads. With one, they are the records: a
   * summary's, or ones that start with a thread's position. */
  struct thread_set selected;
  struct records records;
  uint32_t *order;
  bool is_summary;
};

/* Fills a table of zeros, which the caller frees even after a failure. */
enum readiness table_compute(struct request *request, const Hd__ThreadQuery *query,
                             struct table *table);

/* Appends one of a summary's records to a batch. */
void batch_add_record(struct batch *batch, const struct records *records, size_t index);

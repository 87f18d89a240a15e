#include "daemon/worker/query/table.h"

#include "daemon/worker/query/summary.h"
#include "proto/base/alloc.h"

#include <stdatomic.h>
#include <stdlib.h>

struct question {
  struct request *request;
  struct table *table;
  struct scan scan;
  struct expressions keys;
  struct expressions select;
  struct expressions order;
  struct field sort_fields[2 * MAX_EXPRESSIONS];
};

void table_free(struct table *table) {
  if (!table)
    return;
  arena_free(&table->arena);
  bytes_free(&table->question);
  thread_set_free(&table->selected);
  records_free(&table->records);
  free(table->order);
  free(table);
}

void batch_add_record(struct batch *batch, const struct records *records, size_t index) {
  batch->records = records->words;
  batch->record_words = records->width;
  batch->slot[batch->count] = NO_SLOT;
  batch->group[batch->count++] = index;
}

static enum readiness too_many_rows(const struct question *question) {
  return problem_set(question->request->context.problem, HD__STATUS__LIMIT,
                     "more than %lu rows cannot be grouped or sorted; narrow the filter",
                     MAX_RECORDS);
}

static enum readiness add_column(struct question *question, const struct expression *expression,
                                 struct bind_options options) {
  struct table *table = question->table;
  table->labels[table->column_count] = expression->label;
  return formula_prepare(&question->scan, expression->root, options,
                         &table->columns[table->column_count++]);
}

/* ---- A row for each key ---- */

static void store_for_all(struct question *question, struct records *records,
                          const struct formula *formula, const struct field *field) {
  struct queries *queries = question->request->queries;
  AUTO_FREE struct batch *batch = batch_create(queries->debuggee, &queries->symbols);
  struct evaluator *evaluator = evaluator_create(formula, false);
  for (size_t first = 0; first < records->count; first += batch->count) {
    for (batch->count = 0; batch->count < BATCH_THREADS && first + batch->count < records->count;)
      batch_add_record(batch, records, first + batch->count);
    struct results results = evaluator_run(evaluator, batch);
    records_store(records, first, batch->count, field, &results);
  }
  evaluator_free(evaluator);
}

static enum readiness summarise(struct question *question) {
  struct table *table = question->table;
  const struct expressions *keys = &question->keys, *select = &question->select,
                           *order = &question->order;
  AUTO_FREE struct summary *summary = xalloc(1, sizeof *summary);
  summary->scan = &question->scan;
  for (size_t i = 0; i < keys->count; i++)
    AWAIT(summary_add_key(summary, keys->items[i].root));
  for (size_t i = 0; i < select->count; i++)
    AWAIT(summary_add_aggregates(summary, select->items[i].root));
  for (size_t i = 0; i < order->count; i++)
    AWAIT(summary_add_aggregates(summary, order->items[i].root));

  struct bind_options options = {AS_VALUE, .fields = summary->fields,
                                 .field_count = summary->key_count + summary->aggregate_count};
  for (size_t i = 0; i < keys->count; i++)
    AWAIT(add_column(question, &keys->items[i], options));
  for (size_t i = 0; i < select->count; i++)
    AWAIT(add_column(question, &select->items[i], options));
  options.purpose = AS_KEY;
  struct formula sorters[MAX_EXPRESSIONS];
  for (size_t i = 0; i < order->count; i++) {
    AWAIT(formula_prepare(&question->scan, order->items[i].root, options, &sorters[i]));
    question->sort_fields[i] =
        field_append(&summary->records.width, order->items[i].root, sorters[i].type);
    question->sort_fields[i].descending = order->items[i].descending;
  }

  bool overflowed;
  enum readiness result = summary_run(summary, MAX_RECORDS, &overflowed);
  table->records = summary->records;
  AWAIT(overflowed ? too_many_rows(question) : result);
  for (size_t i = 0; i < order->count; i++)
    store_for_all(question, &table->records, &sorters[i], &question->sort_fields[i]);
  memcpy(question->sort_fields + order->count, summary->fields, keys->count * sizeof(struct field));
  table->order = records_sort(&table->records, question->sort_fields, order->count + keys->count);
  table->rows = table->records.count;
  return READY;
}

/* ---- A row for each thread ---- */

struct collector {
  const struct question *question;
  atomic_size_t total;
  struct records parts[MAX_PARALLEL_PARTS];
};

static bool collect(void *consumer, unsigned part, const struct batch *batch,
                    const struct results *results) {
  struct collector *collector = consumer;
  const struct question *question = collector->question;
  if ((collector->total += batch->count + batch->extra) > MAX_RECORDS)
    return false;
  struct records *records = &collector->parts[part];
  size_t first = records->count;
  records_add(records, batch->count + batch->extra);
  for (size_t i = 0; i < batch->count; i++)
    *record_at(records, first + batch->extra + i) = scan_position(&question->scan, batch, i);
  for (size_t i = 0; i < question->order.count; i++)
    records_store(records, first + batch->extra, batch->count, &question->sort_fields[i],
                  &results[i]);
  /* The record of a thread that stands for others is written once for each of them. */
  for (size_t i = 0; batch->extra && i <= batch->extra; i++) {
    memmove(record_at(records, first + i), record_at(records, first + batch->extra),
            records->width * sizeof(datum));
    *record_at(records, first + i) = scan_position(&question->scan, batch, 0) + i;
  }
  return true;
}

static enum readiness sort_threads(struct question *question) {
  struct records *all = &question->table->records;
  struct collector collector = {.question = question};
  for (size_t i = 0; i < MAX_PARALLEL_PARTS; i++)
    collector.parts[i].width = all->width;
  question->scan.consume = collect;
  question->scan.consumer = &collector;
  enum readiness result = scan_run(&question->scan);
  question->scan.consumer = NULL;
  for (struct records *part = collector.parts; part < collector.parts + MAX_PARALLEL_PARTS;
       part++) {
    if (part->count && collector.total <= MAX_RECORDS)
      memcpy(records_add(all, part->count), part->words, part->count * all->width * sizeof(datum));
    records_free(part);
  }
  AWAIT(collector.total > MAX_RECORDS ? too_many_rows(question) : result);
  question->table->order = records_sort(all, question->sort_fields, question->order.count);
  return READY;
}

static bool may_be_out_of_scope(const struct formula *formula) {
  for (size_t i = 0; i < formula->count; i++)
    if (formula->bytecodes[i].missing)
      return true;
  return false;
}

/* The columns are worked out only for the rows of a page. */
static enum readiness list_threads(struct question *question) {
  struct table *table = question->table;
  struct scan *scan = &question->scan;
  const struct expressions *order = &question->order;
  struct projection *projections =
      must(arena_array(&table->arena, order->count + question->select.count, sizeof *projections));
  scan->projections = projections;
  table->records.width = 1;
  for (size_t i = 0; i < order->count; i++) {
    AWAIT(scan_project(scan, order->items[i].root, AS_KEY, NEED_VALUES,
                       &projections[scan->projection_count++]));
    question->sort_fields[i] =
        field_append(&table->records.width, order->items[i].root, projections[i].formula.type);
    question->sort_fields[i].descending = order->items[i].descending;
  }
  for (size_t i = 0; i < question->select.count; i++) {
    AWAIT(add_column(question, &question->select.items[i],
                     (struct bind_options){.purpose = AS_VALUE}));
    if (may_be_out_of_scope(&table->columns[i]))
      projections[scan->projection_count++] = (struct projection){table->columns[i], NEED_SCOPE};
  }
  AWAIT(order->count ? sort_threads(question) : thread_set_collect(scan, &table->selected));
  table->rows = scan->threads;
  return READY;
}

/* ---- The question ---- */

static enum readiness parse_all(struct context *context, char *const *texts, size_t count,
                                enum grammar grammar, struct expressions *list) {
  for (size_t i = 0; i < count; i++)
    AWAIT(parse_list(context, texts[i], grammar, list));
  return READY;
}

static bool has_aggregate(const struct expressions *list) {
  for (size_t i = 0; i < list->count; i++)
    if (node_find(list->items[i].root, NODE_AGGREGATE, NULL))
      return true;
  return false;
}

static enum readiness parse_question(struct question *question, const Hd__ThreadQuery *query) {
  struct context *context = &question->request->context;
  AWAIT(scan_select(&question->scan, query->selection, true));
  AWAIT(parse_all(context, query->group_by, query->n_group_by, EXPRESSION_LIST, &question->keys));
  AWAIT(parse_all(context, query->select, query->n_select, EXPRESSION_LIST, &question->select));
  AWAIT(parse_all(context, query->order_by, query->n_order_by, ORDER_LIST, &question->order));
  if (query->n_select)
    return READY;
  if (query->n_group_by)
    return parse_list(context, "count()", EXPRESSION_LIST, &question->select);
  AWAIT(parse_list(context, "$state, $file, $line, $function, $stopped, $flagged, $frozen",
                   EXPRESSION_LIST, &question->keys));
  return parse_list(context, "count(), min($thread)", EXPRESSION_LIST, &question->select);
}

enum readiness table_compute(struct request *request, const Hd__ThreadQuery *query,
                             struct table *table) {
  struct request lasting = *request;
  lasting.context.arena = &table->arena;
  struct question question = {&lasting, table, .scan = {.request = &lasting}};
  AWAIT(parse_question(&question, query));
  size_t columns = question.keys.count + question.select.count;
  table->labels = must(arena_array(&table->arena, columns, sizeof *table->labels));
  table->columns = must(arena_array(&table->arena, columns, sizeof *table->columns));
  table->is_summary =
      question.keys.count || has_aggregate(&question.select) || has_aggregate(&question.order);
  AWAIT(table->is_summary ? summarise(&question) : list_threads(&question));
  table->threads = question.scan.threads;
  table->out_of_scope = question.scan.out_of_scope;
  table->stride = question.scan.stride;
  return READY;
}

/* Writes one page of the table of threads, or of the table of groups. The last table of threads is
 * kept, so that its later pages cost no new scan. A column's values are computed, and turned into
 * text, only for the rows of the page. */
#include "daemon/worker/query/table.h"

#include "daemon/worker/query/format.h"
#include "daemon/worker/query/tree.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <stdlib.h>
#include <sys/param.h>

/* A page ends with the row that takes it past this. */
enum { PAGE_BYTES = 8 << 20 };

/* An entry's kind comes before its text, but is known only after it. */
static size_t begin_entry(struct bytes *entries) {
  text_append(entries, "", 1);
  return bytes_length(entries) - 1;
}

static void end_entry(struct bytes *entries, size_t start, Hd__CellKind kind) {
  bytes_front(entries)[start] = (uint8_t)kind;
  text_append(entries, "", 1);
}

static Hd__Table *begin_answer(struct request *request, const char *const *labels, size_t count) {
  Hd__Table *table = NEW_MESSAGE(request->arena, Hd__Table, HD__TABLE__INIT);
  table->columns = must(arena_array(request->arena, count, sizeof *table->columns));
  for (; table->n_columns < count; table->n_columns++)
    table->columns[table->n_columns] = must(arena_string(request->arena, labels[table->n_columns]));
  request->answer->body_case = HD__INSPECTED__BODY_TABLE;
  request->answer->table = table;
  return table;
}

static void end_answer(struct request *request, struct bytes *entries) {
  ProtobufCBinaryData *data = &request->answer->table->cells;
  data->len = bytes_length(entries);
  data->data = (uint8_t *)text_finish(entries, request->arena);
}

struct pager {
  const struct table *table;
  struct range rows;
  struct thread_set_cursor cursor;
  struct range run; /* positions that the cursor has passed, and no batch has had */
  struct batch *batch;
};

static void next_batch(struct pager *pager) {
  const struct table *table = pager->table;
  struct batch *batch = pager->batch;
  size_t count = MIN(range_size(pager->rows), BATCH_THREADS);
  for (batch->count = 0; batch->count < count;) {
    size_t record = table->order ? table->order[pager->rows.start + batch->count] : 0;
    if (table->is_summary) {
      batch_add_record(batch, &table->records, record);
      continue;
    }
    if (table->order)
      pager->run = (struct range){*record_at(&table->records, record),
                                  *record_at(&table->records, record) + 1};
    else if (!range_size(pager->run))
      thread_set_next(&pager->cursor, &pager->run);
    pager->run.end = MIN(pager->run.end, pager->run.start + range_size(pager->rows) - batch->count);
    batch_fill(batch, table->stride, &pager->run);
  }
  pager->rows.start += count;
}

static void write_page(struct request *request, const struct table *table, struct range rows) {
  Hd__Table *answer =
      begin_answer(request, (const char *const *)table->labels, table->column_count);
  answer->total_rows = table->rows;
  answer->threads = table->threads;
  answer->out_of_scope = table->out_of_scope;

  AUTO_FREE struct batch *batch =
      batch_create(request->queries->debuggee, request->context.symbols);
  AUTO_FREE struct evaluator **evaluators = xalloc(table->column_count, sizeof *evaluators);
  AUTO_FREE struct results *results = xalloc(table->column_count, sizeof *results);
  for (size_t c = 0; c < table->column_count; c++)
    evaluators[c] = evaluator_create(&table->columns[c], false);
  struct pager pager = {table,
                        {MIN(rows.start, table->rows), MIN(rows.end, table->rows)},
                        {&table->selected, .skip = rows.start},
                        .batch = batch};
  struct bytes entries = {0};
  while (range_size(pager.rows) && bytes_length(&entries) < PAGE_BYTES) {
    next_batch(&pager);
    for (size_t c = 0; c < table->column_count; c++)
      results[c] = evaluator_run(evaluators[c], batch);
    for (size_t i = 0; i < batch->count && bytes_length(&entries) < PAGE_BYTES; i++, answer->rows++)
      for (size_t c = 0; c < table->column_count; c++) {
        const struct type *type = formula_bytecode(&table->columns[c], batch->word[i])->type;
        struct value value = value_of_result(batch, i, type, &results[c]);
        size_t start = begin_entry(&entries);
        end_entry(&entries, start, tree_print(&entries, &value));
      }
  }
  for (size_t c = 0; c < table->column_count; c++)
    evaluator_free(evaluators[c]);
  end_answer(request, &entries);
}

enum readiness answer_threads(struct request *request, const Hd__ThreadQuery *query) {
  struct queries *queries = request->queries;
  Hd__ThreadQuery unpaged = *query;
  unpaged.page = NULL;
  size_t size = hd__thread_query__get_packed_size(&unpaged);
  uint8_t *question = must(arena_alloc(request->context.arena, size + 1));
  hd__thread_query__pack(&unpaged, question);

  struct table *table = queries->table;
  if (!table || bytes_length(&table->question) != size + 1 ||
      memcmp(bytes_front(&table->question), question, size) != 0) {
    table_free(table);
    table = queries->table = xalloc(1, sizeof *table);
    AWAIT(table_compute(request, query, table));
    must_succeed(bytes_append(&table->question, question, size + 1));
  }
  write_page(request, table, page_range(query->page, UINT64_MAX));
  return READY;
}

enum { GROUP, X, Y, Z, ACTIVE, STOPPED, BLOCKED, FAULTED, FROZEN, COMPLETED, GROUP_COLUMNS };

static void write_group(struct queries *queries, uint64_t group, struct bytes *entries) {
  static const int of_state[] = {[WORD_ACTIVE] = ACTIVE,
                                 [WORD_BLOCKED] = BLOCKED,
                                 [WORD_FAULTED] = FAULTED,
                                 [WORD_COMPLETED] = COMPLETED};
  uint64_t values[GROUP_COLUMNS] = {[GROUP] = group};
  for (unsigned axis = 0; axis < 3; axis++)
    values[X + axis] = group_coordinate(&queries->symbols, group, axis);
  uint32_t size = queries->symbols.facts->group_size, slot;
  queries->debuggee->group_phase(queries->debuggee, group, &slot);
  const uint32_t *words = queries->debuggee->words(queries->debuggee, slot);
  const uint8_t *marks = queries->debuggee->marks(queries->debuggee) + group * size;
  for (uint32_t local = 0, end = threads_in_group(&queries->symbols, group); local < end; local++) {
    values[of_state[words[local] & WORD_STATE]]++;
    values[STOPPED] += (words[local] & WORD_STOPPED) != 0;
    values[FROZEN] += (marks[local] & MARK_FROZEN) != 0;
  }
  for (size_t c = 0; c < GROUP_COLUMNS; c++) {
    size_t start = begin_entry(entries);
    end_entry(entries, start, print_scalar(entries, U64, values[c]));
  }
}

enum readiness answer_groups(struct request *request, const Hd__Page *page) {
  static const char *const labels[GROUP_COLUMNS] = {
      "group", "x", "y", "z", "active", "stopped", "blocked", "faulted", "frozen", "completed"};
  const struct launch_facts *facts = request->context.symbols->facts;
  Hd__Table *answer = begin_answer(request, labels, GROUP_COLUMNS);
  struct range rows = page_range(page, UINT64_MAX);
  struct bytes entries = {0};
  for (struct range rest = {0, facts->groups}; range_size(rest);) {
    enum group_phase phase;
    struct range run = next_phase_run(request->queries->debuggee, &rest, &phase);
    for (; phase == GROUP_ACTIVE && range_size(run); run.start++, answer->total_rows++) {
      answer->threads += threads_in_group(request->context.symbols, run.start);
      if (answer->total_rows >= rows.start && answer->total_rows < rows.end &&
          bytes_length(&entries) < PAGE_BYTES) {
        write_group(request->queries, run.start, &entries);
        answer->rows++;
      }
    }
  }
  end_answer(request, &entries);
  return READY;
}

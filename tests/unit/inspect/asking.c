#include "asking.h"

#include "proto/base/text.h"

#include <inttypes.h>

struct machine *machine;
uint64_t default_thread;
static struct arena arena;

int drop_machine(void **state) {
  (void)state;
  if (machine)
    fake_machine_free(machine);
  machine = NULL;
  arena_free(&arena);
  return 0;
}

void use_machine(struct grid grid, struct range active) {
  drop_machine(NULL);
  machine = fake_machine(grid, active);
  default_thread = active.start * machine->facts.group_size;
}

const Hd__Inspected *ask(Hd__Inspect request) {
  Hd__Inspected *answer = arena_copy(&arena, &(Hd__Inspected)HD__INSPECTED__INIT, sizeof *answer);
  struct problem problem = {0};
  if (queries_answer(machine->queries, &request, default_thread, &arena, answer, &problem) ==
      READY) {
    assert_int_equal(problem.status, HD__STATUS__OK);
    return arena_clone(&arena, &answer->base);
  }
  *answer = (Hd__Inspected){.note = arena_string(&arena, problem.message)};
  problem_clear(&problem);
  return answer;
}

Hd__Selection *selection_of(char *where) {
  Hd__Selection selection = HD__SELECTION__INIT;
  selection.where = where ? where : "";
  return arena_copy(&arena, &selection, sizeof selection);
}

const Hd__Inspected *ask_threads(struct query query) {
  Hd__Page page = {PROTOBUF_C_MESSAGE_INIT(&hd__page__descriptor), query.first, query.count};
  Hd__ThreadQuery threads = {PROTOBUF_C_MESSAGE_INIT(&hd__thread_query__descriptor),
                             selection_of(query.where),
                             query.select != NULL,
                             &query.select,
                             query.group_by != NULL,
                             &query.group_by,
                             query.order_by != NULL,
                             &query.order_by,
                             &page};
  threads.selection->ids = query.ids;
  threads.selection->n_ids = 2 * (size_t)((query.ids[1] > 0) + (query.ids[3] > 0));
  return ask((Hd__Inspect){.body_case = HD__INSPECT__BODY_THREADS, .threads = &threads});
}

const Hd__Inspected *ask_mark(Hd__Mark__Action action, char *where) {
  Hd__Mark mark = {.action = action, .selection = selection_of(where)};
  return ask((Hd__Inspect){.body_case = HD__INSPECT__BODY_MARK, .mark = &mark});
}

const Hd__Inspected *ask_assign(char *assignment, char *where) {
  Hd__Assign assign = {.selection = selection_of(where)};
  assign.assignment = assignment;
  return ask((Hd__Inspect){.body_case = HD__INSPECT__BODY_ASSIGN, .assign = &assign});
}

const Hd__Inspected *ask_evaluate(char *expression, uint32_t frame) {
  Hd__Evaluate evaluate = {.focus = &(Hd__Focus){.frame = frame}};
  evaluate.expression = expression;
  return ask((Hd__Inspect){.body_case = HD__INSPECT__BODY_EVALUATE, .evaluate = &evaluate});
}

static void add_table(struct bytes *text, const Hd__Table *table) {
  const char *cell = (const char *)table->cells.data;
  for (size_t i = 0; i < table->rows * table->n_columns; i++, cell += strlen(cell) + 1)
    text_format(text, "%s%s", &(i % table->n_columns ? "|" : "; ")[i ? 0 : 2], cell + 1);
  assert_int_equal(cell - (const char *)table->cells.data, table->cells.len);
}

const char *answer_text(const Hd__Inspected *answer) {
  struct bytes text = {0};
  switch (answer->body_case) {
  case HD__INSPECTED__BODY_TABLE:
    add_table(&text, answer->table);
    break;
  case HD__INSPECTED__BODY_VALUES:
    for (size_t i = 0; i < answer->values->n_items; i++)
      text_format(&text, "%s%s=%s", i ? "; " : "", answer->values->items[i]->name,
                  answer->values->items[i]->text);
    break;
  case HD__INSPECTED__BODY_COUNT:
    text_format(&text, "%" PRIu64, answer->count);
    break;
  default:
    text_add(&text, answer->note);
  }
  return text_finish(&text, &arena);
}

void check_refusal(const Hd__Inspected *answer, const char *part, const char *file, int line) {
  if (!answer->body_case && strstr(answer->note, part))
    return;
  print_error("expected a refusal with \"%s\", but got: %s\n", part, answer_text(answer));
  _fail(file, line);
}

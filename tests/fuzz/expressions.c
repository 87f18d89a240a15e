/* An expression, then a filter, keys and sort keys, each after a ';'. They are put to a stopped
 * machine in every place that takes them. */
#include "daemon/worker/expr/condition.h"
#include "tests/fuzz/target.h"
#include "tests/unit/inspect/fake_machine.h"

#include <string.h>

/* Twelve of its threads are active, in all the places and states that the machine has. */
static struct machine *varied_machine(void) {
  struct machine *machine =
      fake_machine((struct grid){2, {6, 4, 1}, {3, 2, 1}, {0}}, (struct range){1, 3});
  for (int t = 0; t < 12; t++) {
    struct frame *frame = &machine->frames[t];
    frame->sum = frame->v[t % 4] = (float)(t - 3) / 4;
    frame->j = t % 2 ? INT64_MIN : -1;
    frame->a[t] = (int16_t)-t;
  }
  machine->words[1] = word_at(AT_START, WORD_ACTIVE);
  machine->words[2] = word_at(IN_HELPER, WORD_ACTIVE);
  machine->words[3] = word_at(AT_BARRIER, WORD_ACTIVE);
  return machine;
}

static void ask(struct machine *machine, Hd__Inspect request) {
  struct arena arena = {0};
  struct problem problem = {0};
  Hd__Inspected answer = HD__INSPECTED__INIT;
  if (queries_answer(machine->queries, &request, 6, &arena, &answer, &problem) == READY)
    REQUIRE(!problem.status && arena_clone(&arena, &answer.base));
  else
    REQUIRE(problem.status && *problem.message);
  problem_clear(&problem);
  arena_free(&arena);
}

static void break_if(const struct machine *machine, const char *condition) {
  static const uint32_t points[] = {AT_START, AT_MIDDLE, IN_HELPER};
  struct arena arena = {0};
  struct problem problem = {0};
  char *texts[COUNT(points)];
  enum readiness readiness =
      condition_texts(&machine->facts, condition, points, COUNT(points), &arena, texts, &problem);
  REQUIRE((readiness == READY) == !problem.status);
  problem_clear(&problem);
  arena_free(&arena);
}

static char *take_part(char **rest) {
  char *part = strdup(*rest ? strsep(rest, ";") : "");
  REQUIRE(part);
  return part;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size), *rest = text;
  char *expression = take_part(&rest), *where = take_part(&rest);
  char *keys = take_part(&rest), *order = take_part(&rest);
  struct machine *machine = varied_machine();

  Hd__Selection selection = {.where = where};
  Hd__Evaluate evaluate = {.expression = expression};
  Hd__Children children = {.expression = expression};
  Hd__ThreadQuery threads = {.selection = &selection,
                             .n_select = *expression != '\0',
                             .select = &expression,
                             .n_group_by = *keys != '\0',
                             .group_by = &keys,
                             .n_order_by = *order != '\0',
                             .order_by = &order};
  Hd__Paint paint = {.expression = expression, .max_width = 4, .max_height = 4};
  Hd__Assign assign = {.assignment = expression, .selection = &selection};
  Hd__Mark mark = {.selection = &selection};
  selection.base.descriptor = &hd__selection__descriptor;
  threads.base.descriptor = &hd__thread_query__descriptor;

  ask(machine, (Hd__Inspect){.body_case = HD__INSPECT__BODY_MARK, .mark = &mark});
  ask(machine, (Hd__Inspect){.body_case = HD__INSPECT__BODY_ASSIGN, .assign = &assign});
  ask(machine, (Hd__Inspect){.body_case = HD__INSPECT__BODY_EVALUATE, .evaluate = &evaluate});
  ask(machine,
      (Hd__Inspect){.body_case = HD__INSPECT__BODY_CHILDREN, .children = &children, .trees = true});
  ask(machine, (Hd__Inspect){.body_case = HD__INSPECT__BODY_THREADS, .threads = &threads});
  ask(machine, (Hd__Inspect){.body_case = HD__INSPECT__BODY_PAINT, .paint = &paint});
  break_if(machine, expression);

  fake_machine_free(machine);
  free(expression);
  free(where);
  free(keys);
  free(order);
  free(text);
  return 0;
}

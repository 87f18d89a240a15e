/* Putting questions to one fake machine. Answers last until the next machine is made. */
#pragma once

#include "fake_machine.h"
#include "tests/unit/support.h"

extern struct machine *machine;
extern uint64_t default_thread;

void use_machine(struct grid grid, struct range active);
int drop_machine(void **state);

/* Each text may be NULL. */
struct query {
  char *where, *select, *group_by, *order_by;
  uint64_t first, count;
  uint64_t ids[4];
};

/* A refusal has its message in `note`, and no body. */
const Hd__Inspected *ask(Hd__Inspect request);
const Hd__Inspected *ask_threads(struct query query);
const Hd__Inspected *ask_mark(Hd__Mark__Action action, char *where);
const Hd__Inspected *ask_assign(char *assignment, char *where);
const Hd__Inspected *ask_evaluate(char *expression, uint32_t frame);

Hd__Selection *selection_of(char *where);

/* "a|b; c|d" for a table or "name=text; ..." for values, the count, or the refusal. */
const char *answer_text(const Hd__Inspected *answer);

#define THREADS(...) ask_threads((struct query){__VA_ARGS__})
#define assert_answer(answer, expected) assert_string_equal(answer_text(answer), expected)
#define assert_refusal(answer, part) check_refusal(answer, part, __FILE__, __LINE__)
void check_refusal(const Hd__Inspected *answer, const char *part, const char *file, int line);

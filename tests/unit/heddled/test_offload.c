#include "daemon/heddled/loop/offload.h"
#include "tests/unit/support.h"

#include <semaphore.h>

enum { COUNT = 100, USERS = 3 * MAX_CHORE_THREADS };

struct trial {
  struct chore chore;
  sem_t *gate; /* if any, the work waits for it */
  int *counter;
  int worked_as, finished_as; /* counted from 1 */
};

static int finished;

static void work(struct chore *chore) {
  struct trial *trial = CONTAINER_OF(chore, struct trial, chore);
  if (trial->gate)
    sem_wait(trial->gate);
  trial->worked_as = ++*trial->counter;
}

static void done(struct chore *chore) {
  CONTAINER_OF(chore, struct trial, chore)->finished_as = ++finished;
}

static void start(struct trial *trial, uid_t uid, sem_t *gate, int *counter) {
  static bool has_loop;
  if (!has_loop)
    loop_init();
  has_loop = true;
  *trial = (struct trial){.chore = {.uid = uid, .work = work, .done = done}, .gate = gate};
  trial->counter = counter;
  chore_start(&trial->chore);
}

TEST(each_users_chores_keep_their_order) {
  static struct trial trials[USERS][COUNT];
  int counters[USERS] = {0};
  for (int i = 0; i < COUNT; i++)
    for (uid_t uid = 0; uid < USERS; uid++)
      start(&trials[uid][i], uid, NULL, &counters[uid]);
  while (chores_pending())
    loop_turn();
  for (uid_t uid = 0; uid < USERS; uid++) {
    for (int i = 0; i < COUNT; i++) {
      assert_int_equal(trials[uid][i].worked_as, i + 1);
      assert_true(trials[uid][i].finished_as > (i ? trials[uid][i - 1].finished_as : 0));
    }
  }
}

TEST(a_stuck_chore_holds_up_only_its_own_user) {
  sem_t gate;
  sem_init(&gate, 0, 0);
  struct trial stuck, behind, others;
  int counters[2] = {0};
  start(&stuck, 0, &gate, &counters[0]);
  start(&behind, 0, NULL, &counters[0]);
  start(&others, 1, NULL, &counters[1]);
  while (!others.finished_as)
    loop_turn();
  assert_int_equal(behind.finished_as, 0);
  sem_post(&gate);
  while (chores_pending())
    loop_turn();
  assert_int_equal(behind.worked_as, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_users_chores_keep_their_order),
      cmocka_unit_test(a_stuck_chore_holds_up_only_its_own_user),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

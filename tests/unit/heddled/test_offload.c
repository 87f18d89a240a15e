#include "daemon/heddled/loop/offload.h"
#include "tests/unit/support.h"

#include <semaphore.h>

enum { COUNT = 100, USERS = 3 * MAX_OFFLOAD_THREADS };

struct trial {
  struct offload offload;
  sem_t *gate; /* if any, the work waits for it */
  int *counter;
  int worked_as, finished_as; /* counted from 1 */
};

static int finished;

static void work(struct offload *offload) {
  struct trial *trial = CONTAINER_OF(offload, struct trial, offload);
  if (trial->gate)
    sem_wait(trial->gate);
  trial->worked_as = ++*trial->counter;
}

static void done(struct offload *offload) {
  CONTAINER_OF(offload, struct trial, offload)->finished_as = ++finished;
}

static void start(struct trial *trial, uid_t uid, sem_t *gate, int *counter) {
  static bool has_loop;
  if (!has_loop)
    loop_init();
  has_loop = true;
  *trial = (struct trial){.offload = {.uid = uid, .work = work, .done = done}, .gate = gate};
  trial->counter = counter;
  offload_start(&trial->offload);
}

TEST(each_users_offloads_keep_their_order) {
  static struct trial trials[USERS][COUNT];
  int counters[USERS] = {0};
  for (int i = 0; i < COUNT; i++)
    for (uid_t uid = 0; uid < USERS; uid++)
      start(&trials[uid][i], uid, NULL, &counters[uid]);
  while (offload_pending())
    loop_wait();
  for (uid_t uid = 0; uid < USERS; uid++) {
    for (int i = 0; i < COUNT; i++) {
      assert_int_equal(trials[uid][i].worked_as, i + 1);
      assert_true(trials[uid][i].finished_as > (i ? trials[uid][i - 1].finished_as : 0));
    }
  }
}

TEST(a_stuck_offload_holds_up_only_its_own_user) {
  sem_t gate;
  sem_init(&gate, 0, 0);
  struct trial stuck, behind, others;
  int counters[2] = {0};
  start(&stuck, 0, &gate, &counters[0]);
  start(&behind, 0, NULL, &counters[0]);
  start(&others, 1, NULL, &counters[1]);
  while (!others.finished_as)
    loop_wait();
  assert_int_equal(behind.finished_as, 0);
  sem_post(&gate);
  while (offload_pending())
    loop_wait();
  assert_int_equal(behind.worked_as, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_users_offloads_keep_their_order),
      cmocka_unit_test(a_stuck_offload_holds_up_only_its_own_user),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

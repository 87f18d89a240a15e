/* Fair share and admission, with simulated clients that always want another turn on one device. */
#include "daemon/heddled/policy/policy.h"
#include "tests/unit/support.h"

#include <string.h>

enum { MAX_CLIENTS = 1000, US = 1000, MS = 1000000 };
#define SECOND UINT64_C(1000000000)

static struct {
  struct account device;
  struct account users[MAX_CLIENTS];
  struct account clients[MAX_CLIENTS];
  struct claim claims[MAX_CLIENTS];
  uint64_t turn_ns[MAX_CLIENTS];
  uint64_t estimate_ns[MAX_CLIENTS];
  double client_ns[MAX_CLIENTS]; /* received in the last run_for() */
  double user_ns[MAX_CLIENTS];
  size_t count;
  uint64_t now;
} world;

static int empty_world(void **state) {
  (void)state;
  memset(&world, 0, sizeof world);
  return 0;
}

static size_t add_client(size_t user, int priority, uint64_t turn_ns) {
  size_t id = world.count++;
  world.claims[id] = (struct claim){&world.users[user], &world.clients[id], priority, world.now};
  world.turn_ns[id] = world.estimate_ns[id] = turn_ns;
  return id;
}

static size_t run_turn(void) {
  size_t id = policy_pick(&world.device, world.claims, world.count);
  struct claim *claim = &world.claims[id];
  policy_grant(&world.device, claim);
  policy_charge(claim, (int64_t)world.estimate_ns[id]);
  policy_charge(claim, (int64_t)world.turn_ns[id] - (int64_t)world.estimate_ns[id]);
  claim->since = world.now += world.turn_ns[id];
  world.client_ns[id] += (double)world.turn_ns[id];
  world.user_ns[claim->user - world.users] += (double)world.turn_ns[id];
  return id;
}

static void run_for(uint64_t length_ns) {
  memset(world.client_ns, 0, sizeof world.client_ns);
  memset(world.user_ns, 0, sizeof world.user_ns);
  for (uint64_t end = world.now + length_ns; world.now < end;)
    run_turn();
}

/* 1 when all are equal, 1/count when one has everything. */
static double jain_index(const double *shares, size_t count) {
  double sum = 0;
  double squares = 0;
  for (size_t i = 0; i < count; i++) {
    sum += shares[i];
    squares += shares[i] * shares[i];
  }
  return sum * sum / ((double)count * squares);
}

TEST(users_share_equally_and_then_their_clients) {
  static const size_t clients[] = {1, 2, 7, 90, 900};
  for (size_t user = 0; user < COUNT(clients); user++)
    for (size_t i = 0; i < clients[user]; i++)
      add_client(user, 0, 5 * MS + random_below(35 * MS));
  run_for(600 * SECOND);
  assert_between(jain_index(world.user_ns, COUNT(clients)), 0.999, 1.001);
  for (size_t user = 0, first = 0; user < COUNT(clients); first += clients[user++])
    assert_between(jain_index(world.client_ns + first, clients[user]), 0.99, 1.001);
}

TEST(a_thousand_users_share_equally) {
  for (size_t user = 0; user < MAX_CLIENTS; user++)
    add_client(user, (int)random_below(3) - 1, 5 * MS + random_below(35 * MS));
  run_for(200 * SECOND);
  assert_between(jain_index(world.user_ns, MAX_CLIENTS), 0.99, 1.001);
}

TEST(tiny_turns_get_as_much_time_as_batches) {
  add_client(0, 0, POLICY_BATCH_NS);
  for (int i = 0; i < 32; i++)
    add_client(0, 0, 20 * US + random_below(200 * US));
  run_for(20 * SECOND);
  assert_between(jain_index(world.client_ns, world.count), 0.999, 1.001);
}

TEST(a_wrong_estimate_gains_nothing) {
  world.estimate_ns[add_client(0, 0, 40 * MS)] = US;
  world.estimate_ns[add_client(1, 0, MS)] = 100 * MS;
  run_for(10 * SECOND);
  assert_between(world.user_ns[0] / world.user_ns[1], 0.98, 1.02);
}

TEST(priorities_weigh_only_within_a_user) {
  size_t low = add_client(0, -1, POLICY_BATCH_NS);
  size_t normal = add_client(0, 0, POLICY_BATCH_NS);
  size_t high = add_client(0, 1, POLICY_BATCH_NS);
  add_client(1, -1, POLICY_BATCH_NS);
  run_for(600 * SECOND);
  assert_between(world.user_ns[0] / world.user_ns[1], 0.99, 1.01);
  assert_between(world.client_ns[high] / world.client_ns[normal], 7.8, 8.2);
  assert_between(world.client_ns[normal] / world.client_ns[low], 7.8, 8.2);
}

TEST(a_newcomer_goes_next) {
  for (size_t i = 0; i < 100; i++)
    add_client(i % 10, 0, POLICY_BATCH_NS);
  run_for(10 * SECOND);
  size_t newcomer = add_client(10, 0, 20 * US);
  assert_int_equal(run_turn(), newcomer);
}

TEST(idleness_earns_little_credit) {
  add_client(0, 0, POLICY_BATCH_NS);
  run_for(100 * SECOND);
  add_client(0, 0, POLICY_BATCH_NS);
  add_client(1, 0, POLICY_BATCH_NS);
  run_for(4 * SECOND);
  assert_between(world.user_ns[0] / world.user_ns[1], 0.9, 1.1);
  assert_between(world.client_ns[0] / world.client_ns[1], 0.85, 1.15);
}

TEST(one_very_long_turn_earns_little_debt) {
  size_t debtor = add_client(0, 0, 100 * SECOND);
  assert_int_equal(run_turn(), debtor);
  world.turn_ns[debtor] = world.estimate_ns[debtor] = POLICY_BATCH_NS;
  size_t sibling = add_client(0, 0, POLICY_BATCH_NS);
  add_client(1, 0, POLICY_BATCH_NS);
  run_for(8 * SECOND);
  assert_between(world.user_ns[0] / world.user_ns[1], 0.8, 1);
  assert_between(world.client_ns[debtor] / world.client_ns[sibling], 0.8, 1);
}

/* Retries when the policy says to, as the daemon does. The occupants begin at SECOND and never end.
 */
static double wait_ns(const struct occupant *others, size_t count, uint64_t estimate_ns) {
  uint64_t now = SECOND;
  for (uint64_t retry_at; !policy_admits(others, count, estimate_ns, now, &retry_at);) {
    assert_in_range(retry_at, now + 1, UINT64_MAX - 1);
    now = retry_at;
  }
  return (double)(now - SECOND);
}

TEST(only_a_tiny_turn_starts_beside_a_batch) {
  const struct occupant batch = {POLICY_BATCH_NS, SECOND};
  assert_between(wait_ns(&batch, 1, POLICY_TINY_NS), 0, 0);
  assert_between(wait_ns(&batch, 1, POLICY_BATCH_NS), POLICY_BATCH_NS, POLICY_LONG_JOB_NS);
}

TEST(a_few_short_turns_overlap_but_not_many) {
  struct occupant others[16];
  for (size_t i = 0; i < COUNT(others); i++)
    others[i] = (struct occupant){20 * US, SECOND};
  assert_between(wait_ns(others, 2, 20 * US), 0, 0);
  assert_between(wait_ns(others, COUNT(others), 20 * US), 1, POLICY_LONG_JOB_NS);
}

TEST(endless_turns_stop_blocking_others) {
  for (int round = 0; round < 10000; round++) {
    struct occupant others[16];
    size_t count = 1 + random_below(COUNT(others));
    for (size_t i = 0; i < count; i++)
      others[i] = (struct occupant){random_below(UINT64_C(1) << random_below(60)), SECOND};
    assert_between(wait_ns(others, count, random_below(100 * MS)), 0, POLICY_LONG_JOB_NS);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(users_share_equally_and_then_their_clients, empty_world),
      cmocka_unit_test_setup(a_thousand_users_share_equally, empty_world),
      cmocka_unit_test_setup(tiny_turns_get_as_much_time_as_batches, empty_world),
      cmocka_unit_test_setup(a_wrong_estimate_gains_nothing, empty_world),
      cmocka_unit_test_setup(priorities_weigh_only_within_a_user, empty_world),
      cmocka_unit_test_setup(a_newcomer_goes_next, empty_world),
      cmocka_unit_test_setup(idleness_earns_little_credit, empty_world),
      cmocka_unit_test_setup(one_very_long_turn_earns_little_debt, empty_world),
      cmocka_unit_test(only_a_tiny_turn_starts_beside_a_batch),
      cmocka_unit_test(a_few_short_turns_overlap_but_not_many),
      cmocka_unit_test(endless_turns_stop_blocking_others),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A helper's messages to the daemon arrive whole, and sending them leaves the heap alone. */
#include "daemon/common/uplink.h"
#include "proto/heddle.pb-c.h"
#include "tests/unit/support.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Around the size at which the sender stops gathering, and far past a socket's buffer. */
static const size_t lengths[] = {0, 1, 32000, 32760, 32764, 32768, 32769, 65536, 3 << 20};
static char text[(3 << 20) + 1];
static struct uplink helper, daemon_side;

static int connect_ends(void **state) {
  (void)state;
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
    return -1;
  helper = (struct uplink){.socket = ends[0]};
  daemon_side = (struct uplink){.socket = ends[1]};
  for (size_t i = 0; i + 1 < sizeof text; i++)
    text[i] = (char)('a' + random_below(26));
  return 0;
}

static int close_ends(void **state) {
  (void)state;
  uplink_close(&helper);
  uplink_close(&daemon_side);
  return 0;
}

static const char *tail(size_t length) {
  return text + sizeof text - 1 - length;
}

static bool send_tail(size_t length) {
  Hd__Hello hello = HD__HELLO__INIT;
  hello.token = (char *)tail(length);
  return uplink_send(&helper, &hello.base);
}

static void *send_each_length(void *unused) {
  for (size_t i = 0; i < COUNT(lengths); i++)
    send_tail(lengths[i]);
  shutdown(helper.socket, SHUT_WR);
  return unused;
}

TEST(messages_of_any_size_arrive_whole) {
  pthread_t sender;
  assert_int_equal(pthread_create(&sender, NULL, send_each_length, NULL), 0);
  for (size_t i = 0; i < COUNT(lengths); i++) {
    const Hd__Hello *hello = uplink_receive(&daemon_side, &hd__hello__descriptor);
    assert_non_null(hello);
    assert_true(strcmp(hello->token, tail(lengths[i])) == 0);
  }
  assert_null(uplink_receive(&daemon_side, &hd__hello__descriptor));
  pthread_join(sender, NULL);
}

TEST(sending_allocates_nothing) {
  size_t before = mallinfo2().uordblks;
  bool sent = send_tail(40000);
  size_t after = mallinfo2().uordblks;
  assert_true(sent);
  assert_int_equal(after, before);
}

TEST(sending_fails_once_the_daemon_has_gone) {
  shutdown(daemon_side.socket, SHUT_RDWR);
  assert_false(send_tail(1));
  assert_false(send_tail(65536));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(messages_of_any_size_arrive_whole, connect_ends, close_ends),
      cmocka_unit_test_setup_teardown(sending_allocates_nothing, connect_ends, close_ends),
      cmocka_unit_test_setup_teardown(sending_fails_once_the_daemon_has_gone, connect_ends,
                                      close_ends),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

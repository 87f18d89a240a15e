#include "daemon/heddled/clients/headroom.h"

#include "daemon/heddled/loop/log.h"
#include "daemon/heddled/loop/loop.h"
#include "proto/base/alloc.h"
#include "proto/transport/descriptors.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>

/* Enough for the connections that wait to be refused, and for a dozen helpers. */
enum { HEADROOM = 64 };

#define LOG_INTERVAL (10 * SECOND)

static int spare = -1;

static rlim_t open_file_limit(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

static int open_placeholder(void) {
  return open("/", O_PATH | O_CLOEXEC);
}

void headroom_reserve(void) {
  if (spare < 0)
    spare = open_placeholder();
}

/* Descriptors are handed out lowest first, so all below a new one are in use. */
bool headroom_is_low(void) {
  headroom_reserve();
  rlim_t limit = open_file_limit();
  int lowest_free = open_placeholder();
  bool low = lowest_free < 0 || (rlim_t)lowest_free + MIN(HEADROOM, limit / 4) > limit;
  descriptor_close(&lowest_free);
  return low;
}

void headroom_make(void) {
  descriptor_close(&spare);
}

char *headroom_refusal(void) {
  static uint64_t log_again_at;
  unsigned long long limit = open_file_limit();
  if (loop_now >= log_again_at) {
    log_line("refusing new connections: out of file descriptors, with a limit of %llu open files",
             limit);
    log_again_at = loop_now + LOG_INTERVAL;
  }
  return xformat("the daemon is out of file descriptors: its limit is %llu open files\n"
                 "end some of the programs that use it, or start it with a higher `ulimit -n`",
                 limit);
}

#include "daemon/heddled/devices/deadline.h"

#include "daemon/heddled/clients/user.h"
#include "proto/base/alloc.h"

#include <sys/param.h>

/* 1 MB/s, which a device behind a slow network still manages. */
enum { NS_PER_BYTE = 1000 };
/* A copy may need a call of the driver for each row, which takes as long as this many bytes. */
enum { BYTES_PER_ROW = 100 };
/* Keeps the sum over any number of operations that fit in memory from overflowing. */
#define LONGEST_ALLOWANCE (3600 * SECOND)
/* If the daemon itself has been suspended, the answer may be on its way when the time is up. */
#define LAST_CHANCE (500 * MILLISECOND)

uint64_t deadline_limit_ns(const struct user *user, const Hd__Order *order) {
  switch (order->body_case) {
  case HD__ORDER__BODY_RUN:
    return NO_LIMIT;
  case HD__ORDER__BODY_LOAD:
  case HD__ORDER__BODY_BEGIN:
    return user_limits(user)->build_ns;
  /* These end by themselves, but may need another build first. */
  case HD__ORDER__BODY_ADVANCE:
  case HD__ORDER__BODY_ASK:
    return MIN(user_limits(user)->build_ns + config.worker_timeout_ns, NO_LIMIT);
  default:
    return config.worker_timeout_ns;
  }
}

static uint64_t bytes_moved(const Hd__Order *order) {
  switch (order->body_case) {
  case HD__ORDER__BODY_UPLOAD:
    return order->upload->bytes;
  case HD__ORDER__BODY_DOWNLOAD:
    return order->download->bytes;
  case HD__ORDER__BODY_FILL:
    return order->fill->bytes;
  case HD__ORDER__BODY_FOLD:
    return order->fold->bytes;
  case HD__ORDER__BODY_APPLY:
    return order->apply->bytes;
  case HD__ORDER__BODY_COPY:
    return (order->copy->width + BYTES_PER_ROW) * order->copy->height * order->copy->depth;
  default:
    return 0;
  }
}

uint64_t deadline_allowance_ns(const Hd__Order *order) {
  return MIN(bytes_moved(order), LONGEST_ALLOWANCE / NS_PER_BYTE) * NS_PER_BYTE;
}

void deadline_enforce(struct worker *worker) {
  /* A client that is slow to read a kernel's output holds up the worker on purpose. */
  if (worker_output_congested(worker))
    worker->answered_at = 0;
  else if (!worker->answered_at)
    worker->answered_at = loop_now;
  uint64_t limit_ns = worker_operation_limit_ns(worker);
  if (!worker->answered_at || limit_ns >= NO_LIMIT || !loop_due(worker->answered_at + limit_ns)) {
    worker->overdue_at = 0;
    return;
  }
  if (!worker->overdue_at)
    worker->overdue_at = loop_now;
  if (!loop_due(worker->overdue_at + LAST_CHANCE))
    return;
  AUTO_FREE char *reason = xformat("its driver did not answer in %.3g s (worker_timeout, or "
                                   "build_time for a build)",
                                   (double)limit_ns / SECOND);
  worker->past_limit = true;
  worker_kill(worker, reason);
}

#include "daemon/heddled/pool/rescue.h"

#include "daemon/heddled/buffers/coherence.h"
#include "proto/base/alloc.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

/* A driver may be unable to copy anything until the kernel ends, and a cancellation must not hang
 * on that. A piece takes milliseconds on a local device, and fits this time at 1 MB/s. */
#define ANSWER_LIMIT (5 * SECOND)
#define POLL_INTERVAL (100 * MILLISECOND)
enum { PIECE_BYTES = 4 << 20 };

/* Bytes that the worker has been told to save. Its allocation is retained, and counts it among its
 * downloads. */
struct piece {
  struct allocation *allocation;
  struct range range;
};

struct rescue {
  bool halted;
  uint64_t answered_at;
  struct bytes pieces; /* oldest first */
};

static Hd__Empty empty = HD__EMPTY__INIT;

bool rescue_poll(struct worker *worker) {
  if (!worker->polling && loop_due(worker->polled_at + POLL_INTERVAL)) {
    worker->polling = true;
    worker->polled_at = loop_now;
    kill(worker->helper.pid, SIGCONT);
    kill(worker->helper.pid, SIGUSR2);
  }
  return !worker->polling || !loop_due(worker->polled_at + ANSWER_LIMIT);
}

void rescue_start(struct worker *worker, const char *reason) {
  if (worker_operation_count(worker) <= 1 && !rescue_has_data(worker)) {
    worker_kill(worker, reason);
    return;
  }
  worker_set_end_reason(worker, reason);
  worker->rescue = xalloc(1, sizeof *worker->rescue);
  worker->rescue->answered_at = loop_now;
  helper_send(&worker->helper, &((Hd__Order)ORDER(HALT, halt, &empty)).base, -1);
  kill(worker->helper.pid, SIGCONT);
  kill(worker->helper.pid, SIGUSR1);
}

/* The bytes that only the replica has, and that the operation under way cannot change. The commands
 * lined up behind that operation have not begun, and so their outputs are saved too. */
static struct ranges bytes_to_save(const struct replica *replica) {
  const struct worker *worker = replica->worker;
  const struct allocation *allocation = replica->allocation;
  const struct queue_view *queue = worker->turns ? worker->queue : NULL;
  struct ranges bytes = replica_dirty_bytes(replica);
  if (queue && allocation->sole_queue == queue) {
    FOR_EACH_USE (use, queue->oldest)
      if (use->writes && use->buffer->allocation == allocation)
        ranges_remove(&bytes, use->range);
  } else {
    for (const struct use *use = allocation->writing; use; use = use->next)
      ranges_remove(&bytes, use->range);
  }
  return bytes;
}

bool rescue_has_data(const struct worker *worker) {
  bool found = false;
  for (const struct replica *replica = worker->replicas; replica && !found;
       replica = replica->worker_next) {
    struct ranges bytes = bytes_to_save(replica);
    found = bytes.count;
    ranges_clear(&bytes);
  }
  return found;
}

static void send_save(struct replica *replica, struct range range) {
  struct piece piece = {allocation_retain(replica->allocation), range};
  must_succeed(bytes_append(&replica->worker->rescue->pieces, &piece, sizeof piece));
  piece.allocation->fetching++;
  Hd__Transfer transfer = HD__TRANSFER__INIT;
  transfer.memory = replica->memory;
  transfer.offset = range.start;
  transfer.bytes = range_size(range);
  helper_send(&replica->worker->helper, &((Hd__Order)ORDER(SAVE, save, &transfer)).base, -1);
}

static void save_replica(struct replica *replica) {
  struct ranges bytes = bytes_to_save(replica);
  for (struct range rest = {0, UINT64_MAX}, run; ranges_next_piece(&bytes, &rest, &run);)
    for (uint64_t at = run.start; at < run.end; at += PIECE_BYTES)
      send_save(replica, (struct range){at, MIN(at + PIECE_BYTES, run.end)});
  ranges_clear(&bytes);
}

static void end_piece(struct worker *worker, bool saved) {
  struct piece piece = *(const struct piece *)bytes_front(&worker->rescue->pieces);
  bytes_consume(&worker->rescue->pieces, sizeof piece);
  piece.allocation->fetching--;
  /* An operation that failed in the meantime has taken its outputs out of the replica. */
  const struct replica *replica = saved ? replica_find(piece.allocation, worker) : NULL;
  for (struct range kept; replica && ranges_next_piece(&replica->current, &piece.range, &kept);)
    ranges_add(&piece.allocation->on_host, kept);
  allocation_drop(piece.allocation);
}

bool rescue_take(struct worker *worker, const Hd__FromWorker *message) {
  struct rescue *rescue = worker->rescue;
  bool halted = message->body_case == HD__FROM_WORKER__BODY_HALTED;
  if (!rescue || (halted ? rescue->halted : !bytes_length(&rescue->pieces)))
    return false;
  rescue->answered_at = loop_now;
  if (!halted) {
    end_piece(worker, message->saved);
    return true;
  }
  rescue->halted = true;
  struct replica *replica;
  DL_FOREACH2 (worker->replicas, replica, worker_next)
    save_replica(replica);
  helper_send(&worker->helper, &((Hd__Order)ORDER(QUIT, quit, &empty)).base, -1);
  return true;
}

void rescue_advance(struct worker *worker) {
  if (loop_due(worker->rescue->answered_at + ANSWER_LIMIT))
    helper_kill(&worker->helper);
}

void rescue_end(struct worker *worker) {
  if (!worker->rescue)
    return;
  while (bytes_length(&worker->rescue->pieces))
    end_piece(worker, false);
  bytes_free(&worker->rescue->pieces);
  free(worker->rescue);
  worker->rescue = NULL;
}

#include "host_sync.h"

#include "command.h"
#include "memory.h"

#include <utlist.h>

/* A range whose pull is to follow the command. */
struct written_range {
  cl_mem memory;
  size_t offset;
  size_t bytes;
  enum merge merge;
  struct written_range *next;
};

struct visit {
  atomic_uint references;
  struct host_memory *host; /* valid only until the visit is over */
  enum merge merge;
  size_t offset; /* within the pages */
  size_t bytes;
  uintptr_t first, last; /* the addresses of its ends in the program's memory */
  bool fills_twin;       /* it gets all of the pages, and not only its range */
  atomic_bool begun;
  atomic_bool over;
  struct visit *earlier_push; /* makes this push needless, if it has had its turn; retained */
  atomic_bool superseded;     /* a later pull covers this one */
  atomic_uint observers;      /* events from which the program could learn that this pull is due */
};

static struct visit *visit_retain(struct visit *visit) {
  visit->references++;
  return visit;
}

static void visit_release(struct visit *visit) {
  if (!visit || --visit->references)
    return;
  visit_release(visit->earlier_push);
  free(visit);
}

static void take_turn(void *context, void *bytes) {
  struct visit *visit = context;
  uint8_t *pages = bytes;
  atomic_exchange(&visit->begun, true); /* see has_begun() */
  if (visit->fills_twin) {
    host_memory_fill_twin(visit->host, pages);
    pages += visit->offset;
  }
  bool needless = (visit->earlier_push && visit->earlier_push->begun) ||
                  (visit->superseded && !visit->observers);
  if (!needless)
    host_memory_merge(visit->host, visit->merge, pages, visit->offset, visit->bytes);
}

/* This is a store as well as a load, so a visit that begins later sees all that the calling thread
 * has written to the program's memory. */
static bool has_begun(struct visit *visit) {
  bool begun = false;
  return !atomic_compare_exchange_strong(&visit->begun, &begun, false);
}

static void end_visit(void *context, heddle_event *event, heddle_status status) {
  (void)event, (void)status;
  struct visit *visit = context;
  visit->over = true;
  visit_release(visit);
}

static struct visit *visit_create(cl_mem memory, size_t offset, size_t bytes, enum merge merge) {
  struct visit *visit = malloc(sizeof *visit);
  if (!visit)
    return NULL;
  struct host_memory *host = &memory_root(memory)->host_memory;
  for (; memory->parent; memory = memory->parent)
    offset += memory->offset;
  *visit = (struct visit){.references = 1,
                          .host = host,
                          .merge = merge,
                          .offset = offset,
                          .bytes = bytes,
                          .first = (uintptr_t)host_memory_address(host, offset),
                          .last = (uintptr_t)host_memory_address(host, offset + bytes - 1)};
  return visit;
}

static bool covers(const struct visit *outer, const struct visit *inner) {
  return outer->host == inner->host && outer->merge == inner->merge &&
         outer->first <= inner->first && inner->last <= outer->last;
}

static void close_visit(cl_command_queue queue, size_t index) {
  visit_release(queue->open_visits[index]);
  queue->open_visits[index] = queue->open_visits[--queue->open_visit_count];
}

void host_sync_close(cl_command_queue queue) {
  while (queue->open_visit_count)
    close_visit(queue, 0);
}

/* Closes the visits that can spare no work any more, and those of other objects over the memory
 * that `next` is about to use. */
static void close_conflicting(cl_command_queue queue, const struct visit *next) {
  for (size_t i = queue->open_visit_count; i--;) {
    struct visit *open = queue->open_visits[i];
    if (has_begun(open) || open->over ||
        (open->host != next->host && open->first <= next->last && next->first <= open->last))
      close_visit(queue, i);
  }
}

static void open_visit(cl_command_queue queue, struct visit *visit) {
  if (queue->open_visit_count < MAX_OPEN_VISITS)
    queue->open_visits[queue->open_visit_count++] = visit_retain(visit);
}

/* `offset` is within `memory`. */
static heddle_status enqueue(const struct command *command, cl_mem memory, size_t offset,
                             struct visit *visit, const heddle_wait_list *after,
                             heddle_event **done) {
  heddle_access access = visit->merge == MERGE_PUSH       ? HEDDLE_MAP_WRITE
                         : visit->merge == MERGE_PUSH_ALL ? HEDDLE_MAP_DISCARD
                                                          : HEDDLE_MAP_READ;
  heddle_status status =
      visit->fills_twin ? heddle_enqueue_visit(command->handle, memory_root(memory)->handle, 0,
                                               visit->host->bytes, HEDDLE_MAP_WRITE, take_turn,
                                               visit, after, done)
                        : heddle_enqueue_visit(command->handle, memory->handle, offset,
                                               visit->bytes, access, take_turn, visit, after, done);
  /* If there is no memory for the notification, the visit is leaked, since its turn will come. */
  return status ? status : heddle_event_notify(*done, end_visit, visit_retain(visit));
}

static heddle_status enqueue_push(struct command *command, cl_mem memory, size_t offset,
                                  struct visit *push) {
  cl_command_queue queue = command->queue;
  close_conflicting(queue, push);
  for (size_t i = 0; i < queue->open_visit_count && push->merge == MERGE_PUSH; i++)
    if (!push->earlier_push && covers(queue->open_visits[i], push))
      push->earlier_push = visit_retain(queue->open_visits[i]);
  heddle_event *event = NULL;
  heddle_status status = enqueue(command, memory, offset, push, &command->after, &event);
  heddle_event_release(event);
  if (!status && push->merge == MERGE_PUSH && !push->earlier_push)
    open_visit(queue, push);
  return status;
}

bool host_sync_applies(cl_command_queue queue, cl_mem memory) {
  return memory && memory->host &&
         (queue->device->info.shares_memory || memory_root(memory)->host_memory.shared);
}

static bool note_written(struct command *command, struct written_range range) {
  struct written_range *noted = malloc(sizeof *noted);
  if (!noted)
    return false;
  *noted = range;
  LL_PREPEND(command->written, noted);
  command->done = &command->event;
  return true;
}

heddle_status host_sync_before(struct command *command, cl_mem memory, size_t offset, size_t bytes,
                               enum use use) {
  static const enum merge merges[] = {
      [USE_READ] = MERGE_PUSH,   [USE_WRITE] = MERGE_PUSH,      [USE_OVERWRITE] = MERGE_NOTHING,
      [USE_MAP] = MERGE_NOTHING, [USE_DISCARD] = MERGE_NOTHING, [USE_REFILLED] = MERGE_PUSH_ALL};
  if (!memory || !memory->host)
    return HEDDLE_OK;
  struct host_memory *host = &memory_root(memory)->host_memory;
  bool writes = use == USE_WRITE || use == USE_OVERWRITE;
  if (!host_sync_applies(command->queue, memory)) {
    if (writes)
      host->written_as_copy = true;
    return HEDDLE_OK;
  }
  host->shared = true;
  bool fills_twin = (writes || host->written_as_copy) && !host->twin_filled;
  const struct written_range range = {memory, offset, bytes,
                                      use == USE_WRITE ? MERGE_PULL : MERGE_PULL_ALL, NULL};
  if ((fills_twin && !host_memory_reserve_twin(host)) || (writes && !note_written(command, range)))
    return HEDDLE_NO_MEMORY;
  /* Other maps have nothing to merge either, but they must fail if the bytes are damaged. */
  if ((use == USE_OVERWRITE || use == USE_DISCARD) && !fills_twin)
    return HEDDLE_OK;

  struct visit *push = visit_create(memory, offset, bytes, merges[use]);
  if (!push)
    return HEDDLE_NO_MEMORY;
  push->fills_twin = fills_twin;
  heddle_status status = enqueue_push(command, memory, offset, push);
  visit_release(push);
  return status;
}

static heddle_status enqueue_pull(struct command *command, const struct written_range *range) {
  cl_command_queue queue = command->queue;
  struct visit *pull = visit_create(range->memory, range->offset, range->bytes, range->merge);
  if (!pull)
    return HEDDLE_NO_MEMORY;
  close_conflicting(queue, pull);
  heddle_event_release(command->pulled);
  command->pulled = NULL;
  heddle_status status = enqueue(command, range->memory, range->offset, pull,
                                 &(heddle_wait_list){1, &command->event}, &command->pulled);
  if (!status && pull->merge == MERGE_PULL) {
    for (size_t i = queue->open_visit_count; i--;) {
      if (covers(pull, queue->open_visits[i])) {
        queue->open_visits[i]->superseded = true;
        close_visit(queue, i);
      }
    }
    open_visit(queue, pull);
  }
  visit_release(pull);
  return status;
}

heddle_status host_sync_after(struct command *command) {
  heddle_status status = HEDDLE_OK;
  for (const struct written_range *range = command->written; range && !status; range = range->next)
    status = enqueue_pull(command, range);
  return status;
}

void host_sync_abandon(struct command *command) {
  for (struct written_range *range = command->written, *next; range; range = next) {
    next = range->next;
    free(range);
  }
}

cl_int host_sync_observe(cl_event event) {
  cl_command_queue queue = event->queue;
  if (!queue->open_visit_count)
    return CL_SUCCESS;
  event->observed = calloc(queue->open_visit_count, sizeof(struct visit *));
  REQUIRE(event->observed, CL_OUT_OF_HOST_MEMORY);
  for (size_t i = 0; i < queue->open_visit_count; i++) {
    queue->open_visits[i]->observers++;
    event->observed[event->observed_count++] = visit_retain(queue->open_visits[i]);
  }
  return CL_SUCCESS;
}

void host_sync_pin(cl_event event) {
  for (size_t i = 0; i < event->observed_count; i++)
    event->observed[i]->observers++;
}

void host_sync_forget(cl_event event) {
  for (size_t i = 0; i < event->observed_count; i++) {
    event->observed[i]->observers--;
    visit_release(event->observed[i]);
  }
  free(event->observed);
}

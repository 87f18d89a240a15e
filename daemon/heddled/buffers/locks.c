/* Decides which commands may use an allocation at the same time. coherence.h declares the
 * functions.
 *
 * Each allocation has a readers-writer lock that is held by queues: commands of one queue never
 * conflict, since they run in order. A command takes all of its locks at once or none, so there are
 * no deadlocks. An allocation remembers the oldest command that it has turned away, and admits no
 * younger one first, so a writer is not starved. */
#include "daemon/heddled/buffers/coherence.h"
#include "daemon/heddled/loop/loop.h"

#include <utlist.h>

static bool may_lock(const struct use *use, const struct queue_view *queue, uint64_t serial) {
  const struct allocation *allocation = use->buffer->allocation;
  if (allocation->next_user && allocation->next_user < serial)
    return false;
  return allocation->sole_queue == queue ||
         !(use->writes ? allocation->users : allocation->writers);
}

bool uses_lock(struct uses *uses, const struct queue_view *queue, uint64_t serial) {
  if (uses->locked)
    return true;
  bool free_to_go = true;
  FOR_EACH_USE (use, uses) {
    struct allocation *allocation = use->buffer->allocation;
    if (may_lock(use, queue, serial))
      continue;
    free_to_go = false;
    if (!allocation->next_user || serial < allocation->next_user)
      allocation->next_user = serial;
  }
  if (!free_to_go)
    return false;

  uses_unlock(uses, serial);
  FOR_EACH_USE (use, uses) {
    struct allocation *allocation = use->buffer->allocation;
    allocation->sole_queue = !allocation->users || allocation->sole_queue == queue ? queue : NULL;
    allocation->users++;
    allocation->writers += use->writes;
  }
  uses->locked = true;
  return true;
}

void uses_unlock(struct uses *uses, uint64_t serial) {
  FOR_EACH_USE (use, uses) {
    struct allocation *allocation = use->buffer->allocation;
    if (allocation->next_user) {
      allocation->next_user = allocation->next_user == serial ? 0 : allocation->next_user;
      loop_again();
    }
    allocation->users -= uses->locked;
    allocation->writers -= uses->locked && use->writes;
  }
  uses->locked = false;
}

bool use_promote(const struct uses *uses, struct use *use) {
  struct allocation *allocation = use->buffer->allocation;
  unsigned own = 0;
  FOR_EACH_USE (other, uses)
    own += other->buffer->allocation == allocation;
  if (allocation->users > own || allocation->fetching)
    return false;
  use->writes = true;
  allocation->writers++;
  DL_APPEND(allocation->writing, use);
  return true;
}

void use_demote(struct use *use) {
  use->writes = false;
  use->buffer->allocation->writers--;
  DL_DELETE(use->buffer->allocation->writing, use);
}

const struct use *uses_conflict(const struct uses *holder, const struct uses *waiter) {
  if (!holder->locked || waiter->locked)
    return NULL;
  FOR_EACH_USE (held, holder)
    FOR_EACH_USE (wanted, waiter)
      if (held->buffer->allocation == wanted->buffer->allocation &&
          (held->writes || wanted->writes))
        return held;
  return NULL;
}

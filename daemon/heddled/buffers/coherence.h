/* Moves data to where a command needs it, and records in the directory what the command did to it.
 *
 * A *use* is one range of a buffer that a command reads or writes. A command's uses go through
 * these calls, in order:
 *
 *     uses_lock()     waits until no command of another queue conflicts
 *     uses_fetch()    downloads the bytes that only some other worker has
 *     use_stage()     uploads the bytes that this worker lacks
 *     uses_begin()    notes that the outputs are being written
 *     uses_commit()   on success; else uses_damage(), or uses_abandon() if nothing was written
 *     uses_unlock()
 *
 * Data stays where it was last written, and goes from one device to another through the host.
 * Wherever a function takes a `worker`, NULL means the host. */
#pragma once

#include "daemon/heddled/buffers/allocation.h"
#include "daemon/heddled/clients/trace.h"

struct use {
  struct buffer *buffer; /* holds a reference; NULL for an argument that is no buffer */
  struct range range;    /* within the allocation */
  const char *name;      /* for messages; may be NULL */
  uint32_t write_unit;   /* of a kernel's stores through it; see Argument in program.proto */
  bool writes;
  bool overwrites;         /* writes every byte, and needs none of the old ones */
  bool tracks_unset;       /* the worker reports exactly which bytes the kernel writes */
  struct use *prev, *next; /* among its allocation's `writing` */
};

struct uses {
  struct use *items;
  size_t count;
  bool locked;
  bool begun;
};

/* A queue, as the layers below it see it. Its address tells one queue from another. */
struct queue_view {
  const struct uses *oldest; /* of its oldest command, or NULL if it has none */
};

/* Visits the uses that have a buffer. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument
#define FOR_EACH_USE(each, uses)                                                                   \
  for (struct use *each = (uses)->items; each < (uses)->items + (uses)->count; each++)             \
    if (each->buffer)
// NOLINTEND(bugprone-macro-parentheses)

/* Returns false while a command of another queue conflicts. Of the commands that wait, the one with
 * the lowest `serial` goes first. */
bool uses_lock(struct uses *uses, const struct queue_view *queue, uint64_t serial);

/* Releases the locks. A command that was only waiting for them must call it too. */
void uses_unlock(struct uses *uses, uint64_t serial);

/* Returns READY once the host or `worker` has all the bytes that the uses need. */
enum readiness uses_fetch(const struct uses *uses, struct worker *worker, struct trace_tag tag,
                          struct problem *problem);

/* Sends the uploads that the use needs, and gives the worker's name for the memory. */
uint64_t use_stage(const struct use *use, struct worker *worker, struct trace_tag tag);

/* Sends one upload of the host's bytes to a memory that the directory does not track. */
void allocation_upload(struct allocation *allocation, struct worker *worker, uint64_t memory,
                       struct range range, struct trace_tag tag);

void uses_begin(struct uses *uses);

/* Records that the outputs are now current where the worker keeps them, and nowhere else. */
void uses_commit(struct uses *uses, struct worker *worker);

/* Records that the outputs may be half written, and so are current nowhere. */
void uses_damage(struct uses *uses, const char *cause);

/* Records that nothing was written after all. */
void uses_abandon(struct uses *uses);

/* Makes a reading use of a command that has begun a writing one. Returns false if another command
 * has the allocation, or its bytes are on their way somewhere. */
bool use_promote(const struct uses *uses, struct use *use);

/* Undoes that, for a use that has not been written after all. */
void use_demote(struct use *use);

/* The first of `holder`'s locked uses that keeps `waiter` from its locks, or NULL. */
const struct use *uses_conflict(const struct uses *holder, const struct uses *waiter);

/* How many bytes would have to move for `worker`, which may be NULL if `in_place`. */
uint64_t uses_distance(const struct uses *uses, const struct worker *worker, bool in_place);

/* The host has written, or is writing, these bytes outside any command. */
void allocation_host_wrote(struct allocation *allocation, struct range range);

/* Marks these bytes as damaged. */
void allocation_lose(struct allocation *allocation, struct range range, const char *cause);

/* Sends the downloads of the bytes that only this replica has. Returns false if they have to
 * wait. */
bool replica_write_back(struct replica *replica);

/* Gets a worker ready for another owner. Returns true once all the downloads that this needs are
 * sent. */
bool replicas_write_back(struct worker *worker);

/* Drops the replicas of a worker that has died. Bytes that only it held are damaged. */
void replicas_lose(struct worker *worker, const char *cause);

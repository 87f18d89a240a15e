/* The buffer directory, which knows where the current value of every byte of every buffer is.
 *
 * An *allocation* is one memfd, which is the host's copy of the bytes. The daemon holds the
 * descriptor and passes it to workers, but never maps it. A *buffer* is a range of an allocation,
 * so a slice and its parent share one, and stay coherent. A *replica* is an allocation as one
 * worker has it attached. On a device with memory of its own, that is a second copy of the bytes.
 *
 * The allocation's `on_host` and each replica's `current` say which bytes of that copy are up to
 * date. Data moves only when a command needs it (coherence.h). For example, with a buffer of 100
 * bytes and one GPU:
 *
 *     after                                      on_host       the GPU's replica
 *     the client creates it                      0-100         none
 *     a kernel reads it, which uploads it        0-100         0-100
 *     a kernel writes the slice 0-40             40-100        0-100
 *     the client reads 0-10, which downloads it  0-10, 40-100  0-100
 *     the worker crashes                         0-10, 40-100  none
 *
 * Bytes 10 to 40 are now current nowhere. Such bytes are *damaged*: a command that needs them
 * fails, until something overwrites them. So stale data never passes for a result. */
#pragma once

#include "daemon/common/problem.h"
#include "daemon/common/ranges.h"
#include "daemon/common/unset.h"
#include "proto/base/arena.h"
#include "proto/heddle.pb-c.h"

struct user;
struct worker;

/* An allocation as one worker has it attached. One that works in place has no bytes of its own. */
struct replica {
  struct allocation *allocation;
  struct worker *worker;
  uint64_t memory; /* the worker's name for it */
  struct ranges current;
  struct replica *prev, *next;               /* of the allocation */
  struct replica *worker_prev, *worker_next; /* of the worker */
};

struct allocation {
  size_t references;
  struct user *user;
  int memfd;
  uint64_t bytes;
  struct ranges on_host;
  struct unset_bytes unset; /* kept up to date by queue/unset_tracking.c */
  struct replica *replicas;
  bool pristine;       /* the host's copy is all zeros */
  bool outlives;       /* it has been kept, or given to a detached job */
  char *damage;        /* what last lost some of its bytes */
  unsigned fetching;   /* downloads under way */
  struct use *writing; /* the uses that write it, of commands that have begun */

  /* Commands of different queues share it only to read. */
  unsigned users;
  unsigned writers;
  const struct queue_view
      *sole_queue;    /* the queue of all its users, or NULL if there have been several */
  uint64_t next_user; /* the oldest command that it has turned away, or 0 */
};

/* What a client's handle or a label stands for. */
struct buffer {
  size_t references;
  struct allocation *allocation; /* NULL if the daemon could not take it */
  const char *refusal;           /* why not */
  struct range range;
  Hd__Layout *layout; /* may be NULL */
  struct arena arena;
};

struct allocation *allocation_retain(struct allocation *allocation);
void allocation_drop(struct allocation *allocation);

/* Records why bytes were lost, for the message of a command that needs them. `cause` completes "its
 * bytes were lost when". */
void allocation_note_damage(struct allocation *allocation, const char *cause);

/* Returns the bytes of `range` that are not current on the host. The caller clears the result. */
struct ranges allocation_off_host(const struct allocation *allocation, struct range range);

/* Finds the first damaged bytes in `range`. Returns false if there are none. */
bool allocation_find_damage(const struct allocation *allocation, struct range range,
                            struct range *damaged);

struct replica *replica_find(const struct allocation *allocation, const struct worker *worker);

/* Attaches the allocation to the worker, unless it is attached. */
struct replica *replica_get(struct allocation *allocation, struct worker *worker);

/* Takes the replica's current bytes out of `set`. The time depends on the ranges within `set`, not
 * on all that the replica has. */
void replica_subtract(const struct replica *replica, struct ranges *set);

/* Whether it has current bytes that the host lacks. */
bool replica_dirty(const struct replica *replica);

/* Returns those bytes. The caller clears the result. */
struct ranges replica_dirty_bytes(const struct replica *replica);
void replica_drop(struct replica *replica);

/* Retains the allocation and copies the layout. */
struct buffer *buffer_create(struct allocation *allocation, struct range range,
                             const Hd__Layout *layout);

/* Makes a buffer that is all of a new allocation, and takes over `memfd`. If that passes one of the
 * user's limits, or `memfd` is -1, the buffer has a `refusal` and no allocation. */
struct buffer *buffer_admit(struct user *user, int memfd, const Hd__CreateBuffer *message);

struct buffer *buffer_slice(const struct buffer *parent, struct range range,
                            const Hd__Layout *layout);
struct buffer *buffer_retain(struct buffer *buffer);
void buffer_drop(struct buffer *buffer);

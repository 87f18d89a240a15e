/* A connection to the daemon, and the rules of locking for the whole library.
 *
 * A connection is one stream, on which requests go out and replies come back, in frames. A local
 * connection also has a side socket, which carries the memfds of buffers. A remote one has TLS over
 * the stream instead (remote.h). Requests are pipelined: the client picks each request's id, and
 * that id is the handle of whatever the request creates. So a program can make a buffer, a queue
 * and a launch without waiting for one answer.
 *
 * One mutex guards the connection and every object made from it. A public function checks its
 * arguments and then takes the mutex with ENTER. Every internal function expects it to be held,
 * unless its comment says otherwise. For example:
 *
 *     heddle_status heddle_cache_clear(heddle_connection *connection) {
 *       REQUIRE(connection);
 *       ENTER(connection);
 *       Hd__Request request = REQUEST(CACHE_CLEAR, cache_clear, &empty_message);
 *       return request_confirm(connection, &request);
 *     }
 *
 * The mutex is dropped while a thread waits for a reply, writes to the stream or runs a callback of
 * the program's. After a call that may do any of those, other threads may have changed anything, so
 * read the state again, and hold a reference to any object that is needed afterwards.
 *
 * Any thread may send (request.h). Each connection has one thread of its own, which reads the
 * replies (receiver.h). Whoever needs something to happen loops on its own condition around
 * connection_wait(), which returns whenever replies have been handled.
 *
 * When the stream ends, the receiver sets `lost` and fails everything that is pending, so no wait
 * outlasts the daemon. A connection is never re-established. */
#pragma once

#include "client/lib/link/error.h"
#include "proto/messages/rules.h"
#include "proto/transport/frame.h"

#include "proto/transport/spin.h"

#include <pthread.h>

struct heddle_connection {
  pthread_mutex_t lock;
  pthread_cond_t changed; /* broadcast when replies or a user event have been handled */
  unsigned changes;       /* counts those, for waiters that have not gone to sleep yet */
  struct spin spin;
  char *url;
  struct stream *stream;
  struct remote *remote; /* NULL for a local daemon */
  int side_socket;       /* -1 for a remote one */
  uint64_t connect_by;   /* when to give up connecting; HEDDLE_FOREVER once it is connected */
  pthread_t receiver;
  bool receiver_started;
  const char *lost; /* NULL, or `close_reason` once the connection is of no further use */
  char close_reason[512];
  heddle_status close_status; /* the status with which the daemon closed it */

  /* The receiver's, unless it has lent the stream to the waiters. See receiver.h. */
  struct bytes inbox;
  struct arena reply_arena;
  bool lent;
  uint64_t lent_until;
  pthread_cond_t recalled;
  unsigned spinners;
  size_t receiver_tasks; /* callbacks and copies to come; only the receiver may run them */

  /* Sending. See request.h. */
  uint64_t last_id;
  uint64_t last_sent_id;
  struct bytes outbox;
  struct bytes sending;
  bool sender_active;
  pthread_cond_t drained; /* the sender has made room in the outbox */
  struct call *calls;
  bool descriptor_awaited;      /* a call is waiting for a memfd on the side socket */
  bool descriptors_unconfirmed; /* some that were sent may still lie in the side socket */

  struct object *objects;
  size_t object_count;
  heddle_queue *queues;      /* by id */
  heddle_event *job_watches; /* those still pending; see event.h */
  size_t pending_commands;
  size_t pending_user_events;
  size_t remote_ranges; /* that pending commands hold; see memory/remote_pages.h */

  heddle_program *conversions[2]; /* from and to images, built when first needed */

  heddle_output_callback *on_output;
  void *output_context;
  heddle_notice_callback *on_notice;
  void *notice_context;

  struct arena arena; /* holds the devices */
  heddle_device_info *devices;
  uint32_t device_count;
  const Hd__Welcome *welcome;
};

/* Whether this process is a forked child of one that used the library. Needs no lock. */
bool process_forked(void);

/* Takes the lock, unless this is a forked child, which it refuses. */
heddle_status connection_enter(heddle_connection *connection);
void connection_leave(heddle_connection **connection);

/* Holds the lock to the end of the scope, or returns from the calling function. */
#define ENTER(of)                                                                                  \
  TRY(connection_enter(of));                                                                       \
  __attribute__((cleanup(connection_leave), unused)) heddle_connection *entered = (of)

/* Drops the lock until replies have been handled or a user event has completed. It may return
 * early, so call it in a loop. It spins first, if its last wait was short. Returns false once the
 * deadline, which may be HEDDLE_FOREVER, has passed. */
bool connection_wait(heddle_connection *connection, uint64_t deadline_ns);

/* Wakes the waiters. */
void connection_changed(heddle_connection *connection);

/* Ends the stream, so that the receiver fails all that is pending. */
void connection_abort(heddle_connection *connection);

/* HEDDLE_DISCONNECTED once the daemon is gone. */
heddle_status connection_alive(const heddle_connection *connection);

/* The failure for a daemon that has not answered by `connect_by`. */
heddle_status connection_timed_out(const heddle_connection *connection);

/* Fails on the receiver's thread: a callback that waited there for a reply would wait for
 * itself. */
heddle_status connection_may_wait(const heddle_connection *connection);
bool connection_in_callback(const heddle_connection *connection);

/* The devices that a selection names, in order; for HEDDLE_PLACE_AUTO, those that may be chosen. */
struct device_set {
  uint32_t count;
  uint32_t ids[MAX_DEVICES];
};
heddle_status devices_resolve(const heddle_connection *connection, const heddle_devices *selection,
                              struct device_set *set);
/* Makes the public descriptions of the devices. The welcome must last as long as the connection. */
heddle_status devices_import(heddle_connection *connection, const Hd__Welcome *welcome);

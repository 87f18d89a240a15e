/* A connection's state. One lock guards it and every object made from it; all internal functions
 * expect that lock to be held, unless they say otherwise. */
#pragma once

#include "client/lib/link/error.h"
#include "proto/messages/rules.h"
#include "proto/transport/frame.h"

#include "proto/transport/spin.h"

#include <pthread.h>

struct heddle_connection {
  pthread_mutex_t lock;
  pthread_cond_t changed; /* a reply has been handled, or a user event completed */
  unsigned changes;       /* counts those, for waiters that have not gone to sleep yet */
  struct spin spin;
  char *url;
  struct stream *stream;
  struct remote *remote; /* NULL for a local daemon */
  int side_socket;       /* -1 for a remote one */
  uint64_t connect_by;   /* when to give up connecting; HEDDLE_FOREVER once it is connected */
  pthread_t receiver;
  bool receiver_started;
  const char *lost; /* NULL, or `farewell` once the connection is of no further use */
  char farewell[512];
  heddle_status refusal; /* the status that came with the farewell */

  /* The receiver's, unless it has lent the stream to the waiters. See receiver.h. */
  struct bytes inbox;
  struct arena reply_arena;
  bool lent;
  uint64_t lent_until;
  pthread_cond_t recalled;
  unsigned spinners;
  size_t thread_duties; /* callbacks and copies to come, which only the receiver may run */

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
  heddle_queue *queues;  /* by id */
  heddle_event *watches; /* those still pending */
  size_t pending_commands;
  size_t pending_user_events;
  size_t remote_ranges; /* see mirror.h */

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

/* Takes the lock. */
heddle_status connection_enter(heddle_connection *connection);
void connection_leave(heddle_connection **connection);

/* Holds the lock to the end of the scope, or returns from the calling function. */
#define ENTER(of)                                                                                  \
  TRY(connection_enter(of));                                                                       \
  __attribute__((cleanup(connection_leave), unused)) heddle_connection *entered = (of)

/* Waits, without the lock, for the next change, or a little less. False if the deadline, which may
 * be HEDDLE_FOREVER, has passed. */
bool connection_wait(heddle_connection *connection, uint64_t deadline_ns);

/* Wakes the waiters. */
void connection_changed(heddle_connection *connection);

/* Ends the stream, so that the receiver fails all that is pending. */
void connection_abort(heddle_connection *connection);

/* HEDDLE_DISCONNECTED once the daemon is gone. */
heddle_status connection_alive(const heddle_connection *connection);

/* The failure for a daemon that has not answered by `connect_by`. */
heddle_status connection_timed_out(const heddle_connection *connection);

/* Refuses in a callback, where waiting for the daemon would never end. */
heddle_status connection_may_wait(const heddle_connection *connection);
bool connection_in_callback(const heddle_connection *connection);

/* The devices that a selection names, in order; for HEDDLE_PLACE_AUTO, those that may be chosen. */
struct device_set {
  uint32_t count;
  uint32_t ids[MAX_DEVICES];
};
heddle_status devices_resolve(const heddle_connection *connection, const heddle_devices *selection,
                              struct device_set *set);
heddle_status devices_import(heddle_connection *connection, const Hd__Welcome *welcome);

/* The header that every handle starts with: programs, kernels, buffers, queues and events.
 *
 * Handles are reference-counted, under the connection's lock. The program holds one reference, and
 * so does each object that needs another: a kernel its program, a command its buffers. When the
 * last goes, the daemon is told to release its side. The connection also lists all its objects,
 * newest first, so that heddle_disconnect() can free whatever is left. */
#pragma once

#include "client/lib/link/connection.h"

struct object;

struct object_class {
  size_t size;
  /* Drops the references that it holds. Not called when the whole connection goes. May be NULL. */
  void (*let_go)(struct object *object);
  /* Frees what it alone owns, in a half-built object too. May be NULL. */
  void (*clear)(struct object *object);
};

struct object {
  const struct object_class *class;
  heddle_connection *connection;
  uint64_t id;
  bool in_daemon; /* the daemon must be told when it goes */
  size_t references;
  struct object *prev, *next;
};

/* `*made`, a pointer to any handle type, gets a zeroed object with one reference. */
heddle_status object_create(heddle_connection *connection, const struct object_class *class,
                            void *made);

/* These take any handle, or NULL. */
void *object_retain(void *handle);
void object_drop(void *handle);

/* object_drop() for the public release functions: takes the lock and tells the daemon. */
void object_release(void *handle);

/* Refuses an object of another connection. */
heddle_status object_check(const heddle_connection *connection, const void *object,
                           const char *what);

/* Needs no lock: nothing else runs by then. */
void objects_free_all(heddle_connection *connection);

#include "daemon/heddled/server/handles.h"

#include "daemon/heddled/queue/command.h"
#include "proto/base/alloc.h"

struct handle {
  uint64_t id;
  enum handle_kind kind;
  void *object;
  UT_hash_handle hh;
};

static void drop_object(enum handle_kind kind, void *object) {
  switch (kind) {
  case HANDLE_PROGRAM:
    program_drop(object);
    break;
  case HANDLE_BUFFER:
    buffer_drop(object);
    break;
  case HANDLE_QUEUE:
    queue_drop(object);
    break;
  case HANDLE_MAPPING:
    mapping_drop(object);
    break;
  }
}

static struct handle *find(struct session *session, uint64_t id) {
  struct handle *handle;
  HASH_FIND(hh, session->handles, &id, sizeof id, handle);
  return handle;
}

const char *handle_add(struct session *session, uint64_t id, enum handle_kind kind, void *object) {
  /* The library's own limit counts no mappings. */
  if (find(session, id) || HASH_COUNT(session->handles) >= 2 * MAX_OBJECTS) {
    drop_object(kind, object);
    return "a handle is in use, or the connection holds too many objects";
  }
  struct handle *handle = xalloc(1, sizeof *handle);
  handle->id = id;
  handle->kind = kind;
  handle->object = object;
  HASH_ADD(hh, session->handles, id, sizeof id, handle);
  return NULL;
}

void *handle_find(struct session *session, uint64_t id, enum handle_kind kind) {
  const struct handle *handle = find(session, id);
  return handle && handle->kind == kind ? handle->object : NULL;
}

static void release(struct session *session, struct handle *handle) {
  HASH_DEL(session->handles, handle); // NOLINT(clang-analyzer-unix.Malloc)
  drop_object(handle->kind, handle->object);
  free(handle);
}

void handle_release(struct session *session, uint64_t id) {
  struct handle *handle = find(session, id);
  if (handle)
    release(session, handle);
}

void handles_release_all(struct session *session) {
  struct handle *handle;
  struct handle *next;
  HASH_ITER (hh, session->handles, handle, next)
    release(session, handle);
}

#include "client/lib/link/object.h"

#include "client/lib/link/request.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

heddle_status object_create(heddle_connection *connection, const struct object_class *class,
                            void *made) {
  if (connection->object_count >= MAX_OBJECTS)
    return fail(HEDDLE_LIMIT, "a connection can hold %d objects; release those that are done with",
                MAX_OBJECTS);
  struct object *object = calloc(1, class->size);
  if (!object)
    return fail_no_memory();
  *object = (struct object){.class = class, .connection = connection, .references = 1};
  DL_PREPEND(connection->objects, object);
  connection->object_count++;
  void *handle = object;
  memcpy(made, &handle, sizeof handle);
  return HEDDLE_OK;
}

static void object_free(struct object *object) {
  DL_DELETE(object->connection->objects, object);
  object->connection->object_count--;
  if (object->class->clear)
    object->class->clear(object);
  free(object);
}

void *object_retain(void *handle) {
  struct object *object = handle;
  if (object)
    object->references++;
  return object;
}

void object_drop(void *handle) {
  struct object *object = handle;
  if (!object || --object->references)
    return;
  if (object->in_daemon)
    request_release(object->connection, object->id);
  if (object->class->let_go)
    object->class->let_go(object);
  object_free(object);
}

void object_release(void *handle) {
  struct object *object = handle;
  if (!object || process_forked())
    return;
  heddle_connection *connection = object->connection;
  pthread_mutex_lock(&connection->lock);
  uint64_t last_id = connection->last_id;
  object_drop(object);
  if (connection->last_id != last_id)
    request_flush(connection);
  pthread_mutex_unlock(&connection->lock);
}

heddle_status object_check(const heddle_connection *connection, const void *object,
                           const char *what) {
  if (((const struct object *)object)->connection != connection)
    return fail(HEDDLE_INVALID, "the %s belongs to another connection", what);
  return HEDDLE_OK;
}

void objects_free_all(heddle_connection *connection) {
  struct object *object;
  struct object *next;
  DL_FOREACH_SAFE (connection->objects, object, next)
    object_free(object);
}

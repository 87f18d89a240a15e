#include "objects.h"

#include <stdio.h>

struct destructor {
  destructor_callback *callback;
  void *context;
  struct destructor *next;
};

void *object_create(size_t size, enum kind kind, cl_context context, void (*destroy)(void *)) {
  struct object *object = calloc(1, size);
  if (!object)
    return NULL;
  object->dispatch = &dispatch_table;
  object->kind = kind;
  object->references = 1;
  object->context = object_retain(context);
  object->destroy = destroy;
  return object;
}

void *object_retain(void *object) {
  if (object)
    ((struct object *)object)->references++;
  return object;
}

void object_release(void *any) {
  struct object *object = any;
  if (!object || --object->references)
    return;
  (object->retire ? object->retire : object_end)(object);
}

void object_end(void *any) {
  struct object *object = any;
  for (struct destructor *destructor = object->destructors, *next; destructor; destructor = next) {
    next = destructor->next;
    destructor->callback(object, destructor->context);
    free(destructor);
  }
  if (object->destroy)
    object->destroy(object);
  object_release(object->context);
  explicit_bzero(&object->kind, sizeof object->kind);
  if (!object->leaves_tombstone)
    free(object);
}

void object_leave_tombstone(void *any) {
  static struct object *_Atomic tombstones; /* so that leak checkers can reach them */
  struct object *object = any;
  if (object->leaves_tombstone)
    return;
  object->leaves_tombstone = true;
  object->next_tombstone = atomic_exchange(&tombstones, object);
}

cl_int object_on_destroy(void *any, destructor_callback *callback, void *context) {
  struct object *object = any;
  REQUIRE(callback, CL_INVALID_VALUE);
  struct destructor *destructor = malloc(sizeof *destructor);
  REQUIRE(destructor, CL_OUT_OF_HOST_MEMORY);
  *destructor = (struct destructor){callback, context, object->destructors};
  while (!atomic_compare_exchange_weak(&object->destructors, &destructor->next, destructor))
    continue;
  return CL_SUCCESS;
}

void *object_result(cl_int error, void *made, cl_int *reported) {
  void *object;
  memcpy(&object, made, sizeof object);
  if (reported)
    *reported = error;
  if (error)
    object_release(object);
  return error ? NULL : object;
}

#define COUNTED(Name, type, kind, error)                                                           \
  cl_int clRetain##Name(type object) {                                                             \
    REQUIRE(is_a(object, kind), error);                                                            \
    object_retain(object);                                                                         \
    return CL_SUCCESS;                                                                             \
  }                                                                                                \
  cl_int clRelease##Name(type object) {                                                            \
    REQUIRE(is_a(object, kind), error);                                                            \
    object_release(object);                                                                        \
    return CL_SUCCESS;                                                                             \
  }

COUNTED(Context, cl_context, CONTEXT, CL_INVALID_CONTEXT)
COUNTED(CommandQueue, cl_command_queue, QUEUE, CL_INVALID_COMMAND_QUEUE)
COUNTED(MemObject, cl_mem, MEMORY, CL_INVALID_MEM_OBJECT)
COUNTED(Sampler, cl_sampler, SAMPLER, CL_INVALID_SAMPLER)
COUNTED(Program, cl_program, PROGRAM, CL_INVALID_PROGRAM)
COUNTED(Kernel, cl_kernel, KERNEL, CL_INVALID_KERNEL)
COUNTED(Event, cl_event, EVENT, CL_INVALID_EVENT)

static atomic_bool told[HEDDLE_PENDING];

void skips_are_explained(void) {
  told[HEDDLE_DEPENDENCY_FAILED] = true;
}

void context_warn(cl_context context, const char *message) {
  if (context && context->on_error)
    context->on_error(message, NULL, 0, context->error_context);
  else
    fprintf(stderr, "heddle: %s\n", message);
}

/* An error code cannot say that a kernel crashed, or where. Unless the program listens for such
 * messages, the first of each kind goes to stderr. */
static void tell(cl_context context, heddle_status status, bool news) {
  if ((context && context->on_error) ||
      (news && status < HEDDLE_PENDING && !atomic_exchange(&told[status], true)))
    context_warn(context, heddle_error());
  if (status == HEDDLE_DEVICE_FAILED)
    skips_are_explained();
}

cl_int translate(cl_context context, heddle_status status, cl_int invalid) {
  switch (status) {
  case HEDDLE_OK:
    return CL_SUCCESS;
  case HEDDLE_INVALID:
  case HEDDLE_NOT_FOUND:
    tell(context, status, false);
    return invalid;
  case HEDDLE_DEPENDENCY_FAILED:
    /* A program that only waits for its reads hears of a crash in no other way. */
    tell(context, status, true);
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  default:
    tell(context, status, true);
    return status == HEDDLE_NO_MEMORY ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES;
  }
}

cl_int give(struct answer answer, const void *value, size_t bytes) {
  REQUIRE(!answer.value || answer.room >= bytes, CL_INVALID_VALUE);
  if (answer.value && bytes)
    memcpy(answer.value, value, bytes);
  if (answer.size)
    *answer.size = bytes;
  return CL_SUCCESS;
}

cl_int give_text(struct answer answer, const char *text) {
  return give(answer, text ? text : "", text ? strlen(text) + 1 : 1);
}

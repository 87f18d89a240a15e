/* Making buffers, and asking about any memory object. */
#include "memory.h"

#include "checking.h"
#include "kernel.h"
#include "native_rules.h"

#define DEVICE_ACCESS (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)

/* The object that this thread is releasing, if any. */
static _Thread_local cl_mem being_released;

static void destroy(void *object) {
  free(((cl_mem)object)->host_memory.twin);
}

static void end_posted(struct callback *destruction) {
  object_end((char *)destruction - offsetof(struct _cl_mem, destruction));
}

/* Destructor callbacks may wait, so they must not run on libheddle's thread. */
static void end_unused(void *object) {
  cl_mem memory = object;
  memory->destruction.run = end_posted;
  if (memory == being_released) {
    being_released = NULL;
    object_end(memory);
  } else {
    callbacks_post(&memory->destruction);
  }
}

/* Queued commands may still use the program's memory, which its destructor callbacks are likely to
 * free. The parent is released at once, but those commands keep it from ending first. */
static void retire(void *object) {
  cl_mem memory = object;
  cl_mem parent = memory->parent;
  kernels_forget(memory);
  mappings_free(memory);
  if (memory->host || memory->object.destructors) {
    being_released = memory;
    heddle_buffer_release_notify(memory->handle, end_unused, memory);
    being_released = NULL;
  } else {
    heddle_buffer_release(memory->handle);
    object_end(memory);
  }
  object_release(parent);
}

static bool several(cl_mem_flags flags) {
  return flags & (flags - 1);
}

/* A child may be more restricted than its parent, and no less. */
static cl_int inherit(cl_mem_flags *flags, cl_mem_flags parent) {
  cl_mem_flags device = *flags & DEVICE_ACCESS;
  cl_mem_flags host = *flags & HOST_ACCESS;
  cl_mem_flags restriction = parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
  REQUIRE(!(*flags & HOST_FLAGS) && (!device || !restriction || device == restriction) &&
              (!host || !(parent & HOST_ACCESS) || host & (parent | CL_MEM_HOST_NO_ACCESS)),
          CL_INVALID_VALUE);
  *flags |= parent & (HOST_FLAGS | (device ? 0U : DEVICE_ACCESS) | (host ? 0U : HOST_ACCESS));
  return CL_SUCCESS;
}

cl_int memory_create(cl_context context, cl_mem_flags flags, void *host, cl_mem parent,
                     cl_mem *made) {
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  REQUIRE(!(flags & ~(cl_mem_flags)(DEVICE_ACCESS | HOST_ACCESS | HOST_FLAGS)) &&
              !several(flags & DEVICE_ACCESS) && !several(flags & HOST_ACCESS) &&
              !(flags & CL_MEM_USE_HOST_PTR && several(flags & HOST_FLAGS)),
          CL_INVALID_VALUE);
  if (parent)
    TRY(inherit(&flags, parent->flags));
  REQUIRE(!host == (parent || !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))),
          CL_INVALID_HOST_PTR);
  cl_mem memory = *made = object_create(sizeof *memory, MEMORY, context, destroy);
  REQUIRE(memory, CL_OUT_OF_HOST_MEMORY);
  memory->object.retire = retire;
  memory->type = CL_MEM_OBJECT_BUFFER;
  memory->flags = flags ? flags : CL_MEM_READ_WRITE;
  memory->parent = object_retain(parent);
  memory->host = parent ? parent->host : flags & CL_MEM_USE_HOST_PTR ? host : NULL;
  return CL_SUCCESS;
}

void memory_lay_out_host(cl_mem memory, size_t row_bytes, size_t rows, size_t row_pitch,
                         size_t slice_pitch) {
  memory->host_memory = (struct host_memory){.start = memory->host,
                                             .bytes = memory->bytes,
                                             .row_bytes = row_bytes,
                                             .rows = rows,
                                             .row_pitch = row_pitch,
                                             .slice_pitch = slice_pitch};
}

cl_int memory_check_host_access(cl_mem memory, bool reads, bool writes) {
  cl_mem_flags forbidding = CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0U) |
                            (writes ? CL_MEM_HOST_READ_ONLY : 0U);
  return memory->flags & forbidding ? CL_INVALID_OPERATION : CL_SUCCESS;
}

static cl_int create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                            const void *contents, cl_mem *made) {
  TRY(memory_create(context, flags, host, NULL, made));
  bool fits = false;
  for (cl_uint i = 0; i < context->device_count; i++)
    fits |= bytes <= context->devices[i]->info.max_buffer_bytes;
  REQUIRE(bytes && fits, CL_INVALID_BUFFER_SIZE);
  (*made)->bytes = bytes;
  memory_lay_out_host(*made, bytes, 1, bytes, bytes);
  const heddle_check_options *check = checking_options();
  bool tracked = check && check->kinds & HEDDLE_KIND_BIT(HEDDLE_FINDING_UNINITIALIZED);
  const heddle_buffer_options options =
      HEDDLE_OPTIONS(heddle_buffer_options, .data = contents, .unset = tracked && !host);
  return translate(context, heddle_buffer_create(connection, bytes, &options, &(*made)->handle),
                   CL_INVALID_BUFFER_SIZE);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                      cl_int *error) {
  return clCreateBufferWithProperties(context, NULL, flags, bytes, host, error);
}

cl_mem memory_create_cover(cl_context context, void *host, size_t bytes, cl_int *error) {
  cl_mem made = NULL;
  cl_int status = create_buffer(context, CL_MEM_USE_HOST_PTR, bytes, host, NULL, &made);
  return object_result(status, &made, error);
}

cl_int memory_set_properties(cl_mem memory, const cl_mem_properties *properties) {
  memory->has_properties = properties != NULL;
  return properties && *properties ? CL_INVALID_PROPERTY : CL_SUCCESS;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t bytes, void *host, cl_int *error) {
  cl_mem made = NULL;
  cl_int status = create_buffer(context, flags, bytes, host, host, &made);
  return object_result(status ? status : memory_set_properties(made, properties), &made, error);
}

static cl_int create_part(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                          const cl_buffer_region *part, cl_mem *made) {
  REQUIRE(is_buffer(parent) && !parent->parent, CL_INVALID_MEM_OBJECT);
  cl_context context = parent->object.context;
  TRY(memory_create(context, flags, NULL, parent, made));
  REQUIRE(type == CL_BUFFER_CREATE_TYPE_REGION && part && part->origin <= parent->bytes &&
              part->size <= parent->bytes - part->origin,
          CL_INVALID_VALUE);
  REQUIRE(part->size, CL_INVALID_BUFFER_SIZE);
  bool aligned = false;
  for (cl_uint i = 0; i < context->device_count; i++)
    aligned |= native_accepts_origin(context->devices[i], part->origin);
  REQUIRE(aligned, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  cl_mem memory = *made;
  memory->offset = part->origin;
  memory->bytes = part->size;
  memory->host = memory->host ? memory->host + part->origin : NULL;
  return translate(
      context, heddle_buffer_slice(parent->handle, part->origin, part->size, NULL, &memory->handle),
      CL_INVALID_VALUE);
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *part, cl_int *error) {
  cl_mem made = NULL;
  return object_result(create_part(parent, flags, type, part, &made), &made, error);
}

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t room, void *value, size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(memory, MEMORY), CL_INVALID_MEM_OBJECT);
  switch (name) {
  case CL_MEM_TYPE:
    return GIVE(cl_mem_object_type, memory->type);
  case CL_MEM_FLAGS:
    return GIVE(cl_mem_flags, memory->flags);
  case CL_MEM_SIZE:
    return GIVE(size_t, memory->bytes);
  case CL_MEM_HOST_PTR:
    return GIVE(void *, memory->host);
  case CL_MEM_MAP_COUNT:
    return GIVE(cl_uint, memory->map_count);
  case CL_MEM_REFERENCE_COUNT:
    return GIVE(cl_uint, memory->object.references);
  case CL_MEM_CONTEXT:
    return GIVE(cl_context, memory->object.context);
  case CL_MEM_ASSOCIATED_MEMOBJECT:
    return GIVE(cl_mem, memory->parent);
  case CL_MEM_OFFSET:
    return GIVE(size_t, memory->offset);
  case CL_MEM_USES_SVM_POINTER:
    return GIVE(cl_bool, CL_FALSE);
  case CL_MEM_PROPERTIES:
    return give(answer, &(cl_mem_properties){0},
                memory->has_properties ? sizeof(cl_mem_properties) : 0);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clSetMemObjectDestructorCallback(cl_mem memory, void(CL_CALLBACK *callback)(cl_mem, void *),
                                        void *context) {
  REQUIRE(is_a(memory, MEMORY), CL_INVALID_MEM_OBJECT);
  return object_on_destroy(memory, (destructor_callback *)callback, context);
}

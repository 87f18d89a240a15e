#include "daemon/worker/device/properties.h"

#include "proto/base/alloc.h"
#include "proto/base/array.h"

#include <CL/cl_ext.h>

/* Far more than any driver answers, and few enough for one message. */
enum { MAX_PROPERTIES = 512, MAX_PROPERTY_BYTES = 32 * 1024 };

/* The core's and Khronos's names, then the vendors'. */
static const struct {
  cl_uint first, last;
} ranges[] = {{0x0900, 0x13FF}, {0x2000, 0x20FF}, {0x4000, 0x4FFF}};

typedef cl_int query(void *object, cl_uint name, size_t room, void *value, size_t *size);

static cl_int ask_device(void *id, cl_uint name, size_t room, void *value, size_t *size) {
  bool is_handle = name == CL_DEVICE_PLATFORM || name == CL_DEVICE_PARENT_DEVICE ||
                   name == CL_DEVICE_PARENT_DEVICE_EXT;
  return is_handle ? CL_INVALID_VALUE : clGetDeviceInfo(id, name, room, value, size);
}

static cl_int ask_platform(void *id, cl_uint name, size_t room, void *value, size_t *size) {
  return clGetPlatformInfo(id, name, room, value, size);
}

/* NULL if the driver does not answer. */
static Hd__Property *fetch(query *ask, void *object, cl_uint name, struct arena *arena) {
  size_t size = 0;
  if (ask(object, name, 0, NULL, &size) || size > MAX_PROPERTY_BYTES)
    return NULL;
  Hd__Property *property = must(arena_alloc(arena, sizeof *property));
  hd__property__init(property);
  property->name = name;
  property->value = (ProtobufCBinaryData){size, must(arena_alloc(arena, size + 1))};
  return size && ask(object, name, size, property->value.data, NULL) ? NULL : property;
}

static Hd__Property **collect(query *ask, void *object, struct arena *arena, size_t *count) {
  Hd__Property **list = must(arena_array(arena, MAX_PROPERTIES, sizeof(Hd__Property *)));
  *count = 0;
  for (size_t i = 0; i < COUNT(ranges); i++)
    for (cl_uint name = ranges[i].first; name <= ranges[i].last && *count < MAX_PROPERTIES; name++)
      if ((list[*count] = fetch(ask, object, name, arena)))
        ++*count;
  return list;
}

void properties_of_device(cl_device_id id, Hd__Device *device, struct arena *arena) {
  device->properties = collect(ask_device, id, arena, &device->n_properties);
}

Hd__Platform *properties_of_platform(cl_platform_id id, struct arena *arena) {
  Hd__Platform *platform = must(arena_alloc(arena, sizeof *platform));
  hd__platform__init(platform);
  platform->properties = collect(ask_platform, id, arena, &platform->n_properties);
  return platform;
}

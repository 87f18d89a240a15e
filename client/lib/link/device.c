/* The devices that the daemon named in its welcome, and the choice among them that a queue or a
 * build makes. They never change while the connection lasts, so reading them needs no lock. */
#include "proto/messages/device.h"
#include "client/lib/link/connection.h"
#include "client/lib/link/result.h"
#include "proto/messages/image.h"

#include <string.h>

/* Leaves out the formats that this library does not know. False without memory. */
static bool image_limits_import(struct arena *arena, const Hd__ImageLimits *limits,
                                const heddle_image_limits **imported) {
  *imported = NULL;
  if (!limits)
    return true;
  heddle_image_limits *made = arena_alloc(arena, sizeof *made);
  heddle_format_support **formats = item_pointers(arena, limits->n_formats, sizeof **formats);
  if (!made || !formats)
    return false;
  *made = (heddle_image_limits){
      .max_2d = {limits->max_2d_width, limits->max_2d_height},
      .max_3d = {limits->max_3d_width, limits->max_3d_height, limits->max_3d_depth},
      .max_buffer_pixels = limits->max_buffer_pixels,
      .max_layers = limits->max_layers,
      .max_read_arguments = limits->max_read_arguments,
      .max_write_arguments = limits->max_write_arguments,
      .max_samplers = limits->max_samplers,
      .formats = (const heddle_format_support *const *)formats};
  for (size_t i = 0; i < limits->n_formats; i++) {
    const Hd__FormatSupport *entry = limits->formats[i];
    if (image_pixel_bytes(entry->order, entry->channel_type))
      *formats[made->format_count++] =
          (heddle_format_support){{entry->order, entry->channel_type}, entry->types};
  }
  *imported = made;
  return true;
}

heddle_status devices_import(heddle_connection *connection, const Hd__Welcome *welcome) {
  if (!welcome->n_devices || welcome->n_devices > MAX_DEVICES)
    return fail(HEDDLE_NO_DAEMON, "the daemon offers %zu devices", welcome->n_devices);
  connection->devices =
      arena_array(&connection->arena, welcome->n_devices, sizeof *connection->devices);
  if (!connection->devices)
    return fail_no_memory();
  connection->welcome = welcome;
  connection->device_count = (uint32_t)welcome->n_devices;

  for (uint32_t id = 0; id < connection->device_count; id++) {
    const Hd__Device *device = welcome->devices[id];
    heddle_device_info *info = &connection->devices[id];
    *info = (heddle_device_info){
        .id = id,
        .type = (heddle_device_type)device->type,
        .name = device->name,
        .vendor = device->vendor,
        .platform = device->platform,
        .driver_version = device->driver_version,
        .opencl_c_version = device->opencl_c_version,
        .extensions = device->extensions,
        .memory_bytes = device->memory_bytes,
        .max_buffer_bytes = device->max_buffer_bytes,
        .local_memory_bytes = device->local_memory_bytes,
        .max_constant_bytes = device->max_constant_bytes,
        .max_group_size = device->max_group_size,
        .compute_units = device->compute_units,
        .clock_mhz = device->clock_mhz,
        .slice_alignment = device->slice_alignment ? device->slice_alignment : 1,
        .shares_memory = device->shares_memory,
        .automatic = device->automatic,
        .platform_id = device->platform_id,
    };
    for (size_t axis = 0; axis < 3; axis++)
      info->max_group_extent[axis] =
          axis < device->n_max_group_extent ? device->max_group_extent[axis] : 1;
    if (!image_limits_import(&connection->arena, device->images, &info->images))
      return fail_no_memory();
  }
  return HEDDLE_OK;
}

static heddle_status check_id(const heddle_connection *connection, uint32_t id) {
  if (id < connection->device_count)
    return HEDDLE_OK;
  if (connection->device_count == 1)
    return fail(HEDDLE_NOT_FOUND, "there is no device %u: the only one is 0", id);
  return fail(HEDDLE_NOT_FOUND, "there is no device %u: ids run from 0 to %u", id,
              connection->device_count - 1);
}

static heddle_status resolve_list(const heddle_connection *connection,
                                  const heddle_devices *selection, struct device_set *set) {
  uint64_t seen = 0;
  for (uint32_t i = 0; selection->ids && i < selection->count; i++) {
    uint32_t id = selection->ids[i];
    TRY(check_id(connection, id));
    if (seen & UINT64_C(1) << id)
      return fail(HEDDLE_INVALID, "device %u is listed twice", id);
    seen |= UINT64_C(1) << id;
    set->ids[set->count++] = id;
  }
  return HEDDLE_OK;
}

heddle_status devices_resolve(const heddle_connection *connection, const heddle_devices *selection,
                              struct device_set *set) {
  set->count = 0;
  switch (selection->placement) {
  case HEDDLE_PLACE_LIST:
    TRY(resolve_list(connection, selection, set));
    break;
  case HEDDLE_PLACE_AUTO:
  case HEDDLE_PLACE_ALL:
    /* The best kind comes first, since a kernel that cannot be split runs on the first. */
    for (uint32_t id = 0; id < connection->device_count; id++)
      if (connection->devices[id].automatic)
        set->ids[set->count++] = id;
    for (uint32_t id = 0; id < connection->device_count; id++)
      if (!connection->devices[id].automatic && selection->placement == HEDDLE_PLACE_ALL)
        set->ids[set->count++] = id;
    break;
  default:
    return fail(HEDDLE_INVALID, "%d is not a heddle_placement", (int)selection->placement);
  }
  return set->count ? HEDDLE_OK : fail(HEDDLE_INVALID, "the list of devices is empty");
}

heddle_status heddle_device_count(heddle_connection *connection, uint32_t *count) {
  REQUIRE(connection);
  REQUIRE(count);
  ENTER(connection);
  *count = connection->device_count;
  return HEDDLE_OK;
}

heddle_status heddle_device_get(heddle_connection *connection, uint32_t id,
                                const heddle_device_info **info) {
  REQUIRE(connection);
  REQUIRE(info);
  ENTER(connection);
  TRY(check_id(connection, id));
  *info = &connection->devices[id];
  return HEDDLE_OK;
}

heddle_status heddle_device_property(heddle_connection *connection, uint32_t id, uint32_t name,
                                     const void **value, size_t *bytes) {
  REQUIRE(connection);
  REQUIRE(value);
  REQUIRE(bytes);
  ENTER(connection);
  TRY(check_id(connection, id));
  const ProtobufCBinaryData *found = device_property(connection->welcome->devices[id], name);
  if (!found)
    return fail(HEDDLE_NOT_FOUND, "device %u has no property 0x%x", id, name);
  *value = found->data;
  *bytes = found->len;
  return HEDDLE_OK;
}

heddle_status heddle_platform_count(heddle_connection *connection, uint32_t *count) {
  REQUIRE(connection);
  REQUIRE(count);
  ENTER(connection);
  *count = (uint32_t)connection->welcome->n_platforms;
  return HEDDLE_OK;
}

heddle_status heddle_platform_property(heddle_connection *connection, uint32_t id, uint32_t name,
                                       const void **value, size_t *bytes) {
  REQUIRE(connection);
  REQUIRE(value);
  REQUIRE(bytes);
  ENTER(connection);
  if (id >= connection->welcome->n_platforms)
    return fail(HEDDLE_NOT_FOUND, "there is no platform %u", id);
  const ProtobufCBinaryData *found = platform_property(connection->welcome->platforms[id], name);
  if (!found)
    return fail(HEDDLE_NOT_FOUND, "platform %u has no property 0x%x", id, name);
  *value = found->data;
  *bytes = found->len;
  return HEDDLE_OK;
}

/* The verb devices, which lists the daemon's devices with their ids and limits. */
#include "proto/base/alloc.h"
#include "session.h"
#include "support/document.h"

static const struct table_column columns[] = {
    {"id", "ID", COLUMN_PLAIN},
    {"type", "TYPE", COLUMN_PLAIN},
    {"name", "NAME", COLUMN_PLAIN},
    {"compute_units", "UNITS", COLUMN_PLAIN},
    {"memory_bytes", "MEMORY", COLUMN_BYTES},
    {"max_buffer_bytes", NULL, COLUMN_BYTES},
    {"local_memory_bytes", "LOCAL", COLUMN_BYTES},
    {"max_group_size", "GROUP", COLUMN_PLAIN},
    {"shares_memory", NULL, COLUMN_PLAIN},
    {"automatic", "AUTO", COLUMN_PLAIN},
    {"vendor", NULL, COLUMN_PLAIN},
    {"platform", "PLATFORM", COLUMN_PLAIN},
    {"driver_version", NULL, COLUMN_PLAIN},
    {0},
};

static const char *type_name(heddle_device_type type) {
  static const char *const names[] = {[HEDDLE_DEVICE_OTHER] = "other",
                                      [HEDDLE_DEVICE_CPU] = "cpu",
                                      [HEDDLE_DEVICE_GPU] = "gpu",
                                      [HEDDLE_DEVICE_ACCELERATOR] = "accelerator"};
  return names[type < COUNT(names) ? type : HEDDLE_DEVICE_OTHER];
}

static json_t *describe_images(const heddle_image_limits *limits) {
  if (!limits)
    return json_null();
  json_t *formats = must(json_array());
  for (uint32_t i = 0; i < limits->format_count; i++) {
    const heddle_format_info *format = NULL;
    if (heddle_format_describe(limits->formats[i]->format, &format) == HEDDLE_OK)
      json_array_append_new(formats, document_text(format->name));
  }
  return must(json_pack("{so so so so so}", "max_2d", document_counts(limits->max_2d, 2), "max_3d",
                        document_counts(limits->max_3d, 3), "max_layers",
                        document_count(limits->max_layers), "max_buffer_pixels",
                        document_count(limits->max_buffer_pixels), "formats", formats));
}

static json_t *describe(const heddle_device_info *device) {
  json_t *row = must(json_object());
  json_object_set_new(row, "id", document_count(device->id));
  json_object_set_new(row, "type", document_text(type_name(device->type)));
  json_object_set_new(row, "name", document_text(device->name));
  json_object_set_new(row, "vendor", document_text(device->vendor));
  json_object_set_new(row, "platform", document_text(device->platform));
  json_object_set_new(row, "driver_version", document_text(device->driver_version));
  json_object_set_new(row, "opencl_c_version", document_text(device->opencl_c_version));
  json_object_set_new(row, "compute_units", document_count(device->compute_units));
  json_object_set_new(row, "clock_mhz", document_count(device->clock_mhz));
  json_object_set_new(row, "memory_bytes", document_count(device->memory_bytes));
  json_object_set_new(row, "max_buffer_bytes", document_count(device->max_buffer_bytes));
  json_object_set_new(row, "local_memory_bytes", document_count(device->local_memory_bytes));
  json_object_set_new(row, "max_constant_bytes", document_count(device->max_constant_bytes));
  json_object_set_new(row, "max_group_size", document_count(device->max_group_size));
  json_object_set_new(row, "max_group_extent", document_counts(device->max_group_extent, 3));
  json_object_set_new(row, "shares_memory", json_boolean(device->shares_memory));
  json_object_set_new(row, "automatic", json_boolean(device->automatic));
  json_object_set_new(row, "extensions", document_text(device->extensions));
  json_object_set_new(row, "images", describe_images(device->images));
  return row;
}

static bool run(const struct invocation *invocation) {
  AUTO(session_close) struct session session = {0};
  uint32_t count = 0;
  if (!session_open(&session, invocation, 0) ||
      !library_ok(heddle_device_count(session.connection, &count)))
    return false;
  json_t *rows = must(json_array());
  AUTO_JSON json_t *document = must(json_pack("{so}", "devices", rows));
  for (uint32_t id = 0; id < count; id++) {
    const heddle_device_info *device = NULL;
    if (!library_ok(heddle_device_get(session.connection, id, &device)))
      return false;
    json_array_append_new(rows, describe(device));
  }
  table_print(invocation->format, columns, document, "devices");
  return true;
}

const struct verb devices_verb = {
    .name = "devices",
    .summary = "List the daemon's devices",
    .usage = "[--json | --csv]",
    .help = "LOCAL and GROUP are the limits of one work group. AUTO says whether a job without\n"
            "--device may go there.\n",
    .prints_table = true,
    .run = run,
};

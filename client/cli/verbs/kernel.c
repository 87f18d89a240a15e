/* The verbs kernel and groups, which work on ordinary jobs too. */
#include "inspect/rows.h"
#include "proto/base/alloc.h"
#include "support/document.h"

static const struct table_column columns[] = {
    {"kernel", "kernel", COLUMN_PLAIN},
    {"file", "file", COLUMN_PLAIN},
    {"model", "model", COLUMN_PLAIN},
    {"properties", "properties", COLUMN_PLAIN},
    {"vector_width", "vector width", COLUMN_PLAIN},
    {"global", "global", COLUMN_SIZES},
    {"local", "local", COLUMN_SIZES},
    {"offset", "offset", COLUMN_PLAIN},
    {"group_counts", "group counts", COLUMN_SIZES},
    {"threads", "threads", COLUMN_PLAIN},
    {"group_size", "group size", COLUMN_PLAIN},
    {"groups", "groups", COLUMN_PLAIN},
    {"groups_done", "groups done", COLUMN_PLAIN},
    {"active_groups", "active groups", COLUMN_PLAIN},
    {"max_active_groups", "most active", COLUMN_PLAIN},
    {"local_memory_bytes", "local memory", COLUMN_BYTES},
    {"frame_bytes", "frame", COLUMN_BYTES},
    {"devices", "devices", COLUMN_PLAIN},
    {"resumable", "resumable", COLUMN_PLAIN},
    {0},
};

/* Programs get every property, and tables the names of those that hold. */
static json_t *property_document(const heddle_kernel_properties *has, enum output_format format) {
  const struct {
    const char *name;
    bool holds;
  } properties[] = {
      {"barriers", has->barriers},
      {"global_atomics", has->global_atomics},
      {"global_volatile", has->global_volatile},
      {"may_wait", has->may_wait},
      {"prints", has->prints},
      {"writes_images", has->writes_images},
      {"uses_group_ids", has->uses_group_ids},
      {"uses_grid_size", has->uses_grid_size},
      {"uses_local_ids", has->uses_local_ids},
      {"loops", has->loops},
      {"untraced", has->untraced},
  };
  json_t *document = must(format == OUTPUT_JSON ? json_object() : json_array());
  for (size_t i = 0; i < COUNT(properties); i++) {
    if (format == OUTPUT_JSON)
      json_object_set_new(document, properties[i].name, json_boolean(properties[i].holds));
    else if (properties[i].holds)
      json_array_append_new(document, document_text(properties[i].name));
  }
  return document;
}

static void add_dimensions(json_t *document, const heddle_job_kernel_info *info) {
  const heddle_grid *grid = info->grid;
  json_object_set_new(document, "global", document_counts(grid->global, grid->dimensions));
  json_object_set_new(document, "local", document_counts(grid->local, grid->dimensions));
  json_object_set_new(document, "offset", document_counts(grid->offset, grid->dimensions));
  json_object_set_new(document, "group_counts",
                      document_counts(info->group_counts, grid->dimensions));
  json_object_set_new(document, "threads", document_count(info->threads));
  json_object_set_new(document, "group_size", document_count(info->group_size));
  json_object_set_new(document, "groups", document_count(info->groups));
}

static json_t *kernel_document(const struct inspection *inspection,
                               const heddle_job_kernel_info *info, enum output_format format) {
  json_t *document = inspection_document(inspection);
  json_t *devices = must(json_array());
  for (uint32_t i = 0; i < info->device_count; i++)
    json_array_append_new(devices, document_count(info->devices[i]));
  json_object_set_new(document, "kernel", document_text(info->name));
  json_object_set_new(document, "file", document_text(info->path));
  json_object_set_new(document, "model",
                      document_text(info->model == HEDDLE_MODEL_TILED ? "tiled" : "flat"));
  json_object_set_new(document, "properties", property_document(info->properties, format));
  json_object_set_new(document, "vector_width", document_count(info->vector_width));
  add_dimensions(document, info);
  json_object_set_new(document, "groups_done", document_count(info->groups_done));
  json_object_set_new(document, "active_groups", document_count(info->active_groups));
  json_object_set_new(document, "local_memory_bytes", document_count(info->local_memory_bytes));
  json_object_set_new(document, "devices", devices);
  json_object_set_new(document, "resumable", json_boolean(info->resumable));
  if (info->resumable) {
    json_object_set_new(document, "max_active_groups", document_count(info->max_active_groups));
    json_object_set_new(document, "frame_bytes", document_count(info->frame_bytes));
  }
  return document;
}

static bool describe(struct inspection *inspection, const struct invocation *invocation) {
  AUTO_RESULT const heddle_job_kernel_info *info = NULL;
  if (!library_ok(heddle_job_kernel(inspection->connection, inspection->job, &info)))
    return false;
  AUTO_JSON json_t *document = kernel_document(inspection, info, invocation->format);
  AUTO_JSON json_t *rows = must(json_pack("[O]", document));
  if (invocation->format == OUTPUT_JSON)
    document_print(document);
  else if (invocation->format == OUTPUT_CSV)
    table_write_csv(stdout, columns, rows);
  else
    table_write_record(stdout, columns, document);
  return true;
}

static heddle_status fetch_groups(const struct inspection *inspection, const void *question,
                                  heddle_page page, const heddle_table **table) {
  (void)question;
  return heddle_job_groups(inspection->connection, inspection->job, &page, table);
}

static bool list_groups(struct inspection *inspection, const struct invocation *invocation) {
  return rows_print(inspection, invocation, &(struct row_source){.fetch = fetch_groups});
}

const struct verb kernel_verb = {
    .name = "kernel",
    .summary = "Describe a job's kernel and grid",
    .usage = "JOB",
    .min_operands = 1,
    .max_operands = 1,
    .prints_table = true,
    .run = inspection_run,
    .inspect = describe,
};

const struct verb groups_verb = {
    .name = "groups",
    .summary = "List a job's active groups",
    .usage = "JOB [--limit N] [--offset N]",
    .help = PAGE_HELP,
    .options = (const struct option[]){PAGE_OPTIONS, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .prints_table = true,
    .run = inspection_run,
    .inspect = list_groups,
};

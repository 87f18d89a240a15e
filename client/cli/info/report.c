#include "info/report.h"

#include "proto/base/alloc.h"
#include "support/document.h"

enum figure_kind { COUNT, BYTES, ANSWER, OCCUPANCY, LIMITS };

#define FIGURE(field, label, kind)                                                                 \
  { #field, label, offsetof(heddle_resources, field), kind }

static const struct figure_format {
  const char *key;
  const char *label;
  size_t offset;
  enum figure_kind kind;
} formats[] = {
    FIGURE(registers_used, "registers used", COUNT),
    FIGURE(registers_available, "registers available", COUNT),
    FIGURE(shared_registers, "shared registers", COUNT),
    FIGURE(shared_registers_total, "shared registers in all", COUNT),
    FIGURE(spill_store_bytes, "scratch: spill stores", BYTES),
    FIGURE(spill_load_bytes, "scratch: spill loads", BYTES),
    FIGURE(local_memory_used, "local memory used", BYTES),
    FIGURE(local_memory_available, "local memory available", BYTES),
    FIGURE(stack_used, "stack used", BYTES),
    FIGURE(stack_available, "stack available", BYTES),
    FIGURE(threads_per_group, "threads per group", COUNT),
    FIGURE(threads_per_group_x, "threads per group, x", COUNT),
    FIGURE(threads_per_group_y, "threads per group, y", COUNT),
    FIGURE(threads_per_group_z, "threads per group, z", COUNT),
    FIGURE(total_groups, "total groups", COUNT),
    FIGURE(wavefront_size, "wavefront size", COUNT),
    FIGURE(groups_per_simd, "groups per SIMD", COUNT),
    FIGURE(wavefronts_per_simd, "wavefronts per SIMD", COUNT),
    FIGURE(max_wavefronts_per_simd, "most wavefronts per SIMD", COUNT),
    FIGURE(at_max_wavefronts, "at that maximum", ANSWER),
    {"occupancy", "occupancy", offsetof(heddle_resources, wavefronts_per_simd), OCCUPANCY},
    FIGURE(limited_by, "limited by", LIMITS),
    FIGURE(slow_mode, "slow mode", ANSWER),
    FIGURE(needs_group_count, "needs the group count", ANSWER),
};

static json_t *limit_names(uint64_t bits) {
  static const char *const names[] = {"threads", "registers", "local-memory", "groups"};
  json_t *list = must(json_array());
  for (size_t bit = 0; bit < COUNT(names); bit++)
    if (bits >> bit & 1)
      json_array_append_new(list, document_text(names[bit]));
  return list;
}

static json_t *value_of(enum figure_kind kind, uint64_t value, const heddle_resources *resources) {
  if (kind == ANSWER)
    return json_boolean(value);
  if (kind == OCCUPANCY)
    return json_real(resources->occupancy);
  return kind == LIMITS ? limit_names(value) : document_count(value);
}

static json_t *figure_documents(const heddle_resources *resources) {
  static const char *const provenances[] = {
      [HEDDLE_UNKNOWN] = "unknown", [HEDDLE_REPORTED] = "reported", [HEDDLE_DERIVED] = "derived"};
  json_t *figures = must(json_object());
  for (const struct figure_format *format = formats; format < formats + COUNT(formats); format++) {
    const heddle_figure *figure = (const heddle_figure *)((const char *)resources + format->offset);
    bool known = figure->provenance && figure->provenance < COUNT(provenances);
    json_t *value = known ? value_of(format->kind, figure->value, resources) : json_null();
    json_object_set_new(figures, format->key,
                        must(json_pack("{so ss so}", "value", value, "provenance",
                                       provenances[known ? figure->provenance : HEDDLE_UNKNOWN],
                                       "basis", document_text(figure->basis))));
  }
  return figures;
}

static json_t *buffer_names(const heddle_kernel_info *kernel, bool written) {
  json_t *names = must(json_array());
  for (uint32_t i = 0; i < kernel->argument_count; i++) {
    const heddle_argument_info *argument = kernel->arguments[i];
    bool is_buffer = argument->kind == HEDDLE_ARGUMENT_GLOBAL ||
                     argument->kind == HEDDLE_ARGUMENT_CONSTANT || argument->image;
    if (is_buffer && (written ? argument->may_write : argument->may_read))
      json_array_append_new(names, document_text(argument->name));
  }
  return names;
}

static json_t *text_or_null(const char *text) {
  return document_text(*text ? text : NULL);
}

json_t *info_document(const heddle_kernel_info *kernel, const heddle_device_info *device,
                      const heddle_resources *resources) {
  const heddle_grid *grid = resources->grid;
  json_t *document = must(json_object());
  json_object_set_new(document, "kernel", document_text(kernel->name));
  json_object_set_new(document, "signature", document_text(kernel->signature));
  json_object_set_new(document, "device", document_count(device->id));
  json_object_set_new(document, "device_name", document_text(device->name));
  json_object_set_new(document, "architecture", text_or_null(resources->architecture));
  json_object_set_new(document, "global",
                      grid ? document_counts(grid->global, grid->dimensions) : json_null());
  json_object_set_new(document, "reads", buffer_names(kernel, false));
  json_object_set_new(document, "writes", buffer_names(kernel, true));
  json_object_set_new(document, "can_split", json_boolean(!*resources->unsplit_reason));
  json_object_set_new(document, "unsplit_reason", text_or_null(resources->unsplit_reason));
  json_object_set_new(document, "figures", figure_documents(resources));
  return document;
}

static json_t *shown_value(enum figure_kind kind, json_t *value) {
  AUTO_FREE char *text = NULL;
  if (json_is_null(value))
    text = xstrdup("-");
  else if (kind == OCCUPANCY)
    text = xformat("%.4g%%", 100 * json_real_value(value));
  else if (kind == BYTES && json_is_integer(value))
    text = xformat("%" JSON_INTEGER_FORMAT " B", json_integer_value(value));
  return text ? document_text(text) : json_incref(value);
}

/* Each row has the report's members too. */
static void add_rows(json_t *rows, json_t *report) {
  for (size_t i = 0; i < COUNT(formats); i++) {
    json_t *row = must(json_copy(report));
    json_object_update(row, json_object_get(json_object_get(report, "figures"), formats[i].key));
    json_object_set_new(row, "figure", document_text(formats[i].key));
    json_object_set_new(row, "label", document_text(formats[i].label));
    json_object_set_new(row, "shown", shown_value(formats[i].kind, json_object_get(row, "value")));
    json_array_append_new(rows, row);
  }
}

static void print_text(json_t *report) {
  static const struct table_column heading[] = {
      {"signature", "kernel", COLUMN_PLAIN},        {"device", "device", COLUMN_PLAIN},
      {"device_name", "device name", COLUMN_PLAIN}, {"architecture", "architecture", COLUMN_PLAIN},
      {"global", "global", COLUMN_SIZES},           {"reads", "may read", COLUMN_PLAIN},
      {"writes", "may write", COLUMN_PLAIN},        {"can_split", "can be split", COLUMN_PLAIN},
      {"unsplit_reason", "because", COLUMN_PLAIN},  {0},
  };
  static const struct table_column columns[] = {
      {"label", "FIGURE", COLUMN_PLAIN},
      {"shown", "VALUE", COLUMN_PLAIN},
      {"provenance", "PROVENANCE", COLUMN_PLAIN},
      {"basis", "BASIS", COLUMN_PLAIN},
      {0},
  };
  AUTO_JSON json_t *rows = must(json_array());
  add_rows(rows, report);
  table_write_record(stdout, heading, report);
  putchar('\n');
  table_write_text(stdout, columns, rows);
}

static void print_csv(const json_t *reports) {
  static const struct table_column columns[] = {
      {.key = "kernel"},     {.key = "device"},    {.key = "figure"},         {.key = "value"},
      {.key = "provenance"}, {.key = "basis"},     {.key = "signature"},      {.key = "reads"},
      {.key = "writes"},     {.key = "can_split"}, {.key = "unsplit_reason"}, {0},
  };
  AUTO_JSON json_t *rows = must(json_array());
  for (size_t i = 0; i < json_array_size(reports); i++)
    add_rows(rows, json_array_get(reports, i));
  table_write_csv(stdout, columns, rows);
}

void info_print(enum output_format format, json_t *reports) {
  if (format == OUTPUT_JSON) {
    AUTO_JSON json_t *document = must(json_pack("{sO}", "kernels", reports));
    document_print(document);
  } else if (format == OUTPUT_CSV) {
    print_csv(reports);
  } else {
    for (size_t i = 0; i < json_array_size(reports); i++) {
      fputs(i ? "\n" : "", stdout);
      print_text(json_array_get(reports, i));
    }
  }
}

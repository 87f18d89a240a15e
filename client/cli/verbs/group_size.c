/* The verb group-size. It needs a daemon only for --device. */
#include <inttypes.h>
#include <sys/param.h>

#include "proto/base/alloc.h"
#include "session.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/quantity.h"

enum { OPTION_ITEMS = FIRST_VERB_OPTION, OPTION_MAX, OPTION_MAX_EXTENT, OPTION_DEVICE };
enum { DEFAULT_MAX_TOTAL = 256 };

static const struct option options[] = {
    {"items", required_argument, NULL, OPTION_ITEMS},
    {"max", required_argument, NULL, OPTION_MAX},
    {"max-extent", required_argument, NULL, OPTION_MAX_EXTENT},
    {"device", required_argument, NULL, OPTION_DEVICE},
    {0},
};

static const struct table_column columns[] = {
    {"text", "size", COLUMN_PLAIN},
    {"total", "total", COLUMN_PLAIN},
    {"dimensions", "dimensions", COLUMN_PLAIN},
    {"hash", "hash", COLUMN_PLAIN},
    {"valid", "valid", COLUMN_PLAIN},
    {"groups", "groups", COLUMN_SIZES},
    {"divides", "divides", COLUMN_PLAIN},
    {0},
};

struct question {
  heddle_group_size items; /* zeros without --items */
  bool limited;
  uint64_t max_total;
  uint64_t max_extent[3];
};

/* Where several options give a limit, the tightest holds. */
static void tighten(struct question *question, uint64_t total, const uint64_t extent[3]) {
  question->limited = true;
  question->max_total = MIN(question->max_total, total);
  for (int axis = 0; extent && axis < 3; axis++)
    question->max_extent[axis] = MIN(question->max_extent[axis], extent[axis]);
}

static bool take_device(struct question *question, const struct invocation *invocation,
                        uint64_t id) {
  AUTO(session_close) struct session session = {0};
  const heddle_device_info *device = NULL;
  if (id > UINT32_MAX)
    return REFUSE("there is no device %" PRIu64, id);
  if (!session_open(&session, invocation, 0) ||
      !library_ok(heddle_device_get(session.connection, (uint32_t)id, &device)))
    return false;
  tighten(question, device->max_group_size, device->max_group_extent);
  return true;
}

static bool take_option(struct question *question, const struct invocation *invocation,
                        const struct given_option *option) {
  if (option->id == OPTION_ITEMS)
    return library_ok(heddle_group_size_parse(option->value, &question->items));
  if (option->id == OPTION_MAX_EXTENT) {
    heddle_group_size extent;
    if (!library_ok(heddle_group_size_parse(option->value, &extent)))
      return false;
    tighten(question, UINT64_MAX, (uint64_t[]){extent.x, extent.y, extent.z});
    return true;
  }
  uint64_t number = 0;
  if (!count_parse(option->value, &number))
    return false;
  if (option->id == OPTION_DEVICE)
    return take_device(question, invocation, number);
  tighten(question, number, NULL);
  return number > 0 || REFUSE("the limit must be at least 1");
}

static bool find_size(const struct question *question, const struct invocation *invocation,
                      heddle_group_size *size) {
  const heddle_group_size *items = &question->items;
  if (invocation->operand_count)
    return library_ok(heddle_group_size_parse(invocation->operands[0], size));
  if (!items->x)
    return REFUSE("give a size to describe, or --items for the optimal one");
  uint64_t max_total = question->max_total < UINT64_MAX ? question->max_total : DEFAULT_MAX_TOTAL;
  return library_ok(heddle_group_size_optimal(items->x, items->y, items->z, max_total,
                                              question->max_extent, size));
}

static json_t *describe(heddle_group_size size) {
  char text[HEDDLE_GROUP_SIZE_TEXT_BYTES];
  uint64_t axes[3];
  heddle_group_size_to_array(size, axes);
  AUTO_FREE char *hash = xformat("%016" PRIx64, heddle_group_size_hash(size));
  bool overflows = heddle_group_size_check(size, UINT64_MAX, NULL) != HEDDLE_OK;
  return must(json_pack("{so ss so si ss}", "size", document_counts(axes, 3), "text",
                        heddle_group_size_format(size, text), "total",
                        overflows ? json_null() : document_count(heddle_group_size_total(size)),
                        "dimensions", (int)heddle_group_size_dimensions(size), "hash", hash));
}

static void add_cover(json_t *document, heddle_group_size items, heddle_group_size size) {
  const uint64_t groups[3] = {heddle_ceil_div(items.x, size.x), heddle_ceil_div(items.y, size.y),
                              heddle_ceil_div(items.z, size.z)};
  json_object_set_new(document, "groups", document_counts(groups, 3));
  json_object_set_new(document, "divides",
                      json_boolean(!(items.x % size.x || items.y % size.y || items.z % size.z)));
}

static void print(const json_t *document, enum output_format format) {
  struct table_column shown[COUNT(columns)] = {0};
  size_t count = 0;
  for (const struct table_column *column = columns; column->key; column++)
    if (json_object_get(document, column->key))
      shown[count++] = *column;
  AUTO_JSON json_t *rows = must(json_pack("[O]", document));
  if (format == OUTPUT_JSON)
    document_print(document);
  else if (format == OUTPUT_CSV)
    table_write_csv(stdout, shown, rows);
  else
    table_write_record(stdout, shown, document);
}

static bool run(const struct invocation *invocation) {
  struct question question = {.max_total = UINT64_MAX,
                              .max_extent = {UINT64_MAX, UINT64_MAX, UINT64_MAX}};
  for (size_t i = 0; i < invocation->option_count; i++) {
    const struct given_option *option = &invocation->options[i];
    if (!take_option(&question, invocation, option))
      return FAILED_IN("--%s %s", options[option->id - FIRST_VERB_OPTION].name, option->value);
  }
  heddle_group_size size;
  if (!find_size(&question, invocation, &size))
    return false;
  AUTO_JSON json_t *document = describe(size);
  bool valid = !question.limited ||
               heddle_group_size_check(size, question.max_total, question.max_extent) == HEDDLE_OK;
  if (question.limited)
    json_object_set_new(document, "valid", json_boolean(valid));
  if (!valid)
    json_object_set_new(document, "error", document_text(heddle_error()));
  if (question.items.x)
    add_cover(document, question.items, size);
  print(document, invocation->format);
  return valid || FAIL("%s", heddle_error());
}

const struct verb group_size_verb = {
    .name = "group-size",
    .summary = "Describe, check or choose a work-group size",
    .usage = "[SIZE] [--items GRID] [--max N] [--max-extent X,Y,Z] [--device ID]",
    .help = "SIZE is written 256, 16,16, 16x16 or '(16, 16)'. Without it, the optimal size for\n"
            "--items is given. The exit status is 1 if the size passes a limit.\n\n"
            "  --items GRID        count the groups that cover this many work items\n"
            "  --max N             the limit on a whole group (default for choosing: 256)\n"
            "  --max-extent X,Y,Z  the limit on each axis; one left out is 1\n"
            "  --device ID         take the limits from this device\n"
            "\nExamples:\n"
            "  heddle group-size 32x32 --device 0\n"
            "  heddle group-size --items 4096x1 --max 1024\n",
    .options = options,
    .max_operands = 1,
    .prints_table = true,
    .run = run,
};

#include "daemon/heddled/server/job_facts.h"

#include "daemon/heddled/run/scheduler/attach.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum { MAX_PAGE_ROWS = 1 << 14 };

static int compare_starts(const void *a, const void *b) {
  uint64_t x = ((const struct placed_groups *)a)->groups.start;
  uint64_t y = ((const struct placed_groups *)b)->groups.start;
  return (x > y) - (x < y);
}

static size_t groups_under_way(const struct command *command,
                               struct placed_groups placed[MAX_DEVICES]) {
  const struct runner *runner = command->run->runner;
  size_t count = runner->running_groups ? runner->running_groups(command->run, placed) : 0;
  qsort(placed, count, sizeof *placed, compare_starts);
  return count;
}

static uint64_t local_memory_bytes(const struct command *command) {
  const struct launch *launch = &command->launch;
  uint64_t bytes = launch->kernel->local_memory_bytes;
  for (size_t i = 0; i < command->uses.count; i++)
    if (launch->words[3 * i] == HD__WORD__LOCAL_BYTES)
      bytes += launch->words[3 * i + 2];
  return bytes;
}

void facts_of_kernel(const struct command *command, struct arena *arena, Hd__Inspected *answer) {
  const struct launch *launch = &command->launch;
  const struct resumable *resumable = command_resumable(command);
  struct job *job = launch->job;
  Hd__KernelFacts *facts = must(arena_alloc(arena, sizeof *facts));
  hd__kernel_facts__init(facts);
  facts->name = job->kernel;
  facts->path = (char *)job->path;
  facts->traits = launch->plan.traits | launch->kernel->traits;
  facts->vector_width = (uint32_t)MAX(
      launch->plan.build ? launch->plan.vector_width : launch->kernel->preferred_group_multiple, 1);
  facts->n_global = facts->n_local = facts->n_offset = job->grid.dimensions;
  facts->global = job->grid.global;
  facts->local = job->grid.local;
  facts->offset = job->grid.offset;
  facts->resumable = job->resumable;
  facts->groups_done = job_groups_done(job);
  facts->local_memory_bytes = local_memory_bytes(command);

  struct placed_groups placed[MAX_DEVICES];
  bool used[MAX_DEVICES] = {false};
  for (size_t i = 0, count = groups_under_way(command, placed); i < count; i++) {
    facts->active_groups += range_size(placed[i].groups);
    used[placed[i].device] = true;
  }
  for (size_t i = 0; i < job->share_count; i++)
    used[job->shares[i].device] = true;
  facts->devices = must(arena_array(arena, device_count, sizeof *facts->devices));
  for (uint32_t id = 0; id < device_count; id++)
    if (resumable && resumable_is_accepted(resumable) ? command->device->id == id : used[id])
      facts->devices[facts->n_devices++] = id;
  if (resumable)
    resumable_describe(resumable, facts);
  answer->body_case = HD__INSPECTED__BODY_KERNEL;
  answer->kernel = facts;
}

static void add_integer(struct bytes *text, uint64_t value) {
  char digits[24];
  int length = snprintf(digits, sizeof digits, "%c%" PRIu64, HD__CELL_KIND__CELL_INTEGER, value);
  must_succeed(bytes_append(text, digits, (size_t)length + 1));
}

static void add_group(struct bytes *text, const struct grid *grid, uint64_t group,
                      uint32_t device) {
  add_integer(text, group);
  for (int axis = 0; axis < 3; axis++) {
    uint64_t extent = grid_groups_on(grid, axis);
    add_integer(text, group % extent);
    group /= extent;
  }
  add_integer(text, device);
}

void facts_of_groups(const struct command *command, const Hd__Page *page, struct arena *arena,
                     Hd__Inspected *answer) {
  static char *columns[] = {"group", "x", "y", "z", "device"};
  const struct grid *grid = &command->launch.grid;
  Hd__Table *table = must(arena_alloc(arena, sizeof *table));
  hd__table__init(table);
  table->n_columns = COUNT(columns);
  table->columns = columns;

  struct placed_groups placed[MAX_DEVICES];
  struct bytes text = {0};
  uint64_t most = page->count ? MIN(page->count, MAX_PAGE_ROWS) : MAX_PAGE_ROWS;
  for (size_t i = 0, count = groups_under_way(command, placed); i < count; i++) {
    uint64_t size = range_size(placed[i].groups);
    for (uint64_t at = page->first - MIN(page->first, table->total_rows);
         at < size && table->rows < most; at++, table->rows++)
      add_group(&text, grid, placed[i].groups.start + at, placed[i].device);
    table->total_rows += size;
    table->threads += grid_items_in(grid, placed[i].groups);
  }
  table->cells.len = bytes_length(&text);
  if (table->rows)
    table->cells.data = must(arena_copy(arena, bytes_front(&text), table->cells.len));
  bytes_free(&text);
  answer->body_case = HD__INSPECTED__BODY_TABLE;
  answer->table = table;
}

enum readiness facts_of_source(const struct command *command, const char *name, struct arena *arena,
                               Hd__Inspected *answer, struct problem *problem) {
  const struct source *source = command->launch.program->source;
  const Hd__Stop *stop = command->launch.job->stop;
  while (strncmp(name, "./", 2) == 0)
    name += 2;
  if (!*name)
    name = stop && *stop->file ? stop->file : source->message->files[0]->path;
  const Hd__File *file = source_find_file(source, name, problem);
  if (!file)
    return FAILED;
  answer->body_case = HD__INSPECTED__BODY_SOURCE;
  answer->source = must(arena_alloc(arena, sizeof *answer->source));
  hd__source_text__init(answer->source);
  answer->source->file = file->path;
  answer->source->text = file->text;
  return READY;
}

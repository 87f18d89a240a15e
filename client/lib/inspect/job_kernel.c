/* Asks what any unfinished job can tell, whether or not it is stopped: its kernel, its active
 * groups and its sources. */
#include "client/lib/inspect/inspect.h"
#include "client/lib/launch/grid.h"
#include "client/lib/launch/program.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"

#include <string.h>

static heddle_kernel_properties properties_of(uint32_t traits) {
  return (heddle_kernel_properties){
      .barriers = traits & HD__TRAIT__BARRIER,
      .global_atomics = traits & HD__TRAIT__GLOBAL_ATOMICS,
      .global_volatile = traits & HD__TRAIT__GLOBAL_VOLATILE,
      .may_wait = traits & HD__TRAIT__MAY_WAIT,
      .prints = traits & HD__TRAIT__PRINTF,
      .writes_images = traits & HD__TRAIT__WRITES_IMAGE,
      .uses_group_ids = traits & HD__TRAIT__GROUP_ID,
      .uses_grid_size = traits & HD__TRAIT__GRID_SIZE,
      .uses_local_ids = traits & HD__TRAIT__LOCAL_ID,
      .loops = traits & HD__TRAIT__LOOPS,
      .untraced = traits & HD__TRAIT__UNTRACED,
  };
}

static void flatten(const heddle_grid *grid, heddle_job_kernel_info *info) {
  info->threads = info->group_size = info->groups = 1;
  for (size_t axis = 0; axis < 3; axis++) {
    info->group_counts[axis] = heddle_ceil_div(grid->global[axis], grid->local[axis]);
    info->threads *= grid->global[axis];
    info->group_size *= grid->local[axis];
    info->groups *= info->group_counts[axis];
  }
}

heddle_status heddle_job_kernel(heddle_connection *connection, uint64_t job,
                                const heddle_job_kernel_info **info) {
  REQUIRE(connection);
  REQUIRE(info);
  Hd__Inspect question = INSPECT(job, KERNEL, kernel, &nothing_message);
  struct {
    heddle_job_kernel_info info;
    heddle_kernel_properties properties;
    heddle_grid grid;
  } *result;
  const Hd__Inspected *answer;
  TRY(inspect_call(connection, &question, HD__INSPECTED__BODY_KERNEL, sizeof *result, &result,
                   &answer));
  const Hd__KernelFacts *facts = answer->kernel;
  GRID_IMPORT(facts, &result->grid);
  result->properties = properties_of(facts->traits);
  result->info = (heddle_job_kernel_info){
      .name = facts->name,
      .path = facts->path,
      .properties = &result->properties,
      .model = traits_use_groups(facts->traits) ? HEDDLE_MODEL_TILED : HEDDLE_MODEL_FLAT,
      .vector_width = facts->vector_width,
      .grid = &result->grid,
      .groups_done = facts->groups_done,
      .active_groups = facts->active_groups,
      .local_memory_bytes = facts->local_memory_bytes,
      .devices = facts->devices,
      .device_count = (uint32_t)facts->n_devices,
      .resumable = facts->resumable,
      .frame_bytes = facts->frame_bytes,
      .max_active_groups = facts->max_active_groups,
  };
  flatten(&result->grid, &result->info);
  *info = &result->info;
  return HEDDLE_OK;
}

heddle_status heddle_job_groups(heddle_connection *connection, uint64_t job,
                                const heddle_page *page, const heddle_table **table) {
  REQUIRE(connection);
  REQUIRE(table);
  Hd__Page wanted = page_export(page);
  Hd__Inspect question = INSPECT(job, GROUPS, groups, &wanted);
  return table_ask(connection, &question, table);
}

heddle_status heddle_job_source(heddle_connection *connection, uint64_t job, const char *file,
                                const heddle_source **source) {
  REQUIRE(connection);
  REQUIRE(source);
  Hd__SourceQuery query = HD__SOURCE_QUERY__INIT;
  TRY(request_text(file, "file's name", &query.file));
  Hd__Inspect question = INSPECT(job, SOURCE, source, &query);
  heddle_source *result;
  const Hd__Inspected *answer;
  TRY(inspect_call(connection, &question, HD__INSPECTED__BODY_SOURCE, sizeof *result, &result,
                   &answer));
  const ProtobufCBinaryData *given = &answer->source->text;
  char *text = arena_alloc(result_arena(result), given->len + 1);
  if (!text)
    return result_abandon(result);
  if (given->len)
    memcpy(text, given->data, given->len);
  *result = (heddle_source){answer->source->file, text, given->len};
  *source = result;
  return HEDDLE_OK;
}

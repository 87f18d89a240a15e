/* The calls of <heddle/dispatch.h>, which launch by work items and choose among variants. Variants
 * are kernels that compute the same thing. The choice goes to a stored tuning result, or else to
 * the first variant that pads the grid least. */
#include "client/lib/launch/group_size.h"
#include "client/lib/launch/kernel.h"
#include "client/lib/launch/launch.h"
#include "client/lib/link/queue.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

heddle_status heddle_kernel_find(heddle_program *const *programs, size_t count, const char *name,
                                 heddle_kernel **kernel) {
  REQUIRE(programs);
  REQUIRE(name);
  for (size_t i = 0; i < count; i++) {
    heddle_status status = heddle_kernel_create(programs[i], name, kernel);
    if (status != HEDDLE_NOT_FOUND || count == 1)
      return status;
  }
  return fail(HEDDLE_NOT_FOUND, "none of the %zu programs has a kernel '%s'", count, name);
}

heddle_status heddle_kernel_group_size(heddle_kernel *kernel, heddle_group_size *size) {
  const heddle_kernel_info *info;
  TRY(heddle_kernel_describe(kernel, &info));
  const uint64_t *required = info->required_group_size;
  if (!required[0])
    return fail(HEDDLE_NOT_FOUND,
                "%s requires no group size; heddle_launch_grid() gives the one for a launch",
                info->name);
  return heddle_group_size_3d(required[0], required[1], required[2], size);
}

heddle_status heddle_dispatch(heddle_queue *queue, heddle_kernel *kernel, uint64_t x, uint64_t y,
                              uint64_t z, const heddle_wait_list *after, heddle_event **done) {
  REQUIRE(kernel);
  if (!x || !y || !z)
    return fail(HEDDLE_INVALID, "the grid has a size of 0; give 1 for an unused axis");
  heddle_launch_options options =
      HEDDLE_OPTIONS(heddle_launch_options, .extent = {x, y, z}, .unit = HEDDLE_EXTENT_ITEMS);
  const uint64_t *required = kernel->info->required_group_size;
  for (int axis = 2; axis > 0 && options.extent[axis] == 1 && required[axis] <= 1; axis--)
    options.extent[axis] = 0;
  return heddle_launch(queue, kernel, &options, after, done);
}

/* ---- Variants -------------------------------------------------------------------------------- */

static bool arguments_agree(const heddle_argument_info *a, const heddle_argument_info *b) {
  bool both_buffers = (a->kind == HEDDLE_ARGUMENT_GLOBAL || a->kind == HEDDLE_ARGUMENT_CONSTANT) &&
                      (b->kind == HEDDLE_ARGUMENT_GLOBAL || b->kind == HEDDLE_ARGUMENT_CONSTANT);
  if (strcmp(a->name, b->name) != 0 || (a->kind != b->kind && !both_buffers))
    return false;
  /* One variant may read as float4 what another reads as float, and spell uint another way. */
  bool same_type = a->type->scalar ? a->type->scalar == b->type->scalar
                                   : strcmp(a->type->name, b->type->name) == 0;
  return same_type && (a->kind != HEDDLE_ARGUMENT_VALUE || a->type->size == b->type->size);
}

const struct binding *variants_binding(const heddle_variants *variants, const heddle_kernel *kernel,
                                       uint32_t index) {
  for (size_t i = 0; i < variants->count && !kernel->bindings[index].set; i++) {
    const heddle_kernel *other = variants->kernels[i];
    for (uint32_t j = 0; j < other->binding_count; j++)
      if (other->bindings[j].set &&
          arguments_agree(other->info->arguments[j], kernel->info->arguments[index]))
        return &other->bindings[j];
  }
  return &kernel->bindings[index];
}

/* Gives the work items that the variant would add to the grid, if it is valid. */
static heddle_status try_variant(const heddle_queue *queue, const heddle_variants *variants,
                                 const heddle_kernel *kernel, const heddle_launch_options *options,
                                 uint64_t *padding) {
  heddle_grid grid;
  TRY(launch_resolve_grid(queue, kernel, options, &grid));
  uint64_t local_bytes = kernel->info->local_memory_bytes;
  for (uint32_t i = 0; i < kernel->binding_count; i++)
    if (kernel->info->arguments[i]->kind == HEDDLE_ARGUMENT_LOCAL)
      local_bytes += MIN(variants_binding(variants, kernel, i)->bytes, UINT64_MAX - local_bytes);
  TRY(launch_check_local_memory(queue, kernel, local_bytes));

  const uint64_t *extent = options->extent;
  bool size_is_open = !kernel->info->required_group_size[0] && !options->local[0];
  *padding = size_is_open || options->unit != HEDDLE_EXTENT_ITEMS
                 ? 0
                 : axes_volume(grid.global) - extent[0] * MAX(extent[1], 1) * MAX(extent[2], 1);
  return HEDDLE_OK;
}

/* Called when every variant has failed. */
static heddle_status refuse_variants(const heddle_queue *queue, const heddle_variants *variants,
                                     const heddle_launch_options *options) {
  enum { MOST_LISTED = 16 };
  error_set("none of the %zu variants can run this grid", variants->count);
  for (size_t i = 0; i < MIN(variants->count, MOST_LISTED); i++) {
    const heddle_kernel *kernel = variants->kernels[i];
    char *so_far = strdup(heddle_error());
    if (!so_far)
      return fail_no_memory();
    uint64_t padding;
    try_variant(queue, variants, kernel, options, &padding);
    error_set("%s\n%s: %.*s", so_far, kernel->info->name, (int)strcspn(heddle_error(), "\n"),
              heddle_error());
    free(so_far);
  }
  return HEDDLE_INVALID;
}

heddle_status variants_check(const heddle_connection *connection, const heddle_variants *variants) {
  if (!variants || !variants->count || !variants->kernels)
    return fail(HEDDLE_INVALID, "the list of variants is empty");
  for (size_t i = 0; i < variants->count; i++) {
    if (!variants->kernels[i])
      return fail(HEDDLE_INVALID, "variant %zu is NULL", i);
    TRY(object_check(connection, variants->kernels[i], "kernel"));
  }
  return HEDDLE_OK;
}

heddle_status heddle_variants_choose(heddle_queue *queue, const heddle_variants *variants,
                                     const heddle_launch_options *options, size_t *chosen) {
  heddle_launch_options known;
  REQUIRE(queue);
  REQUIRE(options);
  REQUIRE(chosen);
  TRY(OPTIONS_READ(heddle_launch_options, &known, options));
  ENTER(queue->object.connection);
  TRY(variants_check(entered, variants));
  if (tuning_results_choose(queue, variants, &known, chosen))
    return HEDDLE_OK;

  uint64_t least = UINT64_MAX;
  heddle_status status = HEDDLE_OK;
  for (size_t i = 0; i < variants->count && least; i++) {
    uint64_t padding;
    status = try_variant(queue, variants, variants->kernels[i], &known, &padding);
    if (!status && padding < least) {
      least = padding;
      *chosen = i;
    }
  }
  if (least < UINT64_MAX)
    return HEDDLE_OK;
  return variants->count == 1 ? status : refuse_variants(queue, variants, &known);
}

static heddle_status gather_arguments(const heddle_variants *variants, const heddle_kernel *chosen,
                                      heddle_kernel *copy) {
  ENTER(chosen->object.connection);
  for (uint32_t i = 0; i < chosen->binding_count; i++)
    TRY(kernel_bind_copy(copy, i, *variants_binding(variants, chosen, i)));
  return HEDDLE_OK;
}

/* It launches a copy, so that a shared argument does not stick to the variant that borrowed it. */
heddle_status heddle_variants_launch(heddle_queue *queue, const heddle_variants *variants,
                                     const heddle_launch_options *options,
                                     const heddle_wait_list *after, heddle_event **done) {
  size_t position = 0;
  TRY(heddle_variants_choose(queue, variants, options, &position));
  const heddle_kernel *chosen = variants->kernels[position];
  heddle_kernel *copy;
  TRY(heddle_kernel_create(chosen->program, chosen->info->name, &copy));
  heddle_status status = gather_arguments(variants, chosen, copy);
  if (!status)
    status = heddle_launch(queue, copy, options, after, done);
  heddle_kernel_release(copy);
  return status;
}

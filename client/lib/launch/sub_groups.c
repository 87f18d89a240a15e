/* Asks a device's driver, through the daemon, about a kernel's sub-groups. */
#include "client/lib/launch/kernel.h"
#include "client/lib/link/request.h"

enum { MAX_VALUES = 3, OPENCL_INVALID_OPERATION = -59 };

static heddle_status take_answer(const Hd__SubGroupAnswer *answer, uint64_t *values,
                                 size_t *count) {
  if (!answer)
    return fail(HEDDLE_UNSUPPORTED,
                "the daemon is older than this library, and cannot ask about sub-groups\n"
                "restart it: 'heddle shutdown' ends one that was started on demand");
  if (answer->error == OPENCL_INVALID_OPERATION)
    return fail(HEDDLE_UNSUPPORTED, "the device has no sub-groups");
  if (answer->error || answer->n_values > *count)
    return fail(HEDDLE_INVALID, "the driver refused the question about sub-groups, with error %d",
                answer->error);
  *count = answer->n_values;
  for (size_t i = 0; i < answer->n_values; i++)
    values[i] = answer->values[i];
  return HEDDLE_OK;
}

heddle_status heddle_kernel_sub_groups(heddle_kernel *kernel, uint32_t device, uint32_t name,
                                       const uint64_t *input, size_t input_count, uint64_t *values,
                                       size_t *count) {
  REQUIRE(kernel);
  REQUIRE(values);
  REQUIRE(count);
  if (input_count > MAX_VALUES || *count > MAX_VALUES || (input_count && !input))
    return fail(HEDDLE_INVALID, "a question about sub-groups has up to %d values each way",
                MAX_VALUES);
  const heddle_device_info *info;
  TRY(heddle_device_get(kernel->object.connection, device, &info));
  ENTER(kernel->object.connection);
  Hd__SubGroupQuery sub_groups = HD__SUB_GROUP_QUERY__INIT;
  sub_groups.name = name;
  sub_groups.n_input = input_count;
  sub_groups.input = (uint64_t *)input;
  sub_groups.room = (uint32_t)*count;
  Hd__KernelQuery query = HD__KERNEL_QUERY__INIT;
  query.program = kernel->program->object.id;
  query.kernel = kernel->info->index;
  query.device = device;
  query.sub_groups = &sub_groups;
  Hd__Request request = REQUEST(KERNEL_QUERY, kernel_query, &query);
  struct arena arena = {0};
  Hd__Reply *reply;
  TRY(request_call(entered, &request, HD__REPLY__BODY_KERNEL_ON_DEVICE, &arena, &reply));
  heddle_status status = take_answer(reply->kernel_on_device->sub_groups, values, count);
  arena_free(&arena);
  return status;
}

#include "daemon/worker/device/last_error.h"

#include "proto/base/alloc.h"

#include <stdlib.h>

static Hd__Status latest_status;
static char *latest_message;

void last_error_set(Hd__Status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = xvformat(format, arguments);
  va_end(arguments);
  free(latest_message);
  latest_message = message;
  latest_status = status;
}

bool fail_with_problem(struct problem *problem) {
  last_error_set(problem->status, "%s", problem->message);
  problem_clear(problem);
  return false;
}

Hd__Failure last_error_get(void) {
  Hd__Failure failure = HD__FAILURE__INIT;
  failure.status = latest_status;
  failure.message = latest_message;
  return failure;
}

const char *device_error_name(device_error error) {
#define NAMED(name)                                                                                \
  case name:                                                                                       \
    return #name
  switch (error) {
    NAMED(CL_DEVICE_NOT_FOUND);
    NAMED(CL_DEVICE_NOT_AVAILABLE);
    NAMED(CL_COMPILER_NOT_AVAILABLE);
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAMED(CL_OUT_OF_RESOURCES);
    NAMED(CL_OUT_OF_HOST_MEMORY);
    NAMED(CL_MEM_COPY_OVERLAP);
    NAMED(CL_BUILD_PROGRAM_FAILURE);
    NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    NAMED(CL_INVALID_VALUE);
    NAMED(CL_INVALID_COMMAND_QUEUE);
    NAMED(CL_INVALID_BINARY);
    NAMED(CL_INVALID_BUILD_OPTIONS);
    NAMED(CL_INVALID_KERNEL_NAME);
    NAMED(CL_INVALID_ARG_VALUE);
    NAMED(CL_INVALID_ARG_SIZE);
    NAMED(CL_INVALID_KERNEL_ARGS);
    NAMED(CL_INVALID_WORK_GROUP_SIZE);
    NAMED(CL_INVALID_WORK_ITEM_SIZE);
    NAMED(CL_INVALID_GLOBAL_OFFSET);
    NAMED(CL_INVALID_GLOBAL_WORK_SIZE);
    NAMED(CL_INVALID_BUFFER_SIZE);
  default:
    return "an OpenCL error";
  }
}

bool device_succeeded(device_error error, const char *action) {
  if (error == CL_SUCCESS)
    return true;
  bool full = error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY;
  return fail_with(full ? HD__STATUS__NO_MEMORY : HD__STATUS__DEVICE_FAILED,
                   "cannot %s: %sthe driver gave %s (%d)", action,
                   full ? "the device is out of memory; " : "", device_error_name(error), error);
}

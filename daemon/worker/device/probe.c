#include "daemon/worker/device/probe.h"

#include "daemon/worker/device/driver_build.h"
#include "daemon/worker/device/operations.h"
#include "daemon/worker/device/programs.h"
#include "proto/base/alloc.h"
#include "proto/base/clock.h"

#include <string.h>

enum { PROBE_BYTES = 64 * 1024 };

/* These surround the answer in the log. Its lines end in backquotes there, and the last is a dot.
 */
#define OPENING "heddle<"
#define CLOSING ">heddle"
#define LAST_LINE ".`"

static bool read_from_log(const struct device *device, const Hd__Load *load, struct arena *arena,
                          ProtobufCBinaryData *answer) {
  AUTO_FREE char *text = xformat("#define HEDDLE_PROBE_BY_LOG\n%s", load->source);
  cl_program program;
  driver_build(device, &(Hd__Load){.source = text, .options = load->options}, "\n", &program);
  if (!program)
    return false;
  char *start = strstr(driver_log(device, program, arena), OPENING);
  clReleaseProgram(program);
  const char *end = start ? strstr(start, LAST_LINE CLOSING) : NULL;
  if (!end)
    return false;
  start += strlen(OPENING);
  for (char *at = start; (at = strchr(at, '`'));)
    *at = '\n';
  *answer = (ProtobufCBinaryData){(size_t)(end - start) + strlen(LAST_LINE), (uint8_t *)start};
  return true;
}

static bool launch(const struct device *device, device_program program, struct arena *arena,
                   ProtobufCBinaryData *answer) {
  device_kernel kernel;
  if (!device_succeeded(device_take_kernel(program, "heddle_probe", &kernel), "find the probe"))
    return false;
  char *output = must(arena_alloc(arena, PROBE_BYTES));
  size_t one = 1;
  device_buffer buffer;
  device_error error = device_allocate_copy(device, PROBE_BYTES, output, &buffer);
  if (!error)
    error = clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
  if (!error)
    error = device_enqueue_launch(device, kernel, 1, NULL, &one, &one, NULL);
  if (!error)
    error = device_read(device, buffer, 0, PROBE_BYTES, output);
  device_release_buffer(buffer);
  device_release_kernel(kernel);
  *answer = (ProtobufCBinaryData){strnlen(output, PROBE_BYTES), (uint8_t *)output};
  return device_succeeded(error, "run the probe");
}

bool probe_run(const struct device *device, const Hd__Load *load) {
  operations_finish();
  uint64_t started = clock_now();
  struct arena arena = {0};
  Hd__Loaded loaded = HD__LOADED__INIT;
  device_program program;
  bool done = read_from_log(device, load, &arena, &loaded.probe_output) ||
              (programs_build(device, load->source, load->options, &program) &&
               launch(device, program, &arena, &loaded.probe_output));
  if (done)
    operations_report_done(started, &loaded);
  arena_free(&arena);
  operations_watch_for_faults();
  return done;
}

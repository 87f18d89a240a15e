/* The verb info. It builds a file, and reports the resources of its kernels on each device. */
#include <stdlib.h>
#include <string.h>

#include "arguments/arguments.h"
#include "info/report.h"
#include "job/tuning_result.h"
#include "job/variants.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/failure.h"

struct info_command {
  struct request request;
  struct session session;
  heddle_kernel **kernels; /* the session owns them */
  const heddle_kernel_info **infos;
  size_t kernel_count;
  json_t *reports;
};

static void info_command_clear(struct info_command *command) {
  json_decref(command->reports);
  free(command->kernels);
  free(command->infos);
  session_close(&command->session);
  request_clear(&command->request);
}

/* Without KERNEL, the request's is empty. */
static bool parse(const struct invocation *invocation, struct request *request) {
  if (invocation->operand_count > 1 && !strchr(invocation->operands[1], '='))
    return request_parse(invocation, request);
  struct invocation padded = *invocation;
  AUTO_FREE const char **operands = xalloc(2, sizeof *operands);
  operands[0] = invocation->operands[0];
  operands[1] = "";
  padded.operands = operands;
  padded.operand_count = 2;
  bool parsed = request_parse(&padded, request);
  request->arguments = invocation->operands + 1;
  request->argument_count = invocation->operand_count - 1;
  return parsed;
}

static void add_kernel(struct info_command *command, heddle_kernel *kernel,
                       const heddle_kernel_info *info) {
  command->kernels = xgrow(command->kernels, command->kernel_count, sizeof(heddle_kernel *));
  command->infos = xgrow(command->infos, command->kernel_count, sizeof(heddle_kernel_info *));
  command->kernels[command->kernel_count] = kernel;
  command->infos[command->kernel_count++] = info;
}

/* Builds with a stored winner's macros if `run` would. Where the devices have no winner in common,
 * each report still takes the size of its own. */
static bool take_tuning_result(struct info_command *command, struct variants *variants) {
  struct request request = command->request;
  size_t chosen = 0;
  bool taken = false;
  return !request.extent_option ||
         (session_add_queue(&command->session, &request.queue) &&
          tuning_result_take(&request, &command->session, variants, &chosen, &taken));
}

static bool add_named_kernels(struct info_command *command) {
  struct variants variants;
  if (!variants_build(&command->request, &command->session, &variants) ||
      !take_tuning_result(command, &variants))
    return false;
  for (size_t i = 0; i < variants.count; i++)
    add_kernel(command, variants.kernels[i], variants.infos[i]);
  return true;
}

static bool add_all_kernels(struct info_command *command) {
  heddle_program *program = NULL;
  const heddle_program_info *info = NULL;
  const struct request *request = &command->request;
  if (!variants_build_file(request, &command->session, request->build.path, &program) ||
      !library_ok(heddle_program_describe(program, &info)))
    return false;
  if (!info->kernel_count)
    note("%s has no kernels", info->path);
  for (uint32_t i = 0; i < info->kernel_count; i++) {
    heddle_kernel *kernel = NULL;
    if (!library_ok(heddle_kernel_create(program, info->kernels[i]->name, &kernel)))
      return false;
    add_kernel(command, kernel, info->kernels[i]);
  }
  return true;
}

/* A word that no kernel takes is given to each, to be refused. */
static bool size_local_arguments(const struct info_command *command, size_t position,
                                 const heddle_resources *resources) {
  const struct request *request = &command->request;
  const heddle_grid grid = {.local = {resources->threads_per_group_x.value,
                                      resources->threads_per_group_y.value,
                                      resources->threads_per_group_z.value}};
  size_t count = 0;
  AUTO_FREE const char **words =
      variants_words_among(command->infos, command->kernel_count, position, request, &count);
  return arguments_set_locals(command->kernels[position], words, count, &grid);
}

/* The first report gives the group size, on which the sizes of local arguments may depend. */
static bool report_kernel(struct info_command *command, size_t position,
                          const heddle_device_info *device) {
  heddle_kernel *kernel = command->kernels[position];
  const heddle_launch_options *launch = &command->request.launch;
  AUTO_RESULT const heddle_resources *first = NULL;
  AUTO_RESULT const heddle_resources *resources = NULL;
  heddle_status status = heddle_kernel_resources(kernel, device->id, launch, &first);
  if (status == HEDDLE_INVALID && command->kernel_count > 1) {
    const char *reason = heddle_error();
    note("the sizes given are left out for %s: %.*s", command->infos[position]->name,
         (int)strcspn(reason, "\n"), reason);
    launch = NULL;
    status = heddle_kernel_resources(kernel, device->id, launch, &first);
  }
  if (!library_ok(status) || !size_local_arguments(command, position, first) ||
      !library_ok(heddle_kernel_resources(kernel, device->id, launch, &resources)))
    return false;
  json_array_append_new(command->reports,
                        info_document(command->infos[position], device, resources));
  return true;
}

/* Automatic devices are all of one kind, so the first stands for them. */
static bool report_on_devices(struct info_command *command, size_t position) {
  const heddle_devices *chosen = &command->request.queue.devices;
  bool listed = chosen->placement == HEDDLE_PLACE_LIST;
  uint32_t count = chosen->count;
  if (!listed && !library_ok(heddle_device_count(command->session.connection, &count)))
    return false;
  for (uint32_t i = 0; i < count; i++) {
    const heddle_device_info *device = NULL;
    if (!library_ok(
            heddle_device_get(command->session.connection, listed ? chosen->ids[i] : i, &device)))
      return false;
    if (chosen->placement != HEDDLE_PLACE_AUTO) {
      if (!report_kernel(command, position, device))
        return false;
    } else if (device->automatic) {
      return report_kernel(command, position, device);
    }
  }
  return true;
}

static bool run(const struct invocation *invocation) {
  AUTO(info_command_clear) struct info_command command = {.reports = must(json_array())};
  if (!parse(invocation, &command.request) || !session_open(&command.session, invocation, 0) ||
      !(*command.request.kernel ? add_named_kernels : add_all_kernels)(&command))
    return false;
  for (size_t i = 0; i < command.kernel_count; i++)
    if (!report_on_devices(&command, i))
      return false;
  info_print(invocation->format, command.reports);
  return true;
}

const struct verb info_verb = {
    .name = "info",
    .summary = "Show a kernel's registers, memory and occupancy",
    .usage = "FILE [KERNEL] [OPTION]... [NAME=local:SIZE]...",
    .help = "It builds the file and runs nothing. Without KERNEL, it covers every kernel.\n"
            "Each figure is marked reported, derived or unknown.\n"
            "\nIt takes any line of 'heddle run'. These parts count:\n"
            "  --global, --items or --groups SIZE   the grid; without one, the groups are unknown\n"
            "  --local SIZE        the size of a group (default: the one that 'run' takes)\n"
            "  --untuned           pass over what 'heddle tune' stored\n"
            "  -D, -U, -I, --cl-option              how to build\n"
            "  --device DEVICES    auto (default), all, or ids: a report for each\n"
            "  --resumable, --break                 select the slow mode\n"
            "  tmp=local:256       the size of a local argument, in elements\n"
            "\nExample:\n"
            "  heddle info saxpy --items 1000000 --local 256\n",
    .short_options = REQUEST_SHORT_OPTIONS,
    .options = request_options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .prints_table = true,
    .run = run,
};

/* Launches every kernel of a file in each way for which Heddle generates OpenCL C, and collects the
 * texts that recording_driver.c has written.
 *
 *   launch_all FILE RECORDED PREFIX
 *
 * After each launch, the file RECORDED becomes PREFIX.KERNEL.WAY.cl. Where there is no text, that
 * file holds the reason instead, so a refusal that comes or goes shows as a difference too. */
#include <err.h>
#include <heddle.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 4096, LOCAL_BYTES = 1024, IMAGE_SIDE = 4 };

static heddle_connection *connection;
static const char *recorded;
static const char *prefix;

static void must(heddle_status status) {
  if (status != HEDDLE_OK)
    errx(EXIT_FAILURE, "%s: %s", prefix, heddle_error());
}

static void collect(const char *kernel, const char *way, heddle_status status) {
  char *path;
  if (asprintf(&path, "%s.%s.%s.cl", prefix, kernel, way) < 0)
    abort();
  if (rename(recorded, path) != 0) {
    FILE *file = fopen(path, "we");
    if (!file || fprintf(file, "#error %s\n", status ? heddle_error() : "no text") < 0 ||
        fclose(file) != 0)
      err(EXIT_FAILURE, "%s", path);
  }
  free(path);
}

static heddle_buffer *make_image(const heddle_image_parameter *parameter) {
  heddle_image image = {
      .size = sizeof image,
      .format = {HEDDLE_ORDER_RGBA, HEDDLE_CHANNEL_UNORM8},
      .type = parameter->type,
  };
  for (uint32_t axis = 0; axis < parameter->axes; axis++)
    image.extent[axis] = IMAGE_SIDE;
  heddle_buffer *made;
  must(heddle_image_create(connection, &image, NULL, &made));
  return made;
}

/* No kernel runs, so any value will do. A failure shows in the launch's own refusal. */
static void set_argument(heddle_kernel *kernel, const heddle_argument_info *argument) {
  static const uint8_t zeros[BUFFER_BYTES];
  static const heddle_sampler sampler = {.size = sizeof sampler};
  heddle_buffer *buffer = NULL;
  switch (argument->kind) {
  case HEDDLE_ARGUMENT_VALUE:
    if (argument->tensor)
      heddle_set_tensor_shape_at(kernel, argument->index - 1, &(heddle_shape){1, 1, 1, 1}, 0);
    else
      heddle_set_bytes_at(kernel, argument->index, zeros, argument->type->size);
    break;
  case HEDDLE_ARGUMENT_LOCAL:
    heddle_set_local_at(kernel, argument->index, LOCAL_BYTES);
    break;
  case HEDDLE_ARGUMENT_SAMPLER:
    heddle_set_sampler_at(kernel, argument->index, &sampler);
    break;
  case HEDDLE_ARGUMENT_IMAGE:
    heddle_set_image_at(kernel, argument->index, buffer = make_image(argument->image));
    break;
  default:
    must(heddle_buffer_create(connection, BUFFER_BYTES, NULL, &buffer));
    heddle_set_buffer_at(kernel, argument->index, buffer);
  }
  heddle_buffer_release(buffer);
}

static void launch(heddle_program *program, const heddle_kernel_info *info, const char *way,
                   heddle_placement placement, heddle_launch_options options) {
  heddle_kernel *kernel;
  heddle_queue *queue;
  must(heddle_kernel_create(program, info->name, &kernel));
  heddle_queue_options placed = {.size = sizeof placed, .devices.placement = placement};
  must(heddle_queue_create(connection, &placed, &queue));
  for (uint32_t i = 0; i < info->argument_count; i++)
    set_argument(kernel, info->arguments[i]);

  const uint64_t usual[3] = {8, 2, 1};
  memcpy(options.local, *info->required_group_size ? info->required_group_size : usual,
         sizeof options.local);
  options.size = sizeof options;
  options.unit = HEDDLE_EXTENT_GROUPS;
  options.extent[0] = options.extent[1] = options.extent[2] = 2;
  heddle_status status = heddle_launch(queue, kernel, &options, NULL, NULL);
  collect(info->name, way, status ? status : heddle_queue_finish(queue));
  heddle_queue_release(queue);
  heddle_kernel_release(kernel);
}

static void launch_in_every_way(heddle_program *program, const heddle_kernel_info *info) {
  char place[256];
  (void)snprintf(place, sizeof place, "%s if $gid.x %% 3 == 1 && $thread < 40", info->name);
  const char *const breakpoints[] = {place};
  const heddle_check_options all = {.size = sizeof all, .kinds = HEDDLE_KINDS_ALL};
  const struct {
    const char *name;
    heddle_launch_options options;
  } ways[] = {
      {"conditional", {.breakpoints = breakpoints, .breakpoint_count = 1}},
      {"stopped", {.stop_at_entry = 1}},
      {"checked", {.check = &all}},
  };
  for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
    launch(program, info, ways[i].name, HEDDLE_PLACE_AUTO, ways[i].options);
  launch(program, info, "split", HEDDLE_PLACE_ALL, (heddle_launch_options){0});
}

int main(int argc, char **argv) {
  if (argc != 4)
    errx(2, "usage: launch_all FILE RECORDED PREFIX");
  recorded = argv[2];
  prefix = argv[3];
  must(heddle_connect(NULL, &connection));

  heddle_program *program = NULL;
  const heddle_program_info *info;
  heddle_status status = heddle_program_open(connection, argv[1], &program);
  collect("program", "plain", status);
  if (status == HEDDLE_OK) {
    must(heddle_program_describe(program, &info));
    for (uint32_t i = 0; i < info->kernel_count; i++)
      launch_in_every_way(program, info->kernels[i]);
  }
  heddle_program_release(program);
  heddle_disconnect(connection);
  return 0;
}

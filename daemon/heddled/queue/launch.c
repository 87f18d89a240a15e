#include "daemon/heddled/queue/launch.h"

#include "daemon/heddled/buffers/kept.h"
#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/queue/command.h"
#include "proto/base/alloc.h"
#include "proto/messages/image.h"

bool launch_bind_image(struct command *command, size_t index) {
  struct launch *launch = &command->launch;
  const struct buffer *buffer = command->uses.items[index].buffer;
  if (!buffer)
    return command->problem.status != HD__STATUS__OK;
  Hd__Type *const *types = launch->program->first->entry->reflection->types;
  Hd__Image__Type wanted = image_type_named(types[launch->kernel->arguments[index]->type]->name);
  Hd__Image *image = buffer->layout ? buffer->layout->image : NULL;
  if (!image || (wanted && image->type != wanted))
    return false;

  if (!launch->images)
    launch->images = xalloc(command->uses.count, sizeof(Hd__ImageArgument *));
  Hd__ImageArgument *argument = xalloc(1, sizeof *argument);
  hd__image_argument__init(argument);
  argument->argument = (uint32_t)index;
  argument->image = image;
  launch->images[launch->image_count++] = argument;
  return true;
}

void launch_keep_results(struct command *command) {
  char **labels = command->launch.labels;
  for (size_t i = 0; labels && i < command->uses.count && !command->problem.status; i++)
    if (labels[i])
      kept_put(command->session->user, labels[i], command->uses.items[i].buffer, &command->problem);
}

void launch_release(struct launch *launch, size_t argument_count) {
  for (size_t i = 0; launch->labels && i < argument_count; i++)
    free(launch->labels[i]);
  for (uint32_t id = 0; launch->plan.variants && id < device_count; id++)
    build_drop(launch->plan.variants[id]);
  for (size_t i = 0; i < launch->image_count; i++)
    free(launch->images[i]);
  free(launch->labels);
  free(launch->plan.variants);
  free(launch->images);
  program_drop(launch->program);
  *launch = (struct launch){0};
}

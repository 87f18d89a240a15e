#include "daemon/heddled/queue/launch.h"

#include "proto/base/alloc.h"
#include "proto/messages/image.h"

bool images_bind(struct command *command, size_t index) {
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

void images_describe(const struct command *command, Hd__Run *run) {
  run->n_images = command->launch.image_count;
  run->images = command->launch.images;
  for (size_t i = 0; i < run->n_images; i++)
    run->images[i]->writes = command->uses.items[run->images[i]->argument].writes;
}

void images_free(struct launch *launch) {
  for (size_t i = 0; i < launch->image_count; i++)
    free(launch->images[i]);
  free(launch->images);
}

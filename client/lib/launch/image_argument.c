#include "client/lib/launch/image_argument.h"

#include "client/lib/launch/tensor.h"
#include "client/lib/link/queue.h"
#include "client/lib/memory/buffer.h"
#include "client/lib/memory/image.h"
#include "proto/messages/image.h"

#include <string.h>

heddle_status image_argument_check_type(const heddle_kernel *kernel, uint32_t index,
                                        const heddle_buffer *image) {
  const heddle_argument_info *argument = kernel->info->arguments[index];
  const heddle_image *given = image_of(image);
  if (!given || (argument->image->type && given->type != argument->image->type))
    return kernel_blame(kernel, fail(HEDDLE_INVALID, "argument '%s' takes an %s, not %s %s",
                                     argument->name, argument->type->name, given ? "an" : "a",
                                     given ? image_types[given->type].name : "plain buffer"));
  return HEDDLE_OK;
}

heddle_status heddle_set_image_at(heddle_kernel *kernel, uint32_t index, heddle_buffer *image) {
  REQUIRE(kernel);
  REQUIRE(image);
  ENTER(kernel->object.connection);
  TRY(kernel_check_kind(kernel, index, HEDDLE_ARGUMENT_IMAGE));
  TRY(object_check(entered, image, "image"));
  TRY(image_argument_check_type(kernel, index, image));
  TRY(tensor_check_data(kernel, index, image));
  kernel_bind_buffer(kernel, index, image);
  return HEDDLE_OK;
}

heddle_status heddle_set_sampler_at(heddle_kernel *kernel, uint32_t index,
                                    const heddle_sampler *sampler) {
  heddle_sampler known;
  REQUIRE(kernel);
  TRY(OPTIONS_READ(heddle_sampler, &known, sampler));
  ENTER(kernel->object.connection);
  TRY(kernel_check_kind(kernel, index, HEDDLE_ARGUMENT_SAMPLER));
  if ((unsigned)known.addressing > HEDDLE_ADDRESS_MIRRORED_REPEAT ||
      (unsigned)known.filter > HEDDLE_FILTER_LINEAR)
    return fail(HEDDLE_INVALID,
                "argument '%s': there is no sampler with addressing %d and filter %d",
                kernel->info->arguments[index]->name, (int)known.addressing, (int)known.filter);
  uint64_t word = (uint64_t)known.addressing * HD__SAMPLER_BIT__ADDRESSING;
  word |= known.filter == HEDDLE_FILTER_LINEAR ? HD__SAMPLER_BIT__LINEAR : 0;
  word |= known.normalized ? HD__SAMPLER_BIT__NORMALIZED : 0;
  kernel->bindings[index] = (struct binding){.set = true, .bytes = word};
  return HEDDLE_OK;
}

heddle_status heddle_set_image(heddle_kernel *kernel, const char *name, heddle_buffer *image) {
  uint32_t index;
  TRY(heddle_argument_index(kernel, name, &index));
  return heddle_set_image_at(kernel, index, image);
}

heddle_status heddle_set_sampler(heddle_kernel *kernel, const char *name,
                                 const heddle_sampler *sampler) {
  uint32_t index;
  TRY(heddle_argument_index(kernel, name, &index));
  return heddle_set_sampler_at(kernel, index, sampler);
}

static bool overlap(const heddle_buffer *a, const heddle_buffer *b) {
  return a->root == b->root && a->offset < b->offset + b->info.bytes &&
         b->offset < a->offset + a->info.bytes;
}

static bool same_image(const heddle_buffer *a, const heddle_buffer *b) {
  return a->offset == b->offset && memcmp(image_of(a), image_of(b), sizeof(heddle_image)) == 0;
}

/* On a device that keeps an image apart from its buffer, one writer's work would be lost. */
static heddle_status check_writers(const heddle_kernel *kernel, uint32_t index) {
  const heddle_argument_info *const *arguments = kernel->info->arguments;
  const heddle_buffer *image = kernel->bindings[index].buffer;
  for (uint32_t i = 0; arguments[index]->may_write && i < kernel->binding_count; i++) {
    const heddle_buffer *other = kernel->bindings[i].buffer;
    if (other && arguments[i]->may_write && overlap(image, other) &&
        !(arguments[i]->image && same_image(image, other)))
      return fail(HEDDLE_INVALID,
                  "arguments '%s' and '%s' overlap, and the kernel may write both; they must be "
                  "one image, or lie apart",
                  arguments[index]->name, arguments[i]->name);
  }
  return HEDDLE_OK;
}

heddle_status image_argument_check(const heddle_queue *queue, const heddle_kernel *kernel,
                                   uint32_t index) {
  const heddle_image *image = image_of(kernel->bindings[index].buffer);
  for (uint32_t i = 0; i < queue->devices.count; i++) {
    heddle_status status =
        image_check_device(image, &queue->object.connection->devices[queue->devices.ids[i]]);
    if (status)
      return fail(status, "argument '%s': %s", kernel->info->arguments[index]->name,
                  heddle_error());
  }
  return check_writers(kernel, index);
}

#include "capture_inputs.h"

#include "memory.h"

#include <sys/param.h>

static size_t element_bytes(const heddle_argument_info *argument) {
  return argument->type->size && !argument->image ? argument->type->size : 1;
}

static size_t in_whole_elements(const struct device_kernel *kernel, uint32_t index, size_t bytes) {
  return roundup(bytes, element_bytes(kernel->info->arguments[index]));
}

static bool overlaps(const struct saved_input *input, cl_mem other) {
  return is_buffer(other) && memory_root(other) == input->memory &&
         other->offset < input->start + input->bytes && input->start < other->offset + other->bytes;
}

/* Widens the input until no argument lies partly within it. */
static void cover_overlaps(const struct device_kernel *kernel, struct saved_input *input) {
  for (size_t before = 0; input->bytes != before;) {
    before = input->bytes;
    for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
      cl_mem other = kernel->arguments[i].memory;
      if (!overlaps(input, other))
        continue;
      size_t end = MAX(input->start + input->bytes, other->offset + other->bytes);
      input->start = MIN(input->start, other->offset);
      input->bytes = end - input->start;
      input->owner = MIN(input->owner, i);
    }
  }
}

struct saved_input capture_input(const struct device_kernel *kernel, uint32_t index) {
  cl_mem memory = kernel->arguments[index].memory;
  struct saved_input input = {.owner = index, .memory = memory, .bytes = memory->bytes};
  if (is_image(memory)) {
    input.padded = input.length = input.bytes;
    return input;
  }
  input.memory = memory_root(memory);
  input.start = memory->offset;
  cover_overlaps(kernel, &input);
  input.offset = memory->offset - input.start;
  input.length = in_whole_elements(kernel, index, memory->bytes);
  for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
    cl_mem other = kernel->arguments[i].memory;
    if (overlaps(&input, other))
      input.padded = MAX(input.padded,
                         other->offset - input.start + in_whole_elements(kernel, i, other->bytes));
  }
  input.padded = in_whole_elements(kernel, input.owner, input.padded);
  return input;
}

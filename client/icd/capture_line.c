#include "capture_line.h"

#include "capture_inputs.h"
#include "program.h"
#include "proto/base/scalar.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAFE_IN_A_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

/* Continues the current word. */
static void put_text(FILE *line, const char *text) {
  if (!text[strspn(text, SAFE_IN_A_SHELL)]) {
    fputs(text, line);
    return;
  }
  fputc('\'', line);
  for (; *text; text++)
    if (*text == '\'')
      fputs("'\\''", line);
    else
      fputc(*text, line);
  fputc('\'', line);
}

static void put_path(FILE *line, const char *name) {
  fputs("\"$capture\"/", line);
  put_text(line, name);
}

static void put_axes(FILE *line, const uint64_t *axes, uint32_t count, const char *separator) {
  for (uint32_t axis = 0; axis < count; axis++)
    fprintf(line, "%s%" PRIu64, axis ? separator : "", axes[axis]);
}

static void put_grid(FILE *line, const heddle_launch_options *grid) {
  uint32_t dimensions = 1;
  while (dimensions < 3 && grid->extent[dimensions])
    dimensions++;
  fputs(" --global ", line);
  put_axes(line, grid->extent, dimensions, ",");
  if (grid->local[0]) {
    fputs(" --local ", line);
    put_axes(line, grid->local, dimensions, ",");
    /* The command takes non-uniform groups only in the resumable build. */
    bool divides = true;
    for (uint32_t axis = 0; axis < dimensions; axis++)
      divides &= grid->extent[axis] % grid->local[axis] == 0;
    fputs(divides ? "" : " --resumable", line);
  } else if (grid->untuned) {
    fputs(" --untuned", line);
  }
  if (grid->offset[0] || grid->offset[1] || grid->offset[2]) {
    fputs(" --offset ", line);
    put_axes(line, grid->offset, dimensions, ",");
  }
}

struct header_directory capture_header_directory(size_t part) {
  struct header_directory directory = {"include"};
  if (part)
    snprintf(directory.name, sizeof directory.name, "include-%zu", part + 1);
  return directory;
}

const heddle_build_options *capture_part(const struct device_kernel *kernel, size_t part) {
  const heddle_build_options *program = kernel->build->info->snapshot;
  return part ? program->linked[part - 1] : program;
}

size_t capture_part_count(const struct device_kernel *kernel) {
  return 1 + capture_part(kernel, 0)->linked_count;
}

/* Without --headers, an #include in a skipped branch could find a file that was not there before.
 */
static void put_part_options(FILE *line, const heddle_build_options *part, size_t index) {
  if (strstr(part->source, "include")) {
    fputs(" --headers ", line);
    put_path(line, capture_header_directory(index).name);
  }
  for (size_t i = 0; i < part->option_count; i++) {
    const char *word = part->options[i];
    bool has_own_flag = strchr("DUI", word[1]);
    if (has_own_flag)
      fprintf(line, " -%c ", word[1]);
    else
      fputs(" --cl-option=", line);
    put_text(line, has_own_flag ? word + 2 : word);
  }
}

static void put_build_options(FILE *line, const struct device_kernel *kernel) {
  for (size_t i = 0; i < capture_part_count(kernel); i++) {
    if (i) {
      fputs(" --link ", line);
      put_path(line, capture_part(kernel, i)->path);
    }
    put_part_options(line, capture_part(kernel, i), i);
  }
  const heddle_build_options *program = capture_part(kernel, 0);
  for (size_t i = 0; i < program->link_option_count; i++)
    fprintf(line, " --link-option=%s", program->link_options[i]);
}

/* Writes text that gives the same bits. A NaN has none, and a half or a bool goes as bytes too. */
static bool put_number(FILE *text, heddle_scalar scalar, const unsigned char *value) {
  if (!scalar_traits(scalar) || scalar == HEDDLE_HALF || scalar == HEDDLE_BOOL ||
      isnan(scalar_load(scalar, value)))
    return false;
  char digits[SCALAR_TEXT_BYTES];
  scalar_format(scalar, value, digits);
  return fputs(digits, text) >= 0;
}

static bool put_literal(FILE *text, const heddle_type *type, const unsigned char *value);

static bool put_part(FILE *text, const heddle_type *type, uint64_t i, const unsigned char *value) {
  if (type->kind == HEDDLE_TYPE_VECTOR)
    return put_number(text, type->scalar, value + i * scalar_traits(type->scalar)->bytes);
  if (type->kind == HEDDLE_TYPE_ARRAY)
    return put_literal(text, type->element, value + i * type->element->size);
  const heddle_member *member = type->members[i];
  fprintf(text, "%s: ", member->name);
  return *member->name && put_literal(text, member->type, value + member->offset);
}

/* False if no literal is sure to give the same bytes. */
static bool put_literal(FILE *text, const heddle_type *type, const unsigned char *value) {
  if (type->kind == HEDDLE_TYPE_SCALAR)
    return put_number(text, type->scalar, value);
  if (type->kind == HEDDLE_TYPE_OPAQUE || type->kind == HEDDLE_TYPE_UNION)
    return false;
  const char *brackets = type->kind == HEDDLE_TYPE_STRUCT ? "{}" : "[]";
  fputc(brackets[0], text);
  for (uint64_t i = 0; i < type->count; i++) {
    fputs(i ? ", " : "", text);
    if (!put_part(text, type, i, value))
      return false;
  }
  return fputc(brackets[1], text) != EOF;
}

static void put_value(FILE *line, const heddle_type *type, const struct argument *given) {
  const unsigned char *value = given->value;
  char *literal = NULL;
  size_t length = 0;
  FILE *text = open_memstream(&literal, &length);
  bool spelled = text && put_literal(text, type, value);
  if (text && fclose(text) == 0 && spelled) {
    put_text(line, literal);
  } else {
    fputs("bytes:", line);
    for (size_t i = 0; i < given->bytes; i++)
      fprintf(line, "%02x", value[i]);
  }
  free(literal);
}

static void put_sampler(FILE *line, const heddle_sampler *sampler) {
  static const char *const addressing[] = {[HEDDLE_ADDRESS_CLAMP_TO_EDGE] = "clamp_to_edge",
                                           [HEDDLE_ADDRESS_CLAMP] = "clamp",
                                           [HEDDLE_ADDRESS_NONE] = "none",
                                           [HEDDLE_ADDRESS_REPEAT] = "repeat",
                                           [HEDDLE_ADDRESS_MIRRORED_REPEAT] = "mirrored_repeat"};
  fprintf(line, "sampler:%s,%s%s", sampler->filter == HEDDLE_FILTER_LINEAR ? "linear" : "nearest",
          addressing[sampler->addressing], sampler->normalized ? ",normalized" : "");
}

static void put_image_form(FILE *line, const heddle_argument_info *argument,
                           heddle_buffer *buffer) {
  const heddle_buffer_info *info = NULL;
  const heddle_format_info *format = NULL;
  if (heddle_buffer_describe(buffer, &info) ||
      heddle_format_describe(info->layout->image->format, &format))
    return;
  fputs("image:", line);
  put_axes(line, info->layout->image->extent, argument->image->axes ? argument->image->axes : 2,
           "x");
  fprintf(line, ":%s:", format->name);
}

static void put_tensor_form(FILE *line, const struct argument *shape) {
  uint64_t axes_and_offset[5];
  memcpy(axes_and_offset, shape->value, sizeof axes_and_offset);
  fputs("tensor:", line);
  put_axes(line, axes_and_offset, 4, "x");
  fprintf(line, "+%" PRIu64 ":", axes_and_offset[4]);
}

static void put_memory(FILE *line, const struct device_kernel *kernel, uint32_t index) {
  const heddle_argument_info *argument = kernel->info->arguments[index];
  struct saved_input input = capture_input(kernel, index);
  if (argument->tensor)
    put_tensor_form(line, &kernel->arguments[index + 1]);
  if (argument->image)
    put_image_form(line, argument, kernel->arguments[index].memory->handle);
  /* A plain same: would give the owner's slice, and not all of its file. */
  if (input.length != input.padded || capture_input(kernel, input.owner).length != input.padded)
    fprintf(line, "slice:%zu+%zu:", input.offset, input.length);
  if (input.owner != index) {
    fputs("same:", line);
    put_text(line, kernel->info->arguments[input.owner]->name);
    return;
  }
  fputc('@', line);
  put_path(line, argument->name);
  fputs(CAPTURED_INPUT_ENDING, line);
}

static void put_argument(FILE *line, const struct device_kernel *kernel, uint32_t index) {
  const heddle_argument_info *argument = kernel->info->arguments[index];
  const struct argument *given = &kernel->arguments[index];
  uint64_t element_bytes = argument->type->size ? argument->type->size : 1;
  fputc(' ', line);
  put_text(line, argument->name);
  fputc('=', line);
  if (argument->kind == HEDDLE_ARGUMENT_VALUE)
    put_value(line, argument->type, given);
  else if (argument->kind == HEDDLE_ARGUMENT_LOCAL)
    fprintf(line, "local:%" PRIu64, (given->bytes + element_bytes - 1) / element_bytes);
  else if (argument->kind == HEDDLE_ARGUMENT_SAMPLER)
    put_sampler(line, &given->sampler);
  else if (given->memory)
    put_memory(line, kernel, index);
  else
    fputs("null", line);
}

static void put_command(FILE *line, const struct device_kernel *kernel,
                        const heddle_launch_options *grid) {
  fputs("heddle run \"${capture:=$(dirname -- \"$0\")}\"/", line);
  put_text(line, capture_part(kernel, 0)->path);
  fputc(' ', line);
  put_text(line, kernel->info->name);
  put_grid(line, grid);
  put_build_options(line, kernel);
  for (uint32_t i = 0; i < kernel->info->argument_count; i++)
    if (kernel->info->arguments[i]->tensor != HEDDLE_TENSOR_SHAPE)
      put_argument(line, kernel, i);
  fputc('\n', line);
}

char *capture_line(const struct device_kernel *kernel, const heddle_launch_options *grid) {
  char *text = NULL;
  size_t length = 0;
  FILE *line = open_memstream(&text, &length);
  if (!line)
    return NULL;
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* the program's may have a decimal comma */
  locale_t programs = uselocale(plain);
  put_command(line, kernel, grid);
  uselocale(programs);
  freelocale(plain);
  if (fclose(line) == 0)
    return text;
  free(text);
  return NULL;
}

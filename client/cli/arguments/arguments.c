#include "arguments/arguments.h"

#include <stdlib.h>
#include <string.h>

#include "arguments/local_size.h"
#include "arguments/sampler_value.h"
#include "arguments/value.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"
#include "support/suggest.h"

static bool show_signature(const struct arguments *arguments) {
  return FAILED_WITH_HINT("the kernel is %s", arguments->info->signature);
}

static bool is_buffer(const struct argument *argument) {
  return argument->info->kind == HEDDLE_ARGUMENT_GLOBAL ||
         argument->info->kind == HEDDLE_ARGUMENT_CONSTANT;
}

/* It is set with its tensor, and has no word of its own. */
static bool is_shape(const struct argument *argument) {
  return argument->info->tensor == HEDDLE_TENSOR_SHAPE;
}

/* NULL after a failure. */
static struct argument *find(const struct arguments *arguments, const char *name) {
  struct suggestion suggestion = {.typed = name};
  for (uint32_t i = 0; i < arguments->info->argument_count; i++) {
    struct argument *argument = &arguments->items[i];
    if (is_shape(argument))
      continue;
    if (strcmp(argument->info->name, name) == 0)
      return argument;
    suggestion_offer(&suggestion, argument->info->name);
  }
  failure_set(STATUS_BAD_INPUT, "unknown argument '%s'", name);
  suggestion_add_hint(&suggestion);
  return NULL;
}

static bool match_word(struct arguments *arguments, const char *word) {
  const char *equals = strchr(word, '=');
  if (!equals)
    return REFUSE("'%s' is not NAME=VALUE: arguments go by name", word);
  AUTO_FREE char *name = xstrndup(word, (size_t)(equals - word));
  struct argument *argument = find(arguments, name);
  if (!argument)
    return false;
  if (argument->text)
    return REFUSE("argument '%s' is given twice", name);
  argument->text = equals + 1;
  return true;
}

static bool check_all_given(const struct arguments *arguments) {
  AUTO_FREE char *names = xstrdup("");
  size_t missing = 0;
  for (uint32_t i = 0; i < arguments->info->argument_count; i++) {
    const struct argument *argument = &arguments->items[i];
    if (argument->text || is_shape(argument))
      continue;
    AUTO_FREE char *before = names;
    names = xformat("%s%s'%s'", before, missing++ ? ", " : "", argument->info->name);
  }
  return !missing || REFUSE("missing argument%s %s", missing > 1 ? "s" : "", names);
}

static bool match_words(struct arguments *arguments, heddle_kernel *kernel,
                        const char *const *words, size_t word_count) {
  *arguments = (struct arguments){.kernel = kernel};
  if (!library_ok(heddle_kernel_describe(kernel, &arguments->info)))
    return false;
  arguments->items = xalloc(arguments->info->argument_count, sizeof *arguments->items);
  for (uint32_t i = 0; i < arguments->info->argument_count; i++)
    arguments->items[i].info = arguments->info->arguments[i];
  for (size_t i = 0; i < word_count; i++)
    if (!match_word(arguments, words[i]))
      return show_signature(arguments);
  return true;
}

bool arguments_match(struct arguments *arguments, heddle_kernel *kernel, const char *const *words,
                     size_t word_count) {
  return match_words(arguments, kernel, words, word_count) &&
         (check_all_given(arguments) || show_signature(arguments));
}

static bool set_bytes(heddle_kernel *kernel, const struct argument *argument, const char *digits) {
  size_t bytes = strlen(digits) / 2;
  if (strspn(digits, "0123456789abcdefABCDEF") != 2 * bytes || digits[2 * bytes])
    return REFUSE("bytes: takes two hexadecimal digits for each byte, as in bytes:0000803f");
  AUTO_FREE unsigned char *value = xalloc(bytes, 1);
  for (size_t i = 0; i < bytes; i++)
    value[i] = (unsigned char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
  return library_ok(heddle_set_bytes_at(kernel, argument->info->index, value, bytes));
}

static bool set_value(heddle_kernel *kernel, const struct argument *argument) {
  const heddle_type *type = argument->info->type;
  const char *text = argument->text;
  const char *digits = text_after(text, "bytes:");
  if (digits)
    return set_bytes(kernel, argument, digits);
  if (*text == '@' || text[strspn(text, "abcdefghijklmnopqrstuvwxyz")] == ':')
    return REFUSE("it takes a value of type %s, not '%.60s'", type->name, text);
  AUTO_FREE void *value = xalloc(type->size, 1);
  return value_parse(type, text, value) &&
         library_ok(heddle_set_bytes_at(kernel, argument->info->index, value, type->size));
}

static bool set_local(heddle_kernel *kernel, const struct argument *argument,
                      const heddle_grid *grid) {
  const char *size = text_after(argument->text, "local:");
  if (!size)
    return REFUSE("it is local memory: give its size in elements, as in local:256 or "
                  "'local:2*$local'");
  uint64_t element_bytes = argument->info->type->size ? argument->info->type->size : 1;
  uint64_t elements = 0;
  uint64_t bytes = 0;
  if (!local_size_evaluate(size, grid->local, &elements))
    return false;
  if (__builtin_mul_overflow(elements, element_bytes, &bytes))
    return REFUSE("the size is too large");
  return library_ok(heddle_set_local_at(kernel, argument->info->index, bytes));
}

static bool set_sampler(heddle_kernel *kernel, const struct argument *argument) {
  heddle_sampler sampler;
  return sampler_value_parse(argument->text, &sampler) &&
         library_ok(heddle_set_sampler_at(kernel, argument->info->index, &sampler));
}

static bool parse(heddle_kernel *kernel, struct argument *argument, const heddle_grid *grid) {
  if (is_shape(argument))
    return true;
  if (argument->info->tensor &&
      !tensor_value_parse(argument->info, argument->text, &argument->tensor))
    return false;
  const char *contents = argument->info->tensor ? argument->tensor.contents : argument->text;
  if (is_buffer(argument))
    return buffer_value_parse(argument->info->type, contents, &argument->value);
  if (argument->info->image)
    return image_value_parse(argument->info, contents, &argument->image);
  if (argument->info->kind == HEDDLE_ARGUMENT_SAMPLER)
    return set_sampler(kernel, argument);
  if (argument->info->kind == HEDDLE_ARGUMENT_LOCAL)
    return set_local(kernel, argument, grid);
  return set_value(kernel, argument);
}

static bool blame(const struct arguments *arguments, const struct argument *argument) {
  failure_prefix("argument '%s'", argument->info->name);
  return failure_status() == STATUS_BAD_INPUT && show_signature(arguments);
}

bool arguments_parse(struct arguments *arguments, const heddle_grid *grid) {
  for (uint32_t i = 0; i < arguments->info->argument_count; i++)
    if (!parse(arguments->kernel, &arguments->items[i], grid))
      return blame(arguments, &arguments->items[i]);
  return true;
}

static bool share(const struct arguments *arguments, struct argument *argument) {
  const struct argument *owner = find(arguments, argument->value.name);
  if (!owner)
    return false;
  argument->buffer = argument->value.slice_bytes && owner->parent ? owner->parent : owner->buffer;
  return owner->buffer ||
         REFUSE("'%s' is not a buffer that the kernel takes earlier", owner->info->name);
}

static bool create(const struct arguments *arguments, struct argument *argument,
                   const struct session *session, uint64_t seed) {
  const struct buffer_value *value = &argument->value;
  if (argument->info->image)
    return image_value_create(&argument->image, session, seed, &argument->buffer);
  if (!(value->source == BUFFER_SAME
            ? share(arguments, argument)
            : buffer_value_create(value, session, argument->info->name, seed, &argument->buffer)))
    return false;
  argument->parent = value->slice_bytes ? argument->buffer : NULL;
  return !argument->parent || buffer_value_slice(value, argument->parent, &argument->buffer);
}

static bool bind(heddle_kernel *kernel, struct argument *argument) {
  const heddle_argument_info *info = argument->info;
  if (info->tensor)
    return tensor_value_bind(&argument->tensor, kernel, info, &argument->value.element,
                             &argument->buffer);
  return library_ok(info->image ? heddle_set_image_at(kernel, info->index, argument->buffer)
                                : heddle_set_buffer_at(kernel, info->index, argument->buffer));
}

void arguments_borrow(struct arguments *arguments, const struct arguments *lender) {
  for (uint32_t i = 0; i < arguments->info->argument_count; i++)
    for (uint32_t at = 0; at < lender->info->argument_count; at++)
      arguments->items[i].borrowed |= arguments->items[i].text == lender->items[at].text;
}

bool arguments_load(struct arguments *arguments, const struct session *session, uint64_t seed) {
  for (uint32_t i = 0; i < arguments->info->argument_count; i++) {
    struct argument *argument = &arguments->items[i];
    if ((!is_buffer(argument) && !argument->info->image) || argument->borrowed)
      continue;
    if (!create(arguments, argument, session, seed))
      return blame(arguments, argument);
    if (!bind(arguments->kernel, argument))
      return argument->info->tensor && blame(arguments, argument);
  }
  return true;
}

bool arguments_set_locals(heddle_kernel *kernel, const char *const *words, size_t word_count,
                          const heddle_grid *grid) {
  AUTO(arguments_clear) struct arguments arguments = {0};
  if (!match_words(&arguments, kernel, words, word_count))
    return false;
  for (uint32_t i = 0; i < arguments.info->argument_count; i++) {
    const struct argument *argument = &arguments.items[i];
    if (argument->text && argument->info->kind == HEDDLE_ARGUMENT_LOCAL &&
        !set_local(kernel, argument, grid))
      return blame(&arguments, argument);
  }
  return true;
}

bool arguments_find_buffer(const struct arguments *arguments, const char *name,
                           const struct argument **argument) {
  const struct argument *found = find(arguments, name);
  if (!found)
    return show_signature(arguments);
  if (!found->info->image && (!is_buffer(found) || found->value.source == BUFFER_NULL))
    return REFUSE("argument '%s' is not a buffer", name) || show_signature(arguments);
  *argument = found;
  return true;
}

void arguments_clear(struct arguments *arguments) {
  for (uint32_t i = 0; arguments->items && i < arguments->info->argument_count; i++) {
    buffer_value_clear(&arguments->items[i].value);
    image_value_clear(&arguments->items[i].image);
    tensor_value_clear(&arguments->items[i].tensor);
  }
  free(arguments->items);
}

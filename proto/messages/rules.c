#include "proto/messages/rules.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

const char *const finding_kind_names[FINDING_KINDS] = {
    [HD__FINDING_KIND__OUT_OF_BOUNDS] = "out-of-bounds",
    [HD__FINDING_KIND__MISALIGNED] = "misaligned",
    [HD__FINDING_KIND__ACCESS_MODE] = "access-mode",
    [HD__FINDING_KIND__DIVIDE_BY_ZERO] = "divide-by-zero",
    [HD__FINDING_KIND__RACE] = "race",
    [HD__FINDING_KIND__BARRIER_DIVERGENCE] = "barrier-divergence",
    [HD__FINDING_KIND__UNINITIALIZED] = "uninitialized",
    [HD__FINDING_KIND__NOT_A_NUMBER] = "nan",
};

bool label_valid(const char *label) {
  size_t length = strspn(label, LETTERS DIGITS ".-");
  return length && length <= MAX_LABEL_BYTES && !label[length];
}

bool layout_valid(const Hd__Layout *layout) {
  return layout->n_shape <= MAX_RANK && strlen(layout->type_name) <= MAX_LAYOUT_TEXT &&
         strlen(layout->fields) <= MAX_LAYOUT_TEXT;
}

bool fill_valid(uint64_t offset, uint64_t bytes, size_t pattern_bytes) {
  return __builtin_popcountl(pattern_bytes) == 1 && pattern_bytes <= MAX_PATTERN_BYTES &&
         offset % pattern_bytes == 0 && bytes % pattern_bytes == 0;
}

bool option_for_preprocessor(const char *option) {
  return option[0] == '-' && option[1] && strchr("DUI", option[1]);
}

bool winner_names_program(const Hd__Winner *winner, const char *fingerprint) {
  return strcmp(winner->program, fingerprint) == 0 || strcmp(winner->built, fingerprint) == 0;
}

bool option_names_macro(const char *option, const char *definition) {
  size_t length = strcspn(definition, "=(");
  return (option[1] == 'D' || option[1] == 'U') && strcspn(option + 2, "=(") == length &&
         strncmp(option + 2, definition, length) == 0;
}

bool option_allowed(const char *option) {
  static const char *const flags[] = {
      "-w",
      "-Werror",
      "-cl-denorms-are-zero",
      "-cl-fast-relaxed-math",
      "-cl-finite-math-only",
      "-cl-fp32-correctly-rounded-divide-sqrt",
      "-cl-kernel-arg-info",
      "-cl-mad-enable",
      "-cl-no-signed-zeros",
      "-cl-opt-disable",
      "-cl-single-precision-constant",
      "-cl-std=CL1.1",
      "-cl-std=CL1.2",
      "-cl-strict-aliasing",
      "-cl-unsafe-math-optimizations",
  };
  if (option_for_preprocessor(option)) {
    const char *value = option + 2;
    if (!*value || strpbrk(value, "\r\n") || strlen(value) > MAX_OPTION_BYTES)
      return false;
    if (option[1] == 'I')
      return true;
    char after_name = value[strspn(value, LETTERS DIGITS)];
    return strchr(LETTERS, *value) &&
           (!after_name || (option[1] == 'D' && strchr("=(", after_name)));
  }
  for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
    if (strcmp(option, flags[i]) == 0)
      return true;
  return false;
}

/* The span of `count` pieces of `bytes`, `pitch` apart. */
static uint64_t repeated_span(uint64_t bytes, uint64_t count, uint64_t pitch) {
  uint64_t span;
  if (!bytes || !count || pitch < bytes || __builtin_mul_overflow(count - 1, pitch, &span) ||
      __builtin_add_overflow(span, bytes, &span))
    return 0;
  return span;
}

uint64_t box_span(uint64_t width, uint64_t height, uint64_t depth, uint64_t row_pitch,
                  uint64_t slice_pitch) {
  return repeated_span(repeated_span(width, height, row_pitch), depth, slice_pitch);
}

static bool type_valid(const Hd__Type *type, size_t index) {
  for (size_t i = 0; i < type->n_members; i++)
    if (type->members[i]->type >= index)
      return false;
  return type->kind != HD__TYPE__KIND__ARRAY || type->element < index;
}

static bool kernel_valid(const Hd__Kernel *kernel, size_t type_count) {
  for (size_t i = 0; i < kernel->n_arguments; i++) {
    const Hd__Argument *argument = kernel->arguments[i];
    if (argument->type >= type_count || (unsigned)argument->kind > HD__ARGUMENT__KIND__SAMPLER)
      return false;
  }
  return kernel->n_required_group_size == 0 || kernel->n_required_group_size == 3;
}

bool reflection_valid(const Hd__Reflection *reflection) {
  for (size_t i = 0; i < reflection->n_types; i++)
    if (!type_valid(reflection->types[i], i))
      return false;
  for (size_t i = 0; i < reflection->n_kernels; i++)
    if (!kernel_valid(reflection->kernels[i], reflection->n_types))
      return false;
  return true;
}

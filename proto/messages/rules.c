#include "proto/messages/rules.h"

#include "proto/base/text.h"

#include <fnmatch.h>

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
  return (option[0] == '-' && option[1] && strchr("DUI", option[1])) ||
         starts_with(option, INCLUDE_OPTION) || starts_with(option, SAME_FILE_OPTION);
}

bool winner_names_program(const Hd__Winner *winner, const char *fingerprint) {
  return strcmp(winner->program, fingerprint) == 0 || strcmp(winner->built, fingerprint) == 0;
}

bool option_names_macro(const char *option, const char *definition) {
  size_t length = strcspn(definition, "=(");
  return (option[1] == 'D' || option[1] == 'U') && strcspn(option + 2, "=(") == length &&
         strncmp(option + 2, definition, length) == 0;
}

/* The allow-list, as patterns for fnmatch(). An option belongs here only if no driver takes it to
 * read or write a file or to load code, and if it leaves the layout of types alone, which
 * reflection would get wrong. So no pattern is open-ended, and no value can be a path. */
#define NUMBER "+([0-9])"

static const char *const standard_options[] = {
    "-@(w|g|Werror)",
    "-cl-std=@(CL|cl)?(C++|c++)*([0-9.])",
    "-cl-@(single-precision-constant|denorms-are-zero|fp32-correctly-rounded-divide-sqrt)",
    "-cl-@(opt-disable|strict-aliasing|uniform-work-group-size|no-subgroup-ifp|kernel-arg-info)",
    "-cl-@(mad-enable|no-signed-zeros|unsafe-math-optimizations)",
    "-cl-@(finite-math-only|fast-relaxed-math)",
    NULL,
};

static const char *const vendor_options[] = {
    /* NVIDIA */
    "-cl-nv-@(maxrregcount|opt-level)[= ]" NUMBER,
    "-cl-nv-arch[= ]@(sm|compute)_" NUMBER "?([af])",
    "-cl-nv-cstd=CL[0-9].[0-9]",
    "-cl-nv-verbose",
    "-nv-@(line-info|m64)",
    /* AMD, and other drivers that hand options on to clang */
    "-O?([0-5gsz]|fast)",
    "-g@([0-3]|line-tables-only)",
    "-W[a-z#]+([-+=#a-z0-9])",
    "-f?(no-)bin-@(source|llvmir|spirv|amdil|hsail|exe|encrypt)",
    "-f?(no-)@(inline|inline-functions|unroll-loops|vectorize|slp-vectorize|builtin)",
    "-f?(no-)@(fast-math|finite-math-only|unsafe-math-optimizations|signed-zeros|strict-aliasing)",
    "-ffp-contract=@(on|off|fast)",
    "-fdenormal-fp-math?(-f32)=@(ieee|preserve-sign|positive-zero)",
    "-ferror-limit=" NUMBER,
    "-m?(no-)@(cumode|wavefrontsize64|unsafe-fp-atomics)",
    "-mllvm -?(-)@(inline|unroll|pragma-unroll)-threshold=" NUMBER,
    "-mllvm -?(-)amdgpu-@(early-inline-all|function-calls|internalize-symbols|prelink)"
    "?(=@(true|false|0|1))",
    "-legacy",
    /* Intel */
    "-@(cl-intel|ze-opt)-greater-than-[24]GB-buffer-required",
    "-@(cl-intel|ze-opt)-@(" NUMBER "-GRF-per-thread|large-register-file)",
    "-@(cl-intel|ze-opt)-@(no-prera-scheduling|no-local-to-generic|disable-a64WA)",
    "-cl-intel-@(enable-auto-large-GRF-mode|force-global-mem-allocation|no-spill|debug-info)",
    "-cl-intel-@(num-thread-per-eu|reqd-eu-thread-count)[= ]" NUMBER,
    "-cl-@(no-local-to-generic|match-sincospi|fp64-gen-emu|fp64-gen-conv-emu)",
    /* Arm and Qualcomm */
    "-cl-arm-non-uniform-work-group-size",
    "-fkernel-@(vectorizer|unroller)?(=" NUMBER ")",
    "-fno-kernel-@(vectorizer|unroller)",
    "-qcom-@(accelerate-16-bit|enable-large-buffer)",
    NULL,
};

/* Matching takes more than linear time, so a word that is too long for any pattern is not tried. */
static bool is_listed(const char *option, const char *const *patterns) {
  enum { LONGEST = 80 };
  for (; *patterns && strlen(option) <= LONGEST; patterns++)
    if (fnmatch(*patterns, option, FNM_EXTMATCH) == 0)
      return true;
  return false;
}

bool option_for_vendor(const char *option) {
  return is_listed(option, vendor_options);
}

static bool is_one_line(const char *value) {
  return *value && !strpbrk(value, "\r\n") && strlen(value) <= MAX_OPTION_BYTES;
}

bool option_allowed(const char *option) {
  if (!option_for_preprocessor(option))
    return is_listed(option, standard_options) || option_for_vendor(option);
  if (starts_with(option, SAME_FILE_OPTION))
    return strstr(option, SAME_FILE_SEPARATOR) && strlen(option) <= MAX_OPTION_BYTES;
  const char *header = text_after(option, INCLUDE_OPTION);
  if (header)
    return is_one_line(header) && !strchr(header, '"');
  const char *value = option + 2;
  if (option[1] == 'I' || !is_one_line(value))
    return is_one_line(value);
  char after_name = value[strspn(value, LETTERS DIGITS)];
  return strchr(LETTERS, *value) && (!after_name || (option[1] == 'D' && strchr("=(", after_name)));
}

const char *option_joint(const char *word) {
  static const char *const spaced[] = {
      "-@(include|mllvm)",
      "-cl-nv-@(arch|maxrregcount|opt-level)",
      "-cl-intel-@(num-thread-per-eu|reqd-eu-thread-count)",
      NULL,
  };
  return option_for_preprocessor(word) && !word[2] ? "" : is_listed(word, spaced) ? " " : NULL;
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

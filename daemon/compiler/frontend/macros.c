/* Every directive counts, reached or not, since which ones are reached depends on the answer. A
 * name whose value a conditional uses brings in the names in all of its definitions. */
#include "daemon/compiler/frontend/macros.h"

#include "daemon/compiler/ir/builtins.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <stdlib.h>

/* The preprocessor's own names, which can be neither printed nor redefined. */
#define OPERATORS                                                                                  \
  "defined _Pragma __VA_ARGS__ __VA_OPT__ __LINE__ __FILE__ __FILE_NAME__ __BASE_FILE__ "          \
  "__DATE__ __TIME__ __TIMESTAMP__ __COUNTER__ __INCLUDE_LEVEL__ __building_module "
#define COMPILER_QUERIES "__has_* __is_*"

/* These matter wherever they are used. */
static const char *const device_macros[] = {
    "__OPENCL_VERSION__",    "__OPENCL_C_VERSION__",
    "__ENDIAN_LITTLE__",     "__IMAGE_SUPPORT__",
    "__EMBEDDED_PROFILE__",  "__NV_CL_C_VERSION",
    "__FAST_RELAXED_MATH__", "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE",
    "FP_FAST_FMA",           "FP_FAST_FMAF",
    "FP_FAST_FMA_HALF",      "FP_ILOGB0",
    "FP_ILOGBNAN",           "__clang_major__",
    "__clang_minor__",
};

struct definition {
  struct definition *next;
  const struct directive *directive;
};

struct macro {
  struct definition *definitions; /* those not yet followed */
  bool settled;                   /* already listed, or set by an option */
  bool mentioned;                 /* in some definition */
};

struct surveyor {
  struct arena *arena;
  struct table macros;
  struct definition *pending;
  struct bytes tested;
  bool pastes;
  bool tests_reserved_name;
  struct macro_survey survey;
};

static void test_name(struct surveyor *surveyor, const char *name) {
  if (matches(name, OPERATORS COMPILER_QUERIES))
    return;
  surveyor->survey.touches_id_functions |= builtin_is_traced_id(name);
  surveyor->tests_reserved_name |= matches(name, "_* cl cl_* CL CL_*");
  struct macro *macro = table_at_name(&surveyor->macros, name);
  if (!macro->settled)
    must_succeed(bytes_append(&surveyor->tested, &name, sizeof name));
  macro->settled = true;
}

static void follow_definitions(struct surveyor *surveyor, const char *name) {
  struct macro *macro = table_at_name(&surveyor->macros, name);
  while (macro->definitions) {
    struct definition *definition = macro->definitions;
    macro->definitions = definition->next;
    definition->next = surveyor->pending;
    surveyor->pending = definition;
  }
}

/* The index of a #define's first operand after its name and parameters. */
static size_t body_start(const struct directive *define) {
  if (!equal(directive_operand(define, 1), "(") ||
      define->operands[1].start != define->operands[0].end)
    return 1;
  size_t index = 2;
  while (index < define->count && !equal(directive_operand(define, index), ")"))
    index++;
  return index + 1;
}

static bool is_parameter(const struct directive *directive, size_t body, const char *name) {
  for (size_t i = 1; i < body; i++)
    if (equal(directive_operand(directive, i), name))
      return true;
  return false;
}

static bool follows_defined(const struct directive *directive, size_t index) {
  if (index > 0 && equal(directive_operand(directive, index - 1), "("))
    index--;
  return index > 0 && equal(directive_operand(directive, index - 1), "defined");
}

/* `body` is 0 for a conditional, where flattening settles __has_include. */
static void test_expression(struct surveyor *surveyor, const struct directive *directive,
                            size_t body) {
  for (size_t i = body; i < directive->count; i++) {
    const char *name = directive->operands[i].spelling;
    size_t settled = body ? 0 : directive_has_include(directive, i);
    if (settled) {
      i += settled - 1;
      continue;
    }
    surveyor->pastes |= equal(name, "#") && equal(directive_operand(directive, i + 1), "#");
    if (directive->operands[i].kind != TOKEN_NAME || is_parameter(directive, body, name))
      continue;
    test_name(surveyor, name);
    if (!follows_defined(directive, i)) {
      surveyor->survey.tests_the_unknowable |= matches(name, COMPILER_QUERIES);
      follow_definitions(surveyor, name);
    }
  }
}

static void note_definitions(struct surveyor *surveyor, const struct source_file *file,
                             bool from_options) {
  for (const struct directive *directive = file->directives; directive;
       directive = directive->next) {
    if (!matches(directive->name, "define undef") || !directive->count)
      continue;
    const char *name = directive->operands[0].spelling;
    surveyor->survey.touches_id_functions |= builtin_is_traced_id(name);
    struct macro *macro = table_at_name(&surveyor->macros, name);
    macro->settled |= from_options;

    struct definition *definition = must(arena_alloc(surveyor->arena, sizeof *definition));
    *definition = (struct definition){.next = macro->definitions, .directive = directive};
    macro->definitions = definition;
    for (size_t i = 1; i < directive->count; i++)
      if (directive->operands[i].kind == TOKEN_NAME) {
        struct macro *used = table_at_name(&surveyor->macros, directive->operands[i].spelling);
        used->mentioned = true;
      }
  }
}

static void note_conditionals(struct surveyor *surveyor, const struct source_file *file) {
  for (const struct directive *directive = file->directives; directive;
       directive = directive->next) {
    if (matches(directive->name, "if elif"))
      test_expression(surveyor, directive, 0);
    else if (matches(directive->name, "ifdef ifndef elifdef elifndef") && directive->count &&
             directive->operands[0].kind == TOKEN_NAME)
      test_name(surveyor, directive->operands[0].spelling);
  }
}

static void note_device_macros(struct surveyor *surveyor, const struct sources *sources) {
  for (size_t i = 0; i < COUNT(device_macros); i++) {
    const struct macro *macro = table_at_name(&surveyor->macros, device_macros[i]);
    if (macro->mentioned || table_find_name(&sources->names, device_macros[i]))
      test_name(surveyor, device_macros[i]);
  }
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct macro_survey macros_survey(const struct sources *sources) {
  struct surveyor surveyor = {.arena = sources->arena, .macros.record_size = sizeof(struct macro)};
  note_definitions(&surveyor, &sources->command_line, true);
  for (size_t i = 0; i < sources->count; i++)
    note_definitions(&surveyor, &sources->files[i], false);
  for (size_t i = 0; i < sources->count; i++)
    note_conditionals(&surveyor, &sources->files[i]);
  while (surveyor.pending) {
    const struct directive *define = surveyor.pending->directive;
    surveyor.pending = surveyor.pending->next;
    test_expression(&surveyor, define, body_start(define));
  }
  /* Pasting can make a driver's name out of pieces. */
  surveyor.survey.tests_the_unknowable |= surveyor.pastes && surveyor.tests_reserved_name;
  note_device_macros(&surveyor, sources);

  struct macro_survey survey = surveyor.survey;
  size_t size = bytes_length(&surveyor.tested);
  survey.count = size / sizeof *survey.tested;
  if (survey.count) {
    survey.tested = must(arena_copy(sources->arena, bytes_front(&surveyor.tested), size));
    qsort(survey.tested, survey.count, sizeof *survey.tested, compare_names);
  }
  bytes_free(&surveyor.tested);
  table_free(&surveyor.macros);
  return survey;
}

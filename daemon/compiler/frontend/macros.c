/* Every directive counts, reached or not, since which ones are reached depends on the answer. A
 * name whose value a conditional uses brings in the names in all of its definitions. */
#include "daemon/compiler/frontend/macros.h"

#include "daemon/compiler/ir/builtins.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/messages/lacking.h"

#include <stdlib.h>

/* The preprocessor's own names, which can be neither printed nor redefined. */
#define OPERATORS                                                                                  \
  "defined _Pragma __VA_ARGS__ __VA_OPT__ __LINE__ __FILE__ __FILE_NAME__ __BASE_FILE__ "          \
  "__DATE__ __TIME__ __TIMESTAMP__ __COUNTER__ __INCLUDE_LEVEL__ __building_module "
#define COMPILER_QUERIES "__has_* __is_*"

/* A name of these kinds may be a macro of the driver's, and matters wherever it is used. */
#define DRIVERS_NAMES "__* cl_* CL_* FP_* POCL_*"

/* But not these, which are common enough that they must not cost a probe. */
#define KEYWORDS                                                                                   \
  "__kernel __global __local __constant __private __generic __read_only __write_only "             \
  "__read_write __attribute* __inline* __restrict* __const __const__ __volatile* __signed* "       \
  "__asm* __typeof* __alignof* __extension__ __func__ __FUNCTION__ __PRETTY_FUNCTION__ "           \
  "__builtin_* __always_inline__ __aligned__ __packed__ __overloadable__ cl_mem_fence_flags"

struct definition {
  struct definition *next;
  const struct directive *directive;
};

struct macro {
  struct definition *definitions; /* those not yet followed */
  bool settled;                   /* already listed, or set by an option */
};

struct search {
  struct arena *arena;
  struct table macros;
  struct definition *pending;
  struct table mentioned; /* names in some definition */
  struct bytes names;
  struct bytes undefinitions;
  bool pastes;
  bool tests_reserved_name;
  struct tested_macros found;
};

static void test_name(struct search *search, const char *name) {
  if (matches(name, OPERATORS COMPILER_QUERIES))
    return;
  search->found.touches_id_functions |= builtin_is_traced_id(name);
  search->tests_reserved_name |= matches(name, "_* cl cl_* CL CL_*");
  struct macro *macro = table_at_name(&search->macros, name);
  if (macro->settled)
    return;
  macro->settled = true;
  if (lacking_name(name)) {
    text_format(&search->undefinitions, "#undef %s\n", name);
    return;
  }
  name = must(arena_string(search->arena, name));
  must_succeed(bytes_append(&search->names, &name, sizeof name));
}

static void follow_definitions(struct search *search, const char *name) {
  struct macro *macro = table_at_name(&search->macros, name);
  while (macro->definitions) {
    struct definition *definition = macro->definitions;
    macro->definitions = definition->next;
    definition->next = search->pending;
    search->pending = definition;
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
static void test_expression(struct search *search, const struct directive *directive, size_t body) {
  for (size_t i = body; i < directive->count; i++) {
    const char *name = directive->operands[i].spelling;
    size_t settled = body ? 0 : directive_has_include(directive, i);
    if (settled) {
      i += settled - 1;
      continue;
    }
    search->pastes |= equal(name, "#") && equal(directive_operand(directive, i + 1), "#");
    if (directive->operands[i].kind != TOKEN_NAME || is_parameter(directive, body, name))
      continue;
    test_name(search, name);
    if (!follows_defined(directive, i)) {
      search->found.has_unanswerable_test |= matches(name, COMPILER_QUERIES);
      follow_definitions(search, name);
    }
  }
}

static void note_definitions(struct search *search, const struct source_file *file,
                             bool from_options) {
  for (const struct directive *directive = file->directives; directive;
       directive = directive->next) {
    if (!matches(directive->name, "define undef") || !directive->count)
      continue;
    const char *name = directive->operands[0].spelling;
    search->found.touches_id_functions |= builtin_is_traced_id(name);
    struct macro *macro = table_at_name(&search->macros, name);
    macro->settled |= from_options;

    struct definition *definition = must(arena_alloc(search->arena, sizeof *definition));
    *definition = (struct definition){.next = macro->definitions, .directive = directive};
    macro->definitions = definition;
    for (size_t i = 1; i < directive->count; i++)
      if (directive->operands[i].kind == TOKEN_NAME)
        table_at_name(&search->mentioned, directive->operands[i].spelling);
  }
}

static void note_conditionals(struct search *search, const struct source_file *file) {
  for (const struct directive *directive = file->directives; directive;
       directive = directive->next) {
    if (matches(directive->name, "if elif"))
      test_expression(search, directive, 0);
    else if (matches(directive->name, "ifdef ifndef elifdef elifndef") && directive->count &&
             directive->operands[0].kind == TOKEN_NAME)
      test_name(search, directive->operands[0].spelling);
  }
}

static void note_use(void *search, const char *name) {
  if (matches(name, DRIVERS_NAMES) && !matches(name, KEYWORDS))
    test_name(search, name);
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct tested_macros macros_find_tested(const struct sources *sources) {
  struct search search = {.arena = sources->arena, .macros.record_size = sizeof(struct macro)};
  note_definitions(&search, &sources->command_line, true);
  for (size_t i = 0; i < sources->count; i++)
    note_definitions(&search, &sources->files[i], false);
  for (size_t i = 0; i < sources->count; i++)
    note_conditionals(&search, &sources->files[i]);
  while (search.pending) {
    const struct directive *define = search.pending->directive;
    search.pending = search.pending->next;
    test_expression(&search, define, body_start(define));
  }
  /* Pasting can make a driver's name out of pieces. */
  search.found.has_unanswerable_test |= search.pastes && search.tests_reserved_name;
  table_visit_names(&sources->names, note_use, &search);
  table_visit_names(&search.mentioned, note_use, &search);

  struct tested_macros tested = search.found;
  tested.undefinitions = text_finish(&search.undefinitions, sources->arena);
  size_t size = bytes_length(&search.names);
  tested.count = size / sizeof *tested.names;
  if (tested.count) {
    tested.names = must(arena_copy(sources->arena, bytes_front(&search.names), size));
    qsort(tested.names, tested.count, sizeof *tested.names, compare_names);
  }
  bytes_free(&search.names);
  table_free(&search.mentioned);
  table_free(&search.macros);
  return tested;
}

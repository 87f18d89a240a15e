#include "daemon/compiler/compile.h"

#include "daemon/compiler/frontend/flatten.h"
#include "daemon/compiler/frontend/frontend.h"
#include "daemon/compiler/ir/link.h"
#include "daemon/compiler/lower/check/check.h"
#include "daemon/compiler/lower/lower.h"
#include "daemon/compiler/reflect/reflect.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/messages/source.h"

/* The one list of instruments. See lower/instrument.h. */
static const struct instrument *const instruments[] = {&check_instrument, NULL};

/* A part of the program, flattened. */
struct part {
  struct clang clang;
  char *text;
  bool untraced; /* clang may see other code in it than the driver does */
};

/* Asks the driver about the macros that a part tests. False if clang may still take other branches
 * than the driver does. */
static bool agree_with_driver(struct clang *clang, const struct compile_host *host,
                              const struct tested_macros *tested) {
  if (tested->count) {
    const Hd__ProbeAnswer *answer =
        host->probe(host->context, clang->part, probe_source(clang->arena, tested));
    if (!answer || !answer->ok)
      return false;
    char *output = text_slice(clang->arena, (const char *)answer->output.data, answer->output.len);
    if (!probe_agree(clang->arena, tested, output, &clang->agreement))
      return false;
  }
  return !tested->has_unanswerable_test;
}

/* False, with the result's log or its missing header set, if the part has no flat text. */
static bool flatten_part(struct part *part, const struct compile_host *host,
                         Hd__CompileResult *result) {
  struct clang *clang = &part->clang;
  struct sources sources;
  sources_load(&sources, clang->arena, clang->request->source, clang->part);
  struct tested_macros tested = macros_find_tested(&sources);
  clang->undefinitions = tested.undefinitions;
  part->untraced = !agree_with_driver(clang, host, &tested) || tested.touches_id_functions ||
                   clang_lacks_language(clang);
  part->text = flatten(clang, &sources, result);
  sources_free(&sources);
  if (result->missing)
    result->missing->part = (uint32_t)clang->part;
  return part->text;
}

/* Lowers the kernel that the request names. If it cannot, the log gives the reason. */
static void add_resumable(const struct part *parts, size_t count, Hd__CompileResult *result,
                          LLVMModuleRef *module) {
  struct arena *arena = parts->clang.arena;
  const Hd__CompileRequest *request = parts->clang.request;
  struct bytes texts = {0};
  for (size_t i = 0; i < count; i++) {
    text_add(&texts, parts[i].text);
    text_add(&texts, "\n");
  }
  struct lower_job job = {.module = module,
                          .text = text_finish(&texts, arena),
                          .request = request,
                          .instruments = instruments};
  const Hd__Reflection *reflection = result->reflection;
  for (size_t i = 0; i < reflection->n_kernels; i++)
    if (equal(reflection->kernels[i]->name, request->resumable_kernel))
      job.kernel = reflection->kernels[i];
  result->log =
      must(arena_format(arena, "error: the program has no kernel %s", request->resumable_kernel));
  const Hd__Resumable *resumable = job.kernel ? lower(arena, &job, &result->log) : NULL;
  if (!resumable)
    return;
  result->log = "";
  result->resumable.data = must(arena_alloc(arena, hd__resumable__get_packed_size(resumable)));
  result->resumable.len = hd__resumable__pack(resumable, result->resumable.data);
}

/* Compiles the parts and links them into one module. NULL if clang rejects one of them. */
static LLVMModuleRef compile_parts(const struct part *parts, size_t count, LLVMContextRef context,
                                   Hd__CompileResult *result) {
  LLVMModuleRef program = NULL;
  struct bytes logs = {0};
  struct bytes errors = {0};
  for (size_t i = 0; i < count; i++) {
    char *log;
    bool too_large;
    LLVMModuleRef module =
        frontend_compile(&parts[i].clang, context, parts[i].text, &log, &too_large);
    text_add(&logs, log);
    /* A text that exhausts clang's memory would exhaust the driver's too. */
    if (too_large)
      result->driver_source = "";
    if (!module || (program && !link_part(program, module, &errors))) {
      if (program)
        LLVMDisposeModule(program);
      program = NULL;
      break;
    }
    program = program ? program : module;
  }
  if (program)
    link_list_undefined(program, &errors);
  result->link_suspects = text_finish(&errors, parts->clang.arena);
  result->log = text_finish(&logs, parts->clang.arena);
  return program;
}

/* These two move to a richer dialect, and are false if there is none that could help. All parts
 * change together, or they would disagree on what an unqualified pointer is. */
static bool allow_generic_pointers(struct part *parts, size_t count) {
  bool changed = false;
  for (size_t i = 0; i < count; i++)
    changed |= parts[i].clang.is_lenient = clang_has_lenient_dialect(&parts[i].clang);
  return changed;
}

static bool declare_all_builtins(struct part *parts, size_t count) {
  bool changed = false;
  for (size_t i = 0; i < count; i++)
    changed |= parts[i].clang.declares_all = clang_may_hide_builtins(parts[i].text);
  return changed;
}

static LLVMModuleRef compile_in_some_dialect(struct part *parts, size_t count,
                                             LLVMContextRef context, Hd__CompileResult *result) {
  static bool (*const enrichers[])(struct part *, size_t) = {allow_generic_pointers,
                                                             declare_all_builtins};
  LLVMModuleRef module = compile_parts(parts, count, context, result);
  for (size_t i = 0; i < COUNT(enrichers) && !module && *result->driver_source; i++) {
    char *earlier_log = result->log;
    module = enrichers[i](parts, count) ? compile_parts(parts, count, context, result) : NULL;
    /* A true mistake shows in both logs. The longer also blames what only its dialect forbids. */
    if (!module && strlen(earlier_log) <= strlen(result->log))
      result->log = earlier_log;
  }
  return module;
}

static void add_reflection(struct part *parts, size_t count, Hd__CompileResult *result) {
  struct arena *arena = parts->clang.arena;
  bool untraced = false;
  for (size_t i = 0; i < count; i++)
    untraced |= parts[i].untraced;
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = compile_in_some_dialect(parts, count, context, result);
  if (module) {
    bool lowers = *parts->clang.request->resumable_kernel;
    result->reflection =
        lowers ? reflect_signatures(arena, module) : reflect(arena, module, untraced);
    if (!result->reflection)
      result->log = must(arena_format(
          arena, "%swarning: a kernel marked 'nodebug' cannot be analysed\n", result->log));
    else if (lowers)
      add_resumable(parts, count, result, &module);
    LLVMDisposeModule(module);
  }
  LLVMContextDispose(context);
}

/* Tries to lower the kernel without having clang generate code for the rest of its program. clang
 * leaves out the unused functions that have internal linkage, so the text gives that to all, and an
 * alias uses the kernel. False if the whole program is needed: for its variables, which all kernels
 * must lay out alike, or to make sure that a refusal is not due to this. */
static bool lower_alone(struct part part, Hd__CompileResult *result) {
  Hd__CompileResult trial = *result;
  part.text = must(arena_format(
      part.clang.arena,
      "#pragma clang attribute push(__attribute__((internal_linkage)), apply_to = function)\n"
      "%s\n\n#line 1 \"<heddle>\"\n#pragma clang attribute pop\n"
      "void heddle_wanted(void) __attribute__((__alias__(\"%s\")));\n",
      part.text, part.clang.request->resumable_kernel));
  add_reflection(&part, 1, &trial);
  bool suffices = trial.resumable.len && !trial.reflection->has_variables;
  if (suffices)
    *result = trial;
  return suffices;
}

Hd__CompileResult compile(struct arena *arena, const struct compile_host *host,
                          const Hd__CompileRequest *request) {
  Hd__CompileResult result = HD__COMPILE_RESULT__INIT;
  if (!request->source || !request->source->n_files) {
    result.log = must(arena_string(arena, "error: the program has no source file\n"));
    return result;
  }
  size_t count = source_part_count(request->source);
  struct part *parts = must(arena_array(arena, count, sizeof *parts));
  char **texts = must(arena_array(arena, count, sizeof *texts));
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++) {
    parts[i].clang = (struct clang){.arena = arena,
                                    .scratch = host->scratch,
                                    .request = request,
                                    .part = i,
                                    .agreement.directives = ""};
    if (!flatten_part(&parts[i], host, &result))
      return result;
    texts[i] = parts[i].text;
    bytes += strlen(texts[i]);
    if (i && bytes > (size_t)FLAT_MAX_MIB << 20) {
      result.log = must(arena_format(
          arena, "error: with their headers, the program's parts exceed %d MiB\n", FLAT_MAX_MIB));
      return result;
    }
  }
  result.driver_source = texts[0];
  result.linked_sources = texts + 1;
  result.n_linked_sources = count - 1;
  if (host->flattened)
    host->flattened(host->context, &result);
  if (!*request->resumable_kernel || count > 1 || !lower_alone(parts[0], &result))
    add_reflection(parts, count, &result);
  return result;
}

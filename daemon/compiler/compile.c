#include "daemon/compiler/compile.h"

#include "daemon/base/alloc.h"
#include "daemon/base/text.h"
#include "daemon/compiler/flatten.h"
#include "daemon/compiler/frontend.h"
#include "daemon/compiler/lower/lower.h"
#include "daemon/compiler/reflect.h"

/* False if clang may still take other branches than the driver. */
static bool agree_with_driver(struct clang *clang, const struct compile_host *host,
                              const struct macro_survey *survey) {
  if (survey->count) {
    const Hd__ProbeAnswer *answer = host->probe(host->context, probe_source(clang->arena, survey));
    if (!answer || !answer->ok)
      return false;
    char *output = text_slice(clang->arena, (const char *)answer->output.data, answer->output.len);
    if (!probe_agree(clang->arena, survey, output, &clang->agreement))
      return false;
  }
  return !survey->tests_the_unknowable;
}

/* Without a resumable form, the log gives the reason. */
static void add_resumable(const struct clang *clang, Hd__CompileResult *result,
                          LLVMModuleRef module) {
  const char *name = clang->request->resumable_kernel;
  const Hd__Reflection *reflection = result->reflection;
  const Hd__Resumable *resumable = NULL;
  result->log = must(arena_format(clang->arena, "error: the program has no kernel %s", name));
  for (size_t i = 0; i < reflection->n_kernels; i++)
    if (equal(reflection->kernels[i]->name, name))
      resumable = lower(clang->arena, module, result->driver_source, reflection->kernels[i],
                        clang->request->checks, &result->log);
  if (!resumable)
    return;
  result->log = "";
  result->resumable.data =
      must(arena_alloc(clang->arena, hd__resumable__get_packed_size(resumable)));
  result->resumable.len = hd__resumable__pack(resumable, result->resumable.data);
}

static void add_reflection(const struct clang *clang, Hd__CompileResult *result, bool untraced) {
  LLVMContextRef context = LLVMContextCreate();
  bool too_large;
  LLVMModuleRef module =
      frontend_compile(clang, context, result->driver_source, &result->log, &too_large);
  /* What was too much for clang would be for the driver. */
  if (too_large)
    result->driver_source = "";
  if (module) {
    result->reflection = reflect(clang->arena, module, untraced);
    if (!result->reflection)
      result->log = must(arena_format(
          clang->arena, "%swarning: a kernel marked 'nodebug' cannot be analysed\n", result->log));
    else if (*clang->request->resumable_kernel)
      add_resumable(clang, result, module);
    LLVMDisposeModule(module);
  }
  LLVMContextDispose(context);
}

Hd__CompileResult compile(struct arena *arena, const struct compile_host *host,
                          const Hd__CompileRequest *request) {
  Hd__CompileResult result = HD__COMPILE_RESULT__INIT;
  if (!request->source || !request->source->n_files) {
    result.log = must(arena_string(arena, "error: the program has no source file\n"));
    return result;
  }
  struct sources sources;
  sources_load(&sources, arena, request->source);
  struct clang clang = {
      .arena = arena, .scratch = host->scratch, .request = request, .agreement.directives = ""};
  struct macro_survey survey = macros_survey(&sources);
  bool agreed = agree_with_driver(&clang, host, &survey);
  if (flatten(&clang, &sources, &result))
    add_reflection(&clang, &result, !agreed || survey.touches_id_functions);
  sources_free(&sources);
  return result;
}

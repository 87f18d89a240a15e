#include "daemon/compiler/compile.h"

#include "daemon/base/alloc.h"
#include "daemon/compiler/flatten.h"
#include "daemon/compiler/frontend.h"
#include "daemon/compiler/reflect.h"
#include "daemon/compiler/text.h"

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

static void add_reflection(const struct clang *clang, Hd__CompileResult *result, bool untraced) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = frontend_compile(clang, context, result->driver_source, &result->log);
  if (module) {
    result->reflection = reflect(clang->arena, module, untraced);
    if (!result->reflection)
      result->log = must(arena_format(
          clang->arena, "%swarning: a kernel marked 'nodebug' cannot be analysed\n", result->log));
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

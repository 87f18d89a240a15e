#include "job/variants.h"

#include <string.h>

#include "arguments/arguments.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"
#include "support/overwrite_guard.h"
#include "support/quantity.h"

/* The programs built so far, by their files as the user spelled them. */
struct programs {
  size_t count;
  const char *files[MAX_VARIANTS];
  heddle_program *items[MAX_VARIANTS];
};

static void write_log(const char *log) {
  size_t length = strlen(log);
  text_write_block(stderr, log, length);
  if (length > 0 && log[length - 1] != '\n')
    fputc('\n', stderr);
}

static bool report_failed_build(const struct request *request, const char *file) {
  write_log(heddle_error());
  if (request->results.format == OUTPUT_JSON) {
    AUTO_JSON json_t *document = must(json_pack("{ss ss so}", "state", "failed", "cause",
                                                heddle_status_name(HEDDLE_BUILD_FAILED), "error",
                                                document_text(heddle_error())));
    document_print(document);
  }
  return FAIL("%s did not build", file);
}

bool variants_build_file(const struct request *request, const struct session *session,
                         const char *file, heddle_program **program) {
  heddle_build_options options = request->build;
  options.path = file;
  const heddle_program_info *info = NULL;
  heddle_status built = heddle_program_build(session->connection, &options, program);
  if (built == HEDDLE_BUILD_FAILED)
    return report_failed_build(request, file);
  if (!library_ok(built) || !library_ok(heddle_program_describe(*program, &info)))
    return false;
  write_log(info->log);
  for (size_t i = 0; i < info->file_count; i++)
    if (!guard_input(info->files[i], i ? "a header of the kernel" : "the kernel's source"))
      return false;
  return true;
}

static bool add_variant(struct variants *variants, heddle_program *program, const char *name) {
  size_t at = variants->count++;
  const heddle_program_info *info = NULL;
  if (!library_ok(heddle_program_describe(program, &info)) ||
      !library_ok(heddle_kernel_create(program, name, &variants->kernels[at])))
    return false;
  variants->paths[at] = info->path;
  return library_ok(heddle_kernel_describe(variants->kernels[at], &variants->infos[at]));
}

static char *trim(char *text) {
  text += strspn(text, " ");
  for (char *end = strchr(text, '\0'); end > text && end[-1] == ' ';)
    *--end = '\0';
  return text;
}

bool variants_build(const struct request *request, const struct session *session,
                    struct variants *variants) {
  AUTO_FREE char *list = xstrdup(request->kernel);
  struct programs programs = {0};
  variants->count = 0;
  for (char *rest = list; rest;) {
    char *item = trim(strsep(&rest, ","));
    char *colon = strrchr(item, ':');
    const char *file = colon ? item : request->build.path;
    const char *name = colon ? colon + 1 : item;
    if (colon)
      *colon = '\0';
    if (!*name || (colon && !*file))
      return REFUSE("'%.200s' lacks a name; list variants as a,b or a,other.cl:b", request->kernel);
    if (variants->count == MAX_VARIANTS)
      return REFUSE("at most %d variants may be listed", MAX_VARIANTS);
    size_t at = 0;
    while (at < programs.count && strcmp(programs.files[at], file) != 0)
      at++;
    programs.files[at] = file;
    if (at == programs.count &&
        !variants_build_file(request, session, file, &programs.items[programs.count++]))
      return false;
    if (!add_variant(variants, programs.items[at], name))
      return false;
  }
  return true;
}

static bool takes(const heddle_kernel_info *kernel, const char *word) {
  for (uint32_t i = 0; i < kernel->argument_count; i++) {
    const char *rest = text_after(word, kernel->arguments[i]->name);
    if (rest && *rest == '=')
      return true;
  }
  return false;
}

const char **variants_words_among(const heddle_kernel_info *const *kernels, size_t kernel_count,
                                  size_t position, const struct request *request, size_t *count) {
  const char **words = xalloc(request->argument_count, sizeof *words);
  *count = 0;
  for (size_t i = 0; i < request->argument_count; i++) {
    const char *word = request->arguments[i];
    bool known = false;
    for (size_t other = 0; other < kernel_count; other++)
      known |= takes(kernels[other], word);
    if (!known || takes(kernels[position], word))
      words[(*count)++] = word;
  }
  return words;
}

const char **variants_words(const struct variants *variants, size_t position,
                            const struct request *request, size_t *count) {
  return variants_words_among(variants->infos, variants->count, position, request, count);
}

/* The choice depends on local arguments, whose sizes may depend on each variant's group. What is
 * wrong with a variant's words matters only once it is chosen. */
static void set_local_arguments(const struct variants *variants, size_t position,
                                const struct request *request, const struct session *session) {
  AUTO(arguments_clear) struct arguments arguments = {0};
  heddle_kernel *kernel = variants->kernels[position];
  size_t count = 0;
  AUTO_FREE const char **words = variants_words(variants, position, request, &count);
  heddle_grid grid;
  if (heddle_launch_grid(session->queue, kernel, &request->launch, &grid) == HEDDLE_OK &&
      !(arguments_match(&arguments, kernel, words, count) && arguments_parse(&arguments, &grid)))
    failure_clear();
}

static void tell_choice(const struct variants *variants, size_t chosen,
                        const struct request *request, const struct session *session) {
  heddle_grid grid;
  if (heddle_launch_grid(session->queue, variants->kernels[chosen], &request->launch, &grid))
    return;
  AUTO_FREE char *global = count_list_format(grid.global, grid.dimensions, "x");
  AUTO_FREE char *local = count_list_format(grid.local, grid.dimensions, "x");
  note("chose variant %s of %s: %s work items in groups of %s", variants->infos[chosen]->name,
       variants->paths[chosen], global, local);
}

bool variants_choose(const struct variants *variants, const struct request *request,
                     const struct session *session, size_t *chosen) {
  *chosen = 0;
  if (variants->count == 1 || !request->extent_option)
    return true;
  for (size_t i = 0; i < variants->count; i++)
    set_local_arguments(variants, i, request, session);
  const heddle_variants list = {variants->count, variants->kernels};
  if (library_ok(heddle_variants_choose(session->queue, &list, &request->launch, chosen))) {
    if (request->results.format != OUTPUT_JSON)
      tell_choice(variants, *chosen, request, session);
    return true;
  }
  heddle_launch_options rounded = request->launch;
  rounded.unit = HEDDLE_EXTENT_ITEMS;
  if (request->launch.unit != HEDDLE_EXTENT_EXACT ||
      heddle_variants_choose(session->queue, &list, &rounded, chosen) != HEDDLE_OK)
    return false;
  return FAILED_WITH_HINT("to round up, give --items in place of --global");
}

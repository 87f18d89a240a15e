/* Each #include is put between two pragmas, and the program is preprocessed. Between the pragmas
 * of one that is reached, clang prints the directive with its macros expanded, and then a line
 * marker if it enters a file. */
#include "daemon/compiler/frontend/includes.h"

#include "daemon/compiler/frontend/rewrite.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <stdlib.h>

#define BEGIN_MARK "#pragma heddle_include "
#define END_MARK "#pragma heddle_included"
#define ECHO_SUFFIX " /* clang -E -dI */"

bool is_include(const struct directive *directive) {
  return matches(directive->name, "include include_next import");
}

static bool has_includes(const struct source_file *file) {
  for (const struct directive *directive = file->directives; directive; directive = directive->next)
    if (is_include(directive))
      return true;
  return false;
}

static char *marked_text(const struct sources *sources, const struct source_file *file) {
  struct bytes text = {0};
  struct rewrite rewrite = rewrite_begin(&text, sources, file);
  for (const struct directive *directive = file->directives; directive;
       directive = directive->next) {
    if (!is_include(directive)) {
      rewrite_settle_has_include(&rewrite, directive);
      continue;
    }
    rewrite_copy(&rewrite, directive->start);
    text_format(&text, BEGIN_MARK "%zu\n", directive->start);
    rewrite_copy(&rewrite, directive->end);
    text_format(&text, "\n\n" END_MARK "\n#line %zu", rewrite.line + 1);
  }
  rewrite_end(&rewrite);
  return text_finish(&text, sources->arena);
}

static void read_echo(struct arena *arena, const char *line, struct inclusion *inclusion) {
  const char *opening = strpbrk(line, "\"<");
  const char *suffix = strstr(line, ECHO_SUFFIX);
  if (!opening || !suffix || suffix < opening + 2)
    return;
  inclusion->angled = *opening == '<';
  inclusion->name = text_slice(arena, opening + 1, (size_t)(suffix - opening - 2));
}

/* Undoes clang's escapes in place, and returns what follows the closing quote. */
static const char *unquote(char *quoted) {
  const char *from = quoted + 1;
  char *to = quoted;
  while (*from && *from != '"') {
    if (*from != '\\' || !from[1]) {
      *to++ = *from++;
    } else if (strspn(from + 1, "01234567") >= 3) {
      *to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
      from += 4;
    } else {
      *to++ = (char)(from[1] == 'n' ? '\n' : from[1] == 't' ? '\t' : from[1]);
      from += 2;
    }
  }
  *to = '\0';
  return *from ? from + 1 : from;
}

/* `# 1 "path" 1` marks the start of a file. */
static const struct source_file *read_marker(const struct sources *sources, char *line) {
  if (!starts_with(line, "# 1 \""))
    return NULL;
  char *path = strchr(line, '"');
  return starts_with(unquote(path), " 1") ? sources_at(sources, path) : NULL;
}

static struct inclusion *read_trace(const struct sources *sources, char *output) {
  struct inclusion *first = NULL;
  struct inclusion **last = &first;
  struct inclusion *open = NULL; /* has entered no file yet */
  size_t depth = 0;
  char *rest;
  for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    line += strspn(line, " ");
    if (starts_with(line, BEGIN_MARK)) {
      open = *last = must(arena_alloc(sources->arena, sizeof *open));
      last = &open->next;
      open->depth = depth++;
      open->offset = strtoul(line + strlen(BEGIN_MARK), NULL, 10);
    } else if (equal(line, END_MARK) && depth) {
      open = NULL;
      depth--;
    } else if (open && !open->name) {
      read_echo(sources->arena, line, open);
    } else if (open && !open->entered) {
      open->entered = read_marker(sources, line);
    }
  }
  return first;
}

char *includes_trace(const struct clang *clang, const struct sources *sources,
                     struct inclusion **first) {
  *first = NULL;
  if (!has_includes(&sources->files[0]) && !has_includes(&sources->command_line))
    return NULL;

  struct virtual_file *files = must(arena_array(clang->arena, sources->count + 1, sizeof *files));
  for (size_t i = 0; i <= sources->count; i++) {
    const struct source_file *file =
        i < sources->count ? &sources->files[i] : &sources->command_line;
    files[i] = (struct virtual_file){
        .path = file->virtual_path,
        .text = marked_text(sources, file),
        .original = file->original ? &files[file->original - sources->files] : NULL};
  }
  struct clang_job job = {
      .files = files,
      .file_count = sources->count + 1,
      .include_dirs = sources->include_dirs,
      .include_dir_count = sources->include_dir_count,
      .prelude = sources->command_line.virtual_path,
      .action = "-E -dI -fdirectives-only -w -o -",
  };
  /* The errors of a rejected program come up again when the flat text is compiled. */
  struct clang_result result = clang_run(clang, &job);
  if (result.status == CLANG_BROKE)
    return result.log;
  *first = read_trace(sources, result.output);
  return NULL;
}

/* Only includes and `#pragma once` change: macros and conditionals are left for the driver. An
 * include that clang did not reach becomes an #error, so a driver that takes another branch fails
 * rather than builds something else or opens a file. */
#include "daemon/compiler/frontend/flatten.h"

#include "daemon/compiler/frontend/includes.h"
#include "daemon/compiler/frontend/rewrite.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

enum { CLANG_MAX_DEPTH = 199 };

struct flattener {
  const struct sources *sources;
  const struct inclusion *next;
  struct bytes text;
  Hd__CompileResult *result;
};

/* Writes no newline. */
static void mark_line(struct bytes *text, size_t line, const struct source_file *file) {
  text_format(text, "#line %zu ", line);
  text_add_quoted(text, file->shown_path);
}

static bool fail_at(struct flattener *flattener, const struct source_file *file,
                    const struct directive *include, const char *message) {
  size_t offset = include->count ? include->operands[0].start : include->start;
  flattener->result->log = source_error(flattener->sources->arena, file, offset, message);
  return false;
}

static bool check_inclusion(struct flattener *flattener, const struct source_file *file,
                            const struct directive *include, const struct inclusion *inclusion) {
  struct arena *arena = flattener->sources->arena;
  if (inclusion->depth >= CLANG_MAX_DEPTH)
    return fail_at(flattener, file, include,
                   "#include nested too deeply; does a header lack its include guard?");
  if (bytes_length(&flattener->text) > (size_t)FLAT_MAX_MIB << 20)
    return fail_at(
        flattener, file, include,
        must(arena_format(arena, "with its headers, the program exceeds %d MiB", FLAT_MAX_MIB)));
  if (!inclusion->name)
    return fail_at(flattener, file, include, "expected \"FILENAME\" or <FILENAME>");
  if (sources_resolve(flattener->sources, file, inclusion->name, inclusion->angled))
    return true;

  Hd__MissingHeader *missing = must(arena_alloc(arena, sizeof *missing));
  hd__missing_header__init(missing);
  missing->includer = must(arena_string(arena, file->path));
  missing->name = must(arena_string(arena, inclusion->name));
  missing->angled = inclusion->angled;
  flattener->result->missing = missing;
  return fail_at(flattener, file, include,
                 must(arena_format(arena, "'%s' file not found", inclusion->name)));
}

static bool write_file(struct flattener *flattener, const struct source_file *file, size_t depth);

static bool write_include(struct flattener *flattener, struct rewrite *rewrite,
                          const struct directive *include, size_t depth) {
  const struct inclusion *inclusion = flattener->next;
  rewrite_copy(rewrite, include->start);
  if (!inclusion || inclusion->depth != depth || inclusion->offset != include->start) {
    text_add(&flattener->text, "#error the driver reaches an include that clang does not");
    rewrite_drop(rewrite, include->end);
    return true;
  }
  flattener->next = inclusion->next;
  if (!check_inclusion(flattener, rewrite->file, include, inclusion))
    return false;
  rewrite_drop(rewrite, include->end);
  if (!inclusion->entered)
    return true;
  if (!write_file(flattener, inclusion->entered, depth + 1))
    return false;
  mark_line(&flattener->text, rewrite->line + 1, rewrite->file);
  return true;
}

static bool write_file(struct flattener *flattener, const struct source_file *file, size_t depth) {
  if (file->defect) {
    flattener->result->log = must(arena_string(flattener->sources->arena, file->defect));
    return false;
  }
  mark_line(&flattener->text, 1, file);
  text_add(&flattener->text, "\n");
  struct rewrite rewrite = rewrite_begin(&flattener->text, flattener->sources, file);
  for (const struct directive *directive = file->directives; directive;
       directive = directive->next) {
    if (is_include(directive)) {
      if (!write_include(flattener, &rewrite, directive, depth))
        return false;
    } else if (equal(directive->name, "pragma") && equal(directive_operand(directive, 0), "once")) {
      rewrite_copy(&rewrite, directive->start);
      rewrite_drop(&rewrite, directive->end);
    } else {
      rewrite_settle_has_include(&rewrite, directive);
    }
  }
  rewrite_end(&rewrite);
  return true;
}

char *flatten(const struct clang *clang, const struct sources *sources, Hd__CompileResult *result) {
  struct inclusion *inclusions;
  char *error = includes_trace(clang, sources, &inclusions);
  if (error) {
    result->log = error;
    return NULL;
  }
  struct flattener flattener = {.sources = sources, .next = inclusions, .result = result};
  text_add(&flattener.text, clang->undefinitions);
  const struct source_file *options = &sources->command_line;
  bool has_options = *options->text || options->defect;
  bool written = (!has_options || write_file(&flattener, options, 0)) &&
                 write_file(&flattener, &sources->files[0], 0);
  char *text = written ? text_finish(&flattener.text, sources->arena) : NULL;
  bytes_free(&flattener.text);
  return text;
}

#include "daemon/compiler/frontend/rewrite.h"

#include "proto/base/text.h"

struct rewrite rewrite_begin(struct bytes *output, const struct sources *sources,
                             const struct source_file *file) {
  return (struct rewrite){.output = output, .sources = sources, .file = file, .line = 1};
}

/* Returns the number of newlines passed. */
static size_t move_to(struct rewrite *rewrite, size_t end) {
  size_t first_line = rewrite->line;
  for (; rewrite->position < end; rewrite->position++)
    rewrite->line += rewrite->file->text[rewrite->position] == '\n';
  return rewrite->line - first_line;
}

void rewrite_copy(struct rewrite *rewrite, size_t end) {
  text_append(rewrite->output, rewrite->file->text + rewrite->position, end - rewrite->position);
  move_to(rewrite, end);
}

void rewrite_drop(struct rewrite *rewrite, size_t end) {
  for (size_t newlines = move_to(rewrite, end); newlines; newlines--)
    text_add(rewrite->output, " \\\n");
}

void rewrite_settle_has_include(struct rewrite *rewrite, const struct directive *directive) {
  if (!matches(directive->name, "if elif"))
    return;
  for (size_t i = 0; i < directive->count; i++) {
    size_t length = directive_has_include(directive, i);
    if (!length)
      continue;
    const struct token *call = &directive->operands[i];
    const char *opening = rewrite->file->text + call[2].start;
    const char *name =
        text_slice(rewrite->sources->arena, opening + 1, call[length - 2].end - call[2].start - 2);
    bool found = sources_resolve(rewrite->sources, rewrite->file, name, *opening == '<') != NULL;
    rewrite_copy(rewrite, call->start);
    text_add(rewrite->output, found ? " 1 " : " 0 ");
    rewrite_drop(rewrite, call[length - 1].end);
    i += length - 1;
  }
}

/* The second newline ends a last line that closes with a backslash. */
void rewrite_end(struct rewrite *rewrite) {
  rewrite_copy(rewrite, strlen(rewrite->file->text));
  text_add(rewrite->output, "\n\n");
}
